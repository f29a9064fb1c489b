/* From an address to the calls that were inlined at it, and to their places in the source. */
#pragma once

#include "symbols/demangle.h"
#include "symbols/ranges.h"
#include "symbols/search.h"

struct pf_inlines;

/* The frames at one address, outermost first. Their strings live as long as the index. */
struct pf_chain {
	struct pf_frame_info *items; /* For free(). */
	size_t len, cap;
	struct pf_extent extent;	 /* Set it first: pf_inlines_find() narrows it. */
	const char *trouble;		 /* Why the address's unit cannot be read, or NULL. */
	const char *name, *linkage_name; /* Of the outermost function as DWARF has it, or NULL. */
};

/*
 * Indexes the units of @elf; what is in them is read on first use. Returns NULL, with a warning, if
 * the DWARF is unreadable. The binary's @symbols, and any path of its .dwp @package, must outlive
 * the index.
 */
struct pf_inlines *pf_inlines_create(const struct pf_search *search, const struct pf_elf *elf,
				     const char *package, const struct pf_ranges *symbols,
				     bool positions, struct pf_diag *diag);
void pf_inlines_destroy(struct pf_inlines *inlines);
/*
 * Fills an empty @chain, and spells its names as the PF_DETAIL_ bits in @details ask. The first
 * frame's name may be empty. False if memory has run out.
 */
bool pf_inlines_find(struct pf_inlines *inlines, uint64_t address, uint32_t details,
		     struct pf_chain *chain);
