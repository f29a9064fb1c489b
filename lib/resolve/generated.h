/*
 * The code that one process generated. An address may hold different code at different times, so it
 * may have several sites, each for a span of time. They are named as they are made, under a lock.
 */
#pragma once

#include "jit/jit.h"
#include "resolve/context.h"
#include "resolve/extents.h"
#include "tasks/tasks.h"
#include "unwind/cfi.h"

struct pf_generated_site {
	struct pf_site site;
	uint64_t from, until; /* It is known to hold from the one time to just before the other. */
	uint64_t bias;	      /* The query's. */
	uint32_t announcements;		 /* The process's, when it was named. */
	struct pf_generated_site *older; /* For the same address. */
	/* If the side files lack it: the site of a file that stands for it. */
	struct pf_site *in_file;
};

/* What is asked of a process's generated code. */
struct pf_generated_query {
	const struct pf_module *module;
	uint64_t address, time;
	uint64_t bias; /* From the address to its offset in the file that may stand for it. */
	bool is_exact; /* A neighbour's site will not do. */
	struct pf_site *in_file; /* May be NULL. */
};

enum pf_side_files { PF_SIDE_FILES_UNKNOWN, PF_SIDE_FILES_NONE, PF_SIDE_FILES_SOME };

/* What one runtime's unwinder keeps for one process and one worker starts with this. */
struct pf_runtime_state {
	void (*destroy)(struct pf_runtime_state *state);
	struct pf_runtime_state *next;
};

struct pf_generated {
	struct pf_site_table sites; /* By address. */
	struct pf_extents extents;
	struct pf_site_table runtime_sites; /* By whatever key a runtime's unwinder gives them. */
	uint32_t announcements;		    /* Counts them. It changes only while no worker runs. */
	_Atomic(uint32_t) side_files;	    /* enum pf_side_files; those of its ancestors count. */
	const struct pf_resolve_context *context;
	const struct pf_process *process;
	pthread_mutex_t lock; /* Guards the jit, and adding to the tables. */
	struct pf_jit *jit;
	const struct pf_runtime *runtime;  /* As the jit was last told. */
	struct pf_runtime_state *states[]; /* A list for each worker. */
};

/* NULL without memory. */
struct pf_generated *pf_generated_create(const struct pf_resolve_context *context,
					 const struct pf_process *process);
void pf_generated_destroy(struct pf_generated *generated);

/* Takes the lock, and gives the process's side files. NULL without memory; unlock it even so. */
struct pf_jit *pf_generated_lock(struct pf_generated *generated);
void pf_generated_unlock(struct pf_generated *generated);

/* Whether the process, or one that it was forked from, has a side file or may yet write one. */
bool pf_generated_has_side_files(struct pf_generated *generated);
/* Makes the site that @query is about. Any rule for it goes into @rules. NULL without memory. */
struct pf_generated_site *pf_generated_add(struct pf_generated *generated, struct pf_draft *draft,
					   struct pf_cfi_cache *rules,
					   const struct pf_generated_query *query);
/* With the lock held: makes a runtime's site of the frames in @draft. NULL without memory. */
struct pf_site *pf_generated_add_own(struct pf_generated *generated, struct pf_draft *draft,
				     uint64_t key);

/* Another module may have had the address since, or a better side file may have come. */
static inline bool pf_generated_site_answers(const struct pf_generated *generated,
					     const struct pf_generated_site *site,
					     const struct pf_generated_query *query)
{
	return query->time >= site->from && query->time < site->until &&
	       query->module == site->site.module && query->bias == site->bias &&
	       site->announcements == generated->announcements;
}

/* NULL if it has not been made, or long ago. */
static inline struct pf_generated_site *pf_generated_find(const struct pf_generated *generated,
							  const struct pf_generated_query *query)
{
	enum { MAX_TRIED = 16 };
	struct pf_generated_site *site =
		query->is_exact ? NULL :
				  (struct pf_generated_site *)pf_extents_find(&generated->extents,
									      query->address);
	if (site && pf_generated_site_answers(generated, site, query))
		return site;
	site = (struct pf_generated_site *)pf_site_table_find(&generated->sites, query->address);
	for (int tried = 0; site && tried < MAX_TRIED; tried++, site = site->older)
		if (pf_generated_site_answers(generated, site, query))
			return site;
	return NULL;
}
