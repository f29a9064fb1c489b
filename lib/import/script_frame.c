/* Frame lines and the source positions that may follow them. */
#include "import/script_line.h"

#define INLINED " (inlined)"
#define UNKNOWN "[unknown]"

/*
 * Finds the blank before "(module)". Paths may hold blanks and parentheses, and so may symbols,
 * which end the line when modules were not printed: "StubRoutines (1)".
 */
static const char *find_module(struct pf_span text)
{
	if (!pf_span_drop(&text, ")"))
		return NULL;
	pf_span_drop(&text, " (deleted)");
	const char *last = NULL;
	for (size_t at = text.len; at-- > 1;) {
		if (text.text[at] != '(' || !pf_char_is_blank(text.text[at - 1]))
			continue;
		if (text.text[at + 1] == '/' || text.text[at + 1] == '[')
			return text.text + at - 1;
		last = last ?: text.text + at - 1;
	}
	if (!last)
		return NULL;
	struct pf_span symbol = pf_span_between(text.text, last);
	struct pf_span inside = pf_span_between(last + 2, pf_span_end(text));
	bool is_file = pf_span_all(inside, pf_char_is_solid) &&
		       !pf_span_all(inside, pf_char_is_digit) && !pf_span_find(inside, ")");
	return is_file || pf_span_drop_offset(&symbol) || pf_span_ends(symbol, UNKNOWN) ? last :
											  NULL;
}

bool pf_script_is_padded_frame(struct pf_span line)
{
	struct pf_span rest = line, address = pf_span_take_word(&rest);
	return line.len - rest.len == PF_SCRIPT_ADDRESS_WIDTH && line.text[0] == '\t' &&
	       pf_span_all(address, pf_char_is_hex) && !pf_span_starts(rest, "\t");
}

bool pf_script_parse_frame(struct pf_span line, struct pf_script_frame *ret)
{
	*ret = (struct pf_script_frame){ 0 };
	line = pf_span_trim_end(line);
	if (!pf_span_hex(pf_span_take_word(&line), &ret->address))
		return false;
	ret->inlined = pf_span_drop(&line, INLINED);
	const char *gap = find_module(line);
	ret->has_module = gap;
	if (gap) {
		ret->module = pf_span_between(gap + 2, pf_span_end(line) - 1);
		pf_span_drop_offset(&ret->module);
		pf_span_drop(&ret->module, " (deleted)");
		line = pf_span_between(line.text, gap);
	}
	ret->symbol = pf_span_trim(line);
	pf_span_drop_offset(&ret->symbol);
	if (pf_span_is(ret->symbol, UNKNOWN))
		ret->symbol.len = 0;
	if (pf_span_is(ret->module, UNKNOWN))
		ret->module.len = 0;
	return true;
}

bool pf_script_parse_position(struct pf_span line, struct pf_script_position *ret)
{
	*ret = (struct pf_script_position){ 0 };
	line = pf_script_cut_tail(line);
	ret->inlined = pf_span_drop(&line, INLINED);
	const char *note = pf_span_find(line, " (discriminator ");
	line = pf_span_trim(note ? pf_span_between(line.text, note) : line);
	if (pf_span_drop(&line, "]")) {
		line.len -= pf_span_trail(line, pf_char_is_hex);
		return pf_span_ends(line, "[");
	}
	if (pf_span_ends(line, ":?") || pf_span_drop_offset(&line))
		return true;
	struct pf_span digits =
		pf_span_skip(line, line.len - pf_span_trail(line, pf_char_is_digit));
	uint64_t number;
	line.len -= digits.len;
	if (!pf_span_decimal(digits, &number) || number > UINT32_MAX || !pf_span_drop(&line, ":"))
		return false;
	if (number && !pf_span_is(line, "??")) {
		ret->file = line;
		ret->line = number;
	}
	return true;
}
