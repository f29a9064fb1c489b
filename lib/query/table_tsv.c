/*
 * Tab-separated values. The first five columns are always the same, so that one script reads any
 * table; what a tree, a diff or further events add comes after the name.
 */
#include "base/text.h"
#include "export/markup.h"
#include "query/table_formats.h"

#include <math.h>

#define PERCENT_DECIMALS 4

/* Each line starts with a tab, which is taken out at its end. */
static void add_number(struct pf_buf *line, bool is_negative, uint64_t value, unsigned int decimals)
{
	char digits[PF_DECIMAL_SIZE];
	pf_text_decimal(digits, value, decimals);
	pf_buf_printf(line, "\t%s%s", is_negative && value ? "-" : "", digits);
}

static void add_percent(struct pf_buf *line, double percent)
{
	uint64_t scale = pf_power_of_ten(PERCENT_DECIMALS);
	double size = round(fabs(percent) * (double)scale), fraction = fmod(size, (double)scale);
	pf_buf_printf(line, "\t%s%.0f.%0*.0f", percent < 0 && size > 0 ? "-" : "",
		      (size - fraction) / (double)scale, PERCENT_DECIMALS, fraction);
}

static void add_cell(struct pf_buf *line, const struct pf_groups *groups, size_t series,
		     const struct pf_cell *cell)
{
	unsigned int decimals = groups->series.items[series].profile->decimals;
	add_percent(line, pf_groups_percent(groups, series, cell->self.weight));
	add_percent(line, pf_groups_percent(groups, series, cell->total.weight));
	add_number(line, false, cell->self.weight, decimals);
	add_number(line, false, cell->total.weight, decimals);
}

static void add_changes(struct pf_buf *line, const struct pf_groups *groups,
			const struct pf_cell *cells)
{
	for (enum pf_measured which = PF_SELF; which <= PF_TOTAL; which++)
		add_percent(line, pf_shift_measure(groups, cells, which).change);
	for (enum pf_measured which = PF_SELF; which <= PF_TOTAL; which++) {
		uint64_t before = pf_cell_get(&cells[PF_SERIES_BEFORE], which).weight;
		uint64_t after = pf_cell_get(&cells[PF_SERIES_AFTER], which).weight;
		add_number(line, after < before, after < before ? before - after : after - before,
			   groups->series.items[0].profile->decimals);
	}
}

static void add_titles(struct pf_buf *line, const char *prefix)
{
	static const char *const titles[] = { "self_percent", "total_percent", "self", "total" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(titles); i++) {
		pf_buf_add_char(line, '\t');
		pf_text_add_printable(line, prefix);
		pf_buf_printf(line, "%s%s", *prefix ? ":" : "", titles[i]);
	}
}

static void add_header(struct pf_buf *line, const struct pf_table *table)
{
	const struct pf_groups *groups = &table->groups;
	add_titles(line, "");
	pf_buf_add_string(line, pf_table_is_tree(table) ? "\tname\tdepth" : "\tname");
	if (groups->is_diff) {
		add_titles(line, "before");
		add_titles(line, "after");
		return;
	}
	for (size_t i = 1; i < groups->series.len; i++)
		add_titles(line, pf_series_event(&groups->series.items[i]));
}

static void add_row(struct pf_buf *line, const struct pf_table *table, size_t row)
{
	const struct pf_groups *groups = &table->groups;
	const struct pf_cell *cells = pf_table_cells(table, row);
	struct pf_span name = pf_table_group(table, row)->name;
	if (groups->is_diff)
		add_changes(line, groups, cells);
	else
		add_cell(line, groups, 0, cells);
	pf_buf_add_char(line, '\t');
	pf_markup_add_clean(line, name.text, name.len);
	if (pf_table_is_tree(table))
		add_number(line, false, table->rows.items[row].depth, 0);
	for (size_t i = 1; i < groups->series.len; i++)
		add_cell(line, groups, i, &cells[i]);
	if (groups->is_diff)
		add_cell(line, groups, PF_SERIES_AFTER, &cells[PF_SERIES_AFTER]);
}

void pf_table_add_tsv(const struct pf_table *table, struct pf_buf *text)
{
	PF_AUTO_BUF struct pf_buf line = { 0 };
	for (size_t i = 0; i <= table->rows.len; i++) {
		pf_buf_truncate(&line, 0);
		if (i)
			add_row(&line, table, i - 1);
		else
			add_header(&line, table);
		pf_buf_add_char(&line, '\n');
		text->failed |= line.failed;
		if (!line.failed)
			pf_buf_add(text, line.data + 1, line.len - 1);
	}
}
