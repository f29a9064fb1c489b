/*
 * Three levels of ranges, each built when it is first needed: the units of a file, the functions of
 * a unit, and the calls inlined into a function. Neither .debug_aranges, which clang omits, nor
 * dwarf_getscopes(), which is slow and misses nested functions, is used.
 */
#include "symbols/inlines.h"

#include "symbols/die_names.h"
#include "symbols/dwarf.h"
#include "symbols/symbol.h"

#include <errno.h>

/* A function, or a call that was inlined into one. */
struct scope {
	Dwarf_Die die;
	struct scope *caller;
	uint32_t depth;
	struct pf_ranges *calls;		   /* Of a function, once they are indexed. */
	const char *names[PF_SPELL_SIGNATURE + 1]; /* By spelling, once they are asked for. */
};

struct unit {
	Dwarf_Die die;	/* It has the line table. */
	Dwarf_Die root; /* It has the functions, and differs if the unit is split. */
	bool is_skeleton, has_copies;
	struct pf_ranges *functions, *all_functions;
	struct pf_map copies; /* By declaration: the symbol of a copy that was not inlined. */
	const char *trouble;
};

/* One pass over a tree of DIEs, which fills a table. */
struct walk {
	struct pf_inlines *inlines;
	struct pf_ranges *table;
	bool thorough; /* Few functions are defined within types or functions: look there too. */
	const void *reached;
};

struct pf_inlines {
	struct pf_dwarf *dwarf;
	const struct pf_ranges *symbols;
	struct pf_die_names names;
	bool positions, failed;
	uint64_t code_start; /* Linkers move discarded functions to around 0. */
	PF_ARRAY(struct unit *) units;
	struct pf_ranges unit_ranges;
	PF_ARRAY(struct pf_ranges *) tables; /* Every lower level, to be freed. */
	struct pf_arena arena;
};

static void *allocate(struct pf_inlines *inlines, size_t size)
{
	void *memory = pf_arena_zalloc(&inlines->arena, size);
	inlines->failed |= !memory;
	return memory;
}

static struct pf_ranges *create_table(struct pf_inlines *inlines)
{
	struct pf_ranges *table = allocate(inlines, sizeof(*table));
	if (table && pf_array_push(&inlines->tables, table))
		return table;
	inlines->failed = true;
	return NULL;
}

static void add_ranges(struct pf_inlines *inlines, struct pf_ranges *table, Dwarf_Die *die,
		       const void *item)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0;
	     !inlines->failed && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start >= inlines->code_start && start < end)
			inlines->failed |= !pf_ranges_add(table, start, end - start, item, 0);
}

/* NULL if @die has no code. */
static struct scope *add_scope(struct walk *walk, Dwarf_Die *die, struct scope *caller)
{
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return NULL;
	struct scope *scope = allocate(walk->inlines, sizeof(*scope));
	if (!scope)
		return NULL;
	*scope = (struct scope){ *die, caller, caller ? caller->depth + 1 : 0 };
	add_ranges(walk->inlines, walk->table, die, scope);
	return scope;
}

static void finish(struct pf_inlines *inlines, struct pf_ranges *table)
{
	inlines->failed |= !pf_ranges_finish(table);
}

static void index_calls(struct walk *walk, Dwarf_Die *parent, struct scope *caller,
			unsigned int nesting)
{
	Dwarf_Die die;
	for (int end = nesting == PF_MAX_NESTING || dwarf_child(parent, &die);
	     !end && pf_die_is_ahead(&die, &walk->reached); end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		struct scope *scope = pf_tag_is_block(tag) ? caller : NULL;
		if (tag == DW_TAG_inlined_subroutine)
			scope = add_scope(walk, &die, caller);
		if (scope)
			index_calls(walk, &die, scope, nesting + 1);
	}
}

static void index_functions(struct walk *walk, Dwarf_Die *parent, unsigned int nesting)
{
	Dwarf_Die die;
	for (int end = nesting == PF_MAX_NESTING || dwarf_child(parent, &die);
	     !end && pf_die_is_ahead(&die, &walk->reached); end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram)
			add_scope(walk, &die, NULL);
		bool is_inner =
			tag == DW_TAG_subprogram || pf_tag_is_block(tag) || pf_tag_is_class(tag);
		if (tag == DW_TAG_namespace || tag == DW_TAG_module || (walk->thorough && is_inner))
			index_functions(walk, &die, nesting + 1);
	}
}

static struct scope *search_unit(struct pf_inlines *inlines, struct unit *unit, bool thorough,
				 uint64_t address)
{
	struct pf_ranges **table = thorough ? &unit->all_functions : &unit->functions;
	if (!*table && (*table = create_table(inlines))) {
		index_functions(&(struct walk){ inlines, *table, thorough }, &unit->root, 0);
		finish(inlines, *table);
	}
	const struct pf_range *range = *table ? pf_ranges_find(*table, address) : NULL;
	return range ? (struct scope *)range->item : NULL;
}

