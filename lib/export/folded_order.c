/*
 * Stacks are long, share long prefixes and are scattered in memory, so each visit to one should
 * achieve much. A visit finds where a line parts from a pivot line, and with which frame. That
 * makes a number by which lines sort, and only those with the same number need another visit.
 */
#include "export/folded_order.h"

#include "base/pool.h"

#define SAME_AS_PIVOT (UINT64_C(1) << 63)
#define PREFETCH_DISTANCE 8
#define PREFETCH_BYTES ((size_t)2 * PF_CACHE_LINE)
/* A group is worth a job of its own if it has this many lines, and one in so many of all. */
#define JOB_LINES 2048
#define JOB_SHARE 1024

/* Lines that agree on their first few frames. */
struct group {
	size_t first, count;
	uint32_t depth;
	bool has_keys;
};

/* Sorts one group, but leaves large parts of it to other sorters if there is a pool. */
struct sorter {
	struct pf_folded_line *lines;
	const uint32_t *ranks;
	struct pf_pool *pool;
	size_t job_lines;
	struct pf_job job;
	struct sorter *helpers, *next; /* Those that it started, and the next of its starter's. */
	size_t first;		       /* Of the lines that it was given. */
	bool failed;
	PF_ARRAY(struct group) todo;
	uint64_t random; /* Picks pivots, on which the result does not depend. */
};

static uint32_t rank_at(const struct sorter *sorter, const struct pf_folded_line *line,
			uint32_t depth)
{
	return sorter->ranks[2 * (size_t)pf_stack_frame(line->stack, depth) +
			     (depth + 1 == line->stack.depth)];
}

static const struct pf_folded_line *pick_pivot(struct sorter *sorter, struct group group)
{
	sorter->random = sorter->random * UINT64_C(6364136223846793005) + 1;
	return &sorter->lines[group.first + (size_t)((sorter->random >> 32) * group.count >> 32)];
}

/* Before the pivot, a line that parts from it earlier sorts first; after it, last. */
static uint64_t key_of(const struct sorter *sorter, const struct pf_folded_line *line,
		       const struct pf_folded_line *pivot, uint32_t depth)
{
	for (uint32_t last = pf_min(line->stack.depth, pivot->stack.depth) - 1; depth <= last;
	     depth++) {
		depth = pf_stack_mismatch(line->stack, pivot->stack, depth, last);
		uint32_t ours = rank_at(sorter, line, depth),
			 theirs = rank_at(sorter, pivot, depth);
		if (ours != theirs)
			return (uint64_t)(ours < theirs ? depth : ~depth) << 32 | ours;
	}
	return SAME_AS_PIVOT;
}

static void make_keys(struct sorter *sorter, struct group group)
{
	const struct pf_folded_line *pivot = pick_pivot(sorter, group);
	struct pf_folded_line *lines = sorter->lines + group.first;
	for (size_t i = 0; i < group.count; i++) {
		const struct pf_stack *next =
			&lines[pf_min(i + PREFETCH_DISTANCE, group.count - 1)].stack;
		if (!next->pages)
			pf_prefetch(next->body + group.depth -
					    pf_min(group.depth, next->label_count),
				    PREFETCH_BYTES);
		lines[i].key = key_of(sorter, &lines[i], pivot, group.depth);
	}
}

static bool plan(struct sorter *sorter, struct group group)
{
	return group.count < 2 || pf_array_push(&sorter->todo, group);
}

/* Goes on with lines that have the same key. If they are equal, all but the first are emptied. */
static bool descend(struct sorter *sorter, size_t first, size_t count)
{
	struct pf_folded_line *lines = sorter->lines + first;
	uint32_t half = lines->key >> 32, parted = lines->key < SAME_AS_PIVOT ? half : ~half;
	if (lines->key != SAME_AS_PIVOT && parted + 1 < lines->stack.depth)
		return plan(sorter, (struct group){ first, count, parted + 1 });
	for (size_t i = 1; i < count; i++) {
		lines->before += lines[i].before;
		lines->weight += lines[i].weight;
		lines[i].stack.depth = 0;
	}
	return true;
}

