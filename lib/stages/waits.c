/*
 * Pairs the moments when each thread left the CPU and came back with the stack that it left with.
 * That stack is sampled just before the wait begins, but a deferred one arrives after it has ended.
 */
#include "stages/waits.h"

#include "stages/sink.h"

/* A thread's waits stop hoping for a deferred stack when there are this many. */
#define MAX_QUEUED 1024

struct switch_stack {
	uint32_t id, truncated, unnamed;
	bool stitched, is_known;
};

struct wait {
	struct pf_sample sample; /* Its time is the start, and its weight the length. */
	struct switch_stack stack;
	bool is_open;
};

struct waiter {
	uint32_t task;
	struct switch_stack next; /* For the wait that is about to begin. */
	/* Closed ones without a stack, and then perhaps an open one. */
	PF_ARRAY(struct wait) waits;
};

static void waiter_destroy(struct waiter *waiter)
{
	free(waiter->waits.items);
	free(waiter);
}

static void waits_deinit(struct pf_stage *stage)
{
	struct pf_wait_stage *pairing = (struct pf_wait_stage *)stage;
	struct waiter *waiter;
	for (size_t at = 0; (waiter = pf_map_next_pointer(&pairing->waiters, &at));)
		waiter_destroy(waiter);
	pf_map_deinit(&pairing->waiters);
	pf_map_deinit(&pairing->stacks);
	pf_ids_deinit(&pairing->scratch);
}

/* NULL without memory. */
static struct waiter *get_waiter(struct pf_wait_stage *pairing, uint32_t task)
{
	struct waiter *waiter = pf_map_get_pointer(&pairing->waiters, task);
	if (waiter)
		return waiter;
	waiter = calloc(1, sizeof(*waiter));
	if (!waiter || !pf_map_set_pointer(&pairing->waiters, task, waiter)) {
		free(waiter);
		return NULL;
	}
	waiter->task = task;
	return waiter;
}

static struct wait *open_wait(const struct waiter *waiter)
{
	struct wait *last =
		waiter && waiter->waits.len ? &waiter->waits.items[waiter->waits.len - 1] : NULL;
	return last && last->is_open ? last : NULL;
}

static struct pf_error *add_leaf(struct pf_wait_stage *pairing, uint32_t *stack, bool preempted)
{
	struct pf_profile *profile = pairing->stage.sink->profile;

	uint64_t key = 2 * (uint64_t)*stack + preempted, known = pf_map_get(&pairing->stacks, key);
	if (known) {
		*stack = known;
		return NULL;
	}
	uint32_t leaf = pf_profile_intern_label(profile, preempted ? "[preempted]" : "[blocked]",
						PF_KIND_OFF_CPU);
	PF_TRY(pf_profile_add_leaf(profile, leaf, &pairing->scratch, stack));
	return pf_map_set(&pairing->stacks, key, *stack) ? NULL : pf_error_nomem();
}

/* Hands on a closed wait. */
static struct pf_error *emit(struct pf_wait_stage *pairing, struct pf_sample *sample)
{
	PF_TRY(add_leaf(pairing, &sample->stack, sample->type == PF_SAMPLE_PREEMPTED));
	sample->type = PF_SAMPLE_WAIT;
	sample->task = 0;
	return pf_stage_add(pairing->stage.next, sample);
}

/* Hands on the first @count waits of @waiter. */
static struct pf_error *flush(struct pf_wait_stage *pairing, struct waiter *waiter, size_t count)
{
	struct pf_quality *quality = &pairing->stage.sink->profile->quality;
	struct wait *waits = waiter->waits.items;
	for (size_t i = 0; i < count; i++) {
		struct pf_sample *sample = &waits[i].sample;
		const struct switch_stack *stack = &waits[i].stack;
		sample->stack = stack->id;
		sample->unnamed = stack->unnamed;
		sample->truncated = stack->truncated;
		sample->stitched = stack->stitched;
		if (!stack->is_known)
			sample->truncated = pf_quality_cause(
				quality, PF_FLAW_TRUNCATED, NULL,
				"the start of the wait was not sampled",
				pf_remedy_text(PF_REMEDY_LOSE_NO_SWITCHES, quality->maker));
		PF_TRY(emit(pairing, sample));
	}
	waiter->waits.len -= count;
	if (count)
		memmove(waits, waits + count, waiter->waits.len * sizeof(*waits));
	return NULL;
}

/* The thread has run, so the record that ended its wait is lost. */
static void drop_open_wait(struct pf_wait_stage *pairing, struct waiter *waiter)
{
	if (open_wait(waiter)) {
		waiter->waits.len--;
		pairing->unpaired++;
	}
}

