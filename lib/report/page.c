/* The frame of index.html: its style and script, the verdict, the budgets, and the other parts. */
#include "report/page.h"

#include "export/markup.h"
#include "report/html.h"
#include "report/overview.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

/* Further caveats are folded away. */
#define OPEN_CAVEATS 4

static const unsigned char style_sheet[] = {
#include "share/flamegraph/report.css.inc"
};

static const unsigned char script[] = {
#include "share/flamegraph/report.js.inc"
};

void pf_page_deinit(struct pf_page *page)
{
	for (size_t i = 0; i < PF_PAGE_PARTS; i++)
		if (page->parts[i])
			fclose(page->parts[i]);
}

/* A file without a name, or NULL with errno set. */
static FILE *make_spool(const char *dir)
{
	PF_AUTO_FREE char *name = pf_string_format("%s/.perfflame-XXXXXX", dir);
	int fd = name ? mkostemp(name, O_CLOEXEC) : -1;
	if (fd < 0)
		return NULL;
	unlink(name);
	FILE *file = fdopen(fd, "w+");
	if (!file)
		close(fd);
	return file;
}

static struct pf_error *spool_failure(const struct pf_report *report)
{
	return pf_error_system(errno, "cannot write %s/" PF_PAGE_FILE, report->folder.path);
}

struct pf_error *pf_page_add(struct pf_page *page, const struct pf_report *report,
			     enum pf_page_part part, const struct pf_buf *html)
{
	if (html->failed)
		return pf_error_nomem();
	if (!html->len)
		return NULL;
	if (!page->parts[part])
		page->parts[part] = make_spool(report->folder.path);
	if (!page->parts[part] || fwrite(html->data, html->len, 1, page->parts[part]) != 1)
		return spool_failure(report);
	return NULL;
}

static void add_head(struct pf_buf *html)
{
	pf_buf_printf(html,
		      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		      "<title>Profile report</title>\n<style>\n%s",
		      style_sheet);
	for (enum pf_category category = 0; category < PF_CATEGORY_COUNT; category++)
		pf_buf_printf(html, ".kind-%d { background: #%06" PRIx32 "; }\n", (int)category,
			      pf_category_color(category));
	pf_buf_add_string(html, "</style>\n</head>\n<body>\n");
}

static void add_caveats(struct pf_buf *html, const struct pf_caveats *caveats)
{
	size_t count = caveats->list.len;
	if (!count)
		return;
	pf_buf_add_string(html, "<div class=\"caveats\">");
	for (size_t i = 0; i < count; i++) {
		const struct pf_caveat *caveat = &caveats->list.items[i];
		if (i == OPEN_CAVEATS)
			pf_buf_printf(html, "<details><summary>%zu more</summary>", count - i);
		pf_buf_printf(html, "<p><b>%s</b> %s<code>", pf_caveat_word(caveat->kind),
			      caveat->is_baseline ? "baseline " : "");
		pf_html_add_path(html, caveat->input);
		pf_buf_add_string(html, "</code>: ");
		pf_markup_add_string(html, caveat->message);
		pf_buf_add_string(html, "</p>\n");
	}
	pf_buf_add_string(html, count > OPEN_CAVEATS ? "</details></div>\n" : "</div>\n");
}

static void add_baseline(struct pf_buf *html, const struct pf_report *report)
{
	const struct pf_baseline *baseline = &report->baseline;
	pf_buf_add_string(html, " Baseline: <code>");
	pf_html_add_path(html, baseline->input);
	pf_buf_add_string(html, baseline->error ? "</code>: " : "</code>, ");
	if (baseline->error)
		pf_markup_add_string(html, baseline->error);
	else
		pf_html_add_weight(html, report, baseline->profile,
				   baseline->profile->now.total.weight);
	pf_buf_add_string(html, report->is_absolute ? ". " PF_ABSOLUTE_NOTE : ".");
}

/* A pass that rests on damaged input is not green. */
static void add_verdict(struct pf_buf *html, const struct pf_report *report,
			const struct pf_outcome *outcome)
{
	PF_AUTO_BUF struct pf_buf damage = { 0 }, filters = { 0 };
	pf_caveats_add_damage(&outcome->caveats, &damage);
	pf_report_add_filters(report, &filters);
	pf_buf_printf(html,
		      "<header><h1>Profile report</h1><span class=\"verdict %s\">%s%s%s</span><p>",
		      outcome->verdict != PF_VERDICT_PASSED ? "bad" :
		      damage.len			    ? "doubtful" :
							      "good",
		      pf_outcome_word(outcome), damage.len ? ", with " : "", pf_buf_text(&damage));
	pf_outcome_describe(outcome, report, html);
	pf_buf_add_char(html, '.');
	if (report->baseline.input)
		add_baseline(html, report);
	if (filters.len) {
		pf_buf_add_string(html, " Filters: <code>");
		pf_markup_add(html, filters.data, filters.len);
		pf_buf_add_string(html, "</code>");
	}
	pf_buf_add_string(html, "</p>");
	add_caveats(html, &outcome->caveats);
	pf_buf_add_string(html, "</header>\n");
	html->failed |= damage.failed || filters.failed;
}

