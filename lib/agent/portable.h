/*
 * Comes before each of the agent's files. The agent is linked against no C library: it takes its
 * functions by their plain names from the one that the JVM has loaded. So it may call only what
 * both glibc 2.17 and musl export, and this keeps the headers from calling anything else.
 */
#pragma once

#undef _FORTIFY_SOURCE

#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline void *pf_agent_reallocarray(void *old, size_t count, size_t size)
{
	size_t total;
	return __builtin_mul_overflow(count, size, &total) ? NULL : realloc(old, total);
}

#define reallocarray pf_agent_reallocarray
#define gettid() ((pid_t)syscall(SYS_gettid))
#if defined(__x86_64__) || defined(__aarch64__)
#define lstat(path, st) syscall(SYS_newfstatat, AT_FDCWD, path, st, AT_SYMLINK_NOFOLLOW)
#endif
