/*
 * Reads HotSpot's code cache: frame sizes, tiers, entry points, and the parts of the interpreter.
 */
#pragma once

#include "agent/layout.h"

/* A piece of generated code. Offsets count from its start; 0 stands for none. */
struct pf_vm_blob {
	uint64_t frame_size; /* In bytes, with the return address. */
	uint64_t frame_complete;
	/* Only for a compiled method. */
	uint64_t compile_id, tier;
	uint64_t entry, stubs, deopt, deopt_handle;
	uint64_t end;	      /* Of the instructions, with the stubs and handlers. */
	uint64_t original_pc; /* From the stack pointer. */
	bool is_osr;
};

struct pf_vm_range {
	uintptr_t low, high;
};

typedef void pf_codelet_fn(void *context, const char *name, uintptr_t start, size_t size);

/* The addresses that are reserved for generated code. */
struct pf_vm_range pf_vm_code_range(const struct pf_vm_layout *vm);
/* False unless @start is where the code of a blob begins. */
bool pf_vm_blob(const struct pf_vm_layout *vm, uintptr_t start, bool is_method,
		struct pf_vm_blob *ret);
/* Whether other code has already taken some of the place of an unloaded method. */
bool pf_vm_is_reused(const struct pf_vm_layout *vm, uintptr_t start, size_t size,
		     uint64_t compile_id);
void pf_vm_visit_codelets(const struct pf_vm_layout *vm, pf_codelet_fn *visit, void *context);
