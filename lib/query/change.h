/* How a weight changed between the two sides of a diff, and whether chance explains that. */
#pragma once

#include "query/groups.h"

/* A smaller change, in points, would be shown as 0.00. */
#define PF_LEAST_CHANGE 0.005

enum pf_measured { PF_SELF, PF_TOTAL };

enum pf_noise { PF_NOISE_UNKNOWN, PF_NOISE_WITHIN, PF_NOISE_BEYOND };

struct pf_shift {
	double before, after; /* As pf_groups_percent() gives them. */
	double change;	      /* In points. A rise and a fall of one size are exact opposites. */
	enum pf_noise noise;
};

static inline struct pf_tally pf_cell_get(const struct pf_cell *cell, enum pf_measured which)
{
	return which == PF_SELF ? cell->self : cell->total;
}

/* @groups must be those of a diff, and @cells one for each of its two series. */
struct pf_shift pf_shift_measure(const struct pf_groups *groups, const struct pf_cell *cells,
				 enum pf_measured which);
