/* A pipeline of three stages: fetch the slot, fetch the stack and its tally, add. */
#include "profile/adder.h"

void pf_adder_deinit(struct pf_adder *adder)
{
	for (size_t i = 0; i < PF_ADDER_DELAY; i++)
		pf_ids_deinit(&adder->ring[i].frames);
}

static struct pf_error *add_oldest(struct pf_adder *adder, struct pf_profile *profile)
{
	const struct pf_pending *pending = &adder->ring[adder->oldest++ % PF_ADDER_DELAY];
	uint32_t stack =
		pf_intern_add_hashed(&profile->stacks, pending->frames.items,
				     pending->frames.len * sizeof(uint32_t), pending->hash);
	if (!stack)
		return pf_error_nomem();
	PF_TRY(pf_profile_add(profile, &profile->now, stack, pending->tally, 0));
	return adder->keep_order ? pf_profile_add_run(profile, stack, pending->tally, 0) : NULL;
}

struct pf_error *pf_adder_add(struct pf_adder *adder, struct pf_profile *profile,
			      struct pf_tally tally)
{
	struct pf_pending *pending = &adder->ring[adder->next++ % PF_ADDER_DELAY];
	pending->tally = tally;
	pending->hash =
		pf_intern_hash(pending->frames.items, pending->frames.len * sizeof(uint32_t));
	pf_intern_prefetch_slot(&profile->stacks, pending->hash);

	const struct pf_pending *halfway =
		&adder->ring[(adder->next + PF_ADDER_DELAY / 2) % PF_ADDER_DELAY];
	uint32_t likely = pf_intern_prefetch_bytes(&profile->stacks, halfway->hash,
						   halfway->frames.len * sizeof(uint32_t));
	if (likely < profile->now.len)
		__builtin_prefetch(&profile->now.items[likely], 1);
	return adder->next - adder->oldest == PF_ADDER_DELAY ? add_oldest(adder, profile) : NULL;
}

struct pf_error *pf_adder_flush(struct pf_adder *adder, struct pf_profile *profile)
{
	while (adder->oldest != adder->next)
		PF_TRY(add_oldest(adder, profile));
	return NULL;
}
