/*
 * The model that every input fills and every output reads.
 *
 * A frame is one function, or one label, at one place in a stack. A stack is a list of frames from
 * the root to the leaf. A sample is a stack with a weight, at a time, in a thread. A tally is a
 * count of samples and their weight. A profile interns strings, frames and stacks, so each is known
 * by a small id, and holds a tally for each stack and, on request, a table of the samples.
 *
 * Two frames can differ here and still read the same, as when they come from two copies of one
 * binary. Outputs merge by what they show; see profile/labels.h.
 */
#pragma once

#include "base/map.h"
#include "profile/events.h"
#include "profile/frame.h"
#include "profile/quality.h"
#include "profile/samples.h"
#include "profile/stack.h"

#define PF_MAX_DECIMALS 9
#define PF_ACTIVITY_BINS 128

/* Samples of one stack that followed one another. */
struct pf_run {
	struct pf_tally tally;
	uint32_t stack;
};

/* Weight over time. The bins double in width as the recording proves longer. */
struct pf_activity {
	uint64_t bin_ns;   /* 0 if the samples had no times, or several inputs were merged. */
	uint64_t duration; /* From the first sample to the last, in nanoseconds. */
	uint64_t weight[PF_ACTIVITY_BINS];
};

/* One side of a profile: a tally for each stack id, as far as len reaches, and their sum. */
struct pf_column {
	struct pf_tally *items;
	size_t len, cap;
	struct pf_tally total;
};

/* What --off-cpu, or --wall, would show of an input. Only a read that saves works it out. */
struct pf_wait_view {
	int64_t start;	  /* In place of the profile's; PF_ABSENT for the event's first sample. */
	uint32_t event;	  /* One more than the index of the event that has its samples; or 0. */
	uint32_t refusal; /* The string id of the option's error, if it has one. */
};

struct pf_profile {
	struct pf_intern strings;
	struct pf_intern frames; /* Of struct pf_frame. */
	struct pf_intern stacks; /* See profile/stack.h. */
	struct pf_column now;
	struct pf_column before;      /* Used if is_diff. */
	PF_ARRAY(struct pf_run) runs; /* In time order; only with PF_READ_KEEP_ORDER. */
	struct pf_samples samples; /* Only with PF_READ_KEEP_SAMPLES. Their stacks have labels. */
	struct pf_events events;   /* Of the input. The sums are those of the chosen ones. */
	int64_t start; /* The first sample's time, from which --time counts; or PF_ABSENT. */
	/* If has_clock, a sample's time plus clock_offset is nanoseconds since the epoch. */
	int64_t clock_offset;
	bool has_clock;
	uint32_t event;	       /* A string id; 0 for folded text. */
	uint32_t unit;	       /* A string id; 0 for folded text, whose counts mean nothing. */
	unsigned int decimals; /* 0 unless folded text had fractions. */
	unsigned int jobs;     /* How many threads an output may use. 0 stands for one. */
	bool is_diff;
	bool is_absolute;	  /* In a diff, both sides are measured against the total before. */
	bool is_compat;		  /* The names are stackcollapse-perf.pl's, suffixes included. */
	uint32_t host, format;	  /* String ids: where the input was recorded, and what it was. */
	struct pf_intern values;  /* See profile/values.h. */
	struct pf_map containers; /* By pid: the string id of its container's name. */
	struct pf_wait_view off_cpu, wall;
	struct pf_quality quality;
	struct pf_activity activity;
};

struct pf_error *pf_profile_create(struct pf_profile **ret);
PF_DEFINE_CLEANUP(pf_profile)

/* Interning gives 0 when memory runs out. This reports whether that ever happened. */
struct pf_error *pf_profile_check(const struct pf_profile *profile);
uint32_t pf_profile_intern_frame(struct pf_profile *profile, const struct pf_frame_info *info);
/* A frame that has only a name and a kind. */
uint32_t pf_profile_intern_label(struct pf_profile *profile, const char *name, enum pf_kind kind);
/* "[libfoo.so]", or "[unknown]" if @module is NULL; with the address if that is not NULL. */
uint32_t pf_profile_intern_unnamed(struct pf_profile *profile, const char *module,
				   enum pf_kind kind, const uint64_t *address);

/* Interns the stack of @frames, root first. Fails if it, or the profile, is past a limit. */
struct pf_error *pf_profile_add_stack(struct pf_profile *profile, const uint32_t *frames,
				      size_t depth, uint32_t *ret);
/* Replaces *@stack by the one that has the frame @leaf on top of it. */
struct pf_error *pf_profile_add_leaf(struct pf_profile *profile, uint32_t leaf,
				     struct pf_ids *scratch, uint32_t *stack);
/* The error for a stack of more than PF_MAX_DEPTH frames. */
PF_ERROR_FN struct pf_error *pf_error_too_deep(void);
/* The same, given the pf_intern_hash() of the frames. */
struct pf_error *pf_profile_add_hashed_stack(struct pf_profile *profile, const uint32_t *frames,
					     size_t depth, uint64_t hash, uint32_t *ret);
/* The id in @profile of the string, or the frame, @id of @other. */
uint32_t pf_profile_copy_string(struct pf_profile *profile, const struct pf_profile *other,
				uint32_t id);
uint32_t pf_profile_copy_frame(struct pf_profile *profile, const struct pf_profile *other,
			       uint32_t id);

/* Adds @tally, whose weight has @decimals decimals, to @column, which is one of the profile's. */
struct pf_error *pf_profile_add(struct pf_profile *profile, struct pf_column *column,
				uint32_t stack, struct pf_tally tally, unsigned int decimals);
/* Notes that @tally, which was just added, came next in time. */
struct pf_error *pf_profile_add_run(struct pf_profile *profile, uint32_t stack,
				    struct pf_tally tally, unsigned int decimals);
/* Forgets every sample but keeps every id. */
void pf_profile_reset(struct pf_profile *profile);

static inline const char *pf_profile_string(const struct pf_profile *profile, uint32_t id)
{
	return pf_intern_bytes(&profile->strings, id);
}

static inline const struct pf_frame *pf_profile_frame(const struct pf_profile *profile, uint32_t id)
{
	return pf_intern_bytes(&profile->frames, id);
}

static inline struct pf_stack pf_profile_stack(const struct pf_profile *profile, uint32_t id)
{
	return pf_stack_get(&profile->stacks, id);
}

static inline struct pf_tally pf_column_get(const struct pf_column *column, uint32_t stack)
{
	return stack < column->len ? column->items[stack] : (struct pf_tally){ 0 };
}

/* Whether any sample has this stack. Others are left over from filters and other events. */
static inline bool pf_profile_has_stack(const struct pf_profile *profile, uint32_t stack)
{
	return pf_column_get(&profile->now, stack).count ||
	       pf_column_get(&profile->before, stack).count;
}

/* Makes @time the start, unless there is one. */
static inline void pf_profile_begin(struct pf_profile *profile, int64_t time)
{
	if (pf_unlikely(profile->start == PF_ABSENT))
		profile->start = time;
}

/* The nanoseconds from the start to @time, or 0 if that is no later. */
static inline uint64_t pf_profile_elapsed(const struct pf_profile *profile, int64_t time)
{
	return time > profile->start ? (uint64_t)time - profile->start : 0;
}
