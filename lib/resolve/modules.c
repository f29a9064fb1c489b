/* What the recording's mappings are of, and where the names for each come from. */
#include "resolve/resolver.h"

#include "jit/jit.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define DELETED " (deleted)"
/* A file's time and the samples' clock are not read at the same instant. */
#define CLOCK_SLACK_NS (PF_NS_PER_S / 100)

static bool is_anonymous(const char *path)
{
	static const char *const starts[] = { "//anon",	 "/dev/zero", "/anon_hugepage", "/SYSV",
					      "/memfd:", "[heap]",    "[stack",		"[anon" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(starts); i++)
		if (pf_string_starts(path, starts[i]))
			return true;
	return !*path;
}

/*
 * With clock data we know when the file was mapped, and any change after that disqualifies it.
 * Otherwise all that is known is when the recording was last written.
 */
static uint64_t trusted_until(const struct pf_resolver *resolver)
{
	uint64_t mapped = pf_header_wall_time(resolver->header, resolver->time);
	return mapped ? mapped + CLOCK_SLACK_NS : resolver->file_time;
}

static struct pf_module *find_module(struct pf_resolver *resolver, enum pf_module_type type,
				     const struct pf_perf_mapping *mapping, uint32_t pid)
{
	bool in_kernel = type != PF_MODULE_FILE && type != PF_MODULE_ANONYMOUS;
	/* 32-bit processes have another vdso under the same name. */
	bool is_vdso32 = strcmp(mapping->path, "[vdso]") == 0 && mapping->start <= UINT32_MAX;
	uint64_t identity[] = { type, in_kernel ? mapping->start : mapping->inode,
				mapping->generation, is_vdso32 };
	PF_AUTO_BUF struct pf_buf key = { 0 };
	pf_buf_add(&key, identity, sizeof(identity));
	pf_buf_add(&key, &mapping->build_id, sizeof(mapping->build_id));
	pf_buf_add_string(&key, mapping->path);
	uint32_t id = key.failed ? 0 : pf_intern_add(&resolver->module_keys, key.data, key.len);
	if (!id || !pf_array_extend(&resolver->modules, (size_t)id + 1))
		return NULL;
	if (resolver->modules.items[id])
		return resolver->modules.items[id];

	bool deleted = pf_string_ends(mapping->path, DELETED);
	struct pf_module *module = pf_arena_alloc(&resolver->arena, sizeof(*module));
	const char *path = pf_arena_copy(&resolver->arena, mapping->path,
					 strlen(mapping->path) - (deleted ? strlen(DELETED) : 0));
	if (!module || !path)
		return NULL;
	/* Whatever now has the name of a deleted file is another file. */
	*module = (struct pf_module){ type,
				      *path ? path : "//anon",
				      mapping->build_id,
				      mapping->start,
				      deleted ? 1 : trusted_until(resolver),
				      pid };
	/* What perf reads from /proc has no time, and may number the same file otherwise. */
	module->by_inode = mapping->inode && resolver->time;
	return resolver->modules.items[id] = module;
}

struct pf_error *pf_modules_init(struct pf_resolver *resolver)
{
	struct pf_perf_mapping kernel = { .path = KERNEL_NAME };
	resolver->kernel.pid = PF_NO_ID;
	resolver->kernel.tag = pf_tasks_new_tag(&resolver->tasks);
	resolver->kernel_module = find_module(resolver, PF_MODULE_KERNEL, &kernel, PF_NO_ID);
	return resolver->kernel_module ? NULL : pf_error_nomem();
}

void pf_modules_deinit(struct pf_resolver *resolver)
{
	pf_kernel_destroy(resolver->kernel_names);
	free(resolver->kernel.history.items);
	for (size_t i = 0; i < resolver->modules.len; i++)
		if (resolver->modules.items[i])
			pf_map_deinit(&resolver->modules.items[i]->sites);
	free(resolver->modules.items);
	pf_intern_deinit(&resolver->module_keys);
	pf_intern_deinit(&resolver->named_paths);
}

static struct pf_error *add_mapping(struct pf_resolver *resolver, struct pf_process *process,
				    enum pf_module_type type,
				    const struct pf_perf_mapping *recorded)
{
	struct pf_mapping mapping = { recorded->start,
				      recorded->start +
					      pf_min(recorded->len, UINT64_MAX - recorded->start),
				      type == PF_MODULE_FILE ? recorded->offset : recorded->start };
	if (!recorded->removed) {
		mapping.module = find_module(resolver, type, recorded, process->pid);
		if (!mapping.module || !pf_tasks_list(&resolver->tasks, process, &mapping))
			return pf_error_nomem();
	}
	bool changed;
	PF_TRY(pf_space_map(&resolver->tasks.spaces, &process->space, mapping, &changed));
	/* Kernel addresses are cached even outside its mappings. */
	if (changed || process == &resolver->kernel)
		process->tag = pf_tasks_new_tag(&resolver->tasks);
	return NULL;
}

/* The kernel's own start and length are often nonsense, so it gets all that no driver has. */
static struct pf_error *map_kernel(struct pf_resolver *resolver,
				   const struct pf_perf_mapping *mapping)
{
	if (!pf_string_starts(mapping->path, KERNEL_NAME))
		return add_mapping(resolver, &resolver->kernel, PF_MODULE_DRIVER, mapping);
	const char *anchor = mapping->path + strlen(KERNEL_NAME);
	struct pf_kernel_request *request = &resolver->kernel_request;
	request->anchor = strcmp(anchor, "_stext") == 0 ? "_stext" : "_text";
	request->anchor_address = mapping->offset;
	request->end = mapping->start + mapping->len;
	request->build_id = mapping->build_id;
	return NULL;
}

