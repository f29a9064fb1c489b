/* Users' text goes only into code spans, where it can be no markup, link or mention. */
#include "report/markdown.h"

#include "base/text.h"
#include "export/amount.h"
#include "export/markup.h"
#include "report/names.h"

#define MOST_ROWS 10
#define MOST_SUMS 3
#define MOST_FUNCTIONS 5
#define MOST_TEXT 400
#define NAME_ROOM 80

void pf_markdown_deinit(struct pf_markdown *markdown)
{
	pf_buf_deinit(&markdown->rows);
	pf_buf_deinit(&markdown->failures);
	pf_buf_deinit(&markdown->sums);
}

static size_t longest_run(const char *text, const char *byte)
{
	size_t longest = 0;
	for (; *text; text++)
		longest = pf_max(longest, strspn(text, byte));
	return longest;
}

/* A '|' would end the cell even in a code span, and renderers disagree on a '\' before that. */
static void add_code(struct pf_buf *text, struct pf_span name)
{
	PF_AUTO_BUF struct pf_buf clean = { 0 }, fence = { 0 };
	size_t len = pf_min(name.len, MOST_TEXT);
	while (len < name.len && len > MOST_TEXT - 3 && (name.text[len] & 0xc0) == 0x80)
		len--;
	pf_markup_add_clean(&clean, name.text, len);
	pf_buf_add_string(&clean, len < name.len ? "..." : len ? "" : " ");
	size_t ticks = longest_run(pf_buf_text(&clean), "`");
	for (size_t i = 0; i <= ticks; i++)
		pf_buf_add_char(&fence, '`');
	pf_buf_printf(text, "%s%s", pf_buf_text(&fence), ticks ? " " : "");
	for (const char *at = pf_buf_text(&clean); *at; at++) {
		if (*at == '|')
			pf_buf_add_char(text, '\\');
		pf_buf_add_char(text, *at);
		if (*at == '\\' && at[1] == '|')
			pf_buf_add_string(text, "x5c");
	}
	pf_buf_printf(text, "%s%s", ticks ? " " : "", pf_buf_text(&fence));
	text->failed |= clean.failed || fence.failed;
}

static void add_code_cell(struct pf_buf *text, struct pf_span name)
{
	pf_buf_add_string(text, "| ");
	add_code(text, name);
	pf_buf_add_char(text, ' ');
}

static void add_name_cell(struct pf_buf *text, const struct pf_report_names *names, size_t row)
{
	add_code_cell(text, pf_span_of(pf_report_name(names, row)));
	text->failed |= names->failed;
}

static void add_path_cell(struct pf_buf *text, const char *path)
{
	PF_CLEANUP(pf_report_names_deinit) struct pf_report_names names = { 0 };
	pf_report_names_of_path(&names, path, NAME_ROOM);
	add_name_cell(text, &names, 0);
}

static void add_weight(struct pf_buf *text, const struct pf_report *report,
		       const struct pf_profile *profile)
{
	PF_AUTO_BUF struct pf_buf weight = { 0 };
	pf_report_add_weight(report, profile, profile->now.total.weight, &weight);
	add_code(text, pf_span_of(pf_buf_text(&weight)));
	text->failed |= weight.failed;
}

/* With a baseline: "`1 s` → `2 s` (+100.00%)". */
static void add_totals(struct pf_buf *text, const struct pf_report *report,
		       const struct pf_report_entry *entry)
{
	if (entry->is_compared) {
		add_weight(text, report, report->baseline.profile);
		pf_buf_add_string(text, " \u2192 ");
	}
	add_weight(text, report, entry->profile);
	if (!pf_entry_has_growth(entry, report))
		return;
	pf_buf_add_string(text, " (");
	pf_amount_add_change(text, entry->growth);
	pf_buf_add_char(text, ')');
}

static void add_change(struct pf_buf *text, struct pf_shift shift)
{
	pf_amount_add_change(text, shift.change);
	pf_buf_add_string(text, shift.noise == PF_NOISE_WITHIN ? " (noise) " : " ");
}

static void add_largest_rise(struct pf_buf *text, const struct pf_changes *changes)
{
	PF_CLEANUP(pf_report_names_deinit) struct pf_report_names names = { 0 };
	if (!changes->largest_rise) {
		pf_buf_add_string(text, "| ");
		return;
	}
	pf_report_names_of_changes(&names, changes, NAME_ROOM);
	add_name_cell(text, &names, changes->largest_rise - changes->list.items);
	add_change(text, changes->largest_rise->self);
}

static void add_share_cell(struct pf_buf *text, const struct pf_profile *profile, uint64_t weight)
{
	pf_buf_add_string(text, "| ");
	pf_amount_add_percent(text, pf_percent(weight, profile->now.total.weight));
	pf_buf_add_char(text, ' ');
}

