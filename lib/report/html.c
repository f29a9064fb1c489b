/* Cells, bars and the rows of the table of profiles. The page is whole without its script. */
#include "report/html.h"

#include "base/text.h"
#include "export/amount.h"
#include "export/markup.h"

#include <inttypes.h>
#include <math.h>

#define TIMELINE_HEIGHT 99
/* A flaw in more than this percentage of the samples is shown as a warning. */
#define SERIOUS_FLAW 5.0

/* printf's fractions would follow the locale. */
static void add_real(struct pf_buf *html, double value)
{
	char digits[PF_DECIMAL_SIZE];
	unsigned int decimals = fabs(value) < 1e14 ? 4 : 0;
	double scaled = round(fabs(value) * (double)pf_power_of_ten(decimals));
	pf_text_decimal(digits, scaled < 0x1p64 ? (uint64_t)scaled : UINT64_MAX, decimals);
	pf_buf_add_string(html, value < 0 ? "-" : "");
	pf_buf_add_string(html, digits);
}

void pf_html_begin_table(struct pf_buf *html, const char *class, const char *const *columns)
{
	pf_buf_printf(html, "<div class=\"scroll\"><table class=\"%s\"><thead><tr>", class);
	for (; *columns; columns++) {
		bool numeric = **columns == '#';
		pf_buf_printf(html, "<th%s>%s</th>", numeric ? " class=\"number\"" : "",
			      *columns + numeric);
	}
	pf_buf_add_string(html, "</tr></thead><tbody>\n");
}

void pf_html_end_table(struct pf_buf *html)
{
	pf_buf_add_string(html, "</tbody></table></div>\n");
}

void pf_html_begin_number(struct pf_buf *html, const char *class, double value)
{
	pf_buf_add_string(html, "<td class=\"");
	pf_buf_add_string(html, class);
	pf_buf_add_string(html, "\" data-value=\"");
	add_real(html, value);
	pf_buf_add_string(html, "\">");
}

void pf_html_add_name_cell(struct pf_buf *html, struct pf_span name)
{
	pf_buf_add_string(html, "<td class=\"name\">");
	pf_markup_add(html, name.text, name.len);
	pf_buf_add_string(html, "</td>");
}

void pf_html_add_module_cell(struct pf_buf *html, const char *path)
{
	pf_buf_add_string(html, "<td class=\"module\" title=\"");
	pf_markup_add_string(html, path);
	pf_buf_add_string(html, "\">");
	pf_markup_add_string(html, *pf_path_base(path) ? pf_path_base(path) : path);
	pf_buf_add_string(html, "</td>");
}

void pf_html_add_count_cell(struct pf_buf *html, uint64_t count)
{
	pf_html_begin_number(html, "number", (double)count);
	pf_amount_add_number(html, count, 0);
	pf_buf_add_string(html, "</td>");
}

void pf_html_add_share_cell(struct pf_buf *html, double percent)
{
	pf_html_begin_number(html, "number share", percent);
	pf_buf_add_string(html, "<span style=\"--share:");
	add_real(html, round(percent));
	pf_buf_add_string(html, "%\">");
	pf_amount_add_percent(html, percent);
	pf_buf_add_string(html, "</span></td>");
}

void pf_html_add_weight(struct pf_buf *html, const struct pf_report *report,
			const struct pf_profile *profile, uint64_t weight)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	pf_report_add_weight(report, profile, weight, &text);
	pf_markup_add(html, pf_buf_text(&text), text.len);
	html->failed |= text.failed;
}

void pf_html_add_duration(struct pf_buf *html, uint64_t nanoseconds)
{
	pf_amount_add_weight(html, &(struct pf_measure){ PF_UNIT_NANOSECONDS, 1 }, nanoseconds);
}

void pf_html_add_links(struct pf_buf *html, const struct pf_report_entry *entry)
{
	pf_buf_printf(html, "<a href=\"%s" PF_SVG_SUFFIX "\">graph</a>", entry->stem);
	if (entry->is_compared)
		pf_buf_printf(html, " <a href=\"%s" PF_DIFF_SUFFIX "\">diff</a>", entry->stem);
	pf_buf_printf(html, " <a href=\"%s" PF_FOLDED_SUFFIX "\">folded</a>", entry->stem);
}

void pf_html_add_kinds(struct pf_buf *html, const struct pf_digest *digest)
{
	pf_buf_add_string(html, "<span class=\"kinds\">");
	for (size_t i = 0; i < digest->kind_count; i++) {
		struct pf_part kind = digest->kinds[i];
		double share = pf_percent(kind.weight, digest->functions.profile->now.total.weight);
		pf_buf_printf(html, "<i class=\"kind-%" PRIu32 "\" title=\"%s ", kind.id,
			      pf_category_name(kind.id));
		pf_amount_add_percent(html, share);
		pf_buf_add_string(html, "\" style=\"width:");
		add_real(html, share);
		pf_buf_add_string(html, "%\"></i>");
	}
	pf_buf_add_string(html, "</span>");
}

