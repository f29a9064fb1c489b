/*
 * Large allocations ask for huge pages. Touching memory page by page can cost more than using it.
 */
#pragma once

#include "base/util.h"

#include <sys/mman.h>

#define PF_HUGE_PAGE ((size_t)2 << 20)
/* A huge page takes memory whether it is used or not, so what still grows must be this large. */
#define PF_HUGE_FROM (4 * PF_HUGE_PAGE)

/* Call it before the @size bytes at @memory, which may be NULL, are touched. Returns @memory. */
static inline void *pf_pages_advise(void *memory, size_t size)
{
	if (memory && size >= PF_HUGE_PAGE) {
		size_t skew = (uintptr_t)memory % sysconf(_SC_PAGESIZE);
		madvise((char *)memory - skew, size + skew, MADV_HUGEPAGE);
	}
	return memory;
}

/* Zeroed memory for a hash table, for free(). It is written at once: reading first faults twice. */
static inline void *pf_pages_zalloc(size_t size)
{
	void *memory = NULL;
	if (posix_memalign(&memory, size >= PF_HUGE_PAGE ? PF_HUGE_PAGE : PF_CACHE_LINE, size) != 0)
		return NULL;
	return memset(pf_pages_advise(memory, size), 0, size);
}

/* Gives back most of a table that a reader may still look into. It then reads as zeros, in part. */
static inline void pf_pages_discard(void *memory, size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE), skip = -(uintptr_t)memory % page;
	if (size >= skip + page)
		madvise((char *)memory + skip, (size - skip) / page * page, MADV_DONTNEED);
}
