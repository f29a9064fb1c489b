/* Which JFR events are samples, of which of our events, and what each weighs. */
#pragma once

#include "import/jfr_chunk.h"
#include "profile/profile.h"

/* In the order in which they are preferred when the user names none. */
enum pf_jfr_class {
	PF_JFR_CPU,
	PF_JFR_CPU_TIME,
	PF_JFR_WALL,
	PF_JFR_NATIVE,
	PF_JFR_ALLOC,
	PF_JFR_LOCK,
	PF_JFR_CLASS_COUNT,
};

struct pf_jfr_sample {
	enum pf_jfr_class which;
	struct pf_tally tally;
	int64_t time;
	struct pf_jfr_value thread, stack;
	struct pf_jfr_value subject; /* The class that was allocated or locked. */
	bool is_estimate; /* A jdk.ObjectAllocationSample, which repeats what TLAB events tell. */
};

/* The samples of one chunk, and what its other events tell of them. */
struct pf_jfr_events {
	uint64_t pid;	       /* 0 if no event has told it. */
	uint64_t lost_samples; /* Of cpu-time. */
	uint64_t lost_bytes;   /* Of any events. */

	const struct pf_jfr_chunk *chunk;
	struct pf_cursor rest;
	struct pf_map rules; /* By type id. */
	bool is_async;
	struct pf_buf scratch;
};

const char *pf_jfr_class_name(enum pf_jfr_class which);
const char *pf_jfr_class_unit(enum pf_jfr_class which);
/* Whether async-profiler wrote the chunk. */
bool pf_jfr_is_async(const struct pf_jfr_chunk *chunk);

/* @events needs its deinit even after an error. */
struct pf_error *pf_jfr_events_init(struct pf_jfr_events *events, const struct pf_jfr_chunk *chunk);
void pf_jfr_events_deinit(struct pf_jfr_events *events);
/* Gives the next sample in the order of the file. False at the end. */
bool pf_jfr_events_next(struct pf_jfr_events *events, struct pf_jfr_sample *ret);
