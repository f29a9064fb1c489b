/* One profile of a report, an input or a sum of inputs: its numbers and its own files. */
#pragma once

#include "report/budget.h"
#include "report/changes.h"
#include "report/digest.h"
#include "report/outdir.h"

struct pf_baseline {
	const char *input;	    /* NULL if there is none. */
	struct pf_profile *profile; /* NULL also if it could not be read. */
	struct pf_functions functions;
	char *error;
};

/* What all of a report's entries share. While they are made, only the budgets' outcomes change. */
struct pf_report {
	struct pf_report_opts opts;
	struct pf_outdir folder;
	struct pf_inputs inputs;
	struct pf_baseline baseline;
	struct pf_budgets budgets;
};

struct pf_report_entry {
	const char *title; /* The input as the user named it, or what the sum is of. Borrowed. */
	const char *stem;  /* Borrowed. */
	size_t summed;	   /* How many inputs a sum has; 0 for an input. */
	struct pf_profile *profile;
	char *error; /* If set, nothing below is of use. */
	struct pf_digest digest;
	struct pf_check *checks; /* One for each budget. */
	bool is_compared;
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

/* How a report came out, once every entry is known. */
struct pf_outcome {
	size_t inputs, failed; /* Of the inputs. */
	size_t exceeded;       /* Budgets that some input exceeds. */
	enum pf_verdict verdict;
};

/* "passed", "failed" or "over budget". */
const char *pf_outcome_word(const struct pf_outcome *outcome);
/* Appends a sentence in plain ASCII, such as "3 inputs, 1 failed; 1 of 2 budgets exceeded". */
void pf_outcome_describe(const struct pf_outcome *outcome, const struct pf_report *report,
			 struct pf_buf *text);
