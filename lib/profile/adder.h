/*
 * Adds samples to a profile in batches, beside the thread that makes them. Until it is flushed, the
 * profile's stacks, tallies and runs are the adder's alone.
 */
#pragma once

#include "base/worker.h"
#include "profile/profile.h"

struct pf_pending {
	struct pf_tally tally; /* Its weight has no decimals. */
	uint64_t hash;
	size_t start, depth; /* In the batch's frames. */
};

struct pf_pending_batch {
	struct pf_ids frames;
	PF_ARRAY(struct pf_pending) samples;
};

struct pf_adder {
	struct pf_pending_batch filling;
	PF_GAP(gap);
	struct pf_worker worker;
	/* The worker's. */
	struct pf_pending_batch adding;
	struct pf_profile *profile;
	bool keep_order;
};

void pf_adder_init(struct pf_adder *adder, struct pf_profile *profile, bool keep_order,
		   bool may_thread);
void pf_adder_deinit(struct pf_adder *adder);
/* Takes a sample whose frames are the last @depth that were appended to adder->filling.frames. */
struct pf_error *pf_adder_add(struct pf_adder *adder, size_t depth, struct pf_tally tally);
struct pf_error *pf_adder_flush(struct pf_adder *adder);
