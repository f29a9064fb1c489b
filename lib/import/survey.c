/* Trying each of the first lines against the grammars of text. */
#include "import/survey.h"

#include "import/folded_line.h"
#include "import/script_line.h"
#include "stages/sink.h"

/* A header of perf script that has neither time nor event is shorter, or has padded fields. */
#define LONG_LINE 100

/* Of the headers of one shape, how many have each field. */
struct shape {
	size_t count, comms, events, without_id;
};

struct shapes {
	struct shape timed, timeless, bare;
	size_t padded_frames;
	bool in_sideband; /* In a record that is no sample, which may go on in indented lines. */
};

static void count_header(struct shape *shape, const struct pf_script_header *header)
{
	if (header->is_sideband)
		return;
	shape->count++;
	shape->comms += header->comm.len > 0;
	shape->events += header->event.len > 0;
	shape->without_id += header->comm.len && header->tid == PF_ABSENT;
}

static struct pf_script_layout choose_layout(const struct shapes *shapes)
{
	struct pf_script_layout layout = { 0 };
	const struct shape *shape = &shapes->timed;
	size_t marked = shapes->timed.count + shapes->timeless.count;
	/* A stray message such as "Warning:" reads as an event. */
	layout.bare = !shapes->timed.count && shapes->bare.count > 2 * marked;
	layout.has_time = shapes->timed.count && 2 * shapes->timed.count >= marked;
	if (!layout.has_time)
		shape = layout.bare ? &shapes->bare : &shapes->timeless;
	layout.has_comm = 2 * shape->comms > shape->count;
	layout.any_comm = layout.has_time ? shape->comms : 4 * shape->comms > shape->count;
	layout.padded = shapes->padded_frames;
	layout.has_event = 2 * shape->events > shape->count;
	layout.lacks_ids = shape->without_id;
	return layout;
}

/* Names may hold any byte, but text does not hold many such. */
static bool is_binary(struct pf_span line)
{
	size_t controls = 0;
	for (size_t i = 0; i < line.len; i++)
		if (pf_unlikely((unsigned char)line.text[i] < ' '))
			controls += !pf_char_is_blank(line.text[i]);
	return controls > 2 && controls > line.len / 20;
}

/* An address may have only decimal digits too. */
static bool is_counted(struct pf_span line)
{
	struct pf_script_frame frame;
	struct pf_weight weight;
	struct pf_span stack = line;
	if (pf_folded_take_count(&stack, &weight) || pf_script_is_padded_frame(line))
		return false;
	return pf_span_find(stack, ";") || !pf_script_parse_frame(line, &frame) ||
	       !frame.has_module;
}

/* Source positions and the fields after a call chain belong to the sample before them. */
static bool is_appendage(const struct shapes *shapes, struct pf_span line)
{
	struct pf_script_position position;
	struct pf_script_frame frame;
	if (pf_script_is_trailer(line, shapes->padded_frames))
		return true;
	return pf_char_is_blank(line.text[0]) && !pf_script_parse_frame(line, &frame) &&
	       pf_script_parse_position(line, &position) &&
	       pf_span_lead(line, pf_char_is_blank) <= 2;
}

/*
 * A line of folded text that no other grammar could claim. Knowing it spares the others their many
 * passes over its long words.
 */
static bool is_long_chain(struct pf_span line)
{
	struct pf_weight weight;
	return line.len > LONG_LINE && !pf_char_is_blank(line.text[0]) &&
	       !pf_folded_take_weight(&line, &weight) && pf_span_find(line, ";") &&
	       !pf_span_find(line, ": ") && !pf_span_find(line, "  ") && !is_binary(line);
}

/* The same for the lines that make up most of perf script's text. */
static bool is_whole_frame(struct pf_span line)
{
	return pf_span_ends(line, ")") && pf_script_is_padded_frame(line) &&
	       !pf_span_find(line, ": ");
}

