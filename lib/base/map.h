/*
 * A hash table from 64-bit keys to non-zero 64-bit values, or pointers. A zeroed map is empty.
 * The order of its slots must never reach an output.
 */
#pragma once

#include "base/util.h"

struct pf_map_slot {
	uint64_t key, value; /* A value of 0 marks a free slot. */
};

struct pf_map {
	struct pf_map_slot *slots;
	size_t len, cap; /* cap is 0 or a power of two. */
};

void pf_map_deinit(struct pf_map *map);
/* Adds or replaces. @value must not be 0. False when memory runs out. */
bool pf_map_set(struct pf_map *map, uint64_t key, uint64_t value);
void pf_map_remove(struct pf_map *map, uint64_t key);

static inline size_t pf_map_home(const struct pf_map *map, uint64_t key)
{
	return (size_t)(((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->cap - 1);
}

/* 0 if @key is absent. */
static inline uint64_t pf_map_get(const struct pf_map *map, uint64_t key)
{
	if (!map->cap)
		return 0;
	size_t i = pf_map_home(map, key);
	while (map->slots[i].key != key && map->slots[i].value)
		i = (i + 1) & (map->cap - 1);
	return map->slots[i].value;
}

static inline void pf_map_prefetch(const struct pf_map *map, uint64_t key)
{
	if (map->cap)
		pf_prefetch_line(&map->slots[pf_map_home(map, key)]);
}

static inline void *pf_map_get_pointer(const struct pf_map *map, uint64_t key)
{
	return (void *)(uintptr_t)pf_map_get(map, key);
}

static inline bool pf_map_set_pointer(struct pf_map *map, uint64_t key, const void *pointer)
{
	return pf_map_set(map, key, (uintptr_t)pointer);
}

/* Iterates over a map of pointers. Start *@at at 0; NULL is the end. */
static inline void *pf_map_next_pointer(const struct pf_map *map, size_t *at)
{
	while (*at < map->cap)
		if (map->slots[(*at)++].value)
			return (void *)(uintptr_t)map->slots[*at - 1].value;
	return NULL;
}
