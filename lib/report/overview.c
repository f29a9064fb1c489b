/* The cells of an input's row. With a baseline it has three more, for what has changed. */
#include "report/overview.h"

#include "base/text.h"
#include "export/amount.h"
#include "export/markup.h"
#include "report/html.h"

/* A flaw in more than this percentage of the samples is shown as a warning. */
#define SERIOUS_FLAW 5.0
#define NAME_ROOM 48

#define FIRST_COLUMNS \
	"Input", "Event", "#Samples", "#Weight", "#Duration", "Kinds", "Hottest function", "#Self"
#define LAST_COLUMNS "Quality", "Files"

static const char *const *columns_of(const struct pf_report *report)
{
	static const char *const plain[] = { FIRST_COLUMNS, LAST_COLUMNS, NULL };
	static const char *const compared[] = { FIRST_COLUMNS, "Largest rise", "#By",
						"#Growth",     LAST_COLUMNS,   NULL };
	return report->baseline.profile ? compared : plain;
}

void pf_overview_begin(struct pf_buf *html, const struct pf_report *report)
{
	pf_html_begin_table(html, report->baseline.profile ? "profiles compared" : "profiles",
			    columns_of(report));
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
	bool is_serious = share > SERIOUS_FLAW || quality->throttled;
	pf_html_begin_number(html, is_serious ? "flaw serious" : "flaw", share);
	if (quality->damaged || (quality->throttled && share <= SERIOUS_FLAW)) {
		pf_buf_add_string(html, quality->damaged ? "damaged" : "throttled");
	} else if (!quality->flawed[worst]) {
		pf_buf_add_string(html, quality->stitched ? "stitched" : "sound");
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
	const char *unit = pf_report_unit(report, profile);
	pf_buf_add_string(html, "<td class=\"number weight\" data-unit=\"");
	pf_markup_add_string(html, unit ? unit : "");
	pf_buf_add_string(html, "\" data-value=\"");
	pf_html_add_real(html, pf_decimal_value(total.weight, profile->decimals));
	pf_buf_add_string(html, "\">");
	pf_html_add_brief_weight(html, report, profile, total.weight);
	pf_buf_add_string(html, "</td>");
}

static void add_digest_cells(struct pf_buf *html, const struct pf_digest *digest)
{
	uint64_t whole = digest->profile->now.total.weight;
	if (digest->bin_count) {
		pf_html_begin_number(html, "number duration", (double)digest->activity.duration);
		pf_html_add_duration(html, digest->activity.duration);
		pf_html_add_timeline(html, digest);
		pf_buf_add_string(html, "</td>");
	} else {
		pf_buf_add_string(html, PF_HTML_UNTOLD);
	}
	pf_html_begin_number(html, "mix",
			     1000.0 * digest->kinds[0].category +
				     pf_percent(digest->kinds[0].weight, whole));
	pf_html_add_kinds(html, digest);
	pf_buf_add_string(html, "</td>");
}

static void add_hottest_cells(struct pf_buf *html, const struct pf_report *report,
			      const struct pf_report_entry *entry)
{
	PF_CLEANUP(pf_report_names_deinit) struct pf_report_names names = { 0 };
	if (!entry->digest.top.len) {
		pf_buf_add_string(html, PF_HTML_UNTOLD PF_HTML_UNTOLD);
		return;
	}
	pf_report_names_of_top(&names, &entry->digest, NAME_ROOM);
	pf_buf_add_string(html, "<td class=\"name\">");
	pf_html_add_function(html, report, entry, PF_SVG_SUFFIX, &names, 0);
	pf_buf_add_string(html, "</td>");
	pf_html_add_share_cell(html, pf_percent(pf_digest_cell(&entry->digest, 0)->self.weight,
						entry->profile->now.total.weight));
}

static void add_change_cells(struct pf_buf *html, const struct pf_report *report,
			     const struct pf_report_entry *entry)
{
	PF_CLEANUP(pf_report_names_deinit) struct pf_report_names names = { 0 };
	const struct pf_change *rise = entry->changes.largest_rise;
	if (rise) {
		pf_report_names_of_changes(&names, &entry->changes, NAME_ROOM);
		pf_buf_add_string(html, "<td class=\"name rise\">");
		pf_html_add_function(html, report, entry, PF_DIFF_SUFFIX, &names,
				     rise - entry->changes.list.items);
		pf_buf_add_string(html, "</td>");
		pf_html_add_change_cell(html, rise->self.change,
					rise->self.noise == PF_NOISE_WITHIN);
	} else {
		pf_buf_add_string(html, PF_HTML_UNTOLD PF_HTML_UNTOLD);
	}
	if (pf_entry_has_growth(entry, report))
		pf_html_add_change_cell(html, entry->growth, false);
	else
		pf_buf_add_string(html, PF_HTML_UNTOLD);
}

static bool exceeds_any(const struct pf_report *report, const struct pf_report_entry *entry)
{
	for (size_t i = 0; i < report->budgets.len; i++)
		if (entry->checks[i].exceeded)
			return true;
	return false;
}

void pf_overview_add_row(struct pf_buf *html, const struct pf_report *report,
			 const struct pf_report_entry *entry)
{
	if (entry->error) {
		size_t columns = 0;
		while (columns_of(report)[columns])
			columns++;
		pf_buf_add_string(html, "<tr class=\"failed\"><td class=\"input\">");
		pf_html_add_path(html, entry->title);
		pf_buf_printf(html, "</td><td colspan=\"%zu\">", columns - 1);
		pf_markup_add_string(html, entry->error);
		pf_buf_add_string(html, "</td></tr>\n");
		return;
	}
	pf_buf_printf(html, "<tr%s><td class=\"input\"><a href=\"#profile-%s\" title=\"",
		      exceeds_any(report, entry) ? " class=\"over\"" : "", entry->stem);
	pf_markup_add_string(html, entry->title);
	pf_buf_add_string(html, "\">");
	pf_html_add_path(html, entry->brief_title);
	pf_buf_add_string(html, "</a></td>");
	add_total_cells(html, report, entry->profile);
	add_digest_cells(html, &entry->digest);
	add_hottest_cells(html, report, entry);
	if (report->baseline.profile)
		add_change_cells(html, report, entry);
	add_quality_cell(html, entry->profile);
	pf_buf_add_string(html, "<td class=\"links\">");
	pf_html_add_links(html, entry);
	pf_buf_add_string(html, "</td></tr>\n");
}
