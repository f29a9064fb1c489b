/*
 * The code that one process generated. An address may hold different code at different times, so it
 * may have several sites, each for a span of time. They are named as they are made, under a lock.
 */
#pragma once

#include "jit/jit.h"
#include "resolve/context.h"
#include "tasks/tasks.h"

struct pf_generated_site {
	struct pf_site site;
	uint64_t from, until; /* It is known to hold from the one time to just before the other. */
	struct pf_generated_site *older; /* For the same address. */
};

/* What one runtime's unwinder keeps for one process and one worker starts with this. */
struct pf_runtime_state {
	void (*destroy)(struct pf_runtime_state *state);
	struct pf_runtime_state *next;
};

struct pf_generated {
	struct pf_site_table sites;	    /* By address. */
	struct pf_site_table runtime_sites; /* By whatever key a runtime's unwinder gives them. */
	uint32_t tag;			    /* As for a module. */
	uint32_t announcements;		    /* Counts them. It changes only while no worker runs. */
	const struct pf_resolve_context *context;
	const struct pf_process *process;
	pthread_mutex_t lock; /* Guards the jit, and adding to the tables. */
	struct pf_jit *jit;
	struct pf_runtime_state *states[]; /* A list for each worker. */
};

/* NULL without memory. */
struct pf_generated *pf_generated_create(const struct pf_resolve_context *context,
					 const struct pf_process *process, uint32_t tag);
void pf_generated_destroy(struct pf_generated *generated);

/* Takes the lock, and gives the process's side files. NULL without memory; unlock it even so. */
struct pf_jit *pf_generated_lock(struct pf_generated *generated);
void pf_generated_unlock(struct pf_generated *generated);

/* Makes the site of @address as of @time, in the anonymous @module. NULL without memory. */
struct pf_generated_site *pf_generated_add(struct pf_generated *generated, struct pf_draft *draft,
					   const struct pf_module *module, uint64_t address,
					   uint64_t time);
/* With the lock held: makes a runtime's site of the frames in @draft. NULL without memory. */
struct pf_site *pf_generated_add_own(struct pf_generated *generated, struct pf_draft *draft,
				     uint64_t key);

/* NULL if it has not been made, or long ago. */
static inline struct pf_generated_site *pf_generated_find(const struct pf_generated *generated,
							  uint64_t address, uint64_t time)
{
	enum { MAX_TRIED = 16 };
	struct pf_generated_site *site =
		(struct pf_generated_site *)pf_site_table_find(&generated->sites, address);
	for (int tried = 0; site && tried < MAX_TRIED; tried++, site = site->older)
		if (time >= site->from && time < site->until)
			return site;
	return NULL;
}
