/*
 * Shortening the names of a table to one width. The method's own name stays, and names that differ
 * go on differing: "std::sort<…Older…>" and "std::sort<…Newer…>".
 */
#pragma once

#include "base/buf.h"

struct pf_short_name {
	const char *whole; /* Printable UTF-8. Borrowed. */
	size_t room;	   /* In columns. */
	struct pf_buf text;
};

/* Fills in the texts, with @ellipsis for each part that is left out. False without memory. */
bool pf_short_names_fit(struct pf_short_name *names, size_t count, const char *ellipsis);
/* The columns that printable UTF-8 takes on a terminal, as far as the locale tells. */
size_t pf_text_columns(const char *text);
/* Appends the start of @whole, and @ellipsis if not all of it fits in @room columns. */
void pf_text_add_start(struct pf_buf *text, const char *whole, size_t room, const char *ellipsis);