struct pf_error *pf_resolver_map(struct pf_resolver *resolver, const struct pf_record *record)
{
	const struct pf_perf_mapping *mapping = &record->mapping;
	enum pf_mode mode = record->misc & PF_MISC_MODE;
	if (record->type == PF_RECORD_KSYMBOL)
		return add_mapping(resolver, &resolver->kernel, PF_MODULE_SYMBOL, mapping);
	if (mode == PF_MODE_GUEST_KERNEL || mode == PF_MODE_GUEST_USER ||
	    (record->misc & PF_MISC_MMAP_DATA))
		return NULL;
	if (mode == PF_MODE_KERNEL || record->pid == PF_NO_ID)
		return map_kernel(resolver, mapping);
	struct pf_thread *thread = pf_tasks_thread(&resolver->tasks, record->pid, record->tid);
	if (!thread)
		return pf_error_nomem();
	if (pf_jit_is_announcement(mapping->path) && pf_resolver_jit(resolver, thread->process))
		pf_jit_announce(thread->process->jit, mapping->path, record->time);
	return add_mapping(resolver, thread->process,
			   is_anonymous(mapping->path) ? PF_MODULE_ANONYMOUS : PF_MODULE_FILE,
			   mapping);
}

/* The table of build ids knows only the last file that had a name, so it vouches for them all. */
static void check_replaced(struct pf_resolver *resolver, const struct pf_module *module)
{
	struct pf_intern *paths = &resolver->named_paths;
	if (!module->match.binary || !module->by_inode || resolver->told_replaced)
		return;
	if (!pf_intern_find(paths, module->path, strlen(module->path))) {
		if (!pf_intern_add_string(paths, module->path))
			pf_diag_nomem(resolver->diag);
		return;
	}
	resolver->told_replaced = true;
	pf_diag_warn(resolver->diag,
		     "several files were mapped as %s, and all are named from one; if they differ, "
		     "some names are wrong: record with --buildid-mmap",
		     module->path);
}

struct pf_binary_match pf_resolver_binary(struct pf_resolver *resolver, struct pf_module *module)
{
	if (module->searched)
		return module->match;
	module->searched = true;
	bool is_32_bit = module->start <= UINT32_MAX;
	if (is_32_bit && strcmp(module->path, "[vdso]") == 0)
		module->build_id = pf_header_build_id(resolver->header, "[vdso32]");
	if (!module->build_id.len)
		module->build_id = pf_header_build_id(resolver->header, module->path);
	if (module->type != PF_MODULE_FILE)
		return module->match;
	struct pf_binary_request request = {
		.path = module->path,
		.build_id = module->build_id,
		.recorded_until = module->recorded_until,
		.pid = module->pid,
		.folder = resolver->where->folder,
		.os_release = resolver->header->os_release,
		.is_32_bit = is_32_bit,
	};
	module->match = pf_binary_find(resolver->where->binaries, &resolver->search, &request,
				       resolver->diag);
	check_replaced(resolver, module);
	return module->match;
}

struct pf_kernel *pf_resolver_kernel(struct pf_resolver *resolver)
{
	if (resolver->kernel_names)
		return resolver->kernel_names;
	struct pf_kernel_request *request = &resolver->kernel_request;
	if (!request->build_id.len)
		request->build_id = resolver->header->kernel_build_id;
	request->os_release = resolver->header->os_release;
	request->hostname = resolver->header->hostname;
	request->recorded_until = trusted_until(resolver);
	request->folder = resolver->where->folder;
	request->kallsyms = resolver->opts->kallsyms;
	request->vmlinux = resolver->opts->vmlinux;
	request->details = resolver->details;
	struct pf_error *err = pf_kernel_create(resolver->where->binaries, &resolver->search,
						request, resolver->diag, &resolver->kernel_names);
	if (err)
		pf_diag_damage(resolver->diag, err);
	return resolver->kernel_names;
}

struct pf_jit *pf_resolver_jit(struct pf_resolver *resolver, struct pf_process *process)
{
	if (process->jit)
		return process->jit;
	const struct pf_header *header = resolver->header;
	const struct pf_attr *attr = pf_header_attr(header, 0);
	struct pf_jit_request request = {
		.pid = process->pid,
		.folder = resolver->where->folder,
		.alive_from = process->started ? pf_header_wall_time(header, process->started) : 0,
		.recorded_until = resolver->file_time,
		.monotonic =
			pf_attr_flag(attr, PF_ATTR_USE_CLOCKID) && attr->clockid == CLOCK_MONOTONIC,
		.frame_pointers = attr->sample_type & PF_FIELD_STACK_USER ?
					  resolver->opts->unwind == PF_UNWIND_FP :
					  attr->sample_type & PF_FIELD_CALLCHAIN &&
						  !(attr->branch_type & PF_BRANCH_CALL_STACK),
		.live = header->is_pipe && !resolver->file_time,
		.strict = resolver->opts->flags & PF_READ_STRICT,
		.map_dir = resolver->opts->map_dir,
		.details = resolver->details,
	};
	struct pf_error *err = pf_jit_create(&request, resolver->diag, &process->jit);
	if (err)
		pf_diag_damage(resolver->diag, err);
	return process->jit;
}