static struct pf_error *begin_wait(struct pf_wait_stage *pairing, const struct pf_sample *sample)
{
	struct waiter *waiter = get_waiter(pairing, sample->task);
	if (!waiter)
		return pf_error_nomem();
	struct wait wait = { *sample, waiter->next, true };
	drop_open_wait(pairing, waiter);
	waiter->next = (struct switch_stack){ 0 };
	return pf_array_push(&waiter->waits, wait) ? NULL : pf_error_nomem();
}

static void close_wait(struct wait *wait, uint64_t time)
{
	wait->is_open = false;
	wait->sample.tally.weight = time - pf_min(time, (uint64_t)wait->sample.time);
}

static struct pf_error *end_wait(struct pf_wait_stage *pairing, const struct pf_sample *sample)
{
	struct waiter *waiter = pf_map_get_pointer(&pairing->waiters, sample->task);
	struct wait *wait = open_wait(waiter);
	if (waiter)
		waiter->next = (struct switch_stack){ 0 };
	if (!wait)
		return NULL;
	pairing->paired++;
	close_wait(wait, sample->time);
	bool is_done = wait->stack.is_known || waiter->waits.len == MAX_QUEUED;
	return is_done ? flush(pairing, waiter, waiter->waits.len) : NULL;
}

/* A thread's last switch begins no wait. */
static struct pf_error *forget(struct pf_wait_stage *pairing, uint32_t task)
{
	struct waiter *waiter = pf_map_get_pointer(&pairing->waiters, task);
	if (!waiter)
		return NULL;
	drop_open_wait(pairing, waiter);
	PF_TRY(flush(pairing, waiter, waiter->waits.len));
	pf_map_remove(&pairing->waiters, task);
	waiter_destroy(waiter);
	return NULL;
}

static struct pf_error *take_stack(struct pf_wait_stage *pairing, const struct pf_sample *sample)
{
	struct switch_stack stack = { sample->stack, sample->truncated, sample->unnamed,
				      sample->stitched, true };
	struct waiter *waiter = get_waiter(pairing, sample->task);
	if (!waiter)
		return pf_error_nomem();
	for (size_t i = 0; i < waiter->waits.len; i++) {
		struct wait *wait = &waiter->waits.items[i];
		if (!wait->stack.is_known && wait->sample.time >= sample->time) {
			wait->stack = stack;
			return flush(pairing, waiter, i + !wait->is_open);
		}
	}
	waiter->next = stack;
	return NULL;
}

static struct pf_error *waits_add(struct pf_stage *stage, struct pf_sample *sample)
{
	struct pf_wait_stage *pairing = (struct pf_wait_stage *)stage;
	switch (sample->type) {
	case PF_SAMPLE_WAIT:
		return emit(pairing, sample);
	case PF_SAMPLE_SWITCH_STACK:
		return take_stack(pairing, sample);
	case PF_SAMPLE_BLOCKED:
	case PF_SAMPLE_PREEMPTED:
		return begin_wait(pairing, sample);
	case PF_SAMPLE_RESUMED:
		return end_wait(pairing, sample);
	case PF_SAMPLE_EXITED:
		return forget(pairing, sample->task);
	default:
		return pf_stage_add(stage->next, sample);
	}
}

static int compare_waiters(const void *left, const void *right)
{
	return PF_COMPARE((*(struct waiter *const *)left)->task,
			  (*(struct waiter *const *)right)->task);
}

static struct pf_error *waits_finish(struct pf_stage *stage)
{
	struct pf_wait_stage *pairing = (struct pf_wait_stage *)stage;
	struct pf_quality *quality = &stage->sink->profile->quality;
	size_t count = pairing->waiters.len;
	PF_AUTO_FREE struct waiter **waiters = calloc(count + 1, sizeof(struct waiter *));
	if (!waiters)
		return pf_error_nomem();
	for (size_t i = 0, at = 0; i < count; i++)
		waiters[i] = pf_map_next_pointer(&pairing->waiters, &at);
	qsort(waiters, count, sizeof(struct waiter *), compare_waiters);
	for (size_t i = 0; i < count; i++) {
		struct wait *wait = open_wait(waiters[i]);
		if (wait)
			close_wait(wait, pairing->end_time);
		PF_TRY(flush(pairing, waiters[i], waiters[i]->waits.len));
	}
	pf_quality_count(
		quality,
		pf_quality_cause(quality, PF_FLAW_LOST, NULL, "the end of a wait was not recorded",
				 pf_remedy_text(PF_REMEDY_LOSE_NO_SWITCHES, quality->maker)),
		pairing->unpaired);
	return NULL;
}

const struct pf_stage_type pf_wait_stage = { sizeof(struct pf_wait_stage), waits_add, waits_finish,
					     waits_deinit };
