/* What the tables of options tell the user: --help, --version and completion. */
#pragma once

#include "cli.h"

/* --help and --version. Their context is the struct pf_cli. */
extern const struct pf_cli_option pf_cli_general_options[];

/* The option's choice at @index: "" if that is passed over, and NULL after the last. */
const char *pf_cli_choice_at(const struct pf_cli_option *option, uint32_t index);
/* "auto, fp, dwarf". The caller frees it. */
char *pf_cli_list_choices(const struct pf_cli_option *option);
/* Prints, one a line, what the last of @words may become, and exits. Nothing means a file. */
__attribute__((noreturn)) void pf_cli_complete(const struct pf_cli *cli, char **words);
