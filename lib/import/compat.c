/*
 * Every quirk of stackcollapse-perf.pl, and nothing that another reader uses. Much here is wrong on
 * purpose: it drops frames, cuts names and loses samples just where that script does, so that old
 * results can be reproduced. docs/migrating.md lists the differences.
 */
#include "import/compat.h"

#include "base/limits.h"
#include "base/lines.h"
#include "import/options.h"
#include "import/source_lookup.h"

#include <inttypes.h>

struct header {
	struct pf_span comm, pid, tid, event;
	uint64_t weight;
	bool has_period;
};

struct frame_line {
	struct pf_span address, symbol, module;
};

struct compat_reader {
	struct pf_sink *sink;
	struct pf_lines lines;
	struct pf_sample sample;
	struct pf_buf root;  /* The open sample's thread frame; empty if none is open. */
	struct pf_buf event; /* The one that is kept. */
	bool told_of_others;
	struct pf_ids stack; /* Leaf first. Only a blank line empties it, not a header. */

	struct pf_buf line, text;
	/* What frame lines gave, apart for threads called java*: offsets into results. */
	struct pf_intern seen;
	struct pf_ids outcomes[2];
	struct pf_ids results; /* A count, and then that many frames. */
	struct pf_source_lookup lookup;
};

static void reader_deinit(struct compat_reader *reader)
{
	pf_lines_deinit(&reader->lines);
	pf_buf_deinit(&reader->root);
	pf_buf_deinit(&reader->event);
	pf_ids_deinit(&reader->stack);

	pf_buf_deinit(&reader->line);
	pf_buf_deinit(&reader->text);
	pf_intern_deinit(&reader->seen);
	pf_ids_deinit(&reader->outcomes[0]);
	pf_ids_deinit(&reader->outcomes[1]);
	pf_ids_deinit(&reader->results);
	pf_source_lookup_deinit(&reader->lookup);
}

static struct pf_span contents(const struct pf_buf *buf)
{
	return (struct pf_span){ pf_buf_text(buf), buf->len };
}

static void add_span(struct pf_buf *buf, struct pf_span span)
{
	pf_buf_add(buf, span.text, span.len);
}

/* ---- Headers ---- */

static bool is_slash(char c)
{
	return c == '/';
}

/* "12" or "12/34". A thread id of 0 counts as none, and a lone number is the thread's. */
static bool parse_ids(struct pf_span word, struct header *header)
{
	struct pf_span first = { word.text, pf_span_lead(word, pf_char_is_digit) };
	struct pf_span second = pf_span_skip(word, first.len);
	second = pf_span_skip(second, pf_span_lead(second, is_slash));
	if (!first.len || (second.len && !pf_span_all(second, pf_char_is_digit)))
		return false;
	bool lone = !second.len || pf_span_is(second, "0");
	header->pid = lone ? pf_span_of("?") : first;
	header->tid = lone ? first : second;
	return true;
}

/*
 * The event counts only if it ends the line and follows a colon, or a colon and the period. A
 * period of 0 weighs 1.
 */
static void parse_event(struct pf_span line, struct header *header)
{
	struct pf_span event = pf_span_take_last_word(&line);
	if (event.len < 2 || !pf_span_drop(&event, ":"))
		return;
	line = pf_span_trim_end(line);
	struct pf_span period =
		pf_span_skip(line, line.len - pf_span_trail(line, pf_char_is_digit));
	line.len -= period.len;
	if (!pf_span_ends(pf_span_trim_end(line), ":"))
		return;
	header->event = event;
	header->has_period = period.len;
	if (period.len && !pf_span_is(period, "0") && !pf_span_decimal(period, &header->weight))
		header->weight = UINT64_MAX;
}

/*
 * The thread's name runs up to the first number that stands between blanks, but takes at least two
 * bytes, whatever they are.
 */
