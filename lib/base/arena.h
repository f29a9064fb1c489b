/* Memory for many small things that die together and never move. A zeroed arena is empty. */
#pragma once

#include "base/util.h"

struct pf_arena {
	struct pf_arena_block *blocks;
	char *next;
	size_t left, size;
};

void pf_arena_deinit(struct pf_arena *arena);
/* Uninitialised bytes, aligned to 8, or NULL. */
void *pf_arena_alloc(struct pf_arena *arena, size_t size);
/* The same without the alignment, for strings. */
char *pf_arena_alloc_text(struct pf_arena *arena, size_t size);
/* Zeroed bytes, aligned to 8, or NULL. */
void *pf_arena_zalloc(struct pf_arena *arena, size_t size);
/* A copy of @len bytes with a NUL after them, or NULL. */
void *pf_arena_copy(struct pf_arena *arena, const void *bytes, size_t len);
