/*
 * libdw tells the range of one row of call-frame information, but not that of its function, so the
 * entries are read here. Only addresses in the usual encoding, relative and of 32 bits, are taken.
 */
#include "symbols/eh_frame.h"

#include <dwarf.h>

/* The address of .eh_frame, which a file without section headers tells in .eh_frame_hdr; or 0. */
static uint64_t find_entries(const struct pf_elf *elf, struct pf_cursor *ret)
{
	struct pf_section section;
	if (pf_elf_section_named(elf, ".eh_frame", &section)) {
		*ret = pf_elf_contents(elf, &section);
		return section.header.sh_addr;
	}
	struct pf_cursor cur = pf_elf_loaded(elf, elf->frame_index.p_vaddr);
	const uint8_t *encodings = pf_cursor_take(&cur, 4, 1);
	if (!elf->frame_index.p_filesz || !encodings ||
	    encodings[1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return 0;
	uint64_t address = elf->frame_index.p_vaddr + cur.pos;
	address += (int32_t)pf_cursor_u32(&cur);
	*ret = pf_elf_loaded(elf, address);
	return address;
}

static bool is_code(const struct pf_elf *elf, uint64_t start, uint64_t size)
{
	for (size_t i = 0; i < elf->segments.len; i++) {
		const struct pf_elf_segment *segment = &elf->segments.items[i];
		uint64_t offset = start - segment->address;
		if (segment->executable && offset < segment->size && size <= segment->size - offset)
			return size;
	}
	return false;
}

bool pf_eh_frame_functions(const struct pf_elf *elf, struct pf_ranges *functions)
{
	struct pf_cursor entries = { 0 };
	uint64_t base = find_entries(elf, &entries);
	for (uint32_t len; (len = pf_cursor_u32(&entries));) {
		uint64_t start = base + entries.pos + sizeof(uint32_t);
		struct pf_cursor entry = pf_cursor_split(&entries, len);
		bool is_function = pf_cursor_u32(&entry); /* Else it is a CIE. */
		start += (int32_t)pf_cursor_u32(&entry);
		uint32_t size = pf_cursor_u32(&entry);
		if (is_function && is_code(elf, start, size) &&
		    !pf_ranges_add(functions, start, size, NULL, 0))
			return false;
	}
	return pf_ranges_finish(functions);
}
