/* Cells, links and bars. The page is whole without its script. */
#include "report/html.h"

#include "base/text.h"
#include "export/amount.h"
#include "export/markup.h"

#include <math.h>

#define TIMELINE_HEIGHT 99
#define IGNORE_CASE "(?i)"

/* printf's fractions would follow the locale. */
void pf_html_add_real(struct pf_buf *html, double value)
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
	pf_html_add_real(html, value);
	pf_buf_add_string(html, "\">");
}

/* Appends @text as part of a link's address. */
static void add_encoded(struct pf_buf *html, struct pf_span text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char byte = text.text[i];
		if (pf_char_is_word((char)byte) || (byte && strchr("-.:/,*", byte)))
			pf_buf_add_char(html, (char)byte);
		else
			pf_buf_printf(html, "%%%02X", byte);
	}
}

/* The pattern for the frames of just this function, as a graph spells them. */
static void add_exact_pattern(struct pf_buf *html, const char *name, bool has_positions)
{
	add_encoded(html, pf_span_of("^"));
	for (; *name; name++) {
		if (strchr("\\^$.|?*+()[]{}", *name))
			add_encoded(html, pf_span_of("\\"));
		add_encoded(html, *name == ';' ? pf_span_of("[;:]") : (struct pf_span){ name, 1 });
	}
	add_encoded(html, pf_span_of(has_positions ? "(:[^:]+:\\d+)?$" : "$"));
}

void pf_html_add_function(struct pf_buf *html, const struct pf_report *report,
			  const struct pf_report_entry *entry, const char *suffix,
			  const struct pf_report_names *names, size_t row)
{
	html->failed |= names->failed;
	if (names->failed)
		return;
	const char *whole = names->items[row].whole;
	pf_buf_printf(html, "<a class=\"function\" href=\"%s%s#regex=1&amp;search=", entry->stem,
		      suffix);
	add_exact_pattern(html, whole, report->has_positions);
	if (strcmp(whole, pf_report_name(names, row)) != 0) {
		pf_buf_add_string(html, "\" title=\"");
		pf_markup_add_string(html, whole);
	}
	pf_buf_add_string(html, "\">");
	pf_markup_add_string(html, pf_report_name(names, row));
	pf_buf_add_string(html, "</a>");
}

void pf_html_add_rule_cell(struct pf_buf *html, const struct pf_budget *budget, const char *stem)
{
	struct pf_span pattern = { budget->rule, budget->pattern_len };
	/* A browser's patterns have no flags inside them. */
	bool ignores_case = pf_span_starts(pattern, IGNORE_CASE);
	pf_buf_add_string(html, "<td class=\"name\">");
	if (stem) {
		pf_buf_printf(html, "<a href=\"%s" PF_SVG_SUFFIX "#regex=1&amp;%ssearch=", stem,
			      ignores_case ? "ignorecase=1&amp;" : "");
		add_encoded(html, pf_span_skip(pattern, ignores_case ? strlen(IGNORE_CASE) : 0));
		pf_buf_add_string(html, "\">");
	}
	pf_markup_add_string(html, budget->rule);
	pf_buf_add_string(html, stem ? "</a></td>" : "</td>");
}

void pf_html_add_path(struct pf_buf *html, const char *path)
{
	for (size_t len; *path; path += len) {
		len = strcspn(path + 1, "/") + 1;
		len += path[len] == '/';
		pf_markup_add(html, path, len);
		pf_buf_add_string(html, path[len] ? "<wbr>" : "");
	}
}

void pf_html_add_change_cell(struct pf_buf *html, double points, bool is_noise)
{
	bool moved = fabs(points) >= PF_LEAST_CHANGE;
	pf_html_begin_number(html,
			     is_noise || !moved ? "number noise" :
			     points > 0		? "number grew" :
						  "number shrank",
			     points);
	pf_buf_add_string(html, is_noise && moved ? "<small>noise</small> " : "");
	pf_amount_add_change(html, points);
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
	pf_html_add_real(html, round(percent));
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

void pf_html_add_brief_weight(struct pf_buf *html, const struct pf_report *report,
			      const struct pf_profile *profile, uint64_t weight)
{
	const char *unit = pf_report_unit(report, profile), *prefix = "GTPE";
	double size = pf_decimal_value(weight, profile->decimals) / 1e9;
	if (size < 1 || (profile->unit && strcmp(unit, PF_UNIT_NANOSECONDS) == 0)) {
		pf_html_add_weight(html, report, profile, weight);
		return;
	}
	for (; size >= 999.5; prefix++)
		size /= 1000;
	unsigned int decimals = size < 10 ? 2 : size < 100 ? 1 : 0;
	pf_buf_add_string(html, "<span title=\"");
	pf_html_add_weight(html, report, profile, weight);
	pf_buf_add_string(html, "\">");
	pf_amount_add_number(html, (uint64_t)round(size * (double)pf_power_of_ten(decimals)),
			     decimals);
	pf_buf_printf(html, "&nbsp;%c%s", *prefix, unit ? " " : "");
	pf_markup_add_string(html, unit ? unit : "");
	pf_buf_add_string(html, "</span>");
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
	if (entry->is_saved)
		pf_buf_printf(html, " <a href=\"%s" PF_SAVED_SUFFIX "\">flame</a>", entry->stem);
}

void pf_html_add_kinds(struct pf_buf *html, const struct pf_digest *digest)
{
	pf_buf_add_string(html, "<span class=\"kinds\">");
	for (size_t i = 0; i < digest->kind_count; i++) {
		struct pf_digest_part kind = digest->kinds[i];
		double share = pf_percent(kind.weight, digest->profile->now.total.weight);
		pf_buf_printf(html, "<i class=\"kind-%d\" title=\"%s ", (int)kind.category,
			      pf_category_name(kind.category));
		pf_amount_add_percent(html, share);
		pf_buf_add_string(html, "\" style=\"width:");
		pf_html_add_real(html, share);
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
