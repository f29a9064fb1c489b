/* Open addressing with linear probing, at most half full. */
#include "base/map.h"

#include "base/pages.h"

void pf_map_deinit(struct pf_map *map)
{
	free(map->slots);
	*map = (struct pf_map){ 0 };
}

static struct pf_map_slot *find_slot(const struct pf_map *map, uint64_t key)
{
	size_t i = pf_map_home(map, key);
	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->cap - 1);
	return &map->slots[i];
}

static bool grow(struct pf_map *map)
{
	struct pf_map grown = { .len = map->len, .cap = map->cap ? map->cap * 2 : 16 };
	grown.slots = pf_pages_zalloc(grown.cap * sizeof(*grown.slots));
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < map->cap; i++)
		if (map->slots[i].value)
			*find_slot(&grown, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = grown;
	return true;
}

bool pf_map_set(struct pf_map *map, uint64_t key, uint64_t value)
{
	if (map->len >= map->cap / 2 && !grow(map))
		return false;
	struct pf_map_slot *slot = find_slot(map, key);
	map->len += !slot->value;
	*slot = (struct pf_map_slot){ key, value };
	return true;
}

void pf_map_remove(struct pf_map *map, uint64_t key)
{
	if (!pf_map_get(map, key))
		return;
	size_t mask = map->cap - 1;
	size_t hole = find_slot(map, key) - map->slots;
	/* Later entries of the cluster move up, unless that would put them before their home. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - pf_map_home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole] = (struct pf_map_slot){ 0 };
	map->len--;
}
