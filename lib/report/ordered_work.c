/* The caller is one of the workers, and whichever finishes the oldest item takes the results. */
#include "report/ordered_work.h"

#include <pthread.h>

struct slot {
	void *result;
	struct pf_error *failure;
	bool ready;
};

struct run {
	const struct pf_ordered_work *pipeline;
	pthread_mutex_t lock;
	pthread_cond_t advanced;
	struct slot *slots; /* By index, modulo window. */
	size_t window, started, taken;
	struct pf_error *failure;
};

/* Holds the lock, except while taking. The oldest slot is then empty, which keeps others out. */
static void take_ready(struct run *run)
{
	const struct pf_ordered_work *pipeline = run->pipeline;
	while (!run->failure && run->slots[run->taken % run->window].ready) {
		struct slot slot = run->slots[run->taken % run->window];
		run->slots[run->taken % run->window] = (struct slot){ 0 };
		pthread_mutex_unlock(&run->lock);
		if (!slot.failure)
			slot.failure = pipeline->take(pipeline->context, slot.result);
		pipeline->release(slot.result);
		pthread_mutex_lock(&run->lock);
		run->failure = slot.failure;
		run->taken++;
		pthread_cond_broadcast(&run->advanced);
	}
}

static void *serve(void *context)
{
	struct run *run = context;
	const struct pf_ordered_work *pipeline = run->pipeline;
	pthread_mutex_lock(&run->lock);
	while (!run->failure && run->started < pipeline->count) {
		if (run->started - run->taken == run->window) {
			pthread_cond_wait(&run->advanced, &run->lock);
			continue;
		}
		size_t index = run->started++;
		struct slot slot = { .ready = true };
		pthread_mutex_unlock(&run->lock);
		slot.failure = pipeline->work(pipeline->context, index, &slot.result);
		pthread_mutex_lock(&run->lock);
		run->slots[index % run->window] = slot;
		take_ready(run);
	}
	pthread_mutex_unlock(&run->lock);
	return NULL;
}

struct pf_error *pf_ordered_work_run(const struct pf_ordered_work *pipeline)
{
	size_t jobs = pf_max(pf_min(pipeline->jobs, pipeline->count), 1), others = 0;
	PF_AUTO_FREE struct slot *slots = calloc(jobs * PF_ORDERED_WORK_AHEAD, sizeof(*slots));
	PF_AUTO_FREE pthread_t *threads = calloc(jobs, sizeof(*threads));
	if (!slots || !threads)
		return pf_error_nomem();
	struct run run = { pipeline, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, slots,
			   jobs * PF_ORDERED_WORK_AHEAD };
	/* Fewer threads than were asked for do the same work. */
	while (others + 1 < jobs && pthread_create(&threads[others], NULL, serve, &run) == 0)
		others++;
	serve(&run);
	while (others)
		pthread_join(threads[--others], NULL);
	for (size_t i = 0; i < run.window; i++) {
		pipeline->release(slots[i].result);
		pf_error_destroy(slots[i].failure);
	}
	pthread_cond_destroy(&run.advanced);
	pthread_mutex_destroy(&run.lock);
	return run.failure;
}
