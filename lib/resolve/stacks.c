/*
 * A worker's passes over a batch. Each does one thing for a group of samples, so it can fetch
 * ahead.
 */
#include "resolve/stacks.h"

#include "resolve/callchain.h"

#define RECORDS_AHEAD 2
#define WRITE_AHEAD 1024
#define RECORD_PREFETCH ((size_t)6 * PF_CACHE_LINE)
/* Of a stack copy, walks seldom read more than this without going on by large steps. */
#define COPY_PREFETCH ((size_t)3072)

/* The work on one group of samples. */
struct group {
	struct pf_batch_stacks *stacks;
	const struct pf_batch *batch;
	struct pf_worker *worker;
	struct pf_ids *words; /* Of the traces. */
	size_t first, count;
	size_t first_traced;
};

void pf_batch_stacks_deinit(struct pf_batch_stacks *stacks)
{
	free(stacks->found.items);
	free(stacks->traced.items);
	pf_ids_deinit(&stacks->words);
	free(stacks->marks.items);
	free(stacks->sites.items);
}

size_t pf_batch_stacks_size(const struct pf_batch_stacks *stacks)
{
	return stacks->found.len * sizeof(struct pf_found_stack) +
	       stacks->traced.len * sizeof(struct pf_traced_stack) +
	       stacks->words.len * sizeof(uint32_t) +
	       stacks->marks.len * sizeof(struct pf_walk_mark) +
	       stacks->sites.len * sizeof(struct pf_site *);
}

/* Names the sites from @first on, and returns the index of the first that it had to leave. */
static size_t name_sites(const struct pf_sites *sites, size_t first, struct pf_worker *worker,
			 unsigned int how, struct pf_job **load)
{
	uint64_t start = first < sites->len ? pf_clock_now() : 0;
	size_t named = sites->len;
	*load = NULL;
	for (size_t i = first; i < sites->len; i++) {
		struct pf_site *site = sites->items[i];
		if (pf_site_state(site) != PF_SITE_NEW ||
		    ((how & PF_NAME_BUT_KERNEL) && pf_site_is_kernel(site)))
			continue;
		struct pf_module_names *names =
			site->module ? site->module->names : worker->strays->names;
		struct pf_job *job = pf_module_names_await(names);
		*load = *load ?: job;
		if (job ||
		    !pf_module_names_describe(names, site, &worker->draft, how & PF_NAME_MAY_WAIT))
			named = pf_min(named, i);
	}
	worker->naming_ns += start ? pf_clock_now() - start : 0;
	return named;
}

bool pf_batch_stacks_name(struct pf_batch_stacks *stacks, struct pf_worker *worker,
			  unsigned int how, struct pf_job **load)
{
	stacks->named = name_sites(&stacks->sites, stacks->named, worker, how, load);
	return stacks->named == stacks->sites.len;
}