static void add_row(struct pf_buf *text, const struct pf_report *report,
		    const struct pf_report_entry *entry)
{
	const struct pf_profile *profile = entry->profile;
	const struct pf_digest *digest = &entry->digest;
	PF_CLEANUP(pf_report_names_deinit) struct pf_report_names names = { 0 };
	add_code_cell(text, pf_span_of(entry->brief_title));
	pf_buf_add_string(text, "| ");
	if (profile->unit)
		pf_amount_add_number(text, profile->now.total.count, 0);
	pf_buf_add_string(text, " | ");
	add_totals(text, report, entry);
	pf_buf_add_string(text, digest->top.len ? " " : " | | ");
	if (digest->top.len) {
		pf_report_names_of_top(&names, digest, NAME_ROOM);
		add_name_cell(text, &names, 0);
		add_share_cell(text, profile, pf_digest_cell(digest, 0)->self.weight);
	}
	if (report->baseline.profile)
		add_largest_rise(text, &entry->changes);
	pf_buf_add_string(text, "|\n");
}

static void add_failure(struct pf_markdown *markdown, const char *input, const char *error)
{
	if (markdown->failure_count++ >= MOST_ROWS)
		return;
	add_path_cell(&markdown->failures, input);
	add_code_cell(&markdown->failures, pf_span_of(error));
	pf_buf_add_string(&markdown->failures, "|\n");
}

static void add_shift_cell(struct pf_buf *text, struct pf_shift shift)
{
	pf_buf_add_string(text, "| ");
	pf_amount_add_percent(text, shift.before);
	pf_buf_add_string(text, " \u2192 ");
	pf_amount_add_percent(text, shift.after);
	pf_buf_add_string(text, " | ");
	add_change(text, shift);
}

static void add_changes(struct pf_buf *text, const struct pf_changes *changes)
{
	PF_CLEANUP(pf_report_names_deinit) struct pf_report_names names = { 0 };
	pf_report_names_of_changes(&names, changes, NAME_ROOM);
	pf_buf_add_string(text, changes->list.len ?
					"| Largest changes | Self | Change | Total | Change |\n"
					"|---|--:|--:|--:|--:|\n" :
					"No function's share has changed.\n");
	for (size_t i = 0; i < changes->list.len; i++) {
		const struct pf_change *change = &changes->list.items[i];
		if (i >= MOST_FUNCTIONS && change != changes->largest_rise &&
		    change != changes->largest_fall)
			continue;
		add_name_cell(text, &names, i);
		add_shift_cell(text, change->self);
		add_shift_cell(text, change->total);
		pf_buf_add_string(text, "|\n");
	}
}

static void add_top(struct pf_buf *text, const struct pf_digest *digest)
{
	PF_CLEANUP(pf_report_names_deinit) struct pf_report_names names = { 0 };
	pf_report_names_of_top(&names, digest, NAME_ROOM);
	pf_buf_add_string(text, "| Top functions | Self | Total |\n|---|--:|--:|\n");
	for (size_t i = 0; i < pf_min(digest->top.len, MOST_FUNCTIONS); i++) {
		add_name_cell(text, &names, i);
		add_share_cell(text, digest->profile, pf_digest_cell(digest, i)->self.weight);
		add_share_cell(text, digest->profile, pf_digest_cell(digest, i)->total.weight);
		pf_buf_add_string(text, "|\n");
	}
}

static void add_sum(struct pf_buf *text, const struct pf_report *report,
		    const struct pf_report_entry *entry)
{
	pf_buf_add_char(text, '\n');
	add_code(text, pf_span_of(entry->title));
	pf_buf_add_string(text, ": ");
	add_totals(text, report, entry);
	pf_buf_add_string(text, "\n\n");
	if (entry->is_compared)
		add_changes(text, &entry->changes);
	else
		add_top(text, &entry->digest);
}

void pf_markdown_add(struct pf_markdown *markdown, const struct pf_report *report,
		     const struct pf_report_entry *entry)
{
	if (entry->error)
		add_failure(markdown, entry->title, entry->error);
	else if (entry->summed && markdown->sum_count++ < MOST_SUMS)
		add_sum(&markdown->sums, report, entry);
	else if (!entry->summed && markdown->row_count++ < MOST_ROWS)
		add_row(&markdown->rows, report, entry);
}