static void open_split_unit(struct pf_inlines *inlines, struct unit *unit)
{
	PF_AUTO_BUF struct pf_buf trouble = { 0 };
	unit->is_skeleton = false;
	if (pf_split_unit(inlines->dwarf->split, &unit->die, &unit->root, &trouble))
		return;
	unit->root = unit->die;
	unit->trouble = pf_arena_copy(&inlines->arena, pf_buf_text(&trouble), trouble.len);
	inlines->failed |= trouble.failed || !unit->trouble;
}

/* Units that each had a copy of a function all claim it. The linker kept the first one's. */
static struct unit *find_unit(const struct pf_inlines *inlines, uint64_t address)
{
	struct unit *first = NULL;
	for (const struct pf_range *range = pf_ranges_find(&inlines->unit_ranges, address); range;
	     range = pf_ranges_next(&inlines->unit_ranges, range, address)) {
		struct unit *unit = (struct unit *)range->item;
		if (!first || unit->die.addr < first->die.addr)
			first = unit;
	}
	return first;
}

static struct scope *find_innermost(struct pf_inlines *inlines, struct scope *function,
				    uint64_t address)
{
	if (!function->calls) {
		if (!(function->calls = create_table(inlines)))
			return function;
		index_calls(&(struct walk){ inlines, function->calls }, &function->die, function,
			    0);
		finish(inlines, function->calls);
	}
	struct scope *innermost = function;
	for (const struct pf_range *range = pf_ranges_find(function->calls, address); range;
	     range = pf_ranges_next(function->calls, range, address))
		if (((const struct scope *)range->item)->depth > innermost->depth)
			innermost = (struct scope *)range->item;
	return innermost;
}

static void index_copies(struct pf_inlines *inlines, struct unit *unit)
{
	unit->has_copies = true;
	for (size_t i = 0; unit->functions && i < unit->functions->len; i++) {
		const struct pf_range *range = &unit->functions->items[i];
		struct pf_declaration declaration =
			pf_die_declaration(&((struct scope *)range->item)->die);
		const struct pf_range *symbol =
			declaration.mangled ? NULL : pf_symbol_find(inlines->symbols, range->start);
		if (symbol && symbol->start == range->start &&
		    pf_declaration_fits(&declaration, symbol->item))
			inlines->failed |= !pf_map_set_pointer(
				&unit->copies, (uintptr_t)declaration.die.addr, symbol->item);
	}
}

/* gcc gives local C++ functions no linkage name, but a copy's symbol is as good as one. */
static const char *spell_scope(struct pf_inlines *inlines, struct unit *unit, struct scope *scope,
			       enum pf_spelling spelling)
{
	if (scope->names[spelling])
		return scope->names[spelling];
	struct pf_declaration declaration = pf_die_declaration(&scope->die);
	if (!declaration.mangled && pf_declaration_has_scopes(&declaration)) {
		if (!unit->has_copies)
			index_copies(inlines, unit);
		declaration.mangled =
			pf_map_get_pointer(&unit->copies, (uintptr_t)declaration.die.addr);
	}
	return scope->names[spelling] = pf_die_name(&inlines->names, &declaration, spelling);
}

static void name_scope(struct pf_inlines *inlines, struct unit *unit, struct scope *scope,
		       uint32_t details, struct pf_frame_info *frame)
{
	frame->name = spell_scope(inlines, unit, scope, pf_spelling_of(details));
	if (details & PF_DETAIL_FULL) {
		frame->signature = spell_scope(inlines, unit, scope, PF_SPELL_SIGNATURE);
		frame->signature_len = strlen(frame->signature);
	}
}

static void locate_address(struct unit *unit, uint64_t address, struct pf_frame_info *frame)
{
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	int number = 0;
	if (line && dwarf_lineno(line, &number) == 0) {
		frame->file = dwarf_linesrc(line, NULL, NULL);
		frame->line = number;
	}
}

static void locate_call(struct unit *unit, struct scope *call, struct pf_frame_info *caller)
{
	Dwarf_Files *files;
	if (dwarf_hasattr(&call->die, DW_AT_call_file) &&
	    dwarf_getsrcfiles(&unit->die, &files, NULL) == 0) {
		caller->file = dwarf_filesrc(files, pf_die_number(&call->die, DW_AT_call_file),
					     NULL, NULL);
		caller->line = pf_die_number(&call->die, DW_AT_call_line);
	}
}

