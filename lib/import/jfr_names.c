/* Naming JFR's frames, with each frame's type as its kind. */
#include "import/jfr_names.h"

#include "import/jfr_event.h"
#include "import/native_name.h"
#include "jit/java_name.h"
#include "profile/detail.h"
#include "profile/labels.h"

/* All that a frame depends on. It is interned, so it has no padding. */
struct site {
	uint32_t method, type, line;
};

static void memo_deinit(struct pf_jfr_memo *memo)
{
	pf_intern_deinit(&memo->keys);
	pf_ids_deinit(&memo->frames);
}

void pf_jfr_names_deinit(struct pf_jfr_names *names)
{
	pf_intern_deinit(&names->stacks);
	pf_map_deinit(&names->known_stacks);
	pf_map_deinit(&names->known_threads);
	pf_map_deinit(&names->known_classes);
	free(names->resolved.items);
	memo_deinit(&names->records);
	memo_deinit(&names->sites);
	memo_deinit(&names->lines);
	pf_ids_deinit(&names->frames);
	pf_buf_deinit(&names->parts);
	pf_buf_deinit(&names->name);
}

void pf_jfr_names_start(struct pf_jfr_names *names, const struct pf_jfr_chunk *chunk)
{
	struct pf_jfr_names next = { names->sink, names->stacks, names->failed,
				     pf_jfr_is_async(chunk) };
	names->stacks = (struct pf_intern){ 0 };
	pf_jfr_names_deinit(names);
	*names = next;
}

static uint32_t identify(struct pf_jfr_value constant)
{
	return constant.type ? constant.at.pos : 0;
}

/* Valid until the next call. */
static struct pf_span text_of(struct pf_jfr_names *names, struct pf_jfr_value value)
{
	pf_buf_truncate(&names->parts, 0);
	pf_jfr_add_text(&names->parts, value);
	names->failed |= names->parts.failed;
	return (struct pf_span){ pf_buf_text(&names->parts), names->parts.len };
}

/* The text lives as long as the profile. */
static struct pf_span keep_text(struct pf_jfr_names *names, struct pf_jfr_value value)
{
	struct pf_intern *strings = &names->sink->profile->strings;
	struct pf_span text = text_of(names, value);
	uint32_t id = pf_intern_add(strings, text.text, text.len);
	return (struct pf_span){ pf_intern_bytes(strings, id), pf_intern_len(strings, id) };
}

static void set_kind(struct pf_frame_info *info, struct pf_span type)
{
	static const struct {
		const char *type;
		uint8_t kind, flags;
	} types[] = {
		{ "Interpreted", PF_KIND_INTERPRETED },
		{ "C1 compiled", PF_KIND_C1 },
		{ "JIT compiled", PF_KIND_COMPILED },
		{ "Inlined", PF_KIND_COMPILED, PF_FRAME_INLINED },
		{ "Kernel", PF_KIND_KERNEL },
	};
	info->kind = PF_KIND_NATIVE;
	for (size_t i = 0; i < PF_ARRAY_SIZE(types); i++) {
		if (pf_span_is(type, types[i].type)) {
			info->kind = types[i].kind;
			info->flags = types[i].flags;
		}
	}
}

/* JFR records lines but no file names, so the outermost class stands for its file. */
static const char *guess_file(struct pf_jfr_names *names, struct pf_span holder)
{
	const char *base = pf_path_base(holder.text);
	pf_buf_truncate(&names->parts, 0);
	pf_buf_printf(&names->parts, "%.*s.java", (int)strcspn(base, "$"), base);
	return names->parts.data;
}

