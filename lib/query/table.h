/*
 * Queries: the questions that flamegraph-top and the report ask of a profile, and the tables that
 * answer them.
 *
 * A group is what a row stands for: a function, a source line, a module, a thread or a kind of
 * frame. Its total is the weight of the stacks that hold it, each counted once however often it
 * recurses. Its self weight is that of the stacks in which it is innermost. A series is one set of
 * weights: an event, or one side of a diff. A cell is a row's self and total in one series.
 *
 * groups.c sums, ranking.c orders, change.c compares, and tree.c finds callers and callees. query.c
 * makes rows of these, and the table_*.c files write them out.
 */
#pragma once

#include "query/change.h"

struct pf_row {
	uint32_t group;
	uint32_t depth; /* In a tree, where a row follows its parent; else 0. */
	bool is_last;	/* No later row has the same parent. */
	bool has_more;	/* The limit leaves out some of its children. */
	char *source;	/* The text of a line, or NULL. */
};

struct pf_table {
	struct pf_table_opts opts;
	struct pf_groups groups;
	enum pf_measured order;
	size_t limit;
	PF_ARRAY(struct pf_row) rows;
	PF_ARRAY(struct pf_cell) cells; /* For each row, one for each series. */
	size_t rises;			/* The flat table of a diff starts with this many. */
	size_t left_out;		/* Rows, or roots of a tree, that are past the limit. */
};

static inline const struct pf_group *pf_table_group(const struct pf_table *table, size_t row)
{
	return &table->groups.list.items[table->rows.items[row].group];
}

static inline const struct pf_cell *pf_table_cells(const struct pf_table *table, size_t row)
{
	return &table->cells.items[row * table->groups.series.len];
}

static inline bool pf_table_is_tree(const struct pf_table *table)
{
	return table->opts.query == PF_QUERY_CALLERS || table->opts.query == PF_QUERY_CALLEES;
}

/* Appends @row with a copy of its @cells. False without memory. */
static inline bool pf_table_add_row(struct pf_table *table, struct pf_row row,
				    const struct pf_cell *cells)
{
	for (size_t i = 0; i < table->groups.series.len; i++)
		if (!pf_array_push(&table->cells, cells[i]))
			return false;
	return pf_array_push(&table->rows, row);
}
