/*
 * Work on many items at once whose results are taken in order, so that nothing that follows
 * depends on the threads. Only a few results wait at any time, however many items there are.
 */
#pragma once

#include "base/error.h"

/* At most this many items for each job have been started and not yet taken. */
#define PF_ORDERED_WORK_AHEAD 2

struct pf_ordered_work {
	size_t count;
	unsigned int jobs;
	void *context;
	/* Runs on any thread. It may set *@result even when it fails. */
	struct pf_error *(*work)(void *context, size_t index, void **result);
	/* Runs for one result at a time, in the order of the items. */
	struct pf_error *(*take)(void *context, void *result);
	/* Ends every result, taken or not. It accepts NULL. */
	void (*release)(void *result);
};

/* Stops at the first item, in their order, whose work or taking fails. */
struct pf_error *pf_ordered_work_run(const struct pf_ordered_work *pipeline);
