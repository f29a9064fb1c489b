/* The stacks of one batch: a worker finds them, and the calling thread commits them. */
#pragma once

#include "resolve/recall.h"

/* What a worker found out about one sample. */
struct pf_found_stack {
	uint32_t id;		     /* In the profile; 0 if that did not have it yet. */
	uint32_t truncated, unnamed; /* The catalog's causes. */
};

/* A sample that was traced, and what its commit has to do beyond handing it on. */
struct pf_traced_stack {
	uint32_t index;	       /* Of the sample. */
	uint32_t first, count; /* Its words, root first. They are kept only if it has no id. */
	uint32_t hash;	       /* Of those, if they are all frames. */
	uint32_t first_mark, marks;
	bool is_cut;
	bool has_sites;	 /* Some of its words stand for sites. The marks then count words. */
	bool has_strays; /* Some of its addresses are outside any mapping. */
	bool is_postponed, is_in_scratch; /* For the commit's own use. */
	struct pf_recall recall;
};

/* The stacks that have been committed. Only that thread adds to them. */
struct pf_known_stacks {
	const struct pf_intern *table; /* The profile's. */
	struct pf_chain_cache chains;
};

/* A zeroed one is empty. */
struct pf_batch_stacks {
	PF_ARRAY(struct pf_found_stack) found; /* One for each sample. */
	PF_ARRAY(struct pf_traced_stack) traced;
	struct pf_ids words;
	PF_ARRAY(struct pf_walk_mark) marks;
	struct pf_sites sites;
	size_t named; /* So many of the sites have their names. */
};

void pf_batch_stacks_deinit(struct pf_batch_stacks *stacks);
/* The memory that it holds. */
size_t pf_batch_stacks_size(const struct pf_batch_stacks *stacks);

/* The site that @word of a trace stands for, or NULL if it is a frame. */
static inline struct pf_site *pf_batch_stacks_site(const struct pf_batch_stacks *stacks,
						   uint32_t word)
{
	return word & PF_WORD_SITE ? stacks->sites.items[word & ~PF_WORD_SITE] : NULL;
}

/* ---- stacks.c: for any worker ---- */

/*
 * Finds the stacks of @batch that are @known, traces the others, and names the new sites that it
 * need not wait for. @scratch is the worker's. Lack of memory goes to the diag.
 */
void pf_batch_stacks_find(struct pf_batch_stacks *stacks, const struct pf_batch *batch,
			  struct pf_worker *worker, struct pf_ids *scratch,
			  const struct pf_known_stacks *known);

enum { PF_NAME_MAY_WAIT = 1 << 0, PF_NAME_BUT_KERNEL = 1 << 1 };

/*
 * Names the rest of its sites, and tells whether it could. If not, *@load is the job to wait for,
 * or NULL if another thread is at work on the same module, which PF_NAME_MAY_WAIT in @how rules
 * out.
 */
bool pf_batch_stacks_name(struct pf_batch_stacks *stacks, struct pf_worker *worker,
			  unsigned int how, struct pf_job **load);
/* Appends the frames of @traced, whose sites must be committed, to @to, which may be @words. */
bool pf_batch_stacks_expand(struct pf_batch_stacks *stacks, struct pf_traced_stack *traced,
			    const struct pf_ids *words, struct pf_ids *to);

/* ---- commit.c: for the calling thread ---- */

struct pf_commit {
	struct pf_catalog *catalog;
	struct pf_chain_cache *chains;
	struct pf_ids *scratch;
	struct pf_sink *sink;
	/* If set, samples with kernel frames move here, to be named and committed later. */
	struct pf_batch *later_batch;
	struct pf_batch_stacks *later_stacks;
};

/* Adds the new frames and stacks to the profile, and gives the samples to the sink. */
struct pf_error *pf_batch_commit(struct pf_batch_stacks *stacks, struct pf_batch *batch,
				 const struct pf_commit *commit);
