/* Large allocations in huge pages, which save page faults and most misses of the TLB. */
#pragma once

#include "base/util.h"

#define PF_HUGE_PAGE ((size_t)2 << 20)

/* Like malloc(), and for free(). It asks for huge pages if @size fills at least one. */
void *pf_pages_alloc(size_t size);
/* The same for calloc(). */
void *pf_pages_zalloc(size_t count, size_t size);
