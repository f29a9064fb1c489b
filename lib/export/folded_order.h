/* Sorting the lines of folded text without looking at text. */
#pragma once

#include "profile/stack.h"

struct pf_folded_line {
	struct pf_stack stack; /* With at least one frame. */
	uint64_t before, weight;
	uint64_t key; /* For the sort's own use. */
};

struct pf_folded_lines {
	struct pf_folded_line *items;
	size_t len, cap;
};

/* Tells that the first @count lines are as they will stay, while later ones are still sorted. */
typedef void pf_sorted_fn(void *context, size_t count);

/*
 * Sorts @lines by the ranks of their frames, and sums those that are equal. A frame's rank is
 * @ranks[2 * id], or at a line's end @ranks[2 * id + 1]; the two sets must have none in common.
 * @sorted may be NULL. False without memory.
 */
bool pf_folded_lines_sort(struct pf_folded_lines *lines, const uint32_t *ranks, unsigned int jobs,
			  pf_sorted_fn *sorted, void *context);
