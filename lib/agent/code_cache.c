#include "agent/code_cache.h"

/* Marks a segment of a code heap that was never part of a block. */
#define FREE_SEGMENT 0xff

/* The committed part of a code heap. */
struct heap {
	uintptr_t low, high;
	const volatile uint8_t *segments; /* For each: how many to go back towards its block. */
	unsigned int shift;
};

/* JDK 8 has one heap, and later ones a list. */
struct pf_vm_range pf_vm_code_range(const struct pf_vm_layout *vm)
{
	uintptr_t heap = pf_vm_get(vm, 0, PF_VM_HEAP),
		  memory = heap + vm->members[PF_VM_HEAP_MEMORY].offset;
	if (heap)
		return (struct pf_vm_range){ pf_vm_get(vm, memory, PF_VM_SPACE_LOW),
					     pf_vm_get(vm, memory, PF_VM_SPACE_LIMIT) };
	return (struct pf_vm_range){ pf_vm_get(vm, 0, PF_VM_CODE_LOW),
				     pf_vm_get(vm, 0, PF_VM_CODE_HIGH) };
}

/* A code heap never gives memory back, so whatever is once within its bounds stays readable. */
static bool find_heap(const struct pf_vm_layout *vm, uintptr_t address, struct heap *ret)
{
	uintptr_t only = pf_vm_get(vm, 0, PF_VM_HEAP), array = pf_vm_get(vm, 0, PF_VM_HEAPS);
	const uintptr_t *heaps =
		array ? (const uintptr_t *)(uintptr_t)pf_vm_get(vm, array, PF_VM_ARRAY_DATA) :
			&only;
	uint64_t count = array ? pf_vm_get(vm, array, PF_VM_ARRAY_LEN) : only != 0;
	for (uint64_t i = 0; i < count; i++) {
		uintptr_t memory = heaps[i] + vm->members[PF_VM_HEAP_MEMORY].offset;
		uintptr_t map = heaps[i] + vm->members[PF_VM_HEAP_SEGMENT_MAP].offset;
		*ret = (struct heap){
			.low = pf_vm_get(vm, memory, PF_VM_SPACE_LOW),
			.high = pf_vm_get(vm, memory, PF_VM_SPACE_HIGH),
			.segments = (const uint8_t *)(uintptr_t)pf_vm_get(vm, map, PF_VM_SPACE_LOW),
			.shift = pf_vm_get(vm, heaps[i], PF_VM_HEAP_SEGMENT_SHIFT),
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
static uintptr_t get_place(const struct pf_vm_layout *vm, uintptr_t blob, enum pf_vm_member member,
			   uintptr_t base)
{
	return pf_vm_has(vm, member) ? pf_vm_get(vm, blob, member) :
				       base + pf_vm_get(vm, blob, member + 1);
}

static uint64_t offset_from(uintptr_t start, uintptr_t place)
{
	return place > start && place - start < INT32_MAX ? place - start : 0;
}

static void read_method_blob(const struct pf_vm_layout *vm, uintptr_t blob, uintptr_t start,
			     struct pf_vm_blob *ret)
{
	ret->compile_id = pf_vm_get(vm, blob, PF_VM_COMPILE_ID);
	ret->tier = pf_vm_get(vm, blob, PF_VM_TIER);
	ret->is_osr = (int32_t)pf_vm_get(vm, blob, PF_VM_ENTRY_BCI) != vm->normal_entry_bci;
	ret->entry = offset_from(start, ret->is_osr ? pf_vm_get(vm, blob, PF_VM_OSR_ENTRY) :
						      get_place(vm, blob, PF_VM_ENTRY, start));
	ret->stubs = offset_from(start, blob + pf_vm_get(vm, blob, PF_VM_STUB_OFFSET));
	ret->deopt = offset_from(start, get_place(vm, blob, PF_VM_DEOPT, blob));
	ret->deopt_handle = offset_from(start, get_place(vm, blob, PF_VM_DEOPT_HANDLE, blob));
	ret->end = offset_from(start, blob + pf_vm_get(vm, blob, PF_VM_DATA_OFFSET));
	ret->original_pc = pf_vm_get(vm, blob, PF_VM_ORIGINAL_PC);
}

bool pf_vm_blob(const struct pf_vm_layout *vm, uintptr_t start, bool is_method,
		struct pf_vm_blob *ret)
{
	struct heap heap;
	*ret = (struct pf_vm_blob){ 0 };
	uintptr_t block = find_heap(vm, start, &heap) ? find_block(&heap, start) : 0;
	uintptr_t blob = block + vm->block_size;
	if (!block || blob >= start || !pf_vm_get(vm, block, PF_VM_BLOCK_USED) ||
	    get_place(vm, blob, PF_VM_CODE_BEGIN, blob) != start)
		return false;
	/* Both fields are -1 in code that has no frame of a fixed size. */
	int32_t words = (int32_t)pf_vm_get(vm, blob, PF_VM_BLOB_FRAME_SIZE);
	uint64_t complete = pf_vm_get(vm, blob, PF_VM_BLOB_FRAME_COMPLETE);
	bool is_negative = complete >> (8 * vm->members[PF_VM_BLOB_FRAME_COMPLETE].size - 1);
	ret->frame_size = pf_max(words, 0) * sizeof(void *);
	ret->frame_complete = is_negative ? 0 : complete;
	if (is_method)
		read_method_blob(vm, blob, start, ret);
	return true;
}

bool pf_vm_is_reused(const struct pf_vm_layout *vm, uintptr_t start, size_t size,
		     uint64_t compile_id)
{
	struct heap heap;
	struct pf_vm_blob blob;
	uintptr_t block = find_heap(vm, start, &heap) ? find_block(&heap, start) : 0;
	if (!block)
		return true;
	if (!pf_vm_get(vm, block, PF_VM_BLOCK_USED))
		return block + (pf_vm_get(vm, block, PF_VM_BLOCK_LENGTH) << heap.shift) <
		       start + size;
	if (!pf_vm_blob(vm, start, false, &blob))
		return true;
	/* A stub that is there now may be smaller than a method's header. */
	uintptr_t header = block + vm->block_size;
	return header + vm->members[PF_VM_COMPILE_ID].offset >= start ||
	       pf_vm_get(vm, header, PF_VM_COMPILE_ID) != compile_id;
}

void pf_vm_visit_codelets(const struct pf_vm_layout *vm, pf_codelet_fn *visit, void *context)
{
	uintptr_t queue = pf_vm_get(vm, 0, PF_VM_INTERPRETER);
	if (!queue)
		return;
	uintptr_t buffer = pf_vm_get(vm, queue, PF_VM_QUEUE_BUFFER);
	uintptr_t end = buffer + pf_vm_get(vm, queue, PF_VM_QUEUE_END);
	for (uintptr_t codelet = buffer + pf_vm_get(vm, queue, PF_VM_QUEUE_BEGIN); codelet < end;) {
		uint64_t size = pf_vm_get(vm, codelet, PF_VM_CODELET_SIZE);
		const char *name =
			(const char *)(uintptr_t)pf_vm_get(vm, codelet, PF_VM_CODELET_NAME);
		if (size < vm->codelet_size || size > end - codelet)
			return;
		visit(context, name ? name : "", codelet + vm->codelet_size,
		      size - vm->codelet_size);
		codelet += size;
	}
}
