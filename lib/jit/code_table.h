/*
 * Generated code by address and time. Ranges may overlap in any way: an address belongs to the code
 * that was loaded there last, or at equal times added last, and to none once that is unloaded.
 * A zeroed table is empty. Add, index, then find; more may be added and indexed later.
 */
#pragma once

#include "base/array.h"

#define PF_CODE_FOREVER UINT64_MAX

struct pf_code {
	uint64_t start, end;   /* end is not included. */
	uint64_t load, unload; /* Nor is unload, which is PF_CODE_FOREVER for code that stays. */
	uint64_t value;	       /* The owner's. */
};

struct pf_code_table {
	/* In the order added. The owner may change unload and value at any time. */
	PF_ARRAY(struct pf_code) codes;
	/* The index: a segment tree whose leaves are the gaps between the sorted bounds. */
	uint64_t *bounds;
	size_t leaves;
	uint32_t *firsts;  /* By node: where its members start. */
	uint32_t *members; /* Indexes of the codes that cover a node, in order of loading. */
};

/* What is known of one address. The pointers may be NULL, and last until the next add. */
struct pf_code_match {
	const struct pf_code *code;	/* What is there at the time. */
	const struct pf_code *previous; /* What was loaded there before code, or last if none is. */
	const struct pf_code *next;	/* What is loaded there next. */
	uint64_t until;			/* When code stops being the answer. */
	uint64_t start, end;		/* All these addresses have the same match. */
};

void pf_code_table_deinit(struct pf_code_table *table);
/* Appends @code to codes. An empty range is never found. False when memory runs out. */
bool pf_code_table_add(struct pf_code_table *table, struct pf_code code);
/* Makes all that was added findable. False when memory runs out, which leaves none findable. */
bool pf_code_table_index(struct pf_code_table *table);
/* Takes logarithmic time, however the ranges overlap. */
struct pf_code_match pf_code_table_find(const struct pf_code_table *table, uint64_t address,
					uint64_t time);
