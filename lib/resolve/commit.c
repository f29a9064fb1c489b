/* Committing a batch. This is the only place where a recording's frames and stacks get their ids.
 */
#include "resolve/stacks.h"

#define AHEAD ((size_t)8)

/* Gives @found, which the profile did not have when the worker looked, its id. */
static struct pf_error *add_stack(struct pf_batch_stacks *stacks, struct pf_found_stack *found,
				  struct pf_catalog *catalog, struct pf_ids *scratch)
{
	struct pf_profile *profile = catalog->profile;
	const uint32_t *words = stacks->words.items + found->first;
	if (!found->has_sites && found->count <= PF_STACK_PAGE) {
		found->id = pf_intern_add_hashed(&profile->stacks, words,
						 found->count * sizeof(*words), found->hash);
		return found->id ? NULL : pf_error_nomem();
	}
	for (size_t i = 0; i < found->count; i++) {
		if (!(words[i] & PF_WORD_SITE))
			continue;
		struct pf_site *site = stacks->sites.items[words[i] & ~PF_WORD_SITE];
		if (pf_site_state(site) != PF_SITE_COMMITTED)
			pf_catalog_commit_site(catalog, site);
	}
	scratch->len = 0;
	if (!pf_batch_stacks_expand(stacks, found, &stacks->words, scratch))
		return pf_error_nomem();
	return pf_profile_add_stack(profile, scratch->items, scratch->len, &found->id);
}

/* Puts the label whose name is the string @leaf on top of *@stack. */
static struct pf_error *add_leaf(struct pf_profile *profile, uint32_t leaf, struct pf_ids *scratch,
				 uint32_t *stack)
{
	uint32_t frame =
		pf_profile_intern_label(profile, pf_profile_string(profile, leaf), PF_KIND_LABEL);
	scratch->len = 0;
	if (!pf_stack_append(pf_profile_stack(profile, *stack), scratch) ||
	    !pf_array_push(scratch, frame))
		return pf_error_nomem();
	return pf_profile_add_stack(profile, scratch->items, scratch->len, stack);
}

static void prefetch(const struct pf_found_stack *found, const struct pf_profile *profile,
		     const struct pf_chain_cache *chains)
{
	const struct pf_chain_table *table =
		atomic_load_explicit(&chains->table, memory_order_relaxed);
	if (!found->id && !found->has_sites)
		pf_intern_prefetch_slot(profile->stacks.index, found->hash);
	if (found->leaf && found->has_digest && table)
		pf_prefetch_line(pf_chain_bucket(table, found->digest.high));
}

static struct pf_error *add_stacks(struct pf_batch_stacks *stacks, struct pf_batch *batch,
				   struct pf_catalog *catalog, struct pf_chain_cache *chains,
				   struct pf_ids *scratch)
{
	for (size_t i = 0; i < batch->samples.len; i++) {
		struct pf_found_stack *found = &stacks->found.items[i];
		struct pf_sample *sample = &batch->samples.items[i];
		if (i + AHEAD < batch->samples.len)
			prefetch(found + AHEAD, catalog->profile, chains);
		if (!found->id && found->count)
			PF_TRY(add_stack(stacks, found, catalog, scratch));
		if (found->leaf && found->id)
			pf_chain_cache_add(chains,
					   found->has_digest ?
						   found->digest :
						   pf_chain_digest_leaf(found->digest, found->leaf),
					   found->id);
		sample->stack = found->id;
		if (found->truncated | found->unnamed) {
			sample->truncated = pf_catalog_commit_cause(catalog, found->truncated);
			sample->unnamed = pf_catalog_commit_cause(catalog, found->unnamed);
		}
		if (pf_unlikely(batch->has_leaves) && batch->raw.items[i].leaf)
			PF_TRY(add_leaf(catalog->profile, batch->raw.items[i].leaf, scratch,
					&sample->stack));
	}
	return NULL;
}

struct pf_error *pf_batch_commit(struct pf_batch_stacks *stacks, struct pf_batch *batch,
				 struct pf_catalog *catalog, struct pf_chain_cache *chains,
				 struct pf_ids *scratch, struct pf_sink *sink)
{
	struct pf_stage *expecting = pf_stage_expecting(sink->first);
	PF_TRY(pf_catalog_check(catalog));
	PF_TRY(add_stacks(stacks, batch, catalog, chains, scratch));
	for (size_t i = 0; i < batch->samples.len && !sink->stopped; i++) {
		const struct pf_found_stack *found = &stacks->found.items[i];
		struct pf_sample *sample = &batch->samples.items[i];
		struct pf_walk_marks marks;
		if (expecting && i + 2 * AHEAD < batch->samples.len)
			expecting->type->expect(expecting, sample + AHEAD, sample + 2 * AHEAD);
		if (batch->wants_marks && found->marks) {
			marks = (struct pf_walk_marks){ stacks->marks.items + found->first_mark,
							found->marks, batch->raw.items[i].thread,
							found->is_cut };
			sample->marks = &marks;
		}
		PF_TRY(pf_stage_add(sink->first, sample));
	}
	return NULL;
}
