/* The callers or callees of some functions, merged into one tree for each. */
#pragma once

#include "query/table.h"

/* Adds the rows of the trees whose roots are the groups that are @wanted. */
struct pf_error *pf_tree_add_rows(struct pf_table *table, const bool *wanted);
