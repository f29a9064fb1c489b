/* The sums of a report's inputs: one for each unit, in order of first appearance. */
#pragma once

#include "report/entry.h"

struct pf_unit_sum {
	struct pf_report_entry entry;
	char *unit; /* As a word for the title and the file names. */
	char *title;
};

struct pf_unit_sums {
	struct pf_unit_sum *items;
	size_t len, cap;
};

/* The stem that the sum has if it is the only one. */
#define PF_SUM_STEM "sum"

void pf_unit_sums_deinit(struct pf_unit_sums *sums);
/* A sum that overflows becomes an entry with an error. */
struct pf_error *pf_unit_sums_add(struct pf_unit_sums *sums, const struct pf_report_entry *input);
/* Gives each its title and stem. @lone_stem was claimed for PF_SUM_STEM before the inputs' were. */
struct pf_error *pf_unit_sums_name(struct pf_unit_sums *sums, struct pf_outdir *folder,
				   const char *lone_stem);
