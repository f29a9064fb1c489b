/*
 * A static segment tree. Node 1 is the root, node n has the children 2n and 2n + 1, and the leaves
 * come last. A code is a member of the few nodes that tile its range, so the codes that ever held
 * an address are the members along one path, and each node's are searched by time.
 */
#include "jit/code_table.h"

static void drop_index(struct pf_code_table *table)
{
	free(PF_TAKE(table->bounds));
	free(PF_TAKE(table->firsts));
	free(PF_TAKE(table->members));
	table->leaves = 0;
}

void pf_code_table_deinit(struct pf_code_table *table)
{
	drop_index(table);
	free(table->codes.items);
	*table = (struct pf_code_table){ 0 };
}

bool pf_code_table_add(struct pf_code_table *table, struct pf_code code)
{
	return table->codes.len < UINT32_MAX && pf_array_push(&table->codes, code);
}

/* Orders two codes of one table by when they took their addresses. */
static int compare_loads(const struct pf_code *a, const struct pf_code *b)
{
	return PF_COMPARE(a->load, b->load) ?: PF_COMPARE(a, b);
}

static int compare_members(const void *a, const void *b, void *codes)
{
	const struct pf_code *first = codes;
	return compare_loads(first + *(const uint32_t *)a, first + *(const uint32_t *)b);
}

/* How many bounds are at or below @address. */
static size_t rank(const struct pf_code_table *table, uint64_t address)
{
	return pf_partition_point(i, table->leaves + 1, table->bounds[i] <= address);
}

static bool collect_bounds(struct pf_code_table *table)
{
	size_t count = 2 * table->codes.len;
	uint64_t *bounds = table->bounds = calloc(count, sizeof(*bounds));
	if (!bounds)
		return false;
	for (size_t i = 0; i < table->codes.len; i++) {
		bounds[2 * i] = table->codes.items[i].start;
		bounds[2 * i + 1] = table->codes.items[i].end;
	}
	qsort(bounds, count, sizeof(*bounds), pf_compare_u64);
	for (size_t i = 1; i < count; i++)
		if (bounds[i] != bounds[table->leaves])
			bounds[++table->leaves] = bounds[i];
	return true;
}

/* Before there are members this counts a node's; afterwards it fills them in from the back. */
static void enrol(struct pf_code_table *table, size_t node, uint32_t index)
{
	if (table->members)
		table->members[--table->firsts[node]] = index;
	else
		table->firsts[node]++;
}

static void enrol_all(struct pf_code_table *table)
{
	for (size_t i = table->codes.len; i--;) {
		const struct pf_code *code = &table->codes.items[i];
		size_t after = rank(table, code->start);
		/* Most code overlaps no other, and so is one leaf. */
		bool alone = after <= table->leaves && table->bounds[after] == code->end;
		size_t low = table->leaves + after - 1;
		size_t high = alone ? low + 1 : table->leaves + rank(table, code->end) - 1;
		for (; low < high; low /= 2, high /= 2) {
			if (low & 1)
				enrol(table, low++, i);
			if (high & 1)
				enrol(table, --high, i);
		}
	}
}

static bool build_tree(struct pf_code_table *table)
{
	size_t nodes = 2 * table->leaves;
	uint32_t *firsts = table->firsts = calloc(nodes + 1, sizeof(*firsts));
	if (!firsts)
		return false;
	enrol_all(table);
	for (size_t node = 1; node <= nodes; node++)
		if (__builtin_add_overflow(firsts[node], firsts[node - 1], &firsts[node]))
			return false;
	table->members = calloc((size_t)firsts[nodes] + 1, sizeof(*table->members));
	if (!table->members)
		return false;
	enrol_all(table);
	for (size_t node = 1; node < nodes; node++)
		if (firsts[node + 1] - firsts[node] > 1)
			qsort_r(table->members + firsts[node], firsts[node + 1] - firsts[node],
				sizeof(*table->members), compare_members, table->codes.items);
	return true;
}

bool pf_code_table_index(struct pf_code_table *table)
{
	drop_index(table);
	if (!table->codes.len || (collect_bounds(table) && build_tree(table)))
		return true;
	drop_index(table);
	return false;
}

/* Keeps the two codes that were loaded last in match->code and match->previous. */
static void consider_loaded(struct pf_code_match *match, const struct pf_code *code)
{
	if (!match->code || compare_loads(code, match->code) > 0) {
		match->previous = match->code;
		match->code = code;
	} else if (!match->previous || compare_loads(code, match->previous) > 0) {
		match->previous = code;
	}
}

static void search_node(const struct pf_code_table *table, size_t node, uint64_t time,
			struct pf_code_match *match)
{
	const struct pf_code *codes = table->codes.items;
	size_t first = table->firsts[node], end = table->firsts[node + 1];
	size_t low = first + pf_partition_point(i, end - first,
						codes[table->members[first + i]].load <= time);
	for (size_t back = 1; back <= 2 && back <= low - first; back++)
		consider_loaded(match, &codes[table->members[low - back]]);
	if (low < end &&
	    (!match->next || compare_loads(&codes[table->members[low]], match->next) < 0))
		match->next = &codes[table->members[low]];
}

struct pf_code_match pf_code_table_find(const struct pf_code_table *table, uint64_t address,
					uint64_t time)
{
	struct pf_code_match match = { .until = PF_CODE_FOREVER };
	size_t below = table->leaves ? rank(table, address) : 0;
	if (!below || below > table->leaves)
		return match;
	match.start = table->bounds[below - 1];
	match.end = table->bounds[below];
	for (size_t node = table->leaves + below - 1; node; node /= 2)
		search_node(table, node, time, &match);
	if (match.code && match.code->unload <= time && match.code->unload != PF_CODE_FOREVER)
		match.previous = PF_TAKE(match.code);
	if (match.code)
		match.until = match.code->unload;
	if (match.next)
		match.until = pf_min(match.until, match.next->load);
	return match;
}
