/*
 * Leaves are many and chains are many, so each of the loads that a sample needs would miss: its
 * chain, its leaf's mapping, extent and site, and its bucket. Each pass asks for what the next
 * needs.
 */
#include "resolve/recall.h"

#define AHEAD ((size_t)8)

/* A leaf whose site is on its way. */
struct leaf {
	const struct pf_extents *extents; /* NULL if the sample has no plain call chain. */
	const struct pf_site_table *sites;
	uint64_t key, address;
	bool is_kernel, is_generated, is_recallable;
};

/* A chain starts with a marker and the leaf. */
enum { MARKER, LEAF, CALLERS };

static const uint8_t *chain_of(const struct pf_raw_sample *raw, size_t index)
{
	return (const uint8_t *)raw->record + raw->chain_at + index * sizeof(uint64_t);
}

static uint64_t word_of(const struct pf_worker *worker, const struct pf_raw_sample *raw,
			size_t index)
{
	return pf_load_u64(chain_of(raw, index), worker->context->header->swap);
}

static struct leaf begin_leaf(struct pf_worker *worker, const struct pf_raw_sample *raw)
{
	uint64_t marker = word_of(worker, raw, MARKER), address = word_of(worker, raw, LEAF);
	if ((marker != PF_CONTEXT_KERNEL && marker != PF_CONTEXT_USER) ||
	    address >= PF_CONTEXT_FIRST)
		return (struct leaf){ 0 };
	bool is_kernel = marker == PF_CONTEXT_KERNEL;
	struct pf_space_view *view = is_kernel ? &worker->kernel : &worker->user;
	pf_worker_begin_sample(worker, &raw->snapshot, raw->time);
	if (address - view->start >= view->len)
		pf_worker_look(worker, view, address);
	/* Where in a Go function the leaf is decides whether the chain lacks its caller. */
	bool is_go = !is_kernel && view->names && pf_module_names_is_go(view->names);
	const struct pf_generated *generated = worker->process->generated;
	struct leaf leaf = { view->names ? &view->names->extents : &generated->extents,
			     view->names ? &view->names->sites : &generated->sites,
			     address + view->bias,
			     address,
			     is_kernel,
			     !view->names,
			     raw->may_repeat && !is_go };
	pf_extents_prefetch_line(leaf.extents, leaf.key);
	return leaf;
}

static struct pf_chain_digest digest_callers(const struct pf_batch *batch,
					     const struct pf_raw_sample *raw, bool is_kernel)
{
	const uint64_t context[] = { raw->snapshot.epoch, batch->kernel_version << 16 |
								  raw->attr->index << 1 |
								  is_kernel };
	return pf_chain_digest_callers(chain_of(raw, CALLERS),
				       raw->chain_size - CALLERS * sizeof(uint64_t), context);
}

static struct pf_site *find_leaf(struct pf_worker *worker, const struct pf_raw_sample *raw,
				 const struct leaf *leaf)
{
	struct pf_site *site =
		leaf->is_generated ? NULL : pf_site_table_find(leaf->sites, leaf->key);
	if (site)
		return site;
	pf_worker_begin_sample(worker, &raw->snapshot, raw->time);
	return pf_worker_site_like(worker, leaf->is_kernel ? &worker->kernel : &worker->user,
				   leaf->address);
}

bool pf_recall_leaves(struct pf_worker *worker, const struct pf_batch *batch, size_t first,
		      size_t count, struct pf_recall *recalls)
{
	const struct pf_raw_sample *raw = batch->raw.items + first;
	struct leaf leaves[PF_GROUP_SIZE];
	for (size_t i = 0, left = batch->raw.len - first; i < count; i++) {
		const struct pf_raw_sample *far = &raw[pf_min(i + 2 * AHEAD, left - 1)];
		const struct pf_raw_sample *near = &raw[pf_min(i + AHEAD, left - 1)];
		if (far->chain_size)
			pf_prefetch(chain_of(far, MARKER), far->chain_size + PF_CACHE_LINE - 1);
		if (near->chain_size && near->snapshot.version != worker->version)
			pf_prefetch(pf_worker_view_line(worker, near->snapshot.version,
							word_of(worker, near, LEAF)),
				    2 * PF_CACHE_LINE);
		leaves[i] = raw[i].chain_size ? begin_leaf(worker, &raw[i]) : (struct leaf){ 0 };
		recalls[i] = (struct pf_recall){ .spaces = raw[i].snapshot.version };
		if (leaves[i].is_recallable)
			recalls[i].digest = digest_callers(batch, &raw[i], leaves[i].is_kernel);
		if (i >= AHEAD && leaves[i - AHEAD].extents)
			pf_extents_prefetch_site(leaves[i - AHEAD].extents, leaves[i - AHEAD].key);
	}
	for (size_t i = 0; i < count; i++) {
		const struct leaf *leaf = &leaves[i];
		if (!leaf->is_recallable || leaf->is_generated)
			continue;
		recalls[i].leaf = pf_extents_find(leaf->extents, leaf->key);
		if (!recalls[i].leaf)
			pf_site_table_prefetch(leaf->sites, leaf->key);
	}
	for (size_t i = 0; i < count; i++) {
		if (!leaves[i].is_recallable || recalls[i].leaf)
			continue;
		struct pf_site *site = recalls[i].leaf = find_leaf(worker, &raw[i], &leaves[i]);
		if (pf_site_state(site) == PF_SITE_NEW && !pf_array_push(worker->sites, site))
			return false;
	}
	return true;
}

void pf_recall_prepare(struct pf_recall *recalls, size_t count, const struct pf_chain_table *table)
{
	for (struct pf_recall *recall = recalls; table && recall < recalls + count; recall++) {
		struct pf_site *ahead =
			recall + AHEAD < recalls + count ? recall[AHEAD].leaf : NULL;
		if (ahead && pf_site_state(ahead) == PF_SITE_COMMITTED)
			pf_prefetch_line(pf_site_frames(ahead));
		if (!recall->leaf || pf_site_state(recall->leaf) != PF_SITE_COMMITTED)
			continue;
		recall->digest = pf_chain_digest_leaf(recall->digest, recall->leaf);
		recall->is_whole = true;
		pf_prefetch_line(pf_chain_bucket(table, recall->digest.high));
	}
}
