/*
 * A pool of threads that run jobs. Its owner counts as one of them: it runs jobs while it waits,
 * and all of them if no other thread is allowed or can be had. Threads start when there is work for
 * them.
 */
#pragma once

#include "base/util.h"

#include <pthread.h>
#include <stdatomic.h>

enum pf_job_state { PF_JOB_IDLE, PF_JOB_QUEUED, PF_JOB_RUNNING, PF_JOB_DONE };

/* Jobs of one rank run in the order of their coming, and the lower ranks first. */
enum pf_job_rank {
	PF_RANK_FEED, /* Others wait for what it makes. */
	PF_RANK_LOAD, /* It may take long, so the owner leaves it to the others while it can. */
	PF_RANK_PLAIN,
	PF_RANK_COUNT,
};

/* Zero it, and set the first three. From its submission until it is done it has its data alone. */
struct pf_job {
	/* @thread is 0 for the owner's, and below the pool's size. */
	void (*run)(void *context, unsigned int thread);
	void *context;
	enum pf_job_rank rank;
	_Atomic(enum pf_job_state) state;
	struct pf_job *next;
};

struct pf_pool;

/* @size counts the owner. NULL without memory. */
struct pf_pool *pf_pool_create(unsigned int size);
/* Lets the running jobs end, and runs no more. Waiting for a job is then at an end too. */
void pf_pool_stop(struct pf_pool *pool);
void pf_pool_destroy(struct pf_pool *pool);

/* Queues a job that is not queued or running. Any thread may call it. */
void pf_pool_submit(struct pf_pool *pool, struct pf_job *job);
/* The same, but only if the job has never been submitted. */
void pf_pool_submit_once(struct pf_pool *pool, struct pf_job *job);
/* For the owner: runs one queued job that is not a load. False if there is none. */
bool pf_pool_help(struct pf_pool *pool);
/* For the owner: returns when @job is done or idle, and runs it or other jobs meanwhile. */
void pf_pool_wait(struct pf_pool *pool, struct pf_job *job);

static inline bool pf_job_is_done(const struct pf_job *job)
{
	return atomic_load_explicit(&job->state, memory_order_acquire) == PF_JOB_DONE;
}
