/*
 * The modules of a recording: each distinct thing that was mapped, as the recording identifies it.
 */
#pragma once

#include "base/intern.h"
#include "jit/runtime_table.h"
#include "perfdata/record.h"

#define PF_KERNEL_NAME "[kernel.kallsyms]"

enum pf_module_type {
	PF_MODULE_FILE,
	PF_MODULE_ANONYMOUS, /* Memory without a file, where generated code lives. */
	PF_MODULE_KERNEL,
	PF_MODULE_DRIVER, /* A kernel module. */
	PF_MODULE_SYMBOL, /* Kernel code that the recording itself names: BPF, trampolines. */
};

/* The code of a file that a process has copied to other memory at the same addresses. */
struct pf_moved_text {
	const struct pf_module *file; /* NULL if there is none. */
	uint64_t bias;		      /* From an address to its offset in the file. */
};

/* It does not change once a batch can reach it. */
struct pf_module {
	enum pf_module_type type;
	const char *path;
	struct pf_build_id build_id; /* Only if its own record has one; the header may have more. */
	uint64_t device, inode, generation; /* All 0 if the record has a build id instead. */
	/* Of its first mapping. perf gives no time to what it reads from /proc. */
	uint64_t start, time;
	uint32_t pid;
	bool is_deleted;
	uint64_t recorded_until;	  /* See struct pf_binary_request. */
	const struct pf_runtime *runtime; /* Whose main binary it is, or NULL. */
	struct pf_moved_text moved;
	struct pf_module_names *names; /* For the resolver to set. */
};

/* A zeroed one is empty. */
struct pf_modules {
	PF_ARRAY(struct pf_module *) all; /* In order of appearance. */
	struct pf_intern keys;
	struct pf_buf key;
	struct pf_arena arena;
};

void pf_modules_deinit(struct pf_modules *modules);
/* The type of what a process has mapped as @path. */
enum pf_module_type pf_module_type_of(const char *path);
/*
 * The module that @record maps. If it is new, a file that changed after @trusted_until will not be
 * taken for it. NULL without memory.
 */
struct pf_module *pf_modules_find(struct pf_modules *modules, enum pf_module_type type,
				  const struct pf_record *record, uint64_t trusted_until);

/* The anonymous module that holds the @moved text in place of @memory. NULL without memory. */
struct pf_module *pf_modules_find_moved(struct pf_modules *modules, const struct pf_module *memory,
					struct pf_moved_text moved);

/* Whether it is a file that lives in memory, and is not known to be a program or a library. */
static inline bool pf_module_is_shared_memory(const struct pf_module *module)
{
	return !module->build_id.len && (pf_string_starts(module->path, "/memfd:") ||
					 pf_string_starts(module->path, "/dev/shm/"));
}

static inline bool pf_module_is_kernel(const struct pf_module *module)
{
	return module->type != PF_MODULE_FILE && module->type != PF_MODULE_ANONYMOUS;
}
