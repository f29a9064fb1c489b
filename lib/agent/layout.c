#include "agent/layout.h"

/* The low bits of a flag's state tell who set it. They are 0 if nobody did. */
#define ORIGIN_MASK 15

/* A member that was renamed has a row for each name. */
static const struct {
	enum pf_vm_member member;
	const char *owner, *name;
} names[] = {
	{ PF_VM_HEAPS, "CodeCache", "_heaps" },
	{ PF_VM_HEAP, "CodeCache", "_heap" },
	{ PF_VM_CODE_LOW, "CodeCache", "_low_bound" },
	{ PF_VM_CODE_HIGH, "CodeCache", "_high_bound" },
	{ PF_VM_ARRAY_LEN, "GrowableArrayBase", "_len" },
	{ PF_VM_ARRAY_LEN, "GenericGrowableArray", "_len" },
	{ PF_VM_ARRAY_DATA, "GrowableArray<int>", "_data" },
	{ PF_VM_HEAP_MEMORY, "CodeHeap", "_memory" },
	{ PF_VM_HEAP_SEGMENT_MAP, "CodeHeap", "_segmap" },
	{ PF_VM_HEAP_SEGMENT_SHIFT, "CodeHeap", "_log2_segment_size" },
	{ PF_VM_SPACE_LOW, "VirtualSpace", "_low" },
	{ PF_VM_SPACE_HIGH, "VirtualSpace", "_high" },
	{ PF_VM_SPACE_LIMIT, "VirtualSpace", "_high_boundary" },
	{ PF_VM_BLOCK_LENGTH, "HeapBlock::Header", "_length" },
	{ PF_VM_BLOCK_USED, "HeapBlock::Header", "_used" },
	{ PF_VM_BLOB_FRAME_SIZE, "CodeBlob", "_frame_size" },
	{ PF_VM_BLOB_FRAME_COMPLETE, "CodeBlob", "_frame_complete_offset" },
	{ PF_VM_COMPILE_ID, "nmethod", "_compile_id" },
	{ PF_VM_TIER, "nmethod", "_comp_level" },
	{ PF_VM_ENTRY_BCI, "nmethod", "_entry_bci" },
	{ PF_VM_OSR_ENTRY, "nmethod", "_osr_entry_point" },
	{ PF_VM_STUB_OFFSET, "nmethod", "_stub_offset" },
	{ PF_VM_ORIGINAL_PC, "nmethod", "_orig_pc_offset" },
	{ PF_VM_INTERPRETER, "AbstractInterpreter", "_code" },
	{ PF_VM_QUEUE_BUFFER, "StubQueue", "_stub_buffer" },
	{ PF_VM_QUEUE_BEGIN, "StubQueue", "_queue_begin" },
	{ PF_VM_QUEUE_END, "StubQueue", "_queue_end" },
	{ PF_VM_CODELET_SIZE, "InterpreterCodelet", "_size" },
	{ PF_VM_CODELET_NAME, "InterpreterCodelet", "_description" },
	{ PF_VM_CALL_RETURN, "StubRoutines", "_call_stub_return_address" },
	{ PF_VM_WRAPPER_ANCHOR, "JavaCallWrapper", "_anchor" },
	{ PF_VM_ANCHOR_SP, "JavaFrameAnchor", "_last_Java_sp" },
	{ PF_VM_ANCHOR_PC, "JavaFrameAnchor", "_last_Java_pc" },
	{ PF_VM_FLAGS, "JVMFlag", "flags" },
	{ PF_VM_FLAGS, "Flag", "flags" },
	{ PF_VM_FLAG_COUNT, "JVMFlag", "numFlags" },
	{ PF_VM_FLAG_COUNT, "Flag", "numFlags" },
	{ PF_VM_FLAG_NAME, "JVMFlag", "_name" },
	{ PF_VM_FLAG_NAME, "Flag", "_name" },
	{ PF_VM_FLAG_ADDRESS, "JVMFlag", "_addr" },
	{ PF_VM_FLAG_ADDRESS, "Flag", "_addr" },
	{ PF_VM_FLAG_ORIGIN, "JVMFlag", "_flags" },
	{ PF_VM_FLAG_ORIGIN, "Flag", "_flags" },
	{ PF_VM_CONST_METHOD, "Method", "_constMethod" },
	{ PF_VM_BYTECODE_SIZE, "ConstMethod", "_code_size" },
	{ PF_VM_CONSTANTS, "ConstMethod", "_constants" },
	{ PF_VM_NAME_INDEX, "ConstMethod", "_name_index" },
	{ PF_VM_SYMBOL_BODY, "Symbol", "_body" },
	{ PF_VM_CODE_BEGIN, "CodeBlob", "_code_begin" },
	{ PF_VM_CODE_OFFSET, "CodeBlob", "_code_offset" },
	{ PF_VM_ENTRY, "nmethod", "_verified_entry_point" },
	{ PF_VM_ENTRY_OFFSET, "nmethod", "_verified_entry_offset" },
	{ PF_VM_DEOPT, "CompiledMethod", "_deopt_handler_begin" },
	{ PF_VM_DEOPT_OFFSET, "nmethod", "_deopt_handler_offset" },
	{ PF_VM_DEOPT_OFFSET, "nmethod", "_deopt_handler_entry_offset" },
	{ PF_VM_DEOPT_OFFSET, "nmethod", "_deoptimize_offset" },
	{ PF_VM_DEOPT_HANDLE, "CompiledMethod", "_deopt_mh_handler_begin" },
	{ PF_VM_DEOPT_HANDLE_OFFSET, "nmethod", "_deopt_mh_handler_offset" },
	{ PF_VM_DEOPT_HANDLE_OFFSET, "nmethod", "_deoptimize_mh_offset" },
	{ PF_VM_DATA_OFFSET, "CodeBlob", "_data_offset" },
	{ PF_VM_ANCHOR_FP, "JavaFrameAnchor", "_last_Java_fp" },
	{ PF_VM_CAN_REDEFINE, "JvmtiExport", "_can_hotswap_or_post_breakpoint" },
	{ PF_VM_METHOD_NUMBER, "ConstMethod", "_method_idnum" },
	{ PF_VM_MIRROR_CLASS, "java_lang_Class", "_klass_offset" },
	{ PF_VM_CLASS_METHODS, "InstanceKlass", "_methods" },
	{ PF_VM_CLASS_METHOD_IDS, "InstanceKlass", "_methods_jmethod_ids" },
	{ PF_VM_LIST_LEN, "Array<Klass*>", "_length" },
	{ PF_VM_LIST_DATA, "Array<Klass*>", "_data[0]" },
	{ PF_VM_OS_THREAD, "JavaThread", "_osthread" },
	{ PF_VM_OS_THREAD, "Thread", "_osthread" },
	{ PF_VM_THREAD_ID, "OSThread", "_thread_id" },
};

