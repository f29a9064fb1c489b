/*
 * Reading folded text. Neighbouring lines share most of their frames, so only the part in which a
 * line differs from the one before is split and looked up.
 */
#include "import/import.h"

#include "base/cursor.h"
#include "base/limits.h"
#include "base/lines.h"
#include "base/text.h"
#include "import/folded_columns.h"
#include "import/folded_title.h"
#include "import/frame_kind.h"
#include "import/options.h"
#include "jit/java_name.h"
#include "profile/labels.h"

#include <inttypes.h>

#define INPUT "folded text"
#define COMPARE_STEP 64

/* A frame of the previous stack that a ';' follows. */
struct mark {
	size_t end;   /* The offset after the ';'. */
	size_t depth; /* How many frames were kept up to there. */
};

struct folded_reader {
	struct pf_sink *sink;
	struct pf_lines lines;
	struct pf_sample sample;
	struct pf_folded_columns columns;
	struct pf_folded_titles titles;
	bool needs_thread;
	bool counts_first; /* The lines are those of "uniq -c". */
	/* While every line has had two numbers, they wait in held: the next may have one. */
	bool undecided;
	struct pf_buf held;
	struct pf_buf previous; /* The last stack, or the last line that was held. */
	PF_ARRAY(struct mark) marks;
	struct pf_ids frames;
	struct pf_intern spellings;
	struct pf_ids by_spelling; /* Frame ids. */
	struct pf_buf scratch;
};

static void reader_deinit(struct folded_reader *reader)
{
	pf_lines_deinit(&reader->lines);
	pf_folded_titles_deinit(&reader->titles);
	pf_buf_deinit(&reader->held);
	pf_buf_deinit(&reader->previous);
	free(reader->marks.items);
	pf_ids_deinit(&reader->frames);
	pf_intern_deinit(&reader->spellings);
	pf_ids_deinit(&reader->by_spelling);
	pf_buf_deinit(&reader->scratch);
}

/*
 * Whether a frame is a Java method as async-profiler writes it, or a lambda's. The suffix _[i] is
 * no proof of a JVM, but Go's net/http.Get has no capital where a class would start.
 */
static bool is_java(const struct pf_frame_info *info)
{
	struct pf_span name = { info->name, info->name_len };
	if (pf_span_find(name, "$$Lambda"))
		return true;
	const char *slash = pf_span_find_last(name, "/");
	if (!slash || !pf_kind_is_jit(info->kind) || pf_span_find(name, ":"))
		return false;
	if (!(info->flags & PF_FRAME_INLINED) || pf_span_find(name, "0x"))
		return true;
	return slash + 1 < pf_span_end(name) && slash[1] >= 'A' && slash[1] <= 'Z' &&
	       !memchr(name.text, '.', slash - name.text);
}

static uint32_t make_frame(struct folded_reader *reader, struct pf_span text)
{
	struct pf_frame_info info = { text.text, text.len, .kind = PF_KIND_NATIVE };
	if (!pf_frame_parse_suffix(&info))
		pf_frame_classify_marker(&info);
	pf_buf_truncate(&reader->scratch, 0);
	if (is_java(&info) && pf_java_respell(&reader->scratch, info.name, info.name_len, true)) {
		info.name = reader->scratch.data;
		info.name_len = reader->scratch.len;
	}
	return reader->scratch.failed ? 0 : pf_profile_intern_frame(reader->sink->profile, &info);
}

static struct pf_error *push_frame(struct folded_reader *reader, struct pf_span text)
{
	uint32_t spelling = pf_intern_add(&reader->spellings, text.text, text.len);
	if (reader->spellings.failed || !pf_array_extend(&reader->by_spelling, spelling + 1))
		return pf_error_nomem();
	uint32_t *frame = &reader->by_spelling.items[spelling];
	if (pf_unlikely(!*frame) && !(*frame = make_frame(reader, text)))
		return pf_error_nomem();
	if (pf_sink_flag(reader->sink, PF_READ_NO_INLINE) &&
	    (pf_profile_frame(reader->sink->profile, *frame)->flags & PF_FRAME_INLINED))
		return NULL;
	return pf_array_push(&reader->frames, *frame) ? NULL : pf_error_nomem();
}

/* Makes @text the previous text, and returns how many bytes at its start were so already. */
static size_t advance(struct pf_buf *previous, struct pf_span text)
{
	size_t limit = pf_min(previous->len, text.len), shared = 0;
	while (shared + COMPARE_STEP <= limit &&
	       memcmp(previous->data + shared, text.text + shared, COMPARE_STEP) == 0)
		shared += COMPARE_STEP;
	while (shared < limit && previous->data[shared] == text.text[shared])
		shared++;
	pf_buf_truncate(previous, shared);
	pf_buf_add(previous, text.text + shared, text.len - shared);
	return shared;
}

