/*
 * Linkers lay out and order their stubs each in its own way, but every stub jumps through a slot,
 * and a relocation says what goes into that slot. So the jump is decoded, and nothing is assumed
 * about which stub is where.
 */
#include "symbols/plt.h"

#include "base/map.h"
#include "symbols/symtab.h"

#define X86_STUB_ALIGN 8
#define X86_STUB_MAX 16
#define ARM64_STUB_MAX 24
#define AARCH64_IRELATIVE 1032 /* R_AARCH64_IRELATIVE, which musl lacks. */

struct loader {
	const struct pf_elf *elf;
	const struct pf_ranges *symbols;
	struct pf_symtab imports;
	struct pf_map names; /* By the slot's address. */
	struct pf_section lazy_relocations;
	uint64_t table_base;
};

struct relocation {
	uint64_t slot, symbol, addend;
	uint32_t type;
};

bool pf_plt_holds(const struct pf_elf *elf, uint64_t address)
{
	for (struct pf_section section = { 0 }; pf_elf_next_section(elf, &section);)
		if (address - section.header.sh_addr < section.header.sh_size &&
		    pf_section_has_stubs(elf, &section))
			return true;
	return false;
}

void pf_plt_avoid(const struct pf_elf *elf, uint64_t address, struct pf_extent *extent)
{
	for (struct pf_section section = { 0 }; pf_elf_next_section(elf, &section);) {
		uint64_t start = section.header.sh_addr, size = section.header.sh_size;
		if (!pf_section_has_stubs(elf, &section))
			continue;
		if (address < start)
			extent->above = pf_min(extent->above, start - address - 1);
		else if (address - start >= size)
			extent->below = pf_min(extent->below, address - start - size);
		else
			*extent = (struct pf_extent){ 0 };
	}
}

static bool is_indirect(unsigned int machine, uint32_t type)
{
	return type == (machine == EM_X86_64 ? R_X86_64_IRELATIVE :
			machine == EM_386    ? R_386_IRELATIVE :
					       AARCH64_IRELATIVE);
}

static struct relocation read_relocation(const struct pf_elf *elf, const struct pf_section *section,
					 struct pf_cursor *cur)
{
	struct relocation relocation = { .slot = pf_elf_word(elf, cur) };
	uint64_t info = pf_elf_word(elf, cur);
	relocation.symbol = pf_elf_is_64(elf) ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
	relocation.type = pf_elf_is_64(elf) ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
	if (section->header.sh_type == SHT_RELA) {
		relocation.addend = pf_elf_word(elf, cur);
	} else if (is_indirect(elf->header.e_machine, relocation.type)) {
		struct pf_cursor slot = pf_elf_loaded(elf, relocation.slot);
		relocation.addend = pf_elf_word(elf, &slot);
	}
	return relocation;
}

static const char *target_of(const struct loader *loader, const struct relocation *relocation)
{
	if (!is_indirect(loader->elf->header.e_machine, relocation->type))
		return pf_symtab_name(&loader->imports, relocation->symbol);
	const struct pf_range *selector = pf_symbol_find(loader->symbols, relocation->addend);
	return selector && selector->start == relocation->addend ? selector->item : NULL;
}

static bool read_relocations(struct loader *loader, const struct pf_section *section)
{
	struct pf_cursor cur = pf_elf_contents(loader->elf, section);
	while (pf_cursor_left(&cur)) {
		struct relocation relocation = read_relocation(loader->elf, section, &cur);
		const char *name = cur.overrun ? NULL : target_of(loader, &relocation);
		if (name && !pf_map_set_pointer(&loader->names, relocation.slot, name))
			return false;
	}
	pf_elf_release(loader->elf, cur);
	return true;
}

/* Takes the instruction bytes @code if they come next. */
static bool accept(struct pf_cursor *cur, const char *code)
{
	size_t len = strlen(code);
	return pf_cursor_left(cur) >= len && memcmp(cur->data + cur->pos, code, len) == 0 &&
	       pf_cursor_take(cur, len, 1);
}

/* The half of a stub that asks for lazy binding pushes the place of its relocation. */
static const char *decode_x86_push(const struct loader *loader, uint64_t place)
{
	const struct pf_elf *elf = loader->elf;
	const struct pf_section *section = &loader->lazy_relocations;
	struct pf_cursor cur = pf_elf_contents(elf, section);
	pf_cursor_take(&cur, place,
		       elf->header.e_machine == EM_386 ? 1 :
		       section->header.sh_entsize      ?:
							 1);
	struct relocation relocation = read_relocation(elf, section, &cur);
	return cur.overrun ? NULL : target_of(loader, &relocation);
}

