/* Demangling D and OCaml, and finishing legacy Rust. */
#include "symbols/demangle_schemes.h"

#include "base/span.h"
#include "base/utf16.h"
#include "symbols/iberty.h"

/* A D name with more references to types stays mangled. */
#define MAX_D_REFERENCES 256

static bool is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
	return c >= 'a' && c <= 'z';
}

/* Where the D back reference at @at leads: Q, then the distance in base 26. NULL if it is none. */
static const char *follow_d_reference(const char *symbol, const char *at)
{
	size_t distance = 0, most = at - symbol;
	const char *digit = at + 1;
	for (; is_upper(*digit) && distance <= most; digit++)
		distance = distance * 26 + (*digit - 'A');
	distance = distance * 26 + (*digit - 'a');
	return is_lower(*digit) && distance <= most ? at - distance : NULL;
}

/*
 * libiberty's D demangler cannot be stopped, so the growth of a name is bounded beforehand: a type
 * that is referred to ends before the reference, and holds at most the references in between.
 */
static bool d_name_is_bounded(const char *symbol)
{
	struct {
		const char *at;
		size_t size;
	} references[MAX_D_REFERENCES];
	size_t count = 0, total = 0;
	for (const char *at = symbol; (at = strchr(at, 'Q')); at++) {
		const char *target = follow_d_reference(symbol, at);
		if (!target || pf_char_is_digit(*target)) /* An identifier holds no reference. */
			continue;
		size_t size = at - target;
		for (size_t i = count; i && references[i - 1].at >= target; i--)
			size += references[i - 1].size;
		total += size;
		if (count == MAX_D_REFERENCES || total > 16 * PF_MAX_DEMANGLED)
			return false;
		references[count].at = at;
		references[count++].size = size;
	}
	return true;
}

/* The length of a D function's name without its parameters and the words that follow them. */
static size_t d_name_len(const char *name)
{
	const char *at = strrchr(name, ')');
	if (!at || strchr(at, '.'))
		return strlen(name);
	for (size_t depth = 1; depth && at > name;) {
		at--;
		depth += (*at == ')') - (*at == '(');
	}
	return at > name && at[-1] != '!' ? (size_t)(at - name) : strlen(name);
}

bool pf_demangle_d(const char *symbol, bool with_parameters, struct pf_buf *name)
{
	PF_AUTO_FREE char *text =
		d_name_is_bounded(symbol) ? dlang_demangle(symbol, DMGL_DLANG) : NULL;
	if (!text || strlen(text) > PF_MAX_DEMANGLED)
		return false;
	pf_buf_add(name, text, with_parameters ? strlen(text) : d_name_len(text));
	return true;
}

void pf_demangle_ocaml(const char *symbol, struct pf_buf *name)
{
	struct pf_span rest = pf_span_of(symbol + strlen("caml"));
	while (rest.len) {
		uint64_t byte = (unsigned char)*rest.text;
		size_t used = 1;
		if (pf_span_starts(rest, "__")) {
			byte = '.';
			used = 2;
		} else if (byte == '$' && rest.len > 2 && !pf_span_starts(rest, "$00") &&
			   pf_span_hex((struct pf_span){ rest.text + 1, 2 }, &byte)) {
			used = 3;
		}
		pf_buf_add_char(name, (char)byte);
		rest = pf_span_skip(rest, used);
	}
}

/* The letter that stands as $@code$ in a legacy Rust name, or 0. */
static uint32_t rust_letter(struct pf_span code)
{
	static const char *const codes[] = { "SP", "BP", "RF", "LT", "GT", "LP", "RP", "C" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(codes); i++)
		if (pf_span_is(code, codes[i]))
			return "@*&<>(),"[i];
	uint64_t letter;
	if (!pf_span_starts(code, "u") || !pf_span_hex(pf_span_skip(code, 1), &letter))
		return 0;
	bool is_control = letter < ' ' || (letter >= 0x7f && letter < 0xa0);
	bool is_surrogate = letter >= 0xd800 && letter < 0xe000;
	return is_control || is_surrogate || letter > 0x10ffff ? 0 : letter;
}

void pf_demangle_rust_letters(struct pf_buf *name, size_t start)
{
	const char *first = strchr(pf_buf_text(name) + start, '$');
	if (!first)
		return;
	PF_AUTO_FREE char *rest = strdup(first);
	name->failed |= !rest;
	pf_buf_truncate(name, first - name->data);
	for (const char *at = rest ?: ""; *at;) {
		const char *end = *at == '$' ? strchr(at + 1, '$') : NULL;
		uint32_t letter = end ? rust_letter(pf_span_between(at + 1, end)) : 0;
		if (letter) {
			pf_utf8_add(name, letter);
			at = end + 1;
		} else if (pf_string_starts(at, "..")) {
			pf_buf_add_string(name, "::");
			at += 2;
		} else {
			pf_buf_add_char(name, *at++);
		}
	}
}
