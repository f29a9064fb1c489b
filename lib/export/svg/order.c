/*
 * Putting the stacks in order from left to right. Each level of each frame is sorted on its own,
 * by the numbers of the names, and a stack that ends in a frame stands after those that go on.
 */
#include "export/svg/graph.h"

/* The stacks of a span that have one name at the level being sorted. */
struct bucket {
	double width; /* 0 unless sorting by width. */
	uint32_t name;
	uint32_t count;
};

/* Places in the order whose stacks agree on their first few levels. */
struct span {
	uint32_t first, end, level;
};

struct sorter {
	struct pf_graph *graph;
	uint32_t *order;	 /* Indexes of stacks. */
	uint32_t *keys, *sorted; /* Scratch, by place. */
	uint32_t *slots;	 /* By name: 0, then its bucket's number, then its next place. */
	uint32_t ended;		 /* Stands for the name where a stack has no more frames. */
	PF_ARRAY(struct bucket) buckets;
	PF_ARRAY(struct span) pending;
	bool by_width;
};

static void sorter_deinit(struct sorter *sorter)
{
	free(sorter->order);
	free(sorter->keys);
	free(sorter->sorted);
	free(sorter->slots);
	free(sorter->buckets.items);
	free(sorter->pending.items);
}

static struct pf_graph_stack *stack_of(const struct sorter *sorter, uint32_t place)
{
	return &sorter->graph->stacks.items[sorter->order[place]];
}

static int compare_buckets(const void *left, const void *right)
{
	const struct bucket *a = left, *b = right;
	return a->width != b->width ? PF_COMPARE(b->width, a->width) : PF_COMPARE(a->name, b->name);
}

/* Of two stacks with the same names. */
static int compare_tiers(const void *left, const void *right, void *context)
{
	const struct pf_graph *graph = context;
	const struct pf_graph_stack *a = &graph->stacks.items[*(const uint32_t *)left];
	const struct pf_graph_stack *b = &graph->stacks.items[*(const uint32_t *)right];
	int order = 0;
	for (uint32_t level = 0; graph->tier_ids && !order && level < a->depth; level++)
		order = (int)pf_graph_tier_at(graph, a, level) -
			(int)pf_graph_tier_at(graph, b, level);
	return order;
}

/*
 * Sorts stacks that have the same names by their tiers. Those that agree in these too are summed
 * into the first, and the others are left without frames.
 */
static void merge_equal(struct sorter *sorter, struct span span)
{
	uint32_t *order = sorter->order;
	if (sorter->graph->tier_ids)
		qsort_r(order + span.first, span.end - span.first, sizeof(*order), compare_tiers,
			sorter->graph);
	for (uint32_t i = span.first + 1, kept = span.first; i < span.end; i++) {
		if (compare_tiers(&order[kept], &order[i], sorter->graph)) {
			kept = i;
			continue;
		}
		struct pf_graph_stack *sum = stack_of(sorter, kept), *stack = stack_of(sorter, i);
		pf_tally_add(&sum->now, stack->now);
		pf_tally_add(&sum->before, stack->before);
		stack->frames.body = NULL;
	}
}

/* The first level at which the stacks of @span differ, or at which one of them ends. */
static uint32_t find_fork(const struct sorter *sorter, struct span span)
{
	uint32_t level = UINT32_MAX;
	/* The last stack is the likeliest to differ early, which spares reading the others. */
	for (uint32_t i = span.end - 1; i > span.first && level > span.level; i--)
		level = pf_graph_shared(sorter->graph, stack_of(sorter, span.first),
					stack_of(sorter, i), span.level, level);
	return level;
}

static bool fill_buckets(struct sorter *sorter, struct span span)
{
	sorter->buckets.len = 0;
	for (uint32_t i = span.first; i < span.end; i++) {
		const struct pf_graph_stack *stack = stack_of(sorter, i);
		uint32_t name = sorter->ended;
		if (span.level < stack->depth)
			name = pf_graph_name_at(sorter->graph, stack, span.level);
		sorter->keys[i] = name;
		if (!sorter->slots[name]) {
			if (!pf_array_push(&sorter->buckets, (struct bucket){ .name = name }))
				return false;
			sorter->slots[name] = sorter->buckets.len;
		}
		struct bucket *bucket = &sorter->buckets.items[sorter->slots[name] - 1];
		bucket->count++;
		if (sorter->by_width && name != sorter->ended)
			bucket->width += stack->width;
	}
	pf_array_sort(&sorter->buckets, compare_buckets);
	return true;
}

/* Sorts @span at the level where its stacks part, and queues the parts. */
static bool split(struct sorter *sorter, struct span span)
{
	span.level = find_fork(sorter, span);
	if (!fill_buckets(sorter, span))
		return false;
	const struct bucket *buckets = sorter->buckets.items;
	for (uint32_t i = 0, place = span.first; i < sorter->buckets.len; i++) {
		sorter->slots[buckets[i].name] = place;
		place += buckets[i].count;
	}
	for (uint32_t i = span.first; i < span.end; i++)
		sorter->sorted[sorter->slots[sorter->keys[i]]++] = sorter->order[i];
	memcpy(sorter->order + span.first, sorter->sorted + span.first,
	       (span.end - span.first) * sizeof(uint32_t));
	for (uint32_t i = 0; i < sorter->buckets.len; i++) {
		uint32_t end = sorter->slots[buckets[i].name];
		struct span part = { end - buckets[i].count, end, span.level + 1 };
		sorter->slots[buckets[i].name] = 0;
		if (buckets[i].name == sorter->ended)
			merge_equal(sorter, part);
		else if (buckets[i].count > 1 && !pf_array_push(&sorter->pending, part))
			return false;
	}
	return true;
}

