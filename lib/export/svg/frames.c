/* The frames of the picture: for each box a group of a tooltip, a rectangle and its text. */
#include "base/text.h"
#include "export/markup.h"
#include "export/svg/graph.h"

#include <math.h>

/* A text of fewer characters says nothing. */
#define LEAST_CHARACTERS 4

struct painter {
	const struct pf_graph *graph;
	struct pf_buf *svg;
	struct pf_buf tooltip;
	double top, largest_change;
};

/* The two sides of a box. The root takes up what --total adds. */
struct sides {
	struct pf_tally now, before;
};

static struct sides sides_of(const struct pf_graph *graph, const struct pf_box *box)
{
	const struct pf_sums *from = &graph->sums[box->first], *to = &graph->sums[box->end];
	struct sides sides = {
		{ to->now.count - from->now.count, to->now.weight - from->now.weight },
		{ to->before.count - from->before.count, to->before.weight - from->before.weight },
	};
	if (!box->depth) {
		sides.now.weight = graph->whole;
		sides.before.weight = graph->before;
	}
	return sides;
}

static double change_of(const struct pf_graph *graph, struct sides sides)
{
	return pf_percent(sides.now.weight, graph->whole) -
	       pf_percent(sides.before.weight, graph->before);
}

double pf_graph_largest_change(const struct pf_graph *graph)
{
	/* So that a diff of like profiles is pale. */
	double largest = 1;
	for (size_t i = 0; i < graph->boxes.len; i++)
		largest = fmax(largest,
			       fabs(change_of(graph, sides_of(graph, &graph->boxes.items[i]))));
	return largest;
}

enum pf_category pf_graph_category(const struct pf_graph *graph, const struct pf_box *box)
{
	enum pf_category own = graph->names.items[box->name].category;
	const struct pf_sums *first = &graph->sums[box->first], *end = &graph->sums[box->end];
	/* Even a frame that does nothing but wait runs a little, on its way in and out. */
	bool waits = 10 * (end->running - first->running) < end->width - first->width;
	return waits && own != PF_CATEGORY_LABEL && own != PF_CATEGORY_TRUNCATED ?
		       PF_CATEGORY_OFF_CPU :
		       own;
}

const char *pf_graph_category_name(const struct pf_graph *graph, enum pf_category category)
{
	if (category == PF_CATEGORY_NATIVE && !graph->profile->unit)
		return "native or unmarked";
	return pf_category_name(category);
}

void pf_svg_add_length(struct pf_buf *svg, const char *name, double value)
{
	char digits[PF_DECIMAL_SIZE];
	pf_buf_add_char(svg, ' ');
	pf_buf_add_string(svg, name);
	pf_buf_add(svg, "=\"", 2);
	pf_buf_add(svg, digits, pf_text_decimal(digits, (uint64_t)(fmax(value, 0) * 100 + 0.5), 2));
	pf_buf_add_char(svg, '"');
}

static uint32_t color_of(const struct painter *painter, const struct pf_box *box)
{
	const struct pf_graph *graph = painter->graph;
	const struct pf_name *name = &graph->names.items[box->name];
	if (graph->profile->is_diff) {
		double change = change_of(graph, sides_of(graph, box));
		int step =
			(int)(sqrt(fabs(change) / painter->largest_change) * PF_CHANGE_STEPS + 0.5);
		return pf_color_of_change((change < 0) != graph->style->negate ? -step : step);
	}
	if (pf_graph_shows_kind(graph) && pf_graph_category(graph, box) == PF_CATEGORY_OFF_CPU)
		return pf_category_color(PF_CATEGORY_OFF_CPU);
	return name->color;
}

static void add_share(struct pf_buf *text, const struct pf_measure *measure, struct pf_tally tally,
		      uint64_t whole)
{
	pf_amount_add_tally(text, measure, tally);
	pf_buf_add_string(text, ", ");
	pf_amount_add_percent(text, pf_percent(tally.weight, whole));
}

static void describe(const struct pf_graph *graph, const struct pf_box *box, struct pf_buf *text)
{
	const struct pf_name *name = &graph->names.items[box->name];
	struct sides sides = sides_of(graph, box);
	if (name->decoration && name->decoration->title) {
		pf_buf_add_string(text, name->decoration->title);
		return;
	}
	pf_buf_add(text, name->text, name->len);
	pf_buf_add_string(text, " (");
	add_share(text, &graph->measure, sides.now, graph->whole);
	pf_buf_add_string(text, ", self ");
	pf_amount_add_percent(text, pf_percent(box->self, graph->whole));
	if (graph->profile->is_diff) {
		pf_buf_add_string(text, "; before ");
		add_share(text, &graph->measure, sides.before, graph->before);
		pf_buf_add_string(text, "; ");
		pf_amount_add_change(text, change_of(graph, sides));
	}
	pf_buf_add_char(text, ')');
}

