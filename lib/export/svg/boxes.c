/* Finding the frames in the row of stacks, and keeping those that are wide enough to draw. */
#include "export/svg/graph.h"

/* No box takes less than 64 bytes of the file. */
#define MAX_BOXES (PF_GRAPH_MAX_SIZE / 64)

static bool is_waiting(const struct pf_graph *graph, const struct pf_graph_stack *stack)
{
	return stack->depth &&
	       pf_profile_frame(graph->profile, pf_stack_frame(stack->frames, stack->depth - 1))
			       ->kind == PF_KIND_OFF_CPU;
}

static bool add_up(struct pf_graph *graph)
{
	graph->sums = calloc(graph->stacks.len + 1, sizeof(*graph->sums));
	if (!graph->sums)
		return false;
	struct pf_running_sums sums = { 0 };
	for (size_t i = 0; i < graph->stacks.len; i++) {
		const struct pf_graph_stack *stack = &graph->stacks.items[i];
		pf_tally_add(&sums.now, stack->now);
		pf_tally_add(&sums.before, stack->before);
		sums.width += stack->width;
		sums.running += is_waiting(graph, stack) ? 0 : stack->width;
		graph->sums[i + 1] = sums;
	}
	graph->full_width = pf_graph_is_timed(graph) ?
				    (double)(graph->timeline.end - graph->timeline.start) :
				    sums.width + (double)(graph->whole - sums.now.weight);
	return true;
}

static int compare_boxes(const void *left, const void *right)
{
	const struct pf_box *a = left, *b = right;
	return a->first != b->first ? PF_COMPARE(a->first, b->first) :
				      PF_COMPARE(a->depth, b->depth);
}

/* The width of the narrowest frame that is drawn. */
static double least_width(const struct pf_graph *graph)
{
	double across = graph->style->min_is_percent ? 100 : graph->width - 2 * PF_GRAPH_MARGIN;
	return graph->style->min_width * graph->full_width / across;
}

static bool close_box(struct pf_graph *graph, struct pf_box box, uint32_t end, double least)
{
	const struct pf_running_sums *from = &graph->sums[box.first], *to = &graph->sums[end];
	double width = to->width - from->width;
	if (box.depth && (width <= 0 || width < least || graph->boxes.len > MAX_BOXES))
		return true;
	box.end = end;
	/* Merged from the leaf, all the time is spent in the first row; the rest are callers. */
	if (graph->from_leaf && box.depth)
		box.self = box.depth == 1 ? to->now.weight - from->now.weight : 0;
	graph->rows = pf_max(graph->rows, graph->bands.items[box.band].row + box.depth + 1);
	return pf_array_push(&graph->boxes, box);
}

/* @open are the boxes of @stack, from the root. */
static void add_tiers(const struct pf_graph *graph, const struct pf_graph_stack *stack,
		      struct pf_box *open)
{
	for (uint32_t level = 0; graph->tier_ids && level < stack->depth; level++)
		open[level + 1].tiers[pf_graph_tier_at(graph, stack, level)] += stack->now.weight;
}

static bool lay_out_band(struct pf_graph *graph, uint32_t index)
{
	struct pf_band *band = &graph->bands.items[index];
	PF_ARRAY(struct pf_box) open = { 0 };
	bool ok = pf_array_push(&open, (struct pf_box){ .first = band->first, .band = index });
	double least = least_width(graph);
	band->row = index ? graph->rows + 1 : 0;
	for (uint32_t i = band->first; ok && i < band->end; i++) {
		const struct pf_graph_stack *stack = &graph->stacks.items[i];
		uint32_t level = i > band->first ?
					 pf_graph_shared(graph, stack - 1, stack, 0, UINT32_MAX) :
					 0;
		while (ok && open.len > level + 1)
			ok = close_box(graph, open.items[--open.len], i, least);
		for (; ok && level < stack->depth; level++)
			ok = pf_array_push(&open,
					   (struct pf_box){ pf_graph_name_at(graph, stack, level),
							    level + 1, i, .band = index });
		if (!ok)
			break;
		open.items[open.len - 1].self += stack->now.weight;
		add_tiers(graph, stack, open.items);
	}
	while (ok && open.len)
		ok = close_box(graph, open.items[--open.len], band->end, least);
	free(open.items);
	return ok;
}

bool pf_graph_lay_out(struct pf_graph *graph)
{
	bool ok = add_up(graph) &&
		  (graph->bands.len ||
		   pf_array_push(&graph->bands, (struct pf_band){ 0, graph->stacks.len }));
	for (uint32_t band = 0; ok && band < graph->bands.len; band++)
		ok = lay_out_band(graph, band);
	pf_array_sort(&graph->boxes, compare_boxes);
	return ok;
}
