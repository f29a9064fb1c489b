/* Address spaces as sorted arrays that are copied on write. */
#include "resolve/space.h"

struct pf_space *pf_space_share(struct pf_space *space)
{
	if (space)
		space->users++;
	return space;
}

void pf_space_release(struct pf_space *space)
{
	if (!space || --space->users)
		return;
	free(space->mappings.items);
	free(space);
}

/* The index of the first mapping that ends after @address. */
static size_t first_after(const struct pf_space *space, uint64_t address)
{
	size_t low = 0, high = space->mappings.len;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (space->mappings.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct pf_mapping *pf_space_find(const struct pf_space *space, uint64_t address)
{
	if (!space)
		return NULL;
	size_t at = first_after(space, address);
	return at < space->mappings.len && space->mappings.items[at].start <= address ?
		       &space->mappings.items[at] :
		       NULL;
}

/* Makes *@space one that nobody shares, with room for a mapping that splits another. */
static bool make_own(struct pf_space **space)
{
	struct pf_space *old = *space;
	size_t len = old ? old->mappings.len : 0;
	if (old && old->users == 1)
		return pf_array_reserve(&old->mappings, len + 2);
	PF_AUTO_FREE struct pf_space *own = calloc(1, sizeof(*own));
	if (!own || !pf_array_reserve(&own->mappings, len + 2))
		return false;
	if (len)
		memcpy(own->mappings.items, old->mappings.items, len * sizeof(struct pf_mapping));
	own->mappings.len = len;
	own->users = 1;
	pf_space_release(old);
	*space = PF_TAKE(own);
	return true;
}

static bool means_the_same(const struct pf_mapping *a, const struct pf_mapping *b)
{
	return a->module == b->module && a->start - a->offset == b->start - b->offset;
}

bool pf_space_map(struct pf_space **space, struct pf_mapping mapping, bool *changed)
{
	*changed = false;
	if (mapping.start >= mapping.end)
		return true;
	if (!make_own(space))
		return false;
	struct pf_mapping *items = (*space)->mappings.items, pieces[3];
	size_t len = (*space)->mappings.len, count = 0;
	size_t first = first_after(*space, mapping.start), end = first;
	for (; end < len && items[end].start < mapping.end; end++)
		*changed |= !means_the_same(&items[end], &mapping);
	if (first < end && items[first].start < mapping.start) {
		pieces[count] = items[first];
		pieces[count++].end = mapping.start;
	}
	if (mapping.module)
		pieces[count++] = mapping;
	if (first < end && items[end - 1].end > mapping.end) {
		pieces[count] = items[end - 1];
		pieces[count].offset += mapping.end - pieces[count].start;
		pieces[count++].start = mapping.end;
	}
	memmove(items + first + count, items + end, (len - end) * sizeof(*items));
	memcpy(items + first, pieces, count * sizeof(*items));
	(*space)->mappings.len = len - (end - first) + count;
	return true;
}