static uint32_t make_frame(struct pf_jfr_names *names, struct pf_jfr_value method,
			   struct pf_jfr_value type, uint32_t line)
{
	struct pf_profile *profile = names->sink->profile;
	bool signatures = pf_sink_flag(names->sink, PF_READ_SIGNATURES);
	bool full = pf_sink_flag(names->sink, PF_READ_FULL_DETAIL);
	struct pf_frame_info info = { 0 };
	struct pf_java_method java = {
		.holder = keep_text(names, pf_jfr_get(pf_jfr_get(method, "type"), "name")),
		.name = keep_text(names, pf_jfr_get(method, "name")),
		.descriptor = keep_text(names, pf_jfr_get(method, "descriptor")),
	};
	set_kind(&info, text_of(names, type));
	if (!java.name.len)
		return pf_profile_intern_unnamed(profile, NULL, PF_KIND_UNKNOWN, NULL);
	pf_buf_truncate(&names->name, 0);
	/* To the JDK a native frame is a Java method; async-profiler's has its library as class. */
	if (java.holder.len && (pf_kind_is_jit(info.kind) || !names->is_async)) {
		pf_java_add_method(&names->name, &java, signatures);
		info.name_len = names->name.len;
		if (full)
			pf_java_add_method(&names->name, &java, true);
		info.file = line ? guess_file(names, java.holder) : NULL;
		info.line = line;
	} else if (java.name.text[0] == '/') {
		return pf_profile_intern_unnamed(profile, java.name.text, info.kind, NULL);
	} else {
		pf_native_name_add(&names->name, java.name, signatures);
		info.name_len = names->name.len;
		if (full)
			pf_native_name_add(&names->name, java.name, true);
		info.module = java.holder.text;
	}
	pf_frame_set_names(&info, &names->name, info.name_len);
	names->failed |= names->name.failed || names->parts.failed;
	return pf_profile_intern_frame(profile, &info);
}

uint32_t *pf_jfr_memo_find(struct pf_jfr_names *names, struct pf_jfr_memo *memo, const void *key,
			   size_t len)
{
	uint32_t id = pf_intern_add(&memo->keys, key, len);
	names->failed |= memo->keys.failed || !pf_array_extend(&memo->frames, id + 1);
	return names->failed ? NULL : &memo->frames.items[id];
}

static uint32_t find_site(struct pf_jfr_names *names, struct pf_jfr_value frame)
{
	struct pf_jfr_value method = pf_jfr_get(frame, "method"), type = pf_jfr_get(frame, "type");
	struct site site = { identify(method), identify(type) };
	if (pf_details_shown(names->sink->opts->flags) & PF_DETAIL_POSITIONS) {
		int32_t line = (int32_t)pf_jfr_get_number(frame, "lineNumber");
		site.line = pf_max(line, 0);
	}
	uint32_t *slot = pf_jfr_memo_find(names, &names->sites, &site, sizeof(site));
	if (slot && !*slot)
		*slot = make_frame(names, method, type, site.line);
	return slot ? *slot : 0;
}

/* Takes one frame off an array of them. */
static uint32_t take_frame(struct pf_jfr_names *names, struct pf_jfr_value *array)
{
	size_t start = array->at.pos;
	pf_jfr_skip(&array->at, array->type);
	uint32_t *slot = pf_jfr_memo_find(names, &names->records, array->at.data + start,
					  array->at.pos - start);
	if (slot && !*slot) {
		struct pf_jfr_value frame = *array;
		frame.at.pos = start;
		*slot = find_site(names, frame);
	}
	return slot ? *slot : 0;
}

/* async-profiler tells a sample's CPU by a false root frame. */
static int32_t cpu_of(const struct pf_profile *profile, uint32_t root)
{
	const struct pf_frame *frame = pf_profile_frame(profile, root);
	if (frame->kind != PF_KIND_NATIVE)
		return PF_ABSENT;
	return pf_label_cpu(pf_span_interned(&profile->strings, frame->name));
}

/* Fills frames, leaf first. */
static void read_frames(struct pf_jfr_names *names, struct pf_jfr_value trace)
{
	struct pf_jfr_value frame = pf_jfr_get(trace, "frames");
	bool no_inline = pf_sink_flag(names->sink, PF_READ_NO_INLINE);
	names->frames.len = 0;
	if (!frame.type)
		return;
	for (uint64_t left = pf_jfr_read_count(&frame.at); left && !frame.at.overrun; left--) {
		uint32_t id = take_frame(names, &frame);
		if (!no_inline ||
		    !(pf_profile_frame(names->sink->profile, id)->flags & PF_FRAME_INLINED))
			names->failed |= !pf_array_push(&names->frames, id);
	}
}

