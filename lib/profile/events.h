/* The events of one input: their totals, and which of them the user wants. */
#pragma once

#include "base/intern.h"
#include "base/output.h"
#include "profile/sample.h"

#define PF_UNIT_NANOSECONDS "nanoseconds"
#define PF_UNIT_SAMPLES "samples"
#define PF_UNIT_BYTES "bytes"

struct pf_event {
	const char *name, *unit; /* Held by the profile's strings. unit is NULL for folded text. */
	struct pf_tally total;
	uint64_t lost;
	uint32_t pmu, family; /* String ids: its PMU, and the rest of its name. 0 without a PMU. */
	bool chosen;
	bool is_derived; /* It was not recorded, but made for a struct pf_wait_view. */
};

struct pf_events {
	struct pf_event *items;
	size_t len, cap;
};

/*
 * Whether --event @wanted means the event called @name. Either of the PMU and the modifiers may be
 * left out: "cycles" means cycles:u and cpu_core/cycles/.
 */
bool pf_event_matches(const char *name, const char *wanted);
/* Sets the PMU and the family of @event from its name. Without memory strings->failed is set. */
void pf_event_classify(struct pf_event *event, struct pf_intern *strings);

/* Whether the two are one event on two kinds of core of a hybrid CPU. */
static inline bool pf_event_is_twin(const struct pf_event *a, const struct pf_event *b)
{
	return a->pmu != b->pmu && a->family == b->family;
}

/* The unit of the periods of the perf event called @name. It may live in @strings. */
const char *pf_event_unit(struct pf_intern *strings, const char *name);
/* The unit of --weight @field: the field's own name, unless that speaks of bytes. */
const char *pf_event_field_unit(const char *field);
/* Writes the table of --list-events. */
struct pf_error *pf_events_write(const struct pf_events *events, unsigned int decimals,
				 struct pf_output *out);
