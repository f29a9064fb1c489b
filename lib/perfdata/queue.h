/*
 * Records waiting to be put in time order. They stay in the blocks that they were read into; the
 * queue holds references, and lets a block go once nothing in it is left waiting.
 */
#pragma once

#include "base/array.h"

#define PF_BLOCK_SIZE ((size_t)1 << 18)

struct pf_block {
	struct pf_block *next;
	uint64_t newest;  /* The latest time of its queued records. */
	uint64_t origin;  /* The file offset of bytes[0], or of the compressed record that they are
			     from. */
	const char *file; /* Its name within a folder, or NULL. */
	bool unpacked, has_records;
	uint8_t bytes[PF_BLOCK_SIZE];
};

struct pf_entry {
	uint64_t time;
	const struct pf_block *block;
	uint32_t position, attr;
};

struct pf_entries {
	struct pf_entry *items;
	size_t len, cap;
};

/* Records in time order, and the blocks that are free once they have been used. */
struct pf_batch {
	struct pf_entries entries;
	struct pf_block *spent;
};

/* A zeroed queue is empty. */
struct pf_queue {
	struct pf_entries waiting, scratch;
	struct pf_block *sealed, *unused;
	size_t sealed_bytes;
	uint64_t newest;
};

void pf_queue_deinit(struct pf_queue *queue);
void pf_batch_deinit(struct pf_batch *batch);

/* A block to read into, or NULL. It is the caller's until it is sealed. */
struct pf_block *pf_queue_take_block(struct pf_queue *queue);
/* Hands back a block to which no more records will be added. Accepts NULL. */
void pf_queue_seal(struct pf_queue *queue, struct pf_block *block);
/* Empties a batch that has been used, and takes back its blocks. */
void pf_queue_recycle(struct pf_queue *queue, struct pf_batch *batch);
/* Moves the records no later than @limit into @batch, which has none. False without memory. */
bool pf_queue_release(struct pf_queue *queue, uint64_t limit, struct pf_batch *batch);
/* Moves the older half of the records, and sets *@limit to the time of its last. */
bool pf_queue_release_half(struct pf_queue *queue, uint64_t *limit, struct pf_batch *batch);

static inline bool pf_queue_add(struct pf_queue *queue, struct pf_block *block, uint32_t position,
				uint32_t attr, uint64_t time)
{
	block->has_records = true;
	block->newest = PF_MAX(block->newest, time);
	queue->newest = PF_MAX(queue->newest, time);
	return pf_array_push(&queue->waiting, (struct pf_entry){ time, block, position, attr });
}

/* The memory that the waiting records hold. */
static inline size_t pf_queue_size(const struct pf_queue *queue)
{
	return queue->sealed_bytes + 3 * queue->waiting.len * sizeof(struct pf_entry);
}
