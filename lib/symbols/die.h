/* Small questions about one DIE, a node of DWARF's tree. */
#pragma once

#include "base/util.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* How deeply DIEs may nest. */
#define PF_MAX_NESTING 1024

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
