/* summary.json, written as its entries come: the inputs, and then the sums. */
#pragma once

#include "report/outcome.h"

struct pf_json {
	struct pf_output *out;
	size_t listed; /* Entries in the list that is open. */
};

/* @json must be zeroed, and needs its deinit even after an error. */
struct pf_error *pf_json_init(struct pf_json *json, const struct pf_report *report);
void pf_json_deinit(struct pf_json *json);
/* Appends the entry's object to @text. Any thread may call it. */
void pf_json_render(const struct pf_report *report, const struct pf_report_entry *entry,
		    struct pf_buf *text);
/* Lists a rendered entry. */
void pf_json_add(struct pf_json *json, const struct pf_buf *text);
void pf_json_begin_sums(struct pf_json *json);
struct pf_error *pf_json_finish(struct pf_json *json, const struct pf_report *report,
				const struct pf_outcome *outcome);
