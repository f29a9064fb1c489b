/*
 * Stitching gives a stack that outgrew its copy the callers that its outermost frame had in other
 * samples of the thread. A later sample may show that the frame has other callers too, so the stage
 * holds every sample, at about 16 bytes, until the input has ended.
 */
#pragma once

#include "stages/stage.h"

/* One machine frame of a walk: a function's activation, with all that is inlined into it. */
struct pf_walk_mark {
	uint64_t pc, sp;
	uint32_t frames; /* How many of the stack's frames it gave. It may be none. */
};

/* The machine frames that gave a sample's stack, from its root on. */
struct pf_walk_marks {
	const struct pf_walk_mark *items;
	size_t len;
	uint64_t thread; /* Never the same for two threads, or before and after an exec. */
	bool is_cut;	 /* The outermost one is not the thread's root. */
};

extern const struct pf_stage_type pf_stitch_stage;
