/* The text of source lines, from the files that the debug information names. */
#pragma once

#include "query/table.h"

/* Sets the source of each row whose file can be read, and says which files cannot or are stale. */
struct pf_error *pf_source_add_texts(struct pf_table *table, struct pf_diag *diag);
