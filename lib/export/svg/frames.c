/* The frames of the picture: a group of a tooltip, a rectangle and a text, or else a sliver. */
#include "base/text.h"
#include "export/markup.h"
#include "export/svg/graph.h"
#include "export/svg/slivers.h"

#include <inttypes.h>
#include <math.h>

/* A text of fewer characters says nothing. */
#define LEAST_CHARACTERS 4
/* A tier's share of a colour is rounded to so many steps, as in the viewer. */
#define TIER_STEPS 8
/* The part of a frame's height that the bar of its tiers takes. */
#define TIER_BAR 0.2
/* So many of the widest frames get an element, and so do all that are a pixel wide. */
#define MOST_ELEMENTS 4000
#define STEPS_PER_PIXEL 256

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
	const struct pf_running_sums *from = &graph->sums[box->first], *to = &graph->sums[box->end];
	struct sides sides = {
		{ to->now.count - from->now.count, to->now.weight - from->now.weight },
		{ to->before.count - from->before.count, to->before.weight - from->before.weight },
	};
	if (!box->depth && !pf_graph_is_timed(graph)) {
		sides.now.weight = graph->whole;
		sides.before.weight = graph->before;
	}
	return sides;
}

static double change_of(const struct pf_graph *graph, struct sides sides)
{
	return pf_percent(sides.now.weight,
			  graph->profile->is_absolute ? graph->before : graph->whole) -
	       pf_percent(sides.before.weight, graph->before);
}

/* The change, in points, that gets a diff's strongest colour. */
static double largest_change(const struct pf_graph *graph)
{
	/* So that a diff of like profiles is pale. */
	double largest = 1;
	for (size_t i = 0; i < graph->boxes.len; i++)
		largest = fmax(largest,
			       fabs(change_of(graph, sides_of(graph, &graph->boxes.items[i]))));
	return largest;
}

/* Whether @box has the colour of waiting, in place of its own. */
static bool only_waits(const struct pf_graph *graph, const struct pf_box *box)
{
	enum pf_category own = graph->names.items[box->name].category;
	const struct pf_running_sums *first = &graph->sums[box->first],
				     *end = &graph->sums[box->end];
	/* Even a frame that does nothing but wait runs a little, on its way in and out. */
	bool waits = 10 * (end->running - first->running) < end->width - first->width;
	return waits && pf_graph_shows_kind(graph) && own != PF_CATEGORY_LABEL &&
	       own != PF_CATEGORY_TRUNCATED;
}

/* The tiers in which a box ran. There is at least one. */
struct mix {
	const struct pf_name *names[PF_MAX_TIERS];
	double shares[PF_MAX_TIERS];
	size_t count;
};

static struct mix mix_of(const struct pf_graph *graph, const struct pf_box *box)
{
	const struct pf_name *name = &graph->names.items[box->name];
	uint64_t total = sides_of(graph, box).now.weight;
	if (name->tiers < 2 || !total)
		return (struct mix){ { name }, { 1 }, 1 };
	struct mix mix = { 0 };
	for (size_t tier = 0; tier < name->tiers; tier++) {
		mix.names[mix.count] = name + tier;
		mix.shares[mix.count] = (double)box->tiers[tier] / (double)total;
		mix.count += box->tiers[tier] > 0;
	}
	return mix;
}

void pf_graph_mark_categories(const struct pf_graph *graph, const struct pf_box *box, bool *shown)
{
	struct mix mix = mix_of(graph, box);
	for (size_t i = 0; i < mix.count; i++)
		shown[only_waits(graph, box) ? PF_CATEGORY_OFF_CPU : mix.names[i]->category] = true;
}

const char *pf_graph_category_name(const struct pf_graph *graph, enum pf_category category)
{
	if (category == PF_CATEGORY_NATIVE && !graph->profile->unit)
		return "native or unmarked";
	return pf_category_name(category);
}

static uint32_t color_of(const struct painter *painter, const struct pf_box *box)
{
	const struct pf_graph *graph = painter->graph;
	if (graph->profile->is_diff) {
		double change = change_of(graph, sides_of(graph, box));
		int step =
			(int)(sqrt(fabs(change) / painter->largest_change) * PF_CHANGE_STEPS + 0.5);
		return pf_color_of_change((change < 0) != graph->style->negate ? -step : step);
	}
	if (only_waits(graph, box))
		return pf_category_color(PF_CATEGORY_OFF_CPU);
	struct mix mix = mix_of(graph, box);
	uint32_t colors[PF_MAX_TIERS], weights[PF_MAX_TIERS];
	for (size_t i = 0; i < mix.count; i++) {
		uint32_t steps = (uint32_t)lround(mix.shares[i] * TIER_STEPS);
		colors[i] = mix.names[i]->color;
		/* By the square of its share, so that the leading tier can still be told. */
		weights[i] = steps * steps;
	}
	return pf_color_blend(colors, weights, mix.count);
}

/* In a chart, the root of a band is its thread. */
static void add_thread(const struct pf_graph *graph, const struct pf_box *box, struct pf_buf *text)
{
	const struct pf_lane *lane = &graph->timeline.lanes.items[box->band];
	const char *name = pf_profile_string(graph->profile, lane->comm);
	pf_buf_add_string(text, "thread");
	if (lane->tid != PF_ABSENT)
		pf_buf_printf(text, " %" PRId64, lane->tid);
	if (*name)
		pf_buf_printf(text, " %s", name);
}

static bool is_thread(const struct pf_graph *graph, const struct pf_box *box)
{
	return !box->depth && pf_graph_is_timed(graph);
}

