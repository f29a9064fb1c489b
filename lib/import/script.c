/*
 * Reading perf script text: telling its lines apart and gathering them into samples. A sample
 * lasts until the next header, so blank lines matter only in text that has no headers.
 */
#include "import/import.h"

#include "base/lines.h"
#include "import/compat.h"
#include "import/options.h"
#include "import/script_sample.h"

#define INPUT "perf script text"

/* What the next frame line would belong to. */
enum state {
	STATE_NONE,	/* Nothing: it is out of place, unless the text has no headers. */
	STATE_HEADER,	/* The open sample, in place of any frame on its header line. */
	STATE_FRAMES,	/* The open sample. */
	STATE_UNWANTED, /* A sample that is left out, or a record that is no sample. */
};

struct script_reader {
	struct pf_sink *sink;
	struct pf_lines lines;
	struct pf_script_layout layout;
	struct pf_script_samples samples;
	enum state state;
	bool after_blank; /* Or after a trailer, which takes the blank line's place. */
	bool after_trailer;
	bool is_dense;	  /* Frame lines have followed one another without blank lines. */
	bool has_modules; /* Some frame has named its module. */
	struct pf_map chained_events; /* The indexes of those that have had a call chain. */
};

static const struct pf_script_causes causes = {
	"perf script printed no name",
	"give perf.data itself, or install the symbols and print it again",
	"raise kernel.perf_event_max_stack and perf script --max-stack",
};

static void reader_deinit(struct script_reader *reader)
{
	pf_lines_deinit(&reader->lines);
	pf_script_samples_deinit(&reader->samples);
	pf_map_deinit(&reader->chained_events);
}

static struct pf_error *close_sample(struct script_reader *reader, enum state next)
{
	bool open = reader->state == STATE_HEADER || reader->state == STATE_FRAMES;
	reader->state = next;
	return open ? pf_script_samples_close(&reader->samples, false) : NULL;
}

/* Ends the open sample, whose other frames are lost. Without any frame it is left out. */
static struct pf_error *cut_sample(struct script_reader *reader)
{
	bool has_frames = reader->state == STATE_FRAMES;
	reader->state = STATE_UNWANTED;
	return has_frames ? pf_script_samples_close(&reader->samples, true) : NULL;
}

/* The frames after a line that may have been a header must not join the sample before it. */
static struct pf_error *damage(struct script_reader *reader, struct pf_span line, const char *why)
{
	pf_lines_reject(&reader->lines, line, why);
	if (reader->after_blank || reader->state == STATE_NONE)
		return close_sample(reader, STATE_UNWANTED);
	return NULL;
}

static struct pf_error *learn_frame(struct script_reader *reader, struct pf_span text,
				    const struct pf_script_frame *frame, uint32_t *id)
{
	reader->has_modules |= frame->has_module;
	return pf_script_stack_learn(&reader->samples.stack, text, frame, id);
}

static struct pf_error *read_header(struct script_reader *reader, struct pf_span line,
				    const struct pf_script_header *header)
{
	struct pf_script_stack *stack = &reader->samples.stack;
	const char *fault = NULL;
	bool wanted = false;
	PF_TRY(close_sample(reader, STATE_UNWANTED));
	PF_TRY(pf_script_samples_open(&reader->samples, header, &wanted, &fault));
	if (fault)
		return damage(reader, line, fault);
	if (!wanted)
		return NULL;
	reader->state = STATE_HEADER;
	/* Where call chains are printed, an address in the header is that of the data. */
	if (reader->layout.has_event &&
	    pf_map_get(&reader->chained_events, reader->samples.sample.event))
		return NULL;
	struct pf_span own = pf_script_header_frame(header);
	struct pf_script_frame frame;
	uint32_t id = pf_script_stack_recall(stack, own);
	if (!id && pf_script_parse_frame(own, &frame))
		PF_TRY(learn_frame(reader, own, &frame, &id));
	return id ? pf_script_stack_push(stack, id) : NULL;
}

