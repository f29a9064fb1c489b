/* The state of a read of a tracer's stacks, and the functions that take each tracer's lines. */
#pragma once

#include "base/lines.h"
#include "base/map.h"
#include "import/stacks_entry.h"

/* A line of DTrace whose meaning the next lines will tell. */
struct pf_dtrace_held {
	struct pf_buf text; /* Without its blanks; empty if no line is held. */
	size_t indent;
	size_t blanks; /* The blank lines that have followed it. */
	bool follows_blank;
};

struct pf_stacks_reader {
	struct pf_sink *sink;
	struct pf_lines lines;
	struct pf_stacks_signs signs;
	struct pf_stacks_entry entry;
	struct pf_map events; /* From a name's string id to its index + 1. */
	const char *unit;     /* Of the values, if the text tells it. */
	uint64_t histograms;  /* Entries that were left out for having one as their value. */
	uint64_t first_histogram;

	uint32_t map; /* bpftrace: the string id of the open entry's map, or 0. */

	struct pf_dtrace_held held;
	bool after_blank, in_histogram; /* DTrace. */

	PF_ARRAY(struct pf_sample) leaks; /* BCC's memleak: those of its latest report. */
	uint64_t reports;
	bool in_leak;
};

/* ---- stacks_value.c ---- */

/* The index of the event whose name has the string id @name. */
struct pf_error *pf_stacks_find_event(struct pf_stacks_reader *reader, uint32_t name,
				      uint32_t *ret);
/* Ends the entry with @value, which is part of @line. @name is its event's string id, or 0. */
struct pf_error *pf_stacks_take_value(struct pf_stacks_reader *reader, uint32_t name,
				      struct pf_span line, struct pf_span value);
/* Ends the entry, whose value is a histogram. */
void pf_stacks_skip_histogram(struct pf_stacks_reader *reader);
/* Ends the entry, if there is one, as damaged: @line came in place of its value. */
void pf_stacks_abandon(struct pf_stacks_reader *reader, struct pf_span line);

/* ---- One file for each tracer. A line has no blanks at its end, and may be empty. ---- */

struct pf_error *pf_bpftrace_take_line(struct pf_stacks_reader *reader, struct pf_span line);
struct pf_error *pf_bcc_take_line(struct pf_stacks_reader *reader, struct pf_span line);
/* Delivers what memleak reported last. */
struct pf_error *pf_bcc_finish(struct pf_stacks_reader *reader);
struct pf_error *pf_dtrace_take_line(struct pf_stacks_reader *reader, struct pf_span line);
struct pf_error *pf_dtrace_finish(struct pf_stacks_reader *reader);
