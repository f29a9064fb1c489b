/* Names for the kernel and its modules, from kallsyms or vmlinux, if they fit the recording. */
#pragma once

#include "symbols/binary.h"

struct pf_kernel;

/* What a recording knows of its kernel. */
struct pf_kernel_request {
	struct pf_build_id build_id;
	const char *os_release;	 /* Or NULL. */
	const char *hostname;	 /* Or NULL. */
	const char *anchor;	 /* "_text" or "_stext"; NULL if the kernel's mapping is absent. */
	uint64_t anchor_address; /* Where that symbol was at run time; 0 if it was hidden. */
	uint64_t recorded_until; /* In ns since the epoch; 0 for a live pipe. */
	const char *folder;	 /* The folder that holds the recording, or NULL. */
	bool is_foreign;	 /* The folder's kallsyms was cut down for another recording. */
	uint64_t end; /* Of the kernel's mapping, or 0. Old recordings have nonsense here. */
	const char *kallsyms, *vmlinux; /* Files that the user named, or NULL. Borrowed. */
	uint32_t details;		/* enum pf_detail */
};

/* A module's mapping. The strings are borrowed. */
struct pf_kernel_module {
	const char *path; /* As recorded: "/lib/modules/.../xfs.ko.zst" or "[xfs]". */
	struct pf_build_id build_id;
	uint64_t start;
};

/* Loads nothing yet, and copies @request. @cache, @diag and the paths to search must outlive it. */
struct pf_error *pf_kernel_create(struct pf_binary_cache *cache, const struct pf_search *search,
				  const struct pf_kernel_request *request, struct pf_diag *diag,
				  struct pf_kernel **ret);
void pf_kernel_destroy(struct pf_kernel *kernel);

/*
 * Does the slow part of the first pf_kernel_describe() ahead of time, and says nothing. Another
 * thread may call it while the owner goes on.
 */
void pf_kernel_preload(struct pf_kernel *kernel);

/*
 * Emits the frames at the run-time @address, outermost first, as PF_KIND_KERNEL without a module.
 * @module is NULL for addresses outside any module's mapping. If the address has no name, returns
 * false and sets *@reason and *@remedy to strings that live as long as the kernel.
 */
bool pf_kernel_describe(struct pf_kernel *kernel, const struct pf_kernel_module *module,
			uint64_t address, pf_frame_fn *emit, void *context, const char **reason,
			const char **remedy);

/* For --print-maps: where the names come from, or why there are none. */
const char *pf_kernel_source(struct pf_kernel *kernel, const struct pf_kernel_module *module);
