/*
 * Saved profiles: every sample of every event at full detail, in a file that needs no binary.
 *
 * A file is a series of *parts*, one for each input that went into it, so merging is concatenation
 * and never mixes hosts or units. A part is a set of *tables*, stored in *chunks* of rows. A
 * *location* is the frames at one address, and a *stack* is a location under another stack. A
 * *derived* event holds the waits and the running time that --off-cpu and --wall show.
 *
 *	samples -> writer.c -> chunk.c -> bytes -> chunk.c -> part.c -> replay.c -> samples
 *
 * docs/flame-format.md specifies the bytes.
 */
#pragma once

#include "saved/writer.h"

struct pf_saved {
	struct pf_buf file;
	/* For the caller's own samples. They go into one part until an input is added after it. */
	struct pf_profile *own;
	struct pf_part_writer *writer;
	bool is_open; /* That part lacks its end. */
};

PF_DEFINE_CLEANUP(pf_saved)

/* Makes the file whole, so that it can be read or written. */
struct pf_error *pf_saved_finish(struct pf_saved *saved);
/* The same, so that another part can follow. */
struct pf_error *pf_saved_close_part(struct pf_saved *saved);