static const char *decode_x86(const struct loader *loader, struct pf_cursor cur, uint64_t base)
{
	bool is_i386 = loader->elf->header.e_machine == EM_386;
	bool has_endbr = accept(&cur, is_i386 ? "\xf3\x0f\x1e\xfb" : "\xf3\x0f\x1e\xfa");
	if (has_endbr && accept(&cur, "\x68")) /* push $place */
		return decode_x86_push(loader, pf_cursor_u32(&cur));
	if (accept(&cur, is_i386 ? "\xb9" : "\x41\xbb")) /* mov $place, %ecx or %r11d */
		pf_cursor_u32(&cur);
	accept(&cur, "\xf2");		/* bnd */
	if (accept(&cur, "\xff\x25")) { /* jmp *slot, or jmp *offset(%rip) */
		uint32_t operand = pf_cursor_u32(&cur);
		return pf_map_get_pointer(&loader->names,
					  is_i386 ? operand : base + cur.pos + (int32_t)operand);
	}
	if (!is_i386 || !accept(&cur, "\xff\xa3")) /* jmp *offset(%ebx) */
		return NULL;
	return pf_map_get_pointer(&loader->names,
				  (uint32_t)(loader->table_base + pf_cursor_u32(&cur)));
}

static const char *decode_arm64(const struct loader *loader, struct pf_cursor cur, uint64_t base)
{
	cur.swap = PF_HOST_BIG_ENDIAN;	  /* Instructions are always little-endian. */
	accept(&cur, "\x5f\x24\x03\xd5"); /* bti c */
	uint64_t page = (base + cur.pos) & ~UINT64_C(0xfff);
	uint32_t adrp = pf_cursor_u32(&cur), ldr = pf_cursor_u32(&cur);
	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return NULL;
	int64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	pages -= (pages & 1 << 20) * 2;
	return pf_map_get_pointer(&loader->names,
				  page + pages * 4096 + (uint64_t)(ldr >> 10 & 0xfff) * 8);
}

/* A stub gets the greatest size that one can have: at look-up, the next one wins over it. */
static bool read_stubs(const struct loader *loader, const struct pf_section *section,
		       struct pf_ranges *stubs)
{
	bool is_arm = loader->elf->header.e_machine == EM_AARCH64;
	uint64_t base = section->header.sh_addr;
	for (struct pf_cursor cur = pf_elf_contents(loader->elf, section); pf_cursor_left(&cur);) {
		const char *name = (is_arm ? decode_arm64 : decode_x86)(loader, cur, base);
		size_t size = pf_min(pf_cursor_left(&cur), is_arm ? ARM64_STUB_MAX : X86_STUB_MAX);
		if (name && !pf_ranges_add(stubs, base + cur.pos, size, name, PF_SYMBOL_PLT))
			return false;
		pf_cursor_take(&cur, is_arm && !name ? 4 : X86_STUB_ALIGN, 1);
	}
	return true;
}

/* What i386 code keeps in %ebx. mold, known by its first stub, differs from the other linkers. */
static uint64_t find_table_base(const struct pf_elf *elf)
{
	struct pf_section section;
	struct pf_cursor first = { 0 };
	if (pf_elf_section_named(elf, ".plt", &section))
		first = pf_elf_contents(elf, &section);
	bool by_mold = accept(&first, "\xf3\x0f\x1e\xfb\x51"); /* endbr32; push %ecx */
	bool found = (!by_mold && pf_elf_section_named(elf, ".got.plt", &section)) ||
		     pf_elf_section_named(elf, ".got", &section);
	return found ? section.header.sh_addr : 0;
}

bool pf_plt_load(const struct pf_elf *elf, const struct pf_ranges *symbols, struct pf_ranges *stubs)
{
	struct loader loader = { .elf = elf, .symbols = symbols };
	bool done = true;
	loader.table_base = find_table_base(elf);
	pf_symtab_open(elf, SHT_DYNSYM, &loader.imports);
	for (struct pf_section section = { 0 }; done && pf_elf_next_section(elf, &section);) {
		if ((section.header.sh_type != SHT_RELA && section.header.sh_type != SHT_REL) ||
		    !(section.header.sh_flags & SHF_ALLOC))
			continue;
		if (pf_string_ends(section.name, ".plt"))
			loader.lazy_relocations = section;
		done = read_relocations(&loader, &section);
	}
	for (struct pf_section section = { 0 }; done && pf_elf_next_section(elf, &section);)
		if (pf_section_has_stubs(elf, &section))
			done = read_stubs(&loader, &section, stubs);
	pf_map_deinit(&loader.names);
	return pf_ranges_finish(stubs) && done;
}
