/*
 * One pass that gives a profile for each event: all are read into one sample table, and dealt out.
 */
#include "input/reader.h"

struct dealing {
	struct pf_reader *reader;
	PF_ARRAY(struct pf_profile *) profiles;
};

static void dealing_deinit(struct dealing *dealing)
{
	for (size_t i = 0; i < dealing->profiles.len; i++)
		pf_profile_destroy(dealing->profiles.items[i]);
	free(dealing->profiles.items);
}

/* The first event with samples that is @index itself or, on a hybrid CPU, its twin. */
static uint32_t first_twin(const struct pf_events *events, uint32_t index)
{
	for (uint32_t i = 0; events->items[index].pmu && i < index; i++)
		if (events->items[i].total.count &&
		    pf_event_is_twin(&events->items[i], &events->items[index]))
			return i;
	return index;
}

static bool has_same_event(const struct pf_profile *a, const struct pf_profile *b)
{
	return strcmp(pf_profile_string(a, a->event), pf_profile_string(b, b->event)) == 0 &&
	       strcmp(pf_profile_string(a, a->unit), pf_profile_string(b, b->unit)) == 0;
}

/*
 * The first @earlier profiles are of other parts of the input, and @profile may join one of them.
 */
static struct pf_error *keep(struct dealing *dealing, size_t earlier,
			     const struct pf_profile *profile)
{
	size_t at = 0;
	while (at < earlier && !has_same_event(dealing->profiles.items[at], profile))
		at++;
	if (at == earlier) {
		at = dealing->profiles.len;
		if (!pf_array_push(&dealing->profiles, NULL))
			return pf_error_nomem();
		PF_TRY(pf_profile_create(&dealing->profiles.items[at]));
	}
	return pf_profile_merge(dealing->profiles.items[at], profile);
}

/*
 * Makes the sums and the quality of @profile those of the events whose entry in @groups is @group.
 */
static struct pf_error *sum_group(struct pf_profile *profile, const struct pf_samples *samples,
				  const uint32_t *groups, uint32_t group)
{
	PF_AUTO_BUF struct pf_buf names = { 0 };
	pf_profile_reset(profile);
	for (uint32_t i = group; i < profile->events.len; i++) {
		const struct pf_event *event = &profile->events.items[i];
		if (groups[i] != group || !event->total.count)
			continue;
		pf_buf_printf(&names, "%s%s", names.len ? ", " : "", event->name);
		profile->unit = pf_intern_add_string(&profile->strings, event->unit);
		profile->quality.read += event->total.count;
		pf_sink_count_lost(profile, event->lost);
	}
	profile->event = pf_intern_add_string(&profile->strings, names.data);
	for (size_t row = 0; row < samples->len; row++) {
		if (groups[pf_samples_value(samples, PF_COLUMN_EVENT, row)] != group)
			continue;
		struct pf_sample sample = pf_samples_get(samples, row);
		pf_sink_account(profile, &sample);
		PF_TRY(pf_profile_add(profile, &profile->now, sample.stack, sample.tally,
				      sample.decimals));
	}
	return names.failed ? pf_error_nomem() : NULL;
}

static struct pf_error *deal_part(void *context, struct pf_sink *sink)
{
	struct dealing *dealing = context;
	struct pf_profile *profile = sink->profile;
	size_t earlier = dealing->profiles.len, count = 0;
	PF_TRY(pf_reader_read_part(dealing->reader, sink));
	PF_CLEANUP(pf_samples_deinit) struct pf_samples samples = profile->samples;
	profile->samples = (struct pf_samples){ 0 };
	PF_AUTO_FREE uint32_t *groups = calloc(profile->events.len, sizeof(*groups));
	if (!groups)
		return pf_error_nomem();
	for (uint32_t i = 0; i < profile->events.len; i++) {
		groups[i] = first_twin(&profile->events, i);
		count += groups[i] == i && profile->events.items[i].total.count;
	}
	if (count == 1 && !earlier)
		return pf_array_push(&dealing->profiles, PF_TAKE(sink->profile)) ? NULL :
										   pf_error_nomem();
	if (count == 1)
		return keep(dealing, earlier, profile);
	for (uint32_t i = 0; i < profile->events.len; i++) {
		if (groups[i] != i || !profile->events.items[i].total.count)
			continue;
		PF_TRY(sum_group(profile, &samples, groups, i));
		if (profile->now.total.count)
			PF_TRY(keep(dealing, earlier, profile));
	}
	return NULL;
}

struct pf_error *pf_reader_read_events(struct pf_reader *reader, struct pf_profile ***ret)
{
	PF_CLEANUP(dealing_deinit) struct dealing dealing = { reader };
	if (!pf_array_extend(&dealing.profiles, 1))
		return pf_error_nomem();
	if (reader->opts.event) {
		PF_TRY(pf_reader_read(reader, &dealing.profiles.items[0]));
	} else {
		dealing.profiles.len = 0;
		reader->opts.flags |= PF_READ_KEEP_SAMPLES;
		PF_TRY(pf_reader_run(reader, (struct pf_sink_goal){ .every_event = true },
				     deal_part, &dealing));
	}
	if (!pf_array_push(&dealing.profiles, NULL))
		return pf_error_nomem();
	*ret = PF_TAKE(dealing.profiles.items);
	dealing.profiles.len = 0;
	return NULL;
}
