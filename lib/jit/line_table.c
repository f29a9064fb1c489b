/*
 * V8 departs from the format in three ways. It adds the size of an ELF header to each address. For
 * baseline code it writes offsets in the bytecode, which say nothing of the machine code. And it
 * frees a script's name before it writes it, so the name keeps its length, but starts with the
 * allocator's pointers, NULs among them. Releases that do so always mean the script of the
 * function itself, even for a line that was inlined from another, and the code's name has that.
 */
#include "jit/line_table.h"

#define V8_BIAS 0x40
/* Neither the size of a function's code nor a line's number comes near this. */
#define V8_MAX_NUMBER (1 << 26)

void pf_line_table_deinit(struct pf_line_table *table)
{
	free(table->lines.items);
	pf_intern_deinit(&table->files);
	pf_map_deinit(&table->pending);
}

static int compare_lines(const void *a, const void *b)
{
	const struct pf_jit_line *one = a, *other = b;
	return PF_COMPARE(one->offset, other->offset)	  ?:
		       PF_COMPARE(one->file, other->file) ?:
							    PF_COMPARE(one->number, other->number);
}

static bool starts_entry(struct pf_cursor cur, uint64_t base)
{
	uint64_t offset = pf_cursor_u64(&cur) - base;
	return pf_cursor_u32(&cur) < V8_MAX_NUMBER && offset < V8_MAX_NUMBER && !cur.overrun;
}

/* A name of V8's ends where an entry for the code at @base follows, or in the record's padding. */
static struct pf_span take_v8_name(struct pf_cursor *cur, uint64_t base, bool is_last)
{
	const char *name = (const char *)cur->data + cur->pos, *end = name;
	while (pf_cursor_left(cur)) {
		const char *part = pf_cursor_string(cur);
		if (part && (*part || !is_last))
			end = part + strlen(part);
		if (!is_last && starts_entry(*cur, base))
			break;
	}
	return pf_span_between(name, end);
}

bool pf_line_table_read(struct pf_line_table *table, struct pf_cursor *cur)
{
	uint64_t start = pf_cursor_u64(cur), count = pf_cursor_u64(cur), first = table->lines.len;
	uint64_t base = start + (table->from_v8 ? V8_BIAS : 0);
	struct pf_jit_line line = { 0 };
	bool sorted = true;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t offset = pf_cursor_u64(cur) - base;
		line.number = pf_cursor_u32(cur);
		pf_cursor_u32(cur); /* The discriminator. */
		struct pf_span name = table->from_v8 ? take_v8_name(cur, base, i + 1 == count) :
						       pf_span_of(pf_cursor_string(cur) ?: "");
		if (cur->overrun)
			break;
		/* Padding hides the length of V8's last name, if that ends in a pointer. */
		bool is_lost = table->from_v8 && i && i + 1 == count && name.len < sizeof(uint64_t);
		if (!is_lost && !pf_span_is(name, "\xff")) /* That means the same as the last. */
			line.file = pf_intern_add(&table->files, name.text, name.len);
		if (offset > UINT32_MAX)
			continue;
		sorted = sorted && offset >= line.offset;
		line.offset = offset;
		if (!pf_array_push(&table->lines, line))
			return false;
	}
	count = table->lines.len - first;
	if (!sorted)
		qsort(table->lines.items + first, count, sizeof(line), compare_lines);
	return !table->files.failed &&
	       (!count || pf_map_set(&table->pending, start, first << 32 | count));
}

static bool is_text(char c)
{
	return (unsigned char)c >= ' ';
}

/* "JS:*get size /app/a b.js:1:13" without its line and column; empty if it has none. */
static struct pf_span drop_position(struct pf_span name)
{
	for (int numbers = 0; numbers < 2; numbers++) {
		name.len -= pf_span_trail(name, pf_char_is_digit);
		if (!pf_span_drop(&name, ":"))
			return (struct pf_span){ name.text, 0 };
	}
	return name;
}

/* The file that V8 meant by the name @written, for the code called @code; or 0. */
static uint32_t restore_name(struct pf_line_table *table, uint32_t written, struct pf_span code)
{
	struct pf_span name = pf_span_interned(&table->files, written);
	/* Both a function's name and its script's may hold spaces, so the length parts them. */
	bool fits = name.len < code.len && code.text[code.len - name.len - 1] == ' ';
	/* A pointer has NULs in its upper bytes, of which a short name may hold none. */
	bool is_whole = pf_span_all(name, is_text) &&
			(name.len > sizeof(uint64_t) ||
			 (!fits && name.len >= strlen("a.js") && strpbrk(name.text, "./:")));
	if (is_whole)
		return written;
	return fits ? pf_intern_add(&table->files, pf_span_end(code) - name.len, name.len) : 0;
}

bool pf_line_table_load(struct pf_line_table *table, uint64_t start, const char *name,
			struct pf_line_span *ret)
{
	uint64_t span = pf_map_get(&table->pending, start);
	*ret = (struct pf_line_span){ span >> 32, (uint32_t)span };
	if (span)
		pf_map_remove(&table->pending, start);
	if (!table->from_v8)
		return true;
	const char *colon = strchr(name, ':');
	if (colon && colon[1] == '^')
		ret->count = 0;
	struct pf_span code = drop_position(pf_span_of(name));
	for (uint32_t i = 0; i < ret->count; i++) {
		struct pf_jit_line *line = &table->lines.items[ret->first + i];
		line->file = restore_name(table, line->file, code);
	}
	return !table->files.failed;
}

const char *pf_line_table_find(const struct pf_line_table *table, struct pf_line_span span,
			       uint64_t offset, uint32_t *number)
{
	size_t low = span.first +
		     pf_partition_point(i, span.count,
					table->lines.items[span.first + i].offset <= offset);
	const struct pf_jit_line *line = low > span.first ? &table->lines.items[low - 1] : NULL;
	*number = line && line->file ? line->number : 0;
	return line && line->file ? pf_intern_bytes(&table->files, line->file) : NULL;
}
