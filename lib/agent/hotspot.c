/* Reads HotSpot's code cache, interpreter, flags and methods through the layout that it exports. */
#include "agent/hotspot.h"

#include <stdatomic.h>

/* Marks a segment of a code heap that was never part of a block. */
#define FREE_SEGMENT 0xff

static const struct {
	const char *owner, *name;
} member_names[PF_VM_MEMBER_COUNT] = {
	[PF_VM_HEAPS] = { "CodeCache", "_heaps" },
	[PF_VM_CODE_LOW] = { "CodeCache", "_low_bound" },
	[PF_VM_CODE_HIGH] = { "CodeCache", "_high_bound" },
	[PF_VM_ARRAY_LEN] = { "GrowableArrayBase", "_len" },
	[PF_VM_ARRAY_DATA] = { "GrowableArray<int>", "_data" },
	[PF_VM_HEAP_MEMORY] = { "CodeHeap", "_memory" },
	[PF_VM_HEAP_SEGMENT_MAP] = { "CodeHeap", "_segmap" },
	[PF_VM_HEAP_SEGMENT_SHIFT] = { "CodeHeap", "_log2_segment_size" },
	[PF_VM_SPACE_LOW] = { "VirtualSpace", "_low" },
	[PF_VM_SPACE_HIGH] = { "VirtualSpace", "_high" },
	[PF_VM_BLOCK_LENGTH] = { "HeapBlock::Header", "_length" },
	[PF_VM_BLOCK_USED] = { "HeapBlock::Header", "_used" },
	[PF_VM_BLOB_FRAME_SIZE] = { "CodeBlob", "_frame_size" },
	[PF_VM_BLOB_FRAME_COMPLETE] = { "CodeBlob", "_frame_complete_offset" },
	[PF_VM_COMPILE_ID] = { "nmethod", "_compile_id" },
	[PF_VM_TIER] = { "nmethod", "_comp_level" },
	[PF_VM_ENTRY_BCI] = { "nmethod", "_entry_bci" },
	[PF_VM_OSR_ENTRY] = { "nmethod", "_osr_entry_point" },
	[PF_VM_STUB_OFFSET] = { "nmethod", "_stub_offset" },
	[PF_VM_ORIGINAL_PC] = { "nmethod", "_orig_pc_offset" },
	[PF_VM_INTERPRETER] = { "AbstractInterpreter", "_code" },
	[PF_VM_QUEUE_BUFFER] = { "StubQueue", "_stub_buffer" },
	[PF_VM_QUEUE_BEGIN] = { "StubQueue", "_queue_begin" },
	[PF_VM_QUEUE_END] = { "StubQueue", "_queue_end" },
	[PF_VM_CODELET_SIZE] = { "InterpreterCodelet", "_size" },
	[PF_VM_CODELET_NAME] = { "InterpreterCodelet", "_description" },
	[PF_VM_CALL_RETURN] = { "StubRoutines", "_call_stub_return_address" },
	[PF_VM_WRAPPER_ANCHOR] = { "JavaCallWrapper", "_anchor" },
	[PF_VM_ANCHOR_SP] = { "JavaFrameAnchor", "_last_Java_sp" },
	[PF_VM_ANCHOR_PC] = { "JavaFrameAnchor", "_last_Java_pc" },
	[PF_VM_FLAGS] = { "JVMFlag", "flags" },
	[PF_VM_FLAG_COUNT] = { "JVMFlag", "numFlags" },
	[PF_VM_FLAG_NAME] = { "JVMFlag", "_name" },
	[PF_VM_FLAG_ADDRESS] = { "JVMFlag", "_addr" },
	[PF_VM_FLAG_ORIGIN] = { "JVMFlag", "_flags" },
	[PF_VM_CONST_METHOD] = { "Method", "_constMethod" },
	[PF_VM_BYTECODE_SIZE] = { "ConstMethod", "_code_size" },
	[PF_VM_CONSTANTS] = { "ConstMethod", "_constants" },
	[PF_VM_NAME_INDEX] = { "ConstMethod", "_name_index" },
	[PF_VM_SYMBOL_BODY] = { "Symbol", "_body" },
	[PF_VM_CODE_BEGIN] = { "CodeBlob", "_code_begin" },
	[PF_VM_CODE_OFFSET] = { "CodeBlob", "_code_offset" },
	[PF_VM_ENTRY] = { "nmethod", "_verified_entry_point" },
	[PF_VM_ENTRY_OFFSET] = { "nmethod", "_verified_entry_offset" },
	[PF_VM_DEOPT] = { "CompiledMethod", "_deopt_handler_begin" },
	[PF_VM_DEOPT_OFFSET] = { "nmethod", "_deopt_handler_offset" },
	[PF_VM_DEOPT_HANDLE] = { "CompiledMethod", "_deopt_mh_handler_begin" },
	[PF_VM_DEOPT_HANDLE_OFFSET] = { "nmethod", "_deopt_mh_handler_offset" },
	[PF_VM_ANCHOR_FP] = { "JavaFrameAnchor", "_last_Java_fp" },
	[PF_VM_CAN_REDEFINE] = { "JvmtiExport", "_can_hotswap_or_post_breakpoint" },
};

