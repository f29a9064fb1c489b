/* libdw opens the paths of split units without looking, so each is checked here first. */
#include "symbols/split_dwarf.h"

#include "symbols/die.h"
#include "symbols/probe.h"

#include <elfutils/version.h>
#include <fcntl.h>

#define READS_PACKAGES _ELFUTILS_PREREQ(0, 191)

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
		if (strstr(section.name, "gnu_debugaltlink"))
			fault = "refers to yet another file";
		else if (pf_section_is_zstd(&section))
			fault = pf_section_decompress(elf, &section);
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

bool pf_split_unit(struct pf_split_places places, Dwarf_Die *skeleton, Dwarf_Die *unit,
		   struct pf_buf *trouble)
{
	const char *name = pf_die_string(skeleton, DW_AT_dwo_name)	       ?:
				   pf_die_string(skeleton, DW_AT_GNU_dwo_name) ?:
										 "";
	PF_AUTO_FREE char *real = realpath(places.path, NULL);
	const char *path = real ?: places.path;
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
	    !is_harmless(package, trouble) ||
	    (places.package && !is_harmless(places.package, trouble)))
		return false;
	if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, unit, NULL, NULL, NULL) == 0 &&
	    unit->addr)
		return true;
	if (places.package && !READS_PACKAGES)
		pf_buf_printf(trouble,
			      "its split DWARF is in %s, and this libdw cannot read .dwp files",
			      places.package);
	else
		pf_buf_printf(trouble, "its split DWARF %s is missing or from another build",
			      places.package ?: built);
	return false;
}

static void open_first_unit(struct pf_split_places places, Dwarf *handle)
{
	PF_AUTO_BUF struct pf_buf trouble = { 0 };
	Dwarf_Die skeleton, unit;
	uint8_t type = 0;
	for (Dwarf_CU *at = NULL; type != DW_UT_skeleton;)
		if (dwarf_get_units(handle, at, &at, NULL, &type, &skeleton, NULL) != 0)
			return;
	pf_split_unit(places, &skeleton, &unit, &trouble);
}

/*
 * libdw looks for a package only at the path of its descriptor with ".dwp" added, and opens it for
 * the first split unit. So for that moment the descriptor is of a stand-in beside a link.
 */
static Dwarf *begin_beside_link(struct pf_split_places places, Elf *elf, int fd, const char *folder)
{
	PF_AUTO_FREE char *package = realpath(places.package, NULL);
	PF_AUTO_FREE char *stand_in = pf_string_format("%s/units", folder);
	PF_AUTO_FREE char *link = pf_string_format("%s/units.dwp", folder);
	if (!package || !stand_in || !link)
		return NULL;
	PF_AUTO_CLOSE int other = open(stand_in, O_CREAT | O_RDONLY | O_CLOEXEC, 0600);
	Dwarf *handle = NULL;
	if (other >= 0 && symlink(package, link) == 0 && dup3(other, fd, O_CLOEXEC) >= 0)
		handle = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (handle)
		open_first_unit(places, handle);
	unlink(link);
	unlink(stand_in);
	return handle;
}

static bool is_beside(struct pf_split_places places)
{
	PF_AUTO_FREE char *real = realpath(places.path, NULL);
	PF_AUTO_FREE char *usual = real ? pf_string_format("%s.dwp", real) : NULL;
	return usual && access(usual, F_OK) == 0;
}

Dwarf *pf_split_begin(struct pf_split_places places, Elf *elf, int fd)
{
	Dwarf *handle = NULL;
	if (READS_PACKAGES && places.package && fd >= 0 && !is_beside(places)) {
		PF_AUTO_FREE char *folder =
			pf_string_format("%s/perfflame-XXXXXX", getenv("TMPDIR") ?: "/tmp");
		if (folder && mkdtemp(folder)) {
			handle = begin_beside_link(places, elf, fd, folder);
			rmdir(folder);
		}
	}
	return handle ?: dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}
