/*
 * Where every input delivers its samples. The sink picks the event, applies the filter, puts the
 * labels in front and sums. A source declares its events, and then for each sample, in time order:
 *
 *	if (pf_sink_admit(sink, &sample)) {
 *		...work out the stack, interning frames in sink->profile...
 *		PF_TRY(pf_sink_add(sink, &sample));
 *	}
 *
 * Sources report damage to sink->diag and go on; they return an error only when nothing can be
 * read. Neither names the input: the reader does.
 */
#pragma once

#include "base/map.h"
#include "profile/adder.h"
#include "profile/events.h"
#include "profile/filter.h"

/* For a sample's time, pid, tid or CPU that the input does not tell. */
#define PF_ABSENT (-1)

struct pf_sample {
	uint32_t event; /* From pf_sink_declare(). */
	uint32_t comm;	/* The string id of the thread's name as it is; 0 for no thread frame. */
	int64_t time;	/* Nanoseconds, from any origin. */
	int64_t pid, tid, cpu;
	struct pf_tally tally;
	unsigned int decimals; /* Of the weights; at most PF_MAX_DECIMALS. */
	uint64_t before;       /* The first column, when profile->is_diff. */
	/* The rest is needed only by pf_sink_add(). */
	struct pf_stack stack;	    /* Root first, without labels. Borrowed. */
	uint32_t truncated;	    /* A pf_quality_cause() id if the root is lost, else 0. */
	uint32_t unnamed;	    /* The same if the leaf has no name. */
	bool stitched;		    /* The root came from another sample. */
	const struct pf_sink *sink; /* Set only for a visitor. */
};

#define PF_SAMPLE_INIT                                                                   \
	{                                                                                \
		.time = PF_ABSENT, .pid = PF_ABSENT, .tid = PF_ABSENT, .cpu = PF_ABSENT, \
		.tally = {                                                               \
			1,                                                               \
			1                                                                \
		}                                                                        \
	}

enum pf_sink_mode {
	PF_SINK_SUM,   /* Into the profile. */
	PF_SINK_VISIT, /* To a visitor. */
	PF_SINK_COUNT, /* Only the events' totals are wanted. */
};

struct pf_sink {
	/* For the sources. */
	const struct pf_reader_opts *opts;
	struct pf_profile *profile;
	struct pf_diag *diag;
	struct pf_events events;
	bool stopped; /* A visitor has had enough: the source should return NULL. */

	enum pf_sink_mode mode;
	pf_visit_fn *visit;
	void *visit_context;
	bool by_samples;
	bool exact;    /* An event has the very name that --event gives, so no other is meant. */
	uint32_t lead; /* Without --event, the first event that has had a sample so far. */
	int64_t first_time;
	struct pf_sieve *sieve;
	struct pf_error *failure; /* Of pf_sink_admit(), for the next call that can return it. */
	struct pf_intern threads; /* Of struct thread_key. */
	struct pf_ids thread_frames;
	struct pf_map cpu_frames;
	uint32_t truncated_frame;
	struct pf_adder adder;
};

/* @opts must be whole and outlive the sink. It needs its deinit even after an error. */
struct pf_error *pf_sink_init(struct pf_sink *sink, const struct pf_reader_opts *opts,
			      struct pf_diag *diag, enum pf_sink_mode mode);
void pf_sink_deinit(struct pf_sink *sink);

/*
 * Adds an event; indexes count up from 0. @unit is that of its weights, or NULL for folded text.
 * With --weight samples the sink sets weights and unit itself. The strings are copied.
 */
struct pf_error *pf_sink_declare(struct pf_sink *sink, const char *name, const char *unit,
				 uint32_t *index);
/* Counts @sample towards its event, and tells whether its stack is wanted. */
bool pf_sink_admit(struct pf_sink *sink, const struct pf_sample *sample);
struct pf_error *pf_sink_add(struct pf_sink *sink, const struct pf_sample *sample);
/* Reports that the recorder dropped @samples samples of @event. */
void pf_sink_lose(struct pf_sink *sink, uint32_t event, uint64_t samples);
/* Ends the input: completes the profile, gives its notes, and fails if it has no sample. */
struct pf_error *pf_sink_finish(struct pf_sink *sink);

static inline bool pf_sink_flag(const struct pf_sink *sink, uint32_t flags)
{
	return sink->opts->flags & flags;
}

/* The tracepoint field that --weight names, or NULL. */
const char *pf_sink_weight_field(const struct pf_sink *sink);
/* Whether an option needs to know a sample's thread. Folded text then gives its first frame. */
bool pf_sink_needs_thread(const struct pf_sink *sink);
