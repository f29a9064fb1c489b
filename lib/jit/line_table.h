/* The source lines of a jitdump. Each record of lines comes before the load of its code. */
#pragma once

#include "base/cursor.h"
#include "base/map.h"
#include "base/span.h"

struct pf_jit_line {
	uint32_t offset; /* In its code. It holds until the next line's. */
	uint32_t file, number;
};

/* The lines of one piece of code. */
struct pf_line_span {
	uint32_t first, count;
};

/* A zeroed one is empty. */
struct pf_line_table {
	bool from_v8;
	PF_ARRAY(struct pf_jit_line) lines;
	struct pf_intern files;
	struct pf_map pending; /* By an address yet to be loaded: its span. */
};

void pf_line_table_deinit(struct pf_line_table *table);
/* These two give false when memory runs out. The first reads a record from after its time on. */
bool pf_line_table_read(struct pf_line_table *table, struct pf_cursor *cur);
/* Gives the code called @name, loaded at @start, the lines that were read for it. */
bool pf_line_table_load(struct pf_line_table *table, uint64_t start, const char *name,
			struct pf_line_span *ret);
/* The file at @offset of a piece of code, or NULL. It lives as long as @table. */
const char *pf_line_table_find(const struct pf_line_table *table, struct pf_line_span span,
			       uint64_t offset, uint32_t *number);
