/*
 * The labelled stacks that have been made, by their labels and their body. Most bodies only ever
 * have one set of labels, which a small array holds. The profile's own table need not index them
 * again.
 */
#pragma once

#include "base/map.h"
#include "profile/stack.h"

struct pf_first_labels {
	uint32_t labels, stack;
};

/* A zeroed one is empty. */
struct pf_labelled {
	PF_ARRAY(struct pf_first_labels) first; /* By body. */
	struct pf_map others;
};

void pf_labelled_deinit(struct pf_labelled *labelled);
/* As pf_stack_label(), for a pair that pf_labelled_find() does not know. */
uint32_t pf_labelled_add(struct pf_labelled *labelled, struct pf_intern *stacks, uint32_t labels,
			 uint32_t body);

static inline uint64_t pf_labelled_key(uint32_t labels, uint32_t body)
{
	return (uint64_t)labels << 32 | body;
}

/* 0 if it has not been made. */
static inline uint32_t pf_labelled_find(const struct pf_labelled *labelled, uint32_t labels,
					uint32_t body)
{
	if (body >= labelled->first.len)
		return 0;
	const struct pf_first_labels *first = &labelled->first.items[body];
	return first->labels == labels || !first->stack ?
		       first->stack :
		       pf_map_get(&labelled->others, pf_labelled_key(labels, body));
}

static inline void pf_labelled_prefetch(const struct pf_labelled *labelled, uint32_t labels,
					uint32_t body)
{
	if (body < labelled->first.len)
		pf_prefetch_line(&labelled->first.items[body]);
	if (labelled->others.len > labelled->first.len / 8)
		pf_map_prefetch(&labelled->others, pf_labelled_key(labels, body));
}
