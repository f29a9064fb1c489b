/* The grammar of one line of folded text: a stack, blanks, and one weight or two. */
#pragma once

#include "base/span.h"

/* A fixed-point number: value / 10^decimals. */
struct pf_weight {
	uint64_t value;
	unsigned int decimals;
};

/* Whether @line is blank or a comment. "#io;main 5" is neither: a thread may be called #io. */
bool pf_folded_is_comment(struct pf_span line);
/*
 * Takes the last number off *@line, with the blanks before it. Returns NULL, or else why there is
 * none, and then leaves *@line as it was.
 */
const char *pf_folded_take_weight(struct pf_span *line, struct pf_weight *ret);
/* The same for a count that stands before its stack, as "uniq -c" writes it. */
const char *pf_folded_take_count(struct pf_span *line, struct pf_weight *ret);