static void add_budgets(struct pf_buf *text, const struct pf_budgets *budgets)
{
	pf_buf_add_string(text, "\n| Budget | Result | Worst | In |\n|---|---|--:|---|\n");
	for (size_t i = 0; i < budgets->len; i++) {
		const struct pf_budget *budget = &budgets->items[i];
		pf_buf_printf(text, "| --%s ", pf_budget_option(budget));
		add_code(text, pf_span_of(budget->rule));
		pf_buf_printf(text, budget->exceeded ? " | **%s**" : " | %s",
			      pf_budget_result(budget));
		if (budget->obstacle) {
			pf_buf_add_string(text, budget->exceeded ? "; also, " : ": ");
			add_code(text, pf_span_of(budget->obstacle));
		}
		pf_buf_add_string(text, " | ");
		if (budget->worst_input) {
			pf_budget_add_value(budget, budget->worst, text);
			pf_buf_add_char(text, ' ');
			add_path_cell(text, budget->worst_input);
		}
		pf_buf_add_string(text, budget->worst_input ? "|\n" : "| |\n");
	}
}

static void add_table(struct pf_buf *text, const char *head, const struct pf_buf *rows,
		      size_t count)
{
	if (count)
		pf_buf_printf(text, "\n%s\n%s", head, pf_buf_text(rows));
	if (count > MOST_ROWS)
		pf_buf_printf(text, "\n%zu more are in " PF_PAGE_FILE ".\n", count - MOST_ROWS);
	text->failed |= rows->failed;
}

static void add_caveats(struct pf_buf *text, const struct pf_caveats *caveats)
{
	PF_AUTO_BUF struct pf_buf rows = { 0 };
	for (size_t i = 0; i < pf_min(caveats->list.len, MOST_ROWS); i++) {
		const struct pf_caveat *caveat = &caveats->list.items[i];
		pf_buf_printf(&rows, caveat->kind == PF_CAVEAT_DAMAGED ? "| **%s** " : "| %s ",
			      pf_caveat_word(caveat->kind));
		add_path_cell(&rows, caveat->input);
		pf_buf_add_string(&rows, caveat->is_baseline ? "(baseline) " : "");
		add_code_cell(&rows, pf_span_of(caveat->message));
		pf_buf_add_string(&rows, "|\n");
	}
	add_table(text, "| Caveat | In | Why |\n|---|---|---|", &rows, caveats->list.len);
}

static void add_verdict(struct pf_buf *text, const struct pf_report *report,
			const struct pf_outcome *outcome)
{
	PF_AUTO_BUF struct pf_buf damage = { 0 }, filters = { 0 };
	pf_caveats_add_damage(&outcome->caveats, &damage);
	pf_report_add_filters(report, &filters);
	pf_buf_printf(text, "### Profile report: %s%s%s\n\n", pf_outcome_word(outcome),
		      damage.len ? ", with " : "", pf_buf_text(&damage));
	pf_outcome_describe(outcome, report, text);
	pf_buf_add_char(text, '.');
	if (report->baseline.input) {
		pf_buf_add_string(text, " Baseline: ");
		add_code(text, pf_span_of(report->baseline.input));
		pf_buf_add_string(text, report->baseline.error ? ": " : ", ");
		if (report->baseline.error)
			add_code(text, pf_span_of(report->baseline.error));
		else
			add_weight(text, report, report->baseline.profile);
		pf_buf_add_string(text, report->is_absolute ? ". " PF_ABSOLUTE_NOTE : ".");
	}
	if (filters.len) {
		pf_buf_add_string(text, " Filters: ");
		add_code(text, pf_span_of(pf_buf_text(&filters)));
	}
	pf_buf_add_char(text, '\n');
	text->failed |= damage.failed || filters.failed;
}

struct pf_error *pf_markdown_write(const struct pf_markdown *markdown,
				   const struct pf_report *report, const struct pf_outcome *outcome)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	add_verdict(&text, report, outcome);
	add_caveats(&text, &outcome->caveats);
	if (report->budgets.len)
		add_budgets(&text, &report->budgets);
	add_table(&text, "| Input | Error |\n|---|---|", &markdown->failures,
		  markdown->failure_count);
	add_table(&text,
		  report->baseline.profile ?
			  "| Input | Samples | Weight | Hottest | Self | Largest rise |\n"
			  "|---|--:|--:|---|--:|---|" :
			  "| Input | Samples | Weight | Hottest | Self |\n|---|--:|--:|---|--:|",
		  &markdown->rows, markdown->row_count);
	pf_buf_add_string(&text, pf_buf_text(&markdown->sums));
	if (text.failed || markdown->sums.failed)
		return pf_error_nomem();

	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	PF_TRY(pf_outdir_open(&report->folder, PF_MARKDOWN_FILE, "", &out));
	pf_output_write(out, text.data, text.len);
	return pf_output_commit(out);
}
