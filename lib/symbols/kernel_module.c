/*
 * Names for modules. They load wherever there is room, so a list serves only if it is from the
 * recorded boot or shows the same build of the module. Otherwise the module's own file is read.
 */
#include "symbols/host.h"
#include "symbols/kernel_state.h"

/* "nf_nat" for "/lib/modules/6.1/nf-nat.ko.xz" and for "[nf_nat]". */
static char *module_name(struct pf_arena *arena, const char *path)
{
	const char *base = pf_path_base(path);
	base += *base == '[';
	char *name = pf_arena_copy(arena, base, strcspn(base, ".]"));
	for (char *dash = name; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* Where the list has the module's first code, or 0. */
static uint64_t listed_start(const struct pf_kernel_list *list, const char *name)
{
	const struct pf_ranges *symbols = &list->table.symbols;
	for (size_t i = 0; i < symbols->len; i++)
		if (symbols->items[i].size &&
		    strcmp(pf_kallsyms_owner(&symbols->items[i]), name) == 0)
			return symbols->items[i].start;
	return 0;
}

static struct pf_build_id loaded_id(const char *name, struct pf_diag *diag)
{
	PF_AUTO_FREE char *path = pf_string_format("/sys/module/%s/notes/.note.gnu.build-id", name);
	if (path)
		return pf_host_build_id(path, diag);
	pf_diag_nomem(diag);
	return (struct pf_build_id){ 0 };
}

static bool try_list(struct pf_kernel *kernel, enum pf_list_origin origin,
		     const struct pf_kernel_module *module, struct pf_module_source *source)
{
	const struct pf_kernel_list *list = pf_kernel_list(kernel, origin, kernel->diag);
	uint64_t start = list ? listed_start(list, source->name) : 0;
	if (!start)
		return false;
	source->list = list;
	if (origin == PF_LIST_NAMED || origin == PF_LIST_FOLDER)
		return list->same_boot;
	/* The module may have been loaded again since, even in the same boot. */
	uint64_t page = start & ~(uint64_t)(PF_KERNEL_PAGE - 1);
	struct pf_build_id id = { 0 };
	if (module->build_id.len)
		id = loaded_id(source->name, kernel->diag);
	if (!id.len)
		return page == module->start && list->same_boot;
	source->shift = module->start - page;
	return pf_build_id_equal(&id, &module->build_id) && module->start % PF_KERNEL_PAGE == 0;
}

static void choose(struct pf_kernel *kernel, const struct pf_kernel_module *module,
		   struct pf_module_source *source)
{
	for (enum pf_list_origin origin = 0; origin < PF_LIST_COUNT; origin++) {
		source->shift = 0;
		if (origin != PF_LIST_CACHE && try_list(kernel, origin, module, source))
			return;
	}
	struct pf_binary_request request = { .path = module->path,
					     .build_id = module->build_id,
					     .recorded_until = kernel->request.recorded_until,
					     .folder = kernel->request.folder };
	source->list = NULL;
	source->shift = module->start;
	source->file = pf_binary_find(kernel->cache, &kernel->search, &request, kernel->diag);
	if (!source->file.binary)
		source->file.remedy = "pass a --kallsyms file from the recorded boot, or put the "
				      "module under --symfs";
}

const struct pf_module_source *pf_kernel_module_source(struct pf_kernel *kernel,
						       const struct pf_kernel_module *module)
{
	PF_AUTO_BUF struct pf_buf key = { 0 };
	pf_buf_add(&key, &module->start, sizeof(module->start));
	pf_buf_add(&key, module->build_id.bytes, sizeof(module->build_id.bytes));
	pf_buf_add_string(&key, module->path);
	uint32_t id = key.failed ? 0 : pf_intern_add(&kernel->module_keys, key.data, key.len);
	if (!id || !pf_array_extend(&kernel->modules, (size_t)id + 1))
		return NULL;
	struct pf_module_source *source = &kernel->modules.items[id];
	if (!source->name && (source->name = module_name(&kernel->arena, module->path)))
		choose(kernel, module, source);
	return source->name ? source : NULL;
}
