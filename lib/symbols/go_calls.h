/*
 * The caller that frame pointers skip in x86-64 Go code. A function that calls nothing makes no
 * frame, so a chain goes from it straight to its caller's caller. Go makes no tail calls from a
 * function with a frame, so the call instructions often tell what lies between.
 */
#pragma once

#include "base/map.h"
#include "symbols/go_table.h"

/* A zeroed one is empty. */
struct pf_go_calls {
	/* By a function's entry: the entry of the only one that can call it. */
	struct pf_map callers;
	uint64_t main; /* The entry of main.main, once it has been sought. */
	bool indexed, failed;
};

/*
 * For a chain that goes from the interrupted address @leaf to the return address @next: an address
 * in the function between them, or 0 if none is skipped or it cannot be known. The address is the
 * call's, or the function's entry if several of its calls could be the one.
 */
uint64_t pf_go_skipped_caller(const struct pf_go_table *table, struct pf_go_calls *calls,
			      uint64_t leaf, uint64_t next);
