/*
 * An extent is a stretch of code in which every address has the same frames, as most of a
 * function's do. The site that was named first stands for its whole extent, so most addresses of a
 * call chain never need a site of their own. This table finds that site. It is only a cache.
 */
#pragma once

#include "profile/frame.h"
#include "resolve/site.h"

#define PF_EXTENT_LINES ((size_t)1 << 18)
#define PF_EXTENT_PAGE_LINES 512

typedef _Atomic(struct pf_site *) pf_extent_line;

/* A zeroed one is empty. One thread at a time may add, and any may look meanwhile. */
struct pf_extents {
	/*
	 * By a part of the key. A line has the extent that holds its first byte, if that is known.
	 */
	_Atomic(pf_extent_line *) lines;
	unsigned int line_bits; /* It is set before the lines are. */
	size_t offered, offered_bytes;
	/* A bit for each page. One that is read first faults twice, and interrupts other cores. */
	_Atomic(uint64_t) written[PF_EXTENT_LINES / PF_EXTENT_PAGE_LINES / 64];
};

void pf_extents_deinit(struct pf_extents *extents);
/* @site must be named. */
void pf_extents_add(struct pf_extents *extents, struct pf_site *site, struct pf_extent extent);

/* The line @step lines after that of @key. */
static inline size_t pf_extents_index(const struct pf_extents *extents, uint64_t key, uint64_t step)
{
	return ((key >> extents->line_bits) + step) % PF_EXTENT_LINES;
}

static inline bool pf_extents_is_written(const struct pf_extents *extents, size_t index)
{
	size_t page = index / PF_EXTENT_PAGE_LINES;
	uint64_t bits = atomic_load_explicit(&extents->written[page / 64], memory_order_relaxed);
	return bits >> page % 64 & 1;
}

/* The same line, or NULL if its page has nothing yet. */
static inline pf_extent_line *pf_extents_line(const struct pf_extents *extents, uint64_t key,
					      uint64_t step)
{
	pf_extent_line *lines = atomic_load_explicit(&extents->lines, memory_order_acquire);
	if (!lines)
		return NULL;
	size_t index = pf_extents_index(extents, key, step);
	return pf_extents_is_written(extents, index) ? &lines[index] : NULL;
}

/* A named site that has the frames which @key has, or NULL. */
static inline struct pf_site *pf_extents_find(const struct pf_extents *extents, uint64_t key)
{
	pf_extent_line *line;
	for (uint64_t step = 0; step < 2 && (line = pf_extents_line(extents, key, step)); step++) {
		struct pf_site *site = atomic_load_explicit(line, memory_order_acquire);
		if (site && key - site->key + site->below <= (uint64_t)site->below + site->above)
			return site;
	}
	return NULL;
}

/* The two steps of a look, for a caller that can fetch ahead. */
static inline void pf_extents_prefetch_line(const struct pf_extents *extents, uint64_t key)
{
	pf_prefetch_line(pf_extents_line(extents, key, 0));
}

static inline void pf_extents_prefetch_site(const struct pf_extents *extents, uint64_t key)
{
	pf_extent_line *line;
	for (uint64_t step = 0; step < 2 && (line = pf_extents_line(extents, key, step)); step++)
		pf_prefetch_line(atomic_load_explicit(line, memory_order_relaxed));
}
