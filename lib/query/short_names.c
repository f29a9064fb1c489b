/*
 * Each byte of a name gets a place in a queue, and the longest start of the queue that fits is
 * kept. The order is: the last part of the name, the words that tell it from others, the file of a
 * source position, the qualifiers from right to left, and then what brackets hold, outermost first.
 */
#include "query/short_names.h"

#include "base/array.h"
#include "base/span.h"
#include "base/text.h"

#include <wchar.h>

/* Brackets around no more than this, as in Map.<init>, are part of their word. */
#define SHORT_BRACKETS 8
/* A name is told apart from this many of those that it reads like, on either side of it. */
#define NEIGHBOURS 8
#define ROUNDS 3

enum tier { METHOD, METHOD_BRACKETS, TELLING, FILE_NAME, CLASS, QUALIFIERS, FOLDERS, BRACKETED };

struct entry {
	struct pf_short_name *name;
	struct pf_ids telling; /* Offsets of bytes in which it differs from a name like it. */
	bool is_stale;
};

struct queue {
	const char *text;
	size_t len;
	uint64_t *places; /* By byte. */
};

static size_t char_columns(const char *text, size_t *size)
{
	uint32_t code;
	*size = pf_max(pf_text_decode(text, strnlen(text, 4), &code), 1);
	int columns = code < 0x80 ? 1 : wcwidth((wchar_t)code);
	return columns < 0 ? 1 : columns;
}

size_t pf_text_columns(const char *text)
{
	size_t columns = 0;
	for (size_t size; *text; text += size)
		columns += char_columns(text, &size);
	return columns;
}

void pf_text_add_start(struct pf_buf *text, const char *whole, size_t room, const char *ellipsis)
{
	if (pf_text_columns(whole) <= room) {
		pf_buf_add_string(text, whole);
		return;
	}
	size_t len = 0, size, used = pf_text_columns(ellipsis);
	while ((used += char_columns(whole + len, &size)) <= room)
		len += size;
	pf_buf_printf(text, "%.*s%s", (int)len, whole, ellipsis);
}

static uint64_t place(uint64_t tier, size_t within)
{
	return tier << 32 | within;
}

static bool is_word_byte(char c)
{
	return pf_char_is_word(c) || c == '$' || (c & 0x80);
}

/* The length of what starts at @at and opens or closes no bracket, though it may look so. */
static size_t plain_len(const char *at)
{
	if (pf_string_starts(at, "operator")) {
		at += strlen("operator");
		return strlen("operator") + pf_min(strspn(at, "<>-"), 2);
	}
	if (pf_string_starts(at, "->"))
		return 2;
	size_t inner = strchr("<([{", *at) ? strcspn(at + 1, "<([{>)]}") : SIZE_MAX;
	return inner <= SHORT_BRACKETS && at[inner + 1] && strchr(">)]}", at[inner + 1]) ?
		       inner + 2 :
		       0;
}

/* Places what brackets hold, name by name. All else gets place 0, and outer brackets 1. */
static void place_bracketed(struct queue *queue)
{
	const char *text = queue->text;
	size_t depth = 0, word = 0;
	for (size_t at = 0; at < queue->len;) {
		size_t len = plain_len(text + at);
		bool opens = !len && strchr("<([{", text[at]);
		bool closes = !len && depth && strchr(">)]}", text[at]);
		depth -= closes;
		if (!at ||
		    (is_word_byte(text[at]) && !is_word_byte(text[at - 1]) && text[at - 1] != ':'))
			word = at;
		for (size_t end = at + pf_max(len, 1); at < end; at++)
			queue->places[at] =
				depth ? place(BRACKETED + depth, word) : opens || closes;
		depth += opens;
	}
}

/* Where a source position starts, as in "parse:json.c:12" or "parse /app/json.js", or the end. */
static size_t find_position(const struct queue *queue)
{
	const char *text = queue->text;
	size_t colon = queue->len;
	for (size_t at = 1; at < queue->len; at++) {
		if (queue->places[at])
			continue;
		if (text[at] == ' ' && text[at + 1] == '/')
			return at;
		if (text[at] == ':' && text[at - 1] != ':' && text[at + 1] != ':')
			colon = pf_min(colon, at);
	}
	return colon;
}

/* A part starts after "::", "/" or a dot. The dots of "copy.isra.0" and "libc.so.6" are no ends. */
static bool starts_part(const struct queue *queue, size_t at)
{
	static const char *const suffixes[] = { "isra.", "constprop.", "part.", "llvm.",
						"cold",	 "lto_priv.",  "so" };
	const char *text = queue->text + at;
	if (!at || queue->places[at - 1] || *text == ':')
		return false;
	if (text[-1] != '.')
		return text[-1] == '/' || text[-1] == ':';
	for (size_t i = 0; i < PF_ARRAY_SIZE(suffixes); i++) {
		size_t len = strlen(suffixes[i]);
		if (pf_string_starts(text, suffixes[i]) &&
		    (suffixes[i][len - 1] == '.' || !is_word_byte(text[len])))
			return false;
	}
	return !pf_char_is_digit(*text);
}

/* A method's name that is too long by itself loses its middle. */
static void place_method(struct queue *queue, size_t start, size_t end)
{
	size_t count = 0, seen = 0;
	for (size_t at = start; at < end; at++)
		count += !queue->places[at];
	for (size_t at = start; at < end; at++) {
		if (queue->places[at] == 1) {
			queue->places[at] = place(METHOD_BRACKETS, 0);
		} else if (!queue->places[at]) {
			queue->places[at] = place(METHOD, pf_min(seen + 1, 2 * (count - seen)));
			seen++;
		}
	}
}

