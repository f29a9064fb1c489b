/* Finding the stacks of a group of samples in the chain cache. */
#pragma once

#include "resolve/chain_cache.h"
#include "resolve/worker.h"

/*
 * The samples that a worker takes through all its passes together. They fit the processor's cache.
 */
#define PF_GROUP_SIZE 256

/* How the chain cache knows one sample. */
struct pf_recall {
	struct pf_site *leaf; /* NULL if the cache cannot have the sample. */
	struct pf_chain_digest digest;
	/* The snapshot's version, on which a chain with stray addresses depends. */
	uint64_t spaces;
	bool is_whole; /* The digest has the leaf in it. */
};

/*
 * Fills @recalls for the @count samples of @batch from @first on. Their leaves that lack a name go
 * into the worker's list of sites. False without memory.
 */
bool pf_recall_leaves(struct pf_worker *worker, const struct pf_batch *batch, size_t first,
		      size_t count, struct pf_recall *recalls);
/* Completes the digests whose leaves are committed, and asks for their buckets. */
void pf_recall_prepare(struct pf_recall *recalls, size_t count, const struct pf_chain_table *table);
