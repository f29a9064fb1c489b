/* Transparent huge pages, where the kernel gives them on request. */
#include "base/pages.h"

#include <sys/mman.h>

void *pf_pages_alloc(size_t size)
{
	void *bytes;
	if (size < PF_HUGE_PAGE)
		return malloc(size);
	if (posix_memalign(&bytes, PF_HUGE_PAGE, size) != 0)
		return NULL;
	(void)madvise(bytes, size / PF_HUGE_PAGE * PF_HUGE_PAGE, MADV_HUGEPAGE);
	return bytes;
}

void *pf_pages_zalloc(size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total) || total < PF_HUGE_PAGE)
		return calloc(count, size);
	void *bytes = pf_pages_alloc(total);
	return bytes ? memset(bytes, 0, total) : NULL;
}
