/* Symbols, from any source, as ranges whose item is the name and whose tag holds these traits. */
#pragma once

#include "symbols/ranges.h"

enum pf_symbol_trait {
	PF_SYMBOL_WEAK = 1 << 0,
	PF_SYMBOL_OLD = 1 << 1, /* A version that is kept only for old programs. */
	PF_SYMBOL_LOCAL = 1 << 2,
	PF_SYMBOL_LABEL = 1 << 3,   /* Not declared to be a function. */
	PF_SYMBOL_UNSIZED = 1 << 4, /* Its size is a guess. */
	PF_SYMBOL_PLT = 1 << 5,	    /* A stub that leads to the function of this name. */
};

/* The innermost symbol that holds @address, under the alias that its callers would know. */
const struct pf_range *pf_symbol_find(const struct pf_ranges *symbols, uint64_t address);
