/* One profile's section of index.html. It folds away, so a page of hundreds stays short. */
#include "report/card.h"

#include "base/text.h"
#include "export/amount.h"
#include "export/markup.h"
#include "report/caveats.h"
#include "report/html.h"

#define NAME_ROOM 72

struct card {
	struct pf_buf *html;
	const struct pf_report *report;
	const struct pf_report_entry *entry;
	const struct pf_profile *profile;
	const struct pf_digest *digest;
};

static void add(const struct card *card, const char *markup)
{
	pf_buf_add_string(card->html, markup);
}

static void add_share(const struct card *card, uint64_t weight)
{
	pf_html_add_share_cell(card->html, pf_percent(weight, card->profile->now.total.weight));
}

static void add_weight_and_share(const struct card *card, uint64_t weight)
{
	pf_html_begin_number(card->html, "number weight", (double)weight);
	pf_html_add_brief_weight(card->html, card->report, card->profile, weight);
	add(card, "</td>");
	add_share(card, weight);
}

static void add_swatch(const struct card *card, enum pf_category category)
{
	pf_buf_printf(card->html, "<i class=\"swatch kind-%d\" title=\"%s\"></i>", (int)category,
		      pf_category_name(category));
}

static void add_heading(const struct card *card, bool is_open)
{
	pf_buf_printf(card->html, "<details class=\"card\" id=\"profile-%s\"%s><summary><h3>",
		      card->entry->stem, is_open ? " open" : "");
	pf_markup_add_string(card->html, card->entry->title);
	add(card, "</h3><span class=\"facts\">");
	if (card->profile->unit && strcmp(pf_profile_unit(card->profile), PF_UNIT_SAMPLES) != 0) {
		uint64_t samples = card->profile->now.total.count;
		pf_amount_add_number(card->html, samples, 0);
		add(card, samples == 1 ? " sample, " : " samples, ");
	}
	pf_html_add_weight(card->html, card->report, card->profile,
			   card->profile->now.total.weight);
	add(card, card->profile->event ? " of " : "");
	pf_markup_add_string(card->html, pf_profile_string(card->profile, card->profile->event));
	add(card, "</span><span class=\"links\">");
	pf_html_add_links(card->html, card->entry);
	add(card, "</span></summary>\n");
}

static void add_preview(const struct card *card)
{
	const char *stem = card->entry->stem;
	const char *suffix = card->entry->is_compared ? PF_DIFF_SUFFIX : PF_SVG_SUFFIX;
	pf_buf_printf(card->html,
		      "<a class=\"preview\" href=\"%s%s\" title=\"Open the graph, to zoom and "
		      "search\"><img src=\"%s%s\" loading=\"lazy\" alt=\"Flame graph\"></a>\n",
		      stem, suffix, stem, suffix);
}

static void add_shift(const struct card *card, struct pf_shift shift)
{
	pf_html_add_share_cell(card->html, shift.before);
	pf_html_add_share_cell(card->html, shift.after);
	pf_html_add_change_cell(card->html, shift.change, shift.noise == PF_NOISE_WITHIN);
}

/* Shares alone would hide that everything has grown. */
static void add_totals(const struct card *card)
{
	const struct pf_profile *baseline = card->report->baseline.profile;
	add(card, "<p class=\"totals\">In all: <b>");
	pf_html_add_weight(card->html, card->report, baseline, baseline->now.total.weight);
	add(card, "</b> in the baseline, <b>");
	pf_html_add_weight(card->html, card->report, card->profile,
			   card->profile->now.total.weight);
	add(card, "</b> here");
	if (pf_entry_has_growth(card->entry, card->report)) {
		add(card, " (");
		pf_amount_add_change(card->html, card->entry->growth);
		add(card, ")");
	}
	add(card, card->report->is_absolute ?
			  ". Below, both count in points of the baseline's total.</p>\n" :
			  ". Below, each is a share of its own total.</p>\n");
}

