/* Committing a batch. This is the only place where a recording's frames and stacks get their ids.
 */
#include "resolve/stacks.h"

#define AHEAD ((size_t)8)

/* Gives @traced, which the profile did not have when the worker looked, its id. */
static struct pf_error *add_stack(struct pf_batch_stacks *stacks, struct pf_traced_stack *traced,
				  struct pf_catalog *catalog, struct pf_ids *scratch, uint32_t *id)
{
	struct pf_profile *profile = catalog->profile;
	const uint32_t *words = stacks->words.items + traced->first;
	if (!traced->has_sites && traced->count <= PF_STACK_PAGE) {
		*id = pf_intern_add_hashed(&profile->stacks, words, traced->count * sizeof(*words),
					   traced->hash);
		return *id ? NULL : pf_error_nomem();
	}
	for (size_t i = 0; i < traced->count; i++) {
		if (!(words[i] & PF_WORD_SITE))
			continue;
		struct pf_site *site = stacks->sites.items[words[i] & ~PF_WORD_SITE];
		if (pf_site_state(site) != PF_SITE_COMMITTED)
			pf_catalog_commit_site(catalog, site);
	}
	scratch->len = 0;
	if (!pf_batch_stacks_expand(stacks, traced, &stacks->words, scratch))
		return pf_error_nomem();
	return pf_profile_add_stack(profile, scratch->items, scratch->len, id);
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

static void prefetch(const struct pf_traced_stack *traced, const struct pf_profile *profile,
		     const struct pf_chain_cache *chains)
{
	const struct pf_chain_table *table =
		atomic_load_explicit(&chains->table, memory_order_relaxed);
	if (!traced->has_sites)
		pf_intern_prefetch_slot(profile->stacks.index, traced->hash);
	if (traced->recall.is_whole)
		pf_prefetch_line(pf_chain_bucket(table, traced->recall.digest.high));
}

static struct pf_error *add_stacks(struct pf_batch_stacks *stacks, struct pf_catalog *catalog,
				   struct pf_chain_cache *chains, struct pf_ids *scratch)
{
	for (size_t i = 0; i < stacks->traced.len; i++) {
		struct pf_traced_stack *traced = &stacks->traced.items[i];
		const struct pf_recall *recall = &traced->recall;
		uint32_t *id = &stacks->found.items[traced->index].id;
		if (i + AHEAD < stacks->traced.len)
			prefetch(traced + AHEAD, catalog->profile, chains);
		if (!*id)
			PF_TRY(add_stack(stacks, traced, catalog, scratch, id));
		if (recall->leaf)
			pf_chain_cache_add(chains,
					   recall->is_whole ? recall->digest :
							      pf_chain_digest_leaf(recall->digest,
										   recall->leaf),
					   traced->has_strays ? recall->spaces : 0, *id);
	}
	return NULL;
}

static void complete(struct pf_sample *sample, const struct pf_found_stack *found,
		     struct pf_catalog *catalog)
{
	sample->stack = found->id;
	if (found->truncated | found->unnamed) {
		sample->truncated = pf_catalog_commit_cause(catalog, found->truncated);
		sample->unnamed = pf_catalog_commit_cause(catalog, found->unnamed);
	}
}

/* Each sample is completed some steps before its turn, so that the stages can fetch ahead. */
static struct pf_error *hand_on(const struct pf_batch_stacks *stacks, struct pf_batch *batch,
				struct pf_catalog *catalog, struct pf_sink *sink)
{
	struct pf_stage *expecting = pf_stage_expecting(sink->first);
	struct pf_sample *samples = batch->samples.items;
	size_t count = batch->samples.len, next_traced = 0;
	for (size_t i = 0; i < pf_min(count, 2 * AHEAD); i++)
		complete(&samples[i], &stacks->found.items[i], catalog);
	for (size_t i = 0; i < count && !sink->stopped; i++) {
		struct pf_walk_marks marks;
		if (i + 2 * AHEAD < count) {
			pf_prefetch(&samples[pf_min(i + 4 * AHEAD, count - 1)], sizeof(*samples));
			complete(&samples[i + 2 * AHEAD], &stacks->found.items[i + 2 * AHEAD],
				 catalog);
			if (expecting)
				expecting->type->expect(expecting, &samples[i + AHEAD],
							&samples[i + 2 * AHEAD]);
		}
		if (batch->wants_marks && next_traced < stacks->traced.len &&
		    stacks->traced.items[next_traced].index == i) {
			const struct pf_traced_stack *traced = &stacks->traced.items[next_traced++];
			marks = (struct pf_walk_marks){ stacks->marks.items + traced->first_mark,
							traced->marks, batch->raw.items[i].thread,
							traced->is_cut };
			samples[i].marks = marks.len ? &marks : NULL;
		}
		PF_TRY(pf_stage_add(sink->first, &samples[i]));
	}
	return NULL;
}

struct pf_error *pf_batch_commit(struct pf_batch_stacks *stacks, struct pf_batch *batch,
				 struct pf_catalog *catalog, struct pf_chain_cache *chains,
				 struct pf_ids *scratch, struct pf_sink *sink)
{
	PF_TRY(pf_catalog_check(catalog));
	PF_TRY(add_stacks(stacks, catalog, chains, scratch));
	for (size_t i = 0; batch->has_leaves && i < batch->raw.len; i++)
		if (batch->raw.items[i].leaf)
			PF_TRY(add_leaf(sink->profile, batch->raw.items[i].leaf, scratch,
					&stacks->found.items[i].id));
	return hand_on(stacks, batch, catalog, sink);
}
