/* Trying each of the first lines against both text grammars. */
#include "import/survey.h"

#include "import/folded_line.h"
#include "import/lines.h"
#include "import/script_line.h"
#include "profile/sink.h"

/* Names may hold any byte, but text does not hold many such. */
static bool is_binary(struct pf_span line)
{
	size_t controls = 0;
	for (size_t i = 0; i < line.len; i++)
		controls += (unsigned char)line.text[i] < ' ' && !pf_char_is_blank(line.text[i]);
	return controls > 2 && controls > line.len / 20;
}

static void survey_line(struct pf_survey *survey, struct pf_span line)
{
	struct pf_script_header header;
	struct pf_script_frame frame;
	struct pf_script_position position;
	struct pf_weight weight;
	struct pf_span stack = line;
	bool indented = pf_char_is_blank(line.text[0]);
	bool has_weight = !pf_folded_take_weight(&stack, &weight);
	if (indented && pf_script_parse_frame(line, &frame) && line.text[0] == '\t' &&
	    (!has_weight || pf_span_lead(line, pf_char_is_blank) > 1)) {
		survey->frames++;
	} else if (pf_script_parse_header(line, false, &header) &&
		   (header.time != PF_ABSENT || !has_weight)) {
		survey->headers++;
		survey->lacks_ids |= !header.is_sideband && header.comm.len &&
				     header.tid == PF_ABSENT && !pf_span_find(line, " -1");
		survey->has_period |= header.has_period;
		survey->folded += has_weight && pf_span_find(stack, ";");
	} else if (has_weight) {
		survey->folded++;
	} else if (indented && pf_script_parse_frame(line, &frame)) {
		survey->frames++;
	} else if (indented && pf_script_parse_position(line, &position)) {
		return;
	} else {
		pf_script_parse_bare_header(line, false, &header);
		survey->frames += header.rest.len > 0;
		survey->binary += is_binary(line);
	}
	survey->lines++;
}

struct pf_error *pf_survey_take(struct pf_stream *stream, struct pf_survey *ret)
{
	PF_AUTO_LINES struct pf_lines lines = { 0 };
	PF_TRY(pf_lines_init_preview(&lines, stream));
	*ret = (struct pf_survey){ .partial = lines.partial };
	for (;;) {
		struct pf_span line;
		PF_TRY(pf_lines_next(&lines, &line));
		if (!line.text)
			return NULL;
		if (!pf_folded_is_comment(line) || pf_script_is_hashed_header(line))
			survey_line(ret, line);
	}
}
