/*
 * Committing a batch. This is the only place where a recording's frames and stacks get their ids.
 */
#include "resolve/stacks.h"

#define AHEAD ((size_t)8)

static void commit_site(struct pf_catalog *catalog, struct pf_site *site)
{
	if (site && pf_site_state(site) != PF_SITE_COMMITTED)
		pf_catalog_commit_site(catalog, site);
}

static bool has_kernel_site(const struct pf_batch_stacks *stacks,
			    const struct pf_traced_stack *traced)
{
	for (size_t i = traced->has_sites ? traced->count : 0; i--;) {
		const struct pf_site *site =
			pf_batch_stacks_site(stacks, stacks->words.items[traced->first + i]);
		if (site && pf_site_is_kernel(site))
			return true;
	}
	return false;
}

/* Only the kernel's sites stay sites, for others may end with their process. */
static bool postpone(const struct pf_batch_stacks *stacks, const struct pf_traced_stack *traced,
		     const struct pf_sample *sample, const struct pf_commit *commit)
{
	struct pf_batch_stacks *later = commit->later_stacks;
	struct pf_found_stack found = stacks->found.items[traced->index];
	struct pf_traced_stack moved = { later->found.len, later->words.len, .has_sites = true };
	bool ok = true;
	for (size_t i = 0; i < traced->count && ok; i++) {
		uint32_t word = stacks->words.items[traced->first + i];
		struct pf_site *site = pf_batch_stacks_site(stacks, word);
		if (!site) {
			ok = pf_array_push(&later->words, word);
		} else if (pf_site_is_kernel(site)) {
			ok = pf_array_push(&later->words, PF_WORD_SITE | later->sites.len) &&
			     pf_array_push(&later->sites, site);
		} else {
			commit_site(commit->catalog, site);
			for (size_t k = 0; k < site->depth && ok; k++)
				ok = pf_array_push(&later->words, pf_site_frames(site)[k]);
			if (i + 1 == traced->count)
				found.unnamed = site->unnamed;
		}
	}
	moved.count = later->words.len - moved.first;
	return ok && pf_array_push(&later->found, found) && pf_array_push(&later->traced, moved) &&
	       pf_array_push(&commit->later_batch->samples, *sample);
}

/* The last samples take their places. */
static void drop_postponed(struct pf_batch_stacks *stacks, struct pf_batch *batch)
{
	for (size_t i = stacks->traced.len; i--;) {
		const struct pf_traced_stack *traced = &stacks->traced.items[i];
		if (!traced->is_postponed)
			continue;
		batch->samples.items[traced->index] = batch->samples.items[--batch->samples.len];
		stacks->found.items[traced->index] = stacks->found.items[--stacks->found.len];
	}
}

/* Puts the label whose name is the string @leaf on top of *@stack. */
static struct pf_error *add_leaf(struct pf_profile *profile, uint32_t leaf, struct pf_ids *scratch,
				 uint32_t *stack)
{
	uint32_t frame =
		pf_profile_intern_label(profile, pf_profile_string(profile, leaf), PF_KIND_LABEL);
	return pf_profile_add_leaf(profile, frame, scratch, stack);
}

/* Turns the words of @traced into frames, and asks for what adding it will need. */
static bool prepare(struct pf_batch_stacks *stacks, struct pf_traced_stack *traced,
		    const struct pf_batch *batch, const struct pf_commit *commit)
{
	traced->is_postponed = commit->later_batch && has_kernel_site(stacks, traced);
	if (traced->is_postponed)
		return postpone(stacks, traced, &batch->samples.items[traced->index], commit);
	if (traced->has_sites) {
		const uint32_t *words = stacks->words.items + traced->first;
		for (size_t i = 0; i < traced->count; i++)
			commit_site(commit->catalog, pf_batch_stacks_site(stacks, words[i]));
		if (!pf_batch_stacks_expand(stacks, traced, &stacks->words, commit->scratch))
			return false;
		traced->is_in_scratch = true;
		traced->hash = pf_intern_hash(commit->scratch->items + traced->first,
					      traced->count * sizeof(uint32_t));
	}
	if (!traced->is_in_scratch && !stacks->found.items[traced->index].id)
		pf_prefetch(stacks->words.items + traced->first, traced->count * sizeof(uint32_t));
	pf_prefetch_to_write(&stacks->found.items[traced->index], 0, 1);
	pf_intern_prefetch_slot(commit->catalog->profile->stacks.index, traced->hash);
	if (traced->recall.is_whole)
		pf_prefetch_line(pf_chain_bucket(
			atomic_load_explicit(&commit->chains->table, memory_order_relaxed),
			traced->recall.digest.high));
	return true;
}

static struct pf_error *add_stack(struct pf_batch_stacks *stacks,
				  const struct pf_traced_stack *traced,
				  const struct pf_commit *commit)
{
	struct pf_profile *profile = commit->catalog->profile;
	const struct pf_recall *recall = &traced->recall;
	uint32_t *id = &stacks->found.items[traced->index].id;
	if (!*id) {
		const uint32_t *frames =
			(traced->is_in_scratch ? commit->scratch : &stacks->words)->items +
			traced->first;
		PF_TRY(pf_profile_add_hashed_stack(profile, frames, traced->count, traced->hash,
						   id));
	}
	/* The trace may have used a neighbour of the leaf, whose own ids are then the catalog's. */
	if (recall->leaf && pf_site_state(recall->leaf) == PF_SITE_COMMITTED)
		pf_chain_cache_add(commit->chains,
				   recall->is_whole ?
					   recall->digest :
					   pf_chain_digest_leaf(recall->digest, recall->leaf),
				   traced->has_strays ? recall->spaces : 0, *id);
	return NULL;
}

static struct pf_error *add_stacks(struct pf_batch_stacks *stacks, const struct pf_batch *batch,
				   const struct pf_commit *commit)
{
	for (size_t first = 0; first < stacks->traced.len; first += 4 * AHEAD) {
		struct pf_traced_stack *group = stacks->traced.items + first;
		size_t count = pf_min(stacks->traced.len - first, 4 * AHEAD);
		pf_prefetch_to_write(group, count * sizeof(*group), count * sizeof(*group));
		commit->scratch->len = 0;
		for (size_t i = 0; i < count; i++)
			if (!prepare(stacks, &group[i], batch, commit))
				return pf_error_nomem();
		for (size_t i = 0; i < count; i++)
			if (!group[i].is_postponed)
				PF_TRY(add_stack(stacks, &group[i], commit));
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
			marks = (struct pf_walk_marks){
				traced->marks ? &stacks->marks.items[traced->first_mark] : NULL,
				traced->marks, batch->raw.items[i].thread, traced->is_cut
			};
			samples[i].marks = marks.len ? &marks : NULL;
		}
		PF_TRY(pf_stage_add(sink->first, &samples[i]));
	}
	return NULL;
}

struct pf_error *pf_batch_commit(struct pf_batch_stacks *stacks, struct pf_batch *batch,
				 const struct pf_commit *commit)
{
	PF_TRY(pf_catalog_check(commit->catalog));
	PF_TRY(add_stacks(stacks, batch, commit));
	if (commit->later_batch)
		drop_postponed(stacks, batch);
	for (size_t i = 0; batch->has_leaves && i < batch->raw.len; i++)
		if (batch->raw.items[i].leaf)
			PF_TRY(add_leaf(commit->sink->profile, batch->raw.items[i].leaf,
					commit->scratch, &stacks->found.items[i].id));
	return hand_on(stacks, batch, commit->catalog, commit->sink);
}
