/*
 * Where this JVM keeps what JVMTI does not tell. Offsets come from the JVM's own tables, under the
 * names that JDK 8 to 27 give them. Nothing here writes to the JVM or takes a lock.
 */
#pragma once

#include "agent/vmstructs.h"

enum pf_vm_member {
	/* A JVM that lacks one of these is not understood. */
	PF_VM_HEAP_MEMORY,
	PF_VM_HEAP_SEGMENT_MAP,
	PF_VM_HEAP_SEGMENT_SHIFT,
	PF_VM_SPACE_LOW,
	PF_VM_SPACE_HIGH,
	PF_VM_SPACE_LIMIT,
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
	/* It must have one of each pair: one heap or many, an address or an offset. */
	PF_VM_HEAP,
	PF_VM_HEAPS,
	PF_VM_CODE_BEGIN,
	PF_VM_CODE_OFFSET,
	PF_VM_ENTRY,
	PF_VM_ENTRY_OFFSET,
	PF_VM_DEOPT,
	PF_VM_DEOPT_OFFSET,
	/* These can be done without. */
	PF_VM_DEOPT_HANDLE,
	PF_VM_DEOPT_HANDLE_OFFSET,
	PF_VM_DATA_OFFSET,
	PF_VM_ANCHOR_FP,
	PF_VM_CAN_REDEFINE,
	PF_VM_CODE_LOW,
	PF_VM_CODE_HIGH,
	PF_VM_ARRAY_LEN,
	PF_VM_ARRAY_DATA,
	PF_VM_CONST_METHOD,
	PF_VM_BYTECODE_SIZE,
	PF_VM_CONSTANTS,
	PF_VM_NAME_INDEX,
	PF_VM_SYMBOL_BODY,
	PF_VM_METHOD_NUMBER,
	PF_VM_MIRROR_CLASS,
	PF_VM_CLASS_METHODS,
	PF_VM_CLASS_METHOD_IDS,
	PF_VM_LIST_LEN,
	PF_VM_LIST_DATA,
	PF_VM_OS_THREAD,
	PF_VM_THREAD_ID,
	PF_VM_MEMBER_COUNT,
};

struct pf_vm_layout {
	bool is_known; /* If not, nothing else is set, and every member reads as 0. */
	struct pf_vm_field members[PF_VM_MEMBER_COUNT];
	size_t block_size, flag_size, const_method_size, pool_size, codelet_size;
	/* In words below the frame pointer, of an interpreted frame and of call_stub's. */
	int32_t sender_sp_slot, method_slot, bytecode_slot, wrapper_slot;
	int32_t normal_entry_bci;
};

struct pf_vm_flag {
	bool value, is_default;
};

/* Returns NULL, or the name of what the JVM lacks. @version is that of its JDK. */
const char *pf_vm_layout_init(struct pf_vm_layout *vm, void *libjvm, int version);
/* A boolean -XX option. One that the JVM lacks is false by default. */
struct pf_vm_flag pf_vm_flag(const struct pf_vm_layout *vm, const char *name);

static inline bool pf_vm_has(const struct pf_vm_layout *vm, enum pf_vm_member member)
{
	return vm->members[member].size;
}

/* @object is 0 for a static member. */
static inline uint64_t pf_vm_get(const struct pf_vm_layout *vm, uintptr_t object,
				 enum pf_vm_member member)
{
	return pf_vm_read(object, vm->members[member]);
}
