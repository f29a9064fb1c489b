/* Cutting a stream into lines, block by block, and decoding UTF-16 on the way. */
#include "base/lines.h"

#include "base/limits.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>

#define BLOCK_SIZE ((size_t)1 << 18)
#define QUOTE_SIZE 60
#define MAX_LISTED 10
/* However short, a line takes as long to read as this many bytes of a long one. */
#define LINE_COST 50
#define UTF8_MARK "\xef\xbb\xbf"

static struct pf_error *start_decoder(struct pf_lines *lines, struct pf_span head)
{
	bool little = pf_span_starts(head, "\xff\xfe");
	if (!little && !pf_span_starts(head, "\xfe\xff"))
		return NULL;
	lines->decoder = iconv_open("UTF-8", little ? "UTF-16LE" : "UTF-16BE");
	lines->is_wide = (intptr_t)lines->decoder != -1;
	return lines->is_wide ? NULL : pf_error_system(errno, "cannot convert from UTF-16");
}

static struct pf_buf *intake(struct pf_lines *lines)
{
	return lines->is_wide ? &lines->wide : &lines->block;
}

/* Moves all whole characters from wide to block. */
static struct pf_error *digest(struct pf_lines *lines)
{
	struct pf_buf *wide = &lines->wide, *block = &lines->block;
	size_t left = wide->len, room = 2 * left;
	if (wide->failed || !pf_buf_reserve(block, room))
		return pf_error_nomem();
	if (!left)
		return NULL;
	char *from = wide->data, *to = block->data + block->len;
	bool invalid =
		iconv(lines->decoder, &from, &left, &to, &room) == SIZE_MAX && errno == EILSEQ;
	block->len = to - block->data;
	*to = '\0';
	memmove(wide->data, from, left);
	pf_buf_truncate(wide, left);
	if (!invalid)
		return NULL;
	uint64_t number = lines->number + 1;
	for (size_t at = lines->pos; at < block->len; at++)
		number += block->data[at] == lines->newline;
	return pf_error_create("line %" PRIu64 ": the text starts as UTF-16, but this is none",
			       number);
}

static struct pf_error *refill(struct pf_lines *lines)
{
	struct pf_buf *block = &lines->block, *raw = intake(lines);
	if (lines->number >
	    (PF_FREE_EXPANSION + pf_stream_taken(lines->stream) * PF_MAX_EXPANSION) / LINE_COST)
		return pf_error_create("line %" PRIu64 ": each compressed byte expands to over %d "
				       "lines, which is past the limit",
				       lines->number, PF_MAX_EXPANSION / LINE_COST);
	if (lines->pos) {
		memmove(block->data, block->data + lines->pos, block->len - lines->pos);
		pf_buf_truncate(block, block->len - lines->pos);
		lines->pos = 0;
	}
	size_t got;
	if (!pf_buf_reserve(raw, BLOCK_SIZE))
		return pf_error_nomem();
	PF_TRY(pf_stream_read(lines->stream, raw->data + raw->len, BLOCK_SIZE, &got));
	raw->len += got;
	raw->data[raw->len] = '\0';
	lines->ended = got < BLOCK_SIZE;
	return digest(lines);
}

struct pf_error *pf_lines_init_preview(struct pf_lines *lines, struct pf_stream *stream)
{
	const uint8_t *bytes;
	size_t len;
	*lines = (struct pf_lines){ .stream = stream, .newline = '\n', .ended = true };
	PF_TRY(pf_stream_peek(stream, BLOCK_SIZE, &bytes, &len));
	PF_TRY(start_decoder(lines, (struct pf_span){ (const char *)bytes, len }));
	lines->partial = len == BLOCK_SIZE;
	pf_buf_add(&lines->block, "", 0);
	pf_buf_add(intake(lines), bytes, len);
	PF_TRY(digest(lines));
	const struct pf_buf *block = &lines->block;
	if (!memchr(block->data, '\n', block->len) && memchr(block->data, '\r', block->len))
		lines->newline = '\r';
	return NULL;
}

struct pf_error *pf_lines_init(struct pf_lines *lines, struct pf_stream *stream)
{
	PF_TRY(pf_lines_init_preview(lines, stream));
	pf_buf_truncate(&lines->block, 0);
	pf_buf_truncate(&lines->wide, 0);
	lines->ended = lines->partial = false;
	return NULL;
}

struct pf_error *pf_lines_init_ahead(struct pf_lines *lines, struct pf_lines *of,
				     struct pf_span line)
{
	*lines = (struct pf_lines){ .newline = of->newline, .ended = true };
	of->pos = line.text - of->block.data;
	of->number--;
	if (!of->ended)
		PF_TRY(refill(of));
	lines->partial = !of->ended;
	pf_buf_add(&lines->block, of->block.data + of->pos, of->block.len - of->pos);
	return lines->block.failed ? pf_error_nomem() : NULL;
}

