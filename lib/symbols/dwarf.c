/*
 * libdw decompresses every debug section that it sees, and opens the paths in them without looking.
 * So it gets a handle of its own in which the needless sections are hidden, and is let near a path
 * only after that has been checked here.
 */
#include "symbols/dwarf.h"

#include <errno.h>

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

static const char *prepare_sections(const struct pf_elf *elf, unsigned int uses)
{
	for (struct pf_section section = { 0 }; pf_elf_next_section(elf, &section);) {
		const char *fault;
		if (section.header.sh_type == SHT_NOBITS || section.header.sh_type == SHT_STRTAB)
			continue;
		if (!(uses_of(pf_section_dwarf_name(&section)) & uses)) {
			section.header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section.handle, &section.header);
		} else if ((fault = pf_section_decompress(elf, &section))) {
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
	dwarf->split.path = dwarf->elf->path;
	if (!fault)
		dwarf->handle = pf_split_begin(dwarf->split, dwarf->elf->handle, fd);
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
				 const char *package, unsigned int uses, struct pf_diag *diag)
{
	struct pf_dwarf *dwarf = calloc(1, sizeof(*dwarf));
	if (!dwarf) {
		pf_diag_nomem(diag);
		return NULL;
	}
	const char *fault = NULL;
	dwarf->split.package = package;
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
