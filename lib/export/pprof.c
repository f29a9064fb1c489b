/*
 * pprof's profile.proto. A location is a frame with those inlined into it, a mapping is a module,
 * and the thread and CPU are tags of the sample. Ids count up in order of first use over the sorted
 * stacks, and each table entry is written when it is first used: the format lets fields interleave.
 */
#include "base/text.h"
#include "export/markup.h"
#include "export/pprof_order.h"
#include "export/pprof_wire.h"
#include "profile/events.h"
#include "profile/labels.h"
#include "profile/pprof_schema.h"

#include <inttypes.h>

struct writer {
	const struct pf_profile *profile;
	struct pf_wire wire;
	struct pf_intern strings, mappings, functions, locations;
	struct pf_ids stacks;
	struct pf_ids frames;				  /* Of the stack being written. */
	struct pf_buf sample, entry, part, numbers, text; /* Messages under construction. */
	uint64_t divisor; /* Takes needless decimals off the weights. */
	bool has_counts, has_weights;
};

static void writer_deinit(struct writer *writer)
{
	pf_wire_deinit(&writer->wire);
	pf_intern_deinit(&writer->strings);
	pf_intern_deinit(&writer->mappings);
	pf_intern_deinit(&writer->functions);
	pf_intern_deinit(&writer->locations);
	pf_ids_deinit(&writer->stacks);
	pf_ids_deinit(&writer->frames);
	pf_buf_deinit(&writer->sample);
	pf_buf_deinit(&writer->entry);
	pf_buf_deinit(&writer->part);
	pf_buf_deinit(&writer->numbers);
	pf_buf_deinit(&writer->text);
}

/* Sets *@id, and tells whether @key is new to @table. */
static bool is_first_use(struct writer *writer, struct pf_intern *table, const void *key,
			 size_t len, uint32_t *id)
{
	uint32_t next = pf_intern_count(table);
	*id = pf_intern_add(table, key, len);
	writer->wire.fields.failed |= table->failed;
	return *id == next;
}

/* Most readers of protocol buffers refuse a string that is not UTF-8. */
static uint32_t use_bytes(struct writer *writer, const char *bytes, size_t len)
{
	uint32_t id;
	if (is_first_use(writer, &writer->strings, bytes, len, &id)) {
		pf_markup_add_clean(&writer->text, bytes, len);
		pf_wire_move(&writer->wire.fields, PROFILE_STRING, &writer->text);
	}
	return id;
}

static uint32_t use_text(struct writer *writer, const char *text)
{
	return use_bytes(writer, text, strlen(text));
}

static uint32_t use_string(struct writer *writer, uint32_t id)
{
	return use_bytes(writer, pf_profile_string(writer->profile, id),
			 pf_intern_len(&writer->profile->strings, id));
}

/* The has_ flags keep pprof from seeking the binary to name addresses that we do not give. */
static uint32_t use_mapping(struct writer *writer, uint32_t module)
{
	uint32_t id;
	if (is_first_use(writer, &writer->mappings, &module, sizeof(module), &id)) {
		pf_wire_add_number(&writer->part, MAPPING_ID, id);
		pf_wire_add_number(&writer->part, MAPPING_FILE, use_string(writer, module));
		for (int flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINES; flag++)
			pf_wire_add_number(&writer->part, flag, true);
		pf_wire_move(&writer->wire.fields, PROFILE_MAPPING, &writer->part);
	}
	return id;
}

/* There is no system name: with one that equals the name, pprof would cut templates out of it. */
static uint32_t use_function(struct writer *writer, const struct pf_frame *frame)
{
	uint32_t key[] = { frame->name, frame->file }, id;
	if (is_first_use(writer, &writer->functions, key, sizeof(key), &id)) {
		pf_wire_add_number(&writer->part, FUNCTION_ID, id);
		pf_wire_add_number(&writer->part, FUNCTION_NAME, use_string(writer, frame->name));
		pf_wire_add_number(&writer->part, FUNCTION_FILE, use_string(writer, frame->file));
		pf_wire_move(&writer->wire.fields, PROFILE_FUNCTION, &writer->part);
	}
	return id;
}

static uint32_t use_location(struct writer *writer, const uint32_t *frames, size_t count)
{
	uint32_t id;
	if (!is_first_use(writer, &writer->locations, frames, count * sizeof(*frames), &id))
		return id;
	uint32_t module = pf_profile_frame(writer->profile, frames[0])->module;
	pf_wire_add_number(&writer->entry, LOCATION_ID, id);
	pf_wire_add_number(&writer->entry, LOCATION_MAPPING, use_mapping(writer, module));
	while (count--) {
		const struct pf_frame *frame = pf_profile_frame(writer->profile, frames[count]);
		uint32_t function = use_function(writer, frame);
		pf_wire_add_number(&writer->part, LINE_FUNCTION, function);
		pf_wire_add_number(&writer->part, LINE_NUMBER, frame->line);
		pf_wire_move(&writer->entry, LOCATION_LINE, &writer->part);
	}
	pf_wire_move(&writer->wire.fields, PROFILE_LOCATION, &writer->entry);
	return id;
}

