/*
 * The calling thread fills and commits, and is a worker whenever it can do neither. A batch whose
 * names wait for symbols to load holds up the commits but not the workers, until the batches behind
 * it take too much memory.
 *
 * The kernel takes as long to list its symbols as we take for 100,000 samples, and nearly every
 * batch has a few samples in it. So where order does not matter, the first of those are postponed.
 * That is decided by counts alone, and so does not depend on timing.
 */
#include "resolve/pipeline.h"

/* They may take this much, and one part in so many of the records that they stand for. */
#define RESOLVED_SIZE ((size_t)3 << 20)
#define RESOLVED_SHARE 16
#define MOST_POSTPONED 4096

struct pf_pipeline_slot {
	struct pf_job job;
	struct pf_pipeline *pipeline;
	struct pf_pipeline_slot *next;
	struct pf_batch batch;
	struct pf_batch_stacks stacks;
	struct pf_block *spent;
	size_t size;	     /* Once it is resolved. */
	struct pf_job *load; /* That its names were last seen to wait for. */
};

static void resolve_slot(void *context, unsigned int index)
{
	struct pf_pipeline_slot *slot = context;
	struct pf_pipeline_thread *thread = &slot->pipeline->threads[index];
	uint64_t start = pf_clock_now();
	pf_batch_stacks_find(&slot->stacks, &slot->batch, &thread->worker, &thread->scratch,
			     &slot->pipeline->known);
	thread->busy_ns += pf_clock_now() - start;
}

static struct pf_error *begin_slot(struct pf_pipeline *pipeline)
{
	struct pf_pipeline_slot *slot = pipeline->unused ?: calloc(1, sizeof(*slot));
	pipeline->filling = slot;
	if (!slot)
		return pf_error_nomem();
	pipeline->unused_count -= slot == pipeline->unused;
	pipeline->unused = PF_TAKE(slot->next);
	slot->job = (struct pf_job){ resolve_slot, slot, PF_RANK_PLAIN };
	slot->pipeline = pipeline;
	slot->load = NULL;
	pipeline->intake->batch = &slot->batch;
	return NULL;
}

struct pf_error *pf_pipeline_init(struct pf_pipeline *pipeline,
				  const struct pf_resolve_context *context,
				  struct pf_intake *intake, struct pf_perfdata *data,
				  struct pf_stray_sites *strays)
{
	*pipeline = (struct pf_pipeline){ context,
					  intake,
					  data,
					  calloc(context->jobs, sizeof(*pipeline->threads)),
					  { &intake->sink->profile->stacks } };
	if (!pipeline->threads || !(pipeline->postponed = calloc(1, sizeof(*pipeline->postponed))))
		return pf_error_nomem();
	for (unsigned int i = 0; i < context->jobs; i++)
		pipeline->threads[i].worker = (struct pf_worker){
			context, i, intake->kernel_module, strays, { context->catalog }
		};
	intake->sink->profile->stacks.is_shared = context->jobs > 1;
	return begin_slot(pipeline);
}

static void destroy_slots(struct pf_pipeline *pipeline, struct pf_pipeline_slot *slot)
{
	while (slot) {
		struct pf_pipeline_slot *next = slot->next;
		pf_batch_deinit(&slot->batch, &pipeline->intake->tasks);
		pf_batch_stacks_deinit(&slot->stacks);
		free(slot);
		slot = next;
	}
}

void pf_pipeline_deinit(struct pf_pipeline *pipeline)
{
	if (!pipeline->threads)
		return;
	destroy_slots(pipeline, pipeline->filling);
	destroy_slots(pipeline, pipeline->postponed);
	destroy_slots(pipeline, pipeline->unused);
	destroy_slots(pipeline, pipeline->first);
	for (unsigned int i = 0; i < pipeline->context->jobs; i++) {
		pf_worker_deinit(&pipeline->threads[i].worker);
		pf_ids_deinit(&pipeline->threads[i].scratch);
	}
	free(pipeline->threads);
	pf_chain_cache_deinit(&pipeline->known.chains);
	pf_intern_unshare(&pipeline->intake->sink->profile->stacks);
}

/* Takes note of the batches that the workers have finished, as far as they are in order. */
static void collect(struct pf_pipeline *pipeline)
{
	struct pf_pipeline_slot *slot;
	while ((slot = pipeline->unresolved) && pf_job_is_done(&slot->job)) {
		pf_perfdata_release(pipeline->data, PF_TAKE(slot->spent));
		slot->size = pf_batch_size(&slot->batch) + pf_batch_stacks_size(&slot->stacks);
		pipeline->resolved_size += slot->size;
		pipeline->resolved_input += slot->batch.record_bytes;
		pipeline->unresolved = slot->next;
		pipeline->unresolved_count--;
	}
}

/* Whether samples of the oldest batch may be postponed. */
static bool may_postpone(const struct pf_pipeline *pipeline)
{
	return pipeline->postponed && !pipeline->first->batch.has_leaves &&
	       pf_sink_takes_any_order(pipeline->intake->sink);
}

