/*
 * A stack joins a function's tree at the outermost call of that function, so it counts once and the
 * root has the function's own total. From there a walker follows the stack outwards or inwards. A
 * node is a run of walkers that have come the same way; opening it moves them one frame on and
 * sorts them into its children. Only nodes that become rows are opened.
 *
 * Rows are chosen by share divided by depth. By share alone, one long chain of callers would use up
 * the limit and hide the second caller.
 */
#include "query/tree.h"

#include "query/ranking.h"

#include <math.h>

/* A walker that has run out of frames. */
#define ENDED 0
/* The trees of all functions together grow with the square of the stacks' depth. */
#define MAX_ROWS 200000

struct walker {
	uint32_t group; /* Of the frame that it stands on. */
	uint32_t series, stack;
	uint32_t at;	    /* The index of that frame. */
	uint32_t innermost; /* The index of the stack's innermost function. */
	bool is_self;	    /* Its stack is in the self weight of the root. */
};

struct node {
	uint32_t group, depth;
	size_t first, end;	      /* Its walkers, until it is opened. */
	size_t children, child_count; /* They follow one another, in order. */
	size_t cells;		      /* The index of its first. */
	double share, rank;	      /* Its largest total in any series; what orders it. */
	const struct pf_group *of;
	bool is_row, is_last;
};

struct tree {
	struct pf_table *table;
	struct pf_groups *groups;
	bool outwards;
	PF_ARRAY(struct walker) walkers;
	PF_ARRAY(struct node) nodes; /* The first is the parent of the roots. */
	PF_ARRAY(struct pf_cell) cells;
	PF_ARRAY(size_t) waiting; /* A heap of the nodes that may become rows next. */
};

static void tree_deinit(struct tree *tree)
{
	free(tree->walkers.items);
	free(tree->nodes.items);
	free(tree->cells.items);
	free(tree->waiting.items);
}

/* @last_stack tells, by group, the stack that last got a walker for it, plus 1. */
static bool start_walkers(struct tree *tree, uint32_t index, uint32_t id, const bool *wanted,
			  uint32_t *last_stack)
{
	const struct pf_series *series = &tree->groups->series.items[index];
	struct pf_stack stack = pf_profile_stack(series->profile, id);
	size_t first = tree->walkers.len;
	uint32_t innermost = 0, leaf = 0;
	for (uint32_t at = 0; at < stack.depth; at++) {
		uint32_t group = series->frame_groups[pf_stack_frame(stack, at)];
		innermost = group ? at : innermost;
		leaf = group ? group : leaf;
		if (!wanted[group] || last_stack[group] == id + 1)
			continue;
		last_stack[group] = id + 1;
		if (!pf_array_push(&tree->walkers, (struct walker){ group, index, id, at }))
			return false;
	}
	for (size_t i = first; i < tree->walkers.len; i++) {
		tree->walkers.items[i].innermost = innermost;
		tree->walkers.items[i].is_self = tree->walkers.items[i].group == leaf;
	}
	return true;
}

static void advance(const struct tree *tree, struct walker *walker)
{
	const struct pf_series *series = &tree->groups->series.items[walker->series];
	struct pf_stack stack = pf_profile_stack(series->profile, walker->stack);
	walker->group = ENDED;
	while (!walker->group && (tree->outwards ? walker->at : walker->at < walker->innermost)) {
		walker->at += tree->outwards ? -1 : 1;
		uint32_t frame = pf_stack_frame(stack, walker->at);
		walker->group = series->frame_groups[frame];
		if (pf_profile_frame(series->profile, frame)->kind == PF_KIND_TRUNCATED)
			walker->group = tree->groups->truncated;
		else if (!tree->groups->list.items[walker->group].is_used)
			walker->group = ENDED;
	}
}

static int compare_walkers(const void *left, const void *right)
{
	const struct walker *a = left, *b = right;
	return PF_COMPARE(a->group, b->group);
}

static void sort_walkers(struct walker *walkers, size_t count)
{
	size_t alike = 1;
	while (alike < count && walkers[alike].group == walkers[0].group)
		alike++;
	if (alike < count)
		qsort(walkers, count, sizeof(*walkers), compare_walkers);
}

static void sum_walkers(const struct tree *tree, const struct node *node, struct pf_cell *cells)
{
	for (size_t i = node->first; i < node->end; i++) {
		const struct walker *walker = &tree->walkers.items[i];
		const struct pf_series *series = &tree->groups->series.items[walker->series];
		struct pf_tally tally = series->column->items[walker->stack];
		struct pf_cell *cell = &cells[walker->series];
		pf_tally_add(&cell->total, tally);
		if (tree->outwards ? walker->is_self : walker->at == walker->innermost)
			pf_tally_add(&cell->self, tally);
	}
}

static bool add_node(struct tree *tree, struct node node)
{
	const struct pf_groups *groups = tree->groups;
	node.of = &groups->list.items[node.group];
	node.cells = tree->cells.len;
	if (!pf_array_extend(&tree->cells, node.cells + groups->series.len))
		return false;
	struct pf_cell *cells = &tree->cells.items[node.cells];
	sum_walkers(tree, &node, cells);
	for (size_t i = 0; i < groups->series.len; i++)
		node.share = fmax(node.share, pf_groups_percent(groups, i, cells[i].total.weight));
	node.rank = groups->is_diff ?
			    fabs(pf_shift_measure(groups, cells, tree->table->order).change) :
			    (double)pf_cell_get(cells, tree->table->order).weight;
	return pf_array_push(&tree->nodes, node);
}