/* A filter may have taken away the frame that @frame was inlined into. */
static bool is_inlined_into(const struct pf_frame *frame, const struct pf_frame *caller)
{
	return frame->flags & PF_FRAME_INLINED && pf_kind_is_code(caller->kind) &&
	       frame->module == caller->module;
}

static void add_locations(struct writer *writer, const uint32_t *frames, size_t depth)
{
	const struct pf_profile *profile = writer->profile;
	for (size_t end = depth, first; end; end = first) {
		for (first = end - 1; first; first--)
			if (!is_inlined_into(pf_profile_frame(profile, frames[first]),
					     pf_profile_frame(profile, frames[first - 1])))
				break;
		pf_buf_add_varint(&writer->numbers,
				  use_location(writer, frames + first, end - first));
	}
	pf_wire_move(&writer->sample, SAMPLE_LOCATIONS, &writer->numbers);
}

static void add_tag(struct writer *writer, const char *key, uint32_t text)
{
	pf_wire_add_number(&writer->part, TAG_KEY, use_text(writer, key));
	pf_wire_add_number(&writer->part, TAG_TEXT, text);
	pf_wire_move(&writer->sample, SAMPLE_TAG, &writer->part);
}

/* Turns the labels at the root into tags, but leaves a frame: pprof shows no sample without one. */
static size_t add_root_tags(struct writer *writer, const struct pf_ids *frames)
{
	size_t count = 0;
	for (bool first = true; count + 1 < frames->len; first = false) {
		const struct pf_frame *root =
			pf_profile_frame(writer->profile, frames->items[count]);
		if (root->kind != PF_KIND_LABEL)
			break;
		struct pf_span name = pf_span_interned(&writer->profile->strings, root->name);
		count++;
		if (!first || pf_label_cpu(name) < 0) {
			add_tag(writer, "thread", use_string(writer, root->name));
			break;
		}
		add_tag(writer, "cpu", use_text(writer, name.text + strlen(PF_CPU_PREFIX)));
	}
	return count;
}

/* The "before" of a difference is negative and tagged, as pprof's own -diff_base leaves it. */
static void write_column(struct writer *writer, const struct pf_column *column, bool is_base)
{
	uint64_t sign = is_base ? UINT64_MAX : 1;
	for (size_t i = 0; i < writer->stacks.len; i++) {
		uint32_t id = writer->stacks.items[i];
		struct pf_tally tally = pf_column_get(column, id);
		if (!tally.count)
			continue;
		writer->frames.len = 0;
		writer->numbers.failed |=
			!pf_stack_append(pf_profile_stack(writer->profile, id), &writer->frames);
		size_t tags = add_root_tags(writer, &writer->frames);
		add_locations(writer, writer->frames.items + tags, writer->frames.len - tags);
		if (writer->has_counts)
			pf_buf_add_varint(&writer->numbers, sign * tally.count);
		if (writer->has_weights)
			pf_buf_add_varint(&writer->numbers,
					  sign * (tally.weight / writer->divisor));
		pf_wire_move(&writer->sample, SAMPLE_VALUES, &writer->numbers);
		if (is_base)
			add_tag(writer, "pprof::base", use_text(writer, "true"));
		pf_wire_move(&writer->wire.fields, PROFILE_SAMPLE, &writer->sample);
		pf_wire_flush(&writer->wire);
	}
}

static bool is_program(const struct pf_profile *profile, const struct pf_frame *frame)
{
	const char *base = pf_path_base(pf_profile_string(profile, frame->module));
	return frame->kind == PF_KIND_NATIVE && *base && *base != '[' &&
	       !pf_string_ends(base, ".so") && !strstr(base, ".so.");
}

/* pprof takes the first mapping for the program, so that of the heaviest stack goes first. */
static void write_program(struct writer *writer)
{
	const struct pf_profile *profile = writer->profile;
	uint64_t heaviest = 0;
	uint32_t module = 0;
	for (size_t i = 0; i < writer->stacks.len; i++) {
		struct pf_stack stack = pf_profile_stack(profile, writer->stacks.items[i]);
		uint64_t weight = pf_column_get(&profile->now, writer->stacks.items[i]).weight;
		for (size_t depth = 0; depth < stack.depth && weight > heaviest; depth++) {
			const struct pf_frame *frame =
				pf_profile_frame(profile, pf_stack_frame(stack, depth));
			if (is_program(profile, frame)) {
				heaviest = weight;
				module = frame->module;
			}
		}
	}
	use_mapping(writer, module);
}

