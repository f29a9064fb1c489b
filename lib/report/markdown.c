/* Users' text goes only into code spans, where it can be no markup, link or mention. */
#include "report/markdown.h"

#include "base/text.h"
#include "export/amount.h"
#include "export/markup.h"

#define MOST_ROWS 10
#define MOST_SUMS 3
#define MOST_FUNCTIONS 5
#define MOST_TEXT 160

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
	PF_AUTO_BUF struct pf_buf weight = { 0 };
	add_code_cell(text, pf_span_of(entry->title));
	pf_buf_add_string(text, "| ");
	if (profile->unit)
		pf_amount_add_number(text, profile->now.total.count, 0);
	pf_buf_add_char(text, ' ');
	pf_report_add_weight(report, profile, profile->now.total.weight, &weight);
	text->failed |= weight.failed;
	add_code_cell(text, pf_span_of(pf_buf_text(&weight)));
	if (digest->top.len) {
		add_code_cell(text, digest->top.items[0].name);
		add_share_cell(text, profile,
			       digest->functions.by_name[digest->top.items[0].id].self);
	}
	pf_buf_add_string(text, digest->top.len ? "|\n" : "| | |\n");
}

static void add_failure(struct pf_markdown *markdown, const char *input, const char *error)
{
	if (markdown->failure_count++ >= MOST_ROWS)
		return;
	add_code_cell(&markdown->failures, pf_span_of(input));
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
	pf_amount_add_change(text, shift.after - shift.before);
	pf_buf_add_string(text, shift.noise == PF_NOISE_WITHIN ? " (noise) " : " ");
}

static void add_changes(struct pf_buf *text, const struct pf_changes *changes)
{
	pf_buf_add_string(text, changes->len ?
					"| Largest changes | Self | Change | Total | Change |\n"
					"|---|--:|--:|--:|--:|\n" :
					"No function's share has changed.\n");
	for (size_t i = 0; i < pf_min(changes->len, MOST_FUNCTIONS); i++) {
		add_code_cell(text, changes->items[i].name);
		add_shift_cell(text, changes->items[i].self);
		add_shift_cell(text, changes->items[i].total);
		pf_buf_add_string(text, "|\n");
	}
}

static void add_top(struct pf_buf *text, const struct pf_digest *digest)
{
	pf_buf_add_string(text, "| Top functions | Self | Total |\n|---|--:|--:|\n");
	for (size_t i = 0; i < pf_min(digest->top.len, MOST_FUNCTIONS); i++) {
		const struct pf_function *function =
			&digest->functions.by_name[digest->top.items[i].id];
		add_code_cell(text, digest->top.items[i].name);
		add_share_cell(text, digest->functions.profile, function->self);
		add_share_cell(text, digest->functions.profile, function->total);
		pf_buf_add_string(text, "|\n");
	}
}

static void add_sum(struct pf_buf *text, const struct pf_report_entry *entry)
{
	pf_buf_add_char(text, '\n');
	add_code(text, pf_span_of(entry->title));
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
		add_sum(&markdown->sums, entry);
	else if (!entry->summed && markdown->row_count++ < MOST_ROWS)
		add_row(&markdown->rows, report, entry);
	if (!entry->error && !entry->summed && entry->compare_error)
		add_failure(markdown, entry->title, entry->compare_error);
}

static void add_budgets(struct pf_buf *text, const struct pf_budgets *budgets)
{
	pf_buf_add_string(text, "\n| Budget | Result | Worst | In |\n|---|---|--:|---|\n");
	for (size_t i = 0; i < budgets->len; i++) {
		const struct pf_budget *budget = &budgets->items[i];
		pf_buf_printf(text, "| --%s ", pf_budget_option(budget));
		add_code(text, pf_span_of(budget->rule));
		pf_buf_printf(text, budget->exceeded ? " | **%s** | " : " | %s | ",
			      pf_budget_result(budget));
		if (budget->worst_input) {
			pf_budget_add_value(budget, budget->worst, text);
			pf_buf_add_char(text, ' ');
			add_code_cell(text, pf_span_of(budget->worst_input));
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

struct pf_error *pf_markdown_write(const struct pf_markdown *markdown,
				   const struct pf_report *report, const struct pf_outcome *outcome)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	pf_buf_printf(&text, "### Profile report: %s\n\n", pf_outcome_word(outcome));
	pf_outcome_describe(outcome, report, &text);
	pf_buf_add_char(&text, '.');
	if (report->baseline.input) {
		pf_buf_add_string(&text, " Baseline: ");
		add_code(&text, pf_span_of(report->baseline.input));
	}
	if (report->baseline.error) {
		pf_buf_add_string(&text, ": ");
		add_code(&text, pf_span_of(report->baseline.error));
	}
	pf_buf_add_char(&text, '\n');
	if (report->budgets.len)
		add_budgets(&text, &report->budgets);
	add_table(&text, "| Input | Error |\n|---|---|", &markdown->failures,
		  markdown->failure_count);
	add_table(&text, "| Input | Samples | Weight | Hottest | Self |\n|---|--:|--:|---|--:|",
		  &markdown->rows, markdown->row_count);
	pf_buf_add_string(&text, pf_buf_text(&markdown->sums));
	if (text.failed || markdown->sums.failed)
		return pf_error_nomem();

	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	PF_TRY(pf_outdir_open(&report->folder, PF_MARKDOWN_FILE, "", &out));
	pf_output_write(out, text.data, text.len);
	return pf_output_commit(out);
}
