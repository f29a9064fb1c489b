/*
 * DTrace's aggregations. A key before a stack has a line of its own, and one after it shares the
 * line of the value. Other tables look the same, but no stack follows their rows.
 */
#include "import/stacks_reader.h"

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

/* Settles the line that was held back. If it holds no keys, a lone number is an empty stack's
 * value. */
static struct pf_error *release_keys(struct pf_stacks_reader *reader, bool are_keys)
{
	struct pf_span keys = { reader->keys.data, reader->keys.len };
	struct pf_error *err = NULL;
	if (keys.len && are_keys)
		err = add_keys(&reader->entry, keys);
	else if (pf_span_all(keys, pf_char_is_digit))
		err = pf_stacks_take_value(reader, 0, keys, keys);
	pf_buf_truncate(&reader->keys, 0);
	return err;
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

struct pf_error *pf_dtrace_take_line(struct pf_stacks_reader *reader, struct pf_span line)
{
	struct pf_stacks_entry *entry = &reader->entry;
	struct pf_span text = pf_span_trim(line);
	if (!text.len) {
		pf_stacks_entry_end_stack(entry, false);
		return release_keys(reader, false);
	}
	reader->in_histogram &= pf_span_find(text, " |") != NULL;
	/* A helper may put a remark in brackets under a frame. */
	if (reader->in_histogram || pf_span_starts(text, "dtrace: ") ||
	    (pf_span_starts(text, "[ ") && pf_span_ends(text, " ]")))
		return NULL;
	if (pf_span_find(text, "-- Distribution --")) {
		reader->in_histogram = true;
		pf_buf_truncate(&reader->keys, 0);
		if (entry->items.len)
			pf_stacks_skip_histogram(reader);
		return NULL;
	}
	if (is_probe(text)) {
		pf_stacks_abandon(reader, line);
		return release_keys(reader, false);
	}
	bool frame = is_frame(reader, line, text);
	PF_TRY(release_keys(reader, frame || pf_span_all(text, pf_char_is_digit)));
	if (frame)
		return pf_stacks_entry_add_frame(entry, text);
	if (!pf_stacks_entry_is_empty(entry))
		return take_row(reader, text);
	pf_buf_add(&reader->keys, text.text, text.len);
	return reader->keys.failed ? pf_error_nomem() : NULL;
}
