/* The names of one table of a report, made printable and short, and kept apart. */
#pragma once

#include "query/short_names.h"
#include "report/changes.h"
#include "report/digest.h"
#include "report/inputs.h"

struct pf_report_names {
	struct pf_short_name *items; /* Their whole names are owned. */
	size_t len, cap;
	bool failed;
};

void pf_report_names_deinit(struct pf_report_names *names);
/* Each fills a zeroed @names, with one for each row, of at most @room characters. */
void pf_report_names_of_top(struct pf_report_names *names, const struct pf_digest *digest,
			    size_t room);
void pf_report_names_of_changes(struct pf_report_names *names, const struct pf_changes *changes,
				size_t room);
void pf_report_names_of_inputs(struct pf_report_names *names, const struct pf_inputs *inputs,
			       size_t room);
/* Just one: a path, which keeps its file's name. */
void pf_report_names_of_path(struct pf_report_names *names, const char *path, size_t room);

/* Never NULL, even after a failure. */
static inline const char *pf_report_name(const struct pf_report_names *names, size_t row)
{
	return row < names->len ? pf_buf_text(&names->items[row].text) : "";
}
