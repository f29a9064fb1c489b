/* The two ends of the chain: samples go into the profile's sums, or to a visitor. */
#include "stages/sink.h"

#define FIRST_BIN_NS 1000000

static void add_activity(struct pf_activity *activity, uint64_t elapsed, uint64_t weight)
{
	if (pf_unlikely(!activity->bin_ns))
		activity->bin_ns = FIRST_BIN_NS;
	while (pf_unlikely(elapsed / PF_ACTIVITY_BINS >= activity->bin_ns)) {
		uint64_t *bins = activity->weight;
		for (size_t i = 0; i < PF_ACTIVITY_BINS; i++)
			bins[i] = i < PF_ACTIVITY_BINS / 2 ? bins[2 * i] + bins[2 * i + 1] : 0;
		activity->bin_ns *= 2;
	}
	activity->weight[elapsed / activity->bin_ns] += weight;
	activity->duration = pf_max(activity->duration, elapsed);
}

void pf_sink_account(struct pf_profile *profile, const struct pf_sample *sample)
{
	struct pf_quality *quality = &profile->quality;
	quality->counted += sample->tally.count;
	quality->stitched += sample->stitched ? sample->tally.count : 0;
	if (sample->truncated | sample->unnamed) {
		pf_quality_count(quality, sample->truncated, sample->tally.count);
		pf_quality_count(quality, sample->unnamed, sample->tally.count);
	}
	if (sample->time != PF_ABSENT)
		add_activity(&profile->activity, pf_profile_elapsed(profile, sample->time),
			     sample->tally.weight);
}

static struct pf_error *sum_add(struct pf_stage *stage, struct pf_sample *sample)
{
	const struct pf_sink *sink = stage->sink;
	struct pf_profile *profile = sink->profile;
	pf_sink_account(profile, sample);
	PF_TRY(pf_profile_add(profile, &profile->now, sample->stack, sample->tally,
			      sample->decimals));
	if (profile->is_diff)
		return pf_profile_add(profile, &profile->before, sample->stack,
				      (struct pf_tally){ sample->tally.count, sample->before },
				      sample->decimals);
	if (pf_sink_flag(sink, PF_READ_KEEP_SAMPLES) && !pf_samples_add(&profile->samples, sample))
		return pf_error_nomem();
	return pf_sink_flag(sink, PF_READ_KEEP_ORDER) ?
		       pf_profile_add_run(profile, sample->stack, sample->tally, sample->decimals) :
		       NULL;
}

static struct pf_error *visit_add(struct pf_stage *stage, struct pf_sample *sample)
{
	struct pf_sink *sink = stage->sink;
	if (sink->stopped)
		return NULL;
	pf_sink_account(sink->profile, sample);
	sample->profile = sink->profile;
	sink->stopped = !sink->goal.visit(sink->goal.context, sample);
	return NULL;
}

const struct pf_stage_type pf_sum_stage = { sizeof(struct pf_stage), sum_add };
const struct pf_stage_type pf_visit_stage = { sizeof(struct pf_stage), visit_add };
