/* From a profile to its digest, its comparison, its budgets and its graphs. */
#include "report/entry.h"

#include "base/text.h"
#include "export/amount.h"

PF_DEFINE_CLEANUP(pf_style)

void pf_entry_deinit(struct pf_report_entry *entry)
{
	pf_digest_deinit(&entry->digest);
	pf_profile_destroy(entry->profile);
	free(entry->error);
	free(entry->checks);
	pf_changes_deinit(&entry->changes);
	free(entry->compare_error);
}

struct pf_error *pf_error_keep(struct pf_error *err, const char *input, char **text)
{
	if (!err || pf_error_is_usage(err))
		return err;
	const char *message = pf_error_message(err);
	if (pf_string_starts(message, input) && pf_string_starts(message + strlen(input), ": "))
		message += strlen(input) + strlen(": ");
	*text = strdup(message);
	pf_error_destroy(err);
	return *text ? NULL : pf_error_nomem();
}

const char *pf_report_unit(const struct pf_report *report, const struct pf_profile *profile)
{
	return profile->unit ? pf_profile_unit(profile) : report->opts.count_name;
}

void pf_report_add_weight(const struct pf_report *report, const struct pf_profile *profile,
			  uint64_t weight, struct pf_buf *text)
{
	struct pf_measure measure =
		pf_measure_make(profile, profile->unit ? NULL : report->opts.count_name, 1);
	if (pf_report_unit(report, profile))
		pf_amount_add_weight(text, &measure, weight);
	else
		pf_amount_add_number(text, weight, profile->decimals);
}

bool pf_entry_has_growth(const struct pf_report_entry *entry, const struct pf_report *report)
{
	return entry->is_compared &&
	       (report->is_absolute || !entry->profile->unit == !report->baseline.profile->unit);
}

static struct pf_error *write_graph(const struct pf_report *report,
				    const struct pf_report_entry *entry,
				    const struct pf_profile *profile, const char *title,
				    const char *suffix)
{
	PF_CLEANUP(pf_style_cleanup) struct pf_style *style = NULL;
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	PF_TRY(pf_style_create(&style));
	PF_TRY(pf_style_set(style, "title", title));
	if (report->opts.count_name && !profile->unit)
		PF_TRY(pf_style_set(style, "countname", report->opts.count_name));
	PF_TRY(pf_outdir_open(&report->folder, entry->stem, suffix, &out));
	PF_TRY(pf_profile_write_svg(profile, style, out));
	return pf_output_commit(out);
}

static struct pf_error *write_folded(const struct pf_report *report,
				     const struct pf_report_entry *entry)
{
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	PF_TRY(pf_outdir_open(&report->folder, entry->stem, PF_FOLDED_SUFFIX, &out));
	PF_TRY(pf_profile_write_folded(entry->profile, report->opts.annotate, out));
	return pf_output_commit(out);
}

static struct pf_error *copy_files(const struct pf_report *report,
				   const struct pf_report_entry *entry)
{
	static const char *const suffixes[] = { PF_FOLDED_SUFFIX, PF_SVG_SUFFIX, PF_DIFF_SUFFIX };
	for (size_t i = 0; i < PF_ARRAY_SIZE(suffixes) - !entry->is_compared; i++)
		PF_TRY(pf_outdir_copy(&report->folder, entry->only_input, entry->stem,
				      suffixes[i]));
	return NULL;
}

/* Comparing changes a profile, and the sum still needs this one, so *@diff is a copy. */
static struct pf_error *compare(struct pf_report_entry *entry, const struct pf_baseline *baseline,
				struct pf_profile **diff)
{
	PF_TRY(pf_profile_create(diff));
	PF_TRY(pf_profile_merge(*diff, entry->profile));
	struct pf_error *err = pf_profile_compare(*diff, baseline->profile);
	if (err)
		return pf_error_is_nomem(err) ? err : pf_error_keep(err, "", &entry->compare_error);
	entry->is_compared = true;
	entry->growth = pf_percent((*diff)->now.total.weight, (*diff)->before.total.weight) - 100;
	return pf_changes_init(&entry->changes, *diff);
}

static struct pf_error *check_budgets(struct pf_report_entry *entry,
				      const struct pf_budgets *budgets)
{
	entry->checks = calloc(budgets->len + 1, sizeof(*entry->checks));
	if (!entry->checks)
		return pf_error_nomem();
	for (size_t i = 0; i < budgets->len; i++)
		PF_TRY(pf_budget_check(&budgets->items[i], entry->profile, entry->is_compared,
				       &entry->checks[i]));
	return NULL;
}

struct pf_error *pf_entry_complete(struct pf_report_entry *entry, const struct pf_report *report)
{
	PF_CLEANUP(pf_profile_cleanup) struct pf_profile *diff = NULL;
	if (!entry->error && !entry->profile->now.total.weight)
		PF_TRY(pf_error_keep(pf_error_empty("all its weights are zero"), "",
				     &entry->error));
	if (entry->error)
		return NULL;
	PF_TRY(pf_digest_init(&entry->digest, entry->profile));
	if (report->baseline.profile)
		PF_TRY(compare(entry, &report->baseline, &diff));
	PF_TRY(pf_error_keep(check_budgets(entry, &report->budgets), "", &entry->error));
	if (entry->error)
		return NULL;

	if (entry->only_input)
		return copy_files(report, entry);
	PF_TRY(write_folded(report, entry));
	PF_TRY(write_graph(report, entry, entry->profile, entry->title, PF_SVG_SUFFIX));
	if (!diff || !entry->is_compared)
		return NULL;
	PF_AUTO_FREE char *title =
		pf_string_format("%s against %s", entry->title, report->baseline.input);
	return title ? write_graph(report, entry, diff, title, PF_DIFF_SUFFIX) : pf_error_nomem();
}
