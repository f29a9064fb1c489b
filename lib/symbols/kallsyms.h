/* The kernel's symbols as text: "ffffffffc0a01230 t xfs_iget\t[xfs]". */
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "symbols/binary.h"
#include "symbols/symbol.h"

/* The smallest page of any architecture. The kernel and its modules move by whole pages. */
#define PF_KERNEL_PAGE 4096

/* A zeroed one is empty. */
struct pf_kallsyms {
	bool borrowed; /* Its memory is a cache's. */
	struct pf_ranges symbols;
	struct pf_arena names;
	uint64_t text, stext, etext, edata; /* The addresses of _text and so on, or 0. */
	bool hidden;			    /* It has lines, but every address is zero. */
};

/* Reads the file at @path, skipping lines of any other form. Returns 0 or an errno value. */
int pf_kallsyms_load(struct pf_kallsyms *table, const char *path);
/* The same, but all the readers that share @cache share one reading of the file. */
int pf_kallsyms_borrow(struct pf_binary_cache *cache, struct pf_kallsyms *table, const char *path);
void pf_kallsyms_deinit(struct pf_kallsyms *table);
/* The module that one of the table's symbols belongs to, or "" for the kernel itself. */
const char *pf_kallsyms_owner(const struct pf_range *symbol);
