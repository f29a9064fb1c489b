/* Sorting ranges by radix, and searching them. */
#include "symbols/ranges.h"

#define DIGIT_BITS 11
#define DIGITS (1u << DIGIT_BITS)
/* Up to this many, clearing the counters of a radix pass costs more than sorting by insertion. */
#define FEW 48

void pf_ranges_deinit(struct pf_ranges *ranges)
{
	free(ranges->items);
	*ranges = (struct pf_ranges){ 0 };
}

static void sort_by_insertion(struct pf_range *items, size_t len)
{
	for (size_t i = 1; i < len; i++) {
		struct pf_range range = items[i];
		size_t at = i;
		for (; at && items[at - 1].start > range.start; at--)
			items[at] = items[at - 1];
		items[at] = range;
	}
}

static void sort_by_digit(const struct pf_range *from, struct pf_range *to, size_t len,
			  unsigned int shift)
{
	uint32_t next[DIGITS] = { 0 };
	for (size_t i = 0; i < len; i++)
		next[from[i].start >> shift & (DIGITS - 1)]++;
	for (uint32_t digit = 0, total = 0; digit < DIGITS; digit++) {
		uint32_t count = next[digit];
		next[digit] = total;
		total += count;
	}
	for (size_t i = 0; i < len; i++)
		to[next[from[i].start >> shift & (DIGITS - 1)]++] = from[i];
}

bool pf_ranges_sort(struct pf_ranges *ranges)
{
	uint64_t varying = 0;
	bool sorted = true;
	for (size_t i = 1; i < ranges->len; i++) {
		varying |= ranges->items[i].start ^ ranges->items[0].start;
		sorted &= ranges->items[i - 1].start <= ranges->items[i].start;
	}
	if (sorted)
		return true;
	if (ranges->len <= FEW) {
		sort_by_insertion(ranges->items, ranges->len);
		return true;
	}
	PF_AUTO_FREE struct pf_range *spare = malloc(ranges->len * sizeof(*spare));
	if (!spare) {
		pf_ranges_deinit(ranges);
		return false;
	}
	while (varying) {
		unsigned int shift = __builtin_ctzll(varying);
		struct pf_range *from = ranges->items;
		sort_by_digit(from, spare, ranges->len, shift);
		ranges->items = spare;
		spare = from;
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	ranges->cap = ranges->len;
	return true;
}

/* The last of the first @count ranges that ends after @address, plus one; or 0. */
static size_t last_reaching(const struct pf_ranges *ranges, size_t count, uint64_t address)
{
	while (count && pf_range_end(&ranges->items[count - 1]) <= address)
		count = ranges->items[count - 1].outer;
	return count;
}

void pf_ranges_link(struct pf_ranges *ranges)
{
	for (size_t i = 0; i < ranges->len; i++)
		ranges->items[i].outer = last_reaching(ranges, i, pf_range_end(&ranges->items[i]));
}

static const struct pf_range *last_holding(const struct pf_ranges *ranges, size_t count,
					   uint64_t address)
{
	count = last_reaching(ranges, count, address);
	return count ? &ranges->items[count - 1] : NULL;
}

/* How many start at or below @address. */
static size_t count_started(const struct pf_ranges *ranges, uint64_t address)
{
	/* Without a branch, which would be mispredicted at every other step. */
	size_t low = 0;
	for (size_t count = ranges->len; count; count /= 2)
		low += (ranges->items[low + count / 2].start <= address) * ((count + 1) / 2);
	return low;
}

const struct pf_range *pf_ranges_find(const struct pf_ranges *ranges, uint64_t address)
{
	return last_holding(ranges, count_started(ranges, address), address);
}

void pf_ranges_narrow(const struct pf_ranges *ranges, uint64_t address, struct pf_extent *extent)
{
	size_t count = count_started(ranges, address);
	if (count < ranges->len)
		extent->above = pf_min(extent->above, ranges->items[count].start - address - 1);
	if (count)
		extent->below = pf_min(extent->below, address - ranges->items[count - 1].start);
	/* The ranges that one's link passes over end no later than it does. */
	while (count) {
		const struct pf_range *range = &ranges->items[count - 1];
		uint64_t end = pf_range_end(range);
		if (end > address)
			extent->above = pf_min(extent->above, end - address - 1);
		else
			extent->below = pf_min(extent->below, address - end);
		count = end > address ? count - 1 : range->outer;
	}
}

const struct pf_range *pf_ranges_next(const struct pf_ranges *ranges, const struct pf_range *range,
				      uint64_t address)
{
	return last_holding(ranges, range - ranges->items, address);
}
