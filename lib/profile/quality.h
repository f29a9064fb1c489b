/* How far a profile can be trusted: what was lost, cut or unnamed, why, and what would cure it. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "base/intern.h"
#include "profile/remedy.h"

enum pf_flaw {
	PF_FLAW_LOST,	   /* The recorder dropped the samples. */
	PF_FLAW_TRUNCATED, /* The stack lost its root. */
	PF_FLAW_UNNAMED,   /* The leaf has no name. */
	PF_FLAW_COUNT,
};

struct pf_cause {
	enum pf_flaw flaw;
	const char *module, *reason, *remedy; /* Owned by the quality. module may be empty. */
	uint64_t samples;
};

struct pf_timing {
	const char *name; /* A literal. */
	uint64_t nanoseconds;
	uint64_t samples; /* If not 0, the time is also shown for each of this many samples. */
};

/* A zeroed one is empty. */
struct pf_quality {
	uint64_t read;			/* Samples of the chosen event, before any filter. */
	uint64_t counted;		/* Those in the profile. */
	uint64_t flawed[PF_FLAW_COUNT]; /* Lost ones are not among the read ones. */
	uint64_t stitched;
	enum pf_maker maker; /* Of the recording. */
	bool tells_losses;   /* The format would have reported lost samples. */
	bool throttled;	     /* The kernel paused sampling at times. */
	bool damaged;
	char *damage;			  /* Where and how, for the first fault; or NULL. */
	PF_ARRAY(struct pf_cause) causes; /* By id - 1. */
	PF_ARRAY(struct pf_timing) timings;
	struct pf_intern keys; /* Gives the causes their ids, and holds their strings. */
};

void pf_quality_deinit(struct pf_quality *quality);
/*
 * Returns the id of a cause, which a sample can then carry. Equal causes share an id. @reason and
 * @remedy are phrases without a full stop; they are copied. @module may be NULL. Without memory
 * the id is 0, and keys.failed is set.
 */
uint32_t pf_quality_cause(struct pf_quality *quality, enum pf_flaw flaw, const char *module,
			  const char *reason, const char *remedy);
/* Blames @samples on a cause. Id 0 is no cause. */
void pf_quality_count(struct pf_quality *quality, uint32_t cause, uint64_t samples);
/* Marks the input as damaged. The first @message is kept; it may be NULL. */
void pf_quality_note_damage(struct pf_quality *quality, const char *message);
/* Adds to the time of the work called @name. */
void pf_quality_time(struct pf_quality *quality, const char *name, uint64_t nanoseconds,
		     uint64_t samples);
/* Forgets the counts but keeps the ids. */
void pf_quality_reset(struct pf_quality *quality);
void pf_quality_merge(struct pf_quality *quality, const struct pf_quality *other);

/* The percentage of samples that have @flaw. */
double pf_quality_share(const struct pf_quality *quality, enum pf_flaw flaw);
/* Says, in one line for each, what flaws the user should know of, their cause and their cure. */
void pf_quality_summarize(const struct pf_quality *quality, struct pf_diag *diag);
/* Appends the text of --stats. */
void pf_quality_describe(const struct pf_quality *quality, struct pf_buf *text);

/* A flaw that more than this percentage of samples has gets a warning. */
#define PF_WARN_ABOVE 5.0
