#include "agent/metadata.h"

#define AUTO_PROBE PF_CLEANUP(pf_vm_probe_deinit)
/* A class numbers its methods with 16 bits. */
#define MAX_METHODS 0x10000

static const struct pf_vm_field pointer = { .size = sizeof(void *) };

/* The jmethodIDs of a class by the numbers of their methods. */
struct id_table {
	const void **ids;
	size_t count;
};

static bool knows_classes(const struct pf_vm_layout *vm)
{
	for (enum pf_vm_member member = PF_VM_CONST_METHOD; member <= PF_VM_LIST_DATA; member++)
		if (!pf_vm_has(vm, member))
			return false;
	return true;
}

/* The JVM's table starts with its length. It is copied, as a redefinition may free it. */
static struct id_table copy_ids(const struct pf_vm_layout *vm, const struct pf_vm_probe *probe,
				uintptr_t class)
{
	uintptr_t table = pf_vm_peek_field(probe, class, vm->members[PF_VM_CLASS_METHOD_IDS]);
	size_t count = pf_vm_peek_field(probe, table, pointer);
	const void **ids = count && count <= MAX_METHODS ? malloc(count * sizeof(*ids)) : NULL;
	bool is_whole = ids && pf_vm_peek(probe, table + sizeof(*ids), ids, count * sizeof(*ids));
	return (struct id_table){ ids, is_whole ? count : 0 };
}

static int compare_ids(const void *a, const void *b)
{
	return PF_COMPARE((uintptr_t)((const struct pf_vm_method *)a)->id,
			  (uintptr_t)((const struct pf_vm_method *)b)->id);
}

static void list_methods(const struct pf_vm_layout *vm, uintptr_t class, struct id_table table,
			 struct pf_vm_methods *ret)
{
	uintptr_t list = pf_vm_get(vm, class, PF_VM_CLASS_METHODS);
	const uintptr_t *addresses =
		(const uintptr_t *)(list + vm->members[PF_VM_LIST_DATA].offset);
	size_t count = pf_vm_get(vm, list, PF_VM_LIST_LEN);
	if (!pf_array_reserve(ret, ret->len + count))
		return;
	for (size_t i = 0; i < count; i++) {
		uintptr_t constant = pf_vm_get(vm, addresses[i], PF_VM_CONST_METHOD);
		size_t number = pf_vm_get(vm, constant, PF_VM_METHOD_NUMBER);
		if (number < table.count && table.ids[number])
			ret->items[ret->len++] = (struct pf_vm_method){
				table.ids[number], addresses[i], constant + vm->const_method_size,
				pf_vm_get(vm, constant, PF_VM_BYTECODE_SIZE)
			};
	}
	pf_array_sort(ret, compare_ids);
}

uintptr_t pf_vm_find_class(const struct pf_vm_layout *vm, const void *handle, const void *witness,
			   struct pf_vm_methods *ret)
{
	if (!knows_classes(vm) || !handle || !witness)
		return 0;
	AUTO_PROBE struct pf_vm_probe probe;
	pf_vm_probe_init(&probe);
	uintptr_t mirror = pf_vm_peek_field(&probe, (uintptr_t)handle, pointer);
	uintptr_t class =
		pf_vm_peek_field(&probe, mirror + pf_vm_get(vm, 0, PF_VM_MIRROR_CLASS), pointer);
	struct id_table table = copy_ids(vm, &probe, class);
	size_t at = 0;
	while (at < table.count && table.ids[at] != witness)
		at++;
	if (at < table.count)
		list_methods(vm, class, table, ret);
	free(table.ids);
	return at < table.count ? class : 0;
}

void pf_vm_list_methods(const struct pf_vm_layout *vm, uintptr_t class, struct pf_vm_methods *ret)
{
	AUTO_PROBE struct pf_vm_probe probe;
	pf_vm_probe_init(&probe);
	struct id_table table = copy_ids(vm, &probe, class);
	list_methods(vm, class, table, ret);
	free(table.ids);
}

struct pf_vm_method pf_vm_find_method(const struct pf_vm_methods *methods, const void *id)
{
	const struct pf_vm_method wanted = { id };
	const struct pf_vm_method *found = methods->len ?
						   bsearch(&wanted, methods->items, methods->len,
							   sizeof(wanted), compare_ids) :
						   NULL;
	return found ? *found : wanted;
}

bool pf_vm_method_is_called(const struct pf_vm_layout *vm, struct pf_vm_method method,
			    const char *name)
{
	const struct pf_vm_field *members = vm->members;
	char text[32];
	size_t len = pf_min(strlen(name), sizeof(text));
	AUTO_PROBE struct pf_vm_probe probe;
	pf_vm_probe_init(&probe);
	uintptr_t constant = method.bytecodes - vm->const_method_size;
	uintptr_t pool =
		pf_vm_peek_field(&probe, constant, members[PF_VM_CONSTANTS]) + vm->pool_size;
	uint64_t index = pf_vm_peek_field(&probe, constant, members[PF_VM_NAME_INDEX]);
	uintptr_t symbol = pf_vm_peek_field(&probe, pool + index * sizeof(void *), pointer);
	return pf_vm_peek(&probe, symbol + members[PF_VM_SYMBOL_BODY].offset, text, len) &&
	       memcmp(text, name, len) == 0;
}

uint32_t pf_vm_thread_id(const struct pf_vm_layout *vm, uintptr_t thread)
{
	if (!pf_vm_has(vm, PF_VM_OS_THREAD))
		return 0;
	AUTO_PROBE struct pf_vm_probe probe;
	pf_vm_probe_init(&probe);
	uintptr_t os_thread = pf_vm_peek_field(&probe, thread, vm->members[PF_VM_OS_THREAD]);
	return pf_vm_peek_field(&probe, os_thread, vm->members[PF_VM_THREAD_ID]);
}