/* The committed part of a code heap. */
struct heap {
	uintptr_t low, high;
	const volatile uint8_t *segments; /* For each: how many to go back towards its block. */
	unsigned int shift;
};

static const char *find_members(struct pf_hotspot *vm, const struct pf_vm_tables *tables)
{
	for (size_t i = 0; i < PF_VM_MEMBER_COUNT; i++) {
		vm->members[i] =
			pf_vm_find_field(tables, member_names[i].owner, member_names[i].name);
		if (!vm->members[i].size && i < PF_VM_CODE_BEGIN)
			return member_names[i].name;
	}
	for (size_t i = PF_VM_CODE_BEGIN; i <= PF_VM_ENTRY; i += 2)
		if (!vm->members[i].size && !vm->members[i + 1].size)
			return member_names[i].name;
	return NULL;
}

static const char *find_numbers(struct pf_hotspot *vm, const struct pf_vm_tables *tables)
{
	const struct {
		const char *name;
		size_t *size;
		int32_t *constant;
	} numbers[] = {
		{ "HeapBlock", &vm->block_size },
		{ "JVMFlag", &vm->flag_size },
		{ "ConstMethod", &vm->const_method_size },
		{ "ConstantPool", &vm->pool_size },
		{ "InterpreterCodelet", &vm->codelet_size },
		{ "frame::interpreter_frame_sender_sp_offset", NULL, &vm->sender_sp_slot },
		{ "frame::interpreter_frame_last_sp_offset", NULL, &vm->last_sp_slot },
		{ "frame::entry_frame_call_wrapper_offset", NULL, &vm->wrapper_slot },
		{ "InvocationEntryBci", NULL, &vm->normal_entry_bci },
		{ "JVMFlag::VALUE_ORIGIN_MASK", NULL, &vm->origin_mask },
		{ "JVMFlagOrigin::DEFAULT", NULL, &vm->default_origin },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(numbers); i++) {
		const char *name = numbers[i].name;
		if (numbers[i].size)
			*numbers[i].size = pf_vm_find_size(tables, name);
		if (numbers[i].size ? !*numbers[i].size :
				      !pf_vm_find_constant(tables, name, numbers[i].constant))
			return name;
	}
	return NULL;
}

const char *pf_hotspot_init(struct pf_hotspot *vm, const void *inside)
{
	struct pf_vm_tables tables;
	struct pf_hotspot found = { .known = true };
	if (!pf_vm_tables_init(&tables, inside))
		return "gHotSpotVMStructs";
	const char *missing = find_members(&found, &tables);
	if (!missing)
		missing = find_numbers(&found, &tables);
	if (!missing)
		*vm = found;
	return missing;
}

static uint64_t get(const struct pf_hotspot *vm, uintptr_t object, enum pf_vm_member member)
{
	return pf_vm_read(object, vm->members[member]);
}

uint64_t pf_hotspot_static(const struct pf_hotspot *vm, enum pf_vm_member member)
{
	return get(vm, 0, member);
}

struct pf_hotspot_flag pf_hotspot_flag(const struct pf_hotspot *vm, const char *name)
{
	uintptr_t flag = pf_hotspot_static(vm, PF_VM_FLAGS);
	for (uint64_t left = pf_hotspot_static(vm, PF_VM_FLAG_COUNT); left; left--) {
		const char *its_name = (const char *)(uintptr_t)get(vm, flag, PF_VM_FLAG_NAME);
		if (its_name && strcmp(its_name, name) == 0) {
			int32_t origin =
				(int32_t)get(vm, flag, PF_VM_FLAG_ORIGIN) & vm->origin_mask;
			return (struct pf_hotspot_flag){
				.value =
					*(const bool *)(uintptr_t)get(vm, flag, PF_VM_FLAG_ADDRESS),
				.is_default = origin == vm->default_origin,
			};
		}
		flag += vm->flag_size;
	}
	return (struct pf_hotspot_flag){ .is_default = true };
}

