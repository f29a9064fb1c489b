/*
 * One thread's scratch and caches, and the way from an address to its site.
 *
 * A trace has one word for each site. That is the site's frame if it has just one and is committed.
 * Otherwise the word has PF_WORD_SITE set, and the rest is an index in the batch's list of sites.
 */
#pragma once

#include "resolve/generated.h"
#include "resolve/module_names.h"
#include "stages/stitch.h"
#include "unwind/cfi.h"

#define PF_WORD_SITE (UINT32_C(1) << 31)
#define PF_CALLER_BITS 15
#define PF_VIEW_BITS 13

struct pf_sites {
	struct pf_site **items;
	size_t len, cap;
};

/* The stack of the current sample while it is put together. */
struct pf_trace {
	struct pf_ids words;	     /* Leaf first. */
	uint32_t truncated, unnamed; /* The catalog's causes. See struct pf_sample. */
	/* For stitching. Until the walk ends, a mark's frames is the index of its first word. */
	PF_ARRAY(struct pf_walk_mark) marks;
	bool is_cut;
	bool has_strays; /* It has addresses outside any mapping. */
	bool is_timed;	 /* It has generated code that is later replaced. */
};

/* The mapping that was used last in a space. Most addresses are in the same as the one before. */
struct pf_space_view {
	uint64_t start, len;
	uint64_t bias; /* From an address to its site's key. */
	uint32_t tag;
	const struct pf_module *module;
	struct pf_module_names *names; /* NULL for generated code. */
	struct pf_moved_text fallback; /* For generated code: a file that may have what it lacks. */
	const struct pf_space *space;
	bool is_kernel;
};

/*
 * Finding a mapping takes a load for each level of its space's tree, so the views are cached too.
 */
struct pf_view_line {
	uint64_t version; /* Of the snapshot. */
	struct pf_space_view view;
};

/*
 * Return addresses are few and used at every sample, so their words stay in the processor's cache.
 */
struct pf_caller_line {
	uint64_t key;
	uint32_t tag, word;
};

/* The sites that no mapping has. They are the same for all workers. */
struct pf_stray_sites {
	struct pf_module_names *names; /* Under --addrs, each address has a site here. */
	struct pf_site *nowhere;
	struct pf_site foreign; /* Of a guest or a hypervisor. */
};

/* Set the first five, and zero the rest. */
struct pf_worker {
	const struct pf_resolve_context *context;
	unsigned int index;
	const struct pf_module *kernel_module;
	struct pf_stray_sites *strays;
	struct pf_draft draft;

	/* The current batch and sample. */
	struct pf_sites *sites;
	uint64_t first_time, version, epoch;
	bool is_stitching;
	const struct pf_process *process;
	uint64_t time;
	struct pf_space_view user, kernel;
	struct pf_trace trace;

	struct pf_view_line *views;
	struct pf_caller_line *callers;
	struct pf_ids passing; /* The lines that hold only for this batch. */
	uint64_t cached_from;  /* The other lines hold from this time on. */
	struct pf_cfi_cache rules;
	struct pf_map go_callers; /* See go_caller.c. */
	struct pf_intern cause_texts;
	struct pf_ids causes; /* By the id of their text. */
	struct pf_buf text;
	uint32_t too_deep;    /* The commonest cause, */
	size_t too_deep_room; /* and the size of copy that it is about. */
	uint64_t naming_ns, runtime_ns, runtime_samples;
};

void pf_worker_deinit(struct pf_worker *worker);
/* Starts @batch, which lists its sites in @sites. False without memory. */
bool pf_worker_begin_batch(struct pf_worker *worker, const struct pf_batch *batch,
			   struct pf_sites *sites);
void pf_worker_begin_sample(struct pf_worker *worker, const struct pf_snapshot *snapshot,
			    uint64_t time);

static inline struct pf_view_line *pf_worker_view_line(const struct pf_worker *worker,
						       uint64_t version, uint64_t address)
{
	uint64_t mixed = ((address >> 21) + (version << 32)) * UINT64_C(0x9e3779b97f4a7c15);
	return &worker->views[mixed >> (64 - PF_VIEW_BITS)];
}

/* The slow paths of the calls below. Running out of memory goes to the diag. */
void pf_worker_look(struct pf_worker *worker, struct pf_space_view *view, uint64_t address);
struct pf_site *pf_worker_add_site(struct pf_worker *worker, const struct pf_space_view *view,
				   uint64_t address);
