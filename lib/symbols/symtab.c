/* Which ELF symbols name code, and how far those without a size reach. */
#include "symbols/symtab.h"

#include <dwarf.h>

/*
 * The furthest that a symbol without a size may reach. The dynamic table lists few of a file's
 * functions, so there the next symbol says little about where one ends.
 */
#define MAX_REACH (64 << 10)
#define MAX_DYNAMIC_REACH 256
#define MAX_VDSO_SYMBOLS 64
#define MAX_VDSO_BODY 4096
#define VERSION_HIDDEN 0x8000

/* Where a section's code lies. Empty if it has none to name. */
struct place {
	uint64_t start, size;
	bool descriptors; /* The section describes functions that lie elsewhere. */
};

struct places {
	struct place *items; /* By section index. */
	size_t len, cap;
};

static size_t entry_size(const struct pf_elf *elf)
{
	return pf_elf_is_64(elf) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static bool open_by_section(uint32_t type, struct pf_symtab *table)
{
	const struct pf_elf *elf = table->elf;
	struct pf_section section, names;
	if (!pf_elf_section_typed(elf, type, &section) ||
	    !gelf_getshdr(elf_getscn(elf->handle, section.header.sh_link), &names.header))
		return false;
	table->entries = pf_elf_contents(elf, &section);
	table->names = pf_elf_contents(elf, &names);
	if (table->dynamic && pf_elf_section_typed(elf, SHT_GNU_versym, &section))
		table->versions = pf_elf_contents(elf, &section);
	return true;
}

/* The value of an entry in the dynamic segment, or 0. */
static uint64_t dynamic_value(const struct pf_elf *elf, uint64_t wanted)
{
	struct pf_cursor cur = pf_elf_bytes(elf, elf->dynamic.p_offset, elf->dynamic.p_filesz);
	for (uint64_t tag; (tag = pf_elf_word(elf, &cur)) != DT_NULL;) {
		uint64_t value = pf_elf_word(elf, &cur);
		if (tag == wanted)
			return value;
	}
	return 0;
}

/* Only the hash tables tell how many dynamic symbols there are. */
static uint64_t count_dynamic(const struct pf_elf *elf)
{
	uint64_t gnu_hash = dynamic_value(elf, DT_GNU_HASH);
	struct pf_cursor cur = pf_elf_loaded(elf, gnu_hash ?: dynamic_value(elf, DT_HASH));
	uint32_t buckets = pf_cursor_u32(&cur), unhashed = pf_cursor_u32(&cur);
	if (!gnu_hash)
		return unhashed;
	uint32_t filter_words = pf_cursor_u32(&cur);
	pf_cursor_u32(&cur);
	pf_cursor_take(&cur, filter_words, pf_elf_is_64(elf) ? 8 : 4);
	uint64_t last = 0;
	for (; buckets && !cur.overrun; buckets--) {
		uint32_t first = pf_cursor_u32(&cur);
		last = pf_max(last, first);
	}
	pf_cursor_take(&cur, last - unhashed, sizeof(uint32_t));
	while (!(pf_cursor_u32(&cur) & 1) && !cur.overrun) /* The low bit ends a chain. */
		last++;
	return cur.overrun ? 0 : last + 1;
}

/* Some packers remove the section headers, which nothing needs at run time. */
static bool open_by_segment(struct pf_symtab *table)
{
	const struct pf_elf *elf = table->elf;
	if (!table->dynamic || elf->header.e_shoff || !elf->dynamic.p_filesz)
		return false;
	struct pf_cursor entries = pf_elf_loaded(elf, dynamic_value(elf, DT_SYMTAB));
	struct pf_cursor names = pf_elf_loaded(elf, dynamic_value(elf, DT_STRTAB));
	table->entries = pf_cursor_split(&entries, count_dynamic(elf) * entry_size(elf));
	table->names = pf_cursor_split(&names, dynamic_value(elf, DT_STRSZ));
	return true;
}

bool pf_symtab_open(const struct pf_elf *elf, uint32_t type, struct pf_symtab *table)
{
	*table = (struct pf_symtab){ .elf = elf, .dynamic = type == SHT_DYNSYM };
	if (!open_by_section(type, table) && !open_by_segment(table))
		return false;
	while (table->names.len && table->names.data[table->names.len - 1])
		table->names.len--;
	table->count = table->names.len ? table->entries.len / entry_size(elf) : 0;
	return table->count > 1;
}

static GElf_Sym read_entry(const struct pf_symtab *table, size_t index)
{
	const uint8_t *at = table->entries.data + index * entry_size(table->elf);
	bool swap = table->entries.swap;
	if (pf_elf_is_64(table->elf))
		return (GElf_Sym){
			.st_name = pf_load_u32(at, swap),
			.st_info = at[offsetof(Elf64_Sym, st_info)],
			.st_shndx = pf_load_u16(at + offsetof(Elf64_Sym, st_shndx), swap),
			.st_value = pf_load_u64(at + offsetof(Elf64_Sym, st_value), swap),
			.st_size = pf_load_u64(at + offsetof(Elf64_Sym, st_size), swap),
		};
	return (GElf_Sym){
		.st_name = pf_load_u32(at, swap),
		.st_info = at[offsetof(Elf32_Sym, st_info)],
		.st_shndx = pf_load_u16(at + offsetof(Elf32_Sym, st_shndx), swap),
		.st_value = pf_load_u32(at + offsetof(Elf32_Sym, st_value), swap),
		.st_size = pf_load_u32(at + offsetof(Elf32_Sym, st_size), swap),
	};
}

static const char *name_of(const struct pf_symtab *table, const GElf_Sym *symbol)
{
	if (!symbol->st_name || symbol->st_name >= table->names.len)
		return NULL;
	return (const char *)table->names.data + symbol->st_name;
}

const char *pf_symtab_name(const struct pf_symtab *table, size_t index)
{
	if (index >= table->count)
		return NULL;
	GElf_Sym symbol = read_entry(table, index);
	return name_of(table, &symbol);
}

bool pf_symtab_value(const struct pf_symtab *table, const char *name, uint64_t *value)
{
	for (size_t i = 1; i < table->count; i++) {
		if (strcmp(pf_symtab_name(table, i) ?: "", name) == 0) {
			*value = read_entry(table, i).st_value;
			return true;
		}
	}
	return false;
}

bool pf_symtab_mentions(const struct pf_symtab *table, const char *text)
{
	return memmem(table->names.data, table->names.len, text, strlen(text));
}

/*
 * A kernel module has no addresses until the kernel lays out its lasting code, section after
 * section. The kernel resizes the sections of stubs, so nothing after one of those can be placed.
 */
static struct place place_in_module(const struct pf_section *section, uint64_t *end)
{
	if (pf_string_starts(section->name, ".plt") || strstr(section->name, "trampoline"))
		*end = UINT64_MAX;
	if (*end == UINT64_MAX || pf_string_starts(section->name, ".init"))
		return (struct place){ 0 };
	uint64_t align = section->header.sh_addralign ?: 1;
	struct place place = { (*end + align - 1) / align * align, section->header.sh_size };
	*end = place.start + place.size;
	return place;
}

bool pf_section_has_stubs(const struct pf_elf *elf, const struct pf_section *section)
{
	unsigned int machine = elf->header.e_machine;
	return (machine == EM_X86_64 || machine == EM_386 || machine == EM_AARCH64) &&
	       (pf_string_starts(section->name, ".plt") || strcmp(section->name, ".iplt") == 0);
}

static bool find_places(const struct pf_elf *elf, struct places *places)
{
	uint64_t module_end = 0;
	if (!pf_array_extend(places, 1))
		return false;
	for (struct pf_section section = { 0 }; pf_elf_next_section(elf, &section);) {
		struct place place = { .descriptors = elf->header.e_machine == EM_PPC64 &&
						      strcmp(section.name, ".opd") == 0 };
		if (pf_section_is_code(&section) && elf->header.e_type == ET_REL)
			place = place_in_module(&section, &module_end);
		else if (pf_section_is_code(&section) && !pf_section_has_stubs(elf, &section))
			place = (struct place){ section.header.sh_addr, section.header.sh_size };
		if (!pf_array_push(places, place))
			return false;
	}
	return true;
}

/* Assemblers' own labels, and the marks of where ARM and RISC-V code and data begin. */
static bool is_mark(const char *name)
{
	return name[0] == '$' || name[0] == '\0' || pf_string_starts(name, ".L") ||
	       pf_string_starts(name, ".annobin");
}

static unsigned int traits_of(const struct pf_symtab *table, size_t index, const GElf_Sym *symbol)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info), bind = GELF_ST_BIND(symbol->st_info);
	bool old = index < table->versions.len / 2 &&
		   pf_load_u16(table->versions.data + 2 * index, table->versions.swap) &
			   VERSION_HIDDEN;
	return (bind == STB_WEAK ? PF_SYMBOL_WEAK : 0) | (bind == STB_LOCAL ? PF_SYMBOL_LOCAL : 0) |
	       (type == STT_FUNC || type == STT_GNU_IFUNC ? 0 : PF_SYMBOL_LABEL) |
	       (symbol->st_size ? 0 : PF_SYMBOL_UNSIZED) | (old ? PF_SYMBOL_OLD : 0);
}

