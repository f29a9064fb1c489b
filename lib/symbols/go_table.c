/*
 * The layouts are those of runtime/symtab.go. The header leads to all but the inlining trees and,
 * where it needs relocation, the start of the code. Those are in the runtime's moduledata, which a
 * stripped file does not point to: it is known by its first words, which point to the table.
 */
#include "symbols/go_table.h"

#include "symbols/symbol.h"

#define HEADER_SIZE 8
/* Which of a function's runs and of its data are about inlining. */
#define INLINE_RUN 2
#define INLINE_TREE 3
#define MAX_INLINE_DEPTH 1024
/* Words of moduledata. The base of function data moves from release to release. */
#define MODULE_TEXT 22
#define MODULE_FIRST_BASE 38
#define MODULE_WORDS 48
/* How many inlining trees must make sense for a base to be the right one. */
#define TREES_TO_CHECK 16

struct inlined_call {
	const char *name;
	uint64_t site; /* An address of the caller that has the call's position. */
};

/* The bytes of @part from @offset on. */
static struct pf_cursor from(struct pf_cursor part, uint64_t offset)
{
	part.pos = 0;
	pf_cursor_take(&part, offset, 1);
	return pf_cursor_split(&part, pf_cursor_left(&part));
}

static const char *string_at(struct pf_cursor strings, uint64_t offset)
{
	strings = from(strings, offset);
	return pf_cursor_string(&strings);
}

static size_t word_size(const struct pf_elf *elf)
{
	return pf_elf_is_64(elf) ? sizeof(uint64_t) : sizeof(uint32_t);
}

/* Go 1.18 narrowed addresses to offsets. */
static size_t field_size(const struct pf_go_table *table)
{
	return table->version >= 18 ? sizeof(uint32_t) : word_size(table->elf);
}

static uint64_t read_field(const struct pf_go_table *table, struct pf_cursor *cur)
{
	return table->version >= 18 ? pf_cursor_u32(cur) : pf_elf_word(table->elf, cur);
}

static uint64_t entry_of(const struct pf_go_table *table, uint64_t index)
{
	struct pf_cursor cur = from(table->index, 2 * index * field_size(table));
	return table->text + read_field(table, &cur);
}

static uint32_t u32_at(struct pf_cursor part, uint64_t offset)
{
	part = from(part, offset);
	return pf_cursor_u32(&part);
}

/* Reads the counts of runs and data that end a function's record, and the two lists after it. */
static void read_inlining(const struct pf_go_table *table, struct pf_cursor cur, uint32_t runs,
			  struct pf_go_function *function)
{
	pf_cursor_take(&cur, table->version >= 20 ? 7 : 3, 1); /* Its first line, and flags. */
	uint8_t data = pf_cursor_u8(&cur);
	struct pf_cursor offsets = pf_cursor_split(&cur, (uint64_t)runs * sizeof(uint32_t));
	pf_cursor_take(&cur, -cur.pos % field_size(table), 1);
	pf_cursor_take(&cur, INLINE_TREE, field_size(table));
	uint64_t tree = read_field(table, &cur);
	if (data <= INLINE_TREE || cur.overrun || tree == (table->version >= 18 ? UINT32_MAX : 0))
		return;
	function->inline_run = u32_at(offsets, INLINE_RUN * sizeof(uint32_t));
	function->inline_tree = tree + 1;
}

bool pf_go_function_at(const struct pf_go_table *table, uint64_t index, struct pf_go_function *ret)
{
	struct pf_cursor cur = from(table->index, (2 * index + 1) * field_size(table));
	cur = from(table->functions, read_field(table, &cur));
	*ret = (struct pf_go_function){ entry_of(table, index), entry_of(table, index + 1) };
	read_field(table, &cur); /* The entry again. */
	ret->name = string_at(table->names, pf_cursor_u32(&cur));
	pf_cursor_take(&cur, 2, sizeof(uint32_t)); /* About its arguments and deferred calls. */
	ret->frame_run = pf_cursor_u32(&cur);
	ret->file_run = pf_cursor_u32(&cur);
	ret->line_run = pf_cursor_u32(&cur);
	uint32_t runs = pf_cursor_u32(&cur);
	/* Before 1.16, the places of inlining changed while the table's version did not. */
	if (table->version >= 16) {
		ret->unit = pf_cursor_u32(&cur);
		read_inlining(table, cur, runs, ret);
	}
	return !cur.overrun && ret->name && *ret->name && ret->entry < ret->end;
}

bool pf_go_function_find(const struct pf_go_table *table, uint64_t address,
			 struct pf_go_function *ret)
{
	size_t low = pf_partition_point(i, table->count, entry_of(table, i) <= address);
	return low && pf_go_function_at(table, low - 1, ret) && address < ret->end;
}

