/*
 * Split DWARF: a binary has only skeletons of its units, and the rest is in .dwo files or in a .dwp
 * package of them. libdw opens those itself, by paths that it works out.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf.h"

/* Where a file's split units are sought. */
struct pf_split_places {
	const char *path;    /* Of the file with the skeletons. */
	const char *package; /* Or NULL. */
};

/* dwarf_begin_elf() for @elf, which was opened from @fd, such that libdw finds the package. */
Dwarf *pf_split_begin(struct pf_split_places places, Elf *elf, int fd);
/*
 * Finds the unit that @skeleton stands for. Otherwise it says why not in @trouble, and libdw must
 * not be asked for it in any other way.
 */
bool pf_split_unit(struct pf_split_places places, Dwarf_Die *skeleton, Dwarf_Die *unit,
		   struct pf_buf *trouble);
