/* What all four commands share: option tables, help, messages and exit statuses. */
#pragma once

#include "perfflame.h"

enum pf_exit { PF_EXIT_DONE, PF_EXIT_FAILED, PF_EXIT_USAGE, PF_EXIT_OVER_BUDGET };

struct pf_cli_option {
	const char *name;     /* NULL ends a table. */
	const char *argument; /* Its name in the help, or NULL if the option takes none. */
	const char *help;     /* NULL leaves the option out of the help. */
	int key;	      /* For the group's handler. */
	char letter;	      /* The short form, if it has one. */
};

struct pf_cli_group {
	const char *title; /* NULL ends a list. */
	const struct pf_cli_option *options;
	void (*take)(void *context, const struct pf_cli_option *option, const char *argument);
	void *context;
};

struct pf_cli {
	const char *name;
	const char *usage; /* What the help says before the options. */
	const struct pf_cli_group *groups;
	bool stops_at_operand; /* The operands are a command, which has options of its own. */
};

/* Hands each option to its group, deals with --help and --version, and returns the operands. */
char **pf_cli_parse(const struct pf_cli *cli, int argc, char **argv);

/* These say "name: message" on standard error, with control bytes made visible. */
__attribute__((format(printf, 1, 2))) void pf_cli_say(const char *fmt, ...);
__attribute__((format(printf, 1, 2), noreturn)) void pf_cli_usage_error(const char *fmt, ...);
/* The end of a usage error that has been described already. */
__attribute__((noreturn)) void pf_cli_exit_with_hint(void);
/* Says @err, destroys it and returns its exit status. NULL gives 0. */
int pf_cli_report(struct pf_error *err);
/* If there is an error, reports it and exits. */
void pf_cli_check(struct pf_error *err);
/* Returns @pointer, or exits if it is NULL for want of memory. */
void *pf_cli_need(void *pointer);

/* A pf_log_fn. */
void pf_cli_log(void *context, enum pf_log_level level, const char *message);
/* A pf_progress_fn that draws on standard error if that is a terminal and the work is long. */
void pf_cli_progress(void *context, uint64_t done, uint64_t total);
/* Wipes the progress line, as is needed before results go to the terminal. */
void pf_cli_end_progress(void);

/* The index of @argument among @choices, which end in NULL; otherwise a usage error. */
uint32_t pf_cli_choice(const struct pf_cli_option *option, const char *argument,
		       const char *const *choices);
/* A whole number from 1 to @max; otherwise a usage error. */
uint32_t pf_cli_count(const struct pf_cli_option *option, const char *argument, uint32_t max);
/* Appends to a list that ends in NULL, and may itself be NULL. The caller frees the list. */
void pf_cli_append(const char ***list, const char *item);

/* The arguments of --unwind, in the order of enum pf_unwind. */
extern const char *const pf_cli_unwind_modes[];
