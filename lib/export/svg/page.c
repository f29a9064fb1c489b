/* The document around the frames: heading, legend, style sheet, and the viewer with its data. */
#include "base/text.h"
#include "export/markup.h"
#include "export/svg/graph.h"

#include <math.h>

#define DEFAULT_FONT "Verdana, 'DejaVu Sans', sans-serif"
#define WIDTH_OF_DIFF " after, or before for stacks that disappeared"
#define SEPARATOR " \u00b7 "
/* In font sizes. */
#define LINE_HEIGHT 1.5
#define TITLE_SIZE 1.4
/* For an entry of the legend that is only a text. */
#define NO_COLOR UINT32_MAX
/* The room in the legend for the name of a burst. */
#define BURST_COLUMNS 32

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

/* An entry of the legend. @class may be NULL. @text is markup. */
static void add_key(struct heading *heading, uint32_t color, const char *class, const char *text)
{
	const struct pf_graph *graph = heading->graph;
	struct pf_buf *svg = &heading->svg;
	double size = graph->style->font_size;
	double width = size * (1.3 + graph->font_width * (double)strlen(text));
	if (!heading->x || heading->x + width > graph->width - PF_GRAPH_MARGIN) {
		heading->x = PF_GRAPH_MARGIN;
		heading->y += size * LINE_HEIGHT;
	}
	if (color != NO_COLOR) {
		pf_buf_add_string(svg, "<circle");
		if (class)
			pf_buf_printf(svg, " class=\"%s\"", class);
		pf_svg_add_length(svg, "cx", heading->x + size * 0.45);
		pf_svg_add_length(svg, "cy", heading->y - size / 3);
		pf_svg_add_length(svg, "r", size * 0.45);
		pf_buf_add_string(svg, " fill=\"");
		pf_color_add(svg, color);
		pf_buf_add_string(svg, "\"/>");
	}
	pf_buf_add_string(svg, "<text");
	pf_svg_add_length(svg, "x", heading->x + (color == NO_COLOR ? 0 : size * 1.3));
	pf_svg_add_length(svg, "y", heading->y);
	pf_buf_printf(svg, ">%s</text>\n", text);
	heading->x += width + size;
}

static void add_burst_key(struct heading *heading, const struct pf_name *name)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	pf_buf_add_string(&text, "bursts of ");
	pf_name_add_fitted(&text, name, BURST_COLUMNS);
	add_key(heading, pf_color_of_burst(heading->graph->background), "burst",
		pf_buf_text(&text));
	heading->svg.failed |= text.failed;
}

static void add_kind_legend(struct heading *heading)
{
	const struct pf_graph *graph = heading->graph;
	bool shown[PF_CATEGORY_COUNT];
	memcpy(shown, graph->strip.shows, sizeof(shown));
	for (size_t i = 0; pf_graph_shows_kind(graph) && i < graph->boxes.len; i++)
		if (graph->boxes.items[i].depth)
			pf_graph_mark_categories(graph, &graph->boxes.items[i], shown);
	if (!pf_graph_shows_kind(graph) && graph->timeline.tick)
		add_key(heading, NO_COLOR, NULL, "Timeline:");
	for (enum pf_category category = 0; category < PF_CATEGORY_COUNT; category++)
		if (shown[category])
			add_key(heading, pf_category_color(category), NULL,
				pf_graph_category_name(graph, category));
	for (size_t i = 0; i < graph->timeline.bursts.len; i++)
		add_burst_key(heading, &graph->names.items[graph->timeline.bursts.items[i].name]);
}

static void add_diff_legend(struct heading *heading)
{
	int grew = heading->graph->style->negate ? -PF_CHANGE_STEPS : PF_CHANGE_STEPS;
	bool is_absolute = heading->graph->profile->is_absolute;
	add_key(heading, pf_color_of_change(grew), NULL,
		is_absolute ? "weight grew" : "share grew");
	add_key(heading, pf_color_of_change(0), NULL, "unchanged");
	add_key(heading, pf_color_of_change(-grew), NULL,
		is_absolute ? "weight shrank" : "share shrank");
	add_key(heading, pf_color_of_change(-grew / 2), "gone", "disappeared");
	add_key(heading, NO_COLOR, NULL,
		is_absolute ? "Width: the weight" WIDTH_OF_DIFF : "Width: the share" WIDTH_OF_DIFF);
}