/* In prose and in source code, a blank or the end of the line follows a ';'. */
static bool has_joined_words(struct pf_span line)
{
	const char *stop = pf_span_find(line, ";");
	return stop && stop + 1 < pf_span_end(line) && !pf_char_is_blank(stop[1]);
}

static void count_by_grammars(struct pf_survey *survey, struct shapes *shapes, struct pf_span line)
{
	struct pf_script_header header;
	struct pf_script_frame frame;
	struct pf_weight weight;
	struct pf_span stack = line;
	size_t indent = pf_span_lead(line, pf_char_is_blank);
	bool has_weight = !pf_folded_take_weight(&stack, &weight);
	bool is_frame = (indent || pf_span_ends(line, ")")) && pf_script_parse_frame(line, &frame);
	bool is_header = pf_script_parse_header(line, false, &header);
	shapes->padded_frames += pf_script_is_padded_frame(line);
	if (line.text[0] != '\t')
		shapes->in_sideband = is_header && header.is_sideband;
	/* Fields such as addr and weight put a number at the end of a header. */
	has_weight &= !is_header || !pf_script_first_address(header.rest);
	if (is_header && (header.time != PF_ABSENT || (!has_weight && line.text[0] != '\t'))) {
		survey->headers++;
		survey->folded += has_weight && pf_span_find(stack, ";");
		count_header(header.time == PF_ABSENT ? &shapes->timeless : &shapes->timed,
			     &header);
	} else if (is_frame && line.text[0] == '\t' && (!has_weight || indent > 1)) {
		survey->frames++;
	} else {
		pf_script_parse_bare_header(line, false, &header);
		/* Frames indented by spaces are no headers, unless no sample has one of its own. */
		if (!shapes->in_sideband &&
		    (!is_frame || !(shapes->timed.count + shapes->timeless.count)))
			count_header(&shapes->bare, &header);
		survey->folded += has_weight;
		survey->counted += !header.rest.len && is_counted(line);
		survey->chains += has_weight && pf_span_find(stack, ";") && !is_binary(line);
		survey->weightless += !has_weight && has_joined_words(line);
		survey->frames += !has_weight && (is_frame || header.rest.len);
		survey->binary += !has_weight && is_binary(line);
	}
	survey->lines++;
}

/* @line is not blank, and has none at its end. */
static void count_line(struct pf_survey *survey, struct shapes *shapes, struct pf_span line)
{
	if (is_long_chain(line) && !pf_folded_is_comment(line)) {
		survey->folded++;
		survey->chains++;
		survey->lines++;
		return;
	}
	if (!pf_span_starts(line, "#"))
		pf_stacks_signs_add(&survey->stacks,
				    pf_span_skip(line, pf_span_starts(line, "^C@") ? 2 : 0));
	if (is_whole_frame(line)) {
		shapes->padded_frames++;
		survey->frames++;
		survey->lines++;
		return;
	}
	if (pf_folded_is_comment(line) && !pf_script_is_hashed_header(line, false))
		return;
	if (!survey->lines || !is_appendage(shapes, line))
		count_by_grammars(survey, shapes, pf_script_drop_tail(line));
}

struct pf_error *pf_survey_lines(struct pf_lines *preview, struct pf_survey *ret)
{
	struct shapes shapes = { 0 };
	*ret = (struct pf_survey){ .partial = preview->partial };
	for (;;) {
		struct pf_span line;
		PF_TRY(pf_lines_next(preview, &line));
		if (!line.text)
			break;
		line = pf_span_trim_end(line);
		if (line.len)
			count_line(ret, &shapes, line);
	}
	ret->layout = choose_layout(&shapes);
	ret->layout.bare |= !shapes.timed.count && !shapes.timeless.count && ret->frames;
	return NULL;
}

struct pf_error *pf_survey_take(struct pf_stream *stream, struct pf_survey *ret)
{
	PF_AUTO_LINES struct pf_lines preview = { 0 };
	PF_TRY(pf_lines_init_preview(&preview, stream));
	return pf_survey_lines(&preview, ret);
}