static void add_changes(const struct card *card)
{
	PF_CLEANUP(pf_report_names_deinit) struct pf_report_names names = { 0 };
	const struct pf_changes *changes = &card->entry->changes;
	add(card, "<section class=\"wide\"><h4>Largest changes since the baseline</h4>\n");
	if (card->entry->is_compared)
		add_totals(card);
	if (!changes->list.len) {
		const char *error = card->entry->compare_error;
		add(card, error ? "<p class=\"serious\">" : "<p>");
		pf_markup_add_string(card->html,
				     error ? error : "No function's share has changed.");
		add(card, "</p></section>\n");
		return;
	}
	pf_report_names_of_changes(&names, changes, NAME_ROOM);
	pf_html_begin_table(card->html, "changes",
			    PF_HTML_COLUMNS("Function", "#Self before", "#Self now", "#Change",
					    "#Total before", "#Total now", "#Change"));
	for (size_t i = 0; i < changes->list.len; i++) {
		add(card, "<tr><td class=\"name\">");
		pf_html_add_function(card->html, card->report, card->entry, PF_DIFF_SUFFIX, &names,
				     i);
		add(card, "</td>");
		add_shift(card, changes->list.items[i].self);
		add_shift(card, changes->list.items[i].total);
		add(card, "</tr>\n");
	}
	pf_html_end_table(card->html);
	add(card, changes->list.items[0].self.noise == PF_NOISE_UNKNOWN ?
			  "<p class=\"note\">Folded text has no sample counts, so changes cannot "
			  "be told from noise.</p>" :
			  "<p class=\"note\">Sampling alone could cause a change that is marked "
			  "as noise (z-test, 99%).</p>");
	add(card, "</section>\n");
}

static void add_top(const struct card *card)
{
	const struct pf_digest *digest = card->digest;
	PF_CLEANUP(pf_report_names_deinit) struct pf_report_names names = { 0 };
	pf_report_names_of_top(&names, digest, NAME_ROOM);
	add(card, "<section><h4>Top functions</h4>\n");
	pf_html_begin_table(
		card->html, "top",
		digest->module_count ?
			PF_HTML_COLUMNS("Function", "Module", "#Self", "#Self %", "#Total %") :
			PF_HTML_COLUMNS("Function", "#Self", "#Self %", "#Total %"));
	for (size_t row = 0; row < digest->top.len; row++) {
		const struct pf_group *function = pf_digest_function(digest, row);
		add(card, "<tr><td class=\"name\">");
		add_swatch(card, function->category);
		pf_html_add_function(card->html, card->report, card->entry, PF_SVG_SUFFIX, &names,
				     row);
		add(card, "</td>");
		if (digest->module_count)
			pf_html_add_module_cell(card->html, function->module);
		add_weight_and_share(card, pf_digest_cell(digest, row)->self.weight);
		add_share(card, pf_digest_cell(digest, row)->total.weight);
		add(card, "</tr>\n");
	}
	pf_html_end_table(card->html);
	if (digest->top.len >= PF_MOST_FUNCTIONS)
		pf_buf_printf(card->html,
			      "<p class=\"note\">The top %d by self, and the top %d by total.</p>",
			      PF_MOST_FUNCTIONS, PF_MOST_FUNCTIONS);
	add(card, "</section>\n");
}

static void add_activity(const struct card *card)
{
	add(card, "<h4>Activity</h4>\n");
	pf_html_add_timeline(card->html, card->digest);
	add(card, "<p class=\"axis\"><span>0</span><span>");
	pf_html_add_duration(card->html, card->digest->activity.bin_ns * card->digest->bin_count);
	add(card, "</span></p>\n");
}

static void add_kinds(const struct card *card)
{
	add(card, "<h4>By kind of frame</h4>\n");
	pf_html_add_kinds(card->html, card->digest);
	pf_html_begin_table(card->html, "by-kind", PF_HTML_COLUMNS("Kind", "#Self", "#Self %"));
	for (size_t i = 0; i < card->digest->kind_count; i++) {
		struct pf_digest_part kind = card->digest->kinds[i];
		add(card, "<tr><td class=\"fill\">");
		add_swatch(card, kind.category);
		pf_buf_printf(card->html, "%s</td>", pf_category_name(kind.category));
		add_weight_and_share(card, kind.weight);
		add(card, "</tr>\n");
	}
	pf_html_end_table(card->html);
}

static void add_module(const struct card *card, const char *path, uint64_t weight)
{
	add(card, "<tr>");
	pf_html_add_module_cell(card->html, path);
	add_weight_and_share(card, weight);
	add(card, "</tr>\n");
}

static void add_modules(const struct card *card)
{
	add(card, "<h4>By module</h4>\n");
	pf_html_begin_table(card->html, "by-module", PF_HTML_COLUMNS("Module", "#Self", "#Self %"));
	for (size_t i = 0; i < card->digest->module_count; i++) {
		struct pf_digest_part module = card->digest->modules[i];
		add_module(card, *module.module ? module.module : "(none)", module.weight);
	}
	if (card->digest->other_modules)
		add_module(card, "(others)", card->digest->other_modules);
	pf_html_end_table(card->html);
}

