/* Where functions begin and end, as .eh_frame tells even when they have no symbol. */
#pragma once

#include "symbols/elf.h"
#include "symbols/ranges.h"

/* Fills @functions with ranges that have no item. False when memory runs out. */
bool pf_eh_frame_functions(const struct pf_elf *elf, struct pf_ranges *functions);
