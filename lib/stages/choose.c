/* Which event is shown, and which of its samples pass the rules that need no stack. */
#include "base/limits.h"
#include "profile/rules.h"
#include "stages/sink.h"

enum { COMM_UNKNOWN, COMM_TAKEN, COMM_LEFT };

static bool is_chosen(const struct pf_sink *sink, uint32_t index)
{
	const struct pf_event *events = sink->profile->events.items;
	const char *wanted = sink->opts->event, *name = events[index].name;
	uint32_t lead = sink->choice.lead;
	if (wanted && *wanted && !wanted[strspn(wanted, "0123456789")])
		return strtoull(wanted, NULL, 10) == index;
	if (wanted)
		return strcmp(name, wanted) == 0 ||
		       (!sink->choice.exact && pf_event_matches(name, wanted));
	if (pf_sink_takes_every_event(sink))
		return true;
	return lead != PF_NO_EVENT &&
	       (index == lead || pf_event_is_twin(&events[index], &events[lead]));
}

/* With @afresh, what has been summed so far is dropped. */
static void choose_again(struct pf_sink *sink, bool afresh)
{
	struct pf_events *events = &sink->profile->events;
	if (afresh && !sink->goal.visit)
		pf_profile_reset(sink->profile);
	for (uint32_t i = 0; i < events->len; i++)
		events->items[i].chosen = is_chosen(sink, i);
}

struct pf_error *pf_sink_declare(struct pf_sink *sink, const char *name, const char *unit,
				 uint32_t *index)
{
	struct pf_intern *strings = &sink->profile->strings;
	struct pf_events *events = &sink->profile->events;
	if (events->len == PF_MAX_EVENTS)
		return pf_error_create("more than the limit of %zu events", PF_MAX_EVENTS);
	if (sink->by_samples && !unit)
		return pf_error_create("--weight samples: this input has only weights");
	struct pf_event event = { pf_intern_bytes(strings, pf_intern_add_string(strings, name)) };
	if (unit)
		event.unit = sink->by_samples ?
				     PF_UNIT_SAMPLES :
				     pf_intern_bytes(strings, pf_intern_add_string(strings, unit));
	pf_event_classify(&event, strings);
	if (!pf_array_push(events, event))
		return pf_error_nomem();
	*index = events->len - 1;
	events->items[*index].chosen = is_chosen(sink, *index);
	if (sink->opts->event && !sink->choice.exact && strcmp(name, sink->opts->event) == 0) {
		sink->choice.exact = true;
		choose_again(sink, true);
	}
	return NULL;
}

void pf_sink_lose(struct pf_sink *sink, uint32_t event, uint64_t samples)
{
	sink->profile->events.items[event].lost += samples;
}

static bool takes_the_lead(const struct pf_sink *sink, uint32_t event)
{
	return event < sink->choice.lead && !sink->opts->event &&
	       !pf_sink_takes_every_event(sink) && !sink->goal.totals_only;
}

bool pf_sink_would_switch(const struct pf_sink *sink, uint32_t event)
{
	return takes_the_lead(sink, event) && sink->first->type == &pf_choose_stage;
}

/* Ends the read with @err. */
static bool refuse(struct pf_sink *sink, struct pf_error *err)
{
	if (sink->choice.failure)
		pf_error_destroy(err);
	else
		sink->choice.failure = err;
	sink->stopped = true;
	return false;
}

/* Users copy a thread's name from the output as often as from the program, so both may match. */
static struct pf_error *match_comm(struct pf_sink *sink, const char *name, bool *ret)
{
	const struct pf_filter *filter = sink->opts->filter;
	PF_AUTO_FREE char *shown = strdup(name);
	if (!shown)
		return pf_error_nomem();
	for (char *space = shown; (space = strchr(space, ' '));)
		*space = '_';
	PF_TRY(pf_filter_matches(filter, PF_RULE_COMM, pf_span_of(name), ret));
	return *ret ? NULL : pf_filter_matches(filter, PF_RULE_COMM, pf_span_of(shown), ret);
}

static bool takes_comm(struct pf_sink *sink, uint32_t comm)
{
	struct pf_ids *verdicts = &sink->choice.comms;
	if (!pf_filter_has(sink->opts->filter, PF_RULE_COMM))
		return true;
	if (!pf_array_extend(verdicts, (size_t)comm + 1))
		return refuse(sink, pf_error_nomem());
	if (verdicts->items[comm] == COMM_UNKNOWN) {
		bool taken = false;
		struct pf_error *err =
			match_comm(sink, pf_profile_string(sink->profile, comm), &taken);
		if (err)
			return refuse(sink, err);
		verdicts->items[comm] = taken ? COMM_TAKEN : COMM_LEFT;
	}
	return verdicts->items[comm] == COMM_TAKEN;
}

