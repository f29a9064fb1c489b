/* Interning by open addressing. A slot holds its entry's address, so a hit costs two loads. */
#include "base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct pf_intern_slot {
	const struct pf_interned *entry;
	uint32_t hash, id;
};

void pf_intern_deinit(struct pf_intern *table)
{
	free(table->entries.items);
	free(table->slots);
	pf_arena_deinit(&table->arena);
	*table = (struct pf_intern){ 0 };
}

static struct pf_intern_slot *find_slot(const struct pf_intern *table, const void *bytes,
					size_t len, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct pf_intern_slot *slot = &table->slots[i & (table->cap - 1)];
		if (!slot->entry || (slot->hash == hash && slot->entry->len == len &&
				     memcmp(slot->entry->bytes, bytes, len) == 0))
			return slot;
	}
}

static bool grow(struct pf_intern *table)
{
	size_t cap = table->cap ? table->cap * 2 : 64;
	struct pf_intern_slot *slots = calloc(cap, sizeof(*slots));
	if (!slots)
		return false;
	for (size_t i = 0; i < table->cap; i++) {
		if (!table->slots[i].entry)
			continue;
		size_t at = table->slots[i].hash & (cap - 1);
		while (slots[at].entry)
			at = (at + 1) & (cap - 1);
		slots[at] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->cap = cap;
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

void pf_intern_prefetch_slot(const struct pf_intern *table, uint64_t hash)
{
	if (table->cap)
		__builtin_prefetch(&table->slots[hash & (table->cap - 1)]);
}

uint32_t pf_intern_prefetch_bytes(const struct pf_intern *table, uint64_t hash, size_t len)
{
	for (size_t i = hash; table->cap; i++) {
		const struct pf_intern_slot *slot = &table->slots[i & (table->cap - 1)];
		if (slot->entry && slot->hash != (uint32_t)hash)
			continue;
		if (slot->entry)
			pf_prefetch(slot->entry, len + sizeof(*slot->entry) + PF_CACHE_LINE);
		return slot->id;
	}
	return 0;
}

uint32_t pf_intern_add(struct pf_intern *table, const void *bytes, size_t len)
{
	return pf_intern_add_hashed(table, bytes, len, pf_intern_hash(bytes, len));
}

uint32_t pf_intern_add_hashed(struct pf_intern *table, const void *bytes, size_t len, uint64_t hash)
{
	if (!len)
		return 0;
	if (table->entries.len >= table->cap / 4 * 3 && !grow(table))
		return fail(table);
	struct pf_intern_slot *slot = find_slot(table, bytes, len, hash);
	if (slot->entry)
		return slot->id;
	if (len >= INT32_MAX || table->entries.len >= INT32_MAX)
		return fail(table);
	struct pf_interned *entry = pf_arena_alloc(&table->arena, sizeof(*entry) + len + 1);
	if (!entry || !pf_array_push(&table->entries, entry))
		return fail(table);
	entry->id = table->entries.len;
	entry->len = len;
	memcpy(entry->bytes, bytes, len);
	entry->bytes[len] = '\0';
	*slot = (struct pf_intern_slot){ entry, hash, entry->id };
	return entry->id;
}

uint32_t pf_intern_find(const struct pf_intern *table, const void *bytes, size_t len)
{
	if (!len || !table->cap)
		return 0;
	const struct pf_intern_slot *slot =
		find_slot(table, bytes, len, pf_intern_hash(bytes, len));
	return slot->id;
}
