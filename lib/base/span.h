/* Pieces of text. They are borrowed, may hold any byte, and do not end in a NUL. */
#pragma once

#include "base/intern.h"
#include "base/util.h"

struct pf_span {
	const char *text;
	size_t len;
};

static inline bool pf_char_is_blank(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool pf_char_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool pf_char_is_hex(char c)
{
	return pf_char_is_digit(c) || (c >= 'a' && c <= 'f');
}

/* Of ASCII, whatever the locale. */
static inline bool pf_char_is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* What a name in C may hold. */
static inline bool pf_char_is_word(char c)
{
	return c == '_' || pf_char_is_digit(c) || pf_char_is_letter(c);
}

static inline struct pf_span pf_span_of(const char *text)
{
	return (struct pf_span){ text, strlen(text) };
}

/* The string @id of @strings, which is followed by a NUL. */
static inline struct pf_span pf_span_interned(const struct pf_intern *strings, uint32_t id)
{
	return (struct pf_span){ pf_intern_bytes(strings, id), pf_intern_len(strings, id) };
}

static inline struct pf_span pf_span_between(const char *from, const char *to)
{
	return (struct pf_span){ from, to - from };
}

static inline const char *pf_span_end(struct pf_span span)
{
	return span.text + span.len;
}

/* All but the first @count bytes, which must be there. */
static inline struct pf_span pf_span_skip(struct pf_span span, size_t count)
{
	return (struct pf_span){ span.text + count, span.len - count };
}

static inline bool pf_span_equal(struct pf_span a, struct pf_span b)
{
	return a.len == b.len && (!a.len || memcmp(a.text, b.text, a.len) == 0);
}

/* Byte order. */
static inline int pf_span_compare(struct pf_span a, struct pf_span b)
{
	int order = a.text == b.text ? 0 : memcmp(a.text, b.text, pf_min(a.len, b.len));
	return order ? order : PF_COMPARE(a.len, b.len);
}

static inline bool pf_span_is(struct pf_span span, const char *text)
{
	return pf_span_equal(span, pf_span_of(text));
}

static inline bool pf_span_starts(struct pf_span span, const char *prefix)
{
	size_t len = strlen(prefix);
	return span.len >= len && memcmp(span.text, prefix, len) == 0;
}

/* Takes @prefix off *@span if it is there, and tells whether. */
static inline bool pf_span_take(struct pf_span *span, const char *prefix)
{
	bool found = pf_span_starts(*span, prefix);
	if (found)
		*span = pf_span_skip(*span, strlen(prefix));
	return found;
}

static inline bool pf_span_ends(struct pf_span span, const char *suffix)
{
	size_t len = strlen(suffix);
	return span.len >= len && memcmp(pf_span_end(span) - len, suffix, len) == 0;
}

/* Takes @suffix off the end, if it is there. */
static inline bool pf_span_drop(struct pf_span *span, const char *suffix)
{
	bool found = pf_span_ends(*span, suffix);
	span->len -= found ? strlen(suffix) : 0;
	return found;
}

/* The first place where @part occurs, or NULL. */
static inline const char *pf_span_find(struct pf_span span, const char *part)
{
	return span.len ? memmem(span.text, span.len, part, strlen(part)) : NULL;
}

/* The last place where @part occurs, or NULL. */
static inline const char *pf_span_find_last(struct pf_span span, const char *part)
{
	for (size_t at = span.len; at--;)
		if (span.text[at] == *part && pf_span_starts(pf_span_skip(span, at), part))
			return span.text + at;
	return NULL;
}

/* How many bytes at the start pass @test. */
static inline size_t pf_span_lead(struct pf_span span, bool (*test)(char))
{
	size_t count = 0;
	while (count < span.len && test(span.text[count]))
		count++;
	return count;
}

/* How many bytes at the end pass @test. */
static inline size_t pf_span_trail(struct pf_span span, bool (*test)(char))
{
	size_t count = 0;
	while (count < span.len && test(span.text[span.len - count - 1]))
		count++;
	return count;
}

/* Whether it is not empty and every byte passes @test. */
static inline bool pf_span_all(struct pf_span span, bool (*test)(char))
{
	return span.len && pf_span_lead(span, test) == span.len;
}

static inline struct pf_span pf_span_trim_end(struct pf_span span)
{
	span.len -= pf_span_trail(span, pf_char_is_blank);
	return span;
}

static inline struct pf_span pf_span_trim(struct pf_span span)
{
	return pf_span_trim_end(pf_span_skip(span, pf_span_lead(span, pf_char_is_blank)));
}

static inline bool pf_char_is_solid(char c)
{
	return !pf_char_is_blank(c);
}

/* Takes the first word off @rest. It is empty if there is none. */
static inline struct pf_span pf_span_take_word(struct pf_span *rest)
{
	*rest = pf_span_skip(*rest, pf_span_lead(*rest, pf_char_is_blank));
	struct pf_span word = { rest->text, pf_span_lead(*rest, pf_char_is_solid) };
	*rest = pf_span_skip(*rest, word.len);
	return word;
}

/* Takes the last word off @rest, and leaves the blanks before it. */
static inline struct pf_span pf_span_take_last_word(struct pf_span *rest)
{
	*rest = pf_span_trim_end(*rest);
	size_t len = pf_span_trail(*rest, pf_char_is_solid);
	rest->len -= len;
	return (struct pf_span){ pf_span_end(*rest), len };
}

/* False unless it is all decimal digits, and fits. */
static inline bool pf_span_decimal(struct pf_span span, uint64_t *ret)
{
	uint64_t value = 0;
	if (!span.len)
		return false;
	for (size_t i = 0; i < span.len; i++)
		if (!pf_char_is_digit(span.text[i]) || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, span.text[i] - '0', &value))
			return false;
	*ret = value;
	return true;
}

/* False unless it is one to sixteen lower-case hex digits. */
static inline bool pf_span_hex(struct pf_span span, uint64_t *ret)
{
	if (span.len > 16 || !pf_span_all(span, pf_char_is_hex))
		return false;
	*ret = 0;
	for (size_t i = 0; i < span.len; i++)
		*ret = *ret << 4 | (span.text[i] - (span.text[i] <= '9' ? '0' : 'a' - 10));
	return true;
}

/* Takes an offset such as "+0x1f" off the end, if it is there. */
static inline bool pf_span_drop_offset(struct pf_span *span)
{
	struct pf_span rest = { span->text, span->len - pf_span_trail(*span, pf_char_is_hex) };
	if (rest.len == span->len || !pf_span_drop(&rest, "+0x"))
		return false;
	*span = rest;
	return true;
}
