/* Puts back the caller that Go's frame pointers skip. See symbols/go_calls.h. */
#pragma once

#include "resolve/worker.h"

/*
 * For a chain that goes from the interrupted @leaf, in the Go binary that @view is on, to the
 * return address @next: an address in the function between them, or 0.
 */
uint64_t pf_go_caller_between(struct pf_worker *worker, const struct pf_space_view *view,
			      uint64_t leaf, uint64_t next);