/* Makes the postponed samples the oldest batch, if there are at least @count of them. */
static void resume_postponed(struct pf_pipeline *pipeline, size_t count)
{
	if (!pipeline->postponed || pipeline->postponed->batch.samples.len < count)
		return;
	pipeline->postponed->next = pipeline->first;
	if (!pipeline->first)
		pipeline->last = pipeline->postponed;
	pipeline->first = PF_TAKE(pipeline->postponed);
}

static struct pf_error *commit_first(struct pf_pipeline *pipeline)
{
	struct pf_pipeline_slot *slot = pipeline->first;
	uint64_t start = pf_clock_now();
	if (pipeline->context->diag->nomem)
		return pf_error_nomem();
	struct pf_commit commit = { pipeline->context->catalog, &pipeline->known.chains,
				    &pipeline->threads->scratch, pipeline->intake->sink };
	if (may_postpone(pipeline)) {
		commit.later_batch = &pipeline->postponed->batch;
		commit.later_stacks = &pipeline->postponed->stacks;
	}
	PF_TRY(pf_batch_commit(&slot->stacks, &slot->batch, &commit));
	pipeline->resolved_input -= slot->batch.record_bytes;
	pf_batch_clear(&slot->batch, &pipeline->intake->tasks);
	pipeline->first = PF_TAKE(slot->next);
	pipeline->resolved_size -= slot->size;
	/*
	 * After a long load many batches come free at once, and the profile can use their memory.
	 */
	if (pipeline->unused_count > 2 * (size_t)pipeline->context->jobs) {
		destroy_slots(pipeline, slot);
	} else {
		slot->next = pipeline->unused;
		pipeline->unused = slot;
		pipeline->unused_count++;
	}
	resume_postponed(pipeline, MOST_POSTPONED);
	pipeline->commit_ns += pf_clock_now() - start;
	return NULL;
}

/* Whether the oldest batch, which the workers have finished, has all its names. */
static bool is_named(struct pf_pipeline *pipeline, bool may_wait)
{
	struct pf_pipeline_slot *slot = pipeline->first;
	struct pf_pipeline_thread *own = pipeline->threads;
	if (slot->load && !pf_job_is_done(slot->load))
		return false;
	uint64_t start = pf_clock_now();
	unsigned int how = (may_wait ? PF_NAME_MAY_WAIT : 0) |
			   (may_postpone(pipeline) ? PF_NAME_BUT_KERNEL : 0);
	bool is_whole = pf_batch_stacks_name(&slot->stacks, &own->worker, how, &slot->load);
	own->busy_ns += pf_clock_now() - start;
	return is_whole;
}

static bool has_reached(const struct pf_pipeline *pipeline, enum pf_pipeline_goal goal)
{
	size_t jobs = pipeline->context->jobs;
	if (jobs == 1 || goal == PF_PIPELINE_DRAINED)
		return false;
	return pipeline->unresolved_count < (goal == PF_PIPELINE_ROOM ? 2 * jobs : 1) &&
	       pipeline->resolved_size < RESOLVED_SIZE + pipeline->resolved_input / RESOLVED_SHARE;
}

static struct pf_error *catch_up(struct pf_pipeline *pipeline, enum pf_pipeline_goal goal)
{
	const struct pf_resolve_context *context = pipeline->context;
	for (bool may_wait = false; pipeline->first && !pipeline->intake->sink->stopped;) {
		collect(pipeline);
		bool is_resolved = pipeline->first != pipeline->unresolved;
		if (is_resolved && is_named(pipeline, may_wait)) {
			PF_TRY(commit_first(pipeline));
			may_wait = false;
			/* A long row of commits would leave the workers without batches. */
			if (pipeline->unresolved_count < context->jobs &&
			    has_reached(pipeline, goal))
				break;
		} else if (has_reached(pipeline, goal)) {
			break;
		} else if (pf_pool_help(context->pool)) {
			continue;
		} else if (pipeline->unresolved) {
			pf_pool_wait(context->pool, &pipeline->unresolved->job);
		} else if (is_resolved && pipeline->first->load) {
			pf_pool_wait(context->pool, pipeline->first->load);
		} else {
			may_wait = true;
		}
	}
	/* Whoever drains is about to change something that the workers read. */
	if (pipeline->intake->sink->stopped)
		pf_pool_stop(context->pool);
	return NULL;
}

struct pf_error *pf_pipeline_submit(struct pf_pipeline *pipeline, struct pf_block *spent,
				    enum pf_pipeline_goal goal)
{
	struct pf_pipeline_slot *slot = pipeline->filling;
	if (slot->batch.samples.len || spent) {
		slot->spent = spent;
		pf_batch_close(&slot->batch, &pipeline->intake->tasks);
		if (pipeline->first)
			pipeline->last->next = slot;
		else
			pipeline->first = slot;
		pipeline->last = slot;
		pipeline->unresolved = pipeline->unresolved ?: slot;
		pipeline->unresolved_count++;
		pf_pool_submit(pipeline->context->pool, &slot->job);
		PF_TRY(begin_slot(pipeline));
	}
	PF_TRY(catch_up(pipeline, goal));
	if (goal != PF_PIPELINE_DRAINED)
		return NULL;
	resume_postponed(pipeline, 1);
	return catch_up(pipeline, goal);
}
