/* Names for the stubs through which a binary calls functions that are bound at run time. */
#pragma once

#include "symbols/elf.h"
#include "symbols/symbol.h"

/* Whether @address lies among stubs that can be named. */
bool pf_plt_holds(const struct pf_elf *elf, uint64_t address);
/* Narrows @extent, of @address, so that it has none of those addresses but perhaps that one. */
void pf_plt_avoid(const struct pf_elf *elf, uint64_t address, struct pf_extent *extent);
/*
 * Fills @stubs with PF_SYMBOL_PLT symbols. The file's own @symbols name the functions that it
 * selects by processor. False when memory runs out.
 */
bool pf_plt_load(const struct pf_elf *elf, const struct pf_ranges *symbols,
		 struct pf_ranges *stubs);
