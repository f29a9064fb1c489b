/* The functions that changed most since the baseline, in either direction. */
#pragma once

#include "query/change.h"

struct pf_change {
	char *name; /* It may hold NULs. */
	size_t name_len;
	struct pf_shift self, total;
};

struct pf_changes {
	PF_ARRAY(struct pf_change) list; /* In order of the size of the change in self. */
	/* By self. NULL if nothing rose, or fell. */
	const struct pf_change *largest_rise, *largest_fall;
};

/* @changes must be zeroed, and needs its deinit even after an error. */
struct pf_error *pf_changes_init(struct pf_changes *changes, const struct pf_profile *diff);
void pf_changes_deinit(struct pf_changes *changes);

static inline struct pf_span pf_change_name(const struct pf_change *change)
{
	return (struct pf_span){ change->name, change->name_len };
}
