/*
 * From pprof's sample types to events. The type "samples" counts the samples behind the others, so
 * beside them it is no event unless it is asked for.
 */
#pragma once

#include "import/pprof_file.h"
#include "stages/sink.h"

struct pf_pprof_event {
	uint32_t index;	     /* In the profile. */
	size_t column;	     /* Of its values in a sample. */
	size_t count_column; /* That which counts its samples, or PF_PPROF_UNCOUNTED. */
	uint64_t period;     /* Without one: the value of one sample, if that is known. */
	uint64_t scale;	     /* Brings a value to the event's unit. */
	uint8_t decimals;
};

#define PF_PPROF_UNCOUNTED SIZE_MAX

/* What the values of each column are like, as bits by column. */
struct pf_pprof_signs {
	uint64_t nonzero, negative;
};

/*
 * Declares the events, pprof's default first, and fills @events, which has room for all types. If
 * the one that is shown has negative values, the profile becomes a diff.
 */
struct pf_error *pf_pprof_declare_events(const struct pf_pprof_file *file,
					 struct pf_pprof_signs signs, struct pf_sink *sink,
					 struct pf_pprof_event *events, size_t *count);
