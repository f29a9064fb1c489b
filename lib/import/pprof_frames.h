/* From pprof's locations to frames. Each is named once, when a sample first needs it. */
#pragma once

#include "import/pprof_file.h"
#include "stages/sink.h"

/* Zero it, and set the first two. */
struct pf_pprof_frames {
	struct pf_sink *sink;
	const struct pf_pprof_file *file;
	struct pf_ids stack; /* The last one that was built, root first. */
	uint64_t work;	     /* Frames and bytes that were handled. */

	struct pf_map by_id; /* From a location's id to its index in places, plus one. */
	PF_ARRAY(struct pf_pprof_place) places;
	struct pf_ids named; /* The frames of all places, each leaf first. */
	struct pf_buf name, module, path;
};

void pf_pprof_frames_deinit(struct pf_pprof_frames *frames);
/*
 * Builds the stack of the sample @message, and sets the flaws of @sample. Sets *@fault if the
 * sample refers to something that the profile lacks.
 */
struct pf_error *pf_pprof_frames_build(struct pf_pprof_frames *frames, struct pf_cursor message,
				       struct pf_sample *sample, const char **fault);
/* Counts @amount of work, and fails if that is far more than the file's size accounts for. */
struct pf_error *pf_pprof_frames_charge(struct pf_pprof_frames *frames, uint64_t amount);
