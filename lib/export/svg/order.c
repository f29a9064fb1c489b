/*
 * Putting the stacks in order from left to right. Each level of each frame is sorted on its own,
 * by the numbers of the names, and a stack that ends in a frame stands after those that go on.
 */
#include "export/svg/graph.h"

/* The key of a stack that has no frame at the level being sorted. */
#define ENDED UINT32_MAX

struct entry {
	double width; /* Of all the entries with its key, when sorting by width. */
	uint32_t key;
	uint32_t stack;
};

/* Entries that agree on their first few levels. */
struct span {
	uint32_t first, end, level;
};

struct sorter {
	struct pf_graph *graph;
	struct entry *entries;
	PF_ARRAY(struct span) pending;
	bool by_width;
};

static void sorter_deinit(struct sorter *sorter)
{
	free(sorter->entries);
	free(sorter->pending.items);
}

static struct pf_graph_stack *stack_of(const struct sorter *sorter, uint32_t entry)
{
	return &sorter->graph->stacks.items[sorter->entries[entry].stack];
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return a->width != b->width ? PF_COMPARE(b->width, a->width) : PF_COMPARE(a->key, b->key);
}

static void sort_entries(struct entry *entries, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (compare_entries(&entries[i - 1], &entries[i]) > 0) {
			qsort(entries, count, sizeof(*entries), compare_entries);
			return;
		}
	}
}

/* Where the entries that have the key of @first end. */
static uint32_t run_end(const struct sorter *sorter, uint32_t first, uint32_t limit)
{
	uint32_t end = first + 1;
	while (end < limit && sorter->entries[end].key == sorter->entries[first].key)
		end++;
	return end;
}

static void sort_by_width(struct sorter *sorter, struct span span)
{
	for (uint32_t first = span.first, end; first < span.end; first = end) {
		end = run_end(sorter, first, span.end);
		double width = 0;
		for (uint32_t i = first; i < end && sorter->entries[i].key != ENDED; i++)
			width += stack_of(sorter, i)->width;
		for (uint32_t i = first; i < end; i++)
			sorter->entries[i].width = width;
	}
	sort_entries(sorter->entries + span.first, span.end - span.first);
}

/* Sums stacks that are drawn alike into the first, and leaves the others without frames. */
static void merge_equal(struct sorter *sorter, uint32_t first, uint32_t end)
{
	struct pf_graph_stack *sum = stack_of(sorter, first);
	for (uint32_t i = first + 1; i < end; i++) {
		struct pf_graph_stack *stack = stack_of(sorter, i);
		sum->now.count += stack->now.count;
		sum->now.weight += stack->now.weight;
		sum->before.count += stack->before.count;
		sum->before.weight += stack->before.weight;
		stack->frames = NULL;
	}
}

/* Sorts @span at the first level where its stacks differ, and queues its parts. */
static bool split(struct sorter *sorter, struct span span)
{
	const struct pf_graph *graph = sorter->graph;
	uint32_t level = UINT32_MAX;
	/* The last stack is the likeliest to differ early, which spares reading the others. */
	for (uint32_t i = span.end - 1; i > span.first && level > span.level; i--)
		level = pf_graph_shared(graph, stack_of(sorter, span.first), stack_of(sorter, i),
					span.level, level);
	for (uint32_t i = span.first; i < span.end; i++) {
		const struct pf_graph_stack *stack = stack_of(sorter, i);
		sorter->entries[i].width = 0;
		sorter->entries[i].key =
			level < stack->depth ? pf_graph_name_at(graph, stack, level) : ENDED;
	}
	sort_entries(sorter->entries + span.first, span.end - span.first);
	if (sorter->by_width)
		sort_by_width(sorter, span);
	for (uint32_t first = span.first, end; first < span.end; first = end) {
		end = run_end(sorter, first, span.end);
		if (sorter->entries[first].key == ENDED)
			merge_equal(sorter, first, end);
		else if (end - first > 1 &&
			 !pf_array_push(&sorter->pending, (struct span){ first, end, level + 1 }))
			return false;
	}
	return true;
}

static bool sort_stacks(struct pf_graph *graph, bool by_width)
{
	size_t count = graph->stacks.len;
	if (count < 2)
		return true;
	PF_CLEANUP(sorter_deinit) struct sorter sorter = { .graph = graph, .by_width = by_width };
	PF_AUTO_FREE struct pf_graph_stack *sorted = calloc(count, sizeof(*sorted));
	sorter.entries = calloc(count, sizeof(*sorter.entries));
	if (!sorted || !sorter.entries ||
	    !pf_array_push(&sorter.pending, (struct span){ 0, count, 0 }))
		return false;
	for (size_t i = 0; i < count; i++)
		sorter.entries[i].stack = i;
	while (sorter.pending.len)
		if (!split(&sorter, sorter.pending.items[--sorter.pending.len]))
			return false;
	graph->stacks.len = 0;
	for (size_t i = 0; i < count; i++)
		if (stack_of(&sorter, i)->frames)
			sorted[graph->stacks.len++] = *stack_of(&sorter, i);
	free(graph->stacks.items);
	graph->stacks.items = PF_TAKE(sorted);
	graph->stacks.cap = count;
	return true;
}

static bool add_stack(struct pf_graph *graph, uint32_t id, struct pf_tally now)
{
	struct pf_stack frames = pf_profile_stack(graph->profile, id);
	struct pf_graph_stack stack = { frames.frames, now,
					pf_column_get(&graph->profile->before, id),
					.depth = frames.depth, .waker = frames.depth };
	size_t sought = pf_palette_shows_chain(graph->palette) ? frames.depth : 0;
	for (size_t i = 0; i < sought && stack.waker == stack.depth; i++)
		if (strcmp(graph->names.items[pf_graph_name_at(graph, &stack, i)].text, "--") == 0)
			stack.waker = i + 1;
	return pf_array_push(&graph->stacks, stack);
}

static void set_widths(struct pf_graph *graph)
{
	double scale = graph->whole && graph->before ? (double)graph->whole / graph->before : 1;
	for (size_t i = 0; i < graph->stacks.len; i++) {
		struct pf_graph_stack *stack = &graph->stacks.items[i];
		stack->width = stack->now.weight ? stack->now.weight : stack->before.weight * scale;
	}
}

bool pf_graph_collect(struct pf_graph *graph)
{
	const struct pf_profile *profile = graph->profile;
	if (graph->is_chart) {
		for (size_t i = 0; i < profile->runs.len; i++)
			if (!add_stack(graph, profile->runs.items[i].stack,
				       profile->runs.items[i].tally))
				return false;
		set_widths(graph);
		return true;
	}
	for (uint32_t id = 0; id < pf_intern_count(&profile->stacks); id++)
		if (pf_profile_has_stack(profile, id) &&
		    !add_stack(graph, id, pf_column_get(&profile->now, id)))
			return false;
	/* Whether a stack disappeared is known only once its likes are merged. */
	if (!sort_stacks(graph, false))
		return false;
	set_widths(graph);
	return !graph->style->by_width || sort_stacks(graph, true);
}

bool pf_graph_reverse(struct pf_graph *graph)
{
	graph->from_leaf = true;
	return graph->is_chart || sort_stacks(graph, graph->style->by_width);
}
