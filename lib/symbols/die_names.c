/*
 * gcc writes no linkage name for a C++ function that is local to its file: a static one, one in an
 * anonymous namespace, a lambda. Their names are put together here, in the demangler's spelling.
 */
#include "symbols/die_names.h"

#include "base/span.h"

/* How many DIEs one name may draw on. It also ends the cycles of damaged DWARF. */
#define MAX_STEPS 512

struct speller {
	struct pf_die_tree *tree;
	struct pf_buf *text;
	unsigned int steps;
};

static void add_type(struct speller *speller, Dwarf_Die *owner, bool qualifiers);
static void add_function(struct speller *speller, struct pf_declaration *declaration,
			 enum pf_spelling spelling);

/* Appends a name from DWARF, in which gcc has its own words for the integer types. */
static void add_words(struct speller *speller, const char *name)
{
	static const char *const words[][2] = {
		{ "long long unsigned int", "unsigned long long" },
		{ "long unsigned int", "unsigned long" },
		{ "short unsigned int", "unsigned short" },
		{ "__int128 unsigned", "unsigned __int128" },
		{ "long int", "long" },
		{ "short int", "short" },
	};
	for (const char *at = name; *at;) {
		size_t i = at > name && pf_char_is_word(at[-1]) ? PF_ARRAY_SIZE(words) : 0;
		while (i < PF_ARRAY_SIZE(words) && (!pf_string_starts(at, words[i][0]) ||
						    pf_char_is_word(at[strlen(words[i][0])])))
			i++;
		if (i == PF_ARRAY_SIZE(words)) {
			pf_buf_add_char(speller->text, *at++);
		} else {
			pf_buf_add_string(speller->text, words[i][1]);
			at += strlen(words[i][0]);
		}
	}
}

static bool is_const_object(Dwarf_Die *this_parameter)
{
	Dwarf_Die type = *this_parameter;
	bool pointed = false;
	for (int i = 0; i < 4 && pf_die_follow(&type, DW_AT_type, &type); i++) {
		if (pointed)
			return dwarf_tag(&type) == DW_TAG_const_type;
		pointed = dwarf_tag(&type) == DW_TAG_pointer_type;
	}
	return false;
}

/* Appends the parameters among the children of @parent. Returns whether "this" is const. */
static bool add_parameters(struct speller *speller, Dwarf_Die *parent, size_t start)
{
	Dwarf_Die die;
	bool is_const = false;
	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_GNU_formal_parameter_pack && speller->steps++ < MAX_STEPS)
			add_parameters(speller, &die, start);
		if (tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters)
			continue;
		if (dwarf_hasattr(&die, DW_AT_artificial)) {
			is_const |= is_const_object(&die);
			continue;
		}
		if (speller->text->len > start)
			pf_buf_add_string(speller->text, ", ");
		if (tag == DW_TAG_formal_parameter)
			add_type(speller, &die, false);
		else
			pf_buf_add_string(speller->text, "...");
	}
	return is_const;
}

static bool add_parameter_list(struct speller *speller, Dwarf_Die *function)
{
	pf_buf_add_char(speller->text, '(');
	bool is_const = add_parameters(speller, function, speller->text->len);
	pf_buf_add_char(speller->text, ')');
	return is_const;
}

/* A lambda's type is a class without a name that has an operator(). */
static bool find_call_operator(Dwarf_Die *type, Dwarf_Die *call)
{
	if (!pf_tag_is_class(dwarf_tag(type)) || dwarf_hasattr(type, DW_AT_name))
		return false;
	for (int end = dwarf_child(type, call); !end; end = dwarf_siblingof(call, call))
		if (pf_string_starts(pf_die_string(call, DW_AT_name) ?: "", "operator()"))
			return true;
	return false;
}

static uint64_t source_order(Dwarf_Die *die)
{
	return pf_die_number(die, DW_AT_decl_line) << 32 | pf_die_number(die, DW_AT_decl_column);
}

static unsigned int count_lambdas_before(Dwarf_Die *scope, uint64_t order, unsigned int nesting,
					 const void **reached)
{
	Dwarf_Die die, call;
	unsigned int count = 0;
	for (int end = dwarf_child(scope, &die); !end && pf_die_is_ahead(&die, reached);
	     end = dwarf_siblingof(&die, &die))
		if (pf_tag_is_block(dwarf_tag(&die)) && nesting < PF_MAX_NESTING)
			count += count_lambdas_before(&die, order, nesting + 1, reached);
		else if (find_call_operator(&die, &call))
			count += source_order(&die) < order;
	return count;
}

static bool find_scope(struct speller *speller, Dwarf_Die *die, Dwarf_Die *scope)
{
	for (*scope = *die; pf_die_parent(speller->tree, scope, scope);)
		if (!pf_tag_is_block(dwarf_tag(scope)))
			return true;
	return false;
}

static void add_qualified(struct speller *speller, Dwarf_Die *die);

