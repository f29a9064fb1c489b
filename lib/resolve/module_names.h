/*
 * The sites of a file or of a part of the kernel, by offset, so that all the processes that map it
 * share them. A site is made at once and named later: its module's symbols load in a job of their
 * own, and the workers go on meanwhile.
 */
#pragma once

#include "resolve/context.h"
#include "resolve/extents.h"
#include "symbols/kernel.h"
#include "tasks/intake.h"

/* The kernel and its drivers have one source of names, and one job that loads it. */
struct pf_kernel_names {
	const struct pf_resolve_context *context;
	struct pf_kernel *kernel;
	struct pf_job load;
	uint64_t load_ns;
	struct pf_kernel_image image;
};

struct pf_module_names {
	struct pf_site_table sites;
	uint32_t tag;	      /* Tells its sites from others in the workers' caches. */
	bool is_unidentified; /* A file without a build id, which may be no binary at all. */
	const struct pf_module *module;
	const struct pf_resolve_context *context;
	struct pf_kernel_names *kernel;
	pthread_mutex_t adding; /* Guards the table. */
	pthread_mutex_t naming; /* Guards the search, the frames and its new sites. */
	struct pf_arena frames;
	struct pf_extents extents;
	atomic_bool is_searched;
	bool is_go; /* Once it is searched. */
	struct pf_binary_match match;
	struct pf_job load;
	uint64_t load_ns;
};

/* Loads nothing yet. */
struct pf_error *pf_kernel_names_init(struct pf_kernel_names *names,
				      const struct pf_resolve_context *context,
				      const struct pf_intake *intake);

/* A NULL @module stands for the addresses outside any mapping. NULL without memory. */
struct pf_module_names *pf_module_names_create(const struct pf_resolve_context *context,
					       struct pf_kernel_names *kernel,
					       const struct pf_module *module, uint32_t tag);
void pf_module_names_destroy(struct pf_module_names *names);

/* Makes the site at @key, unless another thread just has. NULL without memory. */
struct pf_site *pf_module_names_add(struct pf_module_names *names, uint64_t key);
/* The job that must be done before its sites can be named, or NULL if it is. It has been queued. */
struct pf_job *pf_module_names_await(struct pf_module_names *names);
/* Names one of its sites. False if another thread is at work on it, and @may_wait is not set. */
bool pf_module_names_describe(struct pf_module_names *names, struct pf_site *site,
			      struct pf_draft *draft, bool may_wait);

/* The file that was mapped, which is sought on first use. */
struct pf_binary_match pf_module_names_binary(struct pf_module_names *names);

enum pf_names_source {
	PF_NAMES_IN_FILE,
	PF_NAMES_IN_SIDE_FILES,
	PF_NAMES_IN_EITHER, /* The side files of the process come first, if it has any. */
};

/* A file is taken for generated code only if it has no build id and no binary is found for it. */
static inline enum pf_names_source pf_module_names_source(struct pf_module_names *names)
{
	const struct pf_module *module = names->module;
	if (module->type == PF_MODULE_ANONYMOUS)
		return module->moved.file ? PF_NAMES_IN_EITHER : PF_NAMES_IN_SIDE_FILES;
	if (pf_likely(!names->is_unidentified) || pf_module_names_binary(names).binary)
		return PF_NAMES_IN_FILE;
	return pf_module_is_shared_memory(module) ? PF_NAMES_IN_SIDE_FILES : PF_NAMES_IN_EITHER;
}

static inline bool pf_module_names_is_go(struct pf_module_names *names)
{
	if (pf_unlikely(!atomic_load_explicit(&names->is_searched, memory_order_acquire)))
		pf_module_names_binary(names);
	return names->is_go;
}

static inline bool pf_site_is_kernel(const struct pf_site *site)
{
	return site->module && pf_module_is_kernel(site->module);
}

/* The file that holds @site and the address that it has there, or NULL and the site's key. */
struct pf_binary *pf_site_locate(const struct pf_site *site, uint64_t *address);
/* For --print-maps: where the names of a part of the kernel come from. */
const char *pf_module_names_kernel_source(const struct pf_module_names *names);
/* Warns if files that had one path, and no build id, were all named from one. */
void pf_module_names_check(const struct pf_modules *modules, struct pf_diag *diag);
