/*
 * The flame chart of an input that has times: a band for each thread, in which each sample stands
 * at its time. It becomes a row of stacks like any other graph, in which a width is a number of
 * ticks and an idle stretch is a stack without frames. share/flamegraph/chart.js does the same.
 */
#include "export/svg/graph.h"

/* A sample lasts until the next if that comes within so many times the length of a point. */
#define JITTER 1.5

/* A sample, and the ticks that it covers. */
struct slice {
	double from, to;
	struct pf_tally tally;
	uint32_t stack;
	bool is_wait;
};

struct slices {
	struct slice *items;
	size_t len, cap;
};

struct charter {
	struct slices lanes[PF_TIMELINE_THREADS];
	struct pf_stack_times times;
	struct pf_graph_stack *stacks; /* Those of the graph, before it became a chart. */
};

static void charter_deinit(struct charter *charter)
{
	for (size_t lane = 0; lane < PF_TIMELINE_THREADS; lane++)
		free(charter->lanes[lane].items);
	pf_stack_times_deinit(&charter->times);
	free(charter->stacks);
}

static bool add_slice(struct charter *charter, uint32_t lane, struct slice slice)
{
	return lane >= PF_TIMELINE_THREADS || pf_array_push(&charter->lanes[lane], slice);
}

static bool slice_stack(const struct pf_graph *graph, struct charter *charter, uint32_t stack)
{
	const struct pf_timeline *timeline = &graph->timeline;
	struct pf_stack_times *times = &charter->times;
	double tick = (double)timeline->tick;
	bool ok = pf_timeline_read(graph, stack, times), is_time = pf_weighs_time(graph->profile);
	for (size_t i = 0; ok && i < times->points.len; i++) {
		const struct pf_point *point = &times->points.items[i];
		double from = (double)(timeline->start + point->tick);
		double length = (double)(is_time ? point->tally.weight : timeline->interval) / tick;
		ok = add_slice(charter, point->lane,
			       (struct slice){ from, from + length, point->tally, stack });
	}
	for (size_t i = 0; ok && i < times->waits.len; i++) {
		const struct pf_wait *wait = &times->waits.items[i];
		ok = add_slice(charter, wait->lane,
			       (struct slice){ (double)wait->time / tick,
					       (double)(wait->time + wait->length) / tick,
					       { 1, wait->length },
					       stack,
					       true });
	}
	return ok;
}

static int compare_slices(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;
	if (a->from != b->from)
		return PF_COMPARE(a->from, b->from);
	return a->to != b->to ? PF_COMPARE(a->to, b->to) : PF_COMPARE(a->stack, b->stack);
}

static bool add_gap(struct pf_graph *graph, double width)
{
	return width <= 0 ||
	       pf_array_push(&graph->stacks, (struct pf_graph_stack){ .width = width });
}

static bool add_band(struct pf_graph *graph, const struct charter *charter, struct slices *slices)
{
	double time = (double)graph->timeline.start, end = (double)graph->timeline.end;
	double interval = (double)graph->timeline.interval / (double)graph->timeline.tick;
	struct pf_band band = { .first = graph->stacks.len };
	pf_array_sort(slices, compare_slices);
	for (size_t i = 0; i < slices->len; i++) {
		const struct slice *slice = &slices->items[i];
		double reach = slice->is_wait ? slice->to + JITTER * interval :
						slice->from + JITTER * (slice->to - slice->from);
		double to =
			i + 1 < slices->len && slice[1].from <= reach ? slice[1].from : slice->to;
		struct pf_graph_stack stack = charter->stacks[slice->stack];
		stack.now = slice->tally;
		stack.width = pf_min(to, end) - slice->from;
		if (!add_gap(graph, slice->from - time) || !pf_array_push(&graph->stacks, stack))
			return false;
		time = pf_min(to, end);
	}
	if (!add_gap(graph, end - time))
		return false;
	band.end = graph->stacks.len;
	return pf_array_push(&graph->bands, band);
}

bool pf_graph_chart(struct pf_graph *graph)
{
	PF_CLEANUP(charter_deinit) struct charter charter = { 0 };
	for (uint32_t stack = 0; stack < graph->stacks.len; stack++)
		if (!slice_stack(graph, &charter, stack))
			return false;
	charter.stacks = PF_TAKE(graph->stacks.items);
	graph->stacks.len = graph->stacks.cap = 0;
	for (size_t lane = 0; lane < pf_min(graph->timeline.lanes.len, PF_TIMELINE_THREADS); lane++)
		if (!add_band(graph, &charter, &charter.lanes[lane]))
			return false;
	return true;
}