/* Appends "scope::" and returns true, unless @scope is a unit. */
static bool add_scope(struct speller *speller, Dwarf_Die *scope)
{
	int tag = dwarf_tag(scope);
	if (speller->steps++ >= MAX_STEPS)
		return false;
	if (tag == DW_TAG_subprogram) {
		struct pf_declaration declaration = pf_die_declaration(scope);
		add_function(speller, &declaration, PF_SPELL_SCOPE);
	} else if (tag == DW_TAG_namespace || pf_tag_is_class(tag)) {
		add_qualified(speller, scope);
	} else {
		return false;
	}
	pf_buf_add_string(speller->text, "::");
	return true;
}

/* Appends the name of a namespace or a type, with its scopes. */
static void add_qualified(struct speller *speller, Dwarf_Die *die)
{
	Dwarf_Die type = *die, scope, call;
	pf_die_follow(&type, DW_AT_signature, &type);
	struct pf_declaration declaration = pf_die_declaration(&type);
	bool has_scope = find_scope(speller, &declaration.die, &scope);
	if (has_scope)
		add_scope(speller, &scope);
	if (declaration.name) {
		add_words(speller, declaration.name);
	} else if (dwarf_tag(die) == DW_TAG_namespace) {
		pf_buf_add_string(speller->text, "(anonymous namespace)");
	} else if (has_scope && find_call_operator(&type, &call)) {
		const void *reached = NULL;
		pf_buf_add_string(speller->text, "{lambda");
		add_parameter_list(speller, &call);
		pf_buf_printf(speller->text, "#%u}",
			      count_lambdas_before(&scope, source_order(&type), 0, &reached) + 1);
	} else {
		pf_buf_add_string(speller->text, "{unnamed type}");
	}
}

/* Appends a pointer or a reference, of which @sign is the mark. */
static void add_indirection(struct speller *speller, Dwarf_Die *type, const char *sign)
{
	Dwarf_Die target;
	if (!pf_die_follow(type, DW_AT_type, &target) || dwarf_peel_type(&target, &target) != 0 ||
	    dwarf_tag(&target) != DW_TAG_subroutine_type) {
		add_type(speller, type, true);
		pf_buf_add_string(speller->text, sign);
		return;
	}
	add_type(speller, &target, true);
	pf_buf_printf(speller->text, " (%s)", sign);
	add_parameter_list(speller, &target);
}

/* Appends the type of @owner. A parameter's own @qualifiers are no part of a function's name. */
static void add_type(struct speller *speller, Dwarf_Die *owner, bool qualifiers)
{
	Dwarf_Die type;
	if (speller->steps++ >= MAX_STEPS)
		return;
	if (!pf_die_follow(owner, DW_AT_type, &type)) {
		pf_buf_add_string(speller->text, "void");
		return;
	}
	int tag = dwarf_tag(&type);
	if (tag == DW_TAG_typedef || tag == DW_TAG_restrict_type) {
		add_type(speller, &type, qualifiers);
	} else if (tag == DW_TAG_const_type || tag == DW_TAG_volatile_type) {
		add_type(speller, &type, qualifiers);
		if (qualifiers)
			pf_buf_add_string(speller->text,
					  tag == DW_TAG_const_type ? " const" : " volatile");
	} else if (tag == DW_TAG_pointer_type) {
		add_indirection(speller, &type, "*");
	} else if (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) {
		add_indirection(speller, &type, tag == DW_TAG_reference_type ? "&" : "&&");
	} else if (tag == DW_TAG_array_type) {
		add_type(speller, &type, true);
		pf_buf_add_string(speller->text, " []");
	} else {
		add_qualified(speller, &type);
	}
}

static void add_function(struct speller *speller, struct pf_declaration *declaration,
			 enum pf_spelling spelling)
{
	if (declaration->mangled) {
		pf_demangle(declaration->mangled, spelling, speller->text);
		return;
	}
	if (!declaration->name)
		return;
	Dwarf_Die scope;
	/* Only a template's symbol tells its return type. */
	if (spelling == PF_SPELL_SIGNATURE && pf_string_ends(declaration->name, ">") &&
	    !pf_string_starts(declaration->name, "operator")) {
		add_type(speller, &declaration->die, true);
		pf_buf_add_char(speller->text, ' ');
	}
	bool qualified =
		find_scope(speller, &declaration->die, &scope) && add_scope(speller, &scope);
	add_words(speller, declaration->name);
	/* main() and extern "C" functions are not mangled, so their symbols show no parameters. */
	bool is_c = !qualified && dwarf_hasattr(&declaration->die, DW_AT_external);
	if (spelling != PF_SPELL_NAME && !is_c && add_parameter_list(speller, &declaration->die))
		pf_buf_add_string(speller->text, " const");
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
	else if (declaration->name && pf_declaration_is_ada(declaration))
		pf_demangle_ada(declaration->name, &text);
	else
		add_function(&(struct speller){ &names->tree, &text }, declaration, spelling);
	name = pf_arena_copy(&names->arena, pf_buf_text(&text), text.len);
	names->failed |= text.failed || names->tree.failed || !name ||
			 !pf_map_set_pointer(&names->names, key, name);
	return name ?: "";
}

void pf_die_names_deinit(struct pf_die_names *names)
{
	pf_map_deinit(&names->names);
	pf_die_tree_deinit(&names->tree);
	pf_arena_deinit(&names->arena);
}