static struct pf_error *read_bare_header(struct script_reader *reader, struct pf_span line)
{
	struct pf_script_header header;
	pf_script_parse_bare_header(line, reader->layout.lacks_ids, &header);
	return read_header(reader, line, &header);
}

static struct pf_error *read_frame(struct script_reader *reader, struct pf_span line, uint32_t id)
{
	/* The header of a thread without a name may be blank too. */
	bool headless = reader->layout.bare && (!reader->layout.has_comm || reader->is_dense);
	reader->is_dense |= !reader->after_blank && reader->state == STATE_FRAMES;
	if (headless && (reader->after_blank || reader->state == STATE_NONE))
		PF_TRY(read_bare_header(reader, (struct pf_span){ line.text, 0 }));
	if (reader->state == STATE_NONE)
		return damage(reader, line, "a frame without a sample");
	if (reader->state == STATE_UNWANTED)
		return NULL;
	if (reader->state == STATE_HEADER) {
		reader->samples.stack.steps.len = 0;
		if (!pf_map_set(&reader->chained_events, reader->samples.sample.event, true))
			return pf_error_nomem();
	}
	reader->state = STATE_FRAMES;
	return pf_script_stack_push(&reader->samples.stack, id);
}

static bool may_be_frame(const struct script_reader *reader, struct pf_span line)
{
	if (line.text[0] == '\t')
		return true;
	/* Samples without call chains are indented by spaces themselves. */
	if (reader->state == STATE_HEADER && reader->samples.stack.steps.len)
		return false;
	if (!reader->layout.bare)
		return line.text[0] == ' ' || pf_span_ends(line, ")");
	return line.text[0] == ' ' && !reader->after_blank &&
	       (reader->state == STATE_FRAMES || reader->state == STATE_HEADER);
}

/* Returns whether @line is a source position. */
static bool read_position(struct script_reader *reader, struct pf_span line)
{
	struct pf_script_stack *stack = &reader->samples.stack;
	struct pf_script_position position;
	if (reader->state == STATE_NONE || !pf_script_parse_position(line, &position))
		return false;
	if (reader->state != STATE_UNWANTED && stack->steps.len)
		pf_script_stack_place(stack, &position);
	return true;
}

static struct pf_error *read_other(struct script_reader *reader, struct pf_span line)
{
	bool indented = pf_char_is_blank(line.text[0]);
	if (indented && !reader->layout.bare && read_position(reader, line))
		return NULL;
	if (reader->samples.in_sideband && line.text[0] == '\t')
		return NULL;
	if (reader->layout.bare && line.text[0] != '\t')
		return read_bare_header(reader, line);
	return damage(reader, line,
		      indented ? "not a frame of perf script" : "not a sample of perf script");
}

static bool is_comment(const struct script_reader *reader, struct pf_span line)
{
	struct pf_span text = pf_span_trim(line);
	if (text.text[0] != '#')
		return false;
	if (reader->layout.bare)
		return text.len == 1 || pf_char_is_blank(text.text[1]);
	return !pf_script_is_hashed_header(line, reader->layout.lacks_ids);
}

/* A line with fewer fields than the others is a stray message, or a header that was cut. */
static bool fits_layout(const struct pf_script_layout *layout,
			const struct pf_script_header *header)
{
	bool timed = header->time != PF_ABSENT;
	if (header->is_sideband || (header->event.len && header->tid != PF_ABSENT))
		return true;
	if (layout->has_event && !header->event.len)
		return false;
	/* An empty name still has its blank after it. */
	bool has_comm = header->comm.len || header->line.text[0] == ' ';
	return timed || (!layout->has_time && (has_comm || !layout->has_comm));
}

/*
 * Whether @line, which reads both as a frame and as @header, is the header. A thread may be called
 * dd, which reads as an address; a symbol may hold "name: ".
 */