/* Sets the address of the symbol's code and its greatest size. False if it has no code. */
static bool locate(const struct pf_symtab *table, const struct pf_elf *code,
		   const struct place *place, GElf_Sym *symbol)
{
	if (place->descriptors) {
		struct pf_cursor descriptor = pf_elf_loaded(code, symbol->st_value);
		symbol->st_value = pf_cursor_u64(&descriptor);
		return !descriptor.overrun;
	}
	if (table->elf->header.e_type == ET_REL)
		symbol->st_value += place->start;
	if (table->elf->header.e_machine == EM_ARM)
		symbol->st_value &= ~UINT64_C(1); /* It tells Thumb code. */
	uint64_t offset = symbol->st_value - place->start;
	if (offset >= place->size)
		return false;
	uint64_t size = symbol->st_size ?: table->dynamic ? MAX_DYNAMIC_REACH : MAX_REACH;
	symbol->st_size = pf_min(size, place->size - offset);
	return true;
}

/* NULL if the symbol is in no section. */
static const struct place *place_of(const struct pf_elf *elf, const struct places *places,
				    const GElf_Sym *symbol)
{
	static const struct place anywhere = { 0, UINT64_MAX };
	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
		return NULL;
	if (!elf->header.e_shoff)
		return GELF_ST_TYPE(symbol->st_info) == STT_FUNC ? &anywhere : NULL;
	return symbol->st_shndx < places->len ? &places->items[symbol->st_shndx] : NULL;
}

