/*
 * Twins are functions whose identical code a linker or compiler has folded into one copy. All their
 * symbols stand at its address, while the DWARF there, with its inlined calls, is one function's.
 * A read that opens no DWARF takes the best of the symbols, so a frame at full detail has both
 * names.
 */
#pragma once

#include "symbols/elf.h"
#include "symbols/inlines.h"

/* Whether @elf was made by a linker that can fold. GNU ld cannot. */
bool pf_twins_can_be_folded(const struct pf_elf *elf);
/*
 * The symbol to name the function that @chain describes: its own, if @symbol, the best of the names
 * at its address, may be a twin's. @can_fold is the answer of the call above.
 */
const struct pf_range *pf_twins_choose(const struct pf_ranges *symbols,
				       const struct pf_range *symbol, const struct pf_chain *chain,
				       bool can_fold);
