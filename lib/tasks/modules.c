/* Telling modules apart. */
#include "tasks/modules.h"

#define DELETED " (deleted)"

void pf_modules_deinit(struct pf_modules *modules)
{
	free(modules->all.items);
	pf_intern_deinit(&modules->keys);
	pf_buf_deinit(&modules->key);
	pf_arena_deinit(&modules->arena);
}

enum pf_module_type pf_module_type_of(const char *path)
{
	static const char *const starts[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
					      "[heap]", "[stack",    "[anon" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(starts); i++)
		if (pf_string_starts(path, starts[i]))
			return PF_MODULE_ANONYMOUS;
	return *path ? PF_MODULE_FILE : PF_MODULE_ANONYMOUS;
}

/* Counts from 1; 0 without memory. */
static uint32_t identify(struct pf_modules *modules, enum pf_module_type type,
			 const struct pf_perf_mapping *mapping)
{
	bool in_kernel = type != PF_MODULE_FILE && type != PF_MODULE_ANONYMOUS;
	/* 32-bit processes have another vdso under the same name. */
	bool is_vdso32 = strcmp(mapping->path, "[vdso]") == 0 && mapping->start <= UINT32_MAX;
	uint64_t identity[] = { type, mapping->device, in_kernel ? mapping->start : mapping->inode,
				mapping->generation, is_vdso32 };
	struct pf_buf *key = &modules->key;
	pf_buf_truncate(key, 0);
	pf_buf_add(key, identity, sizeof(identity));
	pf_buf_add(key, &mapping->build_id, sizeof(mapping->build_id));
	pf_buf_add_string(key, mapping->path);
	return key->failed ? 0 : pf_intern_add(&modules->keys, key->data, key->len);
}

struct pf_module *pf_modules_find(struct pf_modules *modules, enum pf_module_type type,
				  const struct pf_record *record, uint64_t trusted_until)
{
	const struct pf_perf_mapping *mapping = &record->mapping;
	uint32_t id = identify(modules, type, mapping);
	if (id <= modules->all.len)
		return id ? modules->all.items[id - 1] : NULL;
	bool deleted = pf_string_ends(mapping->path, DELETED);
	struct pf_module *module = pf_arena_alloc(&modules->arena, sizeof(*module));
	const char *path = pf_arena_copy(&modules->arena, mapping->path,
					 strlen(mapping->path) - (deleted ? strlen(DELETED) : 0));
	if (!module || !path || !pf_array_push(&modules->all, module))
		return NULL;
	*module = (struct pf_module){
		.type = type,
		.path = *path ? path : "//anon",
		.build_id = mapping->build_id,
		.device = mapping->device,
		.inode = mapping->inode,
		.generation = mapping->generation,
		.start = mapping->start,
		.time = record->time,
		.pid = record->pid,
		.is_deleted = deleted,
		/* Whatever now has the name of a deleted file is another file. */
		.recorded_until = deleted ? 1 : trusted_until,
		.runtime = type == PF_MODULE_FILE ? pf_runtime_of_module(path) : NULL,
	};
	return module;
}

struct pf_module *pf_modules_find_moved(struct pf_modules *modules, const struct pf_module *memory,
					struct pf_moved_text moved)
{
	const uint64_t identity[] = { (uintptr_t)moved.file, moved.bias, (uintptr_t)memory };
	uint32_t id = pf_intern_add(&modules->keys, identity, sizeof(identity));
	if (id <= modules->all.len)
		return id ? modules->all.items[id - 1] : NULL;
	struct pf_module *module = pf_arena_alloc(&modules->arena, sizeof(*module));
	if (!module || !pf_array_push(&modules->all, module))
		return NULL;
	*module = (struct pf_module){ PF_MODULE_ANONYMOUS, memory->path, .moved = moved };
	return module;
}
