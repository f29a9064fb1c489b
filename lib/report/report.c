/*
 * A report from start to end. Inputs are read, drawn and rendered on many threads; what they have
 * to say, and their part in the sums and summaries, is taken in the order of the arguments.
 */
#include "base/opts.h"
#include "report/card.h"
#include "report/function_index.h"
#include "report/json.h"
#include "report/load.h"
#include "report/markdown.h"
#include "report/names.h"
#include "report/ordered_work.h"
#include "report/overview.h"
#include "report/page.h"
#include "report/unit_sums.h"
#include "symbols/binary.h"

/* A binary stays indexed for at least this many inputs after the last one that needed it. */
#define BINARY_PATIENCE 16
#define TITLE_ROOM 48

struct run {
	struct pf_report report;
	struct pf_reader_opts reader;
	unsigned int jobs;
	struct pf_diag diag;
	struct pf_binary_cache *cache;
	struct pf_inputs baseline_inputs;
	struct pf_report_names brief_titles;
	const char **stems, *sum_stem;
	struct pf_unit_sums sums;
	struct pf_json json;
	struct pf_page page;
	struct pf_markdown markdown;
	struct pf_function_index index;
	struct pf_outcome outcome;
};

/* An entry as the summaries show it. */
struct rendering {
	struct pf_buf json, row, card;
};

/* An input that waits for its turn. */
struct result {
	struct pf_report_entry entry;
	struct rendering rendering;
	struct pf_buf messages; /* Each is a level, a text and a NUL. */
};

static void run_deinit(struct run *run)
{
	struct pf_report *report = &run->report;
	pf_caveats_deinit(&run->outcome.caveats);
	pf_function_index_deinit(&run->index);
	pf_markdown_deinit(&run->markdown);
	pf_page_deinit(&run->page);
	pf_json_deinit(&run->json);
	pf_unit_sums_deinit(&run->sums);
	free(run->stems);
	pf_report_names_deinit(&run->brief_titles);
	pf_inputs_deinit(&run->baseline_inputs);
	pf_binary_cache_destroy(run->cache);
	pf_diag_deinit(&run->diag);
	pf_budgets_deinit(&report->budgets);
	pf_digest_deinit(&report->baseline.digest);
	pf_profile_destroy(report->baseline.profile);
	free(report->baseline.error);
	pf_inputs_deinit(&report->inputs);
	pf_outdir_deinit(&report->folder);
}

static void rendering_deinit(struct rendering *rendering)
{
	pf_buf_deinit(&rendering->json);
	pf_buf_deinit(&rendering->row);
	pf_buf_deinit(&rendering->card);
}

static void release_result(void *pointer)
{
	struct result *result = pointer;
	if (!result)
		return;
	pf_entry_deinit(&result->entry);
	rendering_deinit(&result->rendering);
	pf_buf_deinit(&result->messages);
	free(result);
}

static void hold_message(void *context, enum pf_log_level level, const char *message)
{
	pf_buf_add_char(context, (char)level);
	pf_buf_add(context, message, strlen(message) + 1);
}

static void log_messages(const struct run *run, const struct pf_buf *messages)
{
	for (size_t at = 0; at < messages->len && run->reader.log;
	     at += strlen(messages->data + at + 1) + 2)
		run->reader.log(run->reader.context, messages->data[at], messages->data + at + 1);
}

/* With @saved, the input is also saved if it can be. */
static struct pf_error *read_input(const struct run *run, const struct pf_input *input,
				   const struct pf_reader_opts *opts, struct pf_profile **ret,
				   struct pf_saved **saved)
{
	struct pf_load load = { input->path, opts, run->cache };
	if (input->failure)
		return pf_error_create("%s: %s", input->path, pf_error_message(input->failure));
	PF_TRY(saved ? pf_load_and_save(&load, ret, saved) : pf_load_profile(&load, ret));
	if (!run->report.opts.stats || !opts->log)
		return NULL;
	PF_AUTO_FREE char *stats = NULL;
	PF_TRY(pf_profile_stats(*ret, &stats));
	PF_AUTO_FREE char *note = pf_string_format("statistics of %s\n%.*s", input->path,
						   (int)strlen(stats) - 1, stats);
	if (!note)
		return pf_error_nomem();
	opts->log(opts->context, PF_LOG_NOTE, note);
	return NULL;
}

/* Call it once the entry's other files are written. *@saved is NULL for folded text. */
static struct pf_error *write_saved(const struct pf_report *report, struct pf_report_entry *entry,
				    struct pf_saved **saved)
{
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	if (!*saved && !entry->profile->unit && !entry->profile->is_diff) {
		PF_AUTO_FREE char *copy = pf_string_format("%s/%s" PF_FOLDED_SUFFIX,
							   report->folder.path, entry->stem);
		PF_TRY(copy ? pf_load_text(entry->title, copy, saved) : pf_error_nomem());
	}
	if (!*saved)
		return NULL;
	entry->is_saved = true;
	PF_TRY(pf_outdir_open(&report->folder, entry->stem, PF_SAVED_SUFFIX, &out));
	PF_TRY(pf_saved_write(*saved, out));
	return pf_output_commit(out);
}

