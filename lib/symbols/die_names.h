/* The names of functions in DWARF, spelled as the demangler spells those in the symbol table. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "symbols/demangle.h"
#include "symbols/dwarf.h"

/* A zeroed one is empty. */
struct pf_die_names {
	struct pf_map names;	/* By the address of the linkage name or DIE, and the spelling. */
	struct pf_map children; /* By the address of a DIE. */
	struct pf_arena arena;
	bool failed; /* Memory ran out. */
};

/* What a chain of DW_AT_abstract_origin and DW_AT_specification says. */
struct pf_declaration {
	Dwarf_Die die;		    /* The last link, which stands in the right scope. */
	const char *name, *mangled; /* Or NULL. */
};

struct pf_declaration pf_die_declaration(Dwarf_Die *die);
/* Whether its language qualifies names with their scopes. */
bool pf_declaration_has_scopes(struct pf_declaration *declaration);
/* Whether @symbol may be its linkage name, and not that of a function with the same code. */
bool pf_declaration_fits(const struct pf_declaration *declaration, const char *symbol);

/* Never NULL. Lives as long as @names and the DWARF. */
const char *pf_die_name(struct pf_die_names *names, struct pf_declaration *declaration,
			enum pf_spelling spelling);
/* Finds the DIE that holds @die. False for a unit. @parent may be @die. */
bool pf_die_parent(struct pf_die_names *names, Dwarf_Die *die, Dwarf_Die *parent);
void pf_die_names_deinit(struct pf_die_names *names);

/* Appends the C++ name of a function that has no linkage name, from its scopes and types. */
void pf_die_spell(struct pf_die_names *names, struct pf_declaration *declaration,
		  enum pf_spelling spelling, struct pf_buf *text);