static bool outweighs_frame(const struct script_reader *reader, struct pf_span line,
			    const struct pf_script_header *header)
{
	bool timed = header->time != PF_ABSENT;
	/* An id is all hex digits too, and PERF_RECORD_EXIT ends in brackets as a module does. */
	if (header->is_sideband && line.text[0] != '\t' && !pf_script_is_padded_frame(line))
		return true;
	if ((timed && header->tid != PF_ABSENT) || pf_script_find_address(header->rest))
		return true;
	return line.text[0] == ' ' && reader->layout.has_time == timed &&
	       (reader->state != STATE_FRAMES || (reader->after_blank && header->event.len));
}

/* A line that is not known to be a frame, but may be one if @is_frame. */
static struct pf_error *read_new_line(struct script_reader *reader, struct pf_span line,
				      bool is_frame)
{
	struct pf_script_header header;
	struct pf_script_frame frame;
	uint32_t id = 0;
	bool padded = pf_script_is_padded_frame(line);
	/* perf indents a position by two blanks, and may put a tail after it. */
	if (pf_span_lead(line, pf_char_is_blank) == 2 && line.text[0] == ' ' &&
	    read_position(reader, line))
		return NULL;
	/* Some fields of the tail read like events. */
	if (!reader->layout.has_time && !padded)
		line = pf_script_drop_tail(line);
	is_frame = is_frame && pf_script_parse_frame(line, &frame);
	bool is_header = pf_script_parse_header(line, reader->layout.lacks_ids, &header) &&
			 (!is_frame || outweighs_frame(reader, line, &header));
	if (is_header && padded) {
		pf_lines_reject(&reader->lines, line, "a frame is cut short by another sample");
		return cut_sample(reader);
	}
	if (is_header && !fits_layout(&reader->layout, &header))
		return damage(reader, line, "not a sample of perf script");
	if (is_header)
		return read_header(reader, line, &header);
	if (!is_frame)
		return read_other(reader, line);
	PF_TRY(learn_frame(reader, line, &frame, &id));
	return read_frame(reader, line, id);
}

/* @line is no comment and is not blank. */
static struct pf_error *read_line(struct script_reader *reader, struct pf_span line)
{
	bool is_frame = may_be_frame(reader, line);
	uint32_t id = is_frame ? pf_script_stack_recall(&reader->samples.stack, line) : 0;
	if (reader->after_trailer && pf_script_continues_trailer(line))
		return NULL;
	reader->after_trailer = !id && pf_script_is_trailer(line, reader->layout.padded);
	if (reader->after_trailer)
		return NULL;
	return id ? read_frame(reader, line, id) : read_new_line(reader, line, is_frame);
}

/* perf ends every line, but an editor may not. A frame that ends in its module is whole. */
static struct pf_error *read_unended_line(struct script_reader *reader, struct pf_span line)
{
	struct pf_script_header header;
	struct pf_script_frame frame;
	struct pf_script_position position;
	bool indented = pf_char_is_blank(line.text[0]), chained = reader->chained_events.len;
	bool is_header = line.text[0] != '\t' &&
			 pf_script_parse_header(line, reader->layout.lacks_ids, &header);
	struct pf_span text = is_header ? pf_script_header_frame(&header) : line;
	if ((pf_script_parse_frame(text, &frame) && frame.has_module) ||
	    (is_header && header.is_sideband) || pf_script_is_trailer(line, reader->layout.padded))
		return read_line(reader, line);
	bool is_position =
		line.text[0] == ' ' && !is_header && pf_script_parse_position(line, &position);
	if (is_position || !(reader->has_modules || (chained && (is_header || !indented)))) {
		pf_lines_note_unended(&reader->lines, reader->sink->diag);
		return read_line(reader, line);
	}
	pf_lines_reject(&reader->lines, line, "the text is cut short");
	bool in_chain =
		line.text[0] == '\t' || (chained && indented && !is_header && !reader->after_blank);
	return in_chain ? cut_sample(reader) : NULL;
}