static struct pf_error *render(const struct pf_report *report, const struct pf_report_entry *entry,
			       struct rendering *ret)
{
	pf_json_render(report, entry, &ret->json);
	if (!entry->summed || entry->error)
		pf_overview_add_row(&ret->row, report, entry);
	pf_html_add_card(&ret->card, report, entry);
	return ret->json.failed || ret->row.failed || ret->card.failed ? pf_error_nomem() : NULL;
}

static struct pf_error *work_on_input(void *context, size_t index, void **ret)
{
	const struct run *run = context;
	const struct pf_inputs *inputs = &run->report.inputs;
	struct result *result = *ret = calloc(1, sizeof(*result));
	if (!result)
		return pf_error_nomem();
	struct pf_report_entry *entry = &result->entry;
	entry->title = inputs->items[index].path;
	entry->brief_title = pf_report_name(&run->brief_titles, index);
	entry->stem = run->stems[index];

	struct pf_reader_opts opts = run->reader;
	opts.jobs = pf_max(run->jobs / inputs->len, 1);
	opts.flags |= PF_READ_KEEP_SAMPLES;
	opts.log = hold_message;
	opts.context = &result->messages;
	opts.progress = NULL;
	PF_CLEANUP(pf_saved_cleanup) struct pf_saved *saved = NULL;
	PF_TRY(pf_error_keep(read_input(run, &inputs->items[index], &opts, &entry->profile, &saved),
			     entry->title, &entry->error));
	PF_TRY(pf_entry_complete(entry, &run->report));
	if (!entry->error)
		PF_TRY(write_saved(&run->report, entry, &saved));
	PF_TRY(render(&run->report, entry, &result->rendering));
	return result->messages.failed ? pf_error_nomem() : NULL;
}

static struct pf_error *list_entry(struct run *run, const struct pf_report_entry *entry,
				   const struct rendering *rendering)
{
	if (entry->error) {
		pf_diag_warn(&run->diag, "%s: %s", entry->title, entry->error);
		run->outcome.verdict = PF_VERDICT_BAD_INPUT;
	}
	pf_json_add(&run->json, &rendering->json);
	pf_markdown_add(&run->markdown, &run->report, entry);
	PF_TRY(pf_page_add(&run->page, &run->report, entry->error ? PF_PAGE_FAILURES : PF_PAGE_ROWS,
			   &rendering->row));
	return pf_page_add(&run->page, &run->report, entry->summed ? PF_PAGE_SUMS : PF_PAGE_CARDS,
			   &rendering->card);
}

/* A budget that cannot be checked must not pass for one that holds. */
static void record_checks(struct run *run, const struct pf_report_entry *entry)
{
	const char *baseline_error = run->report.baseline.error;
	for (size_t i = 0; i < run->report.budgets.len; i++) {
		struct pf_budget *budget = &run->report.budgets.items[i];
		if (!entry->error && entry->checks[i].known) {
			pf_budget_record(budget, &entry->checks[i], entry->title, entry->stem,
					 &run->diag);
			continue;
		}
		run->outcome.verdict = PF_VERDICT_BAD_INPUT;
		budget->matched |= !entry->error && entry->checks[i].matched;
		if (budget->is_growth && baseline_error)
			pf_budget_obstruct(budget, &run->diag, "the baseline is unreadable: %s",
					   baseline_error);
		else
			pf_budget_obstruct(budget, &run->diag, "%s: %s", entry->title,
					   entry->error ? entry->error : entry->compare_error);
	}
}

static void record_caveats(struct run *run, const struct pf_report_entry *entry)
{
	struct pf_caveats *caveats = &run->outcome.caveats;
	struct pf_caveat about = { PF_CAVEAT_COMPARISON, entry->title };
	pf_caveats_find(caveats, about, entry->profile);
	if (entry->compare_error) {
		pf_diag_warn(&run->diag, "%s: not compared with the baseline: %s", entry->title,
			     entry->compare_error);
		pf_caveats_add(caveats, about, "not compared with the baseline: %s",
			       entry->compare_error);
	}
	const struct pf_profile *baseline = run->report.baseline.profile;
	if (entry->is_compared && run->report.is_absolute &&
	    !entry->profile->unit != !baseline->unit)
		pf_caveats_add(caveats, about,
			       "folded text has no unit, so --absolute takes its weights for %s",
			       pf_profile_unit(baseline->unit ? baseline : entry->profile));
}

