/*
 * An address space: the executable mappings of a process, or of the kernel. A forked child shares
 * with its parent all the mappings that neither has changed. NULL is the empty space. One thread
 * shares, releases and maps; any may look into a space while a reference keeps it as it is.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct pf_space;

struct pf_mapping {
	uint64_t start, end;
	uint64_t offset; /* In the file, of start. */
	struct pf_module *module;
};

/* The memory of all the spaces of one recording. A zeroed one is empty. */
struct pf_space_pool {
	struct pf_arena arena;
	struct pf_space *unused;
	size_t size;   /* Nodes taken from the arena. */
	uint64_t draw; /* For the next priority. */
	bool failed;
};

/* Ends every space of the pool. */
void pf_space_pool_deinit(struct pf_space_pool *pool);

struct pf_space *pf_space_share(struct pf_space *space);
void pf_space_release(struct pf_space_pool *pool, struct pf_space *space);
/*
 * Adds @mapping in place of whatever it overlaps, or with a NULL module just removes that. After an
 * error the space lacks some mappings.
 */
struct pf_error *pf_space_map(struct pf_space_pool *pool, struct pf_space **space,
			      struct pf_mapping mapping);
/* The lowest mapping that ends after @address, until the space changes; or NULL. */
const struct pf_mapping *pf_space_next(const struct pf_space *space, uint64_t address);
/* The same, but only if it holds @address. */
const struct pf_mapping *pf_space_find(const struct pf_space *space, uint64_t address);
/* The mapping that holds @address, or else the gap around it as one without a module. */
struct pf_mapping pf_space_around(const struct pf_space *space, uint64_t address);
/* Whether adding @mapping would change what any address that is mapped already means. */
bool pf_space_conflicts(const struct pf_space *space, struct pf_mapping mapping);
/* The highest address that is mapped, or 0. */
uint64_t pf_space_top(const struct pf_space *space);
