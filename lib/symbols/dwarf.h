/* Opening a file's DWARF with only the sections that a job needs, and with libdw kept from harm. */
#pragma once

#include "symbols/search.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* How deeply DIEs may nest. */
#define PF_MAX_NESTING 1024

enum pf_dwarf_use {
	PF_DWARF_FRAMES = 1 << 0,
	PF_DWARF_SCOPES = 1 << 1,
	PF_DWARF_LINES = 1 << 2,
};

struct pf_dwarf {
	Dwarf *handle;
	struct pf_elf *elf;
	struct pf_dwarf *shared; /* What dwz moved to another file. */
};

/* Returns NULL, with a warning, if the DWARF of @elf cannot be read. @uses: enum pf_dwarf_use */
struct pf_dwarf *pf_dwarf_create(const struct pf_search *search, const struct pf_elf *elf,
				 unsigned int uses, struct pf_diag *diag);
void pf_dwarf_destroy(struct pf_dwarf *dwarf);

/*
 * Finds the unit in a .dwo file that @skeleton stands for. Otherwise it says why not in @trouble,
 * and libdw must not be asked for it in any other way.
 */
bool pf_dwarf_split_unit(const struct pf_dwarf *dwarf, Dwarf_Die *skeleton, Dwarf_Die *unit,
			 struct pf_buf *trouble);

/* The string value of an attribute of @die itself, or NULL. */
static inline const char *pf_die_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* The constant value of an attribute of @die itself, or 0. */
static inline uint64_t pf_die_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

/* Follows a reference. @target may be @die. */
static inline bool pf_die_follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr(die, name, &attribute), target);
}

/*
 * Whether a walk that has come as far as *@reached may go on to @die. Damaged links between
 * siblings could otherwise lead it through the same DIEs exponentially often.
 */
static inline bool pf_die_is_ahead(const Dwarf_Die *die, const void **reached)
{
	if ((uintptr_t)die->addr <= (uintptr_t)*reached)
		return false;
	*reached = die->addr;
	return true;
}

static inline bool pf_tag_is_block(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static inline bool pf_tag_is_class(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}
