/* How much a source of names tells of each frame. What is not wanted is not loaded. */
#pragma once

#include "perfflame.h"

/* Zero is the default: inlined frames, and names alone. */
enum pf_detail {
	PF_DETAIL_NO_INLINE = 1 << 0,  /* Only the function that holds the address. */
	PF_DETAIL_POSITIONS = 1 << 1,  /* Source files and lines. */
	PF_DETAIL_SIGNATURES = 1 << 2, /* Parameter types. */
	PF_DETAIL_FULL = 1 << 3,       /* Each frame's signature beside its name, and its offset. */
};

/* The details that a reader with the PF_READ_ @flags will show. */
static inline uint32_t pf_details_shown(uint32_t flags)
{
	return (flags & PF_READ_NO_INLINE ? PF_DETAIL_NO_INLINE : 0) |
	       (flags & (PF_READ_SRCLINE | PF_READ_CONTEXT) ? PF_DETAIL_POSITIONS : 0) |
	       (flags & PF_READ_SIGNATURES ? PF_DETAIL_SIGNATURES : 0) |
	       (flags & PF_READ_FULL_DETAIL ? PF_DETAIL_FULL | PF_DETAIL_POSITIONS : 0);
}

/* Otherwise the symbol table alone gives the names, which is much faster. */
static inline bool pf_details_need_dwarf(uint32_t details)
{
	return !(details & PF_DETAIL_NO_INLINE) || (details & PF_DETAIL_POSITIONS);
}