/* Gives their ids to the samples that the chain cache has, and lists the others as traced. */
static bool recall(struct group *group, const struct pf_chain_cache *chains)
{
	struct pf_batch_stacks *stacks = group->stacks;
	struct pf_recall recalls[PF_GROUP_SIZE];
	struct pf_job *load;
	size_t sites = stacks->sites.len;
	if (!pf_recall_leaves(group->worker, group->batch, group->first, group->count, recalls) ||
	    !pf_array_reserve(&stacks->traced, stacks->traced.len + group->count))
		return false;
	name_sites(&stacks->sites, sites, group->worker, 0, &load);
	pf_prefetch_to_write(stacks->found.items + group->first, 0,
			     group->count * sizeof(*stacks->found.items));
	const struct pf_chain_table *table =
		atomic_load_explicit(&chains->table, memory_order_acquire);
	pf_recall_prepare(recalls, group->count, table);
	for (size_t i = 0, index = group->first; i < group->count; i++, index++) {
		const struct pf_recall *known = &recalls[i];
		uint32_t id = known->is_whole ?
				      pf_chain_table_find(table, known->digest, known->spaces) :
				      0;
		stacks->found.items[index] =
			(struct pf_found_stack){ id, 0, id ? known->leaf->unnamed : 0 };
		if (id || !group->batch->raw.items[index].record)
			continue;
		struct pf_traced_stack *traced = &stacks->traced.items[stacks->traced.len++];
		pf_prefetch_to_write(traced, WRITE_AHEAD, sizeof(*traced));
		*traced = (struct pf_traced_stack){ index, .recall = *known };
	}
	return true;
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

static bool keep_trace(struct group *group, struct pf_traced_stack *traced)
{
	struct pf_batch_stacks *stacks = group->stacks;
	const struct pf_trace *trace = &group->worker->trace;
	struct pf_ids *words = group->words;
	size_t count = trace->words.len;
	if (!pf_array_reserve(words, words->len + count))
		return false;
	const uint32_t *restrict from = trace->words.items;
	uint32_t *restrict to = words->items + words->len, all = 0;
	for (size_t i = 0; i < count; i++)
		all |= to[i] = from[count - 1 - i];
	stacks->found.items[traced->index] =
		(struct pf_found_stack){ 0, trace->truncated, trace->unnamed };
	traced->first = words->len;
	traced->count = count;
	traced->first_mark = stacks->marks.len;
	traced->marks = trace->marks.len;
	traced->is_cut = trace->is_cut;
	traced->has_sites = all & PF_WORD_SITE;
	traced->has_strays = trace->has_strays;
	if (trace->truncated || trace->is_timed)
		traced->recall.leaf = NULL;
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

static bool trace_all(struct group *group)
{
	const struct pf_raw_sample *all = group->batch->raw.items;
	struct pf_batch_stacks *stacks = group->stacks;
	struct pf_worker *worker = group->worker;
	for (size_t i = group->first_traced; i < stacks->traced.len; i++) {
		struct pf_traced_stack *traced = &stacks->traced.items[i];
		const struct pf_raw_sample *raw = &all[traced->index];
		struct pf_record room;
		if (i + RECORDS_AHEAD < stacks->traced.len)
			prefetch_record(&all[traced[RECORDS_AHEAD].index]);
		pf_worker_begin_sample(worker, &raw->snapshot, raw->time);
		pf_trace_sample(worker,
				pf_raw_sample_record(raw, worker->context->header->swap, &room));
		if (!keep_trace(group, traced))
			return false;
	}
	return true;
}

bool pf_batch_stacks_expand(struct pf_batch_stacks *stacks, struct pf_traced_stack *traced,
			    const struct pf_ids *words, struct pf_ids *to)
{
	size_t depth = 0, at = traced->first, end = at + traced->count;
	for (size_t i = at; i < end; i++) {
		const struct pf_site *site = pf_batch_stacks_site(stacks, words->items[i]);
		depth += site ? site->depth : 1;
	}
	if (!pf_array_reserve(to, to->len + depth))
		return false;
	for (size_t i = 0; i < traced->marks; i++) {
		struct pf_walk_mark *mark = &stacks->marks.items[traced->first_mark + i];
		for (size_t last = at + mark->frames; at < last; at++) {
			const struct pf_site *site = pf_batch_stacks_site(stacks, words->items[at]);
			mark->frames += site ? site->depth - 1 : 0;
		}
	}
	uint32_t *frames = to->items + to->len;
	struct pf_site *site = NULL;
	for (at = traced->first; at < end; at++) {
		site = pf_batch_stacks_site(stacks, words->items[at]);
		if (!site)
			*frames++ = words->items[at];
		for (size_t i = 0; site && i < site->depth; i++)
			*frames++ = pf_site_frames(site)[i];
	}
	if (site)
		stacks->found.items[traced->index].unnamed = site->unnamed;
	traced->first = to->len;
	traced->count = depth;
	traced->has_sites = false;
	to->len += depth;
	return true;
}

static bool is_committed(const struct pf_batch_stacks *stacks, const struct pf_traced_stack *traced,
			 const struct pf_ids *words)
{
	for (size_t i = traced->count; i--;) {
		const struct pf_site *site =
			pf_batch_stacks_site(stacks, words->items[traced->first + i]);
		if (site && pf_site_state(site) != PF_SITE_COMMITTED)
			return false;
	}
	return true;
}

static bool hash_all(struct group *group, const struct pf_intern_index *known)
{
	struct pf_batch_stacks *stacks = group->stacks;
	struct pf_ids *words = group->words;
	for (size_t i = group->first_traced; i < stacks->traced.len; i++) {
		struct pf_traced_stack *traced = &stacks->traced.items[i];
		if (traced->has_sites && is_committed(stacks, traced, words) &&
		    !pf_batch_stacks_expand(stacks, traced, words, words))
			return false;
		if (traced->has_sites || !traced->count)
			continue;
		traced->hash = pf_intern_hash(words->items + traced->first,
					      traced->count * sizeof(uint32_t));
		pf_intern_prefetch_slot(known, traced->hash);
	}
	return true;
}

/*
 * Only the words of stacks that the profile lacks go with the batch, and only what its commit
 * needs.
 */
static bool look_up_all(struct group *group, const struct pf_intern_index *known)
{
	struct pf_batch_stacks *stacks = group->stacks;
	struct pf_traced_stack *all = stacks->traced.items;
	struct pf_ids *kept = &stacks->words;
	size_t end = stacks->traced.len;
	for (size_t i = group->first_traced; i < end; i++)
		if (!all[i].has_sites)
			pf_intern_prefetch_bytes(known, all[i].hash,
						 all[i].count * sizeof(uint32_t));
	stacks->traced.len = group->first_traced;
	for (struct pf_traced_stack *traced = all + group->first_traced; traced < all + end;
	     traced++) {
		size_t size = traced->count * sizeof(uint32_t);
		if (!size)
			continue;
		const uint32_t *words = group->words->items + traced->first;
		uint32_t id = traced->has_sites ?
				      0 :
				      pf_intern_find_hashed(known, words, size, traced->hash);
		stacks->found.items[traced->index].id = id;
		if (!id) {
			if (!pf_array_reserve(kept, kept->len + traced->count))
				return false;
			pf_prefetch_to_write(kept->items + kept->len, WRITE_AHEAD, size);
			memcpy(kept->items + kept->len, words, size);
			traced->first = kept->len;
			kept->len += traced->count;
		}
		if (!id || traced->recall.leaf || traced->marks)
			all[stacks->traced.len++] = *traced;
	}
	return true;
}

static bool find_group(struct group *group, const struct pf_known_stacks *known)
{
	struct pf_batch_stacks *stacks = group->stacks;
	struct pf_job *load;
	group->words->len = 0;
	group->first_traced = stacks->traced.len;
	if (!recall(group, &known->chains))
		return false;
	size_t sites = stacks->sites.len;
	if (!trace_all(group))
		return false;
	name_sites(&stacks->sites, sites, group->worker, 0, &load);
	const struct pf_intern_index *index = pf_intern_index(known->table);
	return hash_all(group, index) && look_up_all(group, index);
}

void pf_batch_stacks_find(struct pf_batch_stacks *stacks, const struct pf_batch *batch,
			  struct pf_worker *worker, struct pf_ids *scratch,
			  const struct pf_known_stacks *known)
{
	struct group group = { stacks, batch, worker, scratch };
	struct pf_job *load;
	stacks->traced.len = stacks->words.len = stacks->marks.len = stacks->sites.len = 0;
	stacks->named = 0;
	bool ok = pf_array_reserve(&stacks->found, batch->raw.len) &&
		  pf_worker_begin_batch(worker, batch, &stacks->sites);
	stacks->found.len = batch->raw.len;
	for (; ok && group.first < batch->raw.len; group.first += group.count) {
		group.count = pf_min(batch->raw.len - group.first, PF_GROUP_SIZE);
		ok = find_group(&group, known);
	}
	if (ok)
		pf_batch_stacks_name(stacks, worker, 0, &load);
	else
		pf_diag_nomem(worker->context->diag);
}
