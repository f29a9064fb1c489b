/*
 * index.html. Its top tells how the whole report came out, so the entries' markup waits until the
 * end, in files, where its size costs no memory.
 */
#pragma once

#include "report/outcome.h"

#include <stdio.h>

enum pf_page_part {
	PF_PAGE_FAILURES,
	PF_PAGE_ROWS,
	PF_PAGE_SUMS,
	PF_PAGE_CARDS,
	PF_PAGE_INDEX,
	PF_PAGE_PARTS
};

/* A zeroed one is empty. */
struct pf_page {
	FILE *parts[PF_PAGE_PARTS]; /* Each is made on first use. */
};

void pf_page_deinit(struct pf_page *page);
struct pf_error *pf_page_add(struct pf_page *page, const struct pf_report *report,
			     enum pf_page_part part, const struct pf_buf *html);
struct pf_error *pf_page_write(const struct pf_page *page, const struct pf_report *report,
			       const struct pf_outcome *outcome);