/* A run is pairs of a zigzag change of the value, and how far the new value holds. -1: none. */
static int32_t value_at(const struct pf_go_table *table, const struct pf_go_function *function,
			uint32_t run, uint64_t address)
{
	struct pf_cursor cur = from(table->runs, run);
	uint32_t value = UINT32_MAX;
	for (uint64_t pc = function->entry; run;) {
		uint32_t change = pf_cursor_varint(&cur);
		if (!change && cur.pos > 1)
			break;
		value += (change >> 1) ^ -(change & 1);
		pc += pf_cursor_varint(&cur) * table->quantum;
		if (cur.overrun)
			break;
		if (address < pc)
			return (int32_t)value;
	}
	return -1;
}

int64_t pf_go_frame_size(const struct pf_go_table *table, const struct pf_go_function *function,
			 uint64_t address)
{
	return value_at(table, function, function->frame_run, address);
}

static bool read_call(const struct pf_go_table *table, const struct pf_go_function *function,
		      uint32_t index, struct inlined_call *ret)
{
	bool is_short = table->version >= 20;
	struct pf_cursor cur =
		pf_elf_loaded(table->elf, table->function_data + function->inline_tree - 1);
	pf_cursor_take(&cur, index, is_short ? 16 : 20);
	pf_cursor_take(&cur, is_short ? 4 : 12, 1);
	uint32_t name = pf_cursor_u32(&cur);
	ret->name = string_at(table->names, name);
	ret->site = function->entry + pf_cursor_u32(&cur);
	if (cur.overrun || !ret->name || !*ret->name || ret->site >= function->end)
		return false;
	return name && !ret->name[-1];
}

static void locate(const struct pf_go_table *table, const struct pf_go_function *function,
		   uint64_t address, struct pf_frame_info *frame)
{
	int32_t file = value_at(table, function, function->file_run, address);
	int32_t line = value_at(table, function, function->line_run, address);
	struct pf_cursor cur = from(table->units, ((uint64_t)function->unit + (uint32_t)file) * 4);
	const char *name = string_at(table->files, pf_cursor_u32(&cur));
	if (file >= 0 && line >= 0 && !cur.overrun && name) {
		frame->file = name;
		frame->line = line;
	}
}

bool pf_go_table_chain(const struct pf_go_table *table, uint64_t address, bool positions,
		       struct pf_chain *chain)
{
	struct pf_go_function function;
	if (!pf_go_function_find(table, address, &function))
		return true;
	bool has_tree = function.inline_tree && (table->version < 18 || table->function_data);
	for (bool inlined = true; inlined;) {
		struct inlined_call call;
		int32_t index =
			has_tree ? value_at(table, &function, function.inline_run, address) : -1;
		inlined = index >= 0 && chain->len < MAX_INLINE_DEPTH &&
			  read_call(table, &function, index, &call);
		const char *name = inlined ? call.name : function.name;
		struct pf_frame_info frame = { name, strlen(name), .kind = PF_KIND_NATIVE,
					       .flags = inlined ? PF_FRAME_INLINED : 0 };
		if (positions)
			locate(table, &function, address, &frame);
		if (!pf_array_push(chain, frame))
			return false;
		address = inlined ? call.site : address;
	}
	for (size_t low = 0, high = chain->len - 1; low < high; low++, high--) {
		struct pf_frame_info frame = chain->items[low];
		chain->items[low] = chain->items[high];
		chain->items[high] = frame;
	}
	return true;
}

bool pf_go_table_collect(const struct pf_go_table *table, struct pf_ranges *symbols)
{
	struct pf_go_function function;
	/* The linker's own entries, such as go:textfipsstart, mark places and are no functions. */
	for (uint64_t i = 0; i < table->count; i++)
		if (pf_go_function_at(table, i, &function) && function.frame_run &&
		    !pf_ranges_add(symbols, function.entry, function.end - function.entry,
				   function.name, 0))
			return false;
	return true;
}

static unsigned int version_of(uint32_t magic)
{
	static const uint32_t magics[][2] = {
		{ 0xfffffffb, 2 }, { 0xfffffffa, 16 }, { 0xfffffff0, 18 }, { 0xfffffff1, 20 }
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(magics); i++)
		if (magic == magics[i][0])
			return magics[i][1];
	return 0;
}

static bool read_header(const struct pf_elf *elf, uint64_t address, struct pf_go_table *table)
{
	struct pf_cursor all = pf_elf_loaded(elf, address), cur = all;
	*table = (struct pf_go_table){ elf, version_of(pf_cursor_u32(&cur)), .address = address };
	if (!table->version || pf_cursor_u16(&cur))
		return false;
	table->quantum = pf_cursor_u8(&cur);
	if (!table->quantum || table->quantum > 4 || pf_cursor_u8(&cur) != word_size(elf))
		return false;
	table->count = pf_elf_word(elf, &cur);
	if (table->version < 16) {
		table->functions = table->names = table->files = table->runs = all;
	} else {
		pf_elf_word(elf, &cur); /* The number of files. */
		table->text = table->version >= 18 ? pf_elf_word(elf, &cur) : 0;
		table->names = from(all, pf_elf_word(elf, &cur));
		table->units = from(all, pf_elf_word(elf, &cur));
		table->files = from(all, pf_elf_word(elf, &cur));
		table->runs = from(all, pf_elf_word(elf, &cur));
		cur = table->functions = from(all, pf_elf_word(elf, &cur));
	}
	if (table->count > UINT32_MAX)
		return false;
	table->index = pf_cursor_split(&cur, (2 * table->count + 1) * field_size(table));
	if (table->version < 16)
		table->units = from(all, pf_cursor_u32(&cur));
	struct pf_go_function first;
	return table->count && !cur.overrun && pf_go_function_at(table, 0, &first);
}

