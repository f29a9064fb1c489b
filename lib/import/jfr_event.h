/* Which JFR events are samples, of which of our events, and what each weighs. */
#pragma once

#include "import/jfr_chunk.h"
#include "profile/profile.h"

/* In the order in which they are preferred when the user names none. */
enum pf_jfr_class {
	PF_JFR_CPU,
	PF_JFR_COUNTER, /* Any other event of perf's that async-profiler sampled. */
	PF_JFR_CPU_TIME,
	PF_JFR_WALL,
	PF_JFR_NATIVE,
	PF_JFR_ALLOC,
	PF_JFR_LIVE,
	PF_JFR_LOCK,
	PF_JFR_MALLOC,
	PF_JFR_MALLOC_LIVE, /* No event is of this class: it is the part of the last that stays. */
	PF_JFR_NATIVE_LOCK,
	PF_JFR_TRACE,
	PF_JFR_CLASS_COUNT,
};

struct pf_jfr_sample {
	enum pf_jfr_class which;
	struct pf_tally tally;
	int64_t time;
	struct pf_jfr_value event;
	const char *thread_field;
	const char *subject_field; /* Names the class that was allocated or locked; or NULL. */
	bool is_estimate; /* A jdk.ObjectAllocationSample, which repeats what TLAB events tell. */
	bool is_dump;	  /* It is the text of every thread's stack, in the field "result". */
	bool is_free;	  /* It is no sample, but ends the allocation at the address. */
	uint64_t address; /* Of native memory. */
};

static inline struct pf_jfr_value pf_jfr_sample_stack(const struct pf_jfr_sample *sample)
{
	return pf_jfr_get(sample->event, "stackTrace");
}

/* The samples of one chunk, and what its other events tell of them. */
struct pf_jfr_events {
	uint64_t pid;	       /* 0 if no event has told it. */
	uint64_t lost_samples; /* Of cpu-time. */
	uint64_t lost_bytes;   /* Of any events. */

	const struct pf_jfr_chunk *chunk;
	int64_t *budget;
	struct pf_cursor rest;
	struct pf_map rules; /* By type id. */
	bool is_async;
	struct pf_buf scratch;
	/* From the recording's settings, which are read when they first matter. */
	bool has_settings, dumps_often;
	struct pf_buf sampled; /* The event of async-profiler's execution samples. */
};

/* That of PF_JFR_COUNTER holds for the chunk of @events, and lasts as long. */
const char *pf_jfr_class_name(const struct pf_jfr_events *events, enum pf_jfr_class which);
const char *pf_jfr_class_unit(enum pf_jfr_class which);
/* Whether async-profiler wrote the chunk. */
bool pf_jfr_is_async(const struct pf_jfr_chunk *chunk);

/* @events needs its deinit even after an error. It ends early if *@budget runs out. */
struct pf_error *pf_jfr_events_init(struct pf_jfr_events *events, const struct pf_jfr_chunk *chunk,
				    int64_t *budget);
void pf_jfr_events_deinit(struct pf_jfr_events *events);
/* Passes over all further samples that are sure to be of the same event as @sample. */
void pf_jfr_events_skip_like(struct pf_jfr_events *events, const struct pf_jfr_sample *sample);
/* Gives the next sample in the order of the file. False at the end. */
bool pf_jfr_events_next(struct pf_jfr_events *events, struct pf_jfr_sample *ret);
