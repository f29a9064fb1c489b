/*
 * Adds samples to a profile a few samples late. Finding a stack takes three loads that each miss
 * the cache, so the delay is used to fetch them ahead.
 */
#pragma once

#include "profile/profile.h"

#define PF_ADDER_DELAY 8

struct pf_pending {
	struct pf_ids frames;
	uint64_t hash;
	struct pf_tally tally;
};

/* A zeroed one has nothing pending. */
struct pf_adder {
	struct pf_pending ring[PF_ADDER_DELAY];
	size_t oldest,
		next; /* Counts of samples; a sample's place is its count modulo the delay. */
	bool keep_order;
};

void pf_adder_deinit(struct pf_adder *adder);

/* Where the next sample's frames go. */
static inline struct pf_ids *pf_adder_frames(struct pf_adder *adder)
{
	return &adder->ring[adder->next % PF_ADDER_DELAY].frames;
}

/* Takes the sample whose frames have been put there. Its weight has no decimals. */
struct pf_error *pf_adder_add(struct pf_adder *adder, struct pf_profile *profile,
			      struct pf_tally tally);
struct pf_error *pf_adder_flush(struct pf_adder *adder, struct pf_profile *profile);
/* Forgets what is pending. */
static inline void pf_adder_reset(struct pf_adder *adder)
{
	adder->oldest = adder->next;
}
