/*
 * Most samples repeat a call chain that was seen before. This cache takes a chain straight to its
 * stack in the profile, without a look at its frames.
 *
 * A chain is known by a 95-bit digest of its callers' addresses, of the address spaces that they
 * are in, and of its leaf's frames. The chance that any two of a billion chains share one is below
 * one in 10^10. The committing thread adds, and any thread looks, without a lock.
 */
#pragma once

#include "resolve/site.h"

struct pf_chain_digest {
	uint64_t high, low;
};

/* The check is the digest's high word, mixed with the other, so a half-written entry is no hit. */
struct pf_chain_entry {
	_Atomic(uint64_t) check, value; /* The value has the rest of the digest, and the stack. */
};

#define PF_CHAIN_WAYS (PF_CACHE_LINE / sizeof(struct pf_chain_entry))

struct pf_chain_table {
	struct pf_chain_entry *entries;
	size_t mask; /* Of the index of a bucket's first entry. */
	struct pf_chain_table *older;
};

/* A zeroed one is empty. */
struct pf_chain_cache {
	_Atomic(struct pf_chain_table *) table;
	size_t added;
};

void pf_chain_cache_deinit(struct pf_chain_cache *cache);
/*
 * An address outside any mapping may be in one later, so a chain that has any holds only for the
 * version @spaces; for others that is 0. It may forget another chain, or without memory this one.
 */
void pf_chain_cache_add(struct pf_chain_cache *cache, struct pf_chain_digest digest,
			uint64_t spaces, uint32_t stack);

/* Of @size bytes of callers, in spaces and under rules that @context stands for. */
struct pf_chain_digest pf_chain_digest_callers(const uint8_t *callers, size_t size,
					       const uint64_t context[2]);

/* Completes it with the frames of the @leaf, which must be committed. */
static inline struct pf_chain_digest pf_chain_digest_leaf(struct pf_chain_digest digest,
							  struct pf_site *leaf)
{
	const uint32_t *frames = pf_site_frames(leaf);
	for (size_t i = 0; i < leaf->depth; i++) {
		digest.high = (digest.high ^ frames[i]) * UINT64_C(0x9e3779b97f4a7c15);
		digest.high ^= digest.high >> 32;
		digest.low = (digest.low + digest.high) * UINT64_C(0xd6e8feb86659fd93);
	}
	return digest;
}

static inline struct pf_chain_entry *pf_chain_bucket(const struct pf_chain_table *table,
						     uint64_t high)
{
	return &table->entries[high & table->mask];
}

/* The stack's id, or 0. */
static inline uint32_t pf_chain_table_find(const struct pf_chain_table *table,
					   struct pf_chain_digest digest, uint64_t spaces)
{
	const struct pf_chain_entry *entry = pf_chain_bucket(table, digest.high);
	for (size_t way = 0; way < PF_CHAIN_WAYS; way++, entry++) {
		uint64_t value = atomic_load_explicit(&entry->value, memory_order_relaxed);
		uint32_t rest = (value ^ digest.low) >> 32;
		if ((!rest || rest == (uint32_t)spaces) &&
		    (atomic_load_explicit(&entry->check, memory_order_relaxed) ^ value) ==
			    digest.high)
			return (uint32_t)value;
	}
	return 0;
}