static void add_budget(struct pf_buf *html, const struct pf_budget *budget)
{
	const char *class = budget->exceeded			 ? "grew" :
			    budget->matched && !budget->obstacle ? "shrank" :
								   "serious";
	pf_buf_add_string(html, budget->exceeded ? "<tr class=\"over\">" : "<tr>");
	pf_html_add_rule_cell(html, budget, budget->worst_stem);
	pf_buf_printf(html, "<td>%s</td><td class=\"result %s\">%s",
		      budget->is_growth ? "growth" : "share", class, pf_budget_result(budget));
	if (budget->obstacle) {
		pf_buf_add_string(html, "<p class=\"note\">");
		pf_markup_add_string(html, budget->obstacle);
		pf_buf_add_string(html, "</p>");
	}
	pf_buf_add_string(html, "</td>");
	pf_html_add_count_cell(html, budget->exceeded);
	if (!budget->worst_input) {
		pf_buf_add_string(html, PF_HTML_UNTOLD PF_HTML_UNTOLD "</tr>\n");
		return;
	}
	pf_html_begin_number(html, "number", budget->worst);
	pf_budget_add_value(budget, budget->worst, html);
	pf_buf_printf(html, "</td><td class=\"input\"><a href=\"#profile-%s\">",
		      budget->worst_stem);
	pf_html_add_path(html, budget->worst_input);
	pf_buf_add_string(html, "</a></td></tr>\n");
}

static void add_budgets(struct pf_buf *html, const struct pf_budgets *budgets)
{
	pf_buf_add_string(html, "<h2>Budgets</h2>\n");
	pf_html_begin_table(
		html, "budgets",
		PF_HTML_COLUMNS("Rule", "Limits", "Result", "#Inputs over", "#Worst", "In"));
	for (size_t i = 0; i < budgets->len; i++)
		add_budget(html, &budgets->items[i]);
	pf_html_end_table(html);
}

/* The script fills it in, and shows it. */
static void add_picker(struct pf_buf *html, const struct pf_report *report)
{
	pf_buf_printf(html, "<section id=\"picker\"%s hidden><h2>One function in all inputs</h2>\n",
		      report->has_positions ? " data-positions" : "");
	pf_buf_add_string(
		html, "<input type=\"search\" role=\"combobox\" aria-label=\"Function\" "
		      "aria-controls=\"matches\" aria-expanded=\"false\" autocomplete=\"off\" "
		      "spellcheck=\"false\" placeholder=\"Type part of a function's name\">\n"
		      "<ul id=\"matches\" role=\"listbox\" hidden></ul><p role=\"status\"></p>\n");
	pf_html_begin_table(html, "ranking",
			    report->baseline.profile ?
				    PF_HTML_COLUMNS("Input", "#Self", "#Total", "#Self change",
						    "#Total change") :
				    PF_HTML_COLUMNS("Input", "#Self", "#Total"));
	pf_html_end_table(html);
	pf_buf_add_string(html, "</section>\n");
}

/* Writes and empties @html, and then copies @part, which may be NULL. */
static bool write_part(struct pf_buf *html, FILE *part, struct pf_output *out)
{
	char block[BUFSIZ];
	pf_output_write(out, html->data, html->len);
	pf_buf_truncate(html, 0);
	if (!part)
		return true;
	if (fseek(part, 0, SEEK_SET) != 0)
		return false;
	for (size_t len; (len = fread(block, 1, sizeof(block), part));)
		pf_output_write(out, block, len);
	return !ferror(part);
}

struct pf_error *pf_page_write(const struct pf_page *page, const struct pf_report *report,
			       const struct pf_outcome *outcome)
{
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	PF_AUTO_BUF struct pf_buf html = { 0 };
	PF_TRY(pf_outdir_open(&report->folder, PF_PAGE_FILE, "", &out));
	add_head(&html);
	add_verdict(&html, report, outcome);
	if (report->budgets.len)
		add_budgets(&html, &report->budgets);
	pf_buf_add_string(&html, "<h2>Profiles</h2>\n");
	pf_overview_begin(&html, report);
	bool ok = write_part(&html, page->parts[PF_PAGE_FAILURES], out) &&
		  write_part(&html, page->parts[PF_PAGE_ROWS], out);
	pf_html_end_table(&html);
	add_picker(&html, report);
	pf_buf_add_string(&html, page->parts[PF_PAGE_SUMS] ? "<h2>All together</h2>\n" : "");
	ok = ok && write_part(&html, page->parts[PF_PAGE_SUMS], out);
	pf_buf_add_string(&html, page->parts[PF_PAGE_CARDS] ? "<h2>One by one</h2>\n" : "");
	if (!ok || !write_part(&html, page->parts[PF_PAGE_CARDS], out) ||
	    !write_part(&html, page->parts[PF_PAGE_INDEX], out))
		return spool_failure(report);
	pf_buf_printf(
		&html,
		"<footer>Made by perfflame %s. The numbers are also in <a href=\"" PF_JSON_FILE
		"\">" PF_JSON_FILE "</a>.</footer>\n<script>\n%s</script>\n</body>\n</html>\n",
		pf_version(), script);
	write_part(&html, NULL, out);
	return html.failed ? pf_error_nomem() : pf_output_commit(out);
}
