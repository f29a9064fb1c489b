/* The document around the frames: heading, legend, style sheet, and the viewer with its data. */
#include "base/text.h"
#include "export/markup.h"
#include "export/svg/graph.h"

#define DEFAULT_FONT "Verdana, 'DejaVu Sans', sans-serif"
#define SEPARATOR " \u00b7 "
/* In font sizes. */
#define LINE_HEIGHT 1.5
#define TITLE_SIZE 1.4

static const unsigned char style_sheet[] = {
#include "share/flamegraph/viewer.css.inc"
};

static const unsigned char script[] = {
#include "share/flamegraph/viewer.js.inc"
};

/* Writes the heading from the top down. */
struct heading {
	const struct pf_graph *graph;
	struct pf_buf svg;
	double x, y; /* Where the next text goes. */
};

static void heading_deinit(struct heading *heading)
{
	pf_buf_deinit(&heading->svg);
}

static const char *title_of(const struct pf_graph *graph)
{
	if (graph->style->title)
		return graph->style->title;
	if (graph->is_chart)
		return "Flame Chart";
	return graph->style->inverted ? "Icicle Graph" : "Flame Graph";
}

static void add_flaw(struct pf_buf *text, const struct pf_quality *quality, enum pf_flaw flaw,
		     const char *what)
{
	double share = pf_quality_share(quality, flaw);
	if (!quality->flawed[flaw])
		return;
	pf_buf_add_string(text, share < 0.01 ? SEPARATOR "under " : SEPARATOR);
	pf_amount_add_percent(text, pf_max(share, 0.01));
	pf_buf_add_string(text, what);
}

/* What was measured, and how far it can be trusted. */
static void summarize(const struct pf_graph *graph, struct pf_buf *text)
{
	const struct pf_profile *profile = graph->profile;
	if (profile->unit && profile->event)
		pf_buf_printf(text, "%s" SEPARATOR, pf_profile_string(profile, profile->event));
	if (profile->is_diff) {
		pf_buf_add_string(text, "before ");
		pf_amount_add_tally(text, &graph->measure, profile->before.total);
		pf_buf_add_string(text, SEPARATOR "after ");
	}
	pf_amount_add_tally(text, &graph->measure, profile->now.total);
	add_flaw(text, &profile->quality, PF_FLAW_LOST, " of samples lost");
	add_flaw(text, &profile->quality, PF_FLAW_TRUNCATED, " of stacks truncated");
	if (profile->quality.damaged)
		pf_buf_add_string(text, SEPARATOR "the input is damaged");
}

static void add_line(struct heading *heading, const char *id, double size, const char *text)
{
	heading->y += size * LINE_HEIGHT;
	pf_buf_printf(&heading->svg, "<text id=\"%s\"", id);
	pf_svg_add_length(&heading->svg, "x", PF_GRAPH_MARGIN);
	pf_svg_add_length(&heading->svg, "y", heading->y);
	pf_svg_add_length(&heading->svg, "font-size", size);
	pf_buf_add_char(&heading->svg, '>');
	pf_markup_add_string(&heading->svg, text);
	pf_buf_add_string(&heading->svg, "</text>\n");
}

/* An entry of the legend. @text is ASCII that needs no escaping. */
static void add_key(struct heading *heading, uint32_t color, bool is_gone, const char *text)
{
	const struct pf_graph *graph = heading->graph;
	struct pf_buf *svg = &heading->svg;
	double size = graph->style->font_size;
	double width = size * (1.3 + graph->font_width * (double)strlen(text));
	if (!heading->x || heading->x + width > graph->width - PF_GRAPH_MARGIN) {
		heading->x = PF_GRAPH_MARGIN;
		heading->y += size * LINE_HEIGHT;
	}
	pf_buf_add_string(svg, is_gone ? "<circle class=\"gone\"" : "<circle");
	pf_svg_add_length(svg, "cx", heading->x + size * 0.45);
	pf_svg_add_length(svg, "cy", heading->y - size / 3);
	pf_svg_add_length(svg, "r", size * 0.45);
	pf_buf_add_string(svg, " fill=\"");
	pf_color_add(svg, color);
	pf_buf_add_string(svg, "\"/><text");
	pf_svg_add_length(svg, "x", heading->x + size * 1.3);
	pf_svg_add_length(svg, "y", heading->y);
	pf_buf_printf(svg, ">%s</text>\n", text);
	heading->x += width + size;
}

static void add_kind_legend(struct heading *heading)
{
	const struct pf_graph *graph = heading->graph;
	bool shown[PF_CATEGORY_COUNT] = { 0 };
	for (size_t i = 1; i < graph->boxes.len; i++)
		shown[pf_graph_category(graph, &graph->boxes.items[i])] = true;
	for (enum pf_category category = 0; category < PF_CATEGORY_COUNT; category++)
		if (shown[category])
			add_key(heading, pf_category_color(category), false,
				pf_graph_category_name(graph, category));
}

