/* A stable merge sort that exploits the long sorted runs in which each CPU's records arrive. */
#include "perfdata/queue.h"

/* Small batches let blocks be reused early, and large ones save switches between threads. */
#define BATCH_RECORDS 8192
#define BATCH_BLOCKS 6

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

struct pf_block *pf_queue_take_block(struct pf_queue *queue)
{
	struct pf_block *block = queue->unused;
	if (block)
		queue->unused = block->next;
	else
		block = pf_arena_alloc(&queue->arena, sizeof(*block));
	if (block)
		memset(block, 0, offsetof(struct pf_block, bytes));
	return block;
}

void pf_queue_seal(struct pf_queue *queue, struct pf_block *block)
{
	if (!block)
		return;
	block->sealed = true;
	if (block->queued)
		queue->held++;
	else
		push_block(block->used ? &queue->spent : &queue->unused, block);
}

void pf_queue_recycle(struct pf_queue *queue, struct pf_batch *batch)
{
	while (batch->spent) {
		struct pf_block *block = batch->spent;
		batch->spent = block->next;
		push_block(&queue->unused, block);
	}
	batch->entries.len = 0;
}

bool pf_queue_hand_out(struct pf_queue *queue, struct pf_batch *batch)
{
	size_t most = pf_min(queue->ready - queue->first, BATCH_RECORDS), blocks = 0;
	if (!pf_array_reserve(&batch->entries, most))
		return false;
	while (batch->entries.len < most && blocks < BATCH_BLOCKS) {
		struct pf_entry entry = queue->entries.items[queue->first++];
		batch->entries.items[batch->entries.len++] = entry;
		if (!--entry.block->queued && entry.block->sealed) {
			push_block(&queue->spent, entry.block);
			blocks++;
		}
	}
	queue->held -= blocks;
	batch->spent = PF_TAKE(queue->spent);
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
