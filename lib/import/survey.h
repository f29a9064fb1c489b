/* A look at the first lines of a text, for what no single line can tell. */
#pragma once

#include "base/stream.h"

/* Counts of lines. One line may fit several grammars. */
struct pf_survey {
	size_t lines;	/* All but blank lines and comments. */
	size_t folded;	/* They end in a weight. */
	size_t headers; /* They are sure to start a sample or a side-band record. */
	size_t frames;	/* An indented address, perhaps after a thread's name and ids. */
	size_t binary;	/* They hold several control bytes. */
	bool lacks_ids; /* Some header has no process or thread id. */
	bool has_period;
	bool partial; /* There is more than was seen. */
};

/* @stream stays unread. */
struct pf_error *pf_survey_take(struct pf_stream *stream, struct pf_survey *ret);
