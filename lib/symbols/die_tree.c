/* Following a function's DIE to its declaration and its scopes. */
#include "symbols/die_tree.h"

#include "base/array.h"
#include "symbols/demangle.h"

#define MAX_LINKS 16

/* The children of a DIE, in the order of their addresses. */
struct children {
	size_t count;
	void *addresses[];
};

void pf_die_tree_deinit(struct pf_die_tree *tree)
{
	pf_map_deinit(&tree->children);
	pf_arena_deinit(&tree->arena);
}

struct pf_declaration pf_die_declaration(Dwarf_Die *die)
{
	struct pf_declaration found = { *die };
	for (unsigned int links = 0; links < MAX_LINKS; links++) {
		/* In C, a linkage name is a private alias such as __GI_strlen. */
		const char *linkage = pf_die_string(&found.die, DW_AT_linkage_name) ?:
					      pf_die_string(&found.die, DW_AT_MIPS_linkage_name);
		found.name = found.name ?: pf_die_string(&found.die, DW_AT_name);
		if (linkage && (pf_symbol_is_mangled(linkage) || !found.name)) {
			found.mangled = linkage;
			break;
		}
		Dwarf_Die next;
		if (!pf_die_follow(&found.die, DW_AT_abstract_origin, &next) &&
		    !pf_die_follow(&found.die, DW_AT_specification, &next))
			break;
		found.die = next;
	}
	return found;
}

static uint64_t language_of(struct pf_declaration *declaration)
{
	Dwarf_Die unit;
	if (!dwarf_diecu(&declaration->die, &unit, NULL, NULL))
		return DW_LANG_C;
	return pf_die_number(&unit, DW_AT_language);
}

bool pf_declaration_is_ada(struct pf_declaration *declaration)
{
	enum { ADA_2005 = 0x2e, ADA_2012 }; /* Which older headers lack. */
	uint64_t language = language_of(declaration);
	return language == DW_LANG_Ada83 || language == DW_LANG_Ada95 || language == ADA_2005 ||
	       language == ADA_2012;
}

bool pf_declaration_has_scopes(struct pf_declaration *declaration)
{
	switch (language_of(declaration)) {
	case DW_LANG_C:
	case DW_LANG_C89:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case DW_LANG_Go:
	case DW_LANG_Mips_Assembler:
		return false;
	default: /* The units that dwz makes tell no language. */
		return true;
	}
}

bool pf_declaration_fits(const struct pf_declaration *declaration, const char *symbol)
{
	const char *name = declaration->name;
	if (!name || !pf_symbol_is_mangled(symbol))
		return false;
	name += *name == '~';
	return pf_string_starts(name, "operator") ||
	       memmem(symbol, strlen(symbol), name, strcspn(name, "<"));
}

static const struct children *list_children(struct pf_die_tree *tree, Dwarf_Die *parent)
{
	struct children *children = pf_map_get_pointer(&tree->children, (uintptr_t)parent->addr);
	if (children)
		return children;
	PF_AUTO_BUF struct pf_buf list = { 0 };
	pf_buf_add(&list, &(struct children){ 0 }, sizeof(*children));
	Dwarf_Die die;
	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die))
		pf_buf_add(&list, &die.addr, sizeof(die.addr));
	children = list.failed ? NULL : pf_arena_copy(&tree->arena, list.data, list.len);
	if (!children || !pf_map_set_pointer(&tree->children, (uintptr_t)parent->addr, children)) {
		tree->failed = true;
		return NULL;
	}
	children->count = (list.len - sizeof(*children)) / sizeof(die.addr);
	return children;
}

/* DIEs do not point to their parents, so this descends from the unit. */
bool pf_die_parent(struct pf_die_tree *tree, Dwarf_Die *die, Dwarf_Die *parent)
{
	Dwarf_Die at;
	if (!dwarf_diecu(die, &at, NULL, NULL))
		return false;
	for (unsigned int nesting = 0; nesting < PF_MAX_NESTING; nesting++) {
		const struct children *children = list_children(tree, &at);
		size_t low = pf_partition_point(i, children ? children->count : 0,
						children->addresses[i] <= die->addr);
		if (!low)
			return false;
		if (children->addresses[low - 1] == die->addr) {
			*parent = at;
			return true;
		}
		at = (Dwarf_Die){ .addr = children->addresses[low - 1], .cu = at.cu };
	}
	return false;
}
