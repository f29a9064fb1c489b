/*
 * What JVMTI does not tell about HotSpot: frame sizes, tiers, flags, where methods are. Every
 * offset comes from the JVM's own tables. Nothing here writes to the JVM or takes a lock.
 */
#pragma once

#include "agent/vmstructs.h"

enum pf_vm_member {
	/* A JVM that lacks one of these is not understood. */
	PF_VM_HEAPS,
	PF_VM_CODE_LOW,
	PF_VM_CODE_HIGH,
	PF_VM_ARRAY_LEN,
	PF_VM_ARRAY_DATA,
	PF_VM_HEAP_MEMORY,
	PF_VM_HEAP_SEGMENT_MAP,
	PF_VM_HEAP_SEGMENT_SHIFT,
	PF_VM_SPACE_LOW,
	PF_VM_SPACE_HIGH,
	PF_VM_BLOCK_LENGTH,
	PF_VM_BLOCK_USED,
	PF_VM_BLOB_FRAME_SIZE,
	PF_VM_BLOB_FRAME_COMPLETE,
	PF_VM_COMPILE_ID,
	PF_VM_TIER,
	PF_VM_ENTRY_BCI,
	PF_VM_OSR_ENTRY,
	PF_VM_STUB_OFFSET,
	PF_VM_ORIGINAL_PC,
	PF_VM_INTERPRETER,
	PF_VM_QUEUE_BUFFER,
	PF_VM_QUEUE_BEGIN,
	PF_VM_QUEUE_END,
	PF_VM_CODELET_SIZE,
	PF_VM_CODELET_NAME,
	PF_VM_CALL_RETURN,
	PF_VM_WRAPPER_ANCHOR,
	PF_VM_ANCHOR_SP,
	PF_VM_ANCHOR_PC,
	PF_VM_FLAGS,
	PF_VM_FLAG_COUNT,
	PF_VM_FLAG_NAME,
	PF_VM_FLAG_ADDRESS,
	PF_VM_FLAG_ORIGIN,
	PF_VM_CONST_METHOD,
	PF_VM_BYTECODE_SIZE,
	PF_VM_CONSTANTS,
	PF_VM_NAME_INDEX,
	PF_VM_SYMBOL_BODY,
	/* Older JVMs keep these as addresses and newer ones as offsets. */
	PF_VM_CODE_BEGIN,
	PF_VM_CODE_OFFSET,
	PF_VM_ENTRY,
	PF_VM_ENTRY_OFFSET,
	PF_VM_DEOPT,
	PF_VM_DEOPT_OFFSET,
	PF_VM_DEOPT_HANDLE,
	PF_VM_DEOPT_HANDLE_OFFSET,
	/* These can be done without. */
	PF_VM_ANCHOR_FP,
	PF_VM_CAN_REDEFINE,
	PF_VM_MEMBER_COUNT,
};

struct pf_hotspot {
	bool known;	    /* If not, nothing else is set, and every call below finds nothing. */
	bool has_addresses; /* Set by pf_hotspot_probe_methods(). */
	struct pf_vm_field members[PF_VM_MEMBER_COUNT];
	size_t block_size, flag_size, const_method_size, pool_size, codelet_size;
	/* In words from the frame pointer. */
	int32_t sender_sp_slot, last_sp_slot, wrapper_slot;
	int32_t normal_entry_bci, origin_mask, default_origin;
};

/* A piece of generated code. Offsets count from its start; 0 stands for none. */
struct pf_hotspot_blob {
	uint64_t frame_size; /* In bytes, with the return address. */
	uint64_t frame_complete;
	/* Only for a compiled method. */
	uint64_t compile_id, tier;
	uint64_t entry, stubs, deopt, deopt_handle;
	uint64_t original_pc; /* From the stack pointer. */
	bool is_osr;
};

struct pf_hotspot_method {
	uintptr_t address, bytecodes, size;
};

struct pf_hotspot_flag {
	bool value, is_default;
};

typedef void pf_codelet_fn(void *context, const char *name, uintptr_t start, size_t size);

/* @inside is any address within libjvm. Returns NULL, or the name of what the JVM lacks. */
const char *pf_hotspot_init(struct pf_hotspot *vm, const void *inside);
/* Sets has_addresses if @id, the jmethodID of a method called @name, leads to that method. */
void pf_hotspot_probe_methods(struct pf_hotspot *vm, const void *id, const char *name);

uint64_t pf_hotspot_static(const struct pf_hotspot *vm, enum pf_vm_member member);
struct pf_hotspot_flag pf_hotspot_flag(const struct pf_hotspot *vm, const char *name);
/* False unless @start is where the code of a blob begins. */
bool pf_hotspot_blob(const struct pf_hotspot *vm, uintptr_t start, bool is_method,
		     struct pf_hotspot_blob *ret);
/* Whether other code has already taken some of the place of an unloaded method. */
bool pf_hotspot_is_reused(const struct pf_hotspot *vm, uintptr_t start, size_t size,
			  uint64_t compile_id);
void pf_hotspot_visit_codelets(const struct pf_hotspot *vm, pf_codelet_fn *visit, void *context);

/* Nothing is redefined until some agent has asked for the right to do it. */
bool pf_hotspot_may_redefine(const struct pf_hotspot *vm);
/* Where the method with the jmethodID @id is now, or 0 if it is gone. */
uintptr_t pf_hotspot_method_address(const struct pf_hotspot *vm, const void *id);
/* Unless @is_pinned, the method's class may be unloaded at any moment, which makes this slow. */
struct pf_hotspot_method pf_hotspot_method(const struct pf_hotspot *vm, const void *id,
					   bool is_pinned);
