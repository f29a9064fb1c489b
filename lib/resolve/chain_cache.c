/* Buckets of one cache line. The table doubles as it fills, up to a limit. */
#include "resolve/chain_cache.h"

#include "base/pages.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_ENTRIES ((size_t)1 << 14)
#define MOST_ENTRIES ((size_t)1 << 20)

void pf_chain_cache_deinit(struct pf_chain_cache *cache)
{
	for (struct pf_chain_table *table = cache->table, *older; table; table = older) {
		older = table->older;
		free(table->entries);
		free(table);
	}
}

struct pf_chain_digest pf_chain_digest_callers(const uint8_t *callers, size_t size,
					       const uint64_t context[2])
{
	/*
	 * Hashed apart: with a seed, xxHash takes a slow way for long inputs.
	 */
	XXH128_hash_t chain = XXH3_128bits(callers, size),
		      where = XXH3_128bits(context, 2 * sizeof(*context));
	return (struct pf_chain_digest){ chain.high64 + where.high64, chain.low64 + where.low64 };
}

static void put(const struct pf_chain_table *table, uint64_t high, uint64_t value)
{
	struct pf_chain_entry *bucket = pf_chain_bucket(table, high);
	size_t way = 0;
	while (way < PF_CHAIN_WAYS &&
	       atomic_load_explicit(&bucket[way].value, memory_order_relaxed))
		way++;
	struct pf_chain_entry *entry = &bucket[way < PF_CHAIN_WAYS ? way : high >> 62];
	atomic_store_explicit(&entry->value, value, memory_order_relaxed);
	atomic_store_explicit(&entry->check, high ^ value, memory_order_relaxed);
}

static struct pf_chain_table *grow(struct pf_chain_cache *cache, struct pf_chain_table *old)
{
	size_t old_count = old ? old->mask + PF_CHAIN_WAYS : 0,
	       count = old ? 2 * old_count : FIRST_ENTRIES;
	struct pf_chain_table *table = malloc(sizeof(*table));
	struct pf_chain_entry *entries = pf_pages_zalloc(count * sizeof(*entries));
	if (!table || !entries) {
		free(table);
		free(entries);
		return old;
	}
	*table = (struct pf_chain_table){ entries, count - PF_CHAIN_WAYS, old };
	for (size_t i = 0; i < old_count; i++) {
		uint64_t value = old->entries[i].value;
		if (value)
			put(table, old->entries[i].check ^ value, value);
	}
	cache->table = table;
	if (old)
		pf_pages_discard(old->entries, old_count * sizeof(*entries));
	return table;
}

void pf_chain_cache_add(struct pf_chain_cache *cache, struct pf_chain_digest digest,
			uint64_t spaces, uint32_t stack)
{
	struct pf_chain_table *table = atomic_load_explicit(&cache->table, memory_order_relaxed);
	if (table && pf_chain_table_find(table, digest, spaces))
		return;
	if (!table || (cache->added > table->mask && table->mask < MOST_ENTRIES / 2))
		table = grow(cache, table);
	cache->added++;
	if (table)
		put(table, digest.high, ((digest.low >> 32 ^ spaces) << 32) | stack);
}
