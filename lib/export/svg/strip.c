/*
 * The still picture's strip of activity over time, coloured by kind, with bursts at the bottom.
 * As in the viewer, a sample is spread over the time until the next one is due.
 */
#include "export/svg/graph.h"

#include <math.h>

/* In pixels. */
#define COLUMN_WIDTH 2
/* A column holds at least so many samples, which keeps the strip of a small recording small. */
#define COLUMN_SAMPLES 8
#define LEAST_COLUMNS 32
#define MOST_COLUMNS 2048
/* The bursts, and then the rest of each category. */
#define LAYERS ((size_t)1 + PF_CATEGORY_COUNT)
/* Of its highest column. */
#define FAINT_BURST 0.25

/* Where a stack's time is spent. An allocated class or a field's value ends a stack, but is not. */
static enum pf_category category_of(const struct pf_graph *graph,
				    const struct pf_graph_stack *stack)
{
	enum pf_category category = PF_CATEGORY_LABEL;
	for (uint32_t back = 1; back <= pf_min(stack->depth, 2) && category == PF_CATEGORY_LABEL;
	     back++)
		category = graph->names
				   .items[pf_graph_name_at(graph, stack, stack->depth - back) +
					  pf_graph_tier_at(graph, stack, stack->depth - back)]
				   .category;
	return category;
}

static uint8_t *sort_into_layers(const struct pf_graph *graph)
{
	uint8_t *layers = calloc(graph->stacks.len, 1);
	for (size_t i = 0; layers && i < graph->stacks.len; i++)
		layers[i] = 1 + category_of(graph, &graph->stacks.items[i]);
	for (size_t i = 0; layers && i < graph->timeline.bursts.len; i++) {
		const struct pf_burst *burst = &graph->timeline.bursts.items[i];
		memset(layers + burst->first, 0, burst->end - burst->first);
	}
	return layers;
}

/* From column @at on, each of @steps is to be higher by @rate. */
static void add_step(double *steps, double at, double rate)
{
	size_t column = (size_t)at;
	steps[column] += rate * ((double)column + 1 - at);
	steps[column + 1] += rate * (at - (double)column);
}

static void add_rows(const struct pf_graph *graph, const uint8_t *layers)
{
	const struct pf_timeline *timeline = &graph->timeline;
	const struct pf_samples *samples = &graph->profile->samples;
	const struct pf_strip *strip = &graph->strip;
	double columns = (double)strip->columns,
	       origin = (double)(timeline->start * timeline->tick);
	double scale = columns / (double)((timeline->end - timeline->start) * timeline->tick);
	for (size_t row = 0; row < samples->len; row++) {
		double weight = (double)pf_samples_value(samples, PF_COLUMN_WEIGHT, row);
		bool is_wait = pf_samples_value(samples, PF_COLUMN_TYPE, row) == PF_SAMPLE_WAIT;
		double length = scale * (is_wait ? fmax(weight, 1) : (double)timeline->interval);
		double from = scale * ((double)pf_row_time(graph->profile, row) - origin);
		double *steps = strip->weights +
				layers[pf_graph_place_of_row(graph, row)] * (strip->columns + 2);
		add_step(steps, pf_min(from, columns), weight / length);
		add_step(steps, pf_min(from + length, columns), -weight / length);
	}
}

bool pf_graph_measure_strip(struct pf_graph *graph)
{
	struct pf_strip *strip = &graph->strip;
	size_t fitting = (size_t)((graph->width - 2 * PF_GRAPH_MARGIN) / COLUMN_WIDTH);
	size_t filled = pf_min(graph->profile->samples.len / COLUMN_SAMPLES, MOST_COLUMNS);
	strip->columns = pf_max(pf_min(fitting, filled), LEAST_COLUMNS);
	strip->weights = calloc(LAYERS * (strip->columns + 2), sizeof(double));
	PF_AUTO_FREE uint8_t *layers = sort_into_layers(graph);
	if (!strip->weights || !layers)
		return false;
	add_rows(graph, layers);
	for (size_t layer = 0; layer < LAYERS; layer++) {
		double *weights = strip->weights + layer * (strip->columns + 2), sum = 0, most = 0;
		for (size_t column = 0; column < strip->columns; column++) {
			sum += weights[column];
			most = fmax(most, sum);
			/* What rounding leaves of a sum that is back at nothing must not show. */
			weights[column] = sum > most * 1e-9 ? sum : 0;
		}
		if (layer)
			strip->shows[layer - 1] = most > 0;
	}
	return true;
}

/* The weight of a column up to and with @layer. */
static double top_of(const struct pf_strip *strip, size_t layer, size_t column)
{
	double sum = 0;
	for (size_t below = 0; below <= layer; below++)
		sum += strip->weights[below * (strip->columns + 2) + column];
	return sum;
}

/* In whole columns and pixels. It is drawn over by the layers under it, and so needs no floor. */
static void add_outline(const struct pf_strip *strip, size_t layer, double most,
			struct pf_buf *path)
{
	const double *own = strip->weights + layer * (strip->columns + 2);
	long height = 0;
	double faint = 0;
	/* The least that ran must show, but the odd sample of a burst's frame is no burst. */
	for (size_t column = 0; !layer && column < strip->columns; column++)
		faint = fmax(faint, own[column] * FAINT_BURST);
	for (size_t column = 0, drawn = 0; column <= strip->columns; column++) {
		long next = 0;
		if (column < strip->columns && own[column] > 0)
			next = lround(fmax(top_of(strip, layer, column) / most * PF_STRIP_HEIGHT,
					   own[column] > faint));
		if (next == height)
			continue;
		pf_buf_printf(path, "h%zuV%ld", column - drawn, next);
		height = next;
		drawn = column;
	}
}

void pf_graph_add_strip(const struct pf_graph *graph, double top, struct pf_buf *svg)
{
	const struct pf_strip *strip = &graph->strip;
	PF_AUTO_BUF struct pf_buf path = { 0 };
	double most = 0;
	for (size_t column = 0; column < strip->columns; column++)
		most = fmax(most, top_of(strip, LAYERS - 1, column));
	pf_buf_printf(svg,
		      "<svg id=\"activity\" viewBox=\"0 -%d %zu %d\" preserveAspectRatio=\"none\"",
		      PF_STRIP_HEIGHT, strip->columns, PF_STRIP_HEIGHT);
	pf_svg_add_length(svg, "x", PF_GRAPH_MARGIN);
	pf_svg_add_length(svg, "y", top);
	pf_svg_add_length(svg, "width", graph->width - 2 * PF_GRAPH_MARGIN);
	pf_svg_add_length(svg, "height", PF_STRIP_HEIGHT);
	pf_buf_add_string(svg, "><g transform=\"scale(1 -1)\">\n");
	for (size_t layer = LAYERS; layer--;) {
		uint32_t color =
			layer ? pf_category_color(layer - 1) : pf_color_of_burst(graph->background);
		pf_buf_truncate(&path, 0);
		add_outline(strip, layer, most, &path);
		if (path.len)
			pf_buf_printf(svg, "<path%s fill=\"#%06x\" d=\"M0 0%sz\"/>\n",
				      layer ? "" : " class=\"burst\"", color, path.data);
	}
	pf_buf_add_string(svg, "</g></svg>\n");
	svg->failed |= path.failed;
}
