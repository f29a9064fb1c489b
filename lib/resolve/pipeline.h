/*
 * The batches that are under way: they go to the workers as they fill, and are committed in order.
 */
#pragma once

#include "perfdata/perfdata.h"
#include "resolve/stacks.h"

struct pf_pipeline_slot;

struct pf_pipeline_thread {
	struct pf_worker worker;
	struct pf_ids scratch;
	uint64_t busy_ns;
	PF_GAP(gap);
};

struct pf_pipeline {
	const struct pf_resolve_context *context;
	struct pf_intake *intake;
	struct pf_perfdata *data;
	struct pf_pipeline_thread *threads;
	struct pf_known_stacks known;
	PF_GAP(gap); /* The workers read what is above. */
	struct pf_pipeline_slot *filling, *unused;
	/* From the oldest on. Those from unresolved on may still be with the workers. */
	struct pf_pipeline_slot *first, *unresolved, *last;
	struct pf_pipeline_slot *postponed; /* Is in neither list. NULL once it has had its turn. */
	size_t unused_count, unresolved_count, resolved_size, resolved_input;
	uint64_t commit_ns;
};

/*
 * Gives @intake its first batch. It needs its deinit even after an error, once the pool has
 * stopped.
 */
struct pf_error *pf_pipeline_init(struct pf_pipeline *pipeline,
				  const struct pf_resolve_context *context,
				  struct pf_intake *intake, struct pf_perfdata *data,
				  struct pf_stray_sites *strays);
void pf_pipeline_deinit(struct pf_pipeline *pipeline);

enum pf_pipeline_goal {
	PF_PIPELINE_ROOM,    /* There is room for another batch. */
	PF_PIPELINE_SETTLED, /* No worker has a batch. */
	PF_PIPELINE_DRAINED, /* All batches are committed. */
};

/*
 * Sends the intake's batch to the workers, and gives it an empty one. The blocks @spent are
 * released when the workers are done with it. Then commits what is ready, and works until @goal.
 */
struct pf_error *pf_pipeline_submit(struct pf_pipeline *pipeline, struct pf_block *spent,
				    enum pf_pipeline_goal goal);
