/*
 * Copies of the programs and libraries that ran. A container ends, a package is upgraded, and the
 * next step after profiling is a rebuild: each would leave a recording without names or call-frame
 * information. So a file is opened as soon as its mapping is seen, and copied once it is *needed*,
 * which is when a process that maps it has been sampled.
 */
#pragma once

#include "base/diag.h"
#include "base/intern.h"
#include "record/mapped_file.h"
#include "record/store.h"

/* Zero it, and set the first three. Binaries have ids, counting from 1. */
struct pf_binaries {
	const struct pf_store *folder;
	const struct pf_roots *roots;
	struct pf_diag *diag;

	struct pf_intern names;		       /* Of the copies. */
	PF_ARRAY(struct pf_kept_binary) items; /* By id. */
	struct pf_intern inodes;	       /* Files that were found in /proc/PID/maps. */
	struct pf_ids by_inode;		       /* Their binaries, by the id of the inode. */
	struct pf_maps maps;
	struct pf_ids queue; /* To be copied, from the one at next. */
	size_t next, open_files;
	uint64_t bytes, bytes_in_place;
};

void pf_binaries_deinit(struct pf_binaries *binaries);
/*
 * Takes in a mapping that the kernel reported at @time, in nanoseconds since the epoch. @root is
 * that of the process, or NULL. Returns the binary's id, or 0 if there is nothing to keep.
 */
uint32_t pf_binaries_add(struct pf_binaries *binaries, uint32_t pid, const struct pf_root *root,
			 const struct pf_perf_mapping *mapping, uint64_t time);
/*
 * The same for a mapping that was there before. perf then goes by the path, and may have given it
 * the build id of another file: @mapping is corrected.
 */
uint32_t pf_binaries_add_existing(struct pf_binaries *binaries, uint32_t pid,
				  const struct pf_root *root, struct pf_perf_mapping *mapping);
void pf_binaries_need(struct pf_binaries *binaries, uint32_t id);
/* Copies for a few milliseconds at most. */
void pf_binaries_work(struct pf_binaries *binaries);
/* Copies the rest, and says what could not be kept. */
void pf_binaries_finish(struct pf_binaries *binaries);
