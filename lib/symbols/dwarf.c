/*
 * libdw decompresses every debug section that it sees, and opens the paths in them without looking.
 * So it gets a handle of its own in which the needless sections are hidden, and is let near a path
 * only after that has been checked here.
 */
#include "symbols/dwarf.h"

#include "symbols/probe.h"

#include <errno.h>

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older C libraries lack. */

static unsigned int uses_of(const char *name)
{
	static const char *const scopes[] = { "info",	     "abbrev",	 "str",
					      "str_offsets", "line_str", "rnglists",
					      "addr",	     "ranges",	 "types" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(scopes); i++)
		if (strcmp(name, scopes[i]) == 0)
			return PF_DWARF_SCOPES;
	if (strcmp(name, "line") == 0)
		return PF_DWARF_LINES;
	return strcmp(name, "frame") == 0 ? PF_DWARF_FRAMES : 0;
}

/* Returns NULL, or what is wrong with the section. */
static const char *decompress(const struct pf_elf *elf, const struct pf_section *section)
{
	GElf_Chdr header;
	if (pf_elf_contents(elf, section).overrun)
		return "is damaged";
	if (!(section->header.sh_flags & SHF_COMPRESSED))
		return NULL;
	bool is_zstd = gelf_getchdr(section->handle, &header) && header.ch_type == COMPRESS_ZSTD;
	int result = elf_compress(section->handle, 0, 0);
	pf_elf_release(elf, pf_elf_contents(elf, section));
	if (result >= 0)
		return NULL;
	return is_zstd ? "is compressed with zstd, which this libdw cannot read (objcopy "
			 "--decompress-debug-sections undoes that)" :
			 "is damaged";
}

static const char *prepare_sections(const struct pf_elf *elf, unsigned int uses)
{
	for (struct pf_section section = { 0 }; pf_elf_next_section(elf, &section);) {
		const char *fault;
		if (section.header.sh_type == SHT_NOBITS || section.header.sh_type == SHT_STRTAB)
			continue;
		if (!(uses_of(pf_section_dwarf_name(&section)) & uses)) {
			section.header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section.handle, &section.header);
		} else if ((fault = decompress(elf, &section))) {
			return fault;
		}
	}
	return NULL;
}

/* Returns NULL, or what is wrong with the DWARF. */
static const char *begin(struct pf_dwarf *dwarf, const struct pf_elf *elf, unsigned int uses,
			 struct pf_diag *diag)
{
	/* libdw learns the folder of a file from its descriptor, so that must still be open. */
	PF_AUTO_CLOSE int fd = -1;
	dwarf->elf = pf_elf_reopen(elf, diag, &fd);
	if (!dwarf->elf)
		return "has changed while it was being read";
	errno = 0;
	const char *fault = prepare_sections(dwarf->elf, uses);
	if (!fault)
		dwarf->handle = dwarf_begin_elf(dwarf->elf->handle, DWARF_C_READ, NULL);
	elf_cntl(dwarf->elf->handle, ELF_C_FDDONE);
	if (errno == ENOMEM)
		pf_diag_nomem(diag);
	return fault ?: dwarf->handle ? NULL : "is damaged";
}

static const char *open_shared(struct pf_dwarf *dwarf, const struct pf_search *search,
			       const struct pf_elf *owner, unsigned int uses, struct pf_diag *diag)
{
	struct pf_section section;
	if (pf_elf_section_named(owner, ".debug_sup", &section))
		return "needs a supplementary file, which this libdw cannot read";
	if (!pf_elf_section_named(owner, ".gnu_debugaltlink", &section))
		return NULL;
	struct pf_cursor link = pf_elf_contents(owner, &section);
	const char *path = pf_cursor_string(&link);
	if (!path)
		return "is damaged";
	struct pf_cursor id = pf_cursor_split(&link, pf_cursor_left(&link));
	PF_CLEANUP(pf_elf_cleanup)
	struct pf_elf *elf = pf_search_shared_file(search, owner, path, id, diag);
	if (!elf)
		return "needs the file that dwz shares among binaries, which was not found";
	dwarf->shared = calloc(1, sizeof(*dwarf->shared));
	if (!dwarf->shared)
		pf_diag_nomem(diag);
	if (!dwarf->shared || begin(dwarf->shared, elf, uses | PF_DWARF_LINES, diag))
		return "needs the file that dwz shares among binaries, which cannot be read";
	return NULL;
}