static void fill_chain(struct pf_inlines *inlines, struct unit *unit, uint64_t address,
		       uint32_t details, struct pf_chain *chain)
{
	struct scope *scope = search_unit(inlines, unit, false, address) ?:
				      search_unit(inlines, unit, true, address);
	if (unit->functions)
		pf_ranges_narrow(unit->functions, address, &chain->extent);
	if (unit->all_functions)
		pf_ranges_narrow(unit->all_functions, address, &chain->extent);
	if (scope) {
		struct pf_declaration declaration = pf_die_declaration(&scope->die);
		chain->name = declaration.name;
		chain->linkage_name = declaration.mangled;
		struct scope *function = scope;
		scope = find_innermost(inlines, function, address);
		if (function->calls)
			pf_ranges_narrow(function->calls, address, &chain->extent);
	}
	size_t count = scope ? scope->depth + 1 : 1;
	if (!pf_array_extend(chain, count)) {
		inlines->failed = true;
		return;
	}
	if (inlines->positions)
		locate_address(unit, address, &chain->items[count - 1]);
	for (; scope; scope = scope->caller) {
		struct pf_frame_info *frame = &chain->items[scope->depth];
		name_scope(inlines, unit, scope, details, frame);
		frame->kind = PF_KIND_NATIVE;
		if (scope->caller) {
			frame->flags = PF_FRAME_INLINED;
			frame->name = *frame->name ? frame->name : "[inlined]";
		}
		frame->name_len = strlen(frame->name);
		if (scope->caller && inlines->positions)
			locate_call(unit, scope, frame - 1);
	}
}

bool pf_inlines_find(struct pf_inlines *inlines, uint64_t address, uint32_t details,
		     struct pf_chain *chain)
{
	struct unit *unit = find_unit(inlines, address);
	pf_ranges_narrow(&inlines->unit_ranges, address, &chain->extent);
	if (unit) {
		errno = 0;
		if (unit->is_skeleton)
			open_split_unit(inlines, unit);
		chain->trouble = unit->trouble;
		fill_chain(inlines, unit, address, details, chain);
		inlines->failed |= errno == ENOMEM;
	}
	return !inlines->failed && !inlines->names.failed;
}

static uint64_t find_code_start(const struct pf_elf *elf)
{
	uint64_t start = UINT64_MAX;
	for (struct pf_section section = { 0 }; pf_elf_next_section(elf, &section);)
		if (pf_section_is_code(&section))
			start = pf_min(start, section.header.sh_addr);
	return start;
}

/* False if it came to a unit that is damaged. */
static bool index_units(struct pf_inlines *inlines)
{
	Dwarf_CU *handle = NULL;
	Dwarf_Die die;
	uint8_t type;
	int status;
	while ((status = dwarf_get_units(inlines->dwarf->handle, handle, &handle, NULL, &type, &die,
					 NULL)) == 0) {
		if (!die.addr || dwarf_tag(&die) <= 0)
			return false;
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		struct unit *unit = allocate(inlines, sizeof(*unit));
		if (!unit || !pf_array_push(&inlines->units, unit)) {
			inlines->failed = true;
			return true;
		}
		*unit = (struct unit){ die, die, type == DW_UT_skeleton };
		add_ranges(inlines, &inlines->unit_ranges, &die, unit);
	}
	return status > 0;
}

struct pf_inlines *pf_inlines_create(const struct pf_search *search, const struct pf_elf *elf,
				     const char *package, const struct pf_ranges *symbols,
				     bool positions, struct pf_diag *diag)
{
	struct pf_dwarf *dwarf = pf_dwarf_create(
		search, elf, package, PF_DWARF_SCOPES | (positions ? PF_DWARF_LINES : 0), diag);
	if (!dwarf)
		return NULL;
	struct pf_inlines *inlines = malloc(sizeof(*inlines));
	if (!inlines) {
		pf_dwarf_destroy(dwarf);
		pf_diag_nomem(diag);
		return NULL;
	}
	*inlines = (struct pf_inlines){ .dwarf = dwarf,
					.symbols = symbols,
					.positions = positions,
					.code_start = find_code_start(elf) };
	errno = 0;
	bool whole = index_units(inlines);
	if (errno == ENOMEM)
		pf_diag_nomem(diag);
	else if (!whole)
		pf_diag_warn(
			diag,
			"the DWARF in %s is damaged; using the symbol table where it cannot be "
			"read",
			elf->path);
	finish(inlines, &inlines->unit_ranges);
	return inlines;
}

void pf_inlines_destroy(struct pf_inlines *inlines)
{
	if (!inlines)
		return;
	for (size_t i = 0; i < inlines->tables.len; i++)
		pf_ranges_deinit(inlines->tables.items[i]);
	for (size_t i = 0; i < inlines->units.len; i++)
		pf_map_deinit(&inlines->units.items[i]->copies);
	free(inlines->tables.items);
	free(inlines->units.items);
	pf_ranges_deinit(&inlines->unit_ranges);
	pf_die_names_deinit(&inlines->names);
	pf_arena_deinit(&inlines->arena);
	pf_dwarf_destroy(inlines->dwarf);
	free(inlines);
}