void pf_html_add_timeline(struct pf_buf *html, const struct pf_digest *digest)
{
	const uint64_t *bins = digest->activity.weight;
	uint64_t peak = 1;
	for (size_t i = 0; i < digest->bin_count; i++)
		peak = pf_max(peak, bins[i]);
	pf_buf_printf(html,
		      "<svg class=\"timeline\" role=\"img\" aria-label=\"Weight over time\" "
		      "viewBox=\"0 0 %zu %d\" preserveAspectRatio=\"none\"><path d=\"M0 %d",
		      digest->bin_count, TIMELINE_HEIGHT, TIMELINE_HEIGHT);
	for (size_t i = 0; i < digest->bin_count; i++)
		pf_buf_printf(html, "V%dh1",
			      (int)(TIMELINE_HEIGHT * (1 - (double)bins[i] / (double)peak)));
	pf_buf_printf(html, "V%dz\"/></svg>", TIMELINE_HEIGHT);
}

/* The worst that can be said of a profile. */
static void add_quality_cell(struct pf_buf *html, const struct pf_profile *profile)
{
	const struct pf_quality *quality = &profile->quality;
	enum pf_flaw worst = 0;
	for (enum pf_flaw flaw = 0; flaw < PF_FLAW_COUNT; flaw++)
		if (pf_quality_share(quality, flaw) > pf_quality_share(quality, worst))
			worst = flaw;
	double share = quality->damaged ? 100 : pf_quality_share(quality, worst);
	if (!quality->damaged && !profile->unit) {
		pf_buf_add_string(html, PF_HTML_UNTOLD);
		return;
	}
	pf_html_begin_number(html, share > SERIOUS_FLAW ? "flaw serious" : "flaw", share);
	if (quality->damaged || !quality->flawed[worst]) {
		pf_buf_add_string(html, quality->damaged ? "damaged" : "sound");
	} else {
		pf_amount_add_percent(html, share);
		pf_buf_printf(html, " %s", pf_flaw_name(worst));
	}
	pf_buf_add_string(html, "</td>");
}

static void add_total_cells(struct pf_buf *html, const struct pf_report *report,
			    const struct pf_profile *profile)
{
	struct pf_tally total = profile->now.total;
	if (profile->unit) {
		pf_buf_add_string(html, "<td class=\"event\">");
		pf_markup_add_string(html, pf_profile_string(profile, profile->event));
		pf_buf_add_string(html, "</td>");
		pf_html_add_count_cell(html, total.count);
	} else {
		pf_buf_add_string(html, PF_HTML_UNTOLD PF_HTML_UNTOLD);
	}
	pf_html_begin_number(html, "number",
			     (double)total.weight / (double)pf_power_of_ten(profile->decimals));
	pf_html_add_weight(html, report, profile, total.weight);
	pf_buf_add_string(html, "</td>");
}

static void add_digest_cells(struct pf_buf *html, const struct pf_digest *digest)
{
	uint64_t whole = digest->functions.profile->now.total.weight;
	if (digest->bin_count) {
		pf_html_begin_number(html, "number duration", (double)digest->activity.duration);
		pf_html_add_duration(html, digest->activity.duration);
		pf_html_add_timeline(html, digest);
		pf_buf_add_string(html, "</td>");
	} else {
		pf_buf_add_string(html, PF_HTML_UNTOLD);
	}
	pf_html_begin_number(html, "mix",
			     1000.0 * digest->kinds[0].id +
				     pf_percent(digest->kinds[0].weight, whole));
	pf_html_add_kinds(html, digest);
	pf_buf_add_string(html, "</td>");
	if (!digest->top.len) {
		pf_buf_add_string(html, PF_HTML_UNTOLD PF_HTML_UNTOLD);
		return;
	}
	const struct pf_rank *hottest = &digest->top.items[0];
	pf_html_add_name_cell(html, hottest->name);
	pf_html_add_share_cell(html,
			       pf_percent(digest->functions.by_name[hottest->id].self, whole));
}

static bool exceeds_any(const struct pf_report *report, const struct pf_report_entry *entry)
{
	for (size_t i = 0; i < report->budgets.len; i++)
		if (entry->checks[i].exceeded)
			return true;
	return false;
}

void pf_html_add_row(struct pf_buf *html, const struct pf_report *report,
		     const struct pf_report_entry *entry)
{
	if (entry->error) {
		pf_buf_add_string(html, "<tr class=\"failed\"><td class=\"input\">");
		pf_markup_add_string(html, entry->title);
		pf_buf_printf(html, "</td><td colspan=\"%zu\">", PF_HTML_ROW_WIDTH - 1);
		pf_markup_add_string(html, entry->error);
		pf_buf_add_string(html, "</td></tr>\n");
		return;
	}
	pf_buf_printf(html, "<tr%s><td class=\"input\"><a href=\"#profile-%s\">",
		      exceeds_any(report, entry) ? " class=\"over\"" : "", entry->stem);
	pf_markup_add_string(html, entry->title);
	pf_buf_add_string(html, "</a></td>");
	add_total_cells(html, report, entry->profile);
	add_digest_cells(html, &entry->digest);
	add_quality_cell(html, entry->profile);
	pf_buf_add_string(html, "<td class=\"links\">");
	pf_html_add_links(html, entry);
	pf_buf_add_string(html, "</td></tr>\n");
}