static struct pf_error *split_stack(struct folded_reader *reader, struct pf_span stack)
{
	size_t shared = advance(&reader->previous, stack);
	if (reader->previous.failed)
		return pf_error_nomem();
	while (reader->marks.len && reader->marks.items[reader->marks.len - 1].end > shared)
		reader->marks.len--;
	struct mark mark = { 0 };
	if (reader->marks.len)
		mark = reader->marks.items[reader->marks.len - 1];
	reader->frames.len = mark.depth;
	while (mark.end < stack.len) {
		struct pf_span rest = pf_span_skip(stack, mark.end);
		const char *stop = memchr(rest.text, ';', rest.len);
		if (pf_unlikely(reader->marks.len == PF_MAX_DEPTH))
			return pf_error_prefix(pf_error_too_deep(), "line %" PRIu64,
					       reader->lines.number);
		PF_TRY(push_frame(reader, stop ? pf_span_between(rest.text, stop) : rest));
		if (!stop)
			break;
		mark = (struct mark){ stop + 1 - stack.text, reader->frames.len };
		if (!pf_array_push(&reader->marks, mark))
			return pf_error_nomem();
	}
	return NULL;
}

static struct pf_span take_frame(struct pf_span *stack)
{
	const char *stop = pf_span_find(*stack, ";");
	struct pf_span first = stop ? pf_span_between(stack->text, stop) : *stack;
	*stack = pf_span_skip(*stack, first.len + (stop != NULL));
	return first;
}

/* Moves the labels at the root of @stack into the sample, and returns the rest. */
static struct pf_span take_thread(struct folded_reader *reader, struct pf_span stack)
{
	struct pf_sample *sample = &reader->sample;
	struct pf_span first = take_frame(&stack);
	sample->cpu = stack.len ? pf_label_cpu(first) : PF_ABSENT;
	if (sample->cpu != PF_ABSENT)
		first = take_frame(&stack);
	sample->comm = pf_intern_add(&reader->sink->profile->strings, first.text, first.len);
	return stack;
}

/* Brings @weight to @decimals, which are no fewer than it has. */
static bool rescale(struct pf_weight weight, unsigned int decimals, uint64_t *ret)
{
	return !__builtin_mul_overflow(weight.value, pf_power_of_ten(decimals - weight.decimals),
				       ret);
}

/* Takes the weights off @line into the sample. Returns NULL, or why that cannot be done. */
static const char *take_weights(struct folded_reader *reader, struct pf_span *line)
{
	struct pf_sample *sample = &reader->sample;
	struct pf_weight now, before = { 0 };
	const char *fault = reader->counts_first ? pf_folded_take_count(line, &now) :
						   pf_folded_take_weight(line, &now);
	if (fault)
		return fault;
	if (reader->sink->profile->is_diff && pf_folded_take_weight(line, &before))
		return "a diff needs two weights on each line";
	sample->decimals = pf_max(now.decimals, before.decimals);
	if (!rescale(now, sample->decimals, &sample->tally.weight) ||
	    !rescale(before, sample->decimals, &sample->before))
		return "the weights do not fit in 64 bits";
	return NULL;
}

static struct pf_error *add_line(struct folded_reader *reader, struct pf_span line)
{
	struct pf_span stack = line;
	const char *fault = take_weights(reader, &stack);
	if (fault) {
		pf_lines_reject(&reader->lines, line, fault);
		return NULL;
	}
	stack = pf_span_trim(stack);
	pf_folded_columns_add(&reader->columns, reader->lines.number, stack);
	pf_folded_titles_add(
		&reader->titles, reader->lines.number, stack,
		(struct pf_weight){ reader->sample.tally.weight, reader->sample.decimals });
	if (reader->needs_thread)
		stack = take_thread(reader, stack);
	if (reader->sink->stopped || !pf_sink_admit(reader->sink, &reader->sample))
		return NULL;
	PF_TRY(split_stack(reader, stack));
	return pf_sink_add_frames(reader->sink, &reader->sample, reader->frames.items,
				  reader->frames.len);
}

/* Keeps a line for later, less what it shares with the line before. */
static struct pf_error *hold(struct folded_reader *reader, struct pf_span line)
{
	size_t shared = advance(&reader->previous, line);
	pf_buf_add_varint(&reader->held, reader->lines.number);
	pf_buf_add_varint(&reader->held, shared);
	pf_buf_add_varint(&reader->held, line.len - shared);
	pf_buf_add(&reader->held, line.text + shared, line.len - shared);
	return reader->held.failed || reader->previous.failed ? pf_error_nomem() : NULL;
}