struct pf_dwarf *pf_dwarf_create(const struct pf_search *search, const struct pf_elf *elf,
				 unsigned int uses, struct pf_diag *diag)
{
	struct pf_dwarf *dwarf = calloc(1, sizeof(*dwarf));
	if (!dwarf) {
		pf_diag_nomem(diag);
		return NULL;
	}
	const char *fault = NULL;
	if (uses & PF_DWARF_SCOPES)
		fault = open_shared(dwarf, search, elf, uses, diag);
	fault = fault ?: begin(dwarf, elf, uses, diag);
	if (!fault) {
		if (dwarf->shared)
			dwarf_setalt(dwarf->handle, dwarf->shared->handle);
		return dwarf;
	}
	pf_diag_warn(diag, "the DWARF in %s %s; %s", elf->path, fault,
		     uses & PF_DWARF_SCOPES ? "using the symbol table, without inlined frames" :
					      "its .debug_frame is not used");
	pf_dwarf_destroy(dwarf);
	return NULL;
}

void pf_dwarf_destroy(struct pf_dwarf *dwarf)
{
	if (!dwarf)
		return;
	dwarf_end(dwarf->handle);
	pf_dwarf_destroy(dwarf->shared);
	pf_elf_destroy(dwarf->elf);
	free(dwarf);
}

/* Whether libdw can be left to open @path. */
static bool is_harmless(const char *path, struct pf_buf *trouble)
{
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *elf = NULL;
	struct pf_section section;
	enum pf_elf_status status = path ? pf_elf_open(path, NULL, &elf) : PF_ELF_DENIED;
	trouble->failed |= !path;
	if (status == PF_ELF_ABSENT)
		return true;
	const char *fault = elf ? NULL : pf_elf_status_text(status);
	for (section.handle = NULL; !fault && pf_elf_next_section(elf, &section);) {
		GElf_Chdr header;
		if (strstr(section.name, "gnu_debugaltlink"))
			fault = "refers to yet another file";
		else if (gelf_getchdr(section.handle, &header) && header.ch_type == COMPRESS_ZSTD)
			fault = decompress(elf, &section);
	}
	if (fault && path)
		pf_buf_printf(trouble, "its split DWARF %s %s", path, fault);
	return !fault;
}

/* Joins paths as libdw does: an absolute one makes those before it void. */
static char *join(const char *first, const char *second, const char *third)
{
	if (third[0] == '/')
		return strdup(third);
	return second[0] == '/' ? pf_string_format("%s/%s", second, third) :
				  pf_string_format("%s/%s/%s", first, second, third);
}

bool pf_dwarf_split_unit(const struct pf_dwarf *dwarf, Dwarf_Die *skeleton, Dwarf_Die *unit,
			 struct pf_buf *trouble)
{
	const char *name = pf_die_string(skeleton, DW_AT_dwo_name)	       ?:
				   pf_die_string(skeleton, DW_AT_GNU_dwo_name) ?:
										 "";
	PF_AUTO_FREE char *real = realpath(dwarf->elf->path, NULL);
	const char *path = real ?: dwarf->elf->path;
	PF_AUTO_FREE char *folder = pf_path_dir(path);
	if (!folder) {
		trouble->failed = true;
		return false;
	}
	PF_AUTO_FREE char *beside = join(folder, ".", name);
	PF_AUTO_FREE char *built =
		join(folder, pf_die_string(skeleton, DW_AT_comp_dir) ?: ".", name);
	PF_AUTO_FREE char *package = pf_string_format("%s.dwp", path);
	if (!is_harmless(beside, trouble) || !is_harmless(built, trouble) ||
	    !is_harmless(package, trouble))
		return false;
	if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, unit, NULL, NULL, NULL) == 0 &&
	    unit->addr)
		return true;
	if (access(package, F_OK) == 0)
		pf_buf_printf(trouble,
			      "its split DWARF is in %s, and this libdw cannot read .dwp files",
			      package);
	else
		pf_buf_printf(trouble, "its split DWARF %s is missing or from another build",
			      built);
	return false;
}