uint32_t pf_jfr_names_keep_frames(struct pf_jfr_names *names)
{
	struct pf_ids *frames = &names->frames;
	pf_ids_reverse(frames->items, frames->len);
	uint32_t id = pf_intern_add(&names->stacks, frames->items, frames->len * sizeof(uint32_t));
	names->failed |= names->stacks.failed;
	return id;
}

static struct pf_jfr_stack make_stack(struct pf_jfr_names *names, struct pf_jfr_value trace)
{
	struct pf_profile *profile = names->sink->profile;
	struct pf_jfr_stack stack = { .cpu = PF_ABSENT };
	struct pf_ids *frames = &names->frames;
	read_frames(names, trace);
	if (frames->len)
		stack.cpu = cpu_of(profile, frames->items[frames->len - 1]);
	frames->len -= stack.cpu != PF_ABSENT;
	if (!trace.type)
		stack.truncated = pf_quality_cause(&profile->quality, PF_FLAW_TRUNCATED, NULL,
						   "the JVM recorded no stack",
						   "record with flamegraph-record and perf");
	else if (pf_jfr_get_number(trace, "truncated"))
		stack.truncated = pf_quality_cause(
			&profile->quality, PF_FLAW_TRUNCATED, NULL,
			"the stack is deeper than the recorder's limit",
			names->is_async ? "record with a larger jstackdepth" :
					  "record with -XX:FlightRecorderOptions:stackdepth=2048");
	const struct pf_frame *leaf = pf_profile_frame(profile, frames->len ? frames->items[0] : 0);
	if (leaf->flags & PF_FRAME_UNNAMED)
		stack.unnamed = pf_quality_cause(&profile->quality, PF_FLAW_UNNAMED,
						 pf_profile_string(profile, leaf->module),
						 "the recorder found no name",
						 "install its debug symbols and record again");
	stack.frames = pf_jfr_names_keep_frames(names);
	return stack;
}

struct pf_jfr_stack pf_jfr_names_stack(struct pf_jfr_names *names, struct pf_jfr_value trace)
{
	uint64_t known = pf_map_get(&names->known_stacks, identify(trace));
	if (known)
		return names->resolved.items[known - 1];
	struct pf_jfr_stack stack = make_stack(names, trace);
	names->failed |= !pf_array_push(&names->resolved, stack) ||
			 !pf_map_set(&names->known_stacks, identify(trace), names->resolved.len);
	return stack;
}

static uint32_t remember(struct pf_jfr_names *names, struct pf_map *known,
			 struct pf_jfr_value constant, uint32_t id)
{
	names->failed |= !id || !pf_map_set(known, identify(constant), id);
	return id;
}

uint32_t pf_jfr_names_thread(struct pf_jfr_names *names, struct pf_jfr_value thread)
{
	uint32_t known = pf_map_get(&names->known_threads, identify(thread));
	if (known)
		return known;
	struct pf_span name = text_of(names, pf_jfr_get(thread, "javaName"));
	if (!name.len)
		name = text_of(names, pf_jfr_get(thread, "osName"));
	if (!name.len)
		name = pf_span_of(pf_jfr_get_number(thread, "virtual") ? "[virtual]" : "[unknown]");
	return remember(names, &names->known_threads, thread,
			pf_intern_add(&names->sink->profile->strings, name.text, name.len));
}

uint32_t pf_jfr_names_class(struct pf_jfr_names *names, struct pf_jfr_value holder)
{
	uint32_t known = pf_map_get(&names->known_classes, identify(holder));
	if (known || !holder.type)
		return known;
	struct pf_span name = text_of(names, pf_jfr_get(holder, "name"));
	pf_buf_truncate(&names->name, 0);
	pf_java_add_class(&names->name, name.text, name.len);
	names->failed |= names->name.failed;
	return remember(names, &names->known_classes, holder,
			pf_profile_intern_label(names->sink->profile, pf_buf_text(&names->name),
						PF_KIND_LABEL));
}
