/* The pieces that index.html is made of. Each appends markup, and escapes what is the user's. */
#pragma once

#include "report/entry.h"

/* Starts a table whose @columns end in NULL. A column whose title starts with '#' has numbers. */
void pf_html_begin_table(struct pf_buf *html, const char *class, const char *const *columns);
void pf_html_end_table(struct pf_buf *html);
/* Opens a cell that the page's script sorts by @value, and not by its text. */
void pf_html_begin_number(struct pf_buf *html, const char *class, double value);

void pf_html_add_name_cell(struct pf_buf *html, struct pf_span name);
/* The base name, with the path as its tooltip. */
void pf_html_add_module_cell(struct pf_buf *html, const char *path);
void pf_html_add_count_cell(struct pf_buf *html, uint64_t count);
/* A percentage on top of a bar of that length. */
void pf_html_add_share_cell(struct pf_buf *html, double percent);
void pf_html_add_weight(struct pf_buf *html, const struct pf_report *report,
			const struct pf_profile *profile, uint64_t weight);
void pf_html_add_duration(struct pf_buf *html, uint64_t nanoseconds);

void pf_html_add_links(struct pf_buf *html, const struct pf_report_entry *entry);
/* One bar, divided among the kinds of frame. */
void pf_html_add_kinds(struct pf_buf *html, const struct pf_digest *digest);
void pf_html_add_timeline(struct pf_buf *html, const struct pf_digest *digest);

/* The entry's line in the table of profiles. */
void pf_html_add_row(struct pf_buf *html, const struct pf_report *report,
		     const struct pf_report_entry *entry);

#define PF_HTML_COLUMNS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define PF_HTML_ROW_COLUMNS                                                            \
	PF_HTML_COLUMNS("Input", "Event", "#Samples", "#Weight", "#Duration", "Kinds", \
			"Hottest function", "#Self", "Quality", "Files")
#define PF_HTML_ROW_WIDTH (PF_ARRAY_SIZE(PF_HTML_ROW_COLUMNS) - 1)
#define PF_HTML_UNTOLD "<td class=\"untold\">&ndash;</td>"
