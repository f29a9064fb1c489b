/*
 * Where every source delivers its samples. It declares its events, and then for each sample:
 *
 *	if (pf_sink_admit(sink, &sample)) {
 *		...work out the frames, interning them in sink->profile...
 *		PF_TRY(pf_sink_add_frames(sink, &sample, frames, depth));
 *	}
 *
 * Sources report damage to sink->diag and go on; they return an error only when nothing can be
 * read. Neither names the input: the reader does.
 */
#pragma once

#include "profile/filter.h"
#include "profile/profile.h"
#include "stages/stage.h"

#define PF_NO_EVENT UINT32_MAX

/* What the caller wants of one pass over an input. */
struct pf_sink_goal {
	pf_visit_fn *visit; /* If set, it sees the samples, and nothing is summed. */
	void *context;
	bool totals_only; /* Only each event's total is wanted. */
	bool every_event; /* Without --event, sum them all. A visitor sees them all in any case. */
	/* The visitor saves samples: it wants no labels, but values and what --wall would show. */
	bool is_saving;
};

/* What is needed to choose samples. It belongs to choose.c. */
struct pf_choice {
	bool exact;    /* An event has the very name that --event gives, so no other is meant. */
	uint32_t lead; /* Without --event, the first event that has had a sample so far. */
	struct pf_ids comms;	    /* By string id: what --comm says of that name. */
	struct pf_time_spans times; /* What --time keeps. Empty until the first sample. */
	uint64_t latest; /* With --time, how long after the first sample the last one came. */
	struct pf_error *failure; /* Of pf_sink_admit(), for pf_sink_finish() to return. */
};

struct pf_sink {
	/* Sources read these. */
	const struct pf_reader_opts *opts;
	struct pf_profile *profile;
	struct pf_diag *diag;
	bool stopped; /* No more samples are wanted: the source should return NULL. */

	struct pf_sink_goal goal;
	bool by_samples;
	struct pf_choice choice;
	struct pf_stage *first;
};

/* ---- sink.c ---- */

/* @opts must be whole and outlive the sink. It needs its deinit even after an error. */
struct pf_error *pf_sink_init(struct pf_sink *sink, const struct pf_reader_opts *opts,
			      struct pf_diag *diag, struct pf_sink_goal goal);
void pf_sink_deinit(struct pf_sink *sink);
/* Puts a new stage in front of the chain, for a source that needs one. NULL without memory. */
struct pf_stage *pf_sink_prepend(struct pf_sink *sink, const struct pf_stage_type *type);
/* Gives @sample the stack of these frames, root first, and adds it. */
struct pf_error *pf_sink_add_frames(struct pf_sink *sink, struct pf_sample *sample,
				    const uint32_t *frames, size_t depth);

/* Takes a sample whose stack is set. */
static inline struct pf_error *pf_sink_add(struct pf_sink *sink, const struct pf_sample *sample)
{
	struct pf_sample own = *sample;
	return pf_stage_add(sink->first, &own);
}

/* ---- choose.c ---- */

/*
 * Adds an event; indexes count up from 0. @unit is that of its weights, or NULL for folded text.
 * With --weight samples the sink sets weights and unit itself. The strings are copied.
 */
struct pf_error *pf_sink_declare(struct pf_sink *sink, const char *name, const char *unit,
				 uint32_t *index);
/*
 * Tells whether @sample is wanted, before the work of finding its stack. If not, it has been
 * counted towards its event and needs no more. A source that never asks gets the same result.
 */
bool pf_sink_admit(struct pf_sink *sink, struct pf_sample *sample);
/* Whether admitting a sample of @event would drop what has been summed of another. */
bool pf_sink_would_switch(const struct pf_sink *sink, uint32_t event);
/*
 * How long after @time the verdict of --time may change. Never 0. By now the profile must have its
 * start and, if the input has one, its clock.
 */
uint64_t pf_sink_time_to_edge(struct pf_sink *sink, int64_t time);
/* Reports that the recorder dropped @samples samples of @event. */
void pf_sink_lose(struct pf_sink *sink, uint32_t event, uint64_t samples);

/* ---- sum.c ---- */

/* Counts @sample, which has come through every filter, in the profile's quality and activity. */
void pf_sink_account(struct pf_profile *profile, const struct pf_sample *sample);

/* ---- finish.c ---- */

/* Counts @samples that the recorder dropped in the profile's quality. */
void pf_sink_count_lost(struct pf_profile *profile, uint64_t samples);
/* Tells that the field of --weight is negative in @samples, if there are any. */
void pf_sink_warn_negative(const struct pf_sink *sink, uint64_t samples);
/* Empties the stages that hold samples back. A source may call it to learn the events' totals. */
struct pf_error *pf_sink_flush(struct pf_sink *sink);
/* Ends the input: completes the profile, gives its notes, and fails if it has no sample. */
struct pf_error *pf_sink_finish(struct pf_sink *sink);

/* ---- Questions that spare a source some work ---- */

static inline bool pf_sink_flag(const struct pf_sink *sink, uint32_t flags)
{
	return sink->opts->flags & flags;
}

static inline bool pf_sink_takes_every_event(const struct pf_sink *sink)
{
	return sink->goal.visit || sink->goal.every_event;
}

static inline bool pf_sink_needs_stacks(const struct pf_sink *sink)
{
	return !sink->goal.totals_only;
}

/* Whether samples must come in time order. Sums are the same in any. */
static inline bool pf_sink_needs_order(const struct pf_sink *sink)
{
	return sink->goal.visit || pf_sink_flag(sink, PF_READ_KEEP_ORDER | PF_READ_KEEP_SAMPLES);
}

/* Whether neither the output nor any stage minds the order of samples. */
static inline bool pf_sink_takes_any_order(const struct pf_sink *sink)
{
	return !pf_sink_needs_order(sink) && sink->first->type == &pf_choose_stage;
}

/* Whether an option needs to know a sample's thread. Folded text then gives its first frame. */
static inline bool pf_sink_needs_thread(const struct pf_sink *sink)
{
	return pf_sink_flag(sink, PF_READ_NO_COMM) ||
	       pf_filter_has(sink->opts->filter, PF_RULE_COMM) ||
	       pf_filter_has(sink->opts->filter, PF_RULE_MERGE_THREADS);
}

/* The tracepoint field that --weight names, or NULL. */
static inline const char *pf_sink_weight_field(const struct pf_sink *sink)
{
	const char *weight = sink->opts->weight;
	return weight && !sink->by_samples && strcmp(weight, "period") != 0 ? weight : NULL;
}
