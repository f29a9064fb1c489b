/* One thread for each worker, made at the first start. */
#include "base/worker.h"

static void *serve(void *context)
{
	struct pf_worker *worker = context;
	pthread_mutex_lock(&worker->lock);
	while (!worker->stopping) {
		if (!worker->busy) {
			pthread_cond_wait(&worker->changed, &worker->lock);
			continue;
		}
		pthread_mutex_unlock(&worker->lock);
		struct pf_error *result = worker->job(worker->context);
		pthread_mutex_lock(&worker->lock);
		worker->result = result;
		worker->busy = false;
		pthread_cond_signal(&worker->changed);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

/* Sets a flag that the thread waits on. */
static void signal_thread(struct pf_worker *worker, bool *flag)
{
	pthread_mutex_lock(&worker->lock);
	*flag = true;
	pthread_mutex_unlock(&worker->lock);
	pthread_cond_signal(&worker->changed);
}

void pf_worker_start(struct pf_worker *worker)
{
	if (worker->has_thread) {
		signal_thread(worker, &worker->busy);
		return;
	}
	worker->busy = true;
	if (!worker->may_thread)
		return;
	worker->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	worker->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	worker->has_thread = worker->may_thread =
		pthread_create(&worker->thread, NULL, serve, worker) == 0;
}

struct pf_error *pf_worker_wait(struct pf_worker *worker)
{
	if (!worker->has_thread) {
		bool due = worker->busy;
		worker->busy = false;
		return due ? worker->job(worker->context) : NULL;
	}
	pthread_mutex_lock(&worker->lock);
	while (worker->busy)
		pthread_cond_wait(&worker->changed, &worker->lock);
	pthread_mutex_unlock(&worker->lock);
	return PF_TAKE(worker->result);
}

void pf_worker_deinit(struct pf_worker *worker)
{
	if (!worker->has_thread)
		return;
	signal_thread(worker, &worker->stopping);
	pthread_join(worker->thread, NULL);
	pf_error_destroy(worker->result);
	pthread_cond_destroy(&worker->changed);
	pthread_mutex_destroy(&worker->lock);
}
