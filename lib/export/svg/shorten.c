/*
 * Making a name fit its frame. It loses its template arguments, then its qualifiers, and only then
 * characters from its end. share/flamegraph/fit.js does the last steps with the font's real widths.
 */
#include "base/span.h"
#include "export/markup.h"
#include "export/svg/graph.h"

#define NO_ARGUMENTS "<...>"
#define ELLIPSIS_COLUMNS 2

static bool starts_word(char c)
{
	return pf_char_is_letter(c) || c == '_' || c == '~';
}

/* A narrow frame says more with "Attr.visit" than with "com.sun.to". Cuts stay within ASCII. */
static void find_cuts(struct pf_name *name)
{
	const char *text = name->brief;
	/* In a native name a dot starts a suffix, as in "copy.isra.0". */
	bool dots = name->category <= PF_CATEGORY_INTERPRETED;
	int nesting = 0;
	if (name->category == PF_CATEGORY_LABEL)
		return;
	for (uint32_t i = 0; text[i] && (unsigned char)text[i] < 0x80; i++) {
		bool after_colon = i && text[i - 1] == ':';
		nesting += !!strchr("<([{", text[i]) - !!strchr(">)]}", text[i]);
		if (nesting)
			continue;
		/* What follows a space or a single colon is a type or a source position. */
		if (text[i] == ' ' || (after_colon && text[i] != ':' && text[i] != '.' &&
				       (i < 2 || text[i - 2] != ':')))
			break;
		bool ends_part = text[i] == '/' || (text[i] == ':' && after_colon) ||
				 (text[i] == '.' && (dots || after_colon));
		if (ends_part && starts_word(text[i + 1])) {
			name->cuts[0] = name->cuts[1];
			name->cuts[1] = i + 1;
		}
	}
}

/* The length of the "<...>" at @text, or 0 if it is never closed. */
static size_t bracketed(const char *text)
{
	size_t nesting = 0;
	for (const char *at = text; *at; at++) {
		nesting += *at == '<';
		if (*at == '>' && at[-1] != '-' && !--nesting)
			return at + 1 - text;
	}
	return 0;
}

bool pf_name_abridge(struct pf_name *name, struct pf_arena *arena)
{
	PF_AUTO_BUF struct pf_buf brief = { 0 };
	const char *copied = name->text;
	size_t len;
	/* A '<' that comes first starts a Rust type, which is worth keeping. */
	for (const char *at = name->text + !!name->len;
	     (at = strchr(at, '<')) && (len = bracketed(at)); at += len) {
		if (len <= strlen(NO_ARGUMENTS) || at[-1] == '.')
			continue;
		pf_buf_add(&brief, copied, at - copied);
		pf_buf_add_string(&brief, NO_ARGUMENTS);
		copied = at + len;
	}
	name->brief = name->text;
	if (copied != name->text) {
		pf_buf_add_string(&brief, copied);
		name->brief = brief.failed ? NULL : pf_arena_copy(arena, brief.data, brief.len);
	}
	if (name->brief)
		find_cuts(name);
	return name->brief;
}

/* How many bytes of @text fit in @room columns. East Asian characters and emoji take two. */
static size_t fitting(const char *text, size_t room)
{
	size_t len = 0;
	for (size_t used = 0; text[len]; len++) {
		unsigned char byte = text[len];
		used += byte >= 0xe3 ? 2 : (byte & 0xc0) != 0x80;
		if (used > room)
			break;
	}
	return len;
}

static bool fits(const char *text, size_t room)
{
	return !text[fitting(text, room)];
}

void pf_name_add_fitted(struct pf_buf *svg, const struct pf_name *name, size_t room)
{
	const char *text = fits(name->text, room) ? name->text : name->brief;
	for (size_t i = 0; i < PF_ARRAY_SIZE(name->cuts) && !fits(text, room); i++) {
		const char *tail = name->brief + name->cuts[i];
		bool is_marked = name->cuts[i] && fits(tail, room - ELLIPSIS_COLUMNS);
		if (is_marked)
			pf_buf_add_string(svg, PF_GRAPH_ELLIPSIS);
		if (is_marked || i + 1 == PF_ARRAY_SIZE(name->cuts))
			text = tail;
	}
	if (fits(text, room)) {
		pf_markup_add_string(svg, text);
		return;
	}
	pf_markup_add(svg, text, fitting(text, room - ELLIPSIS_COLUMNS));
	pf_buf_add_string(svg, PF_GRAPH_ELLIPSIS);
}
