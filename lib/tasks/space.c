/*
 * Address spaces as treaps whose nodes are copied on write. Unmapping is never recorded, so a space
 * can grow very large, and mmap hands out addresses from the top down. Here a mapping costs
 * logarithmic time and memory in any order, and so does the first one after a fork.
 */
#include "tasks/space.h"

#include "base/intern.h"

#define MAX_NODES ((size_t)1 << 23)

struct pf_space {
	struct pf_mapping mapping;
	struct pf_space *lower, *higher;
	uint32_t users, priority;
};

void pf_space_pool_deinit(struct pf_space_pool *pool)
{
	pf_arena_deinit(&pool->arena);
}

struct pf_space *pf_space_share(struct pf_space *space)
{
	if (space)
		space->users++;
	return space;
}

void pf_space_release(struct pf_space_pool *pool, struct pf_space *space)
{
	for (; space && !--space->users; space = space->higher) {
		pf_space_release(pool, space->lower);
		space->lower = pool->unused;
		pool->unused = space;
	}
}

const struct pf_mapping *pf_space_next(const struct pf_space *space, uint64_t address)
{
	const struct pf_mapping *next = NULL;
	while (space) {
		if (space->mapping.end > address)
			next = &space->mapping;
		space = space->mapping.end > address ? space->lower : space->higher;
	}
	return next;
}

const struct pf_mapping *pf_space_find(const struct pf_space *space, uint64_t address)
{
	while (space && (address < space->mapping.start || address >= space->mapping.end))
		space = address < space->mapping.start ? space->lower : space->higher;
	return space ? &space->mapping : NULL;
}

struct pf_mapping pf_space_around(const struct pf_space *space, uint64_t address)
{
	struct pf_mapping gap = { 0, UINT64_MAX };
	while (space) {
		bool is_above = address < space->mapping.start;
		if (!is_above && address < space->mapping.end)
			return space->mapping;
		if (is_above)
			gap.end = space->mapping.start;
		else
			gap.start = gap.offset = space->mapping.end;
		space = is_above ? space->lower : space->higher;
	}
	return gap;
}

bool pf_space_conflicts(const struct pf_space *space, struct pf_mapping mapping)
{
	for (const struct pf_mapping *old = pf_space_next(space, mapping.start);
	     old && old->start < mapping.end; old = pf_space_next(space, old->end))
		if (old->module != mapping.module ||
		    old->start - old->offset != mapping.start - mapping.offset)
			return true;
	return false;
}

uint64_t pf_space_top(const struct pf_space *space)
{
	while (space && space->higher)
		space = space->higher;
	return space ? space->mapping.end - 1 : 0;
}

/* A space of just @mapping; on failure the empty one. */
static struct pf_space *make_node(struct pf_space_pool *pool, struct pf_mapping mapping)
{
	struct pf_space *node = pool->unused;
	if (node)
		pool->unused = node->lower;
	else if (pool->size++ < MAX_NODES)
		node = pf_arena_alloc(&pool->arena, sizeof(*node));
	pool->failed |= !node;
	/* The pool's address keeps an input from choosing the shape, which reaches no output. */
	uint64_t seed[] = { (uintptr_t)pool, pool->draw++ };
	if (node)
		*node = (struct pf_space){ mapping, .users = 1,
					   .priority = pf_intern_hash(seed, sizeof(seed)) };
	return node;
}

/* Trades a reference to @node for one to a node that may be changed; on failure for NULL. */
static struct pf_space *make_own(struct pf_space_pool *pool, struct pf_space *node)
{
	if (!node || node->users == 1)
		return node;
	node->users--;
	struct pf_space *copy = make_node(pool, node->mapping);
	if (copy)
		*copy = (struct pf_space){ node->mapping, pf_space_share(node->lower),
					   pf_space_share(node->higher), 1, node->priority };
	return copy;
}

/* Consumes @space, and parts the mappings that start below @address from the rest. */
static void split(struct pf_space_pool *pool, struct pf_space *space, uint64_t address,
		  struct pf_space **below, struct pf_space **rest)
{
	while ((space = make_own(pool, space))) {
		if (space->mapping.start < address) {
			*below = space;
			below = &space->higher;
			space = *below;
		} else {
			*rest = space;
			rest = &space->lower;
			space = *rest;
		}
	}
	*below = *rest = NULL;
}

/* Consumes two spaces, of which @low lies wholly below @high, and gives their union. */
static struct pf_space *join(struct pf_space_pool *pool, struct pf_space *low,
			     struct pf_space *high)
{
	if (!low || !high)
		return low ? low : high;
	if (low->priority > high->priority) {
		if (!(low = make_own(pool, low)))
			return high;
		low->higher = join(pool, low->higher, high);
		return low;
	}
	if (!(high = make_own(pool, high)))
		return low;
	high->lower = join(pool, low, high->lower);
	return high;
}

/* A space of what @mapping has from @start to @end, which may be nothing. */
static struct pf_space *make_part(struct pf_space_pool *pool, struct pf_mapping mapping,
				  uint64_t start, uint64_t end)
{
	if (!mapping.module || start >= end)
		return NULL;
	return make_node(pool,
			 (struct pf_mapping){ start, end, mapping.offset + (start - mapping.start),
					      mapping.module });
}

struct pf_error *pf_space_map(struct pf_space_pool *pool, struct pf_space **space,
			      struct pf_mapping mapping)
{
	if (mapping.start >= mapping.end)
		return NULL;
	const struct pf_mapping *found = pf_space_find(*space, mapping.start);
	struct pf_mapping first = found ? *found : mapping;
	found = pf_space_find(*space, mapping.end - 1);
	struct pf_mapping last = found ? *found : mapping;

	struct pf_space *below, *rest, *gone, *above;
	split(pool, *space, first.start, &below, &rest);
	split(pool, rest, mapping.end, &gone, &above);
	pf_space_release(pool, gone);
	below = join(pool, below, make_part(pool, first, first.start, mapping.start));
	below = join(pool, below, make_part(pool, mapping, mapping.start, mapping.end));
	below = join(pool, below, make_part(pool, last, mapping.end, last.end));
	*space = join(pool, below, above);
	if (pool->size > MAX_NODES)
		return pf_error_create("more than the limit of %zu mappings at one time",
				       MAX_NODES);
	return pool->failed ? pf_error_nomem() : NULL;
}
