/* Opening a file's DWARF with only the sections that a job needs, and with libdw kept from harm. */
#pragma once

#include "symbols/die.h"
#include "symbols/search.h"
#include "symbols/split_dwarf.h"

enum pf_dwarf_use {
	PF_DWARF_FRAMES = 1 << 0,
	PF_DWARF_SCOPES = 1 << 1,
	PF_DWARF_LINES = 1 << 2,
};

struct pf_dwarf {
	Dwarf *handle;
	struct pf_elf *elf;
	struct pf_dwarf *shared; /* What dwz moved to another file. */
	struct pf_split_places split;
};

/*
 * Returns NULL, with a warning, if the DWARF of @elf cannot be read. @package is the path of its
 * .dwp file, or NULL; it is borrowed. @uses: enum pf_dwarf_use
 */
struct pf_dwarf *pf_dwarf_create(const struct pf_search *search, const struct pf_elf *elf,
				 const char *package, unsigned int uses, struct pf_diag *diag);
void pf_dwarf_destroy(struct pf_dwarf *dwarf);
