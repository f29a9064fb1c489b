/*
 * Header lines. A thread's name comes first and may hold anything, so the parser finds the time or
 * the event and works leftwards from there. Where numbers alone are ambiguous, the widths to which
 * perf pads them decide.
 */
#include "import/script_line.h"

#include "stages/sink.h"

#define SIDEBAND "PERF_RECORD_"
/* Columns, with the blank before: ids are printed as %5d or %7d, periods %10u, addresses %16x. */
#define ID_WIDTH 6
#define WIDE_ID_WIDTH 8
#define PERIOD_WIDTH 11
#define ADDRESS_WIDTH PF_SCRIPT_ADDRESS_WIDTH
#define NAME_WIDTH 17
#define MISC_WIDTH 6
#define SECONDS_WIDTH 5
#define NS_DIGITS 9

/* The last word of a text, the columns that it takes, and what is before it. */
struct column {
	struct pf_span word, before;
	size_t width;
};

static struct column last_column(struct pf_span text)
{
	struct column column = { .before = text };
	column.word = pf_span_take_last_word(&column.before);
	column.before = pf_span_trim_end(column.before);
	/* The first column has no blank before it, but is measured as if it had. */
	column.width = pf_span_end(column.word) - pf_span_end(column.before) + !column.before.len;
	return column;
}

/* Without call chains, perf pads the thread's name to 16 columns. It may be a number. */
static bool is_padded_name(struct column column)
{
	return !column.before.len && column.width == NAME_WIDTH;
}

/* perf prints -1 for a task that has exited. */
static bool parse_id(struct pf_span word, int64_t *ret)
{
	uint64_t id;
	if (pf_span_is(word, "-1"))
		*ret = PF_ABSENT;
	else if (pf_span_decimal(word, &id) && id <= UINT32_MAX)
		*ret = id;
	else
		return false;
	return true;
}

static bool parse_id_pair(struct pf_span word, struct pf_script_header *header)
{
	const char *slash = memchr(word.text, '/', word.len);
	int64_t pid;
	if (!slash || !parse_id(pf_span_between(word.text, slash), &pid) ||
	    !parse_id(pf_span_between(slash + 1, pf_span_end(word)), &header->tid))
		return false;
	header->pid = pid;
	return true;
}

static bool parse_cpu(struct pf_span word, int64_t *ret)
{
	if (word.len < strlen("[000]") || word.text[0] != '[' || !pf_span_drop(&word, "]"))
		return false;
	word = pf_span_skip(word, 1);
	return parse_id(pf_span_is(word, "-01") ? pf_span_of("-1") : word, ret);
}

static bool parse_time(struct pf_span word, int64_t *ret)
{
	size_t whole = pf_span_lead(word, pf_char_is_digit);
	uint64_t seconds, fraction;
	if (!whole || !pf_span_drop(&word, ":") || whole == word.len || word.text[whole] != '.')
		return false;
	struct pf_span digits = pf_span_skip(word, whole + 1);
	if (digits.len > NS_DIGITS || !pf_span_decimal(digits, &fraction) ||
	    !pf_span_decimal((struct pf_span){ word.text, whole }, &seconds) ||
	    seconds >= INT64_MAX / PF_NS_PER_S)
		return false;
	for (size_t i = digits.len; i < NS_DIGITS; i++)
		fraction *= 10;
	*ret = seconds * PF_NS_PER_S + fraction;
	return true;
}

static bool is_event(struct pf_span word)
{
	return word.len > 1 && pf_span_ends(word, ":") && !pf_span_ends(word, "::");
}

static bool is_misc_flag(char c)
{
	return c && strchr("KUHGgMESp", c);
}

static bool is_calendar_char(char c)
{
	return pf_char_is_digit(c) || c == '-' || c == ':' || c == '.';
}

/* Whether @word, which is part of @line, is padded as the field misc is. */
static bool is_padded_misc(struct pf_span line, struct pf_span word)
{
	struct pf_span rest = pf_span_between(pf_span_end(word), pf_span_end(line));
	struct pf_span next = pf_span_take_word(&rest);
	size_t digits = pf_span_lead(next, pf_char_is_digit), width = digits;
	if (pf_span_starts(pf_span_skip(next, digits), "."))
		width = SECONDS_WIDTH;
	else if (digits == next.len)
		width = PERIOD_WIDTH - 1;
	return next.len &&
	       (size_t)(next.text + digits - word.text) >= MISC_WIDTH + pf_max(width, digits);
}

