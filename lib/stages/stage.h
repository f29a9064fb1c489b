/*
 * What happens to samples between an input and a profile.
 *
 * A source is the reader of one format. It delivers samples to the sink, which passes them down a
 * chain of stages. A stage may change a sample, drop it, hold it back or make new ones:
 *
 *	[stitch] -> [pair waits] -> choose -> label -> [reshape] -> sum or visit
 *
 * All stages run on the thread that called the reader, and see samples in the input's order.
 */
#pragma once

#include "base/error.h"
#include "profile/sample.h"

struct pf_sink;
struct pf_stage;

struct pf_stage_type {
	size_t size; /* Of its state, which starts with a struct pf_stage and is otherwise zeroed.
		      */
	/* Takes one sample, which it may change in place, and gives the next stage any number. */
	struct pf_error *(*add)(struct pf_stage *stage, struct pf_sample *sample);
	/*
	 * Optional. The input has ended: hands on what it holds. The next stage is finished later.
	 */
	struct pf_error *(*finish)(struct pf_stage *stage);
	/* Optional. Frees what the state points to. */
	void (*deinit)(struct pf_stage *stage);
	/*
	 * Optional. Fetches what two samples that come soon, and less soon, will need. It changes
	 * nothing.
	 */
	void (*expect)(const struct pf_stage *stage, const struct pf_sample *near,
		       const struct pf_sample *far);
};

struct pf_stage {
	const struct pf_stage_type *type;
	struct pf_stage *next; /* NULL for the last. */
	struct pf_sink *sink;
	bool is_finished;
};

static inline struct pf_error *pf_stage_add(struct pf_stage *stage, struct pf_sample *sample)
{
	return stage->type->add(stage, sample);
}

/* Drops the samples that the options leave out, and cuts waits at the edges of --time. */
extern const struct pf_stage_type pf_choose_stage;
/* Puts the CPU, the thread and [truncated] in front of each stack. */
extern const struct pf_stage_type pf_label_stage;
/* Applies the filter's rules that look at frames. */
extern const struct pf_stage_type pf_reshape_stage;
/* Adds samples to the profile's sums, and to its sample table if that is wanted. */
extern const struct pf_stage_type pf_sum_stage;
/* Shows samples to the sink's visitor. */
extern const struct pf_stage_type pf_visit_stage;

/* The stage that gains from hearing of the samples that @first will get next, or NULL. */
static inline struct pf_stage *pf_stage_expecting(struct pf_stage *first)
{
	struct pf_stage *stage = first->type == &pf_choose_stage ? first->next : first;
	return stage->type->expect ? stage : NULL;
}
