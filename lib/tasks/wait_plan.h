/* Whether a recording can tell of waits, from which events, and else how to make one that can. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record.h"
#include "perfdata/tracing.h"
#include "stages/sink.h"

enum pf_wait_source {
	PF_WAITS_SWITCHES,   /* The records of --switch-events time the waits. */
	PF_WAITS_TRACEPOINT, /* One sched_switch ends the wait that another began. */
	PF_WAITS_PERF,	     /* perf record --off-cpu has measured them. */
};

/* Which parts of a recording tell what. */
struct pf_wait_plan {
	enum pf_wait_source source;
	const struct pf_attr *stacks;
	const struct pf_attr *clock;			/* NULL unless running time is wanted. */
	struct pf_field prev_pid, prev_state, next_pid; /* For PF_WAITS_TRACEPOINT. */
};

/* Chooses among the recording's events, and declares the one that stands for them. */
struct pf_error *pf_wait_plan_make(const struct pf_header *header, struct pf_sink *sink,
				   struct pf_wait_plan *ret);
/* For a sink that saves: plans for both options, and keeps the error of either in its view. */
bool pf_wait_plan_make_views(const struct pf_header *header, struct pf_sink *sink,
			     struct pf_wait_plan *ret);
/* The running time that @record, a sample of a clock event, stands for. */
uint64_t pf_wait_plan_tick_length(const struct pf_record *record);
/* When the recording in @folder, which may be NULL, ended, given the time of its last record. */
uint64_t pf_wait_plan_end_time(const char *folder, uint64_t last_time);
/*
 * The error for a recording that cannot be used, because of @lack. It gives the perf command. A
 * sink that saves keeps it for later, and NULL is returned.
 */
struct pf_error *pf_wait_plan_refuse(const struct pf_sink *sink, const char *lack);
