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

static inline void pf_ids_reverse(uint32_t *ids, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		uint32_t id = ids[i];
		ids[i] = ids[count - 1 - i];
		ids[count - 1 - i] = id;
	}
}