static bool is_needed(const struct pf_vm_layout *vm, enum pf_vm_member member)
{
	if (member < PF_VM_HEAP || member >= PF_VM_DEOPT_HANDLE)
		return member < PF_VM_HEAP;
	return !pf_vm_has(vm, PF_VM_HEAP + ((member - PF_VM_HEAP) ^ 1));
}

static const char *find_members(struct pf_vm_layout *vm, const struct pf_vm_tables *tables)
{
	for (size_t i = 0; i < PF_ARRAY_SIZE(names); i++)
		if (!pf_vm_has(vm, names[i].member))
			vm->members[names[i].member] =
				pf_vm_find_field(tables, names[i].owner, names[i].name);
	for (size_t i = 0; i < PF_ARRAY_SIZE(names); i++)
		if (!pf_vm_has(vm, names[i].member) && is_needed(vm, names[i].member))
			return names[i].name;
	return NULL;
}

static const char *find_sizes(struct pf_vm_layout *vm, const struct pf_vm_tables *tables)
{
	const struct {
		const char *name;
		size_t *size;
	} sizes[] = {
		{ "HeapBlock", &vm->block_size },
		{ pf_vm_find_size(tables, "Flag") ? "Flag" : "JVMFlag", &vm->flag_size },
		{ "ConstMethod", &vm->const_method_size },
		{ "ConstantPool", &vm->pool_size },
		{ "InterpreterCodelet", &vm->codelet_size },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(sizes); i++)
		if (!(*sizes[i].size = pf_vm_find_size(tables, sizes[i].name)))
			return sizes[i].name;
	return NULL;
}

/*
 * The tables give some of the slots in some JDKs, and none on aarch64. A walker checks the method
 * and the bytecode in every frame, so a JDK that moves them gives cut stacks, and no false ones.
 */
static void find_slots(struct pf_vm_layout *vm, const struct pf_vm_tables *tables, int version)
{
#ifdef __aarch64__
	int32_t wrapper = -8, bytecode_below_last_sp = 7;
#else
	int32_t wrapper = -6, bytecode_below_last_sp = 6;
#endif
	int32_t sender_sp = -1, last_sp = -2;
	pf_vm_find_constant(tables, "frame::entry_frame_call_wrapper_offset", &wrapper);
	pf_vm_find_constant(tables, "frame::interpreter_frame_sender_sp_offset", &sender_sp);
	pf_vm_find_constant(tables, "frame::interpreter_frame_last_sp_offset", &last_sp);
	vm->wrapper_slot = -wrapper;
	vm->sender_sp_slot = -sender_sp;
	vm->method_slot = 1 - last_sp;
	vm->bytecode_slot = (version > 8 ? bytecode_below_last_sp : 5) - last_sp;
}

const char *pf_vm_layout_init(struct pf_vm_layout *vm, void *libjvm, int version)
{
	static const char entry[] = "InvocationEntryBci";
	struct pf_vm_tables tables;
	struct pf_vm_layout found = { .is_known = true };
	if (!pf_vm_tables_init(&tables, libjvm))
		return "gHotSpotVMStructs";
	const char *missing = find_members(&found, &tables) ?: find_sizes(&found, &tables);
	if (missing || !pf_vm_find_constant(&tables, entry, &found.normal_entry_bci))
		return missing ?: entry;
	find_slots(&found, &tables, version);
	*vm = found;
	return NULL;
}

struct pf_vm_flag pf_vm_flag(const struct pf_vm_layout *vm, const char *name)
{
	uintptr_t flag = pf_vm_get(vm, 0, PF_VM_FLAGS);
	for (uint64_t left = pf_vm_get(vm, 0, PF_VM_FLAG_COUNT); left; left--) {
		const char *its_name =
			(const char *)(uintptr_t)pf_vm_get(vm, flag, PF_VM_FLAG_NAME);
		if (its_name && strcmp(its_name, name) == 0)
			return (struct pf_vm_flag){
				.value = *(const bool *)(uintptr_t)pf_vm_get(vm, flag,
									     PF_VM_FLAG_ADDRESS),
				.is_default =
					!(pf_vm_get(vm, flag, PF_VM_FLAG_ORIGIN) & ORIGIN_MASK),
			};
		flag += vm->flag_size;
	}
	return (struct pf_vm_flag){ .is_default = true };
}