static void place_parts(struct queue *queue)
{
	size_t position = find_position(queue), method = position;
	while (method && !(method < position && starts_part(queue, method)))
		method--;
	for (size_t at = method, part = 0; at--;) {
		bool is_first = starts_part(queue, at);
		if (queue->places[at] <= 1)
			queue->places[at] =
				part ? place(QUALIFIERS, part) : place(CLASS, method - at);
		part += is_first;
	}
	place_method(queue, method, position);
	for (size_t at = queue->len, part = 0; at-- > position;) {
		queue->places[at] = part ? place(FOLDERS, part) : place(FILE_NAME, queue->len - at);
		part += queue->text[at] == '/';
	}
}

/* The word around @offset, from there outwards. */
static void place_telling(struct queue *queue, size_t offset)
{
	size_t start = pf_min(offset, queue->len - 1), end = start + 1;
	while (start && is_word_byte(queue->text[start - 1]))
		start--;
	while (end < queue->len && is_word_byte(queue->text[end - 1]) &&
	       is_word_byte(queue->text[end]))
		end++;
	for (size_t at = start; at < end; at++) {
		size_t distance = at < offset ? offset - at : at - offset;
		/* The very difference may even push the middle out of a long method's name. */
		uint64_t wanted = distance < 2 ? place(METHOD, 8) : place(TELLING, distance);
		queue->places[at] = pf_min(queue->places[at], wanted);
	}
}

/* The columns of the characters up to the place @last, which it appends unless @text is NULL. */
static size_t spell(const struct queue *queue, uint64_t last, const char *ellipsis,
		    struct pf_buf *text)
{
	size_t columns = 0, mark = pf_text_columns(ellipsis);
	bool in_gap = false;
	for (size_t at = 0, size; at < queue->len; at += size) {
		size_t own = char_columns(queue->text + at, &size);
		bool is_kept = queue->places[at] <= last;
		columns += is_kept ? own : in_gap ? 0 : mark;
		if (text && is_kept)
			pf_buf_add(text, queue->text + at, size);
		else if (text && !in_gap)
			pf_buf_add_string(text, ellipsis);
		in_gap = !is_kept;
	}
	return columns;
}

static bool fit(const struct entry *entry, const char *ellipsis)
{
	struct pf_short_name *name = entry->name;
	pf_buf_truncate(&name->text, 0);
	if (pf_text_columns(name->whole) <= name->room) {
		pf_buf_add_string(&name->text, name->whole);
		return !name->text.failed;
	}
	PF_AUTO_FREE uint64_t *places = calloc(strlen(name->whole), sizeof(*places));
	struct queue queue = { name->whole, strlen(name->whole), places };
	if (!places)
		return false;
	place_bracketed(&queue);
	place_parts(&queue);
	for (size_t i = 0; i < entry->telling.len; i++)
		place_telling(&queue, entry->telling.items[i]);
	uint64_t fits = 0, overflows = 0;
	for (size_t at = 0; at < queue.len; at++)
		overflows = pf_max(overflows, places[at]);
	while (fits + 1 < overflows) {
		uint64_t middle = fits + (overflows - fits) / 2;
		*(spell(&queue, middle, ellipsis, NULL) <= name->room ? &fits : &overflows) =
			middle;
	}
	spell(&queue, fits, ellipsis, &name->text);
	return !name->text.failed;
}

static int compare_texts(const struct entry *a, const struct entry *b)
{
	return strcmp(pf_buf_text(&a->name->text), pf_buf_text(&b->name->text));
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = compare_texts(a, b);
	return order ? order : strcmp(a->name->whole, b->name->whole);
}

/* Notes where two names that read alike first differ, unless they are the same name. */
static bool tell_apart(struct entry *a, struct entry *b)
{
	uint32_t at = 0;
	for (; a->name->whole[at] == b->name->whole[at]; at++)
		if (!a->name->whole[at])
			return true;
	a->is_stale = b->is_stale = true;
	return pf_array_push(&a->telling, at) && pf_array_push(&b->telling, at);
}

static bool find_alike(struct entry *entries, size_t count)
{
	qsort(entries, count, sizeof(*entries), compare_entries);
	for (size_t i = 0; i < count; i++)
		for (size_t j = i + 1; j < pf_min(count, i + 1 + NEIGHBOURS); j++)
			if (compare_texts(&entries[i], &entries[j]) == 0 &&
			    !tell_apart(&entries[i], &entries[j]))
				return false;
	return true;
}

bool pf_short_names_fit(struct pf_short_name *names, size_t count, const char *ellipsis)
{
	PF_AUTO_FREE struct entry *entries = calloc(count + 1, sizeof(*entries));
	bool ok = entries;
	for (size_t i = 0; ok && i < count; i++)
		entries[i] = (struct entry){ &names[i], .is_stale = true };
	for (size_t round = 0; ok && round < ROUNDS; round++) {
		ok = !round || find_alike(entries, count);
		for (size_t i = 0; ok && i < count; i++) {
			ok = !entries[i].is_stale || fit(&entries[i], ellipsis);
			entries[i].is_stale = false;
		}
	}
	for (size_t i = 0; entries && i < count; i++)
		pf_ids_deinit(&entries[i].telling);
	return ok;
}
