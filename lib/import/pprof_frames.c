/* Naming locations by their functions, or else by their mappings. */
#include "import/pprof_frames.h"

#include "base/limits.h"
#include "import/frame_kind.h"
#include "import/native_name.h"
#include "profile/detail.h"
#include "profile/view.h"

/* One byte can refer to a location of any size, so a small file could take any time. */
#define FREE_WORK (UINT64_C(1) << 28)
#define WORK_PER_BYTE 32

struct pf_pprof_place {
	size_t first, count; /* In named. */
	uint32_t unnamed;    /* The cause, if it has no name. */
	bool is_broken;
};

void pf_pprof_frames_deinit(struct pf_pprof_frames *frames)
{
	pf_ids_deinit(&frames->stack);
	pf_map_deinit(&frames->by_id);
	free(frames->places.items);
	pf_ids_deinit(&frames->named);
	pf_buf_deinit(&frames->name);
	pf_buf_deinit(&frames->module);
	pf_buf_deinit(&frames->path);
}

struct pf_error *pf_pprof_frames_charge(struct pf_pprof_frames *frames, uint64_t amount)
{
	frames->work += amount;
	if (frames->work <= FREE_WORK + WORK_PER_BYTE * (uint64_t)frames->file->bytes.len)
		return NULL;
	return pf_error_create(
		"its stacks expand to over %d frames and bytes of names for each byte, "
		"which is past the limit",
		WORK_PER_BYTE);
}

/* Sets @text to a string of the file. */
static bool copy_string(struct pf_pprof_frames *frames, uint64_t index, struct pf_buf *text)
{
	struct pf_span string;
	bool found = pf_pprof_file_string(frames->file, index, &string);
	pf_buf_truncate(text, 0);
	pf_buf_add(text, string.text, string.len);
	frames->work += string.len;
	return found;
}

static bool is_mangled(struct pf_span name)
{
	return pf_span_starts(name, "_Z") || pf_span_starts(name, "_R");
}

/* Names of C++ and Rust get our spelling. Any other is its writer's choice, and stays whole. */
static void spell(struct pf_pprof_frames *frames, struct pf_span name, struct pf_span system_name,
		  struct pf_frame_info *info)
{
	uint32_t details = pf_details_shown(frames->sink->opts->flags);
	struct pf_span symbol = is_mangled(system_name) || !name.len ? system_name : name;
	bool is_native = is_mangled(symbol) || (system_name.len && pf_span_find(symbol, "::"));
	pf_buf_truncate(&frames->name, 0);
	if (is_native)
		pf_native_name_add(&frames->name, symbol, details & PF_DETAIL_SIGNATURES);
	else
		pf_buf_add(&frames->name, symbol.text, symbol.len);
	size_t len = frames->name.len;
	if (is_native && (details & PF_DETAIL_FULL))
		pf_native_name_add(&frames->name, symbol, true);
	pf_frame_set_names(info, &frames->name, len);
	frames->work += symbol.len + frames->name.len;
}

/* Completes @info from the line @message. False if that refers to something absent. */
static bool describe_line(struct pf_pprof_frames *frames, struct pf_cursor message,
			  struct pf_frame_info *info)
{
	const struct pf_pprof_file *file = frames->file;
	uint64_t line[LINE_NUMBER + 1], function[FUNCTION_FILE + 1];
	struct pf_span name, system_name;
	if (!pf_proto_read_numbers(message, line, PF_ARRAY_SIZE(line)))
		return false;
	struct pf_cursor entry = pf_pprof_file_find(file, &file->functions, line[LINE_FUNCTION]);
	frames->work += entry.len;
	if (!pf_proto_read_numbers(entry, function, PF_ARRAY_SIZE(function)) ||
	    !pf_pprof_file_string(file, function[FUNCTION_NAME], &name) ||
	    !pf_pprof_file_string(file, function[FUNCTION_SYSTEM_NAME], &system_name) ||
	    !copy_string(frames, function[FUNCTION_FILE], &frames->path))
		return false;
	spell(frames, name, system_name, info);
	pf_frame_classify_marker(info);
	if ((pf_details_shown(frames->sink->opts->flags) & PF_DETAIL_POSITIONS) &&
	    frames->path.len && line[LINE_NUMBER] <= UINT32_MAX) {
		info->file = frames->path.data;
		info->line = (uint32_t)line[LINE_NUMBER];
	}
	return true;
}

static uint32_t name_unknown(struct pf_pprof_frames *frames, const struct pf_frame_info *info,
			     uint64_t address, struct pf_pprof_place *place)
{
	struct pf_profile *profile = frames->sink->profile;
	uint32_t flags = frames->sink->opts->flags;
	enum pf_kind kind =
		info->module || info->kind == PF_KIND_KERNEL ? info->kind : PF_KIND_UNKNOWN;
	place->unnamed = pf_quality_cause(
		&profile->quality, PF_FLAW_UNNAMED, info->module, "the profile has only addresses",
		"name them with pprof -proto BINARY PROFILE >named.pb.gz");
	return pf_frame_unnamed(profile, info->module, kind, address, kind != PF_KIND_NATIVE,
				flags);
}