static int compare_siblings(const void *left, const void *right)
{
	const struct node *a = left, *b = right;
	if (a->rank != b->rank)
		return PF_COMPARE(b->rank, a->rank);
	return a->share != b->share ? PF_COMPARE(b->share, a->share) :
				      pf_group_compare(a->of, b->of);
}

/* Whether the node at @a of the heap deserves a row before that at @b. */
static bool goes_first(const struct tree *tree, size_t a, size_t b)
{
	size_t left = tree->waiting.items[a], right = tree->waiting.items[b];
	const struct node *x = &tree->nodes.items[left], *y = &tree->nodes.items[right];
	double first = x->share / x->depth, second = y->share / y->depth;
	return first != second ? first > second : left < right;
}

static void swap_waiting(struct tree *tree, size_t a, size_t b)
{
	size_t node = tree->waiting.items[a];
	tree->waiting.items[a] = tree->waiting.items[b];
	tree->waiting.items[b] = node;
}

static bool push_waiting(struct tree *tree, size_t node)
{
	size_t at = tree->waiting.len;
	if (!pf_array_push(&tree->waiting, node))
		return false;
	for (; at && goes_first(tree, at, (at - 1) / 2); at = (at - 1) / 2)
		swap_waiting(tree, at, (at - 1) / 2);
	return true;
}

static size_t pop_waiting(struct tree *tree)
{
	swap_waiting(tree, 0, --tree->waiting.len);
	for (size_t at = 0, next; (next = 2 * at + 1) < tree->waiting.len; at = next) {
		next += next + 1 < tree->waiting.len && goes_first(tree, next + 1, next);
		if (!goes_first(tree, next, at))
			break;
		swap_waiting(tree, at, next);
	}
	return tree->waiting.items[tree->waiting.len];
}

static bool open_node(struct tree *tree, size_t index)
{
	struct node parent = tree->nodes.items[index];
	struct walker *walkers = tree->walkers.items;
	size_t children = tree->nodes.len;
	for (size_t i = parent.first; parent.depth && i < parent.end; i++)
		advance(tree, &walkers[i]);
	sort_walkers(walkers + parent.first, parent.end - parent.first);
	for (size_t first = parent.first, end = first; first < parent.end; first = end) {
		uint32_t group = walkers[first].group;
		while (end < parent.end && walkers[end].group == group)
			end++;
		if (group != ENDED &&
		    !add_node(tree, (struct node){ group, parent.depth + 1, first, end }))
			return false;
	}
	size_t count = tree->nodes.len - children;
	qsort(tree->nodes.items + children, count, sizeof(struct node), compare_siblings);
	tree->nodes.items[index].children = children;
	tree->nodes.items[index].child_count = count;
	tree->nodes.items[index].is_row = true;
	for (size_t i = children; i < children + count; i++)
		if (!push_waiting(tree, i))
			return false;
	return true;
}

/* Stacks up the children of @node that are rows, the first on top. Returns how many are not. */
static size_t push_children(struct tree *tree, const struct node *node)
{
	size_t start = tree->waiting.len;
	for (size_t i = node->children + node->child_count; i-- > node->children;) {
		if (!tree->nodes.items[i].is_row)
			continue;
		tree->nodes.items[i].is_last = tree->waiting.len == start;
		tree->waiting.items[tree->waiting.len++] = i;
	}
	return node->child_count - (tree->waiting.len - start);
}

static bool list_rows(struct tree *tree)
{
	if (!pf_array_reserve(&tree->waiting, tree->nodes.len))
		return false;
	tree->waiting.len = 0;
	tree->table->left_out = push_children(tree, &tree->nodes.items[0]);
	while (tree->waiting.len) {
		struct node *node = &tree->nodes.items[tree->waiting.items[--tree->waiting.len]];
		struct pf_row row = { node->group, node->depth - 1, node->is_last,
				      push_children(tree, node) != 0 };
		if (!pf_table_add_row(tree->table, row, &tree->cells.items[node->cells]))
			return false;
	}
	return true;
}

static bool start_all_walkers(struct tree *tree, const bool *wanted)
{
	for (uint32_t index = 0; index < tree->groups->series.len; index++) {
		const struct pf_column *column = tree->groups->series.items[index].column;
		PF_AUTO_FREE uint32_t *last_stack =
			calloc(tree->groups->list.len, sizeof(uint32_t));
		if (!last_stack)
			return false;
		for (uint32_t id = 0; id < column->len; id++)
			if (column->items[id].count &&
			    !start_walkers(tree, index, id, wanted, last_stack))
				return false;
	}
	return true;
}

struct pf_error *pf_tree_add_rows(struct pf_table *table, const bool *wanted)
{
	PF_CLEANUP(tree_deinit)
	struct tree tree = { table, &table->groups, table->opts.query == PF_QUERY_CALLERS };
	bool ok = start_all_walkers(&tree, wanted) &&
		  pf_array_push(&tree.nodes, (struct node){ .end = tree.walkers.len }) &&
		  open_node(&tree, 0);
	for (size_t rows = 0; ok && rows < table->limit && tree.waiting.len; rows++) {
		/* Each node that waits will be a row, unless the limit comes first. */
		if (pf_min(rows + tree.waiting.len, table->limit) > MAX_ROWS)
			return pf_error_create(
				"the trees have more than the limit of %d rows; "
				"match fewer functions, or ask for fewer rows with -n",
				MAX_ROWS);
		ok = open_node(&tree, pop_waiting(&tree));
	}
	return ok && list_rows(&tree) ? NULL : pf_error_nomem();
}
