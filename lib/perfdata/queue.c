/* A stable merge sort that exploits the long sorted runs in which each CPU's records arrive. */
#include "perfdata/queue.h"

#include "base/pages.h"

/* Small chunks let blocks be reused early, and large ones save switches between threads. */
#define CHUNK_RECORDS 2048
#define CHUNK_BLOCKS 6

static void push_block(struct pf_block **list, struct pf_block *block)
{
	block->next = *list;
	*list = block;
}

void pf_queue_deinit(struct pf_queue *queue)
{
	free(queue->entries.items);
	free(queue->scratch.items);
	pf_arena_deinit(&queue->arena);
}

/* Reuses a block of @list, or makes one with @size bytes after it. */
static struct pf_block *take(struct pf_queue *queue, struct pf_block **list, size_t size)
{
	struct pf_block *block = *list;
	if (block)
		*list = block->next;
	else
		block = pf_arena_alloc(&queue->arena, sizeof(*block) + size);
	if (block)
		*block = (struct pf_block){ .bytes = (uint8_t *)(block + 1) };
	return block;
}

struct pf_block *pf_queue_take_block(struct pf_queue *queue)
{
	return take(queue, &queue->unused, PF_BLOCK_SIZE);
}

struct pf_block *pf_queue_take_mapped(struct pf_queue *queue, uint8_t *bytes)
{
	struct pf_block *block = take(queue, &queue->unused_mapped, 0);
	if (!block)
		return NULL;
	block->bytes = bytes;
	block->is_mapped = true;
	if (queue->first_mapped) {
		queue->last_mapped->next_mapped = block;
	} else {
		queue->first_mapped = block;
		queue->forgotten = ((uintptr_t)bytes + PF_HUGE_PAGE - 1) & ~(PF_HUGE_PAGE - 1);
	}
	return queue->last_mapped = block;
}

/*
 * Gives back the pages before the first mapped block that is in use; there always is one. The
 * kernel may have mapped the file by huge pages, and would drop all of one. Each time, every core
 * loses its address translations, so a large file is given back in larger steps.
 */
static void forget_pages(struct pf_queue *queue)
{
	while (queue->first_mapped->is_free) {
		struct pf_block *block = queue->first_mapped;
		queue->first_mapped = block->next_mapped;
		push_block(&queue->unused_mapped, block);
	}
	uintptr_t end = (uintptr_t)queue->first_mapped->bytes & ~(PF_HUGE_PAGE - 1);
	if (end > queue->forgotten + queue->slack) {
		madvise((void *)queue->forgotten, end - queue->forgotten, MADV_DONTNEED);
		queue->forgotten = end;
	}
}

static void free_block(struct pf_queue *queue, struct pf_block *block)
{
	block->is_free = true;
	if (block->is_mapped)
		forget_pages(queue);
	else
		push_block(&queue->unused, block);
}

void pf_queue_seal(struct pf_queue *queue, struct pf_block *block)
{
	if (!block)
		return;
	block->sealed = true;
	if (block->queued)
		queue->held++;
	else if (block->used)
		push_block(&queue->spent, block);
	else
		free_block(queue, block);
}

void pf_queue_recycle(struct pf_queue *queue, struct pf_block *spent)
{
	while (spent) {
		struct pf_block *block = spent;
		spent = block->next;
		free_block(queue, block);
	}
}

bool pf_queue_hand_out(struct pf_queue *queue, struct pf_chunk *chunk)
{
	size_t most = pf_min(queue->ready - queue->first, CHUNK_RECORDS), blocks = 0;
	if (!pf_array_reserve(&chunk->entries, most))
		return false;
	while (chunk->entries.len < most && blocks < CHUNK_BLOCKS) {
		struct pf_entry entry = queue->entries.items[queue->first++];
		pf_prefetch_to_write(chunk->entries.items + chunk->entries.len, 64 * sizeof(entry),
				     1);
		chunk->entries.items[chunk->entries.len++] = entry;
		if (!--entry.block->queued && entry.block->sealed) {
			push_block(&queue->spent, entry.block);
			blocks++;
		}
	}
	queue->held -= blocks;
	chunk->spent = PF_TAKE(queue->spent);
	return true;
}

static const struct pf_entry *run_end(const struct pf_entry *at, const struct pf_entry *end)
{
	if (at < end)
		at++;
	while (at < end && at[-1].time <= at->time)
		at++;
	return at;
}

/* Merges each pair of neighbouring runs, and returns how many pairs there were. */
static size_t merge_runs(const struct pf_entry *from, size_t count, struct pf_entry *to)
{
	size_t pairs = 0;
	for (const struct pf_entry *end = from + count; from < end; pairs++) {
		const struct pf_entry *left = from, *left_end = run_end(left, end);
		const struct pf_entry *right = left_end, *right_end = run_end(right, end);
		while (left < left_end && right < right_end) {
			bool later = right->time < left->time;
			*to++ = *(later ? right : left);
			right += later;
			left += !later;
		}
		to = mempcpy(to, left, (left_end - left) * sizeof(*to));
		to = mempcpy(to, right, (right_end - right) * sizeof(*to));
		from = right_end;
	}
	return pairs;
}

/* Sorts the waiting records, and drops those that have been handed out from the front. */
static bool sort(struct pf_queue *queue)
{
	size_t released = queue->ready - queue->first, waiting = queue->entries.len - queue->ready;
	if (!waiting)
		return true;
	if (!pf_array_reserve(&queue->scratch, released + waiting))
		return false;
	for (size_t runs = 2; runs > 1;) {
		struct pf_entries from = queue->entries, to = queue->scratch;
		memcpy(to.items, from.items + queue->first, released * sizeof(*to.items));
		runs = merge_runs(from.items + queue->ready, waiting, to.items + released);
		to.len = released + waiting;
		queue->entries = to;
		queue->scratch = from;
		queue->first = 0;
		queue->ready = released;
	}
	return true;
}

bool pf_queue_release(struct pf_queue *queue, uint64_t limit)
{
	if (!sort(queue))
		return false;
	while (queue->ready < queue->entries.len &&
	       queue->entries.items[queue->ready].time <= limit)
		queue->ready++;
	return true;
}

bool pf_queue_release_half(struct pf_queue *queue)
{
	if (!sort(queue))
		return false;
	queue->ready += (queue->entries.len - queue->ready + 1) / 2;
	return true;
}
