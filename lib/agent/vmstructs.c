/* Looks up fields, sizes and constants in HotSpot's exported tables, and reads its memory. */
#include "agent/vmstructs.h"

#include "base/cursor.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>

/* Every export is a pointer or a 64-bit number. */
bool pf_vm_tables_init(struct pf_vm_tables *tables, void *libjvm)
{
	const struct {
		const char *symbol;
		void *value;
		size_t size;
	} imports[] = {
#define IMPORT(symbol, member) { "gHotSpotVM" symbol, &tables->member, sizeof(tables->member) }
		IMPORT("Structs", fields.entries),
		IMPORT("StructEntryArrayStride", fields.stride),
		IMPORT("StructEntryTypeNameOffset", field_owner),
		IMPORT("StructEntryFieldNameOffset", field_name),
		IMPORT("StructEntryTypeStringOffset", field_type),
		IMPORT("StructEntryIsStaticOffset", field_is_static),
		IMPORT("StructEntryOffsetOffset", field_offset),
		IMPORT("StructEntryAddressOffset", field_address),
		IMPORT("Types", types.entries),
		IMPORT("TypeEntryArrayStride", types.stride),
		IMPORT("TypeEntryTypeNameOffset", type_name),
		IMPORT("TypeEntrySizeOffset", type_size),
		IMPORT("IntConstants", constants.entries),
		IMPORT("IntConstantEntryArrayStride", constants.stride),
		IMPORT("IntConstantEntryNameOffset", constant_name),
		IMPORT("IntConstantEntryValueOffset", constant_value),
#undef IMPORT
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(imports); i++) {
		const void *exported = dlsym(libjvm, imports[i].symbol);
		if (!exported)
			return false;
		memcpy(imports[i].value, exported, imports[i].size);
	}
	return tables->fields.entries && tables->types.entries && tables->constants.entries;
}

static const char *text_at(const char *entry, uint64_t column)
{
	return *(const char *const *)(entry + column);
}

/* The first entry from @entry on whose @column is @text. A table ends with an entry without one. */
static const char *find_entry(const struct pf_vm_table *table, const char *entry, uint64_t column,
			      const char *text)
{
	for (; text_at(entry, column); entry += table->stride)
		if (strcmp(text_at(entry, column), text) == 0)
			return entry;
	return NULL;
}

size_t pf_vm_find_size(const struct pf_vm_tables *tables, const char *type)
{
	const struct pf_vm_table *types = &tables->types;
	const char *entry = find_entry(types, types->entries, tables->type_name, type);
	return entry ? pf_load_u64(entry + tables->type_size, false) : 0;
}

bool pf_vm_find_constant(const struct pf_vm_tables *tables, const char *name, int32_t *ret)
{
	const struct pf_vm_table *constants = &tables->constants;
	const char *entry = find_entry(constants, constants->entries, tables->constant_name, name);
	if (entry)
		*ret = (int32_t)pf_load_u32(entry + tables->constant_value, false);
	return entry;
}

/* The tables leave out most pointer types. */
static size_t size_of(const struct pf_vm_tables *tables, const char *type)
{
	if (!type || pf_string_ends(type, "*"))
		return sizeof(void *);
	return pf_vm_find_size(tables, type);
}

struct pf_vm_field pf_vm_find_field(const struct pf_vm_tables *tables, const char *owner,
				    const char *name)
{
	const struct pf_vm_table *fields = &tables->fields;
	for (const char *entry = fields->entries;
	     (entry = find_entry(fields, entry, tables->field_owner, owner));
	     entry += fields->stride) {
		const char *field = text_at(entry, tables->field_name);
		if (!field || strcmp(field, name) != 0)
			continue;
		bool is_static = pf_load_u32(entry + tables->field_is_static, false);
		return (struct pf_vm_field){
			.offset = is_static ? (uintptr_t)text_at(entry, tables->field_address) :
					      pf_load_u64(entry + tables->field_offset, false),
			.size = size_of(tables, text_at(entry, tables->field_type)),
		};
	}
	return (struct pf_vm_field){ 0 };
}

uint64_t pf_vm_read(uintptr_t object, struct pf_vm_field field)
{
	const uint8_t *at = (const uint8_t *)(object + field.offset);
	switch (field.size) {
	case sizeof(uint8_t):
		return *at;
	case sizeof(uint16_t):
		return pf_load_u16(at, false);
	case sizeof(uint32_t):
		return pf_load_u32(at, false);
	case sizeof(uint64_t):
		return pf_load_u64(at, false);
	default:
		return 0;
	}
}

/* A pipe, unlike process_vm_readv, is allowed in every sandbox. */
void pf_vm_probe_init(struct pf_vm_probe *probe)
{
	if (pipe2(probe->pipe, O_CLOEXEC | O_NONBLOCK) != 0)
		probe->pipe[0] = probe->pipe[1] = -1;
}

void pf_vm_probe_deinit(struct pf_vm_probe *probe)
{
	pf_fd_cleanup(&probe->pipe[0]);
	pf_fd_cleanup(&probe->pipe[1]);
}

bool pf_vm_peek(const struct pf_vm_probe *probe, uintptr_t address, void *bytes, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t put = write(probe->pipe[1], (const char *)address + done,
				    pf_min(len - done, PIPE_BUF));
		if (put <= 0 || read(probe->pipe[0], (char *)bytes + done, put) != put)
			return false;
		done += put;
	}
	return true;
}

uint64_t pf_vm_peek_field(const struct pf_vm_probe *probe, uintptr_t object,
			  struct pf_vm_field field)
{
	uint64_t copy;
	if (field.size > sizeof(copy) ||
	    !pf_vm_peek(probe, object + field.offset, &copy, field.size))
		return 0;
	return pf_vm_read((uintptr_t)&copy, (struct pf_vm_field){ .size = field.size });
}
