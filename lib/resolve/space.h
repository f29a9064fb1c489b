/*
 * An address space: the executable mappings of a process, or of the kernel. A forked child shares
 * its parent's until one of them maps something. NULL is the empty space.
 */
#pragma once

#include "base/array.h"

struct pf_mapping {
	uint64_t start, end;
	uint64_t offset; /* In the file, of start. */
	struct pf_module *module;
};

struct pf_space {
	PF_ARRAY(struct pf_mapping) mappings; /* Sorted, and without overlaps. */
	size_t users;
};

struct pf_space *pf_space_share(struct pf_space *space);
void pf_space_release(struct pf_space *space);
/*
 * Adds @mapping in place of whatever it overlaps, or with a NULL module just removes that. Sets
 * *@changed if an address that was mapped now means something else. False without memory.
 */
bool pf_space_map(struct pf_space **space, struct pf_mapping mapping, bool *changed);
/* The mapping that holds @address, until the space changes; or NULL. */
const struct pf_mapping *pf_space_find(const struct pf_space *space, uint64_t address);