static void add_cause(const struct card *card, const struct pf_cause *cause)
{
	add(card, "<li><b>");
	pf_amount_add_number(card->html, cause->samples, 0);
	pf_buf_printf(card->html, " %s</b>%s", pf_flaw_name(cause->flaw),
		      *cause->module ? " in " : "");
	pf_markup_add_string(card->html, cause->module);
	add(card, ": ");
	pf_markup_add_string(card->html, cause->reason);
	add(card, *cause->remedy ? "; " : "");
	pf_markup_add_string(card->html, cause->remedy);
	add(card, "</li>\n");
}

static void add_caveats(const struct card *card)
{
	PF_CLEANUP(pf_caveats_deinit) struct pf_caveats caveats = { 0 };
	pf_caveats_find(&caveats, (struct pf_caveat){ 0 }, card->profile);
	for (size_t i = 0; i < caveats.list.len; i++) {
		const struct pf_caveat *caveat = &caveats.list.items[i];
		/* The table below has the flaws. */
		if (caveat->kind == PF_CAVEAT_FLAWED)
			continue;
		pf_buf_printf(card->html, "<p class=\"note\"><b class=\"serious\">%s</b>: ",
			      pf_caveat_word(caveat->kind));
		pf_markup_add_string(card->html, caveat->message);
		add(card, "</p>\n");
	}
	card->html->failed |= caveats.failed;
}

static void add_quality(const struct card *card)
{
	const struct pf_quality *quality = &card->profile->quality;
	add(card, "<h4>Quality</h4>\n");
	add_caveats(card);
	if (card->profile->unit && quality->counted < quality->read) {
		add(card, "<p class=\"note\">The filters keep ");
		pf_amount_add_number(card->html, quality->counted, 0);
		add(card, " of ");
		pf_amount_add_number(card->html, quality->read, 0);
		add(card, " samples.</p>\n");
	}
	if (!card->profile->unit) {
		add(card, "<p class=\"note\">Folded text does not tell what was lost.</p>\n");
		return;
	}
	pf_html_begin_table(card->html, "flaws", PF_HTML_COLUMNS("Samples", "#Count", "#Share"));
	for (enum pf_flaw flaw = 0; flaw < PF_FLAW_COUNT; flaw++) {
		pf_buf_printf(card->html, "<tr><td class=\"fill\">%s</td>", pf_flaw_name(flaw));
		if (pf_profile_tells(card->profile, flaw)) {
			pf_html_add_count_cell(card->html, quality->flawed[flaw]);
			pf_html_add_share_cell(card->html, pf_quality_share(quality, flaw));
		} else {
			add(card, PF_HTML_UNTOLD PF_HTML_UNTOLD);
		}
		add(card, "</tr>\n");
	}
	pf_html_end_table(card->html);
	add(card, "<ul class=\"note\">");
	for (size_t i = 0; i < card->digest->cause_count; i++)
		add_cause(card, card->digest->causes[i]);
	add(card, "</ul>\n");
}

static void add_checks(const struct card *card)
{
	const struct pf_budgets *budgets = &card->report->budgets;
	add(card, "<h4>Budgets</h4>\n");
	pf_html_begin_table(card->html, "checks", PF_HTML_COLUMNS("Rule", "#Value"));
	for (size_t i = 0; i < budgets->len; i++) {
		struct pf_check check = card->entry->checks[i];
		add(card, "<tr>");
		pf_html_add_rule_cell(card->html, &budgets->items[i], card->entry->stem);
		if (check.known) {
			pf_html_begin_number(card->html, check.exceeded ? "number grew" : "number",
					     check.value);
			add(card, check.exceeded ? "<small>exceeded</small> " : "");
			pf_budget_add_value(&budgets->items[i], check.value, card->html);
		}
		add(card, check.known ? "</td></tr>\n" :
					"<td class=\"number serious\">not compared</td></tr>\n");
	}
	pf_html_end_table(card->html);
}

void pf_html_add_card(struct pf_buf *html, const struct pf_report *report,
		      const struct pf_report_entry *entry)
{
	struct card card = { html, report, entry, entry->profile, &entry->digest };
	bool is_alone = report->inputs.len == 1;
	if (entry->error)
		return;
	/* The sum of one input says less than the input does. */
	add_heading(&card, entry->summed ? !is_alone : is_alone);
	add_preview(&card);
	add(&card, "<div class=\"columns\">");
	if (entry->is_compared || entry->compare_error)
		add_changes(&card);
	add_top(&card);
	add(&card, "<section>");
	if (report->budgets.len && !entry->summed)
		add_checks(&card);
	if (entry->digest.bin_count)
		add_activity(&card);
	add_kinds(&card);
	if (entry->digest.module_count)
		add_modules(&card);
	add_quality(&card);
	add(&card, "</section></div></details>\n");
}