static bool collect(const struct pf_symtab *table, const struct pf_elf *code,
		    const struct places *places, struct pf_ranges *symbols)
{
	for (size_t i = 1; i < table->count; i++) {
		GElf_Sym symbol = read_entry(table, i);
		const char *name = name_of(table, &symbol);
		unsigned int traits = traits_of(table, i, &symbol);
		const struct place *place = place_of(table->elf, places, &symbol);
		if (!name || !place || GELF_ST_TYPE(symbol.st_info) == STT_SECTION ||
		    !locate(table, code, place, &symbol) ||
		    (traits & PF_SYMBOL_LABEL && is_mark(name)))
			continue;
		if (!pf_ranges_add(symbols, symbol.st_value, symbol.st_size, name, traits))
			return false;
	}
	return true;
}

bool pf_symtab_collect(const struct pf_symtab *table, const struct pf_elf *code,
		       struct pf_ranges *symbols)
{
	struct places places = { 0 };
	bool done = find_places(table->elf, &places) && collect(table, code, &places, symbols);
	free(places.items);
	pf_elf_release(table->elf, table->entries);
	return done;
}

/* The index in .eh_frame_hdr, which tells where functions start even when they have no symbol. */
struct starts {
	uint64_t base;
	struct pf_cursor pairs; /* Of 32-bit offsets from the base; the first is the function's. */
};

