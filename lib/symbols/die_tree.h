/* The way from a function's DIE to its declaration, and from any DIE to the one that holds it. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "symbols/die.h"

/* What a chain of DW_AT_abstract_origin and DW_AT_specification says. */
struct pf_declaration {
	Dwarf_Die die;		    /* The last link, which stands in the right scope. */
	const char *name, *mangled; /* Or NULL. */
};

struct pf_declaration pf_die_declaration(Dwarf_Die *die);
/* Whether its language qualifies names with their scopes. */
bool pf_declaration_has_scopes(struct pf_declaration *declaration);
/* Whether its name has them already, in GNAT's encoding. */
bool pf_declaration_is_ada(struct pf_declaration *declaration);
/* Whether @symbol may be its linkage name, and not that of a function with the same code. */
bool pf_declaration_fits(const struct pf_declaration *declaration, const char *symbol);

/* The children of the DIEs that have been searched. A zeroed one is empty. */
struct pf_die_tree {
	struct pf_map children; /* By the address of a DIE. */
	struct pf_arena arena;
	bool failed; /* Memory ran out. */
};

/* Finds the DIE that holds @die. False for a unit. @parent may be @die. */
bool pf_die_parent(struct pf_die_tree *tree, Dwarf_Die *die, Dwarf_Die *parent);
void pf_die_tree_deinit(struct pf_die_tree *tree);
