/* Small macros that every module uses: array sizes, minimum and maximum, scope cleanup. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PF_ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define pf_min(a, b) ((a) < (b) ? (a) : (b))
#define pf_max(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define PF_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PF_PRINTF(fmt, first) __attribute__((format(printf, fmt, first)))
#define pf_likely(x) __builtin_expect(!!(x), 1)
#define pf_unlikely(x) __builtin_expect(!!(x), 0)

#define PF_CACHE_LINE 64
/* A member that keeps what two threads write in separate cache lines. */
#define PF_GAP(name) char name[PF_CACHE_LINE]

/*
 * Asks for a cache line. Without the empty statement, gcc drops calls of functions that do no more.
 */
static inline void pf_prefetch_line(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

/* Asks for the cache lines of @len bytes. */
static inline void pf_prefetch(const void *bytes, size_t len)
{
	for (size_t at = 0; at < len; at += PF_CACHE_LINE)
		pf_prefetch_line((const void *)((uintptr_t)bytes + at));
}

/*
 * The same for bytes that will be written, @ahead bytes on from @bytes. A store to a line that
 * another core has read would hold up all later ones. gcc does not assume that x86 can do this.
 */
static inline void pf_prefetch_to_write(const void *bytes, size_t ahead, size_t len)
{
	for (size_t at = 0; at < len; at += PF_CACHE_LINE) {
		const void *address = (const void *)((uintptr_t)bytes + ahead + at);
#ifdef __x86_64__
		__asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
		__builtin_prefetch(address, 1);
		__asm__ volatile("");
#endif
	}
}

#define PF_NS_PER_S UINT64_C(1000000000)

/* Calls @fn with the variable's address when it goes out of scope. */
#define PF_CLEANUP(fn) __attribute__((cleanup(fn)))
#define PF_AUTO_FREE PF_CLEANUP(pf_pointer_cleanup)
#define PF_AUTO_CLOSE PF_CLEANUP(pf_fd_cleanup)

/* Defines type_cleanup(), for PF_CLEANUP on a pointer to a struct with a type_destroy(). */
#define PF_DEFINE_CLEANUP(type)                                  \
	static inline void type##_cleanup(struct type **pointer) \
	{                                                        \
		type##_destroy(*pointer);                        \
	}

/* Moves a pointer out of a variable, so that its cleanup leaves it alone. */
#define PF_TAKE(pointer)                                \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline void pf_pointer_cleanup(void *pointer)
{
	free(*(void **)pointer);
}

static inline void pf_fd_cleanup(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline bool pf_string_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool pf_string_ends(const char *text, const char *suffix)
{
	size_t len = strlen(text), tail = strlen(suffix);
	return len >= tail && strcmp(text + len - tail, suffix) == 0;
}

/* The part of @path after its last slash. */
static inline const char *pf_path_base(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

/* The greatest, or the other number if one is 0. */
static inline uint64_t pf_common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

/* In nanoseconds. */
static inline uint64_t pf_clock_read(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * PF_NS_PER_S + (uint64_t)now.tv_nsec;
}

/* The monotonic clock, in nanoseconds. */
static inline uint64_t pf_clock_now(void)
{
	return pf_clock_read(CLOCK_MONOTONIC);
}

/* When the system started, in nanoseconds since the epoch. */
static inline uint64_t pf_clock_boot_time(void)
{
	return pf_clock_read(CLOCK_REALTIME) - pf_clock_read(CLOCK_BOOTTIME);
}
