/*
 * A job that runs, as often as it is started, beside its owner. Where there is to be no thread, or
 * none can be had, it runs when the owner waits for it. Between a start and the next wait the job
 * has its data to itself.
 */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* Zero it, and set the first three. */
struct pf_worker {
	struct pf_error *(*job)(void *context);
	void *context;
	bool may_thread;

	bool has_thread, busy, stopping;
	struct pf_error *result;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
};

/* The last start must have been waited for. */
void pf_worker_start(struct pf_worker *worker);
/* Returns the job's error. Does nothing if it has not been started. */
struct pf_error *pf_worker_wait(struct pf_worker *worker);
/* Lets a running job end, and drops its error. */
void pf_worker_deinit(struct pf_worker *worker);