static bool parse_header(struct pf_span line, struct header *header)
{
	*header = (struct header){ .weight = 1 };
	if (line.len < 2 || pf_char_is_blank(line.text[0]))
		return false;
	struct pf_span rest = pf_span_skip(line, 2);
	rest = pf_span_skip(rest, pf_span_lead(rest, pf_char_is_solid));
	while (rest.len) {
		header->comm = pf_span_between(line.text, rest.text);
		struct pf_span word = pf_span_take_word(&rest);
		if (rest.len && parse_ids(word, header)) {
			parse_event(line, header);
			return true;
		}
	}
	return false;
}

/* The first event wins, and a header whose event was not recognised always passes. */
static bool keeps_event(struct compat_reader *reader, struct pf_span event)
{
	const char *wanted = reader->sink->opts->event;
	if (event.len && !reader->event.len)
		add_span(&reader->event, event);
	if (!event.len || pf_span_equal(event, contents(&reader->event)))
		return true;
	if (!reader->told_of_others && !(wanted && *wanted))
		pf_diag_note(reader->sink->diag, "showing %s; --event can choose %.*s",
			     pf_buf_text(&reader->event), (int)event.len, event.text);
	reader->told_of_others = true;
	return false;
}

static void spell_root(struct compat_reader *reader, const struct header *header)
{
	struct pf_buf *root = &reader->root;
	pf_buf_truncate(root, 0);
	add_span(root, header->comm);
	for (size_t i = 0; i < root->len; i++)
		if (root->data[i] == ' ')
			root->data[i] = '_';
	if (pf_sink_flag(reader->sink, PF_READ_PID | PF_READ_TID)) {
		pf_buf_add_char(root, '-');
		add_span(root, header->pid);
	}
	if (pf_sink_flag(reader->sink, PF_READ_TID)) {
		pf_buf_add_char(root, '/');
		add_span(root, header->tid);
	}
}

/* All that passes is summed as one event, whatever it is. */
static struct pf_error *declare_event(struct compat_reader *reader, const struct header *header)
{
	struct pf_sink *sink = reader->sink;
	const char *name = reader->event.len ? reader->event.data : "unknown";
	const char *unit =
		header->has_period ? pf_event_unit(&sink->profile->strings, name) : PF_UNIT_SAMPLES;
	PF_TRY(pf_sink_declare(sink, name, unit, &reader->sample.event));
	sink->profile->events.items[reader->sample.event].chosen = true;
	return NULL;
}

static struct pf_error *read_header(struct compat_reader *reader, const struct header *header)
{
	struct pf_sink *sink = reader->sink;
	uint64_t pid;
	if (!keeps_event(reader, header->event))
		return NULL;
	if (!sink->profile->events.len)
		PF_TRY(declare_event(reader, header));
	spell_root(reader, header);
	reader->sample.tally.weight = header->weight;
	reader->sample.pid = pf_span_decimal(header->pid, &pid) ? (int64_t)pid : PF_ABSENT;
	reader->sample.comm =
		pf_intern_add(&sink->profile->strings, header->comm.text, header->comm.len);
	return reader->root.failed || reader->event.failed ? pf_error_nomem() : NULL;
}

/* ---- Names ---- */

/* Any word is an address. The module is the last " (...)", and the symbol has at least one byte. */
static bool parse_frame(struct pf_span line, struct frame_line *frame)
{
	line = pf_span_skip(line, pf_span_lead(line, pf_char_is_blank));
	const char *close = pf_span_find_last(line, ")");
	const char *open =
		close ? pf_span_find_last(pf_span_between(line.text, close), " (") : NULL;
	size_t word = pf_span_lead(line, pf_char_is_word);
	if (!word || !open || open - line.text < 2)
		return false;
	size_t start = word + pf_span_lead(pf_span_skip(line, word), pf_char_is_blank);
	start = pf_min(start, (size_t)(open - line.text) - 1);
	frame->address = (struct pf_span){ line.text, pf_min(word, start) };
	frame->symbol = pf_span_between(line.text + start, open);
	frame->module = pf_span_between(open + 2, close);
	return true;
}

