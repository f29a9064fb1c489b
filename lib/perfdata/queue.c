/* A stable merge sort that exploits the long sorted runs in which each CPU's records arrive. */
#include "perfdata/queue.h"

static void free_blocks(struct pf_block *block)
{
	while (block) {
		struct pf_block *next = block->next;
		free(block);
		block = next;
	}
}

static void push_block(struct pf_block **list, struct pf_block *block)
{
	block->next = *list;
	*list = block;
}

void pf_queue_deinit(struct pf_queue *queue)
{
	free(queue->waiting.items);
	free(queue->scratch.items);
	free_blocks(queue->sealed);
	free_blocks(queue->unused);
}

void pf_batch_deinit(struct pf_batch *batch)
{
	free(batch->entries.items);
	free_blocks(batch->spent);
}

struct pf_block *pf_queue_take_block(struct pf_queue *queue)
{
	struct pf_block *block = queue->unused;
	if (block)
		queue->unused = block->next;
	else
		block = malloc(sizeof(*block));
	if (block)
		memset(block, 0, offsetof(struct pf_block, bytes));
	return block;
}

void pf_queue_seal(struct pf_queue *queue, struct pf_block *block)
{
	if (!block)
		return;
	push_block(block->has_records ? &queue->sealed : &queue->unused, block);
	queue->sealed_bytes += block->has_records ? sizeof(*block) : 0;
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

static size_t run_end(const struct pf_entries *entries, size_t start)
{
	size_t end = PF_MIN(start + 1, entries->len);
	while (end < entries->len && entries->items[end - 1].time <= entries->items[end].time)
		end++;
	return end;
}

/* Merges each pair of neighbouring runs, and returns how many pairs there were. */
static size_t merge_runs(const struct pf_entries *from, struct pf_entry *to)
{
	size_t pairs = 0;
	for (size_t start = 0; start < from->len; pairs++) {
		size_t middle = run_end(from, start), end = run_end(from, middle);
		const struct pf_entry *left = from->items + start, *left_end = from->items + middle;
		const struct pf_entry *right = left_end, *right_end = from->items + end;
		while (left < left_end && right < right_end)
			*to++ = right->time < left->time ? *right++ : *left++;
		to = mempcpy(to, left, (left_end - left) * sizeof(*to));
		to = mempcpy(to, right, (right_end - right) * sizeof(*to));
		start = end;
	}
	return pairs;
}

static bool sort(struct pf_queue *queue)
{
	if (run_end(&queue->waiting, 0) == queue->waiting.len)
		return true;
	if (!pf_array_reserve(&queue->scratch, queue->waiting.len))
		return false;
	for (size_t runs = 2; runs > 1;) {
		runs = merge_runs(&queue->waiting, queue->scratch.items);
		struct pf_entries merged = queue->scratch;
		merged.len = queue->waiting.len;
		queue->scratch = queue->waiting;
		queue->waiting = merged;
	}
	return true;
}

bool pf_queue_release(struct pf_queue *queue, uint64_t limit, struct pf_batch *batch)
{
	if (!sort(queue))
		return false;
	struct pf_entries *waiting = &queue->waiting, rest = batch->entries;
	size_t count = waiting->len;
	while (count && waiting->items[count - 1].time > limit)
		count--;
	if (count) {
		rest.len = waiting->len - count;
		if (!pf_array_reserve(&rest, rest.len + 1))
			return false;
		memcpy(rest.items, waiting->items + count, rest.len * sizeof(*rest.items));
		batch->entries = *waiting;
		batch->entries.len = count;
		*waiting = rest;
	}
	for (struct pf_block **link = &queue->sealed; *link;) {
		struct pf_block *block = *link;
		if (block->newest > limit) {
			link = &block->next;
			continue;
		}
		*link = block->next;
		queue->sealed_bytes -= sizeof(*block);
		push_block(&batch->spent, block);
	}
	return true;
}

bool pf_queue_release_half(struct pf_queue *queue, uint64_t *limit, struct pf_batch *batch)
{
	if (!sort(queue))
		return false;
	*limit =
		queue->waiting.len ? queue->waiting.items[queue->waiting.len / 2].time : UINT64_MAX;
	return pf_queue_release(queue, *limit, batch);
}
