/* Following a function's DIE to its declaration and its scopes, and remembering the names made. */
#include "symbols/die_names.h"

#define MAX_LINKS 16

/* The children of a DIE, in the order of their addresses. */
struct children {
	size_t count;
	void *addresses[];
};

void pf_die_names_deinit(struct pf_die_names *names)
{
	pf_map_deinit(&names->names);
	pf_map_deinit(&names->children);
	pf_arena_deinit(&names->arena);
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

bool pf_declaration_has_scopes(struct pf_declaration *declaration)
{
	Dwarf_Die unit;
	if (!dwarf_diecu(&declaration->die, &unit, NULL, NULL))
		return false;
	switch (pf_die_number(&unit, DW_AT_language)) {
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

static const struct children *list_children(struct pf_die_names *names, Dwarf_Die *parent)
{
	struct children *children = pf_map_get_pointer(&names->children, (uintptr_t)parent->addr);
	if (children)
		return children;
	PF_AUTO_BUF struct pf_buf list = { 0 };
	pf_buf_add(&list, &(struct children){ 0 }, sizeof(*children));
	Dwarf_Die die;
	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die))
		pf_buf_add(&list, &die.addr, sizeof(die.addr));
	children = list.failed ? NULL : pf_arena_copy(&names->arena, list.data, list.len);
	if (!children || !pf_map_set_pointer(&names->children, (uintptr_t)parent->addr, children)) {
		names->failed = true;
		return NULL;
	}
	children->count = (list.len - sizeof(*children)) / sizeof(die.addr);
	return children;
}

/* DIEs do not point to their parents, so this descends from the unit. */
bool pf_die_parent(struct pf_die_names *names, Dwarf_Die *die, Dwarf_Die *parent)
{
	Dwarf_Die at;
	if (!dwarf_diecu(die, &at, NULL, NULL))
		return false;
	for (unsigned int nesting = 0; nesting < PF_MAX_NESTING; nesting++) {
		const struct children *children = list_children(names, &at);
		size_t low = 0, high = children ? children->count : 0;
		while (low < high) {
			size_t middle = low + (high - low) / 2;
			if (children->addresses[middle] <= die->addr)
				low = middle + 1;
			else
				high = middle;
		}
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

/* gcc's copies of a function have names such as _Z1fv.isra.0, which the original has not. */
static void spell_mangled(const char *mangled, enum pf_spelling spelling, struct pf_buf *text)
{
	pf_demangle(mangled, spelling, text);
	const char *clone = strstr(pf_buf_text(text), " [clone .");
	if (clone)
		pf_buf_truncate(text, clone - text->data);
}

const char *pf_die_name(struct pf_die_names *names, struct pf_declaration *declaration,
			enum pf_spelling spelling)
{
	if (!declaration->mangled && !pf_declaration_has_scopes(declaration))
		return declaration->name ?: "";
	const void *source = declaration->mangled ?: declaration->die.addr;
	uint64_t key = (uint64_t)(uintptr_t)source << 2 | spelling;
	const char *name = pf_map_get_pointer(&names->names, key);
	if (name)
		return name;
	PF_AUTO_BUF struct pf_buf text = { 0 };
	if (declaration->mangled)
		spell_mangled(declaration->mangled, spelling, &text);
	else
		pf_die_spell(names, declaration, spelling, &text);
	name = pf_arena_copy(&names->arena, pf_buf_text(&text), text.len);
	names->failed |= text.failed || !name || !pf_map_set_pointer(&names->names, key, name);
	return name ?: "";
}
