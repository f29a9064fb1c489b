#include "import/jfr_heap.h"

void pf_jfr_heap_deinit(struct pf_jfr_heap *heap)
{
	free(heap->calls.items);
	pf_map_deinit(&heap->live);
}

/* At one time a free comes first, as realloc() may give the same address again. */
static int compare_calls(const void *left, const void *right)
{
	const struct pf_jfr_heap_call *a = left, *b = right;
	return PF_COMPARE(a->address, b->address)   ?:
		       PF_COMPARE(a->time, b->time) ?:
						      PF_COMPARE(a->offset, b->offset);
}

bool pf_jfr_heap_match(struct pf_jfr_heap *heap)
{
	const struct pf_jfr_heap_call *calls = heap->calls.items;
	size_t count = heap->calls.len, frees = 0;
	for (size_t i = 0; i < count; i++)
		frees += !calls[i].offset;
	pf_array_sort(&heap->calls, compare_calls);
	for (size_t i = 0; frees && i < count; i++) {
		bool is_last = i + 1 == count || calls[i + 1].address != calls[i].address;
		if (is_last && calls[i].offset && !pf_map_set(&heap->live, calls[i].offset, 1))
			return false;
	}
	return true;
}