/* Takes off the fields misc and tod, which say nothing that a profile keeps. */
static struct pf_span drop_extras(struct pf_span line, struct pf_span text)
{
	struct column hour = last_column(text), day = last_column(hour.before);
	if (day.word.len == strlen("2000-01-01") && day.word.text[4] == '-' &&
	    pf_span_all(day.word, is_calendar_char) && pf_span_all(hour.word, is_calendar_char))
		text = day.before;
	struct column misc = last_column(text), before = last_column(misc.before);
	if (misc.word.len > 2 || !pf_span_all(misc.word, is_misc_flag))
		return text;
	/* "Worker K" is a name. */
	bool follows_field =
		(before.before.len || before.width >= ID_WIDTH) &&
		(pf_span_ends(before.word, "]") || pf_span_trail(before.word, pf_char_is_digit));
	return follows_field || is_padded_misc(line, misc.word) ? misc.before : text;
}

/* Parses "comm pid/tid [cpu]". */
static void parse_task(struct pf_span text, bool lacks_ids, struct pf_script_header *header)
{
	struct column column = last_column(drop_extras(header->line, text));
	if (parse_cpu(column.word, &header->cpu))
		column = last_column(column.before);
	bool may_be_id = !lacks_ids || (column.width >= ID_WIDTH && !is_padded_name(column));
	if (parse_id_pair(column.word, header) ||
	    (may_be_id && parse_id(column.word, &header->tid)))
		header->comm = pf_span_trim(column.before);
	else
		header->comm = pf_span_trim(pf_span_between(text.text, pf_span_end(column.word)));
}

/* Without a time between them, an id and a period are both just numbers. */
static bool is_period(struct column last)
{
	struct column before = last_column(last.before);
	struct pf_script_header scratch;
	/* An empty name is padded too, and then an id is further right than a period could be. */
	bool follows_empty_name = !last.before.len && last.width > NAME_WIDTH &&
				  last.width <= NAME_WIDTH + WIDE_ID_WIDTH;
	if (is_padded_name(last) || follows_empty_name)
		return false;
	if (last.width >= PERIOD_WIDTH || parse_cpu(before.word, &scratch.cpu) ||
	    parse_id_pair(before.word, &scratch))
		return true;
	bool padded_as_id = last.width == ID_WIDTH || last.width == WIDE_ID_WIDTH;
	return before.before.len && parse_id(before.word, &scratch.tid) &&
	       (before.width >= ID_WIDTH || !padded_as_id);
}

/* Parses "comm pid/tid [cpu] period". */
static void parse_timeless(struct pf_span text, bool lacks_ids, struct pf_script_header *header)
{
	struct column last = last_column(text);
	header->has_period = is_period(last) && pf_span_decimal(last.word, &header->period);
	parse_task(header->has_period ? last.before : text, lacks_ids, header);
}

/* -F metric adds lines that start like headers. @word is not the first of its line. */
static bool is_metric(struct pf_span word)
{
	return pf_span_is(word, "metric:") && word.text[-1] == '\t';
}

/* Parses "period event: rest", which follows the time. */
static void parse_after_time(struct pf_span rest, struct pf_script_header *header)
{
	struct pf_span ahead = rest, word = pf_span_take_word(&ahead), beyond = ahead;
	bool is_address = (size_t)(ahead.text - rest.text) >= ADDRESS_WIDTH &&
			  !is_event(pf_span_take_word(&beyond));
	if (!is_address && pf_span_decimal(word, &header->period)) {
		header->has_period = true;
		rest = ahead;
		word = pf_span_take_word(&ahead);
	}
	header->is_sideband = pf_span_starts(word, SIDEBAND) || is_metric(word);
	if (!header->is_sideband && is_event(word)) {
		header->event = (struct pf_span){ word.text, word.len - 1 };
		rest = ahead;
	}
	header->rest = rest;
}

static void clear(struct pf_span line, struct pf_script_header *header)
{
	struct pf_span none = { line.text, 0 };
	*header = (struct pf_script_header){ line,	none,	   none,      none,
					     PF_ABSENT, PF_ABSENT, PF_ABSENT, PF_ABSENT };
}

/* Whether a word that ends in a colon is the event, and not part of a name like "tmux: server". */
static bool follows_task(struct pf_span before, struct pf_span after)
{
	struct pf_span word = last_column(before).word;
	if (!pf_span_trim(after).len || pf_span_ends(word, "]") ||
	    pf_span_trail(word, pf_char_is_digit))
		return true;
	/* Only arguments or a padded address may follow it. */
	struct pf_span beyond = after, next = pf_span_take_word(&beyond);
	return pf_span_find(next, "=") ||
	       (beyond.text - after.text >= ADDRESS_WIDTH && pf_span_all(next, pf_char_is_hex));
}

