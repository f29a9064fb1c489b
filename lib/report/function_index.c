/* Numbering the functions of all inputs, and packing each input's weights. */
#include "report/function_index.h"

#include "export/markup.h"
#include "report/html.h"

#include <inttypes.h>

struct item {
	uint32_t line;
	uint64_t self, total;
};

void pf_function_index_deinit(struct pf_function_index *index)
{
	pf_intern_deinit(&index->names);
}

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;
	return PF_COMPARE(a->line, b->line);
}

static int compare_names(const void *left, const void *right)
{
	return pf_span_compare((*(const struct pf_group *const *)left)->name,
			       (*(const struct pf_group *const *)right)->name);
}

static void add_number(struct pf_buf *html, uint64_t value)
{
	static const char letters[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (; value >= 32; value /= 32)
		pf_buf_add_char(html, letters[32 + value % 32]);
	pf_buf_add_char(html, letters[value]);
}

/* New names are numbered in byte order, so that a profile's own ids never reach the page. */
static size_t list_items(struct pf_function_index *index, const struct pf_groups *functions,
			 const struct pf_group **sorted, struct item *items)
{
	size_t count = 0;
	for (uint32_t id = 1; id < functions->list.len; id++)
		if (functions->list.items[id].is_used &&
		    pf_groups_cells(functions, id)->total.weight)
			sorted[count++] = &functions->list.items[id];
	qsort(sorted, count, sizeof(const struct pf_group *), compare_names);
	for (size_t i = 0; i < count; i++) {
		const struct pf_cell *cell =
			pf_groups_cells(functions, sorted[i] - functions->list.items);
		struct pf_span name = sorted[i]->name;
		items[i] = (struct item){ pf_intern_add(&index->names, name.text, name.len),
					  cell->self.weight, cell->total.weight };
	}
	qsort(items, count, sizeof(*items), compare_items);
	return count;
}

/* Ends the element whose start tag is open. */
static void add_weights(struct pf_function_index *index, const struct pf_groups *functions,
			struct pf_buf *html)
{
	PF_AUTO_FREE const struct pf_group **sorted =
		calloc(functions->list.len, sizeof(const struct pf_group *));
	PF_AUTO_FREE struct item *items = calloc(functions->list.len, sizeof(*items));
	size_t count = sorted && items ? list_items(index, functions, sorted, items) : 0;
	uint64_t whole = functions->series.items[0].column->total.weight, divisor = whole;
	for (size_t i = 0; i < count; i++)
		divisor = pf_common_divisor(items[i].total,
					    pf_common_divisor(items[i].self, divisor));
	pf_buf_printf(html, " data-whole=\"%" PRIu64 "\">", whole / divisor);
	for (size_t i = 0; i < count; i++) {
		add_number(html, items[i].line - (i ? items[i - 1].line : 0));
		add_number(html, items[i].self / divisor);
		add_number(html, (items[i].total - items[i].self) / divisor);
	}
	pf_buf_add_string(html, "</template>\n");
	html->failed |= !sorted || !items || index->names.failed;
}

void pf_function_index_add_baseline(struct pf_function_index *index, const struct pf_report *report,
				    struct pf_buf *html)
{
	pf_buf_add_string(html, "<template id=\"baseline-weights\"");
	add_weights(index, &report->baseline.digest.functions, html);
}

void pf_function_index_add_input(struct pf_function_index *index, const struct pf_report *report,
				 const struct pf_report_entry *entry, struct pf_buf *html)
{
	pf_buf_printf(html, "<template class=\"weights\" data-stem=\"%s\" data-input=\"",
		      entry->stem);
	pf_markup_add_string(html, entry->title);
	pf_buf_add_char(html, '"');
	/* How many points all of the input is, when it is held against the baseline. */
	if (entry->is_compared) {
		pf_buf_add_string(html, " data-points=\"");
		pf_html_add_real(html, 100 + (report->is_absolute ? entry->growth : 0));
		pf_buf_add_char(html, '"');
	}
	add_weights(index, &entry->digest.functions, html);
}

void pf_function_index_add_names(const struct pf_function_index *index, struct pf_buf *html)
{
	pf_buf_add_string(html, "<template id=\"function-names\">");
	for (uint32_t id = 1; id < pf_intern_count(&index->names); id++) {
		struct pf_span name = pf_span_interned(&index->names, id);
		pf_buf_add_char(html, '\n');
		pf_markup_add(html, name.text, name.len);
	}
	pf_buf_add_string(html, "</template>\n");
}