static void add_tier_shares(const struct pf_graph *graph, struct mix mix, struct pf_buf *text)
{
	for (size_t i = 0; mix.count > 1 && i < mix.count; i++) {
		pf_buf_add_string(text, i ? ", " : "; ");
		pf_amount_add_percent(text, 100 * mix.shares[i]);
		pf_buf_printf(text, " %s", pf_graph_category_name(graph, mix.names[i]->category));
	}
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
	if (is_thread(graph, box))
		add_thread(graph, box, text);
	else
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
	add_tier_shares(graph, mix_of(graph, box), text);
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

struct place {
	double x, y, width, height;
};

static double frame_height(const struct pf_graph *graph)
{
	return fmax(graph->style->row_height - 1, 1);
}

static struct place place_of(const struct painter *painter, const struct pf_box *box)
{
	const struct pf_graph *graph = painter->graph;
	const struct pf_style *style = graph->style;
	const struct pf_band *band = &graph->bands.items[box->band];
	double scale = (graph->width - 2 * PF_GRAPH_MARGIN) / graph->full_width;
	double start = graph->sums[box->first].width;
	uint32_t row = band->row + box->depth;
	return (struct place){
		PF_GRAPH_MARGIN + scale * (start - graph->sums[band->first].width),
		painter->top + style->row_height * (style->inverted ? row : graph->rows - 1 - row),
		scale * (box->depth ? graph->sums[box->end].width - start : graph->full_width),
		frame_height(graph),
	};
}

/* A bar along the foot of a frame, divided as its tiers are. */
static void add_tier_bar(struct pf_buf *svg, struct mix mix, struct place place)
{
	for (size_t i = 0; mix.count > 1 && i < mix.count; i++) {
		pf_buf_printf(svg, "<path fill=\"#%06x\" d=\"", mix.names[i]->color);
		pf_svg_add_outline(svg, place.x, place.y + (1 - TIER_BAR) * place.height,
				   mix.shares[i] * place.width, TIER_BAR * place.height);
		pf_buf_add_string(svg, "\"/>");
		place.x += mix.shares[i] * place.width;
	}
}

static void add_shapes(const struct painter *painter, const struct pf_box *box)
{
	const struct pf_graph *graph = painter->graph;
	const struct pf_style *style = graph->style;
	struct pf_buf *svg = painter->svg;
	struct place place = place_of(painter, box);
	double x = place.x, y = place.y, width = place.width, height = place.height;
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
	if (pf_graph_shows_kind(graph) && !only_waits(graph, box))
		add_tier_bar(svg, mix_of(graph, box), place);
	pf_buf_add_string(svg, "<text");
	pf_svg_add_length(svg, "x", x + PF_GRAPH_PADDING);
	pf_svg_add_length(svg, "y", y + height / 2 + 0.28 * style->font_size);
	pf_buf_add_char(svg, '>');
	if (is_thread(graph, box)) {
		PF_AUTO_BUF struct pf_buf text = { 0 };
		add_thread(graph, box, &text);
		pf_markup_add(svg, text.data, text.len);
		svg->failed |= text.failed;
	} else {
		pf_name_add_fitted(svg, &graph->names.items[box->name], (size_t)room);
	}
	pf_buf_add_string(svg, "</text>");
}

/* The width in pixels from which a frame gets an element. */
static double least_element(const struct painter *painter)
{
	const struct pf_graph *graph = painter->graph;
	size_t counts[STEPS_PER_PIXEL + 1] = { 0 }, least = STEPS_PER_PIXEL;
	/* Whoever gives --minwidth has said which frames are worth having. */
	if (graph->style->has_min_width)
		return 0;
	for (size_t i = 0; i < graph->boxes.len; i++)
		counts[(size_t)(fmin(place_of(painter, &graph->boxes.items[i]).width, 1) *
				STEPS_PER_PIXEL)]++;
	for (size_t sum = counts[least]; least && sum + counts[least - 1] <= MOST_ELEMENTS;)
		sum += counts[--least];
	return (double)least / STEPS_PER_PIXEL;
}

static void add_element(struct painter *painter, const struct pf_box *box)
{
	const struct pf_graph *graph = painter->graph;
	struct pf_buf *svg = painter->svg;
	const char *end_tag = open_group(svg, graph->names.items[box->name].decoration);
	pf_buf_truncate(&painter->tooltip, 0);
	describe(graph, box, &painter->tooltip);
	pf_buf_add_string(svg, "<title>");
	pf_markup_add(svg, painter->tooltip.data, painter->tooltip.len);
	pf_buf_add_string(svg, "</title>");
	add_shapes(painter, box);
	pf_buf_add_string(svg, end_tag);
}

void pf_graph_add_frames(const struct pf_graph *graph, double top, struct pf_buf *svg)
{
	struct painter painter = { graph, svg, .top = top,
				   .largest_change = largest_change(graph) };
	struct pf_slivers slivers = { 0 };
	double least = least_element(&painter);
	pf_buf_add_string(svg, "<g id=\"frames\">\n");
	for (size_t i = 0; i < graph->boxes.len && svg->len <= PF_GRAPH_MAX_SIZE && !svg->failed;
	     i++) {
		const struct pf_box *box = &graph->boxes.items[i];
		struct place place = place_of(&painter, box);
		if (place.width >= least || graph->names.items[box->name].decoration) {
			add_element(&painter, box);
			continue;
		}
		struct pf_sliver sliver = { place.x, place.y, place.width,
					    color_of(&painter, box) };
		svg->failed |= !pf_array_push(&slivers, sliver);
	}
	pf_buf_add_string(svg, "</g>\n");
	pf_slivers_draw(&slivers, frame_height(graph), svg);
	free(slivers.items);
	svg->failed |= painter.tooltip.failed;
	pf_buf_deinit(&painter.tooltip);
}
