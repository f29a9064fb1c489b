/* JSON, with a row on each line. A row's first four numbers are those of the TSV. */
#include "base/text.h"
#include "export/json_value.h"
#include "query/table_formats.h"

static json_t *add_cell(json_t *object, const struct pf_groups *groups, size_t series,
			const struct pf_cell *cell)
{
	const struct pf_profile *profile = groups->series.items[series].profile;
	double self = pf_groups_percent(groups, series, cell->self.weight);
	double total = pf_groups_percent(groups, series, cell->total.weight);
	return PF_JSON_EXTEND(object, { "self_percent", pf_json_percent(true, self) },
			      { "total_percent", pf_json_percent(true, total) },
			      { "self", pf_json_weight(profile, cell->self.weight) },
			      { "total", pf_json_weight(profile, cell->total.weight) },
			      { "self_samples", pf_json_count(profile->unit, cell->self.count) },
			      { "total_samples", pf_json_count(profile->unit, cell->total.count) });
}

static json_t *make_cell(const struct pf_groups *groups, size_t series, const struct pf_cell *cells)
{
	return add_cell(json_object(), groups, series, &cells[series]);
}

static json_t *make_difference(const struct pf_profile *profile, uint64_t before, uint64_t after)
{
	if (after >= before)
		return pf_json_weight(profile, after - before);
	json_t *size = pf_json_weight(profile, before - after);
	if (json_is_integer(size))
		json_integer_set(size, -json_integer_value(size));
	else
		json_real_set(size, -json_real_value(size));
	return size;
}

static json_t *add_changes(json_t *object, const struct pf_groups *groups,
			   const struct pf_cell *cells)
{
	const struct pf_profile *profile = groups->series.items[0].profile;
	const struct pf_cell *before = &cells[PF_SERIES_BEFORE], *after = &cells[PF_SERIES_AFTER];
	struct pf_shift self = pf_shift_measure(groups, cells, PF_SELF);
	struct pf_shift total = pf_shift_measure(groups, cells, PF_TOTAL);
	return PF_JSON_EXTEND(
		object, { "self_percent", pf_json_percent(true, self.change) },
		{ "total_percent", pf_json_percent(true, total.change) },
		{ "self", make_difference(profile, before->self.weight, after->self.weight) },
		{ "total", make_difference(profile, before->total.weight, after->total.weight) },
		{ "self_within_noise", pf_json_flag(self.noise, self.noise == PF_NOISE_WITHIN) },
		{ "total_within_noise", pf_json_flag(total.noise, total.noise == PF_NOISE_WITHIN) },
		{ "before", make_cell(groups, PF_SERIES_BEFORE, cells) },
		{ "after", make_cell(groups, PF_SERIES_AFTER, cells) });
}

static json_t *describe_row(const struct pf_table *table, size_t index)
{
	const struct pf_group *group = pf_table_group(table, index);
	const struct pf_row *row = &table->rows.items[index];
	json_t *object = PF_JSON_OBJECT({ "name", pf_json_bytes(group->name) });
	if (table->groups.by <= PF_BY_LINE)
		object = PF_JSON_EXTEND(object, { "module", pf_json_text(group->module) },
					{ "kind", json_string(pf_kind_word(group->category)) });
	if (table->groups.by == PF_BY_LINE)
		object = PF_JSON_EXTEND(object, { "function", pf_json_bytes(group->function) },
					{ "file", pf_json_text(group->file) },
					{ "line", pf_json_count(group->file, group->line) },
					{ "source", pf_json_text(row->source) });
	if (pf_table_is_tree(table))
		object = PF_JSON_EXTEND(object, { "depth", pf_json_count(true, row->depth) },
					{ "more", json_boolean(row->has_more) });
	return object;
}

static json_t *make_row(const struct pf_table *table, size_t index)
{
	const struct pf_groups *groups = &table->groups;
	const struct pf_cell *cells = pf_table_cells(table, index);
	if (groups->is_diff)
		return add_changes(describe_row(table, index), groups, cells);
	json_t *object = add_cell(describe_row(table, index), groups, 0, cells);
	if (groups->series.len == 1)
		return object;
	json_t *events = json_array();
	for (size_t i = 0; i < groups->series.len; i++)
		events = pf_json_append(events, make_cell(groups, i, cells));
	return PF_JSON_EXTEND(object, { "events", events });
}

static json_t *make_totals(const struct pf_table *table, size_t index)
{
	const struct pf_series *series = &table->groups.series.items[index];
	const struct pf_profile *profile = series->profile;
	const char *unit = profile->unit ? pf_profile_unit(profile) : table->opts.count_name;
	return PF_JSON_OBJECT(
		{ "event", pf_json_text(pf_profile_string(profile, profile->event)) },
		{ "unit", pf_json_text(unit) },
		{ "samples", pf_json_count(profile->unit, series->column->total.count) },
		{ "weight", pf_json_weight(profile, series->column->total.weight) },
		{ "damaged", json_boolean(profile->quality.damaged) });
}

static json_t *make_head(const struct pf_table *table)
{
	static const char *const queries[] = { "functions", "modules", "threads", "kinds",
					       "callers",   "callees", "lines" };
	const struct pf_groups *groups = &table->groups;
	json_t *events = json_array();
	for (size_t i = 0; i < (groups->is_diff ? 1 : groups->series.len); i++)
		events = pf_json_append(events, make_totals(table, i));
	json_t *head = PF_JSON_OBJECT(
		{ "version", json_integer(1) },
		{ "query", json_string(queries[table->opts.query]) },
		{ "sort", json_string(table->order == PF_SELF ? "self" : "total") },
		{ "left_out", pf_json_count(true, table->left_out) }, { "events", events });
	if (!groups->is_diff)
		return head;
	return PF_JSON_EXTEND(head, { "before", make_totals(table, PF_SERIES_BEFORE) },
			      { "absolute", json_boolean(groups->is_absolute) });
}

void pf_table_add_json(const struct pf_table *table, struct pf_buf *text)
{
	pf_json_dump(make_head(table), text);
	/* The head is left open, so that only one row at a time is held as objects. */
	pf_buf_truncate(text, text->len - strlen("}"));
	pf_buf_add_string(text, ", \"rows\": [");
	for (size_t i = 0; i < table->rows.len; i++) {
		pf_buf_add_string(text, i ? ",\n  " : "\n  ");
		pf_json_dump(make_row(table, i), text);
	}
	pf_buf_add_string(text, "\n]}\n");
}