static size_t count_lines(struct pf_cursor location)
{
	size_t count = 0;
	for (struct pf_proto_field field; pf_proto_next(&location, &field);)
		count += field.number == LOCATION_LINE;
	return count;
}

/* The last line is the function that holds the code. */
static struct pf_error *name_place(struct pf_pprof_frames *frames, struct pf_cursor location,
				   struct pf_pprof_place *place)
{
	const struct pf_pprof_file *file = frames->file;
	uint64_t values[LOCATION_ADDRESS + 1], mapping[MAPPING_FILE + 1];
	place->is_broken = !pf_proto_read_numbers(location, values, PF_ARRAY_SIZE(values));
	/* A mapping is optional, and pprof takes one that is absent for none. */
	struct pf_cursor entry =
		pf_pprof_file_find(file, &file->mappings, values[LOCATION_MAPPING]);
	frames->work += entry.len;
	pf_proto_read_numbers(entry, mapping, PF_ARRAY_SIZE(mapping));
	place->is_broken |= !copy_string(frames, mapping[MAPPING_FILE], &frames->module);
	uint64_t address = values[LOCATION_ADDRESS];
	struct pf_frame_info host = { .module = frames->module.len ? frames->module.data : NULL };
	host.kind = pf_module_is_kernel(pf_buf_text(&frames->module), address) ? PF_KIND_KERNEL :
										 PF_KIND_NATIVE;
	if (host.kind != PF_KIND_KERNEL && address >= mapping[MAPPING_START])
		address += mapping[MAPPING_OFFSET] - mapping[MAPPING_START];
	size_t left = count_lines(location);
	if (!left && !pf_array_push(&frames->named, name_unknown(frames, &host, address, place)))
		return pf_error_nomem();
	for (struct pf_proto_field field; !place->is_broken && pf_proto_next(&location, &field);) {
		struct pf_frame_info info = host;
		if (field.number != LOCATION_LINE ||
		    (--left && pf_sink_flag(frames->sink, PF_READ_NO_INLINE)))
			continue;
		place->is_broken = !describe_line(frames, field.bytes, &info);
		info.flags |= left ? PF_FRAME_INLINED : 0;
		uint32_t frame = info.name_len ?
					 pf_profile_intern_frame(frames->sink->profile, &info) :
					 name_unknown(frames, &host, address, place);
		if (!pf_array_push(&frames->named, frame))
			return pf_error_nomem();
		PF_TRY(pf_pprof_frames_charge(frames, 1 + frames->module.len));
	}
	if (frames->name.failed || frames->module.failed || frames->path.failed)
		return pf_error_nomem();
	return pf_pprof_frames_charge(frames, 1);
}

/* Leaves *@ret alone if there is no such location. */
static struct pf_error *find_place(struct pf_pprof_frames *frames, uint64_t id,
				   struct pf_pprof_place *ret)
{
	uint64_t known = pf_map_get(&frames->by_id, id);
	if (pf_likely(known)) {
		*ret = frames->places.items[known - 1];
		return NULL;
	}
	struct pf_cursor location = pf_pprof_file_find(frames->file, &frames->file->locations, id);
	if (location.overrun)
		return NULL;
	*ret = (struct pf_pprof_place){ frames->named.len };
	PF_TRY(name_place(frames, location, ret));
	ret->count = frames->named.len - ret->first;
	if (!pf_array_push(&frames->places, *ret) ||
	    !pf_map_set(&frames->by_id, id, frames->places.len))
		return pf_error_nomem();
	return NULL;
}

struct pf_error *pf_pprof_frames_build(struct pf_pprof_frames *frames, struct pf_cursor message,
				       struct pf_sample *sample, const char **fault)
{
	struct pf_proto_list locations = { message, SAMPLE_LOCATIONS };
	struct pf_ids *stack = &frames->stack;
	stack->len = 0;
	for (uint64_t id; pf_proto_list_next(&locations, &id);) {
		struct pf_pprof_place place = { .is_broken = true };
		PF_TRY(find_place(frames, id, &place));
		if (place.is_broken) {
			*fault =
				"a sample refers to a location, function or string that is missing";
			return NULL;
		}
		if (stack->len + place.count > PF_MAX_DEPTH)
			return pf_error_at(message.origin,
					   "a stack is deeper than the limit of %zu frames",
					   PF_MAX_DEPTH);
		if (!stack->len)
			sample->unnamed = place.unnamed;
		if (!pf_ids_append(stack, frames->named.items + place.first, place.count))
			return pf_error_nomem();
	}
	if (locations.message.overrun)
		*fault = "a sample is malformed";
	pf_ids_reverse(stack->items, stack->len);
	return NULL;
}
