/* The frame of index.html: its style and script, the verdict, the budgets, and the parts in turn.
 */
#include "report/page.h"

#include "export/markup.h"
#include "report/html.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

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

static void add_verdict(struct pf_buf *html, const struct pf_report *report,
			const struct pf_outcome *outcome)
{
	pf_buf_printf(
		html, "<header><h1>Profile report</h1><span class=\"verdict %s\">%s</span><p>",
		outcome->verdict == PF_VERDICT_PASSED ? "good" : "bad", pf_outcome_word(outcome));
	pf_outcome_describe(outcome, report, html);
	pf_buf_add_char(html, '.');
	if (report->baseline.input) {
		pf_buf_add_string(html, " Baseline: <code>");
		pf_markup_add_string(html, report->baseline.input);
		pf_buf_add_string(html, report->baseline.error ? "</code>: " : "</code>");
	}
	if (report->baseline.error)
		pf_markup_add_string(html, report->baseline.error);
	pf_buf_add_string(html, "</p></header>\n");
}

static void add_budgets(struct pf_buf *html, const struct pf_budgets *budgets)
{
	pf_buf_add_string(html, "<h2>Budgets</h2>\n");
	pf_html_begin_table(
		html, "budgets",
		PF_HTML_COLUMNS("Rule", "Limits", "Result", "#Inputs over", "#Worst", "In"));
	for (size_t i = 0; i < budgets->len; i++) {
		const struct pf_budget *budget = &budgets->items[i];
		pf_buf_add_string(html, budget->exceeded ? "<tr class=\"over\">" : "<tr>");
		pf_html_add_name_cell(html, pf_span_of(budget->rule));
		pf_buf_printf(html, "<td>%s</td><td class=\"%s\">%s</td>",
			      budget->is_growth ? "growth" : "share",
			      budget->exceeded			    ? "grew" :
			      budget->matched && !budget->unchecked ? "shrank" :
								      "serious",
			      pf_budget_result(budget));
		pf_html_add_count_cell(html, budget->exceeded);
		if (budget->worst_input) {
			pf_html_begin_number(html, "number", budget->worst);
			pf_budget_add_value(budget, budget->worst, html);
			pf_buf_add_string(html, "</td>");
			pf_html_add_name_cell(html, pf_span_of(budget->worst_input));
		}
		pf_buf_add_string(html, budget->worst_input ? "</tr>\n" :
							      PF_HTML_UNTOLD PF_HTML_UNTOLD
						"</tr>\n");
	}
	pf_html_end_table(html);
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
	pf_html_begin_table(&html, "profiles", PF_HTML_ROW_COLUMNS);
	bool ok = write_part(&html, page->parts[PF_PAGE_FAILURES], out) &&
		  write_part(&html, page->parts[PF_PAGE_ROWS], out);
	pf_html_end_table(&html);
	pf_buf_add_string(&html, page->parts[PF_PAGE_SUMS] ? "<h2>All together</h2>\n" : "");
	ok = ok && write_part(&html, page->parts[PF_PAGE_SUMS], out);
	pf_buf_add_string(&html, page->parts[PF_PAGE_CARDS] ? "<h2>One by one</h2>\n" : "");
	if (!ok || !write_part(&html, page->parts[PF_PAGE_CARDS], out))
		return spool_failure(report);
	pf_buf_printf(
		&html,
		"<footer>Made by perfflame %s. The numbers are also in <a href=\"" PF_JSON_FILE
		"\">" PF_JSON_FILE "</a>.</footer>\n<script>\n%s</script>\n</body>\n</html>\n",
		pf_version(), script);
	write_part(&html, NULL, out);
	return html.failed ? pf_error_nomem() : pf_output_commit(out);
}
