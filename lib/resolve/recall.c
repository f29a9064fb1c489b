/*
 * Finding stacks in the chain cache. Leaves are many and chains are many, so each of the three
 * loads that a sample needs would miss: its leaf's slot, its leaf's site and its chain's bucket.
 */
#include "resolve/stacks.h"

#define AHEAD ((size_t)8)

/* A leaf whose site is on its way. */
struct leaf {
	const struct pf_site_table *sites; /* NULL if the sample cannot use the cache. */
	uint64_t key, address;
	bool is_kernel, is_generated;
};

static const uint8_t *chain_of(const struct pf_raw_sample *raw)
{
	return (const uint8_t *)raw->record + raw->chain_at;
}

static void prefetch_view(const struct pf_worker *worker, const struct pf_raw_sample *raw)
{
	if (raw->snapshot.version == worker->version)
		return;
	uint64_t leaf =
		pf_load_u64(chain_of(raw) + sizeof(uint64_t), worker->context->header->swap);
	pf_prefetch(pf_worker_view_line(worker, raw->snapshot.version, leaf), 2 * PF_CACHE_LINE);
}

/* Digests the callers, and asks for the leaf's slot. A chain starts with a marker and the leaf. */
static struct leaf begin_leaf(struct pf_worker *worker, const struct pf_batch *batch,
			      const struct pf_raw_sample *raw, struct pf_found_stack *found)
{
	enum { WORD = sizeof(uint64_t), HEAD = 2 * WORD };
	bool swap = worker->context->header->swap;
	const uint8_t *chain = chain_of(raw);
	uint64_t marker = pf_load_u64(chain, swap), address = pf_load_u64(chain + WORD, swap);
	if ((marker != PF_CONTEXT_KERNEL && marker != PF_CONTEXT_USER) ||
	    address >= PF_CONTEXT_FIRST)
		return (struct leaf){ 0 };
	bool is_kernel = marker == PF_CONTEXT_KERNEL;
	struct pf_space_view *view = is_kernel ? &worker->kernel : &worker->user;
	pf_worker_begin_sample(worker, &raw->snapshot, raw->time);
	if (address - view->start >= view->len)
		pf_worker_look(worker, view, address);
	/* Where in a Go function the leaf is decides whether the chain lacks its caller. */
	if (!is_kernel && view->names && pf_module_names_is_go(view->names))
		return (struct leaf){ 0 };
	const uint64_t context[] = { raw->snapshot.version, batch->kernel_version << 16 |
								    raw->attr->index << 1 |
								    is_kernel };
	found->digest = pf_chain_digest_callers(chain + HEAD, raw->chain_size - HEAD, context);
	struct leaf leaf = { view->names ? &view->names->sites : &worker->process->generated->sites,
			     address + view->bias, address, is_kernel, !view->names };
	pf_site_table_prefetch_slot(leaf.sites, leaf.key);
	return leaf;
}

/* False without memory. */
static bool end_leaf(struct pf_batch_stacks *stacks, struct pf_worker *worker,
		     const struct pf_raw_sample *raw, const struct leaf *leaf,
		     struct pf_found_stack *found)
{
	found->leaf = leaf->is_generated ? NULL : pf_site_table_find(leaf->sites, leaf->key);
	if (!found->leaf) {
		pf_worker_begin_sample(worker, &raw->snapshot, raw->time);
		found->leaf = pf_worker_site(
			worker, leaf->is_kernel ? &worker->kernel : &worker->user, leaf->address);
	}
	return pf_site_state(found->leaf) != PF_SITE_NEW ||
	       pf_array_push(&stacks->sites, found->leaf);
}

bool pf_recall_leaves(struct pf_batch_stacks *stacks, const struct pf_batch *batch,
		      struct pf_worker *worker)
{
	enum { RING = 4 * AHEAD };
	const struct pf_raw_sample *raw = batch->raw.items;
	struct pf_found_stack *found = stacks->found.items;
	struct leaf leaves[RING] = { 0 };
	for (size_t i = 0, count = batch->raw.len; i < count + 2 * AHEAD; i++) {
		if (i + AHEAD < count && raw[i + AHEAD].chain_size)
			pf_prefetch(chain_of(&raw[i + AHEAD]),
				    raw[i + AHEAD].chain_size + PF_CACHE_LINE - 1);
		if (i + AHEAD / 2 < count && raw[i + AHEAD / 2].chain_size)
			prefetch_view(worker, &raw[i + AHEAD / 2]);
		leaves[i % RING].sites = NULL;
		if (i < count)
			found[i] = (struct pf_found_stack){ 0 };
		if (i < count && raw[i].chain_size)
			leaves[i % RING] = begin_leaf(worker, batch, &raw[i], &found[i]);
		const struct leaf *near = &leaves[(i - AHEAD) % RING],
				  *due = &leaves[(i - 2 * AHEAD) % RING];
		if (near->sites)
			pf_site_table_prefetch_site(near->sites, near->key);
		if (due->sites &&
		    !end_leaf(stacks, worker, &raw[i - 2 * AHEAD], due, &found[i - 2 * AHEAD]))
			return false;
	}
	return true;
}

void pf_recall_stacks(struct pf_batch_stacks *stacks, const struct pf_chain_cache *cache)
{
	const struct pf_chain_table *table =
		atomic_load_explicit(&cache->table, memory_order_acquire);
	struct pf_found_stack *found = stacks->found.items;
	for (size_t i = 0, count = stacks->found.len; table && i < count + AHEAD; i++) {
		if (i + AHEAD < count)
			pf_prefetch_line(found[i + AHEAD].leaf);
		if (i < count && found[i].leaf &&
		    pf_site_state(found[i].leaf) == PF_SITE_COMMITTED) {
			found[i].digest = pf_chain_digest_leaf(found[i].digest, found[i].leaf);
			found[i].has_digest = true;
			found[i].unnamed = found[i].leaf->unnamed;
			pf_prefetch_line(pf_chain_bucket(table, found[i].digest.high));
		}
		struct pf_found_stack *due = i >= AHEAD ? &found[i - AHEAD] : NULL;
		if (due && due->has_digest && (due->id = pf_chain_table_find(table, due->digest)))
			due->leaf = NULL;
	}
}