static void add_attribute(struct pf_buf *svg, const char *name, const char *value)
{
	pf_buf_printf(svg, " %s=\"", name);
	pf_markup_add_string(svg, value);
	pf_buf_add_char(svg, '"');
}

/* Opens the element around a frame, and returns its end tag. */
static const char *open_group(struct pf_buf *svg, const struct pf_decoration *decoration)
{
	bool is_link = decoration && decoration->href, has_target = false;
	pf_buf_add_string(svg, is_link ? "<a" : "<g");
	if (is_link)
		add_attribute(svg, "xlink:href", decoration->href);
	for (size_t i = 0; decoration && i < decoration->attributes.len; i++) {
		const struct pf_attribute *attribute = &decoration->attributes.items[i];
		add_attribute(svg, attribute->name, attribute->value);
		has_target |= strcmp(attribute->name, "target") == 0;
	}
	if (is_link && !has_target)
		add_attribute(svg, "target", "_top");
	pf_buf_add_char(svg, '>');
	return is_link ? "</a>\n" : "</g>\n";
}

static void add_shapes(const struct painter *painter, const struct pf_box *box)
{
	const struct pf_graph *graph = painter->graph;
	const struct pf_style *style = graph->style;
	struct pf_buf *svg = painter->svg;
	double scale = (graph->width - 2 * PF_GRAPH_MARGIN) / graph->full_width;
	double start = graph->sums[box->first].width;
	double width =
		scale * (box->depth ? graph->sums[box->end].width - start : graph->full_width);
	double x = PF_GRAPH_MARGIN + scale * start, height = fmax(style->row_height - 1, 1);
	double y =
		painter->top +
		style->row_height * (style->inverted ? box->depth : graph->rows - 1 - box->depth);
	pf_buf_add_string(svg, "<rect");
	pf_svg_add_length(svg, "x", x);
	pf_svg_add_length(svg, "y", y);
	pf_svg_add_length(svg, "width", width);
	pf_svg_add_length(svg, "height", height);
	pf_buf_add_string(svg, " fill=\"");
	/* Scripts made for flamegraph.pl's colours look for rgb(); the others can be shorter. */
	if (pf_graph_shows_kind(graph))
		pf_buf_printf(svg, "#%06x", color_of(painter, box));
	else
		pf_color_add(svg, color_of(painter, box));
	bool is_gone = !sides_of(graph, box).now.weight && width >= PF_GRAPH_PADDING;
	pf_buf_add_string(svg, is_gone ? "\" class=\"gone\"/>" : "\"/>");
	double room = (width - 2 * PF_GRAPH_PADDING) / (style->font_size * graph->font_width);
	if (room < LEAST_CHARACTERS)
		return;
	pf_buf_add_string(svg, "<text");
	pf_svg_add_length(svg, "x", x + PF_GRAPH_PADDING);
	pf_svg_add_length(svg, "y", y + height / 2 + 0.28 * style->font_size);
	pf_buf_add_char(svg, '>');
	pf_name_add_fitted(svg, &graph->names.items[box->name], (size_t)room);
	pf_buf_add_string(svg, "</text>");
}

void pf_graph_add_frames(const struct pf_graph *graph, double top, struct pf_buf *svg)
{
	struct painter painter = { graph, svg, .top = top,
				   .largest_change = pf_graph_largest_change(graph) };
	for (size_t i = 0; i < graph->boxes.len && svg->len <= PF_GRAPH_MAX_SIZE && !svg->failed;
	     i++) {
		const struct pf_box *box = &graph->boxes.items[i];
		const char *end_tag = open_group(svg, graph->names.items[box->name].decoration);
		pf_buf_truncate(&painter.tooltip, 0);
		describe(graph, box, &painter.tooltip);
		pf_buf_add_string(svg, "<title>");
		pf_markup_add(svg, painter.tooltip.data, painter.tooltip.len);
		pf_buf_add_string(svg, "</title>");
		add_shapes(&painter, box);
		pf_buf_add_string(svg, end_tag);
	}
	svg->failed |= painter.tooltip.failed;
	pf_buf_deinit(&painter.tooltip);
}
