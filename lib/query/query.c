/* The public table: checking a query, finding the functions it means, and choosing its rows. */
#include "query/table.h"

#include "base/opts.h"
#include "base/output.h"
#include "base/text.h"
#include "profile/pattern.h"
#include "query/ranking.h"
#include "query/source.h"
#include "query/table_formats.h"
#include "query/tree.h"

#define USUAL_ROWS 20
#define USUAL_TREE_ROWS 40
#define KNOWN_FLAGS (PF_TABLE_SRCLINE | PF_TABLE_COLOR)

PF_DEFINE_CLEANUP(pf_table)

static struct pf_error *check_query(const struct pf_table_opts *opts,
				    const struct pf_profile *const *profiles, size_t count)
{
	if (opts->query > PF_QUERY_LINES || opts->sort > PF_SORT_TOTAL ||
	    (opts->flags & ~KNOWN_FLAGS))
		return pf_error_usage("the query needs a libperfflame newer than %s", pf_version());
	if (!count)
		return pf_error_usage("a table needs a profile");
	if (opts->query >= PF_QUERY_CALLERS && !opts->pattern)
		return pf_error_usage("callers, callees and lines need a pattern");
	for (size_t i = 0; i < count; i++) {
		const struct pf_profile *profile = profiles[i];
		if (profile->is_diff && count > 1)
			return pf_error_create("a diff cannot be shown beside other profiles");
		if (profile->is_diff && profile->is_absolute && !profile->before.total.weight)
			return pf_error_empty("--absolute: all the weights before are zero");
		if (count == 1 && !profile->now.total.weight && !profile->before.total.weight)
			return pf_error_empty("all the weights are zero");
	}
	return NULL;
}

static enum pf_grouping grouping_for(const struct pf_table_opts *opts)
{
	switch (opts->query) {
	case PF_QUERY_MODULES:
		return PF_BY_MODULE;
	case PF_QUERY_THREADS:
		return PF_BY_THREAD;
	case PF_QUERY_KINDS:
		return PF_BY_KIND;
	case PF_QUERY_LINES:
		return PF_BY_LINE;
	default:
		return opts->flags & PF_TABLE_SRCLINE ? PF_BY_LINE : PF_BY_FUNCTION;
	}
}

/* A name that was pasted, such as operator() or Outer$Inner.run, would mislead as a pattern. */
static bool match_pasted_name(const struct pf_groups *groups, const char *text, bool *wanted)
{
	bool found = false;
	if (!strpbrk(text, "$()[]{}*+?|^\\"))
		return false;
	for (uint32_t id = 1; id < groups->list.len; id++) {
		const struct pf_group *group = &groups->list.items[id];
		wanted[id] = group->is_used && pf_span_is(group->function, text);
		found |= wanted[id];
	}
	return found;
}

static struct pf_error *match_groups(const struct pf_groups *groups, const char *text, bool *wanted)
{
	PF_CLEANUP(pf_pattern_cleanup) struct pf_pattern *pattern = NULL;
	bool found = false;
	if (match_pasted_name(groups, text, wanted))
		return NULL;
	PF_TRY(pf_pattern_create(text, strlen(text), &pattern));
	for (uint32_t id = 1; id < groups->list.len; id++) {
		const struct pf_group *group = &groups->list.items[id];
		if (group->is_used)
			PF_TRY(pf_pattern_match(pattern, group->function, &wanted[id]));
		found |= wanted[id];
	}
	return found ? NULL : pf_error_empty("no function matches '%s'", text);
}

static struct pf_error *check_positions(const struct pf_groups *groups, const bool *wanted)
{
	const struct pf_group *example = NULL;
	for (uint32_t id = groups->list.len; --id;) {
		if (wanted[id] && groups->list.items[id].file)
			return NULL;
		example = wanted[id] ? &groups->list.items[id] : example;
	}
	if (!example || !*example->module)
		return pf_error_empty("the input has no source lines for these functions; "
				      "folded text has them if it is written with --srcline");
	return pf_error_empty("there are no source lines for %s in %s: compile it with -g, "
			      "or name the folder of its debug file with --debug-dir",
			      example->name.text, example->module);
}

