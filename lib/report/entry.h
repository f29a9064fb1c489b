/*
 * Reports: many profiles in, a folder of graphs, tables and a verdict out.
 *
 * An entry is one profile of a report: an input, or the sum of the inputs of one unit. Its digest
 * is the numbers that are shown of it. The baseline is the profile that entries are compared with,
 * and a budget is a limit that each input must keep. A stem is the name of an entry's files without
 * their suffix. The summaries are index.html, summary.md and summary.json; in the first, an entry
 * has a row and a card. report.c tells the course of a run.
 */
#pragma once

#include "report/budget.h"
#include "report/changes.h"
#include "report/digest.h"
#include "report/outdir.h"

struct pf_baseline {
	const char *input;	    /* NULL if there is none. */
	struct pf_profile *profile; /* NULL also if it could not be read. */
	struct pf_digest digest;
	char *error;
};

/* What all of a report's entries share. While they are made, only the budgets' outcomes change. */
struct pf_report {
	struct pf_report_opts opts;
	const struct pf_filter *filter; /* May be NULL. */
	bool is_absolute;
	bool has_positions; /* The graphs' names end in a file and a line. */
	struct pf_outdir folder;
	struct pf_inputs inputs;
	struct pf_baseline baseline;
	struct pf_budgets budgets;
};

struct pf_report_entry {
	const char *title; /* The input as the user named it, or what the sum is of. Borrowed. */
	const char *brief_title; /* Of an input: short, and unlike the others. Borrowed. */
	const char *stem;	 /* Borrowed. */
	size_t summed;		 /* How many inputs a sum has; 0 for an input. */
	/* Of a sum of one input: that one's stem, as its files serve for both. Borrowed. */
	const char *only_input;
	struct pf_profile *profile;
	char *error; /* If set, nothing below is of use. */
	struct pf_digest digest;
	struct pf_check *checks; /* One for each budget. */
	bool is_saved;		 /* It has a .flame file. */
	bool is_compared;
	double growth; /* If it is compared: of its weight over the baseline's, in percent. */
	struct pf_changes changes;
	char *compare_error; /* Why it is not compared with a baseline that was read. */
};

void pf_entry_deinit(struct pf_report_entry *entry);
/*
 * Consumes @err, and keeps its message in *@text, without the name of @input in front. A usage
 * error is no fault of an input, and is returned.
 */
struct pf_error *pf_error_keep(struct pf_error *err, const char *input, char **text);
/*
 * Works out the numbers of the entry's profile and writes its files. Faults of the profile go to
 * entry->error; only a failure of the system is returned.
 */
struct pf_error *pf_entry_complete(struct pf_report_entry *entry, const struct pf_report *report);

/* The profile's unit, or else the user's name for it, or else NULL. */
const char *pf_report_unit(const struct pf_report *report, const struct pf_profile *profile);
/* Appends @weight of @profile as plain text, with its unit if it has one. */
void pf_report_add_weight(const struct pf_report *report, const struct pf_profile *profile,
			  uint64_t weight, struct pf_buf *text);
/* Whether the entry's growth means anything: folded text need not be in a recording's unit. */
bool pf_entry_has_growth(const struct pf_report_entry *entry, const struct pf_report *report);
