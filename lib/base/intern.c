/*
 * Interning by open addressing. A slot holds its entry's address, so a hit costs two loads. Entries
 * never move or change, and a slot's address is written last, so readers need no lock.
 */
#include "base/intern.h"

#include "base/pages.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOTS 16

struct slot {
	const struct pf_interned *entry;
	uint32_t hash, id;
};

struct pf_intern_index {
	size_t mask;
	struct pf_intern_index *older; /* Of a shared table: a reader may still be using it. */
	struct slot slots[];
};

void pf_intern_unshare(struct pf_intern *table)
{
	table->is_shared = false;
	while (table->index && table->index->older) {
		struct pf_intern_index *older = table->index->older;
		table->index->older = older->older;
		free(older);
	}
}

void pf_intern_deinit(struct pf_intern *table)
{
	pf_intern_unshare(table);
	free(table->entries.items);
	free(table->index);
	pf_arena_deinit(&table->arena);
	*table = (struct pf_intern){ 0 };
}

static inline const struct pf_interned *entry_of(const struct slot *slot)
{
	return __atomic_load_n(&slot->entry, __ATOMIC_ACQUIRE);
}

/* The id of the bytes, or 0 with the place where they would go in *@at. */
static inline uint32_t probe(const struct pf_intern_index *index, const void *bytes, size_t len,
			     uint32_t hash, size_t *at)
{
	for (*at = hash & index->mask;; *at = (*at + 1) & index->mask) {
		const struct slot *slot = &index->slots[*at];
		const struct pf_interned *entry = entry_of(slot);
		if (!entry)
			return 0;
		if (slot->hash == hash && entry->len == len &&
		    memcmp(entry->bytes, bytes, len) == 0)
			return slot->id;
	}
}

static bool grow(struct pf_intern *table)
{
	struct pf_intern_index *old = table->index;
	size_t count = old ? 2 * (old->mask + 1) : FIRST_SLOTS;
	struct pf_intern_index *index =
		pf_pages_zalloc(sizeof(*index) + count * sizeof(struct slot));
	if (!index)
		return false;
	index->mask = count - 1;
	for (size_t i = 0; old && i <= old->mask; i++) {
		if (!old->slots[i].entry)
			continue;
		size_t at = old->slots[i].hash & index->mask;
		while (index->slots[at].entry)
			at = (at + 1) & index->mask;
		index->slots[at] = old->slots[i];
	}
	index->older = table->is_shared ? old : NULL;
	__atomic_store_n(&table->index, index, __ATOMIC_RELEASE);
	if (index->older)
		pf_pages_discard(old->slots, (old->mask + 1) * sizeof(struct slot));
	else
		free(old);
	return true;
}

static uint32_t fail(struct pf_intern *table)
{
	table->failed = true;
	return 0;
}

uint64_t pf_intern_hash(const void *bytes, size_t len)
{
	return XXH3_64bits(bytes, len);
}

const struct pf_intern_index *pf_intern_index(const struct pf_intern *table)
{
	return __atomic_load_n(&table->index, __ATOMIC_ACQUIRE);
}

void pf_intern_prefetch_slot(const struct pf_intern_index *index, uint64_t hash)
{
	if (index)
		pf_prefetch_line(&index->slots[hash & index->mask]);
}

void pf_intern_prefetch_bytes(const struct pf_intern_index *index, uint64_t hash, size_t len)
{
	for (size_t at = hash; index; at++) {
		const struct slot *slot = &index->slots[at & index->mask];
		const struct pf_interned *entry = entry_of(slot);
		if (entry && slot->hash != (uint32_t)hash)
			continue;
		if (entry)
			pf_prefetch(entry, len + sizeof(*entry) + PF_CACHE_LINE);
		return;
	}
}

uint32_t pf_intern_find_hashed(const struct pf_intern_index *index, const void *bytes, size_t len,
			       uint64_t hash)
{
	size_t at;
	return index && len ? probe(index, bytes, len, hash, &at) : 0;
}

uint32_t pf_intern_find(const struct pf_intern *table, const void *bytes, size_t len)
{
	return pf_intern_find_hashed(table->index, bytes, len, pf_intern_hash(bytes, len));
}

uint32_t pf_intern_add(struct pf_intern *table, const void *bytes, size_t len)
{
	return pf_intern_add_hashed(table, bytes, len, pf_intern_hash(bytes, len));
}

uint32_t pf_intern_append(struct pf_intern *table, const void *bytes, size_t len)
{
	if (len >= INT32_MAX || table->entries.len >= INT32_MAX)
		return fail(table);
	struct pf_interned *entry = pf_arena_alloc(&table->arena, sizeof(*entry) + len + 1);
	if (!entry || !pf_array_push(&table->entries, entry))
		return fail(table);
	entry->id = table->entries.len;
	entry->len = len;
	memcpy(entry->bytes, bytes, len);
	entry->bytes[len] = '\0';
	return entry->id;
}

/* Finds the bytes, or else indexes them as the entry @id, or as a new one if that is 0. */
static inline uint32_t find_or_index(struct pf_intern *table, const void *bytes, size_t len,
				     uint32_t hash, uint32_t id)
{
	if ((!table->index || table->indexed >= table->index->mask / 4 * 3) && !grow(table))
		return fail(table);
	size_t at;
	uint32_t found = probe(table->index, bytes, len, hash, &at);
	if (found || (!id && !(id = pf_intern_append(table, bytes, len))))
		return found;
	struct slot *slot = &table->index->slots[at];
	slot->hash = hash;
	slot->id = id;
	__atomic_store_n(&slot->entry, table->entries.items[id - 1], __ATOMIC_RELEASE);
	table->indexed++;
	return id;
}

uint32_t pf_intern_add_hashed(struct pf_intern *table, const void *bytes, size_t len, uint64_t hash)
{
	return len ? find_or_index(table, bytes, len, hash, 0) : 0;
}

void pf_intern_index_all(struct pf_intern *table)
{
	for (size_t i = table->entries.len; i-- && table->indexed < table->entries.len;) {
		const struct pf_interned *entry = table->entries.items[i];
		find_or_index(table, entry->bytes, entry->len,
			      pf_intern_hash(entry->bytes, entry->len), entry->id);
	}
}