static void swap_lines(struct pf_folded_line *a, struct pf_folded_line *b)
{
	struct pf_folded_line line = *a;
	*a = *b;
	*b = line;
}

/* One step of a quicksort that has a third part for equal keys, of which there are many. */
static bool partition(struct sorter *sorter, struct group group)
{
	struct pf_folded_line *lines = sorter->lines;
	uint64_t pivot = pick_pivot(sorter, group)->key;
	size_t end = group.first + group.count, less = group.first, greater = end;
	for (size_t i = less; i < greater;) {
		if (lines[i].key < pivot)
			swap_lines(&lines[less++], &lines[i++]);
		else if (lines[i].key > pivot)
			swap_lines(&lines[i], &lines[--greater]);
		else
			i++;
	}
	return plan(sorter, (struct group){ greater, end - greater, .has_keys = true }) &&
	       plan(sorter, (struct group){ group.first, less - group.first, .has_keys = true }) &&
	       descend(sorter, less, greater - less);
}

static void run_sorter(void *context, unsigned int thread);

/* False without memory. */
static bool start_helper(struct sorter *sorter, struct group group)
{
	struct sorter *helper = malloc(sizeof(*helper));
	if (!helper)
		return false;
	*helper = (struct sorter){ sorter->lines,
				   sorter->ranks,
				   sorter->pool,
				   sorter->job_lines,
				   { run_sorter, helper, PF_RANK_PLAIN },
				   .next = sorter->helpers,
				   .first = group.first,
				   .random = sorter->random };
	sorter->helpers = helper;
	if (!plan(helper, group))
		return false;
	pf_pool_submit(sorter->pool, &helper->job);
	return true;
}

static void run_sorter(void *context, unsigned int thread)
{
	struct sorter *sorter = context;
	(void)thread;
	while (!sorter->failed && sorter->todo.len) {
		struct group group = sorter->todo.items[--sorter->todo.len];
		if (sorter->pool && sorter->todo.len && group.count >= sorter->job_lines) {
			sorter->failed = !start_helper(sorter, group);
			continue;
		}
		if (!group.has_keys)
			make_keys(sorter, group);
		sorter->failed = !partition(sorter, group);
	}
	free(sorter->todo.items);
}

/* The link to the helper whose lines come first. */
static struct sorter **find_first(struct sorter **link)
{
	struct sorter **first = link;
	for (; *link; link = &(*link)->next)
		if ((*link)->first < (*first)->first)
			first = link;
	return first;
}

/* Waits for the helper at @link, whose own helpers then take its place. False if it failed. */
static bool join(struct pf_pool *pool, struct sorter **link)
{
	PF_AUTO_FREE struct sorter *helper = *link;
	pf_pool_wait(pool, &helper->job);
	struct sorter **end = &helper->helpers;
	while (*end)
		end = &(*end)->next;
	*end = helper->next;
	*link = helper->helpers;
	return !helper->failed;
}

bool pf_folded_lines_sort(struct pf_folded_lines *lines, const uint32_t *ranks, unsigned int jobs,
			  pf_sorted_fn *sorted, void *context)
{
	struct sorter sorter = { lines->items, ranks, jobs > 1 ? pf_pool_create(jobs) : NULL,
				 pf_max(JOB_LINES, lines->len / JOB_SHARE), .random = 1 };
	sorter.failed = !plan(&sorter, (struct group){ 0, lines->len });
	run_sorter(&sorter, 0);
	size_t done = 0, kept = 0;
	for (struct sorter **link;; sorter.failed |= !join(sorter.pool, link)) {
		link = find_first(&sorter.helpers);
		for (size_t end = *link ? (*link)->first : lines->len; done < end; done++)
			if (lines->items[done].stack.depth)
				lines->items[kept++] = lines->items[done];
		if (sorted && !sorter.failed)
			sorted(context, kept);
		if (!*link)
			break;
	}
	pf_pool_destroy(sorter.pool);
	lines->len = kept;
	return !sorter.failed;
}