/* A code heap never gives memory back, so whatever is once within its bounds stays readable. */
static bool find_heap(const struct pf_hotspot *vm, uintptr_t address, struct heap *ret)
{
	uintptr_t array = pf_hotspot_static(vm, PF_VM_HEAPS);
	if (!array)
		return false;
	const uintptr_t *heaps = (const uintptr_t *)(uintptr_t)get(vm, array, PF_VM_ARRAY_DATA);
	for (uint64_t i = 0; i < get(vm, array, PF_VM_ARRAY_LEN); i++) {
		uintptr_t memory = heaps[i] + vm->members[PF_VM_HEAP_MEMORY].offset;
		uintptr_t map = heaps[i] + vm->members[PF_VM_HEAP_SEGMENT_MAP].offset;
		*ret = (struct heap){
			.low = get(vm, memory, PF_VM_SPACE_LOW),
			.high = get(vm, memory, PF_VM_SPACE_HIGH),
			.segments = (const uint8_t *)(uintptr_t)get(vm, map, PF_VM_SPACE_LOW),
			.shift = get(vm, heaps[i], PF_VM_HEAP_SEGMENT_SHIFT),
		};
		if (address >= ret->low && address < ret->high)
			return true;
	}
	return false;
}

/* The block, used or free, that holds @address, or 0. Other threads may be changing the map. */
static uintptr_t find_block(const struct heap *heap, uintptr_t address)
{
	size_t segment = (address - heap->low) >> heap->shift;
	for (uint8_t hop; (hop = heap->segments[segment]); segment -= hop)
		if (hop == FREE_SEGMENT || hop > segment)
			return 0;
	return heap->low + (segment << heap->shift);
}

/* A place in @blob, from whichever form the JVM has: the address @member or the offset after it. */
static uintptr_t get_place(const struct pf_hotspot *vm, uintptr_t blob, enum pf_vm_member member,
			   uintptr_t base)
{
	return vm->members[member].size ? get(vm, blob, member) : base + get(vm, blob, member + 1);
}

static uint64_t offset_from(uintptr_t start, uintptr_t place)
{
	return place > start && place - start < INT32_MAX ? place - start : 0;
}

static void read_method_blob(const struct pf_hotspot *vm, uintptr_t blob, uintptr_t start,
			     struct pf_hotspot_blob *ret)
{
	ret->compile_id = get(vm, blob, PF_VM_COMPILE_ID);
	ret->tier = get(vm, blob, PF_VM_TIER);
	ret->is_osr = (int32_t)get(vm, blob, PF_VM_ENTRY_BCI) != vm->normal_entry_bci;
	ret->entry = offset_from(start, ret->is_osr ? get(vm, blob, PF_VM_OSR_ENTRY) :
						      get_place(vm, blob, PF_VM_ENTRY, start));
	ret->stubs = offset_from(start, blob + get(vm, blob, PF_VM_STUB_OFFSET));
	ret->deopt = offset_from(start, get_place(vm, blob, PF_VM_DEOPT, blob));
	ret->deopt_handle = offset_from(start, get_place(vm, blob, PF_VM_DEOPT_HANDLE, blob));
	ret->original_pc = get(vm, blob, PF_VM_ORIGINAL_PC);
}

bool pf_hotspot_blob(const struct pf_hotspot *vm, uintptr_t start, bool is_method,
		     struct pf_hotspot_blob *ret)
{
	struct heap heap;
	*ret = (struct pf_hotspot_blob){ 0 };
	uintptr_t block = find_heap(vm, start, &heap) ? find_block(&heap, start) : 0;
	uintptr_t blob = block + vm->block_size;
	if (!block || blob >= start || !get(vm, block, PF_VM_BLOCK_USED) ||
	    get_place(vm, blob, PF_VM_CODE_BEGIN, blob) != start)
		return false;
	/* Both fields are -1 in code that has no frame of a fixed size. */
	int32_t words = (int32_t)get(vm, blob, PF_VM_BLOB_FRAME_SIZE);
	uint64_t complete = get(vm, blob, PF_VM_BLOB_FRAME_COMPLETE);
	bool is_negative = complete >> (8 * vm->members[PF_VM_BLOB_FRAME_COMPLETE].size - 1);
	ret->frame_size = pf_max(words, 0) * sizeof(void *);
	ret->frame_complete = is_negative ? 0 : complete;
	if (is_method)
		read_method_blob(vm, blob, start, ret);
	return true;
}

