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
	struct pf_sums sums = { 0 };
	for (size_t i = 0; i < graph->stacks.len; i++) {
		const struct pf_graph_stack *stack = &graph->stacks.items[i];
		sums.now.count += stack->now.count;
		sums.now.weight += stack->now.weight;
		sums.before.count += stack->before.count;
		sums.before.weight += stack->before.weight;
		sums.width += stack->width;
		sums.running += is_waiting(graph, stack) ? 0 : stack->width;
		graph->sums[i + 1] = sums;
	}
	graph->full_width = sums.width + (double)(graph->whole - sums.now.weight);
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
	const struct pf_sums *from = &graph->sums[box.first], *to = &graph->sums[end];
	double width = to->width - from->width;
	if (box.depth && (width <= 0 || width < least || graph->boxes.len > MAX_BOXES))
		return true;
	box.end = end;
	/* Merged from the leaf, all the time is spent in the first row; the rest are callers. */
	if (graph->from_leaf && box.depth)
		box.self = box.depth == 1 ? to->now.weight - from->now.weight : 0;
	graph->rows = pf_max(graph->rows, box.depth + 1);
	return pf_array_push(&graph->boxes, box);
}

bool pf_graph_lay_out(struct pf_graph *graph)
{
	PF_ARRAY(struct pf_box) open = { 0 };
	bool ok = add_up(graph) && pf_array_push(&open, (struct pf_box){ 0 });
	double least = least_width(graph);
	for (uint32_t i = 0; ok && i < graph->stacks.len; i++) {
		const struct pf_graph_stack *stack = &graph->stacks.items[i];
		uint32_t level = i ? pf_graph_shared(graph, stack - 1, stack, 0, UINT32_MAX) : 0;
		while (ok && open.len > level + 1)
			ok = close_box(graph, open.items[--open.len], i, least);
		for (; ok && level < stack->depth; level++)
			ok = pf_array_push(&open,
					   (struct pf_box){ pf_graph_name_at(graph, stack, level),
							    level + 1, i });
		open.items[open.len - 1].self += stack->now.weight;
	}
	while (ok && open.len)
		ok = close_box(graph, open.items[--open.len], graph->stacks.len, least);
	free(open.items);
	pf_array_sort(&graph->boxes, compare_boxes);
	return ok;
}
