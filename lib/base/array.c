/* The slow path of growing arrays. */
#include "base/array.h"

#include "base/pages.h"

bool pf_array_grow(void *items, size_t *cap, size_t want, size_t item_size)
{
	size_t count = pf_max(want, pf_max(*cap + *cap / 2, 8));
	void *old;
	memcpy(&old, items, sizeof(old));
	void *grown = reallocarray(old, count, item_size);
	if (!grown)
		return false;
	if (count * item_size >= PF_HUGE_FROM)
		pf_pages_advise(grown, count * item_size);
	memcpy(items, &grown, sizeof(grown));
	*cap = count;
	return true;
}
