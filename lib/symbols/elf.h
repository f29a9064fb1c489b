/* An ELF file of any class, byte order and machine, mapped into memory. It holds no descriptor. */
#pragma once

#include "base/array.h"
#include "base/build_id.h"
#include "base/cursor.h"
#include "base/diag.h"
#include "base/file.h"

#include <gelf.h>

/* A whole build id in hexadecimal. Linkers can write longer ones than perf keeps. */
#define PF_ELF_ID_MAX 64
#define PF_ELF_ID_TEXT (2 * PF_ELF_ID_MAX + 1)

struct pf_elf_segment {
	uint64_t offset, address, size;
	bool executable;
};

struct pf_elf {
	char *path;
	struct stat status; /* Zero if it came from memory. */
	Elf *handle;
	GElf_Ehdr header;
	const uint8_t *bytes;
	size_t size;
	void *memory; /* The bytes, if they are ours to free. */
	bool mapped;
	size_t section_names;
	struct pf_build_id build_id;
	char id_text[PF_ELF_ID_TEXT];
	PF_ARRAY(struct pf_elf_segment) segments;
	GElf_Phdr dynamic, frame_index; /* PT_DYNAMIC and PT_GNU_EH_FRAME, or zero. */
	bool hollow;			/* A debug file: its code was left out. */
};

struct pf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

enum pf_elf_status {
	PF_ELF_OPEN,
	PF_ELF_ABSENT,
	PF_ELF_DENIED,
	PF_ELF_SPECIAL, /* Not a regular file. */
	PF_ELF_FOREIGN, /* Not ELF. */
	PF_ELF_DAMAGED,
};

/* Opens a file, which may be compressed as kernel modules are. A lack of memory goes to @diag. */
enum pf_elf_status pf_elf_open(const char *path, struct pf_diag *diag, struct pf_elf **ret);
/* The same for bytes from malloc(), which it takes over in any case. */
enum pf_elf_status pf_elf_adopt(const char *name, void *bytes, size_t size, struct pf_diag *diag,
				struct pf_elf **ret);
/* The same for gzip, zstd or xz data. */
enum pf_elf_status pf_elf_unpack(const char *name, struct pf_cursor packed, struct pf_diag *diag,
				 struct pf_elf **ret);
/*
 * A second handle on the same file, or NULL if that has changed. libelf may use *@fd, if it is set,
 * until it is told ELF_C_FDDONE; the caller closes it.
 */
struct pf_elf *pf_elf_reopen(const struct pf_elf *elf, struct pf_diag *diag, int *fd);
/* Unmaps a mapped file, which is then taken as empty. Its headers and segments stay. */
void pf_elf_close(struct pf_elf *elf);
/* Maps it again. False if it has changed. */
bool pf_elf_open_again(struct pf_elf *elf, struct pf_diag *diag);
void pf_elf_destroy(struct pf_elf *elf);
PF_DEFINE_CLEANUP(pf_elf)

/* Steps to the next section. Start with a zeroed @section. */
bool pf_elf_next_section(const struct pf_elf *elf, struct pf_section *section);
/* These find only sections whose contents are in the file. */
bool pf_elf_section_named(const struct pf_elf *elf, const char *name, struct pf_section *section);
bool pf_elf_section_typed(const struct pf_elf *elf, uint32_t type, struct pf_section *section);
/* "info" for .debug_info, also if it is compressed the old GNU way. Empty for other sections. */
const char *pf_section_dwarf_name(const struct pf_section *section);
bool pf_elf_has_dwarf(const struct pf_elf *elf, const char *name);
bool pf_section_is_zstd(const struct pf_section *section);
/* Has libelf decompress a section, if need be. Returns NULL, or what is wrong with it. */
const char *pf_section_decompress(const struct pf_elf *elf, const struct pf_section *section);

/* The cursors of these are overrun if the file lacks the bytes. */
struct pf_cursor pf_elf_bytes(const struct pf_elf *elf, uint64_t offset, uint64_t size);
struct pf_cursor pf_elf_contents(const struct pf_elf *elf, const struct pf_section *section);
/* From @address of the loaded image to the end of its segment. */
struct pf_cursor pf_elf_loaded(const struct pf_elf *elf, uint64_t address);

/* Gives back the memory of mapped bytes that are no longer needed. They stay readable. */
void pf_elf_release(const struct pf_elf *elf, struct pf_cursor bytes);

/* The GNU build id among ELF notes; empty if there is none. */
struct pf_cursor pf_notes_find_build_id(struct pf_cursor notes, size_t align);
/* Writes @len bytes in hexadecimal, or nothing if they are too many. */
void pf_elf_format_id(const uint8_t *bytes, size_t len, char text[PF_ELF_ID_TEXT]);

static inline bool pf_elf_is_64(const struct pf_elf *elf)
{
	return elf->header.e_ident[EI_CLASS] == ELFCLASS64;
}

/* Reads an address or a size, as wide as the file's class has them. */
static inline uint64_t pf_elf_word(const struct pf_elf *elf, struct pf_cursor *cur)
{
	return pf_elf_is_64(elf) ? pf_cursor_u64(cur) : pf_cursor_u32(cur);
}

static inline bool pf_section_is_code(const struct pf_section *section)
{
	return section->header.sh_flags & SHF_EXECINSTR && section->header.sh_flags & SHF_ALLOC;
}
