/* Tells which of a recording's allocations of native memory were never freed. */
#pragma once

#include "base/array.h"
#include "base/map.h"

struct pf_jfr_heap_call {
	uint64_t address;
	int64_t time;
	uint64_t offset; /* Of an allocation's event in the file; 0 for a free. */
};

/* A zeroed one is empty. Add all calls, in any order, then match, then ask. */
struct pf_jfr_heap {
	PF_ARRAY(struct pf_jfr_heap_call) calls;
	struct pf_map live; /* By offset. */
};

void pf_jfr_heap_deinit(struct pf_jfr_heap *heap);
/* False without memory. If no free was recorded, nothing is known to be live. */
bool pf_jfr_heap_match(struct pf_jfr_heap *heap);

static inline bool pf_jfr_heap_is_live(const struct pf_jfr_heap *heap, uint64_t offset)
{
	return pf_map_get(&heap->live, offset);
}
