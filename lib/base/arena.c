/* A bump allocator whose blocks grow with it, so that little of it is ever unused. */
#include "base/arena.h"

#include "base/pages.h"

#define FIRST_BLOCK ((size_t)1 << 9)

struct pf_arena_block {
	struct pf_arena_block *previous;
	_Alignas(8) char bytes[];
};

void pf_arena_deinit(struct pf_arena *arena)
{
	while (arena->blocks) {
		struct pf_arena_block *block = arena->blocks;
		arena->blocks = block->previous;
		free(block);
	}
	*arena = (struct pf_arena){ 0 };
}

static char *add_block(struct pf_arena *arena, size_t size)
{
	size_t whole = sizeof(struct pf_arena_block) + size;
	struct pf_arena_block *block = pf_pages_advise(
		whole == PF_HUGE_PAGE ? aligned_alloc(PF_HUGE_PAGE, whole) : malloc(whole), whole);
	if (!block)
		return NULL;
	arena->size += whole;
	block->previous = arena->blocks;
	arena->blocks = block;
	return block->bytes;
}

static size_t next_block_size(const struct pf_arena *arena)
{
	if (arena->size >= PF_HUGE_FROM)
		return PF_HUGE_PAGE;
	return pf_min(pf_max(arena->size, FIRST_BLOCK), PF_HUGE_PAGE / 2);
}

void *pf_arena_alloc(struct pf_arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = size ? (size + 7) & ~(size_t)7 : 8;
	if (size > arena->left) {
		size_t room = next_block_size(arena) - sizeof(struct pf_arena_block);
		if (size > room / 4)
			return add_block(arena, size);
		char *block = add_block(arena, room);
		if (!block)
			return NULL;
		arena->next = block;
		arena->left = room;
	}
	void *bytes = arena->next;
	arena->next += size;
	arena->left -= size;
	return bytes;
}

/* Text is taken from the end of the free bytes, so that their start stays aligned. */
char *pf_arena_alloc_text(struct pf_arena *arena, size_t size)
{
	if (!size || size > arena->left)
		return pf_arena_alloc(arena, size);
	arena->left -= size;
	return arena->next + arena->left;
}

void *pf_arena_zalloc(struct pf_arena *arena, size_t size)
{
	void *bytes = pf_arena_alloc(arena, size);
	return bytes ? memset(bytes, 0, size) : NULL;
}

void *pf_arena_copy(struct pf_arena *arena, const void *bytes, size_t len)
{
	char *copy = len < SIZE_MAX ? pf_arena_alloc(arena, len + 1) : NULL;
	if (!copy)
		return NULL;
	if (len)
		memcpy(copy, bytes, len);
	copy[len] = '\0';
	return copy;
}
