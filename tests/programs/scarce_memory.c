/*
 * Preloaded, makes the allocation whose number is in $FAIL_AT fail. Without that variable it writes
 * the number of allocations to the file "allocations" at exit.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static atomic_long calls;

static int fails(void)
{
	const char *at = getenv("FAIL_AT");
	if (++calls != (at ? atol(at) : 0))
		return 0;
	errno = ENOMEM;
	return 1;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return fails() ? NULL : __libc_realloc(old, size);
}

__attribute__((destructor)) static void tell(void)
{
	long total = calls;
	FILE *file = getenv("FAIL_AT") ? NULL : fopen("allocations", "w");
	if (file) {
		fprintf(file, "%ld\n", total);
		fclose(file);
	}
}