/* Adds the weights of an input, or with NULL of the baseline, to the page. */
static struct pf_error *index_functions(struct run *run, const struct pf_report_entry *entry)
{
	PF_AUTO_BUF struct pf_buf html = { 0 };
	if (entry)
		pf_function_index_add_input(&run->index, &run->report, entry, &html);
	else
		pf_function_index_add_baseline(&run->index, &run->report, &html);
	return pf_page_add(&run->page, &run->report, PF_PAGE_INDEX, &html);
}

static struct pf_error *take_input(void *context, void *pointer)
{
	struct run *run = context;
	const struct result *result = pointer;
	log_messages(run, &result->messages);
	PF_TRY(list_entry(run, &result->entry, &result->rendering));
	if (result->entry.error) {
		run->outcome.failed++;
	} else {
		record_caveats(run, &result->entry);
		PF_TRY(index_functions(run, &result->entry));
		PF_TRY(pf_unit_sums_add(&run->sums, &result->entry));
	}
	record_checks(run, &result->entry);
	pf_binary_cache_age(run->cache, PF_ORDERED_WORK_AHEAD * run->jobs + BINARY_PATIENCE);
	pf_diag_progress(&run->diag, ++run->outcome.inputs, run->report.inputs.len);
	return NULL;
}

/* A folder of inputs stands for their sum. */
static struct pf_error *read_baseline(struct run *run)
{
	struct pf_baseline *baseline = &run->report.baseline;
	struct pf_reader_opts opts = run->reader;
	PF_CLEANUP(pf_profile_cleanup) struct pf_profile *sum = NULL;
	struct pf_caveat about = { PF_CAVEAT_COMPARISON, .is_baseline = true };
	opts.progress = NULL;
	PF_TRY(pf_profile_create(&sum));
	for (size_t i = 0; i < run->baseline_inputs.len; i++) {
		PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = NULL;
		PF_TRY(read_input(run, &run->baseline_inputs.items[i], &opts, &profile, NULL));
		PF_TRY(pf_profile_merge(sum, profile));
		about.input = run->baseline_inputs.items[i].path;
		pf_caveats_find(&run->outcome.caveats, about, profile);
		pf_binary_cache_age(run->cache, BINARY_PATIENCE);
	}
	if (!sum->now.total.weight)
		return pf_error_empty("all its weights are zero");
	PF_TRY(pf_budgets_set_baseline(&run->report.budgets, sum));
	PF_TRY(pf_digest_init(&baseline->digest, sum));
	baseline->profile = PF_TAKE(sum);
	about.input = baseline->input;
	if (run->report.is_absolute && run->baseline_inputs.len > 1)
		pf_caveats_add(&run->outcome.caveats, about,
			       "it is the sum of %zu inputs, and --absolute holds each input "
			       "against all of that",
			       run->baseline_inputs.len);
	return NULL;
}

static struct pf_error *take_options(struct run *run, const struct pf_report_opts *theirs)
{
	struct pf_report_opts *opts = &run->report.opts;
	PF_TRY(pf_opts_copy(opts, sizeof(*opts), theirs));
	PF_TRY(pf_opts_copy(&run->reader, sizeof(run->reader), opts->reader));
	run->jobs = pf_opts_jobs(run->reader.jobs);
	run->diag.log = run->reader.log;
	run->diag.progress = run->reader.progress;
	run->diag.context = run->reader.context;
	run->report.baseline.input = opts->baseline;
	run->report.filter = run->reader.filter;
	run->report.has_positions = run->reader.flags & (PF_READ_SRCLINE | PF_READ_CONTEXT);
	run->report.is_absolute = run->reader.flags & PF_READ_ABSOLUTE;
	run->report.budgets.is_absolute = run->report.is_absolute;
	if (!run->report.folder.path || !*run->report.folder.path)
		return pf_error_usage("a report needs a folder to be written to");
	if (opts->annotate > PF_ANNOTATE_NONE)
		return pf_error_usage("these suffixes need a newer libperfflame");
	if (opts->fail_if_grew && *opts->fail_if_grew && !opts->baseline)
		return pf_error_usage("--fail-if-grew needs --baseline");
	PF_TRY(pf_budgets_add(&run->report.budgets, opts->fail_if, false));
	return pf_budgets_add(&run->report.budgets, opts->fail_if_grew, true);
}

static struct pf_error *find_inputs(struct run *run, const char *const *arguments)
{
	struct pf_report *report = &run->report;
	const char *dir = report->folder.path, *baseline = report->baseline.input;
	size_t from_stdin = baseline && strcmp(baseline, "-") == 0;
	for (; arguments && *arguments; arguments++) {
		from_stdin += strcmp(*arguments, "-") == 0;
		PF_TRY(pf_inputs_add(&report->inputs, *arguments, dir, &run->diag));
	}
	if (!report->inputs.len)
		return pf_error_usage("a report needs an input");
	if (from_stdin > 1)
		return pf_error_usage("standard input can be read only once");
	if (baseline)
		PF_TRY(pf_inputs_add(&run->baseline_inputs, baseline, dir, &run->diag));
	PF_TRY(pf_outdir_guard(&report->folder, &report->inputs));
	PF_TRY(pf_outdir_guard(&report->folder, &run->baseline_inputs));

