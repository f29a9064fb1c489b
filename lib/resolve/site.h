/* Sites, and tables of them in which any thread can look without a lock. */
#pragma once

#include "base/arena.h"
#include "base/util.h"

#include <pthread.h>
#include <stdatomic.h>

enum pf_site_state {
	PF_SITE_NEW,
	PF_SITE_NAMED,	   /* Its frames are the catalog's. */
	PF_SITE_COMMITTED, /* Its frames are the profile's, and will not change again. */
};

struct pf_site {
	uint64_t key; /* The offset in its file, or else its address. */
	_Atomic(uint32_t) state;
	uint32_t depth;
	union {
		uint32_t frame;	  /* If the depth is 1. */
		uint32_t *frames; /* Outermost first. */
	};
	uint32_t unnamed;		/* The catalog's id of the cause, if it has no name. */
	uint16_t below, above;		/* Its extent, if it is in a table of those. */
	const struct pf_module *module; /* NULL outside any mapping. */
	_Atomic(const struct pf_cfi_rule *) rule; /* NULL until a walk has been here. */
};

struct pf_site_slots {
	size_t mask;
	_Atomic(struct pf_site *) items[];
};

/* Its owner has a lock that a thread must hold to add to it. A zeroed one is empty. */
struct pf_site_table {
	_Atomic(struct pf_site_slots *) slots;
	size_t len;
	struct pf_arena arena; /* For the sites, and for slots that a thread may still look at. */
};

void pf_site_table_deinit(struct pf_site_table *table);
/* Adds @site, in place of any with its key. False without memory. */
bool pf_site_table_add(struct pf_site_table *table, struct pf_site *site);

static inline size_t pf_site_hash(uint64_t key)
{
	return key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* NULL if there is none, or if it is being added just now. */
static inline struct pf_site *pf_site_table_find(const struct pf_site_table *table, uint64_t key)
{
	const struct pf_site_slots *slots =
		atomic_load_explicit(&table->slots, memory_order_acquire);
	for (size_t at = pf_site_hash(key); slots; at++) {
		struct pf_site *site =
			atomic_load_explicit(&slots->items[at & slots->mask], memory_order_acquire);
		if (!site || site->key == key)
			return site;
	}
	return NULL;
}

static inline void pf_site_table_prefetch(const struct pf_site_table *table, uint64_t key)
{
	const struct pf_site_slots *slots =
		atomic_load_explicit(&table->slots, memory_order_acquire);
	if (slots)
		pf_prefetch_line(&slots->items[pf_site_hash(key) & slots->mask]);
}

static inline enum pf_site_state pf_site_state(const struct pf_site *site)
{
	return atomic_load_explicit(&site->state, memory_order_acquire);
}

static inline uint32_t *pf_site_frames(struct pf_site *site)
{
	return site->depth == 1 ? &site->frame : site->frames;
}
