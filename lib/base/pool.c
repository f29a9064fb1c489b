/*
 * One queue for each rank of job, under one lock. Jobs are large, so the lock is seldom fought for.
 */
#include "base/pool.h"

struct member {
	struct pf_pool *pool;
	pthread_t thread;
};

struct pf_pool {
	pthread_mutex_t lock;
	pthread_cond_t has_work, has_news; /* For the members, and for the owner. */
	struct pf_job *first[PF_RANK_COUNT], **end[PF_RANK_COUNT];
	unsigned int size, started; /* Both count the owner. */
	unsigned int idle, queued;
	bool is_stopping;
	struct member members[]; /* The owner's place is unused. */
};

struct pf_pool *pf_pool_create(unsigned int size)
{
	struct pf_pool *pool = malloc(sizeof(*pool) + size * sizeof(*pool->members));
	if (!pool)
		return NULL;
	*pool = (struct pf_pool){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
				  PTHREAD_COND_INITIALIZER, .size = size, .started = 1 };
	for (size_t rank = 0; rank < PF_RANK_COUNT; rank++)
		pool->end[rank] = &pool->first[rank];
	return pool;
}

void pf_pool_stop(struct pf_pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->is_stopping = true;
	pthread_cond_broadcast(&pool->has_work);
	pthread_mutex_unlock(&pool->lock);
	while (pool->started > 1)
		pthread_join(pool->members[--pool->started].thread, NULL);
}

void pf_pool_destroy(struct pf_pool *pool)
{
	if (!pool)
		return;
	pf_pool_stop(pool);
	pthread_cond_destroy(&pool->has_work);
	pthread_cond_destroy(&pool->has_news);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

/* Takes the job at @link off its queue and runs it. The lock is held before and after. */
static void run(struct pf_pool *pool, struct pf_job **link, unsigned int thread)
{
	struct pf_job *job = *link;
	*link = job->next;
	if (!*link)
		pool->end[job->rank] = link;
	pool->queued--;
	job->state = PF_JOB_RUNNING;
	pthread_mutex_unlock(&pool->lock);
	job->run(job->context, thread);
	pthread_mutex_lock(&pool->lock);
	job->state = PF_JOB_DONE;
	pthread_cond_signal(&pool->has_news);
}

static bool run_next(struct pf_pool *pool, bool takes_loads, unsigned int thread)
{
	for (size_t rank = 0; rank < PF_RANK_COUNT; rank++) {
		if (pool->first[rank] && (takes_loads || rank != PF_RANK_LOAD)) {
			run(pool, &pool->first[rank], thread);
			return true;
		}
	}
	return false;
}

static void *serve(void *context)
{
	struct member *member = context;
	struct pf_pool *pool = member->pool;
	pthread_mutex_lock(&pool->lock);
	while (!pool->is_stopping) {
		if (run_next(pool, true, member - pool->members))
			continue;
		pool->idle++;
		pthread_cond_wait(&pool->has_work, &pool->lock);
		pool->idle--;
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static void add_member(struct pf_pool *pool)
{
	struct member *member = &pool->members[pool->started];
	member->pool = pool;
	if (pthread_create(&member->thread, NULL, serve, member) == 0)
		pool->started++;
	else
		pool->size = pool->started;
}

void pf_pool_submit(struct pf_pool *pool, struct pf_job *job)
{
	pthread_mutex_lock(&pool->lock);
	job->state = PF_JOB_QUEUED;
	job->next = NULL;
	*pool->end[job->rank] = job;
	pool->end[job->rank] = &job->next;
	if (++pool->queued > pool->idle && !pool->is_stopping && pool->started < pool->size)
		add_member(pool);
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->has_work);
}

void pf_pool_submit_once(struct pf_pool *pool, struct pf_job *job)
{
	enum pf_job_state idle = PF_JOB_IDLE;
	if (job->state == PF_JOB_IDLE &&
	    atomic_compare_exchange_strong(&job->state, &idle, PF_JOB_QUEUED))
		pf_pool_submit(pool, job);
}

bool pf_pool_help(struct pf_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	bool helped = run_next(pool, false, 0);
	pthread_mutex_unlock(&pool->lock);
	return helped;
}

void pf_pool_wait(struct pf_pool *pool, struct pf_job *job)
{
	pthread_mutex_lock(&pool->lock);
	while (!pool->is_stopping && job->state != PF_JOB_DONE && job->state != PF_JOB_IDLE) {
		struct pf_job **link = &pool->first[job->rank];
		while (job->state == PF_JOB_QUEUED && *link && *link != job)
			link = &(*link)->next;
		if (*link == job)
			run(pool, link, 0);
		else if (!run_next(pool, job->rank == PF_RANK_LOAD, 0))
			pthread_cond_wait(&pool->has_news, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
}