void pf_lines_deinit(struct pf_lines *lines)
{
	if (lines->is_wide)
		iconv_close(lines->decoder);
	pf_buf_deinit(&lines->block);
	pf_buf_deinit(&lines->wide);
	pf_buf_deinit(&lines->fault);
	pf_buf_deinit(&lines->numbers);
}

struct pf_error *pf_lines_next(struct pf_lines *lines, struct pf_span *ret)
{
	struct pf_span line;
	const char *end;
	for (size_t searched = 0;; searched = line.len) {
		line = (struct pf_span){ lines->block.data + lines->pos,
					 lines->block.len - lines->pos };
		end = memchr(line.text + searched, lines->newline, line.len - searched);
		line.len = end ? (size_t)(end - line.text) : line.len;
		if (pf_unlikely(line.len > PF_MAX_LINE))
			return pf_error_create("line %" PRIu64 ": longer than the limit of %zu MiB",
					       lines->number + 1, PF_MAX_LINE >> 20);
		if (pf_likely(end) || lines->ended)
			break;
		PF_TRY(refill(lines));
	}
	if (!end && (!line.len || lines->partial)) {
		*ret = (struct pf_span){ 0 };
		return NULL;
	}
	lines->pos += line.len + (end != NULL);
	lines->number++;
	lines->unended = !end && !pf_span_ends(line, "\r");
	while (pf_span_drop(&line, "\r"))
		;
	/* Files that were joined with cat have a mark at each seam. */
	while (pf_span_take(&line, UTF8_MARK))
		;
	*ret = line;
	return NULL;
}

static struct pf_error *take_each(const char *path, size_t limit, pf_line_fn *take, void *context)
{
	PF_CLEANUP(pf_diag_deinit) struct pf_diag diag;
	pf_diag_init(&diag, NULL, NULL, NULL);
	PF_CLEANUP(pf_stream_cleanup) struct pf_stream *stream = NULL;
	PF_AUTO_LINES struct pf_lines lines = { 0 };
	PF_AUTO_BUF struct pf_buf copy = { 0 };
	PF_TRY(pf_stream_create(path, &diag, &stream));
	PF_TRY(pf_lines_init(&lines, stream));
	for (size_t size = 0;;) {
		struct pf_span line = { 0 };
		PF_TRY(pf_lines_next(&lines, &line));
		if (!line.text)
			return pf_diag_finish(&diag, true);
		if ((size += line.len + 1) > limit)
			return pf_error_usage("it is larger than %zu MiB", limit >> 20);
		pf_buf_truncate(&copy, 0);
		pf_buf_add(&copy, line.text, line.len);
		if (copy.failed)
			return pf_error_nomem();
		if (line.len)
			PF_TRY(take(context, lines.number, copy.data, copy.len));
	}
}

struct pf_error *pf_lines_each(const char *path, size_t limit, pf_line_fn *take, void *context)
{
	return pf_error_prefix(take_each(path, limit, take, context), "%s", path);
}

/* The end of a line shows more than its start: stacks begin alike. */
void pf_lines_add_quote(struct pf_buf *text, struct pf_span line)
{
	char tail[QUOTE_SIZE + 1] = { 0 };
	size_t left_out = line.len > QUOTE_SIZE ? line.len - QUOTE_SIZE : 0;
	while (left_out && left_out < line.len && (line.text[left_out] & 0xc0) == 0x80)
		left_out++;
	for (size_t i = left_out; i < line.len; i++)
		tail[i - left_out] = line.text[i] ?: '?';
	pf_buf_add_string(text, left_out ? "'..." : "'");
	pf_text_add_printable(text, tail);
	pf_buf_add_char(text, '\'');
}

void pf_lines_reject(struct pf_lines *lines, struct pf_span line, const char *why)
{
	if (!lines->bad++) {
		pf_buf_printf(&lines->fault, "line %" PRIu64 ": %s: ", lines->number, why);
		pf_lines_add_quote(&lines->fault, pf_span_trim(line));
	} else if (lines->bad <= MAX_LISTED) {
		pf_buf_printf(&lines->numbers, "%sline %" PRIu64, lines->numbers.len ? ", " : "",
			      lines->number);
	}
}

void pf_lines_note_unended(const struct pf_lines *lines, struct pf_diag *diag)
{
	pf_diag_note(diag, "line %" PRIu64 " has no line end, so the text may be cut short there",
		     lines->number);
}

void pf_lines_report(const struct pf_lines *lines, struct pf_diag *diag)
{
	const char *fault = lines->fault.data;
	if (lines->fault.failed || lines->numbers.failed)
		pf_diag_nomem(diag);
	else if (lines->bad == 1)
		pf_diag_damage(diag, pf_error_create("%s", fault));
	else if (lines->bad)
		pf_diag_damage(diag, pf_error_create("%s (and %" PRIu64 " more: %s%s)", fault,
						     lines->bad - 1, lines->numbers.data,
						     lines->bad > MAX_LISTED ? ", ..." : ""));
}
