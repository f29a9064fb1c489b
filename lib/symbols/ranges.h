/*
 * A table of address ranges that may nest, overlap or coincide. Symbols, DWARF units, functions and
 * inlined calls are all found through one. A zeroed table is empty.
 */
#pragma once

#include "base/array.h"
#include "profile/frame.h"

#define PF_MAX_RANGES (((size_t)1 << 26) - 1)

struct pf_range {
	uint64_t start;
	const void *item;
	uint32_t size;
	uint32_t tag : 6; /* For the table's owner. */
	/* One more than the index of the last earlier range that ends later. */
	uint32_t outer : 26;
};

struct pf_ranges {
	struct pf_range *items;
	size_t len, cap;
};

static inline uint64_t pf_range_end(const struct pf_range *range)
{
	return range->start + range->size;
}

static inline void pf_range_set_size(struct pf_range *range, uint64_t size)
{
	size = pf_min(size, UINT64_MAX - range->start);
	range->size = pf_min(size, UINT32_MAX);
}

/* False when memory runs out, or there are PF_MAX_RANGES already. */
static inline bool pf_ranges_add(struct pf_ranges *ranges, uint64_t start, uint64_t size,
				 const void *item, unsigned int tag)
{
	struct pf_range range = { .start = start, .item = item, .tag = tag };
	pf_range_set_size(&range, size);
	return ranges->len < PF_MAX_RANGES && pf_array_push(ranges, range);
}

void pf_ranges_deinit(struct pf_ranges *ranges);
/* Orders by start, stably. Without memory it empties the table and returns false. */
bool pf_ranges_sort(struct pf_ranges *ranges);
/* Makes a sorted table ready for searching. Sizes must not change afterwards. */
void pf_ranges_link(struct pf_ranges *ranges);
/* The last range that holds @address, or NULL. */
const struct pf_range *pf_ranges_find(const struct pf_ranges *ranges, uint64_t address);
/* The last range before @range that also holds @address, or NULL. */
const struct pf_range *pf_ranges_next(const struct pf_ranges *ranges, const struct pf_range *range,
				      uint64_t address);

/* Narrows @extent to the addresses that are in the very ranges that @address is in. */
void pf_ranges_narrow(const struct pf_ranges *ranges, uint64_t address, struct pf_extent *extent);

/* Sorts and links. */
static inline bool pf_ranges_finish(struct pf_ranges *ranges)
{
	bool sorted = pf_ranges_sort(ranges);
	pf_ranges_link(ranges);
	return sorted;
}