static struct pf_error *read_any_line(struct script_reader *reader, struct pf_span whole)
{
	struct pf_span line = pf_span_trim_end(whole);
	if (line.len && is_comment(reader, line)) {
		pf_script_samples_comment(&reader->samples, line);
		return NULL;
	}
	if (line.len) {
		PF_TRY((reader->lines.unended ? read_unended_line : read_line)(reader, line));
	} else if (reader->lines.unended && pf_span_starts(whole, "\t") && !reader->after_blank) {
		pf_lines_reject(&reader->lines, line, "the text is cut short");
		PF_TRY(cut_sample(reader));
	}
	reader->after_trailer &= line.len > 0;
	reader->after_blank = !line.len || reader->after_trailer;
	return NULL;
}

/* Most lines go on with a call chain, by a frame that was seen before. Its id, or else 0. */
static uint32_t recall_caller(const struct script_reader *reader, struct pf_span line)
{
	if (reader->state != STATE_FRAMES || reader->after_blank || reader->lines.unended ||
	    !pf_span_starts(line, "\t"))
		return 0;
	return pf_script_stack_recall(&reader->samples.stack, line);
}

static void set_layout(struct script_reader *reader, const struct pf_survey *survey)
{
	reader->layout = survey->layout;
	reader->samples.has_names = survey->layout.any_comm;
}

static bool is_preamble(const struct script_reader *reader, struct pf_span line)
{
	struct pf_script_header header;
	if (!line.len || is_comment(reader, line))
		return true;
	if (line.text[0] == '\t')
		return reader->samples.in_sideband && pf_span_starts(line, "\t\t");
	return pf_script_parse_header(line, reader->layout.lacks_ids, &header) &&
	       header.is_sideband;
}

/* Side-band records may have filled the survey, so it is taken again from the first sample on. */
static struct pf_error *read_preamble(struct script_reader *reader)
{
	PF_AUTO_LINES struct pf_lines ahead = { 0 };
	struct pf_survey survey;
	struct pf_span line;
	for (;;) {
		PF_TRY(pf_lines_next(&reader->lines, &line));
		if (!line.text)
			return NULL;
		if (!is_preamble(reader, pf_span_trim_end(line)))
			break;
		PF_TRY(read_any_line(reader, line));
	}
	if (!reader->samples.in_sideband)
		return read_any_line(reader, line);
	PF_TRY(pf_lines_init_ahead(&ahead, &reader->lines, line));
	PF_TRY(pf_survey_lines(&ahead, &survey));
	set_layout(reader, &survey);
	return NULL;
}

static struct pf_error *read_lines(struct script_reader *reader)
{
	while (!reader->sink->stopped) {
		struct pf_span line;
		PF_TRY(pf_lines_next(&reader->lines, &line));
		if (!line.text)
			break;
		uint32_t id = recall_caller(reader, line);
		reader->is_dense |= id != 0;
		PF_TRY(id ? pf_script_stack_push(&reader->samples.stack, id) :
			    read_any_line(reader, line));
	}
	return close_sample(reader, STATE_NONE);
}

struct pf_error *pf_script_read(struct pf_stream *stream, const struct pf_survey *survey,
				struct pf_sink *sink)
{
	PF_TRY(pf_import_refuse_waits(sink, PF_READ_OFF_CPU | PF_READ_WALL, INPUT));
	if (pf_sink_flag(sink, PF_READ_COMPAT))
		return pf_compat_read(stream, sink);
	PF_CLEANUP(reader_deinit) struct script_reader reader = { .sink = sink };
	set_layout(&reader, survey);
	reader.samples.stack.causes = &causes;
	reader.samples.sink = reader.samples.stack.sink = sink;
	PF_TRY(pf_lines_init(&reader.lines, stream));
	if (survey->partial)
		PF_TRY(read_preamble(&reader));
	PF_TRY(read_lines(&reader));
	pf_lines_report(&reader.lines, sink->diag);
	return pf_script_samples_finish(&reader.samples);
}