/* Times of day mean something only once the input has begun. */
static bool place_times(struct pf_sink *sink)
{
	const struct pf_profile *profile = sink->profile;
	int64_t start = -1;
	if (pf_likely(sink->choice.times.len))
		return true;
	if (profile->has_clock &&
	    __builtin_add_overflow(profile->start, profile->clock_offset, &start))
		start = -1;
	struct pf_error *err =
		pf_filter_place_times(sink->opts->filter, start, &sink->choice.times);
	return !err || refuse(sink, pf_error_prefix(err, "--time"));
}

static bool takes_time(struct pf_sink *sink, int64_t time)
{
	if (!pf_filter_has(sink->opts->filter, PF_RULE_TIME))
		return true;
	if (time == PF_ABSENT)
		return refuse(sink, pf_error_create("--time: this input has no times"));
	uint64_t elapsed = pf_profile_elapsed(sink->profile, time);
	sink->choice.latest = pf_max(sink->choice.latest, elapsed);
	return place_times(sink) && pf_time_spans_hold(&sink->choice.times, elapsed);
}

static bool passes_filter(struct pf_sink *sink, const struct pf_sample *sample)
{
	const struct pf_filter *filter = sink->opts->filter;
	if (sample->pid == PF_ABSENT && pf_filter_has(filter, PF_RULE_ONLY_PID))
		return refuse(sink, pf_error_create("--only-pid: this input has no process ids"));
	return takes_time(sink, sample->time) && pf_filter_takes_pid(filter, sample->pid) &&
	       takes_comm(sink, sample->comm);
}

static uint64_t weight_of(const struct pf_sink *sink, const struct pf_sample *sample)
{
	return sink->by_samples ? sample->tally.count : sample->tally.weight;
}

/* Counts @sample towards its event, and tells whether it goes on. */
static bool decide(struct pf_sink *sink, const struct pf_sample *sample)
{
	struct pf_profile *profile = sink->profile;
	struct pf_event *event = &profile->events.items[sample->event];
	event->total.count += sample->tally.count;
	if (pf_unlikely(__builtin_add_overflow(event->total.weight, weight_of(sink, sample),
					       &event->total.weight)) &&
	    sink->goal.totals_only && event->unit)
		return refuse(sink,
			      pf_error_create("the weights of %s add up to more than 2^64 - 1",
					      event->name));
	if (!event->is_derived)
		pf_profile_begin(profile, sample->time);
	/* Folded text is summed even so, for only the profile can add fractions. */
	if (sink->goal.totals_only)
		return !event->unit;
	/* An earlier event than the one summed so far has a sample after all: go on with that. */
	if (pf_unlikely(takes_the_lead(sink, sample->event))) {
		sink->choice.lead = sample->event;
		choose_again(sink, !event->chosen);
	}
	if (!event->chosen || sink->stopped)
		return false;
	profile->quality.read += sample->tally.count;
	return !sink->opts->filter || passes_filter(sink, sample);
}

bool pf_sink_admit(struct pf_sink *sink, struct pf_sample *sample)
{
	/* A stage in front may learn from a sample that is not shown, and a wait may be cut. */
	sample->is_admitted =
		sink->first->type == &pf_choose_stage && sample->type == PF_SAMPLE_POINT;
	return !sample->is_admitted || decide(sink, sample);
}

static struct pf_error *hand_on(struct pf_stage *stage, struct pf_sample *sample)
{
	if (!sample->is_admitted && !decide(stage->sink, sample))
		return NULL;
	sample->tally.weight = weight_of(stage->sink, sample);
	return pf_stage_add(stage->next, sample);
}

uint64_t pf_sink_time_to_edge(struct pf_sink *sink, int64_t time)
{
	int64_t start = sink->profile->start;
	if (time < 0 || start < 0 || !pf_filter_has(sink->opts->filter, PF_RULE_TIME) ||
	    !place_times(sink))
		return UINT64_MAX;
	if (time < start)
		return start - time;
	uint64_t elapsed = pf_profile_elapsed(sink->profile, time);
	return pf_time_spans_next_edge(&sink->choice.times, elapsed) - elapsed;
}

static struct pf_error *choose_add(struct pf_stage *stage, struct pf_sample *sample)
{
	if (pf_likely(sample->type == PF_SAMPLE_POINT))
		return hand_on(stage, sample);
	while (sample->tally.weight) {
		uint64_t length = pf_min(sample->tally.weight,
					 pf_sink_time_to_edge(stage->sink, sample->time));
		struct pf_sample piece = *sample;
		piece.tally.weight = length;
		PF_TRY(hand_on(stage, &piece));
		sample->time = (int64_t)(sample->time + length);
		sample->tally.weight -= length;
	}
	return NULL;
}

const struct pf_stage_type pf_choose_stage = { sizeof(struct pf_stage), choose_add };
