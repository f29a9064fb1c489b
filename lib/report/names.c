/* Feeding a report's lists to query/short_names.h. */
#include "report/names.h"

#include "export/markup.h"

void pf_report_names_deinit(struct pf_report_names *names)
{
	for (size_t i = 0; i < names->len; i++) {
		free((char *)names->items[i].whole);
		pf_buf_deinit(&names->items[i].text);
	}
	free(names->items);
}

static void add(struct pf_report_names *names, struct pf_span name, size_t room)
{
	struct pf_buf clean = { 0 };
	pf_markup_add_clean(&clean, name.text, name.len);
	char *whole = pf_buf_take(&clean);
	if (whole && pf_array_push(names, (struct pf_short_name){ whole, room }))
		return;
	free(whole);
	names->failed = true;
}

static void fit(struct pf_report_names *names)
{
	names->failed |= !pf_short_names_fit(names->items, names->len, "\u2026");
}

void pf_report_names_of_top(struct pf_report_names *names, const struct pf_digest *digest,
			    size_t room)
{
	for (size_t row = 0; row < digest->top.len; row++)
		add(names, pf_digest_function(digest, row)->name, room);
	fit(names);
}

void pf_report_names_of_changes(struct pf_report_names *names, const struct pf_changes *changes,
				size_t room)
{
	for (size_t row = 0; row < changes->list.len; row++)
		add(names, pf_change_name(&changes->list.items[row]), room);
	fit(names);
}

void pf_report_names_of_inputs(struct pf_report_names *names, const struct pf_inputs *inputs,
			       size_t room)
{
	for (size_t row = 0; row < inputs->len; row++)
		add(names, pf_span_of(inputs->items[row].path), room);
	fit(names);
}

void pf_report_names_of_path(struct pf_report_names *names, const char *path, size_t room)
{
	add(names, pf_span_of(path), room);
	fit(names);
}
