/* What the header of a sample means: its event and unit, its weight, its thread. */
#include "import/script_sample.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#define EVENT_COMMENT "# event : name = "
#define HOST_COMMENT "# hostname : "
#define DEPTH_SETTING "sample_max_stack = "
#define LOST_RECORD "PERF_RECORD_LOST"
#define NAMELESS "unknown"

void pf_script_samples_deinit(struct pf_script_samples *samples)
{
	pf_script_stack_deinit(&samples->stack);
	pf_map_deinit(&samples->events);
	free(samples->values.items);
}

/* subsystem:name, as opposed to name:modifiers. */
static bool is_tracepoint(struct pf_profile *profile, const char *name)
{
	return strchr(pf_event_unit(&profile->strings, name), ':');
}

/* Samples with a period and without are never one event, as their weights do not add up. */
static struct pf_error *find_event(struct pf_script_samples *samples, struct pf_span name,
				   bool has_period, uint32_t *index)
{
	struct pf_sink *sink = samples->sink;
	struct pf_profile *profile = sink->profile;
	uint64_t id =
		pf_intern_add(&profile->strings, name.text, name.len) ?: samples->listed_event;
	uint64_t known = pf_map_get(&samples->events, id << 1 | has_period);
	if (pf_likely(known)) {
		*index = known - 1;
		return NULL;
	}
	const char *text = id ? pf_profile_string(profile, id) : NAMELESS;
	/* perf leaves out a tracepoint's period, which is 1. */
	bool traced = is_tracepoint(profile, text);
	const char *unit = has_period || traced ? pf_event_unit(&profile->strings, id ? text : "") :
						  PF_UNIT_SAMPLES;
	const char *field = pf_sink_weight_field(sink);
	if (field)
		unit = pf_event_field_unit(field);
	PF_TRY(pf_sink_declare(sink, text, unit, index));
	bool stored = pf_map_set(&samples->events, id << 1 | has_period, *index + 1) &&
		      (!traced || pf_map_set(&samples->events, id << 1 | !has_period, *index + 1));
	return stored ? NULL : pf_error_nomem();
}

void pf_script_samples_comment(struct pf_script_samples *samples, struct pf_span line)
{
	struct pf_span host = line, name = line;
	if (pf_span_take(&host, HOST_COMMENT)) {
		host = pf_span_trim(host);
		samples->sink->profile->host =
			pf_intern_add(&samples->sink->profile->strings, host.text, host.len);
	}
	if (!pf_span_take(&name, EVENT_COMMENT))
		return;
	const char *setting = pf_span_find(name, DEPTH_SETTING), *end = pf_span_find(name, ", ");
	if (setting) {
		struct pf_span digits =
			pf_span_between(setting + strlen(DEPTH_SETTING), pf_span_end(name));
		uint64_t depth;
		digits.len = pf_span_lead(digits, pf_char_is_digit);
		if (pf_span_decimal(digits, &depth))
			samples->stack.max_depth = depth;
	}
	if (end)
		name = pf_span_between(name.text, end);
	uint32_t id = pf_intern_add(&samples->sink->profile->strings, name.text, name.len);
	samples->listed_event = samples->listed_events++ ? 0 : id;
}

static void read_sideband(struct pf_script_samples *samples, struct pf_span record)
{
	uint64_t lost;
	if (pf_span_starts(pf_span_take_word(&record), LOST_RECORD) &&
	    pf_span_decimal(pf_span_take_last_word(&record), &lost) && lost <= UINT32_MAX)
		samples->lost += lost;
}

/* The text does not say whose samples were lost: most likely those of the event beside them. */
static void settle_losses(struct pf_script_samples *samples)
{
	if (samples->lost && samples->sink->profile->events.len) {
		pf_sink_lose(samples->sink, samples->sample.event, samples->lost);
		samples->sink->profile->quality.tells_losses = true;
		samples->lost = 0;
	}
}

/* For a sink that saves. */
static struct pf_error *keep_fields(struct pf_script_samples *samples, struct pf_span arguments)
{
	struct pf_profile *profile = samples->sink->profile;
	struct pf_field_values *values = &samples->values;
	struct pf_span fields = pf_script_fields(arguments), name, text;
	for (values->len = 0; pf_script_take_field(&fields, &name, &text);) {
		struct pf_field_value value = {
			pf_intern_add(&profile->strings, name.text, name.len), PF_VALUE_PRINTED
		};
		value.number = pf_intern_add(&profile->strings, text.text, text.len);
		if (!pf_array_push(values, value))
			return pf_error_nomem();
	}
	samples->sample.values = pf_intern_add(&profile->values, values->items,
					       values->len * sizeof(*values->items));
	return NULL;
}

/* An event without the field is passed over, as another may have it. */
static const char *lack_field(struct pf_script_samples *samples, const char *name)
{
	const struct pf_event *event = &samples->sink->profile->events.items[samples->sample.event];
	if (event->total.count)
		return "the sample lacks a field that others have";
	if (!samples->lacking_event || event->chosen) {
		samples->lacking_event = event->name;
		samples->lacking_field = name;
	}
	return NULL;
}

