/* One profile's section of index.html. */
#pragma once

#include "report/entry.h"

/* The section with all the entry's tables. */
void pf_html_add_card(struct pf_buf *html, const struct pf_report *report,
		      const struct pf_report_entry *entry);
