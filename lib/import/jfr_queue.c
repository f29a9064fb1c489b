#include "import/jfr_queue.h"

#define RUN_SIZE (32 * PF_SAMPLES_BLOCK)

struct pf_jfr_queued {
	struct pf_sample sample;
	size_t order;
};

struct pf_jfr_run {
	struct pf_samples samples;
	size_t order, next;
	int64_t time; /* Of the next. */
};

static void run_destroy(struct pf_jfr_run *run)
{
	pf_samples_deinit(&run->samples);
	free(run);
}

void pf_jfr_queue_deinit(struct pf_jfr_queue *queue)
{
	for (size_t i = 0; i < queue->runs.len; i++)
		run_destroy(queue->runs.items[i]);
	free(queue->runs.items);
	free(queue->newest.items);
}

static int compare_queued(const void *left, const void *right)
{
	const struct pf_jfr_queued *a = left, *b = right;
	return PF_COMPARE(a->sample.time, b->sample.time) ?: PF_COMPARE(a->order, b->order);
}

static bool pack_newest(struct pf_jfr_queue *queue)
{
	struct pf_jfr_run *run = calloc(1, sizeof(*run));
	if (!run || !pf_array_push(&queue->runs, run)) {
		free(run);
		return false;
	}
	pf_array_sort(&queue->newest, compare_queued);
	run->order = queue->runs.len;
	run->time = queue->newest.items[0].sample.time;
	for (size_t i = 0; i < queue->newest.len; i++)
		if (!pf_samples_add(&run->samples, &queue->newest.items[i].sample))
			return false;
	/* A run is of whole blocks, so the room for a partial one is empty. */
	free(PF_TAKE(run->samples.open));
	queue->newest.len = 0;
	return true;
}

bool pf_jfr_queue_add(struct pf_jfr_queue *queue, const struct pf_sample *sample)
{
	if (queue->newest.len == RUN_SIZE && !pack_newest(queue))
		return false;
	struct pf_jfr_queued queued = { *sample, queue->newest.len };
	return pf_array_push(&queue->newest, queued);
}

static int compare_runs(const void *left, const void *right)
{
	const struct pf_jfr_run *a = *(struct pf_jfr_run *const *)left;
	const struct pf_jfr_run *b = *(struct pf_jfr_run *const *)right;
	return PF_COMPARE(a->time, b->time) ?: PF_COMPARE(a->order, b->order);
}

void pf_jfr_queue_sort(struct pf_jfr_queue *queue)
{
	pf_array_sort(&queue->newest, compare_queued);
	pf_array_sort(&queue->runs, compare_runs);
}

/* Moves the run on top of the heap down to its place. */
static void sift_down(struct pf_jfr_run **heap, size_t count)
{
	for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && compare_runs(&heap[child + 1], &heap[child]) < 0;
		if (compare_runs(&heap[at], &heap[child]) < 0)
			break;
		struct pf_jfr_run *run = heap[at];
		heap[at] = heap[child];
		heap[child] = run;
	}
}

static struct pf_sample take_from_runs(struct pf_jfr_queue *queue)
{
	struct pf_jfr_run **heap = queue->runs.items, *run = heap[0];
	struct pf_sample sample = pf_samples_get(&run->samples, run->next++);
	if (run->next < run->samples.len) {
		run->time = (int64_t)pf_samples_value(&run->samples, PF_COLUMN_TIME, run->next);
	} else {
		heap[0] = heap[--queue->runs.len];
		run_destroy(run);
	}
	sift_down(heap, queue->runs.len);
	return sample;
}

bool pf_jfr_queue_take(struct pf_jfr_queue *queue, struct pf_sample *ret)
{
	bool has_newest = queue->next < queue->newest.len;
	if (queue->runs.len &&
	    (!has_newest ||
	     queue->runs.items[0]->time <= queue->newest.items[queue->next].sample.time)) {
		*ret = take_from_runs(queue);
	} else if (has_newest) {
		*ret = queue->newest.items[queue->next++].sample;
	} else {
		queue->next = queue->newest.len = 0;
		return false;
	}
	return true;
}
