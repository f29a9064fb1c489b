/* A direct-mapped table, in which neighbouring addresses have neighbouring lines. */
#include "resolve/extents.h"

#define LINE_BITS 7
#define LINES ((size_t)1 << 16)
/* An extent is entered this far to each side of its site. */
#define REACH ((uint64_t)2048)
/* A module with fewer sites is not worth the table. */
#define FEW_SITES 256

void pf_extents_deinit(struct pf_extents *extents)
{
	free(extents->all.items);
	free(extents->lines);
}

void pf_extents_add(struct pf_extents *extents, const struct pf_site *site, struct pf_extent extent)
{
	uint64_t key = site->key;
	struct pf_named_extent named = { key - pf_min(pf_min(extent.below, REACH), key),
					 key + pf_min(pf_min(extent.above, REACH), ~key), site };
	if (named.first == named.last || ++extents->offered < FEW_SITES)
		return;
	if (!extents->lines)
		extents->lines = calloc(LINES, sizeof(*extents->lines));
	if (!extents->lines || !pf_array_push(&extents->all, named))
		return;
	for (uint64_t line = named.first >> LINE_BITS; line <= named.last >> LINE_BITS; line++)
		extents->lines[line % LINES] = extents->all.len;
}

bool pf_extents_name(const struct pf_extents *extents, struct pf_site *site)
{
	uint32_t index = extents->lines ? extents->lines[(site->key >> LINE_BITS) % LINES] : 0;
	const struct pf_named_extent *named = index ? &extents->all.items[index - 1] : NULL;
	if (!named || site->key < named->first || site->key > named->last ||
	    pf_site_state(named->site) != PF_SITE_COMMITTED)
		return false;
	site->depth = named->site->depth;
	if (site->depth == 1)
		site->frame = named->site->frame;
	else
		site->frames = named->site->frames;
	atomic_store_explicit(&site->state, PF_SITE_COMMITTED, memory_order_release);
	return true;
}
