/* Opening and reading files whose names come from a recording, and so may be anything. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <sys/stat.h>

/*
 * Opens @path for reading if it is a regular file, without ever opening a FIFO or a device.
 * Returns the descriptor and fills @st, which may be NULL, or returns -1 with errno set: EINVAL
 * for a file of another type.
 */
int pf_file_open(const char *path, struct stat *st);
/* Appends all of a regular file, of at most @limit bytes, to @ret. Errors name the path. */
struct pf_error *pf_file_read(const char *path, size_t limit, struct pf_buf *ret);
/* Reads @len bytes at @offset, fewer only at the end of the file. -1 with errno on failure. */
ssize_t pf_file_read_at(int fd, void *bytes, size_t len, uint64_t offset);
/* Writes all @len bytes. False with errno on failure. */
bool pf_file_write(int fd, const void *bytes, size_t len);
/*
 * Whether a read or write of @fd that has just failed should be tried again. An inherited pipe may
 * be non-blocking, so this waits for poll's @events.
 */
bool pf_file_may_retry(int fd, short events);
/* The folder that holds @path, for free(), or NULL without memory. */
char *pf_path_dir(const char *path);

static inline bool pf_file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* When a file was last modified, in nanoseconds since the epoch. */
static inline uint64_t pf_file_time(const struct stat *st)
{
	return (uint64_t)st->st_mtim.tv_sec * PF_NS_PER_S + (uint64_t)st->st_mtim.tv_nsec;
}
