/*
 * The kernel tells a mapped file without a build id by its device, inode number and generation.
 * Whether an open file is that one cannot always be told: on an overlay, the kernel and stat()
 * give different numbers for one file.
 */
#pragma once

#include "base/util.h"

struct pf_inode {
	uint64_t device;     /* The major number times 2^32, plus the minor. */
	uint64_t number;     /* 0: it is not known. */
	uint64_t generation; /* 0: it is not known. */
};

enum pf_inode_match {
	PF_INODE_SAME,
	PF_INODE_LIKELY, /* The numbers agree, and the devices cannot be compared. */
	PF_INODE_UNSURE,
	PF_INODE_OTHER,
};

/* What stat() and the file system say of the file @fd. All zero if they fail. */
struct pf_inode pf_inode_of(int fd);
/* Compares the file @fd with one that the running kernel reported as @mapped. */
enum pf_inode_match pf_inode_match(int fd, const struct pf_inode *mapped);