/* @places, which may be NULL, gets the place of each stack by its id. */
static bool sort_stacks(struct pf_graph *graph, bool by_width, uint32_t *places)
{
	size_t count = graph->stacks.len;
	if (count < 2)
		return true;
	PF_CLEANUP(sorter_deinit) struct sorter sorter = { graph };
	PF_AUTO_FREE struct pf_graph_stack *stacks = calloc(count, sizeof(*stacks));
	sorter.by_width = by_width;
	sorter.ended = graph->names.len;
	sorter.order = calloc(count, sizeof(uint32_t));
	sorter.keys = calloc(count, sizeof(uint32_t));
	sorter.sorted = calloc(count, sizeof(uint32_t));
	sorter.slots = calloc(graph->names.len + 1, sizeof(uint32_t));
	if (!stacks || !sorter.order || !sorter.keys || !sorter.sorted || !sorter.slots ||
	    !pf_array_push(&sorter.pending, (struct span){ 0, count, 0 }))
		return false;
	for (size_t i = 0; i < count; i++)
		sorter.order[i] = i;
	while (sorter.pending.len)
		if (!split(&sorter, sorter.pending.items[--sorter.pending.len]))
			return false;
	graph->stacks.len = 0;
	for (size_t i = 0; i < count; i++) {
		if (stack_of(&sorter, i)->frames.body)
			stacks[graph->stacks.len++] = *stack_of(&sorter, i);
		if (places)
			places[stack_of(&sorter, i)->id] = graph->stacks.len - 1;
	}
	free(graph->stacks.items);
	graph->stacks.items = PF_TAKE(stacks);
	graph->stacks.cap = count;
	return true;
}

static bool add_stack(struct pf_graph *graph, uint32_t id, struct pf_tally now)
{
	struct pf_stack frames = pf_profile_stack(graph->profile, id);
	struct pf_graph_stack stack = { frames,
					now,
					pf_column_get(&graph->profile->before, id),
					.depth = frames.depth,
					.waker = frames.depth,
					.id = id };
	size_t sought = pf_palette_shows_chain(graph->palette) ? frames.depth : 0;
	for (size_t i = 0; i < sought && stack.waker == stack.depth; i++)
		if (strcmp(graph->names.items[pf_graph_name_at(graph, &stack, i)].text, "--") == 0)
			stack.waker = i + 1;
	return pf_array_push(&graph->stacks, stack);
}

static void set_widths(struct pf_graph *graph)
{
	bool scales = graph->whole && graph->before && !graph->profile->is_absolute;
	double scale = scales ? (double)graph->whole / graph->before : 1;
	for (size_t i = 0; i < graph->stacks.len; i++) {
		struct pf_graph_stack *stack = &graph->stacks.items[i];
		stack->width = stack->now.weight ? stack->now.weight : stack->before.weight * scale;
	}
}

/* Sorts by width, and keeps the places in step. */
static bool sort_by_width(struct pf_graph *graph)
{
	size_t ids = graph->places ? pf_intern_count(&graph->profile->stacks) : 0;
	for (size_t i = 0; graph->places && i < graph->stacks.len; i++)
		graph->stacks.items[i].id = i;
	PF_AUTO_FREE uint32_t *moves = ids ? calloc(graph->stacks.len, sizeof(*moves)) : NULL;
	if ((ids && !moves) || !sort_stacks(graph, true, moves))
		return false;
	for (size_t id = 0; id < ids; id++)
		graph->places[id] = moves[graph->places[id]];
	return true;
}

bool pf_graph_collect(struct pf_graph *graph)
{
	const struct pf_profile *profile = graph->profile;
	size_t ids = pf_intern_count(&profile->stacks);
	if (profile->samples.len && profile->samples.len <= UINT32_MAX && !profile->is_diff &&
	    !graph->style->no_timeline && !(graph->places = calloc(ids, sizeof(uint32_t))))
		return false;
	for (uint32_t id = 0; id < ids; id++)
		if (pf_profile_has_stack(profile, id) &&
		    !add_stack(graph, id, pf_column_get(&profile->now, id)))
			return false;
	/* Whether a stack disappeared is known only once its likes are merged. */
	if (!sort_stacks(graph, false, graph->places))
		return false;
	set_widths(graph);
	return !graph->style->by_width || sort_by_width(graph);
}

bool pf_graph_collect_runs(struct pf_graph *graph)
{
	const struct pf_profile *profile = graph->profile;
	graph->stacks.len = 0;
	for (size_t i = 0; i < profile->runs.len; i++)
		if (!add_stack(graph, profile->runs.items[i].stack, profile->runs.items[i].tally))
			return false;
	set_widths(graph);
	return true;
}

bool pf_graph_reverse(struct pf_graph *graph)
{
	graph->from_leaf = true;
	return graph->is_chart || sort_stacks(graph, graph->style->by_width, NULL);
}