static void write_type(struct writer *writer, unsigned int field, const char *name,
		       const char *unit)
{
	pf_wire_add_number(&writer->part, TYPE_NAME, use_text(writer, name));
	pf_wire_add_number(&writer->part, TYPE_UNIT, use_text(writer, unit));
	pf_wire_move(&writer->wire.fields, field, &writer->part);
}

/* Stores know CPU time by the name "cpu". */
static const char *name_weights(const struct pf_profile *profile)
{
	const char *event = pf_profile_string(profile, profile->event);
	bool is_clock =
		pf_event_matches(event, "cpu-clock") || pf_event_matches(event, "task-clock");
	return is_clock ? "cpu" : event;
}

static void write_recorded_types(struct writer *writer)
{
	const struct pf_profile *profile = writer->profile;
	const char *name = pf_profile_unit(profile), *unit = "count";
	struct pf_tally total = profile->now.total;
	if (strcmp(name, PF_UNIT_NANOSECONDS) == 0 || strcmp(name, PF_UNIT_BYTES) == 0) {
		unit = name;
		name = name_weights(profile);
	}
	writer->has_counts = true;
	writer->has_weights = strcmp(name, PF_UNIT_SAMPLES) != 0;
	write_type(writer, PROFILE_SAMPLE_TYPE, PF_UNIT_SAMPLES, "count");
	if (writer->has_weights)
		write_type(writer, PROFILE_SAMPLE_TYPE, name, unit);
	write_type(writer, PROFILE_PERIOD_TYPE, name, unit);
	pf_wire_add_number(&writer->wire.fields, PROFILE_PERIOD,
			   total.count ? total.weight / total.count : 0);
	if (profile->has_clock && profile->activity.bin_ns)
		pf_wire_add_number(&writer->wire.fields, PROFILE_TIME,
				   (uint64_t)profile->start + profile->clock_offset);
	pf_wire_add_number(&writer->wire.fields, PROFILE_DURATION, profile->activity.duration);
	pf_buf_printf(&writer->entry, "event: %s", pf_profile_string(profile, profile->event));
	pf_wire_add_number(&writer->wire.fields, PROFILE_COMMENT,
			   use_text(writer, pf_buf_text(&writer->entry)));
	pf_buf_truncate(&writer->entry, 0);
}

/* Values are integers, so fractions need a smaller unit: pprof then shows 1.5 as "15/10". */
static void write_folded_type(struct writer *writer, const char *count_name)
{
	uint64_t scale = pf_power_of_ten(writer->profile->decimals) / writer->divisor;
	pf_buf_add_string(&writer->entry, count_name ? count_name : scale == 1 ? "count" : "");
	if (scale > 1)
		pf_buf_printf(&writer->entry, "/%" PRIu64, scale);
	writer->has_weights = true;
	write_type(writer, PROFILE_SAMPLE_TYPE, count_name ? count_name : "weight",
		   pf_buf_text(&writer->entry));
	pf_buf_truncate(&writer->entry, 0);
}

static uint64_t common_divisor(const struct pf_column *column, uint64_t power_of_ten)
{
	for (size_t i = 0; i < column->len && power_of_ten > 1; i++)
		while (column->items[i].weight % power_of_ten)
			power_of_ten /= 10;
	return power_of_ten;
}

struct pf_error *pf_profile_write_pprof(const struct pf_profile *profile, const char *count_name,
					struct pf_output *out)
{
	PF_CLEANUP(writer_deinit) struct writer writer = { .profile = profile };
	writer.divisor = common_divisor(&profile->now, pf_power_of_ten(profile->decimals));
	writer.divisor = common_divisor(&profile->before, writer.divisor);
	if (pf_max(profile->now.total.weight, profile->before.total.weight) / writer.divisor >
	    INT64_MAX)
		return pf_error_create("the weights add up to more than pprof's 63 bits hold");
	PF_TRY(pf_stacks_order(profile, &writer.stacks));
	PF_TRY(pf_wire_init(&writer.wire, out));

	pf_wire_add_bytes(&writer.wire.fields, PROFILE_STRING, "", 0);
	if (profile->unit)
		write_recorded_types(&writer);
	else
		write_folded_type(&writer, count_name);
	write_program(&writer);
	write_column(&writer, &profile->now, false);
	write_column(&writer, &profile->before, true);
	return writer.entry.failed ? pf_error_nomem() : pf_wire_finish(&writer.wire);
}
