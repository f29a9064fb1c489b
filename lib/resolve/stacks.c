/* A worker's passes over a batch. Each does one thing for all samples, so it can fetch ahead. */
#include "resolve/stacks.h"

#include "resolve/callchain.h"

/* How many samples ahead a record is fetched, and a stack. Its slot is fetched twice as far ahead.
 */
#define RECORDS_AHEAD 2
#define AHEAD ((size_t)6)
#define RECORD_PREFETCH ((size_t)6 * PF_CACHE_LINE)
/* Of a stack copy, walks seldom read more than this without going on by large steps. */
#define COPY_PREFETCH ((size_t)3072)

void pf_batch_stacks_deinit(struct pf_batch_stacks *stacks)
{
	free(stacks->found.items);
	pf_ids_deinit(&stacks->words);
	free(stacks->marks.items);
	free(stacks->sites.items);
}

size_t pf_batch_stacks_size(const struct pf_batch_stacks *stacks)
{
	return stacks->found.len * sizeof(struct pf_found_stack) +
	       stacks->words.len * sizeof(uint32_t) +
	       stacks->marks.len * sizeof(struct pf_walk_mark) +
	       stacks->sites.len * sizeof(struct pf_site *);
}

/* Turns the trace's marks root first, each with the number of words that it gave. */
static bool keep_marks(struct pf_batch_stacks *stacks, const struct pf_trace *trace)
{
	if (!pf_array_reserve(&stacks->marks, stacks->marks.len + trace->marks.len))
		return false;
	for (size_t i = trace->marks.len, end = trace->words.len; i--;) {
		struct pf_walk_mark mark = trace->marks.items[i];
		/* The walk may have taken back frames that it does not show. */
		size_t first = pf_min(mark.frames, end);
		mark.frames = end - first;
		stacks->marks.items[stacks->marks.len++] = mark;
		end = first;
	}
	return true;
}

static bool keep_trace(struct pf_batch_stacks *stacks, const struct pf_trace *trace,
		       struct pf_ids *words, struct pf_found_stack *found)
{
	size_t count = trace->words.len;
	if (!pf_array_reserve(words, words->len + count))
		return false;
	const uint32_t *restrict from = trace->words.items;
	uint32_t *restrict to = words->items + words->len, all = 0;
	for (size_t i = 0; i < count; i++)
		all |= to[i] = from[count - 1 - i];
	found->first = words->len;
	found->count = count;
	found->truncated = trace->truncated;
	found->unnamed = trace->unnamed;
	found->first_mark = stacks->marks.len;
	found->marks = trace->marks.len;
	found->is_cut = trace->is_cut;
	found->has_sites = all & PF_WORD_SITE;
	if (trace->truncated || trace->is_timed)
		found->leaf = NULL;
	words->len += count;
	return !trace->marks.len || keep_marks(stacks, trace);
}

/* A copy is cold, and each read of it depends on the one before, so they would miss in turn. */
static void prefetch_record(const struct pf_raw_sample *raw)
{
	const uint8_t *bytes = raw->record;
	if (!raw->attr || raw->size <= RECORD_PREFETCH) {
		pf_prefetch(bytes, RECORD_PREFETCH);
		return;
	}
	pf_prefetch(bytes, pf_min(raw->size, COPY_PREFETCH));
	pf_prefetch_line(bytes + raw->size - 2 * sizeof(uint64_t));
}

/* Traces the samples that the chain cache did not have. */
static bool trace_all(struct pf_batch_stacks *stacks, const struct pf_batch *batch,
		      struct pf_worker *worker, struct pf_scratch *scratch)
{
	const struct pf_raw_sample *raw = batch->raw.items;
	struct pf_ids *todo = &scratch->traced;
	bool swap = worker->context->header->swap;
	for (size_t i = 0; i < batch->raw.len; i++)
		if (raw[i].record && !stacks->found.items[i].id && !pf_array_push(todo, i))
			return false;
	for (size_t at = 0; at < todo->len; at++) {
		size_t i = todo->items[at];
		struct pf_record room;
		if (at + RECORDS_AHEAD < todo->len)
			prefetch_record(&raw[todo->items[at + RECORDS_AHEAD]]);
		pf_worker_begin_sample(worker, &raw[i].snapshot, raw[i].time);
		pf_trace_sample(worker, pf_raw_sample_record(&raw[i], swap, &room));
		if (!keep_trace(stacks, &worker->trace, &scratch->words, &stacks->found.items[i]))
			return false;
	}
	return true;
}

bool pf_batch_stacks_name(struct pf_batch_stacks *stacks, struct pf_worker *worker, bool may_wait,
			  struct pf_job **load)
{
	uint64_t start = pf_clock_now();
	bool is_whole = true;
	*load = NULL;
	for (size_t i = stacks->named; i < stacks->sites.len; i++) {
		struct pf_site *site = stacks->sites.items[i];
		if (pf_site_state(site) == PF_SITE_NEW) {
			struct pf_module_names *names =
				site->module ? site->module->names : worker->strays->names;
			struct pf_job *job = pf_module_names_await(names);
			*load = *load ?: job;
			is_whole &= !job &&
				    pf_module_names_describe(names, site, &worker->draft, may_wait);
		}
		stacks->named += is_whole;
	}
	worker->naming_ns += pf_clock_now() - start;
	return is_whole;
}

