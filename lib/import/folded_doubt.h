/*
 * Any line that ends in a number is folded text: so is a title with a year, and so is a diff with
 * one bad line. Such lines are read as the format says, and a warning tells of the other reading.
 */
#pragma once

#include "base/diag.h"
#include "import/folded_line.h"

/* A zeroed one has seen no line. */
struct pf_folded_doubts {
	uint64_t lines;
	uint64_t chains;       /* Lines of more than one frame. */
	uint64_t pairs;	       /* Those that end in two numbers. */
	uint64_t counted;      /* Those that also start with a number. */
	uint64_t first_single; /* The number of the first line that ends in only one. */
	double total;
	struct pf_intern names; /* The first frames of lines. */
	PF_ARRAY(bool) is_root; /* By name id: it starts a chain. */
	uint32_t last_root;
	PF_ARRAY(struct pf_lone_frame) lone;
	bool failed;
};

void pf_folded_doubts_deinit(struct pf_folded_doubts *doubts);
/* Takes line @number, less its weight. */
void pf_folded_doubts_add(struct pf_folded_doubts *doubts, uint64_t number, struct pf_span stack,
			  struct pf_weight weight);
/* With @guessed, the user did not say that the text has one weight, at the end of each line. */
void pf_folded_doubts_report(const struct pf_folded_doubts *doubts, bool guessed,
			     struct pf_diag *diag);
