/* A direct-mapped table, in which neighbouring addresses have neighbouring lines. */
#include "resolve/extents.h"

#include <sys/mman.h>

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

/* It is mapped, so that only the pages in use take memory. NULL if that fails. */
static pf_extent_line *find_lines(struct pf_extents *extents)
{
	if (!extents->lines) {
		void *lines = mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		extents->lines = lines == MAP_FAILED ? NULL : lines;
	}
	return extents->lines;
}

void pf_extents_add(struct pf_extents *extents, struct pf_site *site, struct pf_extent extent)
{
	enum { LINE = 1 << PF_EXTENT_LINE_BITS };
	if (!(extent.below | extent.above) || ++extents->offered < FEW_SITES)
		return;
	pf_extent_line *lines = find_lines(extents);
	if (!lines)
		return;
	site->below = pf_min(pf_min(extent.below, REACH), site->key);
	site->above = pf_min(pf_min(extent.above, REACH), ~site->key);
	uint64_t first = site->key - site->below, skew = first % LINE;
	for (uint64_t at = 0; at <= skew + site->below + site->above; at += LINE) {
		pf_extent_line *line = pf_extent_line_of(lines, first - skew + at);
		if (at >= skew || !atomic_load_explicit(line, memory_order_relaxed))
			atomic_store_explicit(line, site, memory_order_release);
	}
}
