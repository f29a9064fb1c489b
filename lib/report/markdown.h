/* summary.md: short enough for a comment on a pull request, however many inputs there are. */
#pragma once

#include "report/outcome.h"

/* A zeroed one is empty. */
struct pf_markdown {
	struct pf_buf rows, failures, sums;
	size_t row_count, failure_count, sum_count;
};

void pf_markdown_deinit(struct pf_markdown *markdown);
void pf_markdown_add(struct pf_markdown *markdown, const struct pf_report *report,
		     const struct pf_report_entry *entry);
struct pf_error *pf_markdown_write(const struct pf_markdown *markdown,
				   const struct pf_report *report,
				   const struct pf_outcome *outcome);