/* Whether @text holds @prefix, a number, and then one byte and "map". */
static bool names_map(struct pf_span text, const char *prefix, bool needs_dot)
{
	for (const char *at; (at = pf_span_find(text, prefix));) {
		text = pf_span_between(at + strlen(prefix), pf_span_end(text));
		size_t digits = pf_span_lead(text, pf_char_is_digit);
		struct pf_span rest = pf_span_skip(text, digits);
		if (digits && rest.len && (rest.text[0] == '.' || !needs_dot) &&
		    pf_span_starts(pf_span_skip(rest, 1), "map"))
			return true;
	}
	return false;
}

/* Cuts at the first '(' that opens no anonymous namespace, unless it looks like a Go method. */
static struct pf_span cut_arguments(struct pf_span name)
{
	const char *receiver = pf_span_find(name, ".(");
	if (receiver && pf_span_find(pf_span_between(receiver + 2, pf_span_end(name)), ")."))
		return name;
	for (size_t at = 0; at < name.len; at++)
		if (name.text[at] == '(' &&
		    !pf_span_starts(pf_span_skip(name, at), "(anonymous namespace)"))
			return (struct pf_span){ name.text, at };
	return name;
}

static void add_tidy(struct compat_reader *reader, struct pf_span name)
{
	struct pf_buf *text = &reader->text;
	bool is_java = pf_span_starts(contents(&reader->root), "java");
	name = cut_arguments(name);
	bool drops_l = is_java && pf_span_find(name, "/");
	for (size_t i = 0; i < name.len; i++) {
		char c = name.text[i];
		if (c == '"' || c == '\'')
			continue;
		if (c != 'L' || !drops_l)
			pf_buf_add_char(text, c == ';' ? ':' : c);
		drops_l = false;
	}
}

static void add_unknown(struct compat_reader *reader, const struct frame_line *frame)
{
	PF_AUTO_BUF struct pf_buf name = { 0 };
	struct pf_span module = frame->module;
	const char *slash = pf_span_find_last(module, "/");
	if (pf_span_is(module, "[unknown]"))
		module = pf_span_of("unknown");
	pf_buf_add_char(&name, '[');
	add_span(&name, slash ? pf_span_between(slash + 1, pf_span_end(module)) : module);
	if (pf_sink_flag(reader->sink, PF_READ_ADDRS))
		pf_buf_printf(&name, " <%.*s>", (int)frame->address.len, frame->address.text);
	pf_buf_add_char(&name, ']');
	reader->text.failed |= name.failed;
	add_tidy(reader, contents(&name));
}

static const char *suffix_for(const struct pf_sink *sink, struct pf_span name,
			      struct pf_span module, bool inner)
{
	if (inner)
		return pf_span_find(name, "_[i]") ? "" : "_[i]";
	if (pf_sink_flag(sink, PF_READ_COMPAT_KERNEL) && !pf_span_find(module, "unknown") &&
	    (pf_span_starts(module, "[") || pf_span_ends(module, "vmlinux")))
		return "_[k]";
	if (pf_sink_flag(sink, PF_READ_COMPAT_JIT) && names_map(module, "/tmp/perf-", true))
		return pf_span_find(name, "_[j]") ? "" : "_[j]";
	return "";
}

/* The next line is taken for a position, whatever it is, less all that it has in brackets. */
static struct pf_error *add_position(struct compat_reader *reader)
{
	PF_AUTO_BUF struct pf_buf kept = { 0 };
	struct pf_span line;
	PF_TRY(pf_lines_next(&reader->lines, &line));
	while (line.len) {
		const char *open = pf_span_find(line, "["), *end = pf_span_end(line);
		const char *close = open ? pf_span_find(pf_span_between(open, end), "]") : NULL;
		add_span(&kept, close ? pf_span_between(line.text, open) : line);
		line = pf_span_between(close ? close + 1 : end, end);
	}
	struct pf_span position = pf_span_trim(contents(&kept));
	if (position.len) {
		pf_buf_add_char(&reader->text, ':');
		add_span(&reader->text, position);
	}
	return kept.failed ? pf_error_nomem() : NULL;
}