bool pf_script_parse_header(struct pf_span line, bool lacks_ids, struct pf_script_header *ret)
{
	struct pf_span event = { 0 };
	clear(line, ret);
	for (struct pf_span rest = line, word; (word = pf_span_take_word(&rest)).len;) {
		struct pf_span before = pf_span_between(line.text, word.text);
		if (!event.len &&
		    (pf_span_starts(word, SIDEBAND) || (before.len && is_metric(word)))) {
			ret->is_sideband = true;
			ret->rest = pf_span_between(word.text, pf_span_end(line));
			return true;
		}
		if (word.text[word.len - 1] != ':')
			continue;
		if (parse_time(word, &ret->time)) {
			parse_task(before, lacks_ids, ret);
			parse_after_time(rest, ret);
			return true;
		}
		if (!event.len && is_event(word) && follows_task(before, rest))
			event = word;
	}
	if (!event.len)
		return false;
	parse_timeless(pf_span_between(line.text, event.text), lacks_ids, ret);
	ret->event = (struct pf_span){ event.text, event.len - 1 };
	ret->rest = pf_span_between(pf_span_end(event), pf_span_end(line));
	return true;
}

bool pf_script_is_hashed_header(struct pf_span line, bool lacks_ids)
{
	struct pf_script_header header;
	struct pf_span text = pf_span_trim(line);
	/* A comment has a blank after its hash. Some read like headers: "#  0 [24G]: 0-191". */
	if (text.len < 2 || text.text[0] != '#' || pf_char_is_blank(text.text[1]))
		return false;
	return pf_script_parse_header(line, lacks_ids, &header) && header.comm.len &&
	       (lacks_ids || header.tid != PF_ABSENT || header.time != PF_ABSENT);
}

void pf_script_parse_bare_header(struct pf_span line, bool lacks_ids, struct pf_script_header *ret)
{
	/* A name such as "dd" is padded to 16 columns too, when there are no call chains. */
	struct pf_span tail = line;
	size_t width = pf_span_lead(line, pf_char_is_blank) + pf_span_take_word(&tail).len;
	/* Between these widths are an empty name and an id or a period. */
	if (width == ADDRESS_WIDTH || width > NAME_WIDTH + PERIOD_WIDTH)
		tail = line;
	/* The data's address, the weight and the like are padded as the code's address is. */
	const char *address = pf_script_first_address(tail) ?: pf_span_end(line);
	clear(line, ret);
	parse_timeless(pf_span_between(line.text, address), lacks_ids, ret);
	ret->rest = pf_span_between(address, pf_span_end(line));
}

struct pf_span pf_script_header_frame(const struct pf_script_header *header)
{
	struct pf_span rest = header->rest, ahead = rest;
	const char *address = pf_script_find_address(rest);
	if (!address && !pf_span_all(pf_span_take_word(&ahead), pf_char_is_hex))
		return (struct pf_span){ rest.text, 0 };
	rest = pf_span_trim(
		pf_script_cut_tail(pf_span_between(address ?: rest.text, pf_span_end(rest))));
	if (!address && !pf_span_ends(rest, ")"))
		rest.len = 0;
	return rest;
}

/* How long the name is if @word starts "name=", else 0. */
static size_t field_name_len(struct pf_span word)
{
	size_t len = pf_span_lead(word, pf_char_is_word);
	return len < word.len && word.text[len] == '=' ? len : 0;
}

/* System calls print "fd: 0x00000001, count: 0x00000200". */
static size_t any_name_len(struct pf_span word)
{
	return is_event(word) ? word.len - 1 : field_name_len(word);
}

struct pf_span pf_script_fields(struct pf_span arguments)
{
	const char *address = pf_script_find_address(arguments);
	return address ? pf_span_between(arguments.text, address) : arguments;
}

bool pf_script_take_field(struct pf_span *fields, struct pf_span *name, struct pf_span *value)
{
	struct pf_span word;
	do
		word = pf_span_take_word(fields);
	while (word.len && !any_name_len(word));
	if (!word.len)
		return false;
	*name = (struct pf_span){ word.text, any_name_len(word) };
	*value = pf_span_skip(word, name->len + 1);
	for (struct pf_span rest = *fields; (word = pf_span_take_word(&rest)).len &&
					    !any_name_len(word) && !pf_span_is(word, "==>");
	     *fields = rest)
		*value = pf_span_between(value->text, pf_span_end(word));
	pf_span_drop(value, ",");
	*value = pf_span_trim(*value);
	return true;
}

struct pf_span pf_script_find_field(struct pf_span arguments, const char *name)
{
	struct pf_span fields = pf_script_fields(arguments), found, value;
	while (pf_script_take_field(&fields, &found, &value))
		if (pf_span_is(found, name))
			return value;
	return (struct pf_span){ 0 };
}
