/* Budgets: limits on the share of weight under a pattern, or on its growth over the baseline. */
#pragma once

#include "profile/pattern.h"
#include "profile/profile.h"

/* How one profile stands against one budget. */
struct pf_check {
	double share; /* The percentage of weight whose stacks hold a matching frame. */
	double value; /* What is held against the limit: the share, or its growth in points. */
	bool known;   /* False for growth when the profile cannot be compared. */
	bool matched, exceeded;
};

struct pf_budget {
	const char *rule;   /* As the user wrote it. Borrowed. */
	size_t pattern_len; /* The pattern is the start of the rule. */
	bool is_growth;
	bool is_absolute; /* Growth counts in points of the baseline's total. */
	struct pf_pattern *pattern;
	double limit;
	double baseline, baseline_total; /* The baseline's share, and all its weight. */
	/* Over the inputs so far. */
	bool matched;
	char *obstacle; /* Why it could not be checked for some input; else NULL. */
	size_t exceeded;
	double worst;
	const char *worst_input, *worst_stem; /* Borrowed; NULL until an input was checked. */
};

struct pf_budgets {
	struct pf_budget *items;
	size_t len, cap;
	bool is_absolute; /* Set it before adding any. */
};

void pf_budgets_deinit(struct pf_budgets *budgets);
/* Parses @rules, which end in NULL or are NULL. A malformed one is a usage error. */
struct pf_error *pf_budgets_add(struct pf_budgets *budgets, const char *const *rules,
				bool is_growth);
struct pf_error *pf_budgets_set_baseline(struct pf_budgets *budgets,
					 const struct pf_profile *baseline);
/* Any thread may call it. @is_compared tells whether @profile is comparable with the baseline. */
struct pf_error *pf_budget_check(const struct pf_budget *budget, const struct pf_profile *profile,
				 bool is_compared, struct pf_check *ret);
/* Counts @check, which is known, towards the budget's outcome, and warns if it fails. */
void pf_budget_record(struct pf_budget *budget, const struct pf_check *check, const char *input,
		      const char *stem, struct pf_diag *diag);
/* Notes that the budget could not be checked for an input. The first reason is kept. */
PF_PRINTF(3, 4)
void pf_budget_obstruct(struct pf_budget *budget, struct pf_diag *diag, const char *fmt, ...);
/* The outcome in a word or two of ASCII. */
const char *pf_budget_result(const struct pf_budget *budget);
/* Appends a check's value: "12.50%", or "+2.50%" for growth. */
void pf_budget_add_value(const struct pf_budget *budget, double value, struct pf_buf *text);

static inline const char *pf_budget_option(const struct pf_budget *budget)
{
	return budget->is_growth ? "fail-if-grew" : "fail-if";
}
