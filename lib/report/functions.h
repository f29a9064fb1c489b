/*
 * Self and total weight by function. A function is a name, whichever binary or tier ran it. Labels
 * such as threads are not functions, and a function that recurses counts once in a stack.
 */
#pragma once

#include "base/span.h"
#include "profile/profile.h"

struct pf_function {
	uint64_t self, total;
	uint32_t frame; /* The frame of this name that weighs most; 0 if the name is no function. */
	bool is_label;	/* Some stack has a label of this name. */
};

struct pf_functions {
	const struct pf_profile *profile;
	struct pf_function *by_name; /* By string id. */
	uint32_t count;
	/* The samples of equal weight that would give shares as exact. 0 if they are not known. */
	double effective_samples;
};

/* @functions needs its deinit even after an error. @profile must outlive it. */
struct pf_error *pf_functions_init(struct pf_functions *functions,
				   const struct pf_profile *profile);
void pf_functions_deinit(struct pf_functions *functions);

/* The innermost frame of @stack that is code, or 0. */
uint32_t pf_stack_leaf(const struct pf_profile *profile, struct pf_stack stack);

/* A function's place in a table that is ordered by two measures. */
struct pf_rank {
	double measures[2];
	struct pf_span name;
	uint32_t id; /* The caller's. */
};

struct pf_ranks {
	struct pf_rank *items;
	size_t len, cap;
};

static inline void pf_ranks_deinit(struct pf_ranks *ranks)
{
	free(ranks->items);
}

/* Keeps those that are among the @most largest by either measure, sorted by the first. */
void pf_ranks_keep_top(struct pf_ranks *ranks, size_t most);