static struct starts find_starts(const struct pf_elf *elf)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct pf_cursor cur = pf_elf_loaded(elf, elf->frame_index.p_vaddr);
	const uint8_t *encodings = pf_cursor_take(&cur, 2, sizeof(usual));
	uint64_t count = pf_cursor_u32(&cur);
	if (!encodings || memcmp(encodings, usual, sizeof(usual)) != 0)
		return (struct starts){ 0 };
	return (struct starts){ elf->frame_index.p_vaddr, pf_cursor_split(&cur, count * 8) };
}

static uint64_t start_at(const struct starts *starts, size_t index)
{
	return starts->base +
	       (int32_t)pf_load_u32(starts->pairs.data + index * 8, starts->pairs.swap);
}

static uint64_t first_start_after(const struct starts *starts, uint64_t address)
{
	size_t count = starts->pairs.len / 8;
	size_t first = pf_partition_point(i, count, start_at(starts, i) <= address);
	return first < count ? start_at(starts, first) : UINT64_MAX;
}

/*
 * Compilers often reduce a function of the x86-64 vdso to a jump to its body, which has no symbol
 * and takes all the time.
 */
static bool name_vdso_bodies(const struct pf_elf *code, struct pf_ranges *symbols)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa }, jump = 0xe9;
	bool is_vdso = code->header.e_machine == EM_X86_64 && symbols->len <= MAX_VDSO_SYMBOLS;
	for (size_t i = 0, count = is_vdso ? symbols->len : 0; i < count; i++) {
		struct pf_range symbol = symbols->items[i];
		struct pf_cursor cur = pf_elf_loaded(code, symbol.start);
		if (!pf_string_starts(symbol.item, "__vdso_") || cur.len < sizeof(endbr64))
			continue;
		if (memcmp(cur.data, endbr64, sizeof(endbr64)) == 0)
			cur.pos = sizeof(endbr64);
		if (pf_cursor_u8(&cur) != jump)
			continue;
		int32_t distance = pf_cursor_u32(&cur);
		if (cur.pos == symbol.size &&
		    !pf_ranges_add(symbols, pf_range_end(&symbol) + distance, MAX_VDSO_BODY,
				   symbol.item, PF_SYMBOL_UNSIZED))
			return false;
	}
	return true;
}

bool pf_symtab_finish(const struct pf_elf *code, struct pf_ranges *symbols)
{
	if (!name_vdso_bodies(code, symbols) || !pf_ranges_sort(symbols))
		return false;
	struct starts starts = find_starts(code);
	uint64_t covered = 0; /* How far the symbols that have a size reach. */
	for (size_t first = 0, next = 0; first < symbols->len; first = next) {
		uint64_t start = symbols->items[first].start;
		for (; next < symbols->len && symbols->items[next].start == start; next++)
			if (!(symbols->items[next].tag & PF_SYMBOL_UNSIZED))
				covered = pf_max(covered, pf_range_end(&symbols->items[next]));
		/* Within a function, a symbol without a size is only a label. */
		uint64_t end = covered > start ? start : first_start_after(&starts, start);
		if (next < symbols->len)
			end = pf_min(end, symbols->items[next].start);
		for (struct pf_range *at = symbols->items + first; at < symbols->items + next; at++)
			if (at->tag & PF_SYMBOL_UNSIZED)
				at->size = pf_min(at->size, end - start);
	}
	pf_ranges_link(symbols);
	return true;
}
