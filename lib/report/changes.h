/* The functions whose shares changed most since the baseline, and whether chance explains that. */
#pragma once

#include "report/functions.h"

enum pf_noise { PF_NOISE_UNKNOWN, PF_NOISE_WITHIN, PF_NOISE_BEYOND };

struct pf_shift {
	double before, after; /* Percentages. */
	enum pf_noise noise;
};

struct pf_change {
	struct pf_span name; /* Held by either profile. */
	struct pf_shift self, total;
};

struct pf_changes {
	struct pf_change *items;
	size_t len, cap;
};

/* Appends the largest changes in self share and in total share, in order of the former. */
struct pf_error *pf_changes_find(const struct pf_functions *before,
				 const struct pf_functions *after, struct pf_changes *ret);
