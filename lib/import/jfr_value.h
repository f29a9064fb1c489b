/*
 * Values in a JFR chunk, read where they lie. A value that is missing or damaged is "none", and
 * every call accepts none, so a path of fields needs no check until its end.
 */
#pragma once

#include "import/jfr_metadata.h"

struct pf_jfr_value {
	const struct pf_jfr_type *type; /* NULL: none. */
	struct pf_cursor at; /* Over the chunk, from the value on. That of an event ends with it. */
	size_t chunk_len;
	/*
	 * The work that the file may still ask for, in bytes walked. A few bytes can refer to a
	 * huge constant again and again. Once this is negative, every field is none.
	 */
	int64_t *budget;
};

/* Moves @cur past a value of @type, or overruns it. */
void pf_jfr_skip(struct pf_cursor *cur, const struct pf_jfr_type *type);
/* The field called @name. A constant is looked up. Of an array it is the count. */
struct pf_jfr_value pf_jfr_get(struct pf_jfr_value value, const char *name);
/* The field called @name if it is a number or a boolean, else 0. */
uint64_t pf_jfr_get_number(struct pf_jfr_value value, const char *name);
/* Appends a string, or the one field of a wrapper such as a symbol or a frame's type. */
void pf_jfr_add_text(struct pf_buf *text, struct pf_jfr_value value);
