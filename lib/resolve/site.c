/* Open addressing, at most half full. A larger table is filled before any reader is shown it. */
#include "resolve/site.h"

#define FIRST_SLOTS 8

void pf_site_table_deinit(struct pf_site_table *table)
{
	pf_arena_deinit(&table->arena);
}

/* Whether the key was new. */
static bool put(struct pf_site_slots *slots, struct pf_site *site)
{
	for (size_t at = pf_site_hash(site->key);; at++) {
		_Atomic(struct pf_site *) *slot = &slots->items[at & slots->mask];
		const struct pf_site *old = atomic_load_explicit(slot, memory_order_relaxed);
		if (!old || old->key == site->key) {
			atomic_store_explicit(slot, site, memory_order_release);
			return !old;
		}
	}
}

static struct pf_site_slots *grow(struct pf_site_table *table, const struct pf_site_slots *old)
{
	size_t count = old ? 2 * (old->mask + 1) : FIRST_SLOTS;
	struct pf_site_slots *slots =
		pf_arena_zalloc(&table->arena, sizeof(*slots) + count * sizeof(*slots->items));
	if (!slots)
		return NULL;
	slots->mask = count - 1;
	for (size_t i = 0; old && i <= old->mask; i++) {
		struct pf_site *site = atomic_load_explicit(&old->items[i], memory_order_relaxed);
		if (site)
			put(slots, site);
	}
	atomic_store_explicit(&table->slots, slots, memory_order_release);
	return slots;
}

bool pf_site_table_add(struct pf_site_table *table, struct pf_site *site)
{
	struct pf_site_slots *slots = atomic_load_explicit(&table->slots, memory_order_relaxed);
	if ((!slots || table->len > slots->mask / 2) && !(slots = grow(table, slots)))
		return false;
	table->len += put(slots, site);
	return true;
}
