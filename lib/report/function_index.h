/*
 * Every function's weight in every input, packed into index.html so that its script can rank the
 * inputs by any function. share/flamegraph/report.js reads it.
 *
 * The names are listed once, a line each. An input has three numbers for each of its functions: the
 * step to its line in that list, its self weight and the rest of its total. Weights are divided by
 * what they have in common, which leaves counts of samples. A number is written in base 32, lowest
 * digit first, with the letters of base64; the upper 32 letters say that more digits follow.
 */
#pragma once

#include "report/entry.h"

/* A zeroed one is empty. */
struct pf_function_index {
	struct pf_intern names;
};

void pf_function_index_deinit(struct pf_function_index *index);
/* Appends the element of the baseline, which was read. */
void pf_function_index_add_baseline(struct pf_function_index *index, const struct pf_report *report,
				    struct pf_buf *html);
/* Appends the element of an input that has no error. */
void pf_function_index_add_input(struct pf_function_index *index, const struct pf_report *report,
				 const struct pf_report_entry *entry, struct pf_buf *html);
/* Appends the list of names, once all inputs are in. */
void pf_function_index_add_names(const struct pf_function_index *index, struct pf_buf *html);
