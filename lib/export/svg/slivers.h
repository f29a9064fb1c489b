/*
 * Frames that are too narrow to point at. A browser takes longer over their elements than over all
 * the rest of a large graph, so those of one colour share a path.
 */
#pragma once

#include "base/buf.h"

struct pf_sliver {
	double x, y, width;
	uint32_t color;
};

struct pf_slivers {
	struct pf_sliver *items;
	size_t len, cap;
};

/* Appends @slivers, which it reorders, as frames that are @height high. */
void pf_slivers_draw(struct pf_slivers *slivers, double height, struct pf_buf *svg);