/* An external linker merges a relocatable table into .data.rel.ro, where it has to be sought. */
static bool find_header(const struct pf_elf *elf, struct pf_go_table *table)
{
	struct pf_section section;
	if (pf_elf_section_named(elf, ".gopclntab", &section) ||
	    pf_elf_section_named(elf, ".data.rel.ro.gopclntab", &section))
		return read_header(elf, section.header.sh_addr, table);
	if (!pf_elf_section_named(elf, ".go.buildinfo", &section) ||
	    !pf_elf_section_named(elf, ".data.rel.ro", &section))
		return false;
	struct pf_cursor bytes = pf_elf_contents(elf, &section);
	for (size_t at = 0; at + HEADER_SIZE <= bytes.len; at += sizeof(uint32_t))
		if (version_of(pf_load_u32(bytes.data + at, bytes.swap)) &&
		    read_header(elf, section.header.sh_addr + at, table))
			return true;
	return false;
}

/* A linker may leave a pointer's value to its relocation alone. */
struct pointer {
	uint64_t place, value;
};

static bool next_relocation(const struct pf_elf *elf, struct pf_cursor *cur, struct pointer *ret)
{
	ret->place = pf_elf_word(elf, cur);
	pf_elf_word(elf, cur);
	ret->value = pf_elf_word(elf, cur);
	return !cur->overrun;
}

static struct pf_cursor find_relocations(const struct pf_elf *elf)
{
	struct pf_section section;
	bool found = pf_elf_section_named(elf, ".rela.dyn", &section) ||
		     pf_elf_section_named(elf, ".rela", &section);
	return found ? pf_elf_contents(elf, &section) : (struct pf_cursor){ 0 };
}

/* Reads the words at @address as they are once loaded. False unless they are the moduledata. */
static bool read_module(const struct pf_go_table *table, uint64_t address,
			uint64_t words[MODULE_WORDS])
{
	const struct pf_elf *elf = table->elf;
	struct pf_cursor cur = pf_elf_loaded(elf, address);
	for (size_t i = 0; i < MODULE_WORDS; i++)
		words[i] = pf_elf_word(elf, &cur);
	cur = find_relocations(elf);
	for (struct pointer pointer; next_relocation(elf, &cur, &pointer);)
		if (pointer.place - address < MODULE_WORDS * word_size(elf))
			words[(pointer.place - address) / word_size(elf)] = pointer.value;
	return pf_elf_loaded(elf, words[1]).data == table->names.data;
}

static bool find_module(const struct pf_go_table *table, uint64_t words[MODULE_WORDS])
{
	const struct pf_elf *elf = table->elf;
	unsigned int tries = 16; /* Each reads all relocations. */
	struct pf_cursor cur = find_relocations(elf);
	for (struct pointer pointer; tries && next_relocation(elf, &cur, &pointer);)
		if (pointer.value == table->address && tries-- &&
		    read_module(table, pointer.place, words))
			return true;
	for (struct pf_section section = { 0 }; pf_elf_next_section(elf, &section);) {
		if (!(section.header.sh_flags & SHF_WRITE))
			continue;
		for (cur = pf_elf_contents(elf, &section); tries && pf_cursor_left(&cur);) {
			uint64_t place = section.header.sh_addr + cur.pos;
			if (pf_elf_word(elf, &cur) == table->address && tries-- &&
			    read_module(table, place, words))
				return true;
		}
	}
	return false;
}

static bool trees_make_sense(const struct pf_go_table *table)
{
	struct pf_go_function function;
	struct inlined_call call;
	for (uint64_t i = 0, left = TREES_TO_CHECK; left && i < table->count; i++) {
		if (!pf_go_function_at(table, i, &function) || !function.inline_tree)
			continue;
		if (!read_call(table, &function, 0, &call))
			return false;
		left--;
	}
	return true;
}

static void read_bases(struct pf_go_table *table)
{
	uint64_t words[MODULE_WORDS];
	if (!find_module(table, words))
		return;
	table->text = words[MODULE_TEXT];
	for (size_t i = MODULE_FIRST_BASE; i < MODULE_WORDS; i++) {
		table->function_data = words[i];
		if (trees_make_sense(table))
			return;
	}
	table->function_data = 0;
}

bool pf_go_table_open(const struct pf_elf *elf, struct pf_go_table *table)
{
	bool found = find_header(elf, table);
	if (found && table->version >= 18)
		read_bases(table);
	if (found && entry_of(table, 0))
		return true;
	*table = (struct pf_go_table){ 0 };
	return false;
}
