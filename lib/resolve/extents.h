/*
 * Stretches of one module in which every address has the same frames, as most of a function's do.
 * A new site in one takes the frames of the site that was named first. It is only a cache.
 */
#pragma once

#include "base/array.h"
#include "profile/frame.h"
#include "resolve/site.h"

struct pf_named_extent {
	uint64_t first, last; /* Keys. */
	const struct pf_site *site;
};

/* A zeroed one is empty. One thread at a time may use it. */
struct pf_extents {
	PF_ARRAY(struct pf_named_extent) all;
	uint32_t *lines; /* By a part of the key: an index in all, plus 1. */
	size_t offered;
};

void pf_extents_deinit(struct pf_extents *extents);
void pf_extents_add(struct pf_extents *extents, const struct pf_site *site,
		    struct pf_extent extent);
/* Names the new @site as a committed neighbour is named. False if it knows none. */
bool pf_extents_name(const struct pf_extents *extents, struct pf_site *site);
