/* The names of functions in DWARF, spelled as the demangler spells those in the symbol table. */
#pragma once

#include "symbols/demangle.h"
#include "symbols/die_tree.h"

/* A zeroed one is empty. */
struct pf_die_names {
	struct pf_map names; /* By the address of the linkage name or DIE, and the spelling. */
	struct pf_die_tree tree;
	struct pf_arena arena;
	bool failed; /* Memory ran out. */
};

/* Never NULL. Lives as long as @names and the DWARF. */
const char *pf_die_name(struct pf_die_names *names, struct pf_declaration *declaration,
			enum pf_spelling spelling);
void pf_die_names_deinit(struct pf_die_names *names);
