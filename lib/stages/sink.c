/* Putting the chain of stages together from the options, and taking it apart. */
#include "stages/sink.h"

#include "base/opts.h"

struct pf_stage *pf_sink_prepend(struct pf_sink *sink, const struct pf_stage_type *type)
{
	struct pf_stage *stage = calloc(1, type->size);
	if (!stage)
		return NULL;
	*stage = (struct pf_stage){ type, sink->first, sink };
	return sink->first = stage;
}

struct pf_error *pf_sink_init(struct pf_sink *sink, const struct pf_reader_opts *opts,
			      struct pf_diag *diag, struct pf_sink_goal goal)
{
	*sink = (struct pf_sink){
		.opts = opts,
		.diag = diag,
		.goal = goal,
		.by_samples = opts->weight && strcmp(opts->weight, "samples") == 0,
		.choice.lead = PF_NO_EVENT,
	};
	PF_TRY(pf_profile_create(&sink->profile));
	sink->profile->jobs = pf_opts_jobs(opts->jobs);
	const struct pf_stage_type *chain[] = {
		&pf_choose_stage,
		goal.is_saving ? NULL : &pf_label_stage,
		pf_filter_reshapes(opts->filter) ? &pf_reshape_stage : NULL,
		goal.visit ? &pf_visit_stage : &pf_sum_stage,
	};
	for (size_t i = PF_ARRAY_SIZE(chain); i--;)
		if (chain[i] && !pf_sink_prepend(sink, chain[i]))
			return pf_error_nomem();
	return NULL;
}

void pf_sink_deinit(struct pf_sink *sink)
{
	while (sink->first) {
		struct pf_stage *stage = sink->first;
		sink->first = stage->next;
		if (stage->type->deinit)
			stage->type->deinit(stage);
		free(stage);
	}
	pf_profile_destroy(sink->profile);
	pf_error_destroy(sink->choice.failure);
	pf_ids_deinit(&sink->choice.comms);
	free(sink->choice.times.items);
}

struct pf_error *pf_sink_add_frames(struct pf_sink *sink, struct pf_sample *sample,
				    const uint32_t *frames, size_t depth)
{
	PF_TRY(pf_profile_add_stack(sink->profile, frames, depth, &sample->stack));
	return pf_sink_add(sink, sample);
}
