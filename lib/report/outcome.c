/* The verdict, and what it rests on, in words. */
#include "report/outcome.h"

#include "profile/filter.h"

const char *pf_outcome_word(const struct pf_outcome *outcome)
{
	static const char *const words[] = { [PF_VERDICT_PASSED] = "passed",
					     [PF_VERDICT_BAD_INPUT] = "failed",
					     [PF_VERDICT_OVER_BUDGET] = "over budget" };
	return words[outcome->verdict];
}

void pf_outcome_describe(const struct pf_outcome *outcome, const struct pf_report *report,
			 struct pf_buf *text)
{
	size_t budgets = report->budgets.len, unchecked = 0;
	for (size_t i = 0; i < budgets; i++)
		unchecked += report->budgets.items[i].obstacle != NULL;
	pf_buf_printf(text, "%zu input%s", outcome->inputs, outcome->inputs == 1 ? "" : "s");
	if (outcome->failed)
		pf_buf_printf(text, ", %zu failed", outcome->failed);
	if (report->baseline.error)
		pf_buf_add_string(text, "; the baseline is unreadable");
	if (budgets)
		pf_buf_printf(text, "; %zu of %zu budget%s exceeded", outcome->exceeded, budgets,
			      budgets == 1 ? "" : "s");
	if (unchecked)
		pf_buf_printf(text, ", %zu not fully checked", unchecked);
}

static void add_quoted(struct pf_buf *text, const char *word)
{
	pf_buf_add_string(text, " '");
	for (; *word; word++) {
		if (*word == '\'')
			pf_buf_add_string(text, "'\\'");
		pf_buf_add_char(text, *word);
	}
	pf_buf_add_char(text, '\'');
}

void pf_report_add_filters(const struct pf_report *report, struct pf_buf *text)
{
	struct pf_filter_use use;
	for (size_t i = 0; pf_filter_get_use(report->filter, i, &use); i++) {
		pf_buf_printf(text, "%s%s", i ? " " : "", use.option);
		if (use.argument)
			add_quoted(text, use.argument);
	}
}
