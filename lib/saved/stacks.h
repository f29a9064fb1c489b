/* The strings and stacks of a part, as a profile's, with the detail that the options ask for. */
#pragma once

#include "saved/binaries.h"

/* Samples are made this many at a time, so that what they will need can be fetched ahead. */
#define PF_REPLAY_BLOCK ((size_t)256)

/* A row of the part's stacks, or several that look the same in this view. */
struct pf_call {
	uint32_t caller; /* An index in calls; 0 at the root. */
	uint32_t first;	 /* Where its own frames are in the pool. */
	uint32_t depth;	 /* It stops counting past PF_MAX_DEPTH. */
	uint32_t stack;	 /* Its id in the profile, once a sample has needed it. */
};

/* Zero it and set the first three. */
struct pf_part_stacks {
	const struct pf_part *part;
	struct pf_profile *profile;
	uint32_t flags;	       /* enum pf_read_flag */
	struct pf_ids strings; /* By row: the profile's id, once it has been needed. */
	struct pf_ids pool;    /* The frames of each distinct location. */
	PF_ARRAY(struct pf_call) calls;
	struct pf_ids calls_by_row;
	struct pf_ids frames;
	uint64_t allowance; /* How many more frames may be put into stacks. */
	bool lacks_address; /* A frame without a name has no address either. */
};

/* Views every frame and stack of the part. It needs its deinit even after an error. */
struct pf_error *pf_part_stacks_init(struct pf_part_stacks *stacks);
void pf_part_stacks_deinit(struct pf_part_stacks *stacks);
/* The profile's id for the string in @row. */
uint32_t pf_part_stacks_string(struct pf_part_stacks *stacks, size_t row);
/* Replaces each of @count rows of the stacks, a block at most, by the profile's id for it. */
struct pf_error *pf_part_stacks_get(struct pf_part_stacks *stacks, uint64_t *rows, size_t count);
