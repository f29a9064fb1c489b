/* The stacks of one batch: a worker finds them, and the calling thread commits them. */
#pragma once

#include "resolve/chain_cache.h"
#include "resolve/worker.h"

/* What a worker found out about one sample. */
struct pf_found_stack {
	uint32_t id;		     /* In the profile; 0 if that did not have it yet. */
	uint32_t first, count;	     /* If not, its words, root first. */
	uint32_t truncated, unnamed; /* The catalog's causes. */
	uint32_t first_mark, marks;
	bool is_cut;
	bool has_sites;	      /* Some of its words stand for sites. The marks then count words. */
	bool has_digest;      /* The digest has the leaf in it. */
	uint32_t hash;	      /* Of its words, if they are all frames. */
	struct pf_site *leaf; /* Set if the chain cache lacks it, and may have it. */
	struct pf_chain_digest digest;
};

/* One thread's. A zeroed one is ready. */
struct pf_scratch {
	struct pf_ids words;
	struct pf_ids traced; /* The indexes of the samples whose words those are. */
};

/* The stacks that have been committed. Only that thread adds to them. */
struct pf_known_stacks {
	const struct pf_intern *table; /* The profile's. */
	struct pf_chain_cache chains;
};

/* A zeroed one is empty. */
struct pf_batch_stacks {
	PF_ARRAY(struct pf_found_stack) found; /* One for each sample. */
	struct pf_ids words;
	PF_ARRAY(struct pf_walk_mark) marks;
	struct pf_sites sites;
	size_t named; /* So many of the sites have their names. */
};

void pf_batch_stacks_deinit(struct pf_batch_stacks *stacks);
/* The memory that it holds. */
size_t pf_batch_stacks_size(const struct pf_batch_stacks *stacks);

/* ---- recall.c: the first two passes of a worker ---- */

/* Begins each sample's result, and finds the leaves of those that have call chains. */
bool pf_recall_leaves(struct pf_batch_stacks *stacks, const struct pf_batch *batch,
		      struct pf_worker *worker);
/* Gives their ids to the stacks that @cache has. */
void pf_recall_stacks(struct pf_batch_stacks *stacks, const struct pf_chain_cache *cache);

/* ---- stacks.c: for any worker ---- */

/*
 * Traces the samples of @batch, names the new sites that it need not wait for, and looks the stacks
 * up in @known. @scratch is the worker's. Lack of memory goes to the diag.
 */
void pf_batch_stacks_find(struct pf_batch_stacks *stacks, const struct pf_batch *batch,
			  struct pf_worker *worker, struct pf_scratch *scratch,
			  const struct pf_known_stacks *known);
/*
 * Names more of its sites, and tells whether that was all. If not, *@load is the job to wait for,
 * or NULL if another thread is at work on the same module, which @may_wait rules out.
 */
bool pf_batch_stacks_name(struct pf_batch_stacks *stacks, struct pf_worker *worker, bool may_wait,
			  struct pf_job **load);
/* Appends the frames of @found, whose sites must be committed, to @to, which may be @words. */
bool pf_batch_stacks_expand(struct pf_batch_stacks *stacks, struct pf_found_stack *found,
			    const struct pf_ids *words, struct pf_ids *to);

/* ---- commit.c: for the calling thread ---- */

/* Adds the new frames and stacks to the profile, and gives the samples to @sink. */
struct pf_error *pf_batch_commit(struct pf_batch_stacks *stacks, struct pf_batch *batch,
				 struct pf_catalog *catalog, struct pf_chain_cache *chains,
				 struct pf_ids *scratch, struct pf_sink *sink);
