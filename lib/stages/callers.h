/*
 * The callers of machine frames, for stitching. A path is a list of frames from a thread's root on.
 * Each is kept as its parent and the frames of one more machine frame, so all share their callers.
 */
#pragma once

#include "base/map.h"
#include "profile/profile.h"

/* Beside ids of paths, of which 0 is the empty one. */
#define PF_PATH_UNKNOWN UINT32_MAX
#define PF_PATH_AMBIGUOUS (UINT32_MAX - 1)

/* Set the profile, and zero the rest. */
struct pf_callers {
	struct pf_profile *profile;
	struct pf_intern table; /* Its failed flag tells of any lack of memory. */
	struct pf_map blends;	/* By two ids: their blend, plus 1. */
	struct pf_ids scratch, pairs;
	struct pf_ids frames, levels; /* The path that was spelled last, and its ancestors. */
};

static inline bool pf_callers_are_known(uint32_t path)
{
	return path < PF_PATH_AMBIGUOUS;
}

void pf_callers_deinit(struct pf_callers *callers);
/* The known path @parent, and then @count frames of @stack from @first on. */
uint32_t pf_callers_extend(struct pf_callers *callers, uint32_t parent, struct pf_stack stack,
			   size_t first, size_t count);
/*
 * What is true of two known paths: their functions, with the lines and offsets that they agree on.
 * If the functions differ it is PF_PATH_AMBIGUOUS.
 */
uint32_t pf_callers_blend(struct pf_callers *callers, uint32_t a, uint32_t b);
/* Interns the stack that has the frames of @path and then those of the stack @below. */
struct pf_error *pf_callers_complete(struct pf_callers *callers, uint32_t path, uint32_t below,
				     uint32_t *ret);