/* Rises and falls each get half of the rows, and all that the other leaves. */
static bool choose_changes(struct pf_table *table, const bool *wanted, struct pf_ids *rises)
{
	PF_CLEANUP(pf_ids_deinit) struct pf_ids falls = { 0 };
	struct pf_criterion criterion = { PF_SCORE_RISE, table->order, .wanted = wanted };
	bool ok = pf_ranking_find(&table->groups, criterion, SIZE_MAX, rises);
	criterion.score = PF_SCORE_FALL;
	ok = ok && pf_ranking_find(&table->groups, criterion, SIZE_MAX, &falls);
	size_t all = rises->len + falls.len;
	rises->len = pf_min(rises->len, table->limit - pf_min(falls.len, table->limit / 2));
	table->rises = rises->len;
	for (size_t i = 0; ok && i < falls.len && rises->len < table->limit; i++)
		ok = pf_array_push(rises, falls.items[i]);
	table->left_out = all - rises->len;
	return ok;
}

/* The events take turns to name their heaviest, so that what stands out in any of them is shown. */
static bool choose_heaviest(struct pf_table *table, const bool *wanted, struct pf_ids *ret)
{
	const struct pf_groups *groups = &table->groups;
	size_t count = groups->series.len;
	PF_AUTO_FREE struct pf_ids *lists = calloc(count, sizeof(*lists));
	PF_AUTO_FREE bool *is_taken = calloc(groups->list.len, sizeof(*is_taken));
	struct pf_criterion criterion = { PF_SCORE_SHARE, table->order, .wanted = wanted };
	bool ok = lists && is_taken;
	for (; ok && criterion.series < count; criterion.series++)
		ok = pf_ranking_find(groups, criterion, table->limit, &lists[criterion.series]);
	for (size_t place = 0; ok && place < pf_min(table->limit, groups->list.len); place++) {
		for (size_t i = 0; ok && i < count && ret->len < table->limit; i++) {
			if (place >= lists[i].len || is_taken[lists[i].items[place]])
				continue;
			is_taken[lists[i].items[place]] = true;
			ok = pf_array_push(ret, lists[i].items[place]);
		}
	}
	for (size_t i = 0; lists && i < count; i++)
		pf_ids_deinit(&lists[i]);
	for (uint32_t id = 1; ok && id < groups->list.len; id++)
		table->left_out +=
			groups->list.items[id].is_used && (!wanted || wanted[id]) && !is_taken[id];
	criterion.series = 0;
	return ok && pf_ranking_sort(groups, criterion, ret);
}

static bool add_flat_rows(struct pf_table *table, const bool *wanted)
{
	PF_CLEANUP(pf_ids_deinit) struct pf_ids ids = { 0 };
	bool ok = table->groups.is_diff ? choose_changes(table, wanted, &ids) :
					  choose_heaviest(table, wanted, &ids);
	for (size_t i = 0; ok && i < ids.len; i++)
		ok = pf_table_add_row(table, (struct pf_row){ ids.items[i] },
				      pf_groups_cells(&table->groups, ids.items[i]));
	return ok;
}

static struct pf_error *add_rows(struct pf_table *table, struct pf_diag *diag)
{
	const struct pf_table_opts *opts = &table->opts;
	PF_AUTO_FREE bool *wanted = NULL;
	if (opts->pattern) {
		wanted = calloc(table->groups.list.len, sizeof(*wanted));
		PF_TRY(wanted ? match_groups(&table->groups, opts->pattern, wanted) :
				pf_error_nomem());
	}
	if (opts->query == PF_QUERY_LINES && wanted)
		PF_TRY(check_positions(&table->groups, wanted));
	if (opts->query == PF_QUERY_MODULES && !table->groups.has_modules)
		pf_diag_note(diag, "the input does not tell which modules its functions are in");
	if (pf_table_is_tree(table) && wanted)
		PF_TRY(pf_tree_add_rows(table, wanted));
	else if (!add_flat_rows(table, wanted))
		return pf_error_nomem();
	if (opts->query == PF_QUERY_LINES)
		PF_TRY(pf_source_add_texts(table, diag));
	return pf_diag_finish(diag, false);
}