static struct pf_site *site_of(const struct pf_batch_stacks *stacks, uint32_t word)
{
	return word & PF_WORD_SITE ? stacks->sites.items[word & ~PF_WORD_SITE] : NULL;
}

bool pf_batch_stacks_expand(struct pf_batch_stacks *stacks, struct pf_found_stack *found,
			    const struct pf_ids *words, struct pf_ids *to)
{
	size_t depth = 0, at = found->first, end = at + found->count;
	for (size_t i = at; i < end; i++) {
		const struct pf_site *site = site_of(stacks, words->items[i]);
		depth += site ? site->depth : 1;
	}
	if (!pf_array_reserve(to, to->len + depth))
		return false;
	for (size_t i = 0; i < found->marks; i++) {
		struct pf_walk_mark *mark = &stacks->marks.items[found->first_mark + i];
		for (size_t last = at + mark->frames; at < last; at++) {
			const struct pf_site *site = site_of(stacks, words->items[at]);
			mark->frames += site ? site->depth - 1 : 0;
		}
	}
	uint32_t *frames = to->items + to->len;
	struct pf_site *site = NULL;
	for (at = found->first; at < end; at++) {
		site = site_of(stacks, words->items[at]);
		if (!site)
			*frames++ = words->items[at];
		for (size_t i = 0; site && i < site->depth; i++)
			*frames++ = pf_site_frames(site)[i];
	}
	found->unnamed = site ? site->unnamed : found->unnamed;
	found->first = to->len;
	found->count = depth;
	found->has_sites = false;
	to->len += depth;
	return true;
}

static bool is_committed(const struct pf_batch_stacks *stacks, const struct pf_found_stack *found,
			 const struct pf_ids *words)
{
	for (size_t i = found->count; i--;) {
		const struct pf_site *site = site_of(stacks, words->items[found->first + i]);
		if (site && pf_site_state(site) != PF_SITE_COMMITTED)
			return false;
	}
	return true;
}

static bool hash_all(struct pf_batch_stacks *stacks, struct pf_scratch *scratch)
{
	struct pf_ids *words = &scratch->words;
	for (size_t i = 0; i < scratch->traced.len; i++) {
		struct pf_found_stack *found = &stacks->found.items[scratch->traced.items[i]];
		if (found->has_sites && is_committed(stacks, found, words) &&
		    !pf_batch_stacks_expand(stacks, found, words, words))
			return false;
		if (!found->has_sites && found->count)
			found->hash = pf_intern_hash(words->items + found->first,
						     found->count * sizeof(uint32_t));
	}
	return true;
}

/* Finding a stack takes two loads that each miss the cache. The others' words go with the batch. */
static bool look_up_all(struct pf_batch_stacks *stacks, const struct pf_scratch *scratch,
			const struct pf_intern_index *known)
{
	const struct pf_ids *words = &scratch->words, *traced = &scratch->traced;
	struct pf_found_stack *all = stacks->found.items;
	struct pf_ids *kept = &stacks->words;
	for (size_t i = 0; i < traced->len; i++) {
		struct pf_found_stack *found = &all[traced->items[i]];
		size_t size = found->count * sizeof(uint32_t);
		if (i + 2 * AHEAD < traced->len) {
			const struct pf_found_stack *near = &all[traced->items[i + AHEAD]];
			pf_intern_prefetch_slot(known, all[traced->items[i + 2 * AHEAD]].hash);
			pf_intern_prefetch_bytes(known, near->hash, near->count * sizeof(uint32_t));
		}
		if (!size)
			continue;
		if (!found->has_sites)
			found->id = pf_intern_find_hashed(known, words->items + found->first, size,
							  found->hash);
		if (found->id)
			continue;
		if (!pf_array_reserve(kept, kept->len + found->count))
			return false;
		memcpy(kept->items + kept->len, words->items + found->first, size);
		found->first = kept->len;
		kept->len += found->count;
	}
	return true;
}

static bool find(struct pf_batch_stacks *stacks, const struct pf_batch *batch,
		 struct pf_worker *worker, struct pf_scratch *scratch,
		 const struct pf_known_stacks *known)
{
	struct pf_job *load;
	if (!pf_array_reserve(&stacks->found, batch->raw.len) ||
	    !pf_worker_begin_batch(worker, batch, &stacks->sites))
		return false;
	stacks->found.len = batch->raw.len;
	if (!pf_recall_leaves(stacks, batch, worker))
		return false;
	pf_batch_stacks_name(stacks, worker, false, &load);
	pf_recall_stacks(stacks, &known->chains);
	if (!trace_all(stacks, batch, worker, scratch))
		return false;
	if (!pf_batch_stacks_name(stacks, worker, false, &load) && !load)
		pf_batch_stacks_name(stacks, worker, false, &load);
	return hash_all(stacks, scratch) &&
	       look_up_all(stacks, scratch, pf_intern_index(known->table));
}

void pf_batch_stacks_find(struct pf_batch_stacks *stacks, const struct pf_batch *batch,
			  struct pf_worker *worker, struct pf_scratch *scratch,
			  const struct pf_known_stacks *known)
{
	stacks->words.len = stacks->marks.len = stacks->sites.len = stacks->named = 0;
	scratch->words.len = scratch->traced.len = 0;
	if (!find(stacks, batch, worker, scratch, known))
		pf_diag_nomem(worker->context->diag);
}
