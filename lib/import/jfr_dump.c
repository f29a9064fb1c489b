#include "import/jfr_dump.h"

#include "jit/java_name.h"
#include "profile/detail.h"

/* The default of -XX:MaxJavaStackTraceDepth. */
#define MAX_DEPTH 1024

static struct pf_span take_line(struct pf_span *text)
{
	const char *end = text->len ? memchr(text->text, '\n', text->len) : NULL;
	struct pf_span line = end ? pf_span_between(text->text, end) : *text;
	*text = pf_span_skip(*text, line.len + (end != NULL));
	return line;
}

/* "NAME" #12 prio=5 ... nid=0x4d2 ..., where the id is decimal since JDK 19. */
static bool parse_heading(struct pf_span line, struct pf_span *name, uint64_t *tid)
{
	const char *quote = pf_span_find_last(line, "\" "), *id = pf_span_find_last(line, " nid=");
	if (!pf_span_starts(line, "\"") || !quote || quote == line.text || !id || id < quote)
		return false;
	struct pf_span rest = pf_span_between(id + strlen(" nid="), pf_span_end(line));
	struct pf_span number = pf_span_take_word(&rest);
	*name = pf_span_between(line.text + 1, quote);
	return pf_span_starts(number, "0x") ? pf_span_hex(pf_span_skip(number, 2), tid) :
					      pf_span_decimal(number, tid);
}

/* acme.Engine.caller(module@1.0/Engine.java:5), or with "Native Method" for the place. */
static uint32_t make_frame(struct pf_jfr_names *names, struct pf_span text)
{
	const char *open = pf_span_find_last(text, "(") ?: pf_span_end(text);
	struct pf_span whole = pf_span_between(text.text, open),
		       place = pf_span_between(open, pf_span_end(text));
	const char *dot = pf_span_find_last(whole, "."), *colon = pf_span_find_last(place, ":");
	struct pf_java_method method = { .name = whole };
	struct pf_frame_info info = { .kind = PF_KIND_COMPILED };
	uint64_t line;
	if (dot)
		method = (struct pf_java_method){ pf_span_between(whole.text, dot),
						  pf_span_between(dot + 1, open) };
	if (pf_details_shown(names->sink->opts->flags) & PF_DETAIL_POSITIONS && colon &&
	    pf_span_drop(&place, ")") &&
	    pf_span_decimal(pf_span_between(colon + 1, pf_span_end(place)), &line) &&
	    line <= INT32_MAX) {
		const char *file =
			(pf_span_find_last(pf_span_between(open, colon), "/") ?: open) + 1;
		pf_buf_truncate(&names->parts, 0);
		pf_buf_add(&names->parts, file, colon - file);
		info.file = pf_buf_text(&names->parts);
		info.line = line;
	}
	pf_buf_truncate(&names->name, 0);
	pf_java_add_method(&names->name, &method, false);
	info.name = pf_buf_text(&names->name);
	info.name_len = names->name.len;
	names->failed |= names->name.failed || names->parts.failed;
	return pf_profile_intern_frame(names->sink->profile, &info);
}

/* Fills names->frames, leaf first, from the indented lines at the start of @text. */
static void read_frames(struct pf_jfr_names *names, struct pf_span *text)
{
	struct pf_ids *frames = &names->frames;
	size_t carried = 0; /* A virtual thread's frames follow those of its carrier. */
	frames->len = 0;
	while (text->len && pf_char_is_blank(*text->text) && *text->text != '\n') {
		struct pf_span line = pf_span_trim(take_line(text));
		if (pf_span_starts(line, "Mounted virtual thread"))
			carried = frames->len;
		if (!pf_span_take(&line, "at "))
			continue;
		uint32_t *slot = pf_jfr_memo_find(names, &names->lines, line.text, line.len);
		if (slot && !*slot)
			*slot = make_frame(names, line);
		names->failed |= !slot || !pf_array_push(frames, *slot);
	}
	if (carried && pf_array_reserve(frames, frames->len + carried)) {
		memcpy(frames->items + frames->len, frames->items, carried * sizeof(uint32_t));
		memmove(frames->items, frames->items + carried, frames->len * sizeof(uint32_t));
	}
}

bool pf_jfr_dump_next(struct pf_jfr_names *names, struct pf_span *text,
		      struct pf_jfr_dumped_thread *ret)
{
	struct pf_profile *profile = names->sink->profile;
	while (text->len && !names->failed) {
		struct pf_span name;
		uint64_t tid;
		if (!parse_heading(take_line(text), &name, &tid))
			continue;
		read_frames(names, text);
		if (!names->frames.len)
			continue;
		*ret = (struct pf_jfr_dumped_thread){ pf_intern_add(&profile->strings, name.text,
								    name.len),
						      (int64_t)(tid & INT32_MAX),
						      { .cpu = PF_ABSENT } };
		if (names->frames.len >= MAX_DEPTH)
			ret->stack.truncated =
				pf_quality_cause(&profile->quality, PF_FLAW_TRUNCATED, NULL,
						 "the stack is deeper than a thread dump shows",
						 "record with async-profiler");
		ret->stack.frames = pf_jfr_names_keep_frames(names);
		return true;
	}
	return false;
}
