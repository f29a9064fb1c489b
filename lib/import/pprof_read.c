/* Reading pprof's samples: their values, tags and time. */
#include "import/import.h"

#include "base/text.h"
#include "import/options.h"
#include "import/pprof_events.h"
#include "import/pprof_frames.h"

#define INPUT "pprof"

struct pprof_reader {
	struct pf_sink *sink;
	struct pf_pprof_file file;
	struct pf_pprof_frames frames;
	struct pf_pprof_event events[PF_PPROF_MAX_TYPES];
	size_t event_count;
	int64_t time; /* Of every sample. */
	bool saw_pid, saw_cpu, saw_leaf;
};

static void reader_deinit(struct pprof_reader *reader)
{
	pf_pprof_frames_deinit(&reader->frames);
	pf_pprof_file_deinit(&reader->file);
}

static bool next_sample(struct pf_cursor *fields, struct pf_cursor *ret)
{
	for (struct pf_proto_field field; pf_proto_next(fields, &field);) {
		*ret = field.bytes;
		if (field.number == PROFILE_SAMPLE)
			return true;
	}
	return false;
}

/* False unless the sample has one value for each type. */
static bool read_values(const struct pf_pprof_file *file, struct pf_cursor sample, uint64_t *values)
{
	struct pf_proto_list list = { sample, SAMPLE_VALUES };
	size_t count = 0;
	for (uint64_t value; pf_proto_list_next(&list, &value); count++)
		if (count < file->types.len)
			values[count] = value;
	return !list.message.overrun && count == file->types.len;
}

static struct pf_pprof_signs find_signs(const struct pf_pprof_file *file)
{
	struct pf_pprof_signs signs = { 0 };
	uint64_t values[PF_PPROF_MAX_TYPES] = { 0 };
	for (struct pf_cursor fields = pf_pprof_file_fields(file), sample;
	     next_sample(&fields, &sample);) {
		if (!read_values(file, sample, values))
			continue;
		for (size_t i = 0; i < file->types.len; i++) {
			signs.nonzero |= (uint64_t)(values[i] != 0) << i;
			signs.negative |= (values[i] >> 63) << i;
		}
	}
	return signs;
}

static int64_t parse_id(struct pf_span text)
{
	uint64_t id;
	return pf_span_decimal(text, &id) && id <= UINT32_MAX ? (int64_t)id : PF_ABSENT;
}

static bool names_thread(struct pf_span key)
{
	return pf_span_is(key, "thread") || pf_span_is(key, "thread name") ||
	       pf_span_is(key, "thread_name") || pf_span_is(key, "comm");
}

/* Takes the thread, its ids, the CPU, and the frame of --field-frame from a tag. */
static bool read_tag(struct pprof_reader *reader, struct pf_cursor message,
		     struct pf_sample *sample, uint32_t *leaf)
{
	struct pf_profile *profile = reader->sink->profile;
	const char *leaf_key = reader->sink->opts->field_frame;
	uint64_t tag[TAG_NUMBER + 1];
	struct pf_span key, text;
	char number[PF_DECIMAL_SIZE + 1] = "-";
	if (!pf_proto_read_numbers(message, tag, PF_ARRAY_SIZE(tag)) ||
	    !pf_pprof_file_string(&reader->file, tag[TAG_KEY], &key) ||
	    !pf_pprof_file_string(&reader->file, tag[TAG_TEXT], &text))
		return false;
	if (!tag[TAG_TEXT]) {
		bool negative = tag[TAG_NUMBER] >> 63;
		pf_text_decimal(number + negative, negative ? -tag[TAG_NUMBER] : tag[TAG_NUMBER],
				0);
		text = pf_span_of(number);
	}
	reader->frames.work += text.len;
	if (names_thread(key))
		sample->comm = pf_intern_add(&profile->strings, text.text, text.len);
	else if (pf_span_is(key, "pid"))
		sample->pid = parse_id(text);
	else if (pf_span_is(key, "tid"))
		sample->tid = parse_id(text);
	else if (pf_span_is(key, "cpu"))
		sample->cpu = parse_id(text);
	if (leaf_key && pf_span_is(key, leaf_key)) {
		struct pf_frame_info info = { text.text, text.len, .kind = PF_KIND_LABEL };
		*leaf = pf_profile_intern_frame(profile, &info);
	}
	return true;
}

/* Fills in all that the events of one sample share. */
static struct pf_error *describe(struct pprof_reader *reader, struct pf_cursor message,
				 struct pf_sample *sample, const char **fault)
{
	struct pf_ids *stack = &reader->frames.stack;
	uint32_t leaf = 0;
	PF_TRY(pf_pprof_frames_build(&reader->frames, message, sample, fault));
	for (struct pf_proto_field field; pf_proto_next(&message, &field);) {
		if (field.number == SAMPLE_TAG && !read_tag(reader, field.bytes, sample, &leaf))
			*fault = "a tag is malformed, or refers to a string that is missing";
		PF_TRY(pf_pprof_frames_charge(&reader->frames, 0));
	}
	reader->saw_pid |= sample->pid != PF_ABSENT && sample->comm;
	reader->saw_cpu |= sample->cpu != PF_ABSENT;
	reader->saw_leaf |= leaf != 0;
	if (leaf && !pf_array_push(stack, leaf))
		return pf_error_nomem();
	return pf_pprof_frames_charge(&reader->frames, stack->len);
}

