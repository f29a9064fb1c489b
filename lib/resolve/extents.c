/* A direct-mapped table, in which neighbouring addresses have neighbouring lines. */
#include "resolve/extents.h"

#include <sys/mman.h>

#define SHORT_LINE_BITS 4
#define LONG_LINE_BITS 6
#define TABLE_SIZE (PF_EXTENT_LINES * sizeof(pf_extent_line))
/* An extent is entered this far to each side of its site. */
#define REACH ((uint64_t)2048)
/* A module with fewer sites is not worth the table. */
#define FEW_SITES 64

void pf_extents_deinit(struct pf_extents *extents)
{
	if (extents->lines)
		munmap(extents->lines, TABLE_SIZE);
}

/* It is mapped, so that only the pages in use take memory. Inlined calls need short lines. */
static bool make_table(struct pf_extents *extents)
{
	void *lines =
		mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (lines == MAP_FAILED)
		return false;
	bool are_short = extents->offered_bytes / extents->offered < 2 << LONG_LINE_BITS;
	extents->line_bits = are_short ? SHORT_LINE_BITS : LONG_LINE_BITS;
	extents->lines = lines;
	return true;
}

void pf_extents_add(struct pf_extents *extents, struct pf_site *site, struct pf_extent extent)
{
	uint64_t below = pf_min(pf_min(extent.below, REACH), site->key),
		 above = pf_min(pf_min(extent.above, REACH), ~site->key);
	if (!below && !above)
		return;
	if (!extents->lines) {
		extents->offered_bytes += below + above;
		if (++extents->offered < FEW_SITES || !make_table(extents))
			return;
	}
	site->below = below;
	site->above = above;
	uint64_t first = site->key - below, skew = first % (1 << extents->line_bits);
	for (uint64_t step = 0; step <= (skew + below + above) >> extents->line_bits; step++) {
		size_t index = pf_extents_index(extents, first, step);
		size_t page = index / PF_EXTENT_PAGE_LINES;
		pf_extent_line *line = &extents->lines[index];
		bool is_first = !pf_extents_is_written(extents, index);
		if (is_first || step || !skew || !atomic_load_explicit(line, memory_order_relaxed))
			atomic_store_explicit(line, site, memory_order_release);
		if (is_first)
			extents->written[page / 64] |= UINT64_C(1) << page % 64;
	}
}