struct pf_generated_site *pf_worker_add_generated(struct pf_worker *worker,
						  const struct pf_space_view *view,
						  struct pf_generated_query *query);

/* NULL without memory. */
static inline struct pf_generated_site *pf_worker_generated_site(struct pf_worker *worker,
								 const struct pf_space_view *view,
								 uint64_t address, bool is_exact)
{
	struct pf_generated_query query = { view->module, address, worker->time,
					    view->fallback.bias, is_exact };
	struct pf_generated_site *site = pf_generated_find(worker->process->generated, &query) ?:
						 pf_worker_add_generated(worker, view, &query);
	worker->trace.is_timed |= !site || site->until != UINT64_MAX;
	return site;
}

static inline struct pf_site *pf_worker_shown(const struct pf_worker *worker,
					      struct pf_generated_site *site)
{
	return site ? site->in_file ?: &site->site : worker->strays->nowhere;
}

static inline struct pf_site *pf_worker_find_site(struct pf_worker *worker,
						  struct pf_space_view *view, uint64_t address,
						  bool is_exact)
{
	if (pf_unlikely(address - view->start >= view->len))
		pf_worker_look(worker, view, address);
	if (pf_unlikely(!view->names))
		return pf_worker_shown(worker,
				       pf_worker_generated_site(worker, view, address, is_exact));
	uint64_t key = address + view->bias;
	struct pf_site *site = is_exact ? NULL : pf_extents_find(&view->names->extents, key);
	site = site ?: pf_site_table_find(&view->names->sites, key);
	return pf_likely(site) ? site : pf_worker_add_site(worker, view, address);
}

/*
 * What is at @address now. For a caller's frame, give the return address less one. It is never
 * NULL, and lives as long as the batch.
 */
static inline struct pf_site *pf_worker_site(struct pf_worker *worker, struct pf_space_view *view,
					     uint64_t address)
{
	return pf_worker_find_site(worker, view, address, true);
}

/* The same, but it may be a neighbour with the same frames, whose key and rule are its own. */
static inline struct pf_site *pf_worker_site_like(struct pf_worker *worker,
						  struct pf_space_view *view, uint64_t address)
{
	return pf_worker_find_site(worker, view, address, false);
}

/* Adds @site to the trace, as the caller of what that has. */
static inline void pf_worker_push(struct pf_worker *worker, struct pf_site *site)
{
	struct pf_trace *trace = &worker->trace;
	bool is_plain = pf_site_state(site) == PF_SITE_COMMITTED && site->depth == 1;
	uint32_t word = is_plain ? site->frame : PF_WORD_SITE | worker->sites->len;
	trace->has_strays |= !site->module;
	if (is_plain && !trace->words.len)
		trace->unnamed = site->unnamed;
	if (!(is_plain || pf_array_push(worker->sites, site)) ||
	    !pf_array_push(&trace->words, word))
		pf_diag_nomem(worker->context->diag);
}

/* The same for a caller's @address in a call chain, which it then keeps in its cache. */
void pf_worker_push_caller(struct pf_worker *worker, struct pf_space_view *view, uint64_t address);

static inline size_t pf_caller_index(uint32_t tag, uint64_t key)
{
	return (key + ((uint64_t)tag << 27)) * UINT64_C(0x9e3779b97f4a7c15) >>
	       (64 - PF_CALLER_BITS);
}

/* The rule by which a walk leaves @site. */
static inline const struct pf_cfi_rule *pf_worker_rule(struct pf_worker *worker,
						       struct pf_site *site)
{
	const struct pf_cfi_rule *rule = atomic_load_explicit(&site->rule, memory_order_acquire);
	if (pf_unlikely(!rule)) {
		uint64_t address;
		struct pf_binary *binary = pf_site_locate(site, &address);
		rule = pf_cfi_find(&worker->rules, binary, address, worker->context->diag);
		atomic_store_explicit(&site->rule, rule, memory_order_release);
	}
	return rule;
}

/* The catalog's id of a cause of truncation, without its lock. @module may be NULL. */
uint32_t pf_worker_blame(struct pf_worker *worker, const struct pf_module *module,
			 const char *reason, const char *remedy);