/* The threads that a chart leaves to the viewer. */
static void add_omitted(const struct pf_graph *graph, struct pf_buf *text)
{
	const struct pf_timeline *timeline = &graph->timeline;
	uint64_t weight = 0;
	if (!pf_graph_is_timed(graph) || timeline->lanes.len == graph->bands.len)
		return;
	for (size_t lane = graph->bands.len; lane < timeline->lanes.len; lane++)
		weight += timeline->lanes.items[lane].total;
	pf_buf_printf(text, "Not drawn: the least busy %zu of %zu threads, with ",
		      timeline->lanes.len - graph->bands.len, timeline->lanes.len);
	pf_amount_add_percent(text, pf_percent(weight, graph->whole));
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
	pf_buf_truncate(&summary, 0);
	add_omitted(graph, &summary);
	if (summary.len)
		add_line(heading, "omitted", size, summary.data);
	if (graph->style->notes) {
		pf_buf_add_string(&heading->svg, "<metadata id=\"notes\">");
		pf_markup_add_string(&heading->svg, graph->style->notes);
		pf_buf_add_string(&heading->svg, "</metadata>\n");
	}
	pf_buf_add_string(&heading->svg, "<g id=\"legend\">\n");
	if (graph->profile->is_diff)
		add_diff_legend(heading);
	else
		add_kind_legend(heading);
	pf_buf_add_string(&heading->svg, "</g>\n");
	heading->svg.failed |= summary.failed;
	heading->y = (double)(uint64_t)(heading->y + size);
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
	/* It names the window. The id hides it from scripts that grep for frames' titles. */
	pf_buf_add_string(svg, "\">\n<title id=\"name\">");
	pf_markup_add_string(svg, title_of(graph));
	pf_buf_add_string(svg, "</title>\n");
}

static void add_background(const struct pf_graph *graph, struct pf_buf *svg)
{
	struct pf_background background = graph->background;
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

/* In a chart the lines of the axis run down through the frames, which end at @bottom. */
static void add_timeline(const struct pf_graph *graph, double top, double bottom, const char *ink,
			 struct pf_buf *svg)
{
	double size = graph->style->font_size, baseline = top + size;
	pf_buf_printf(svg, "<g id=\"marks\" fill=\"%s\">\n", ink);
	if (pf_graph_is_timed(graph))
		pf_graph_add_axis(graph, bottom + size * LINE_HEIGHT, 0, svg);
	pf_graph_add_axis(graph, baseline,
			  pf_graph_is_timed(graph) ? bottom + size - baseline : PF_GRAPH_PADDING,
			  svg);
	pf_buf_add_string(svg, "</g>\n");
	pf_graph_add_strip(graph, baseline + PF_GRAPH_PADDING, svg);
}

void pf_graph_add_page(const struct pf_graph *graph, const struct pf_buf *payload,
		       struct pf_buf *svg)
{
	PF_CLEANUP(heading_deinit) struct heading heading = { graph };
	const char *ink = pf_background_is_dark(graph->background) ? "#e4e6ea" : "#1c2026";
	double size = graph->style->font_size;
	write_heading(&heading);
	double top = heading.y;
	if (graph->timeline.tick)
		top += ceil(size) + PF_GRAPH_PADDING + PF_STRIP_HEIGHT + PF_GRAPH_MARGIN;
	double bottom = top + graph->rows * graph->style->row_height;
	open_document(graph,
		      bottom + PF_GRAPH_MARGIN +
			      (pf_graph_is_timed(graph) ? size * LINE_HEIGHT : 0),
		      svg);
	pf_buf_printf(svg, "<style><![CDATA[\n%s]]></style>\n", style_sheet);
	add_background(graph, svg);
	pf_buf_printf(svg, "<g id=\"picture\">\n<g id=\"heading\" fill=\"%s\">\n%s</g>\n", ink,
		      pf_buf_text(&heading.svg));
	if (graph->timeline.tick)
		add_timeline(graph, heading.y, bottom, ink, svg);
	/* The script comes before the frames, to spare the browser from laying them out. */
	pf_buf_add_string(svg, "<metadata id=\"profile\">");
	pf_buf_add(svg, payload->data, payload->len);
	pf_buf_printf(svg, "</metadata>\n<script><![CDATA[\n%s]]></script>\n", script);
	pf_graph_add_frames(graph, top, svg);
	pf_buf_add_string(svg, "</g>\n</svg>\n");
	svg->failed |= heading.svg.failed;
}
