/* The events of one input: their totals, and which of them the user wants. */
#pragma once

#include "base/output.h"
#include "profile/profile.h"

struct pf_event {
	const char *name, *unit; /* Held by the profile's strings. unit is NULL for folded text. */
	struct pf_tally total;
	uint64_t lost;
	bool chosen;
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
/* Whether two names are one event on the two kinds of core of a hybrid CPU. */
bool pf_event_is_twin(const char *name, const char *other);
/* The unit of the periods of the perf event called @name, for the profile's strings. */
const char *pf_event_unit(struct pf_profile *profile, const char *name);
/* The unit of --weight @field: the field's own name, unless that speaks of bytes. */
const char *pf_event_field_unit(const char *field);
/* Writes the table of --list-events. */
struct pf_error *pf_events_write(const struct pf_events *events, unsigned int decimals,
				 struct pf_output *out);
