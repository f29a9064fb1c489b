/*
 * A number beside a stack may be part of a name, or one more column: the first weight of a diff
 * that has a bad line, or the count of "uniq -c". It is read as part of the name, and where many
 * lines have one, a warning tells of the other reading.
 */
#pragma once

#include "base/diag.h"
#include "import/folded_line.h"

/* A zeroed one has seen no line. */
struct pf_folded_columns {
	uint64_t lines;
	uint64_t pairs;	       /* Those that end in two numbers. */
	uint64_t counted;      /* Those that also start with a number. */
	uint64_t first_single; /* The number of the first line that ends in only one. */
	bool any_chain;	       /* Some stack has more than one frame. */
};

/* Takes line @number, less its weight. */
void pf_folded_columns_add(struct pf_folded_columns *columns, uint64_t number,
			   struct pf_span stack);
void pf_folded_columns_warn(const struct pf_folded_columns *columns, struct pf_diag *diag);