static void add_diff_legend(struct heading *heading)
{
	int grew = heading->graph->style->negate ? -PF_CHANGE_STEPS : PF_CHANGE_STEPS;
	add_key(heading, pf_color_of_change(grew), false, "share grew");
	add_key(heading, pf_color_of_change(0), false, "unchanged");
	add_key(heading, pf_color_of_change(-grew), false, "share shrank");
	add_key(heading, pf_color_of_change(-grew / 2), true, "disappeared");
}

static void write_heading(struct heading *heading)
{
	const struct pf_graph *graph = heading->graph;
	double size = graph->style->font_size;
	PF_AUTO_BUF struct pf_buf summary = { 0 };
	summarize(graph, &summary);
	add_line(heading, "title", size * TITLE_SIZE, title_of(graph));
	if (graph->style->subtitle)
		add_line(heading, "subtitle", size, graph->style->subtitle);
	add_line(heading, "summary", size, pf_buf_text(&summary));
	if (graph->style->notes) {
		pf_buf_add_string(&heading->svg, "<metadata id=\"notes\">");
		pf_markup_add_string(&heading->svg, graph->style->notes);
		pf_buf_add_string(&heading->svg, "</metadata>\n");
	}
	pf_buf_add_string(&heading->svg, "<g id=\"legend\">\n");
	if (graph->profile->is_diff)
		add_diff_legend(heading);
	else if (pf_graph_shows_kind(graph))
		add_kind_legend(heading);
	pf_buf_add_string(&heading->svg, "</g>\n");
	heading->svg.failed |= summary.failed;
	heading->y = (double)(uint64_t)(heading->y + size);
}

static struct pf_background background_of(const struct pf_graph *graph)
{
	return graph->style->has_background ? graph->style->background :
					      pf_palette_background(graph->palette);
}

static void open_document(const struct pf_graph *graph, double height, struct pf_buf *svg)
{
	const struct pf_style *style = graph->style;
	char across[PF_DECIMAL_SIZE], down[PF_DECIMAL_SIZE];
	pf_text_decimal(across, (uint64_t)(graph->width * 100 + 0.5), 2);
	pf_text_decimal(down, (uint64_t)(height * 100 + 0.5), 2);
	pf_buf_printf(svg,
		      "<?xml version=\"1.0\" encoding=\"%s\"?>\n"
		      "<svg version=\"1.1\" width=\"%s\" height=\"%s\" viewBox=\"0 0 %s %s\" "
		      "xmlns=\"http://www.w3.org/2000/svg\" "
		      "xmlns:xlink=\"http://www.w3.org/1999/xlink\"",
		      style->encoding ? style->encoding : "UTF-8", across, down, across, down);
	/* A background that was asked for stays, whatever the reader's theme. */
	if (style->has_background)
		pf_buf_printf(svg, " class=\"fixed %s\"",
			      pf_background_is_dark(style->background) ? "dark" : "light");
	pf_svg_add_length(svg, "font-size", style->font_size);
	pf_buf_add_string(svg, " font-family=\"");
	pf_markup_add_string(svg, style->font ? style->font : DEFAULT_FONT);
	pf_buf_add_string(svg, "\">\n");
}

static void add_background(const struct pf_graph *graph, struct pf_buf *svg)
{
	struct pf_background background = background_of(graph);
	if (background.top != background.bottom)
		pf_buf_printf(
			svg,
			"<linearGradient id=\"sky\" x2=\"0\" y2=\"1\">"
			"<stop stop-color=\"#%06x\"/><stop offset=\"1\" stop-color=\"#%06x\"/>"
			"</linearGradient>\n",
			background.top, background.bottom);
	pf_buf_add_string(svg, "<rect id=\"background\" width=\"100%\" height=\"100%\" fill=\"");
	if (background.top != background.bottom)
		pf_buf_add_string(svg, "url(#sky)\"/>\n");
	else
		pf_buf_printf(svg, "#%06x\"/>\n", background.top);
}

void pf_graph_add_page(const struct pf_graph *graph, const struct pf_buf *payload,
		       struct pf_buf *svg)
{
	PF_CLEANUP(heading_deinit) struct heading heading = { graph };
	write_heading(&heading);
	open_document(graph, heading.y + graph->rows * graph->style->row_height + PF_GRAPH_MARGIN,
		      svg);
	pf_buf_printf(svg, "<style><![CDATA[\n%s]]></style>\n", style_sheet);
	add_background(graph, svg);
	pf_buf_printf(svg, "<g id=\"picture\">\n<g id=\"heading\" fill=\"%s\">\n%s</g>\n",
		      pf_background_is_dark(background_of(graph)) ? "#e4e6ea" : "#1c2026",
		      pf_buf_text(&heading.svg));
	/* The script comes before the frames, to spare the browser from laying them out. */
	pf_buf_add_string(svg, "<metadata id=\"profile\">");
	pf_buf_add(svg, payload->data, payload->len);
	pf_buf_printf(svg, "</metadata>\n<script><![CDATA[\n%s]]></script>\n", script);
	pf_buf_add_string(svg, "<g id=\"frames\">\n");
	pf_graph_add_frames(graph, heading.y, svg);
	pf_buf_add_string(svg, "</g>\n</g>\n</svg>\n");
	svg->failed |= heading.svg.failed;
}
