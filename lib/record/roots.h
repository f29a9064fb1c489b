/*
 * The file systems of the recorded processes. A *root* is what a process sees at "/": ours, or a
 * container's, which here means any other mount namespace or chroot. A root that is held stays
 * readable after its last process has ended.
 */
#pragma once

#include "base/array.h"

#include <sys/stat.h>

struct pf_root {
	uint64_t namespace;   /* The inode of the mount namespace. */
	struct stat status;   /* Of the root folder. */
	int fd, namespace_fd; /* -1 once it has no holder. */
	size_t holders;
	char *container; /* A name for it; NULL if it is ours. */
	char *prefix;	 /* What /proc/PID/maps shows in front of the paths of a chroot. */
};

/* A zeroed one is empty. The first is ours. */
struct pf_roots {
	struct pf_root **items;
	size_t len, cap;
	bool failed; /* Memory ran out. */
};

/* Holds our own root for good. False when that fails. */
bool pf_roots_init(struct pf_roots *roots);
void pf_roots_deinit(struct pf_roots *roots);
/* The root that @pid has now, held once more; NULL if it is gone or may not be looked into. */
struct pf_root *pf_roots_hold(struct pf_roots *roots, uint32_t pid);
/* Accepts NULL. The root keeps its name. */
void pf_root_release(struct pf_root *root);
/*
 * Opens the regular file at @path as the root's processes see it. No link leads out of the root,
 * and the last name must be no link (ELOOP). -1 with errno on failure.
 */
int pf_root_open(const struct pf_root *root, const char *path, struct stat *st);
/* open() for an absolute @path within the folder @root, out of which no link leads. */
int pf_root_open_at(int root, const char *path, int flags);
