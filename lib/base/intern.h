/*
 * Gives each distinct string of bytes a small id, counting from 1 in order of first appearance.
 * Names, frames and stacks are all interned this way. A zeroed table is empty. Id 0 is the empty
 * string; it is also what comes back when memory runs out, which sets failed for good.
 */
#pragma once

#include "base/arena.h"
#include "base/array.h"

struct pf_intern {
	PF_ARRAY(const struct pf_interned *) entries; /* By id - 1. */
	struct pf_intern_index *index;
	size_t indexed; /* Entries. */
	struct pf_arena arena;
	bool failed;
	bool is_shared; /* Other threads look up bytes while the owner adds; see pf_intern_index().
			 */
};

struct pf_interned {
	uint32_t id, len;
	char bytes[]; /* Aligned to 8, followed by a NUL, and never moved. */
};

void pf_intern_deinit(struct pf_intern *table);
uint32_t pf_intern_add(struct pf_intern *table, const void *bytes, size_t len);
/* Gives new bytes an id at less cost. They cannot be found until pf_intern_index_all(). */
uint32_t pf_intern_append(struct pf_intern *table, const void *bytes, size_t len);
void pf_intern_index_all(struct pf_intern *table);
/* 0 if the bytes are not in the table. */
uint32_t pf_intern_find(const struct pf_intern *table, const void *bytes, size_t len);

/*
 * Looking up in steps, for a caller that can fetch ahead. If the table is_shared, any thread may
 * call these at any time. An index lives as long as its table, but may lack what is added later.
 */
uint64_t pf_intern_hash(const void *bytes, size_t len);
const struct pf_intern_index *pf_intern_index(const struct pf_intern *table);
void pf_intern_prefetch_slot(const struct pf_intern_index *index, uint64_t hash);
void pf_intern_prefetch_bytes(const struct pf_intern_index *index, uint64_t hash, size_t len);
uint32_t pf_intern_find_hashed(const struct pf_intern_index *index, const void *bytes, size_t len,
			       uint64_t hash);
/* For the owner alone. Sharing ends when no other thread looks any more. */
void pf_intern_unshare(struct pf_intern *table);
uint32_t pf_intern_add_hashed(struct pf_intern *table, const void *bytes, size_t len,
			      uint64_t hash);

/* NULL counts as empty. */
static inline uint32_t pf_intern_add_string(struct pf_intern *table, const char *text)
{
	return text ? pf_intern_add(table, text, strlen(text)) : 0;
}

/* One more than the highest id. */
static inline uint32_t pf_intern_count(const struct pf_intern *table)
{
	return table->entries.len + 1;
}

/* The bytes of id 0 are 64 zeros, so that it can be read as any small struct. */
static inline const void *pf_intern_bytes(const struct pf_intern *table, uint32_t id)
{
	static const uint64_t zeros[8];
	return id ? (const void *)table->entries.items[id - 1]->bytes : zeros;
}

static inline size_t pf_intern_len(const struct pf_intern *table, uint32_t id)
{
	return id ? table->entries.items[id - 1]->len : 0;
}
