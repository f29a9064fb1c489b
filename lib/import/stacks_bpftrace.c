/* bpftrace's maps. Each that has a stack among its keys is an event; the others are passed over. */
#include "import/stacks_reader.h"

/* An empty stack leaves an empty key. Sets *@has_stack if there is one. */
static struct pf_error *add_keys(struct pf_stacks_entry *entry, struct pf_span keys,
				 bool *has_stack)
{
	for (const char *comma = keys.text; comma;) {
		comma = pf_span_find(keys, ",");
		struct pf_span key = pf_span_trim(comma ? pf_span_between(keys.text, comma) : keys);
		*has_stack |= !key.len;
		PF_TRY(pf_stacks_entry_add_key(entry, key));
		keys = comma ? pf_span_between(comma + 1, pf_span_end(keys)) : keys;
	}
	return NULL;
}

/* stats() prints "count 5, average 2, total 10" or "{ .count = 5, .average = 2, .total = 10 }". */
static struct pf_span find_total(struct pf_span value)
{
	if (!pf_span_find(value, "total "))
		return value;
	pf_span_drop(&value, "}");
	return pf_span_take_last_word(&value);
}

/* @keys is the part of @line that is not a stack. */
static struct pf_error *take_keys(struct pf_stacks_reader *reader, struct pf_span line,
				  struct pf_span keys)
{
	const char *end = pf_span_find_last(keys, "]:");
	bool has_stack = false;
	pf_stacks_entry_end_stack(&reader->entry, false);
	PF_TRY(add_keys(&reader->entry, end ? pf_span_between(keys.text, end) : keys, &has_stack));
	if (!end)
		return NULL;
	struct pf_span value = pf_span_trim(pf_span_between(end + 2, pf_span_end(keys)));
	uint32_t map = reader->map;
	reader->map = 0;
	if (!has_stack)
		pf_stacks_entry_clear(&reader->entry);
	else if (!value.len && !reader->lines.unended)
		pf_stacks_skip_histogram(reader);
	else
		return pf_stacks_take_value(reader, map, line, find_total(value));
	return NULL;
}

struct pf_error *pf_bpftrace_take_line(struct pf_stacks_reader *reader, struct pf_span line)
{
	struct pf_span text = pf_span_trim(line), name, keys;
	bool has_keys = pf_span_starts(text, ",") || pf_span_starts(text, "]");
	if (pf_stacks_parse_map(text, &name, &keys)) {
		pf_stacks_abandon(reader, line);
		reader->map = pf_intern_add(&reader->sink->profile->strings, name.text, name.len);
		return take_keys(reader, line, keys);
	}
	if (reader->map && has_keys)
		return take_keys(reader, line, text);
	if (reader->map && text.len)
		return pf_stacks_entry_add_frame(&reader->entry, text);
	if (has_keys && pf_span_find(text, "]:"))
		pf_lines_reject(&reader->lines, line, "the start of this entry is missing");
	return NULL;
}
