/*
 * Finds HotSpot's own objects behind JNI's handles: the methods of a class, by which interpreted
 * frames are known, and the kernel's id of a thread. A jmethodID is only ever compared, as it has
 * not pointed at its method since JDK 26.
 */
#pragma once

#include "agent/layout.h"
#include "base/array.h"

struct pf_vm_method {
	const void *id; /* Its jmethodID. */
	uintptr_t address, bytecodes, size;
};

/* Ordered by id. free(items) ends it. */
struct pf_vm_methods {
	struct pf_vm_method *items;
	size_t len, cap;
};

/*
 * Lists the methods that have ids in the class behind the local reference @handle, and returns the
 * address of that class. A collector may move the object while it is read: the result is 0 unless
 * the class has the method @witness, and another try after a call into the JVM may then succeed.
 */
uintptr_t pf_vm_find_class(const struct pf_vm_layout *vm, const void *handle, const void *witness,
			   struct pf_vm_methods *ret);
/* The same for a class that was found before, and that some reference keeps loaded. */
void pf_vm_list_methods(const struct pf_vm_layout *vm, uintptr_t class, struct pf_vm_methods *ret);
/* All zero but for the id if there is no such method. */
struct pf_vm_method pf_vm_find_method(const struct pf_vm_methods *methods, const void *id);
/* Whether the JVM's own name of @method starts with @name, which bears out the layout. */
bool pf_vm_method_is_called(const struct pf_vm_layout *vm, struct pf_vm_method method,
			    const char *name);

/* A number that changes when @class is redefined. */
static inline uintptr_t pf_vm_class_version(const struct pf_vm_layout *vm, uintptr_t class)
{
	return pf_vm_get(vm, class, PF_VM_CLASS_METHODS);
}

/* Nothing is redefined until some agent has asked for the right to do it. */
static inline bool pf_vm_may_redefine(const struct pf_vm_layout *vm)
{
	return !pf_vm_has(vm, PF_VM_CAN_REDEFINE) || pf_vm_get(vm, 0, PF_VM_CAN_REDEFINE);
}

/* The tid of the JavaThread at @thread, or 0. If that has just exited, it may be anything. */
uint32_t pf_vm_thread_id(const struct pf_vm_layout *vm, uintptr_t thread);
