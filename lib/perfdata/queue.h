/*
 * Records waiting to be put in time order. They stay in the blocks that they were read into; the
 * queue holds references, and reuses a block once all of its records have been handed out and used.
 * A file is mapped, not read, for a walk touches only part of a stack copy; the pages of its blocks
 * are then given back as they fall out of use.
 */
#pragma once

#include "base/arena.h"
#include "base/array.h"

#define PF_BLOCK_SIZE ((size_t)1 << 18)

struct pf_block {
	struct pf_block *next;
	uint64_t origin;  /* The file offset of bytes[0], or of the compressed record that they are
			     from. */
	const char *file; /* Its name within a folder, or NULL. */
	uint32_t queued;  /* Its records that have not been handed out. */
	bool unpacked, used, sealed;
	bool is_mapped, is_free;
	struct pf_block *next_mapped;
	uint8_t *bytes; /* PF_BLOCK_SIZE of its own, or a part of the mapped file. */
};

struct pf_entry {
	uint64_t time;
	struct pf_block *block;
	uint32_t position;
	uint16_t size, attr;
};

struct pf_entries {
	struct pf_entry *items;
	size_t len, cap;
};

/* Records in time order, and the blocks that are free once they have been used. */
struct pf_chunk {
	struct pf_entries entries;
	struct pf_block *spent;
};

/* A zeroed queue is empty. */
struct pf_queue {
	/* From first to ready: released and sorted. From ready on: waiting, in any order. */
	struct pf_entries entries, scratch;
	size_t first, ready;
	size_t held;		/* Sealed blocks that have queued records. */
	struct pf_block *spent; /* Blocks whose records are all in chunks. */
	struct pf_block *unused;
	struct pf_block *unused_mapped;
	struct pf_block *first_mapped, *last_mapped; /* Those in use, in the file's order. */
	uintptr_t forgotten; /* The mapped pages below it were given back. */
	size_t slack;	     /* So many bytes of them may stay after their use. */
	struct pf_arena arena;
	uint64_t newest;
};

void pf_queue_deinit(struct pf_queue *queue);

/* A block to read into, or NULL. It is the caller's until it is sealed. */
struct pf_block *pf_queue_take_block(struct pf_queue *queue);
/* The same for a block that stands for the mapped file from @bytes on. */
struct pf_block *pf_queue_take_mapped(struct pf_queue *queue, uint8_t *bytes);
/* Hands back a block to which no more records will be added. Accepts NULL. */
void pf_queue_seal(struct pf_queue *queue, struct pf_block *block);
/* Releases the waiting records that are no later than @limit. False without memory. */
bool pf_queue_release(struct pf_queue *queue, uint64_t limit);
/* Releases the older half of them. */
bool pf_queue_release_half(struct pf_queue *queue);
/* Moves the next few released records into the empty @chunk. False without memory. */
bool pf_queue_hand_out(struct pf_queue *queue, struct pf_chunk *chunk);
/* Takes back a list of spent blocks, whose records nobody uses any more. */
void pf_queue_recycle(struct pf_queue *queue, struct pf_block *spent);

static inline bool pf_queue_add(struct pf_queue *queue, struct pf_block *block, uint32_t position,
				uint16_t size, uint16_t attr, uint64_t time)
{
	pf_prefetch_to_write(queue->entries.items,
			     (queue->entries.len + 32) * sizeof(struct pf_entry), 1);
	block->queued++;
	block->used = true;
	queue->newest = pf_max(queue->newest, time);
	return pf_array_push(&queue->entries,
			     (struct pf_entry){ time, block, position, size, attr });
}

static inline bool pf_queue_has_released(const struct pf_queue *queue)
{
	return queue->first < queue->ready;
}

/* Sorting moves the released records too, which must not happen for each few that wait. */
static inline bool pf_queue_is_worth_sorting(const struct pf_queue *queue)
{
	return (queue->ready - queue->first) / 64 <= queue->entries.len - queue->ready;
}

/* The memory that the queued records hold. */
static inline size_t pf_queue_size(const struct pf_queue *queue)
{
	return queue->held * PF_BLOCK_SIZE +
	       3 * (queue->entries.len - queue->first) * sizeof(struct pf_entry);
}
