/*
 * Titles and totals in folded text. "CPU profile, 25 Dec 2026" fits the format, as a stack of one
 * frame that weighs 2026, so it is told from a frame by its wording and its place.
 *
 * A chain is a stack of several frames, and its root is the first. Whatever is the root of a chain
 * is no title, and that is known only at the end.
 */
#pragma once

#include "base/diag.h"
#include "import/folded_line.h"

/* A line whose stack is one frame. */
struct pf_lone_line {
	uint64_t number;
	uint64_t chains; /* How many came before it. */
	double weight;
	uint32_t name; /* An id in texts, to compare with roots. */
	uint32_t text; /* Another: the whole line if it is held, else its frame. */
	/* It has several words, is the first and ends in a date, or is a "total" that adds up. */
	bool is_suspect;
};

struct pf_lone_lines {
	struct pf_lone_line *items;
	size_t len, cap;
};

/* A zeroed one has seen no line. */
struct pf_folded_titles {
	struct pf_lone_lines held;     /* Worded as titles, and so not counted. */
	struct pf_lone_lines doubtful; /* Counted, though they may be prose. */
	struct pf_intern texts;
	PF_ARRAY(bool) is_root; /* By id in texts. */
	uint32_t last_root;
	uint64_t chains;
	double total; /* Of all that was counted. */
	bool failed;
};

void pf_folded_titles_deinit(struct pf_folded_titles *titles);
/* Keeps line @number in held if it has a weight and is worded as a title, and tells whether. */
bool pf_folded_titles_hold(struct pf_folded_titles *titles, uint64_t number, struct pf_span line);
/* Takes line @number, which is counted, less its weight. */
void pf_folded_titles_add(struct pf_folded_titles *titles, uint64_t number, struct pf_span stack,
			  struct pf_weight weight);
/* Whether the frame of @lone has started a chain. */
bool pf_folded_titles_is_root(const struct pf_folded_titles *titles,
			      const struct pf_lone_line *lone);
/* Warns of a counted line that may be a title. Fails if that would be most of the profile. */
struct pf_error *pf_folded_titles_check(const struct pf_folded_titles *titles,
					struct pf_diag *diag);
