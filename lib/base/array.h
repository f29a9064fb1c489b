/* Growing arrays. A zeroed array is empty; free(array.items) ends it. */
#pragma once

#include "base/util.h"

#define PF_ARRAY(type)           \
	struct {                 \
		type *items;     \
		size_t len, cap; \
	}

/* Makes room for @want items in *@items, a pointer to any type. On failure nothing changes. */
bool pf_array_grow(void *items, size_t *cap, size_t want, size_t item_size);

/*
 * Each of these is false when memory runs out. They evaluate their arguments more than once.
 * Reserving nothing still allocates, because C allows no offset from NULL, not even 0.
 */
#define pf_array_reserve(array, want)                           \
	(pf_likely((want) <= (array)->cap && (array)->items) || \
	 pf_array_grow(&(array)->items, &(array)->cap, (want),  \
		       sizeof(__typeof__(*(array)->items))))

#define pf_array_push(array, ...)                     \
	(pf_array_reserve(array, (array)->len + 1) && \
	 ((array)->items[(array)->len++] = (__VA_ARGS__), true))

/* Lengthens the array to at least @want items, of which the new ones are zero. */
#define pf_array_extend(array, want)                                              \
	(pf_likely((want) <= (array)->len) ||                                     \
	 (pf_array_reserve(array, want) &&                                        \
	  (memset((array)->items + (array)->len, 0,                               \
		  ((want) - (array)->len) * sizeof(__typeof__(*(array)->items))), \
	   (array)->len = (want), true)))

/* qsort that accepts an array that was never allocated. */
#define pf_array_sort(array, compare)                                                            \
	((array)->len ? qsort((array)->items, (array)->len, sizeof(__typeof__(*(array)->items)), \
			      compare) :                                                         \
			(void)0)

/*
 * A binary search: how many of @count items pass @test, given that those come first. The test knows
 * an item by @index, a name that this declares.
 */
#define pf_partition_point(index, count, test)                    \
	({                                                        \
		size_t low_ = 0;                                  \
		for (size_t high_ = (count); low_ < high_;) {     \
			size_t index = low_ + (high_ - low_) / 2; \
			if (test)                                 \
				low_ = (index) + 1;               \
			else                                      \
				high_ = (index);                  \
		}                                                 \
		low_;                                             \
	})

/* Orders for qsort and bsearch. */
static inline int pf_compare_u32(const void *a, const void *b)
{
	return PF_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static inline int pf_compare_u64(const void *a, const void *b)
{
	return PF_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The most common array: ids of frames, stacks or strings. */
struct pf_ids {
	uint32_t *items;
	size_t len, cap;
};

static inline void pf_ids_deinit(struct pf_ids *ids)
{
	free(ids->items);
	*ids = (struct pf_ids){ 0 };
}

/* @more must not be a part of @ids. False without memory. */
static inline bool pf_ids_append(struct pf_ids *ids, const uint32_t *more, size_t count)
{
	if (!pf_array_reserve(ids, ids->len + count))
		return false;
	for (size_t i = 0; i < count; i++)
		ids->items[ids->len + i] = more[i];
	ids->len += count;
	return true;
}

static inline void pf_ids_reverse(uint32_t *ids, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		uint32_t id = ids[i];
		ids[i] = ids[count - 1 - i];
		ids[count - 1 - i] = id;
	}
}
