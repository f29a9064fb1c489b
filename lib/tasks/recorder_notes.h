/*
 * What flamegraph-record noted in its folder's manifest, as one pass over the recording needs it.
 */
#pragma once

#include "perfdata/header.h"
#include "profile/profile.h"

/* All zero for a recording that it did not make, even one that lies in its folder. */
struct pf_recorder_notes {
	bool is_own;
	bool is_foreign; /* The folder's manifest is that of another recording. */
	bool has_cgroup; /* Only the threads of one cgroup were sampled. */
	bool wants_stitching;
	uint32_t max_stack; /* 0 if it was not noted. */
};

/* @path is that of the recording, or NULL. Gives @profile the containers of its processes. */
struct pf_error *pf_recorder_notes_read(const char *path, const struct pf_header *header,
					struct pf_profile *profile, struct pf_recorder_notes *ret);