static struct pf_error *release(struct folded_reader *reader, bool is_diff)
{
	PF_AUTO_BUF struct pf_buf line = { 0 };
	struct pf_cursor held = { (const uint8_t *)reader->held.data, reader->held.len };
	uint64_t number = reader->lines.number;
	reader->undecided = false;
	reader->sink->profile->is_diff = is_diff;
	while (pf_cursor_left(&held)) {
		reader->lines.number = pf_cursor_varint(&held);
		pf_buf_truncate(&line, pf_cursor_varint(&held));
		size_t len = pf_cursor_varint(&held);
		pf_buf_add(&line, pf_cursor_take(&held, len, 1), len);
		if (line.failed)
			return pf_error_nomem();
		PF_TRY(add_line(reader, (struct pf_span){ line.data, line.len }));
	}
	reader->lines.number = number;
	pf_buf_deinit(&reader->held);
	return NULL;
}

/* How many numbers end @line, up to two. */
static unsigned int count_weights(struct pf_span line)
{
	struct pf_weight weight;
	unsigned int count = 0;
	while (count < 2 && !pf_folded_take_weight(&line, &weight))
		count++;
	return count;
}

/* A last line without its end does not decide that all before it was no diff. */
static struct pf_error *read_unended_line(struct folded_reader *reader, struct pf_span line)
{
	if (reader->undecided)
		PF_TRY(release(reader, reader->held.len || count_weights(line) == 2));
	if (reader->sink->profile->is_diff && count_weights(line) < 2) {
		pf_lines_reject(&reader->lines, line, "the diff is cut short");
		return NULL;
	}
	if (reader->sink->profile->is_diff)
		pf_lines_note_unended(&reader->lines, reader->sink->diag);
	return add_line(reader, line);
}

static struct pf_error *read_line(struct folded_reader *reader, struct pf_span line)
{
	if (!reader->sink->opts->format && !reader->counts_first &&
	    pf_folded_titles_hold(&reader->titles, reader->lines.number, line))
		return NULL;
	if (pf_unlikely(reader->lines.unended))
		return read_unended_line(reader, line);
	unsigned int weights = reader->undecided ? count_weights(line) : 0;
	if (weights == 2)
		return hold(reader, line);
	if (weights == 1)
		PF_TRY(release(reader, false));
	return add_line(reader, line);
}

/* Of the lines that read as titles, counts those that have turned out to name a thread. */
static struct pf_error *settle_titles(struct folded_reader *reader)
{
	const struct pf_folded_titles *titles = &reader->titles;
	for (size_t i = 0; i < titles->held.len && !reader->sink->stopped; i++) {
		const struct pf_lone_line *lone = &titles->held.items[i];
		struct pf_span line = pf_span_interned(&titles->texts, lone->text);
		reader->lines.number = lone->number;
		if (pf_folded_titles_is_root(titles, lone))
			PF_TRY(add_line(reader, line));
		else
			pf_lines_reject(&reader->lines, line,
					"a title or a total, which counts as a stack only with "
					"--input-format folded");
	}
	return NULL;
}

static struct pf_error *check_options(const struct folded_reader *reader)
{
	const struct pf_sink *sink = reader->sink;
	uint32_t unused = PF_READ_SRCLINE | PF_READ_CONTEXT | PF_READ_ADDRS | PF_READ_SIGNATURES;
	if (!reader->needs_thread)
		unused |= PF_READ_PID | PF_READ_TID | PF_READ_CPU;
	PF_TRY(pf_import_refuse_waits(sink, PF_READ_OFF_CPU | PF_READ_WALL, INPUT));
	PF_TRY(pf_import_refuse_fields(sink, INPUT));
	pf_import_note_unused(sink, unused, INPUT);
	return NULL;
}

struct pf_error *pf_folded_read(struct pf_stream *stream, const struct pf_survey *survey,
				struct pf_sink *sink)
{
	enum pf_format format = sink->opts->format;
	PF_CLEANUP(reader_deinit)
	struct folded_reader reader = {
		.sink = sink,
		.sample = PF_SAMPLE_INIT,
		.needs_thread = pf_sink_needs_thread(sink),
		.undecided = format != PF_FORMAT_FOLDED && format != PF_FORMAT_DIFF,
	};
	PF_TRY(check_options(&reader));
	reader.counts_first = format != PF_FORMAT_DIFF && pf_survey_has_counts_first(survey);
	reader.undecided &= !reader.counts_first;
	PF_TRY(pf_sink_declare(sink, "folded", NULL, &reader.sample.event));
	PF_TRY(pf_lines_init(&reader.lines, stream));
	sink->profile->is_diff = format == PF_FORMAT_DIFF;
	while (!sink->stopped) {
		struct pf_span line;
		PF_TRY(pf_lines_next(&reader.lines, &line));
		if (!line.text)
			break;
		if (!pf_folded_is_comment(line))
			PF_TRY(read_line(&reader, line));
	}
	if (reader.undecided)
		PF_TRY(release(&reader, reader.held.len));
	PF_TRY(settle_titles(&reader));
	pf_lines_report(&reader.lines, sink->diag);
	if (format || sink->stopped)
		return NULL;
	if (!sink->profile->is_diff && !reader.counts_first)
		pf_folded_columns_warn(&reader.columns, sink->diag);
	return pf_folded_titles_check(&reader.titles, sink->diag);
}