	run->sum_stem = pf_outdir_claim(&report->folder, PF_SUM_STEM);
	run->stems = calloc(report->inputs.len, sizeof(*run->stems));
	pf_report_names_of_inputs(&run->brief_titles, &report->inputs, TITLE_ROOM);
	if (!run->sum_stem || !run->stems || run->brief_titles.failed)
		return pf_error_nomem();
	return pf_outdir_claim_all(&report->folder, &report->inputs, run->stems);
}

static struct pf_error *list_inputs(struct run *run)
{
	struct pf_baseline *baseline = &run->report.baseline;
	PF_TRY(pf_binary_cache_create(&run->cache));
	if (baseline->input)
		PF_TRY(pf_error_keep(read_baseline(run), baseline->input, &baseline->error));
	if (baseline->error) {
		pf_diag_warn(&run->diag, "baseline %s: %s", baseline->input, baseline->error);
		run->outcome.verdict = PF_VERDICT_BAD_INPUT;
	}
	if (baseline->profile)
		PF_TRY(index_functions(run, NULL));
	struct pf_ordered_work pipeline = { run->report.inputs.len, run->jobs,	run,
					    work_on_input,	    take_input, release_result };
	PF_TRY(pf_ordered_work_run(&pipeline));
	pf_binary_cache_destroy(PF_TAKE(run->cache));
	PF_AUTO_BUF struct pf_buf names = { 0 };
	pf_function_index_add_names(&run->index, &names);
	return pf_page_add(&run->page, &run->report, PF_PAGE_INDEX, &names);
}

static struct pf_error *list_sums(struct run *run)
{
	PF_TRY(pf_unit_sums_name(&run->sums, &run->report.folder, run->sum_stem));
	pf_json_begin_sums(&run->json);
	for (size_t i = 0; i < run->sums.len; i++) {
		PF_CLEANUP(rendering_deinit) struct rendering rendering = { 0 };
		PF_TRY(pf_entry_complete(&run->sums.items[i].entry, &run->report));
		PF_TRY(render(&run->report, &run->sums.items[i].entry, &rendering));
		PF_TRY(list_entry(run, &run->sums.items[i].entry, &rendering));
	}
	return NULL;
}

static void judge(struct run *run)
{
	for (size_t i = 0; i < run->report.budgets.len; i++) {
		const struct pf_budget *budget = &run->report.budgets.items[i];
		run->outcome.exceeded += budget->exceeded != 0;
		if (!budget->matched && run->sums.len)
			pf_diag_warn(&run->diag, "--%s '%s': the pattern matches no frame",
				     pf_budget_option(budget), budget->rule);
	}
	if (run->outcome.exceeded && run->outcome.verdict == PF_VERDICT_PASSED)
		run->outcome.verdict = PF_VERDICT_OVER_BUDGET;
	pf_caveats_sort(&run->outcome.caveats);
	if (run->outcome.caveats.failed)
		pf_diag_nomem(&run->diag);
}

static struct pf_error *write_all(struct run *run)
{
	PF_TRY(pf_outdir_make(&run->report.folder));
	PF_TRY(pf_json_init(&run->json, &run->report));
	PF_TRY(list_inputs(run));
	PF_TRY(list_sums(run));
	judge(run);
	PF_TRY(pf_diag_finish(&run->diag, false));
	PF_TRY(pf_page_write(&run->page, &run->report, &run->outcome));
	PF_TRY(pf_markdown_write(&run->markdown, &run->report, &run->outcome));
	return pf_json_finish(&run->json, &run->report, &run->outcome);
}

struct pf_error *pf_report_write(const char *dir, const char *const *inputs,
				 const struct pf_report_opts *opts, enum pf_verdict *ret)
{
	PF_CLEANUP(run_deinit) struct run run = { .report.folder.path = dir };
	pf_diag_init(&run.diag, NULL, NULL, NULL);
	PF_TRY(take_options(&run, opts));
	PF_TRY(find_inputs(&run, inputs));
	/* Before, in case the run is killed; after, in case it wrote only some of the summaries. */
	PF_TRY(pf_outdir_withdraw(&run.report.folder));
	struct pf_error *err = write_all(&run);
	if (err)
		pf_error_destroy(pf_outdir_withdraw(&run.report.folder));
	else
		*ret = run.outcome.verdict;
	return err;
}
