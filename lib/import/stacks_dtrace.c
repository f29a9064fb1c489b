/*
 * DTrace's aggregations. It prints an entry's keys from left to right, and then its value. A stack
 * starts with a line end, even if it is empty, and the other keys and the value are padded on one
 * line. So @[execname, stack(), ustack()] without kernel frames is:
 *
 *	  app
 *
 *	              app`main+0x20
 *	                7
 *
 * Tables without stacks look much the same, so a line that is no frame is held back until the next
 * lines tell whether it has keys, is a whole entry with an empty stack, or is neither.
 */
#include "import/stacks_reader.h"

#define KEY_INDENT 2
/* A number that is a key has 32 bits as a rule, and then takes fewer columns than a value. */
#define KEY_COLUMNS 9

/* "  0  64091  :tick-60s": a CPU, the id of a probe and its name. */
static bool is_probe(struct pf_span text)
{
	struct pf_span cpu = pf_span_take_word(&text), id = pf_span_take_word(&text);
	return pf_span_all(cpu, pf_char_is_digit) && pf_span_all(id, pf_char_is_digit) &&
	       pf_span_find(pf_span_take_word(&text), ":");
}

static bool is_numeric(char c)
{
	return pf_char_is_digit(c) || pf_char_is_blank(c) || c == '-';
}

/* A frame from a runtime's helper, as of node or Java, has only its indentation to show. */
static bool is_frame(const struct pf_stacks_reader *reader, struct pf_span line,
		     struct pf_span text)
{
	size_t indent = line.len - text.len;
	/* func() and sym() give keys that are spelled as frames are. */
	if (pf_stacks_is_row(text) || (indent == KEY_INDENT && reader->signs.indent > KEY_INDENT))
		return false;
	if (pf_span_find(text, "`") || pf_span_starts(text, "0x"))
		return true;
	return reader->signs.indent && indent >= reader->signs.indent &&
	       !pf_span_all(text, is_numeric);
}

/* Keys are padded, so two blanks part them. */
static struct pf_error *add_keys(struct pf_stacks_entry *entry, struct pf_span keys)
{
	pf_stacks_entry_end_stack(entry, false);
	while ((keys = pf_span_trim(keys)).len) {
		const char *gap = pf_span_find(keys, "  ") ?: pf_span_end(keys);
		PF_TRY(pf_stacks_entry_add_key(entry, pf_span_between(keys.text, gap)));
		keys = pf_span_between(gap, pf_span_end(keys));
	}
	return NULL;
}

/* A line that is no frame, after the entry has begun. */
static struct pf_error *take_row(struct pf_stacks_reader *reader, struct pf_span text)
{
	struct pf_span keys = text, value = pf_span_take_last_word(&keys);
	if (!pf_span_all(value, is_numeric))
		return add_keys(&reader->entry, text);
	PF_TRY(add_keys(&reader->entry, keys));
	return pf_stacks_take_value(reader, 0, text, value);
}

/* Whether the line that is held is an entry by itself, whose stack is empty. */
static bool holds_entry(const struct pf_stacks_reader *reader, bool leads_entry)
{
	const struct pf_dtrace_held *held = &reader->held;
	struct pf_span text = { held->text.data, held->text.len };
	if (!held->follows_blank)
		return false;
	if (pf_span_all(text, pf_char_is_digit))
		return (held->blanks || !leads_entry) && held->indent + text.len != KEY_COLUMNS;
	return held->blanks && reader->signs.has_late_keys && pf_stacks_is_row(text);
}

/* Settles the line that is held. A stack or a value comes next if it @leads_entry. */
static struct pf_error *release(struct pf_stacks_reader *reader, bool leads_entry)
{
	struct pf_dtrace_held *held = &reader->held;
	struct pf_span text = { held->text.data, held->text.len };
	struct pf_error *err = NULL;
	/* One blank line is an empty stack. A title is not indented, and another table has two. */
	if (text.len && holds_entry(reader, leads_entry))
		err = take_row(reader, text);
	else if (text.len && leads_entry && (!held->blanks || (held->blanks == 1 && held->indent)))
		err = add_keys(&reader->entry, text);
	pf_buf_truncate(&held->text, 0);
	return err;
}

struct pf_error *pf_dtrace_finish(struct pf_stacks_reader *reader)
{
	return release(reader, false);
}

struct pf_error *pf_dtrace_take_line(struct pf_stacks_reader *reader, struct pf_span line)
{
	struct pf_stacks_entry *entry = &reader->entry;
	struct pf_dtrace_held *held = &reader->held;
	struct pf_span text = pf_span_trim(line);
	bool follows_blank = reader->after_blank;
	reader->after_blank = !text.len;
	if (!text.len) {
		pf_stacks_entry_end_stack(entry, false);
		held->blanks++;
		return NULL;
	}
	reader->in_histogram &= pf_span_find(text, " |") != NULL;
	/* A helper may put a remark in brackets under a frame. */
	if (reader->in_histogram || pf_span_starts(text, "dtrace: ") ||
	    (pf_span_starts(text, "[ ") && pf_span_ends(text, " ]")))
		return NULL;
	if (pf_span_find(text, "-- Distribution --")) {
		reader->in_histogram = true;
		PF_TRY(release(reader, false));
		if (entry->items.len)
			pf_stacks_skip_histogram(reader);
		return NULL;
	}
	if (is_probe(text)) {
		pf_stacks_abandon(reader, line);
		return release(reader, false);
	}
	bool frame = is_frame(reader, line, text);
	bool is_value = pf_span_all(text, pf_char_is_digit) && line.len != KEY_COLUMNS;
	PF_TRY(release(reader, frame || is_value));
	if (frame)
		return pf_stacks_entry_add_frame(entry, text);
	if (!pf_stacks_entry_is_empty(entry))
		return take_row(reader, text);
	*held = (struct pf_dtrace_held){ held->text, line.len - text.len, 0, follows_blank };
	pf_buf_add(&held->text, text.text, text.len);
	return held->text.failed ? pf_error_nomem() : NULL;
}