struct pf_error *pf_table_create(const struct pf_profile *const *profiles, size_t count,
				 const struct pf_table_opts *opts, struct pf_table **ret)
{
	PF_CLEANUP(pf_table_cleanup) struct pf_table *table = calloc(1, sizeof(*table));
	if (!table)
		return pf_error_nomem();
	PF_TRY(pf_opts_copy(&table->opts, sizeof(table->opts), opts));
	opts = &table->opts;
	PF_TRY(check_query(opts, profiles, count));
	bool is_tree = pf_table_is_tree(table);
	bool by_total = opts->sort ? opts->sort == PF_SORT_TOTAL : is_tree;
	table->order = by_total ? PF_TOTAL : PF_SELF;
	table->limit = opts->limit ? opts->limit : is_tree ? USUAL_TREE_ROWS : USUAL_ROWS;
	PF_TRY(pf_groups_init(&table->groups, profiles, count, grouping_for(opts)));

	PF_CLEANUP(pf_diag_deinit) struct pf_diag diag;
	pf_diag_init(&diag, NULL, opts->log, opts->context);
	PF_TRY(add_rows(table, &diag));
	*ret = PF_TAKE(table);
	return NULL;
}

void pf_table_destroy(struct pf_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < table->rows.len; i++)
		free(table->rows.items[i].source);
	free(table->rows.items);
	free(table->cells.items);
	pf_groups_deinit(&table->groups);
	free(table);
}

size_t pf_table_rows(const struct pf_table *table)
{
	return table->rows.len;
}

const char *pf_table_name(const struct pf_table *table, size_t row)
{
	return pf_table_group(table, row)->name.text;
}

size_t pf_table_depth(const struct pf_table *table, size_t row)
{
	return table->rows.items[row].depth;
}

const char *pf_table_module(const struct pf_table *table, size_t row)
{
	return table->groups.by <= PF_BY_LINE ? pf_table_group(table, row)->module : "";
}

const char *pf_table_file(const struct pf_table *table, size_t row)
{
	return pf_table_group(table, row)->file ?: "";
}

uint32_t pf_table_line(const struct pf_table *table, size_t row)
{
	return pf_table_group(table, row)->line;
}

double pf_table_value(const struct pf_table *table, size_t row, size_t series, enum pf_value value)
{
	bool is_self = value == PF_VALUE_SELF || value == PF_VALUE_SELF_PERCENT;
	const struct pf_cell *cell = &pf_table_cells(table, row)[series];
	uint64_t weight = pf_cell_get(cell, is_self ? PF_SELF : PF_TOTAL).weight;
	if (value == PF_VALUE_SELF_PERCENT || value == PF_VALUE_TOTAL_PERCENT)
		return pf_groups_percent(&table->groups, series, weight);
	return pf_decimal_value(weight, table->groups.series.items[series].profile->decimals);
}

static struct pf_error *add_format(const struct pf_table *table, enum pf_table_format format,
				   struct pf_buf *text)
{
	if (format == PF_TABLE_TEXT)
		pf_table_add_text(table, text);
	else if (format == PF_TABLE_TSV)
		pf_table_add_tsv(table, text);
	else if (format == PF_TABLE_JSON)
		pf_table_add_json(table, text);
	else
		return pf_error_usage("the format needs a libperfflame newer than %s",
				      pf_version());
	return text->failed ? pf_error_nomem() : NULL;
}

struct pf_error *pf_table_to_string(const struct pf_table *table, enum pf_table_format format,
				    char **ret)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	PF_TRY(add_format(table, format, &text));
	*ret = pf_buf_take(&text);
	return NULL;
}

struct pf_error *pf_table_write(const struct pf_table *table, enum pf_table_format format,
				struct pf_output *out)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	PF_TRY(add_format(table, format, &text));
	pf_output_write(out, text.data, text.len);
	return NULL;
}
