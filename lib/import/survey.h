/* A look at the first lines of a text, for what no single line can tell. */
#pragma once

#include "base/lines.h"
#include "import/stacks_line.h"

/* Which fields the headers of perf script text have. */
struct pf_script_layout {
	bool bare; /* None has a time or an event, so only indentation tells lines apart. */
	bool has_comm, has_time, has_event; /* Most have it. */
	bool any_comm;	/* At least one has a name, so an absent one is empty. */
	bool padded;	/* Call chains are laid out as perf does it, to the column. */
	bool lacks_ids; /* Some thread's name has no id after it. */
};

/* Counts of lines. One line may fit several grammars. */
struct pf_survey {
	size_t lines;	   /* All but blank lines, comments and source positions. */
	size_t folded;	   /* They end in a weight. */
	size_t chains;	   /* They do, and have a ; before it. */
	size_t weightless; /* They have words joined by ;, and end in no weight. */
	size_t counted;	   /* They start with a count, and are not perf's. */
	size_t headers;	   /* They are sure to start a sample or a side-band record. */
	size_t frames;	   /* An indented address, perhaps after a thread's name and ids. */
	size_t binary;	   /* They hold several control bytes. */
	bool partial;	   /* There is more than was seen. */
	struct pf_script_layout layout;
	struct pf_stacks_signs stacks;
};

struct pf_error *pf_survey_lines(struct pf_lines *preview, struct pf_survey *ret);
/* @stream stays unread. */
struct pf_error *pf_survey_take(struct pf_stream *stream, struct pf_survey *ret);

static inline bool pf_survey_has_counts_first(const struct pf_survey *survey)
{
	return survey->counted > survey->folded && 2 * survey->counted > survey->lines;
}