static uint64_t magnitude(uint64_t value)
{
	return value >> 63 ? -value : value;
}

/* A negative value belongs to the "before" of a diff. Elsewhere it counts as in pprof's total. */
static struct pf_error *add_value(struct pprof_reader *reader, const struct pf_pprof_event *event,
				  const uint64_t *values, struct pf_sample sample)
{
	struct pf_sink *sink = reader->sink;
	uint64_t value = magnitude(values[event->column]), weight;
	if (__builtin_mul_overflow(value, event->scale, &weight))
		return pf_error_create("a value does not fit in 64 bits of nanoseconds");
	if (event->count_column != PF_PPROF_UNCOUNTED)
		sample.tally.count = magnitude(values[event->count_column]);
	else if (event->period)
		sample.tally.count = value / event->period;
	bool is_before = sink->profile->is_diff && values[event->column] >> 63;
	sample.event = event->index;
	sample.decimals = event->decimals;
	sample.tally = (struct pf_tally){ pf_max(sample.tally.count, 1), is_before ? 0 : weight };
	sample.before = is_before ? weight : 0;
	if (sink->stopped || !pf_sink_admit(sink, &sample))
		return NULL;
	PF_TRY(pf_pprof_frames_charge(&reader->frames, reader->frames.stack.len));
	return pf_sink_add_frames(sink, &sample, reader->frames.stack.items,
				  reader->frames.stack.len);
}

static struct pf_error *read_sample(struct pprof_reader *reader, struct pf_cursor message)
{
	struct pf_sample sample = PF_SAMPLE_INIT;
	uint64_t values[PF_PPROF_MAX_TYPES] = { 0 };
	const char *fault = NULL;
	sample.time = reader->time;
	if (read_values(&reader->file, message, values))
		PF_TRY(describe(reader, message, &sample, &fault));
	else
		fault = "a sample does not have one value for each sample type";
	if (fault) {
		pf_diag_damage(reader->sink->diag, pf_error_at(message.origin, "%s", fault));
		return NULL;
	}
	for (size_t i = 0; i < reader->event_count; i++)
		if (values[reader->events[i].column])
			PF_TRY(add_value(reader, &reader->events[i], values, sample));
	return NULL;
}

/* Samples have no times, but the whole has, so --time can keep all of it or nothing. */
static struct pf_error *set_time(struct pprof_reader *reader)
{
	struct pf_sink *sink = reader->sink;
	int64_t start = (int64_t)reader->file.time;
	uint64_t duration = reader->file.duration;
	PF_AUTO_BUF struct pf_buf when = { 0 };
	reader->time = PF_ABSENT;
	if (!pf_filter_has(sink->opts->filter, PF_RULE_TIME) || !(start || duration))
		return NULL;
	sink->profile->has_clock = start;
	pf_profile_begin(sink->profile, reader->time = start);
	sink->choice.latest = duration;
	if (pf_sink_time_to_edge(sink, start) >= duration)
		return NULL;
	if (start && duration <= (uint64_t)(INT64_MAX - start)) {
		pf_buf_add_string(&when, ", ");
		pf_time_add_period(&when, start, start + (int64_t)duration);
	}
	return pf_error_create(
		"--time would split its %.3f s%s, but pprof's samples have no times of their own",
		(double)duration / PF_NS_PER_S, pf_buf_text(&when));
}

struct pf_error *pf_pprof_read(struct pf_stream *stream, struct pf_sink *sink)
{
	PF_CLEANUP(reader_deinit) struct pprof_reader reader = { .sink = sink };
	struct pf_pprof_file *file = &reader.file;
	reader.frames = (struct pf_pprof_frames){ sink, file };
	PF_TRY(pf_import_refuse_waits(sink, PF_READ_OFF_CPU | PF_READ_WALL, INPUT));
	if (pf_sink_weight_field(sink))
		return pf_error_create(
			"--weight %s: choose among pprof's sample types with --event",
			pf_sink_weight_field(sink));
	PF_TRY(pf_pprof_file_load(file, stream, sink->diag));
	PF_TRY(pf_pprof_declare_events(file, find_signs(file), sink, reader.events,
				       &reader.event_count));
	PF_TRY(set_time(&reader));
	for (struct pf_cursor fields = pf_pprof_file_fields(file), sample;
	     !sink->stopped && next_sample(&fields, &sample);)
		PF_TRY(read_sample(&reader, sample));
	if (sink->opts->field_frame && !reader.saw_leaf)
		return pf_error_create("--field-frame %s: no sample has such a tag",
				       sink->opts->field_frame);
	pf_import_note_unused(sink,
			      (reader.saw_pid ? 0 : PF_READ_PID | PF_READ_TID) |
				      (reader.saw_cpu ? 0 : PF_READ_CPU),
			      "pprof without such tags");
	return NULL;
}
