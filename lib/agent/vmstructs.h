/*
 * HotSpot describes its own C++ types in tables that it exports for debuggers: gHotSpotVMStructs,
 * gHotSpotVMTypes and gHotSpotVMIntConstants. This looks things up in them by name.
 */
#pragma once

#include "base/util.h"

struct pf_vm_table {
	const char *entries;
	uint64_t stride;
};

struct pf_vm_tables {
	struct pf_vm_table fields, types, constants;
	/* Where the columns are within an entry. */
	uint64_t field_owner, field_name, field_type, field_is_static, field_offset, field_address;
	uint64_t type_name, type_size;
	uint64_t constant_name, constant_value;
};

struct pf_vm_field {
	uintptr_t offset; /* Within its object; for a static field, its address. */
	size_t size;	  /* 0 if the JVM has no such field. */
};

/* @libjvm is from dlopen(). False if it exports no such tables. */
bool pf_vm_tables_init(struct pf_vm_tables *tables, void *libjvm);
struct pf_vm_field pf_vm_find_field(const struct pf_vm_tables *tables, const char *owner,
				    const char *name);
/* 0 if there is no such type. */
size_t pf_vm_find_size(const struct pf_vm_tables *tables, const char *type);
bool pf_vm_find_constant(const struct pf_vm_tables *tables, const char *name, int32_t *ret);

/* An integer or pointer field of @object, which is 0 for a static one. Absent fields read as 0. */
uint64_t pf_vm_read(uintptr_t object, struct pf_vm_field field);

/* Reads memory that may not be mapped. The kernel does the reading, so a fault is only an error. */
struct pf_vm_probe {
	int pipe[2];
};

void pf_vm_probe_init(struct pf_vm_probe *probe);
void pf_vm_probe_deinit(struct pf_vm_probe *probe);
/* False where a plain read would fault. */
bool pf_vm_peek(const struct pf_vm_probe *probe, uintptr_t address, void *bytes, size_t len);
/* pf_vm_read() for such memory. It gives 0 for a fault. */
uint64_t pf_vm_peek_field(const struct pf_vm_probe *probe, uintptr_t object,
			  struct pf_vm_field field);
