/*
 * A running perf. It attaches to its targets and tells through its control socket when it is
 * counting. What it or the kernel lacks is found by trying, one feature at a time.
 */
#pragma once

#include "base/diag.h"
#include "record/child.h"
#include "record/perf_words.h"

/* Set the first two, and the descriptors to -1. */
struct pf_perf_child {
	char *path;
	int interrupts; /* Becomes readable when the start is to be given up. */
	int log, control;
	struct pf_child child;
	unsigned int features; /* enum pf_perf_feature: those that have worked. */
	bool probed;	       /* So features is known. */
	bool pinged;	       /* So that the next ping waits for an answer. */
	uint64_t answers;      /* To pings. */
	bool refused;	       /* It ended for want of permission. */
};

/* Returns once perf is counting. After an error it has ended, and the message quotes it. */
struct pf_error *pf_perf_start(struct pf_perf_child *perf, const struct pf_perf_plan *plan);
/*
 * Wakes perf, which then empties its buffers. Left alone it writes megabytes at a time, long after
 * the processes that they tell of; and if its last write compresses to more than one record holds,
 * it never writes the rest.
 */
void pf_perf_ping(struct pf_perf_child *perf);
/* A moment in perf's run. */
struct pf_perf_mark {
	uint64_t time, answers;
};

struct pf_perf_mark pf_perf_mark(const struct pf_perf_child *perf);
/* Whether it has written all the records that the kernel had at @mark. It must be kept pinged. */
bool pf_perf_has_written(const struct pf_perf_child *perf, struct pf_perf_mark mark);
/* Has it finish its file, unless it has ended already. Its warnings go to @diag. */
struct pf_error *pf_perf_stop(struct pf_perf_child *perf, struct pf_diag *diag);
/* Ends it at once, if it runs, and closes its descriptors. It may be started again. */
void pf_perf_kill(struct pf_perf_child *perf);
