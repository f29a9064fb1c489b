/*
 * The one reader of lines, for every text input. It hides how the text was saved: LF, CRLF or CR,
 * byte-order marks, UTF-16 that has one, a missing last newline. Other bytes pass unchanged.
 */
#pragma once

#include "base/buf.h"
#include "base/span.h"
#include "base/stream.h"

#include <iconv.h>

struct pf_lines {
	uint64_t number;     /* Of the line given last, from 1. */
	bool unended;	     /* It has no line end: the input may be cut there. */
	struct pf_buf block; /* Decoded text; the bytes from pos on are unread. */

	struct pf_stream *stream;
	size_t pos;
	struct pf_buf wide; /* UTF-16 that is not decoded yet. */
	iconv_t decoder;    /* Set if is_wide. */
	bool is_wide;
	char newline;
	bool ended;
	bool partial; /* The input goes on past the end of a preview. */

	uint64_t bad;	       /* How many lines could not be read. */
	struct pf_buf fault;   /* What is wrong with the first. */
	struct pf_buf numbers; /* Those of the next few. */
};

#define PF_AUTO_LINES PF_CLEANUP(pf_lines_deinit)

/* With any start, @lines needs its deinit even after an error. */
struct pf_error *pf_lines_init(struct pf_lines *lines, struct pf_stream *stream);
/* Gives only the whole lines at the start of @stream, which stays unread. */
struct pf_error *pf_lines_init_preview(struct pf_lines *lines, struct pf_stream *stream);
/* Takes back @line, which @of gave last, and gives only the first whole lines from there on. */
struct pf_error *pf_lines_init_ahead(struct pf_lines *lines, struct pf_lines *of,
				     struct pf_span line);
void pf_lines_deinit(struct pf_lines *lines);

/* Gives the next line without its ending, until the next call. Its text is NULL at the end. */
struct pf_error *pf_lines_next(struct pf_lines *lines, struct pf_span *ret);
/* Takes the line @number of a file, which has a NUL after it and may be changed. */
typedef struct pf_error *pf_line_fn(void *context, uint64_t number, char *line, size_t len);
/* Shows @take each line that is not empty of a file of at most @limit bytes. Errors name @path. */
struct pf_error *pf_lines_each(const char *path, size_t limit, pf_line_fn *take, void *context);

/* Records that the line given last, which is @line, cannot be read. */
void pf_lines_reject(struct pf_lines *lines, struct pf_span line, const char *why);
/* Says that the line given last, which is read as it stands, may be cut. */
void pf_lines_note_unended(const struct pf_lines *lines, struct pf_diag *diag);
/* Appends @line in quotes, shortened and printable. */
void pf_lines_add_quote(struct pf_buf *text, struct pf_span line);
/* Reports all the lines that were rejected as one damage. */
void pf_lines_report(const struct pf_lines *lines, struct pf_diag *diag);