/* Spells the frames of one line into text, each with a ';' after it. "->" parts them. */
static struct pf_error *spell_frames(struct compat_reader *reader, const struct frame_line *frame)
{
	struct pf_buf *text = &reader->text;
	struct pf_span rest = frame->symbol;
	bool positions = pf_sink_flag(reader->sink, PF_READ_SRCLINE);
	pf_span_drop_offset(&rest);
	if (pf_span_starts(rest, "("))
		return NULL;
	while (pf_span_drop(&rest, "->"))
		;
	for (bool inner = false; rest.len; inner = true) {
		const char *arrow = pf_span_find(rest, "->");
		struct pf_span name = arrow ? pf_span_between(rest.text, arrow) : rest;
		size_t from = text->len;
		rest = pf_span_skip(rest, name.len + (arrow ? 2 : 0));
		if (pf_span_is(name, "[unknown]")) {
			add_unknown(reader, frame);
			positions &= !pf_span_is(frame->module, "[unknown]");
		} else {
			add_tidy(reader, name);
		}
		pf_buf_add_string(text, suffix_for(reader->sink, pf_span_skip(contents(text), from),
						   frame->module, inner));
		if (positions)
			PF_TRY(add_position(reader));
		pf_buf_add_char(text, ';');
	}
	return NULL;
}

/* --inline replaces the line by what addr2line would say, untidied and without suffixes. */
static bool spell_inlined(struct compat_reader *reader, const struct frame_line *frame)
{
	const char *open = pf_span_find(frame->module, "[");
	uint64_t address;
	if (!pf_sink_flag(reader->sink, PF_READ_COMPAT_INLINE) ||
	    names_map(frame->module, "perf-", false) || pf_span_find(frame->module, "kernel.") ||
	    (open && pf_span_find(pf_span_between(open, pf_span_end(frame->module)), "]")) ||
	    !pf_span_hex(frame->address, &address))
		return false;
	return pf_source_lookup_spell(&reader->lookup, frame->module, address, &reader->text);
}

/* ---- Stacks ---- */

/* Appends the frames in text to @ids, last first. Threads and positions may hold ';' too. */
static struct pf_error *intern_text(struct compat_reader *reader, struct pf_ids *ids)
{
	struct pf_span text = contents(&reader->text);
	if (reader->text.failed)
		return pf_error_nomem();
	while (pf_span_drop(&text, ";")) {
		const char *gap = memrchr(text.text, ';', text.len);
		struct pf_span name = pf_span_between(gap ? gap + 1 : text.text, pf_span_end(text));
		struct pf_frame_info info = { name.text, name.len, .kind = PF_KIND_NATIVE };
		if (!pf_array_push(ids, pf_profile_intern_frame(reader->sink->profile, &info)))
			return pf_error_nomem();
		text.len -= name.len;
	}
	return NULL;
}

static struct pf_error *name_frames(struct compat_reader *reader, struct pf_span line,
				    struct pf_ids *ids)
{
	struct frame_line frame;
	/* Reading a position moves the line. */
	pf_buf_truncate(&reader->line, 0);
	add_span(&reader->line, line);
	pf_buf_truncate(&reader->text, 0);
	if (reader->line.failed)
		return pf_error_nomem();
	if (parse_frame(contents(&reader->line), &frame) && !spell_inlined(reader, &frame))
		PF_TRY(spell_frames(reader, &frame));
	return intern_text(reader, ids);
}

