/* The pieces that index.html is made of. Each appends markup, and escapes what is the user's. */
#pragma once

#include "report/entry.h"
#include "report/names.h"

/* Starts a table whose @columns end in NULL. A column whose title starts with '#' has numbers. */
void pf_html_begin_table(struct pf_buf *html, const char *class, const char *const *columns);
void pf_html_end_table(struct pf_buf *html);
/* Opens a cell that the page's script sorts by @value, and not by its text. */
void pf_html_begin_number(struct pf_buf *html, const char *class, double value);

void pf_html_add_real(struct pf_buf *html, double value);

/* Row @row of @names, which links to a search for that function in the entry's graph or diff. */
void pf_html_add_function(struct pf_buf *html, const struct pf_report *report,
			  const struct pf_report_entry *entry, const char *suffix,
			  const struct pf_report_names *names, size_t row);
/* The rule, which links to a search for its pattern in the graph of @stem unless that is NULL. */
void pf_html_add_rule_cell(struct pf_buf *html, const struct pf_budget *budget, const char *stem);
/* A path that may break after its slashes, so that its end is never cut off. */
void pf_html_add_path(struct pf_buf *html, const char *path);
/* A change in points, in the colour of its direction. */
void pf_html_add_change_cell(struct pf_buf *html, double points, bool is_noise);
/* The base name, with the path as its tooltip. */
void pf_html_add_module_cell(struct pf_buf *html, const char *path);
void pf_html_add_count_cell(struct pf_buf *html, uint64_t count);
/* A percentage on top of a bar of that length. */
void pf_html_add_share_cell(struct pf_buf *html, double percent);
void pf_html_add_weight(struct pf_buf *html, const struct pf_report *report,
			const struct pf_profile *profile, uint64_t weight);
/* For a cell: a count of billions is rounded, as in "1.23 G cycles", and is whole in a tooltip. */
void pf_html_add_brief_weight(struct pf_buf *html, const struct pf_report *report,
			      const struct pf_profile *profile, uint64_t weight);
void pf_html_add_duration(struct pf_buf *html, uint64_t nanoseconds);

void pf_html_add_links(struct pf_buf *html, const struct pf_report_entry *entry);
/* One bar, divided among the kinds of frame. */
void pf_html_add_kinds(struct pf_buf *html, const struct pf_digest *digest);
void pf_html_add_timeline(struct pf_buf *html, const struct pf_digest *digest);

#define PF_HTML_COLUMNS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define PF_HTML_UNTOLD "<td class=\"untold\">&ndash;</td>"
