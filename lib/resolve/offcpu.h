/*
 * --off-cpu and --wall. The recording's events give way to a single one in nanoseconds, whose
 * samples are waits, each under the stack that its thread left the CPU with, and clock ticks.
 */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record.h"
#include "perfdata/tracing.h"

struct pf_resolver;
struct pf_offcpu;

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

/* ---- offcpu.c ---- */

/* Sets resolver->offcpu if either option is given. */
struct pf_error *pf_offcpu_init(struct pf_resolver *resolver);
void pf_offcpu_destroy(struct pf_offcpu *offcpu);
/* Sees every record first. Samples are its alone. */
struct pf_error *pf_offcpu_take(struct pf_resolver *resolver, const struct pf_record *record);
/* Ends the waits that are still open. Fails if the recording proved not to tell of waits. */
struct pf_error *pf_offcpu_finish(struct pf_resolver *resolver);

/* ---- offcpu_plan.c ---- */

/* Chooses among the recording's events, and declares the one that stands for them. */
struct pf_error *pf_offcpu_plan(struct pf_resolver *resolver, struct pf_wait_plan *ret);
/* The running time that @record, a sample of a clock event, stands for. */
uint64_t pf_offcpu_tick_length(const struct pf_record *record);
/* When the recording ended, given the time of its last record. */
uint64_t pf_offcpu_end_time(const struct pf_resolver *resolver, uint64_t last_time);
/* The error for a recording that cannot be used, because of @lack. It gives the perf command. */
struct pf_error *pf_offcpu_refuse(const struct pf_resolver *resolver, const char *lack);

/* ---- offcpu_perf.c ---- */

/* Whether the samples of @attr are the waits that perf record --off-cpu measured. */
bool pf_offcpu_is_perfs(const struct pf_attr *attr);
/*
 * Makes one of those an ordinary sample: @ret, whose attr is then @attr, with its time at the start
 * of the wait, and without a time or CPU that perf made up. Both borrow from @record. False, with
 * the damage reported, if it cannot be read.
 */
bool pf_offcpu_decode(const struct pf_record *record, struct pf_diag *diag, struct pf_attr *attr,
		      struct pf_record *ret);