static struct pf_error *read_frame(struct compat_reader *reader, struct pf_span line)
{
	struct pf_ids *results = &reader->results;
	struct pf_ids *outcomes =
		&reader->outcomes[pf_span_starts(contents(&reader->root), "java")];
	if (reader->stack.len > PF_MAX_DEPTH)
		return pf_error_prefix(pf_error_too_deep(), "line %" PRIu64, reader->lines.number);
	if (pf_sink_flag(reader->sink, PF_READ_SRCLINE))
		return name_frames(reader, line, &reader->stack);
	uint32_t id = pf_intern_add(&reader->seen, line.text, line.len);
	if (!id || !pf_array_extend(outcomes, id + 1))
		return pf_error_nomem();
	if (!outcomes->items[id]) {
		if (!pf_array_push(results, 0))
			return pf_error_nomem();
		size_t first = outcomes->items[id] = results->len;
		PF_TRY(name_frames(reader, line, results));
		results->items[first - 1] = results->len - first;
	}
	const uint32_t *frames = results->items + outcomes->items[id];
	return pf_ids_append(&reader->stack, frames, frames[-1]) ? NULL : pf_error_nomem();
}

/* Only an empty line ends a sample, so a last one without it is lost. */
static struct pf_error *close_sample(struct compat_reader *reader)
{
	struct pf_ids *stack = &reader->stack;
	struct pf_sample *sample = &reader->sample;
	pf_buf_truncate(&reader->text, 0);
	if (!pf_sink_flag(reader->sink, PF_READ_NO_COMM)) {
		add_span(&reader->text, contents(&reader->root));
		pf_buf_add_char(&reader->text, ';');
	}
	pf_buf_truncate(&reader->root, 0);
	PF_TRY(intern_text(reader, stack));
	size_t depth = stack->len;
	pf_ids_reverse(stack->items, depth);
	stack->len = 0;
	if (!pf_sink_admit(reader->sink, sample))
		return NULL;
	sample->comm = 0; /* It was there for --comm. The stack has the thread already. */
	return pf_sink_add_frames(reader->sink, sample, stack->items, depth);
}

static struct pf_error *read_line(struct compat_reader *reader, struct pf_span line)
{
	struct header header;
	struct frame_line frame;
	if (pf_span_starts(line, "#"))
		return NULL;
	if (!line.len)
		return reader->root.len ? close_sample(reader) : NULL;
	if (parse_header(line, &header))
		return read_header(reader, &header);
	if (parse_frame(line, &frame))
		return reader->root.len ? read_frame(reader, line) : NULL;
	pf_lines_reject(&reader->lines, line, "not recognised under --compat");
	return NULL;
}

struct pf_error *pf_compat_read(struct pf_stream *stream, struct pf_sink *sink)
{
	PF_CLEANUP(reader_deinit)
	struct compat_reader reader = { .sink = sink,
					.sample = PF_SAMPLE_INIT,
					.lookup.sink = sink };
	const char *wanted = sink->opts->event;
	PF_TRY(pf_import_refuse_fields(sink, "--compat"));
	pf_import_note_unused(sink, PF_READ_CPU | PF_READ_SIGNATURES, "--compat");
	PF_TRY(pf_lines_init(&reader.lines, stream));
	sink->profile->is_compat = true;
	pf_buf_add_string(&reader.event, wanted ?: "");
	while (!sink->stopped) {
		struct pf_span line;
		PF_TRY(pf_lines_next(&reader.lines, &line));
		if (!line.text)
			break;
		PF_TRY(read_line(&reader, line));
	}
	pf_lines_report(&reader.lines, sink->diag);
	if (reader.root.len && !sink->stopped)
		pf_diag_warn(sink->diag,
			     "line %" PRIu64 ": --compat leaves out the last sample, because no "
			     "blank line follows it",
			     reader.lines.number);
	if (sink->stopped ||
	    (sink->profile->events.len && sink->profile->events.items[0].total.count))
		return NULL;
	if (reader.told_of_others)
		return pf_error_empty("no samples: --compat keeps only events called exactly %s",
				      pf_buf_text(&reader.event));
	return pf_error_empty(
		"no samples: --compat counts only call chains that end in a blank line");
}
