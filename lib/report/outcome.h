/* How a report came out, once every entry is known. All three summaries start with it. */
#pragma once

#include "report/caveats.h"
#include "report/entry.h"

#define PF_ABSOLUTE_NOTE "Changes are in points of its total."

struct pf_outcome {
	size_t inputs, failed; /* Of the inputs. */
	size_t exceeded;       /* Budgets that some input exceeds. */
	enum pf_verdict verdict;
	struct pf_caveats caveats;
};

/* "passed", "failed" or "over budget". */
const char *pf_outcome_word(const struct pf_outcome *outcome);
/* Appends a sentence in plain ASCII, such as "3 inputs, 1 failed; 1 of 2 budgets exceeded". */
void pf_outcome_describe(const struct pf_outcome *outcome, const struct pf_report *report,
			 struct pf_buf *text);
/* Appends the report's filters as they would be typed; nothing if there are none. */
void pf_report_add_filters(const struct pf_report *report, struct pf_buf *text);
