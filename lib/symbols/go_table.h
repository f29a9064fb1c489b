/*
 * .gopclntab: the table by which a Go program prints its own stacks. It survives stripping, and
 * gives each function's name, its lines, the calls inlined into it and the size of its frame.
 */
#pragma once

#include "symbols/elf.h"
#include "symbols/inlines.h"

/* A zeroed one has no functions. It borrows the file's bytes, and never changes once it is open. */
struct pf_go_table {
	const struct pf_elf *elf;
	unsigned int version; /* The first Go release with its layout: 2, 16, 18 or 20 for 1.20. */
	unsigned int quantum; /* The size of the shortest instruction. */
	uint64_t address;     /* Of the table. */
	uint64_t count;	      /* Of functions. */
	uint64_t text;	      /* What the functions' entries count from. */
	uint64_t function_data; /* What the offsets of inlining trees count from; 0 if unknown. */
	struct pf_cursor index, functions, names, units, files, runs;
};

struct pf_go_function {
	uint64_t entry, end;
	const char *name;
	/* The rest is the table's. Runs are offsets of lists that give a value for each pc. */
	uint32_t frame_run, file_run, line_run, inline_run, unit;
	uint64_t inline_tree; /* Its offset or address, plus one; 0 if there is none. */
};

/* False, leaving @table zeroed, if @elf is no Go program or its table is not understood. */
bool pf_go_table_open(const struct pf_elf *elf, struct pf_go_table *table);
/* False if the entry @index, which is below table->count, is damaged. */
bool pf_go_function_at(const struct pf_go_table *table, uint64_t index, struct pf_go_function *ret);
bool pf_go_function_find(const struct pf_go_table *table, uint64_t address,
			 struct pf_go_function *ret);
/* By how many bytes @function has moved the stack pointer at @address. Negative if not known. */
int64_t pf_go_frame_size(const struct pf_go_table *table, const struct pf_go_function *function,
			 uint64_t address);

/* These give false when memory runs out. The second fills an empty @chain, if it can. */
bool pf_go_table_collect(const struct pf_go_table *table, struct pf_ranges *symbols);
bool pf_go_table_chain(const struct pf_go_table *table, uint64_t address, bool positions,
		       struct pf_chain *chain);
