/*
 * When the stacks of a graph were sampled.
 *
 * Time counts in ticks from the origin of --time, so a range of whole ticks has the sums that
 * --time gives. A lane is one of the busiest threads, or all other threads of one name. A point
 * adds up the samples of one stack in one tick and lane. A wait is time off the CPU that reaches
 * into another tick, and is kept to the nanosecond because a range may cut it. A burst is a frame
 * that is mostly absent and takes over while it runs, as the cause of a stall does.
 */
#pragma once

#include "profile/profile.h"

/* So many threads get a lane of their own, or a band in a chart. */
#define PF_TIMELINE_THREADS 32

struct pf_lane {
	int64_t tid;		 /* PF_ABSENT if it stands for all others of its name. */
	uint64_t running, total; /* Weights. */
	uint32_t comm;		 /* A string id. */
	uint32_t threads;
	uint32_t key; /* While the lanes are made: tells it from the others. */
};

struct pf_point {
	struct pf_tally tally;
	uint32_t tick; /* From the timeline's start. */
	uint32_t lane;
};

struct pf_wait {
	uint64_t time, length; /* In nanoseconds; the time is from the origin. */
	uint32_t lane;
};

struct pf_burst {
	uint32_t first, end; /* Its stacks, in order from the root. */
	uint32_t name;
};

struct pf_timeline {
	uint64_t tick;			/* In nanoseconds. 0 if the graph has no timeline. */
	uint64_t start, end;		/* In ticks. */
	uint64_t first_time, last_time; /* Nanoseconds from the origin, that the samples cover. */
	uint64_t interval; /* The usual nanoseconds from one sample of a thread to the next. */
	uint64_t period;   /* The usual weight of a sample. */
	PF_ARRAY(struct pf_lane) lanes; /* The busiest first. */
	uint32_t *lane_ids;		/* By the sample table's thread id. */
	uint32_t *rows;			/* Of the sample table, in order of stack. */
	uint32_t *firsts; /* Where each stack's rows begin, and where the last one's end. */
	PF_ARRAY(struct pf_burst) bursts;
};

/* The samples of one stack, each kind in order of time. A zeroed one can be used for many. */
struct pf_stack_times {
	PF_ARRAY(struct pf_point) points;
	PF_ARRAY(struct pf_wait) waits;
	struct pf_ids latest; /* By lane: a guess at the place of its last point. */
};

struct pf_graph;

/* Each of these that returns a bool fails only for lack of memory. */

/* ticks.c: fills the timeline of a collected graph, if its samples have times. */
bool pf_timeline_init(struct pf_graph *graph);
void pf_timeline_deinit(struct pf_timeline *timeline);
/* lanes.c: fills lanes and lane_ids from @threads, a lane for each thread id, which it reorders. */
bool pf_timeline_make_lanes(struct pf_timeline *timeline, struct pf_lane *threads, size_t count,
			    bool keeps_all);
/* bursts.c: fills bursts. */
bool pf_timeline_find_bursts(struct pf_graph *graph);
/* points.c: fills rows and firsts. */
bool pf_timeline_sort_rows(struct pf_graph *graph);
/* points.c: replaces @times by those of the graph's stack @stack. */
bool pf_timeline_read(const struct pf_graph *graph, uint32_t stack, struct pf_stack_times *times);
void pf_stack_times_deinit(struct pf_stack_times *times);

/* Whether weights are lengths of time, so that a sample lasts as long as it weighs. */
static inline bool pf_weighs_time(const struct pf_profile *profile)
{
	return profile->unit && strcmp(pf_profile_unit(profile), PF_UNIT_NANOSECONDS) == 0;
}

/* The nanoseconds from the origin to the sample table's row @row. */
static inline uint64_t pf_row_time(const struct pf_profile *profile, size_t row)
{
	return pf_profile_elapsed(
		profile, (int64_t)pf_samples_value(&profile->samples, PF_COLUMN_TIME, row));
}
