/* Inside a kernel: the sources of its names, shared by the code that finds and that uses them. */
#pragma once

#include "base/intern.h"
#include "symbols/image.h"
#include "symbols/kallsyms.h"
#include "symbols/kernel.h"

/* Where a kallsyms list can come from, in order of preference. */
enum pf_list_origin {
	PF_LIST_NAMED,
	PF_LIST_FOLDER,
	PF_LIST_CACHE, /* Quicker to read than the host's, but from a boot that is not known. */
	PF_LIST_HOST,
	PF_LIST_COUNT,
};

struct pf_kernel_list {
	struct pf_kallsyms table;
	const char *path;
	bool tried, usable;
	uint64_t shift; /* A recorded address less this is the list's. */
	bool same_boot; /* So its modules and BPF programs are where the recorded ones were. */
};

/* Where one module's names come from. */
struct pf_module_source {
	const char *name; /* As kallsyms spells it. */
	const struct pf_kernel_list *list;
	uint64_t shift; /* A recorded address less this is the list's or the file's. */
	struct pf_binary_match file;
};

struct pf_kernel {
	struct pf_binary_cache *cache;
	struct pf_search search;
	struct pf_diag *diag;
	struct pf_kernel_request request;
	pthread_mutex_t lock; /* Guards all below. */
	struct pf_arena arena;
	struct pf_memo memo; /* Of choosing the source for the kernel itself. */
	bool chosen, told;
	struct pf_kernel_list lists[PF_LIST_COUNT];
	const struct pf_kernel_list *list; /* The chosen source is this, or else the vmlinux. */
	struct pf_binary *vmlinux;
	uint64_t vmlinux_shift;
	struct pf_excuse excuse; /* If there is neither. */
	struct pf_intern module_keys;
	PF_ARRAY(struct pf_module_source) modules; /* By the id of their key. */
};

/* Chooses the source of names for the kernel itself, once. It speaks only to the memo. */
void pf_kernel_choose(struct pf_kernel *kernel);
/* Loads a list on first use. NULL if it is absent or not of the recorded kernel. */
const struct pf_kernel_list *pf_kernel_list(struct pf_kernel *kernel, enum pf_list_origin origin,
					    struct pf_diag *diag);
/* Chooses the source of names for a module, once. NULL when memory runs out. */
const struct pf_module_source *pf_kernel_module_source(struct pf_kernel *kernel,
						       const struct pf_kernel_module *module);
