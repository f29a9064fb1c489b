/* The table of profiles in index.html: a row for each input. */
#pragma once

#include "report/entry.h"

void pf_overview_begin(struct pf_buf *html, const struct pf_report *report);
void pf_overview_add_row(struct pf_buf *html, const struct pf_report *report,
			 const struct pf_report_entry *entry);
