/* Fitting a table to the terminal that it is going to. */
#pragma once

#include "cli.h"

/*
 * Sets the width and colour of @opts for the descriptor @fd, which may be -1, and takes on the
 * user's character set. Call it when no other thread runs.
 */
void pf_terminal_fit(struct pf_table_opts *opts, int fd);
