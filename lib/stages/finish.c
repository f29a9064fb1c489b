/* The end of an input: which event the profile shows, what was left out, or why it is empty. */
#include "stages/sink.h"

#include "base/text.h"

#include <inttypes.h>

/* Lists the events that have samples: the chosen ones, or the others. */
static void list_events(const struct pf_events *events, bool chosen, struct pf_buf *text)
{
	for (size_t i = 0; i < events->len; i++) {
		const struct pf_event *event = &events->items[i];
		if (event->chosen != chosen || !event->total.count)
			continue;
		pf_buf_add_string(text, text->len ? ", " : "");
		pf_text_add_printable(text, event->name);
		if (!chosen && event->unit)
			pf_buf_printf(text, " (%" PRIu64 " samples)", event->total.count);
	}
}

static struct pf_error *explain_filtered(const struct pf_sink *sink)
{
	const struct pf_profile *profile = sink->profile;
	PF_AUTO_BUF struct pf_buf when = { 0 };
	uint64_t first = (uint64_t)profile->start + profile->clock_offset,
		 length = sink->choice.latest;
	if (sink->choice.times.len)
		pf_buf_printf(&when, ", which span %.3f s", (double)length / PF_NS_PER_S);
	if (sink->choice.times.len && profile->has_clock && first < INT64_MAX - length) {
		pf_buf_add_string(&when, ": ");
		pf_time_add_period(&when, (int64_t)first, (int64_t)(first + length));
	}
	return pf_error_empty("the filters leave none of its %" PRIu64 " samples%s",
			      profile->quality.read, pf_buf_text(&when));
}

static struct pf_error *explain_empty(const struct pf_sink *sink, const char *others, uint64_t lost)
{
	const struct pf_quality *quality = &sink->profile->quality;
	const char *wanted = sink->opts->event;
	bool exists = false;
	for (size_t i = 0; i < sink->profile->events.len; i++)
		exists |= sink->profile->events.items[i].chosen;
	if (quality->read)
		return explain_filtered(sink);
	if (wanted && *others)
		return exists ? pf_error_empty("event %s has no samples; these have: %s", wanted,
					       others) :
				pf_error_create("there is no event %s; it has: %s", wanted, others);
	if (sink->diag && sink->diag->damage)
		return pf_error_prefix(PF_TAKE(sink->diag->damage), "no sample is readable");
	if (lost)
		return pf_error_empty("no samples: all %" PRIu64 " were lost", lost);
	return pf_error_empty("no samples: the program may have run too briefly to be sampled, or "
			      "the event never occurred");
}

/* Whether the chosen events may have counted the same work, which a hybrid CPU's twins cannot. */
static bool may_overlap(const struct pf_events *events)
{
	const struct pf_event *first = NULL;
	for (size_t i = 0; i < events->len; i++) {
		const struct pf_event *event = &events->items[i];
		if (!event->chosen || !event->total.count)
			continue;
		if (first && !pf_event_is_twin(first, event))
			return true;
		first = first ? first : event;
	}
	return false;
}

/* Gives the profile the name and unit of the chosen events. */
static struct pf_error *name_profile(struct pf_sink *sink)
{
	struct pf_profile *profile = sink->profile;
	PF_AUTO_BUF struct pf_buf names = { 0 };
	const char *unit = NULL;
	list_events(&sink->profile->events, true, &names);
	for (size_t i = 0; i < sink->profile->events.len; i++) {
		const struct pf_event *event = &sink->profile->events.items[i];
		if (!event->chosen || !event->total.count || !event->unit)
			continue;
		if (unit && strcmp(unit, event->unit) != 0 && !pf_sink_takes_every_event(sink))
			return pf_error_create("%s have unlike units; choose one by its index",
					       pf_buf_text(&names));
		unit = event->unit;
	}
	profile->unit = pf_intern_add_string(&profile->strings, unit);
	profile->event = unit ? pf_intern_add_string(&profile->strings, names.data) : 0;
	return names.failed ? pf_error_nomem() : NULL;
}

void pf_sink_count_lost(struct pf_profile *profile, uint64_t samples)
{
	struct pf_quality *quality = &profile->quality;
	if (samples)
		pf_quality_count(
			quality,
			pf_quality_cause(quality, PF_FLAW_LOST, NULL, "the recorder fell behind",
					 pf_remedy_text(PF_REMEDY_LOSE_NO_SAMPLES, quality->maker)),
			samples);
}

void pf_sink_warn_negative(const struct pf_sink *sink, uint64_t samples)
{
	if (samples)
		pf_diag_warn(sink->diag,
			     "%" PRIu64
			     " samples weigh nothing, because their field '%s' is negative",
			     samples, sink->opts->weight);
}

struct pf_error *pf_sink_flush(struct pf_sink *sink)
{
	for (struct pf_stage *stage = sink->first; stage; stage = stage->next) {
		if (stage->type->finish && !stage->is_finished)
			PF_TRY(stage->type->finish(stage));
		stage->is_finished = true;
	}
	return NULL;
}

struct pf_error *pf_sink_finish(struct pf_sink *sink)
{
	struct pf_profile *profile = sink->profile;
	struct pf_quality *quality = &profile->quality;
	bool strict = pf_sink_flag(sink, PF_READ_STRICT);
	PF_TRY(pf_sink_flush(sink));
	if (sink->choice.failure)
		return PF_TAKE(sink->choice.failure);
	PF_TRY(pf_profile_check(profile));
	if (sink->goal.totals_only)
		return pf_diag_finish(sink->diag, strict);

	PF_AUTO_BUF struct pf_buf others = { 0 };
	list_events(&sink->profile->events, false, &others);
	if (others.failed || (sink->diag && sink->diag->nomem))
		return pf_error_nomem();
	uint64_t lost = 0;
	for (size_t i = 0; i < sink->profile->events.len; i++)
		if (sink->profile->events.items[i].chosen || !quality->read)
			lost += sink->profile->events.items[i].lost;
	if (!quality->counted)
		return explain_empty(sink, pf_buf_text(&others), lost);
	PF_TRY(name_profile(sink));
	pf_sink_count_lost(profile, lost);
	PF_AUTO_BUF struct pf_buf shown = { 0 };
	list_events(&profile->events, true, &shown);
	if (others.len && !sink->opts->event)
		pf_diag_note(sink->diag, "showing %s; --event can choose %s", pf_buf_text(&shown),
			     others.data);
	if (sink->opts->event && may_overlap(&sink->profile->events))
		pf_diag_note(sink->diag, "showing the sum of %s; an index chooses just one",
			     pf_buf_text(&shown));
	profile->is_absolute = pf_sink_flag(sink, PF_READ_ABSOLUTE);
	if (sink->diag && sink->diag->damage)
		pf_quality_note_damage(quality, pf_error_message(sink->diag->damage));
	if (!quality->damaged || !strict)
		pf_quality_summarize(quality, sink->diag);
	PF_TRY(pf_diag_finish(sink->diag, strict));
	return pf_profile_check(profile);
}
