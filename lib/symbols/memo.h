/*
 * Warnings kept for later. Work that is done once for many readers, or ahead of time, speaks to a
 * memo, and each reader that comes to need the work hears what it would have heard doing it.
 */
#pragma once

#include "base/buf.h"
#include "base/diag.h"

struct pf_memo {
	struct pf_diag diag;
	struct pf_buf messages; /* Each ends in a NUL. */
};

/* The memo must not move afterwards. */
void pf_memo_init(struct pf_memo *memo);
void pf_memo_deinit(struct pf_memo *memo);
/* Passes on the warnings unless *@told, which it sets; or else a lack of memory. */
void pf_memo_tell(const struct pf_memo *memo, struct pf_diag *diag, bool *told);
