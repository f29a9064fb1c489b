/* One sample, as it passes through the stages and as the sample table gives it back. */
#pragma once

#include "base/util.h"

/* For a sample's time, pid, tid or CPU that the input does not tell. */
#define PF_ABSENT (-1)

struct pf_tally {
	uint64_t count;	 /* Samples; lines, for folded text. */
	uint64_t weight; /* In the profile's unit, times 10^decimals. */
};

static inline void pf_tally_add(struct pf_tally *sum, struct pf_tally tally)
{
	sum->count += tally.count;
	sum->weight += tally.weight;
}

enum pf_sample_type {
	PF_SAMPLE_POINT, /* Its weight counts at its time. */
	PF_SAMPLE_WAIT,	 /* It starts at its time, and its weight is its length. */
	/* The rest tell of the scheduler, and end in the stage that pairs them into waits. */
	PF_SAMPLE_SWITCH_STACK, /* The stack with which the thread is leaving the CPU. */
	PF_SAMPLE_BLOCKED,	/* It left the CPU to wait for something. */
	PF_SAMPLE_PREEMPTED,	/* It left, but could have run on. */
	PF_SAMPLE_RESUMED,
	PF_SAMPLE_EXITED,
};

struct pf_sample {
	int64_t time; /* Nanoseconds, from any origin. */
	int64_t pid, tid, cpu;
	struct pf_tally tally;
	uint64_t before; /* The first column, when profile->is_diff. */
	uint32_t event;	 /* From pf_sink_declare(). */
	uint32_t comm;	 /* The string id of the thread's name as it is; 0 for no thread frame. */
	uint32_t stack; /* An id in the profile. It has no labels until the stage that adds them. */
	uint32_t truncated; /* A pf_quality_cause() id if the root is lost, else 0. */
	uint32_t unnamed;   /* The same if the leaf has no name. */
	uint32_t task;	    /* For the scheduler's types: its own id for the thread. */
	uint32_t values;    /* An id in the profile's values; see values.h. */
	uint8_t type;	    /* enum pf_sample_type */
	uint8_t decimals;   /* Of the weights; at most PF_MAX_DECIMALS. */
	bool stitched;	    /* The root came from another sample. */
	bool is_admitted;   /* pf_sink_admit() has counted it and let it through. */
	/* Borrowed, for the length of one call. */
	const struct pf_walk_marks *marks; /* For the stitching stage; NULL without a walk. */
	const struct pf_profile *profile;  /* Set only for a visitor. */
};

#define PF_SAMPLE_INIT                                                                   \
	{                                                                                \
		.time = PF_ABSENT, .pid = PF_ABSENT, .tid = PF_ABSENT, .cpu = PF_ABSENT, \
		.tally.count = 1, .tally.weight = 1                                      \
	}