/* Applies --weight FIELD and --field-frame. False, perhaps with *@fault, if it cannot. */
static bool read_fields(struct pf_script_samples *samples, struct pf_span arguments,
			const char **fault)
{
	struct pf_sink *sink = samples->sink;
	const char *weight = pf_sink_weight_field(sink), *leaf = sink->opts->field_frame;
	struct pf_span amount = weight ? pf_script_find_field(arguments, weight) : arguments;
	struct pf_span label = leaf ? pf_script_find_field(arguments, leaf) : arguments;
	bool negative = false;
	if (!amount.text || !label.text) {
		if (pf_sink_needs_stacks(sink))
			*fault = lack_field(samples, amount.text ? leaf : weight);
		return !pf_sink_needs_stacks(sink);
	}
	if (weight && !pf_value_parse(amount, &samples->sample.tally.weight, &negative)) {
		*fault = "the field that --weight names is not a number";
		return false;
	}
	if (negative) {
		samples->sample.tally.weight = 0;
		samples->negatives++;
	}
	if (leaf) {
		struct pf_frame_info info = { label.text, label.len, .kind = PF_KIND_LABEL };
		samples->leaf = pf_profile_intern_frame(sink->profile, &info);
	}
	return true;
}

static uint32_t thread_of(struct pf_script_samples *samples, const struct pf_script_header *header)
{
	struct pf_sink *sink = samples->sink;
	struct pf_span comm = header->comm;
	bool has_id = header->tid != PF_ABSENT;
	char name[PF_DECIMAL_SIZE];
	samples->has_names |= comm.len && has_id && header->time != PF_ABSENT;
	/* This is what perf calls a thread whose name it does not know. */
	if (!comm.len && samples->has_names && has_id)
		comm = (struct pf_span){ name,
					 snprintf(name, sizeof(name), ":%" PRId64, header->tid) };
	if (!comm.len &&
	    (samples->has_names || (has_id && pf_sink_flag(sink, PF_READ_PID | PF_READ_TID))))
		comm = pf_span_of("[unknown]");
	return pf_intern_add(&sink->profile->strings, comm.text, comm.len);
}

struct pf_error *pf_script_samples_open(struct pf_script_samples *samples,
					const struct pf_script_header *header, bool *wanted,
					const char **fault)
{
	struct pf_sink *sink = samples->sink;
	struct pf_sample *sample = &samples->sample;
	samples->in_sideband = header->is_sideband;
	if (header->is_sideband) {
		read_sideband(samples, header->rest);
		return NULL;
	}
	*sample = (struct pf_sample){ .comm = thread_of(samples, header),
				      .time = header->time,
				      .pid = header->pid,
				      .tid = header->tid,
				      .cpu = header->cpu,
				      .tally = { 1, header->has_period ? header->period : 1 } };
	PF_TRY(find_event(samples, header->event, header->has_period, &sample->event));
	settle_losses(samples);
	if (!read_fields(samples, header->rest, fault))
		return NULL;
	if (sink->goal.is_saving)
		PF_TRY(keep_fields(samples, header->rest));
	samples->any = true;
	samples->saw_pid |= header->pid != PF_ABSENT;
	samples->saw_cpu |= header->cpu != PF_ABSENT;
	samples->stack.steps.len = 0;
	*wanted = !sink->stopped && pf_sink_admit(sink, sample);
	return NULL;
}

struct pf_error *pf_script_samples_close(struct pf_script_samples *samples, bool is_cut)
{
	struct pf_ids *frames = &samples->stack.frames;
	PF_TRY(pf_script_stack_build(&samples->stack, &samples->sample));
	if (is_cut)
		samples->sample.truncated =
			pf_quality_cause(&samples->sink->profile->quality, PF_FLAW_TRUNCATED, NULL,
					 "the text is cut short", "copy or print it again");
	if (samples->leaf && !pf_array_push(frames, samples->leaf))
		return pf_error_nomem();
	return pf_sink_add_frames(samples->sink, &samples->sample, frames->items, frames->len);
}

static void note_absent(const struct pf_sink *sink, uint32_t flags, const char *what,
			const char *field)
{
	if (pf_sink_flag(sink, flags))
		pf_diag_note(sink->diag, "the text has no %s; perf script -F +%s prints them", what,
			     field);
}

struct pf_error *pf_script_samples_finish(struct pf_script_samples *samples)
{
	struct pf_sink *sink = samples->sink;
	settle_losses(samples);
	if (samples->lacking_event && !sink->profile->quality.read)
		return pf_error_create("event %s has no field %s in this text",
				       samples->lacking_event, samples->lacking_field);
	pf_sink_warn_negative(sink, samples->negatives);
	if (!samples->any)
		return NULL;
	if (!samples->saw_pid)
		note_absent(sink, PF_READ_PID | PF_READ_TID, "process ids", "pid");
	if (!samples->saw_cpu)
		note_absent(sink, PF_READ_CPU, "CPU numbers", "cpu");
	if (!samples->stack.saw_position)
		note_absent(sink, PF_READ_SRCLINE | PF_READ_CONTEXT, "source positions", "srcline");
	return NULL;
}