bool pf_hotspot_is_reused(const struct pf_hotspot *vm, uintptr_t start, size_t size,
			  uint64_t compile_id)
{
	struct heap heap;
	struct pf_hotspot_blob blob;
	uintptr_t block = find_heap(vm, start, &heap) ? find_block(&heap, start) : 0;
	if (!block)
		return true;
	if (!get(vm, block, PF_VM_BLOCK_USED))
		return block + (get(vm, block, PF_VM_BLOCK_LENGTH) << heap.shift) < start + size;
	return !pf_hotspot_blob(vm, start, false, &blob) ||
	       pf_vm_peek_field(block + vm->block_size, vm->members[PF_VM_COMPILE_ID]) !=
		       compile_id;
}

void pf_hotspot_visit_codelets(const struct pf_hotspot *vm, pf_codelet_fn *visit, void *context)
{
	uintptr_t queue = pf_hotspot_static(vm, PF_VM_INTERPRETER);
	if (!queue)
		return;
	uintptr_t buffer = get(vm, queue, PF_VM_QUEUE_BUFFER);
	uintptr_t end = buffer + get(vm, queue, PF_VM_QUEUE_END);
	for (uintptr_t codelet = buffer + get(vm, queue, PF_VM_QUEUE_BEGIN); codelet < end;) {
		uint64_t size = get(vm, codelet, PF_VM_CODELET_SIZE);
		const char *name = (const char *)(uintptr_t)get(vm, codelet, PF_VM_CODELET_NAME);
		if (size < vm->codelet_size || size > end - codelet)
			return;
		visit(context, name ? name : "", codelet + vm->codelet_size,
		      size - vm->codelet_size);
		codelet += size;
	}
}

/* A jmethodID has long pointed at a slot that holds the method's address, but nothing says so. */
void pf_hotspot_probe_methods(struct pf_hotspot *vm, const void *id, const char *name)
{
	const struct pf_vm_field pointer = { .size = sizeof(void *) }, *members = vm->members;
	char text[32];
	size_t len = pf_min(strlen(name), sizeof(text));
	if (!vm->known)
		return;
	uintptr_t method = pf_vm_peek_field((uintptr_t)id, pointer);
	uintptr_t constant = pf_vm_peek_field(method, members[PF_VM_CONST_METHOD]);
	uintptr_t pool = pf_vm_peek_field(constant, members[PF_VM_CONSTANTS]) + vm->pool_size;
	uint64_t index = pf_vm_peek_field(constant, members[PF_VM_NAME_INDEX]);
	uintptr_t symbol = pf_vm_peek_field(pool + index * sizeof(void *), pointer);
	vm->has_addresses = pf_vm_peek(symbol + members[PF_VM_SYMBOL_BODY].offset, text, len) &&
			    memcmp(text, name, len) == 0;
}

bool pf_hotspot_may_redefine(const struct pf_hotspot *vm)
{
	return vm->has_addresses &&
	       (!vm->members[PF_VM_CAN_REDEFINE].size || pf_hotspot_static(vm, PF_VM_CAN_REDEFINE));
}

/* The slot outlives its class, which clears it or leaves a small number in it. */
uintptr_t pf_hotspot_method_address(const struct pf_hotspot *vm, const void *id)
{
	uintptr_t address = vm->has_addresses && id ? *(const volatile uintptr_t *)id : 0;
	return address % sizeof(void *) ? 0 : address;
}

struct pf_hotspot_method pf_hotspot_method(const struct pf_hotspot *vm, const void *id,
					   bool is_pinned)
{
	uint64_t (*fetch)(uintptr_t, struct pf_vm_field) =
		is_pinned ? pf_vm_read : pf_vm_peek_field;
	uintptr_t address = pf_hotspot_method_address(vm, id);
	uintptr_t constant = address ? fetch(address, vm->members[PF_VM_CONST_METHOD]) : 0;
	/* If the method was redefined meanwhile, its memory may hold something else by now. */
	atomic_thread_fence(memory_order_acquire);
	if (!constant || pf_hotspot_method_address(vm, id) != address)
		return (struct pf_hotspot_method){ 0 };
	return (struct pf_hotspot_method){ address, constant + vm->const_method_size,
					   fetch(constant, vm->members[PF_VM_BYTECODE_SIZE]) };
}
