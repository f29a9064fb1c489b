/* Naming the kernel's addresses from the sources that were chosen for it. */
#include "symbols/demangle.h"
#include "symbols/kernel_state.h"

static const struct pf_excuse unlisted = {
	"no symbol of the recorded boot covers the address",
	"pass a --kallsyms file that was copied right after recording"
};

static bool copy_string(struct pf_arena *arena, const char **text)
{
	return !*text || (*text = pf_arena_copy(arena, *text, strlen(*text)));
}

struct pf_error *pf_kernel_create(struct pf_binary_cache *cache, const struct pf_search *search,
				  const struct pf_kernel_request *request, struct pf_diag *diag,
				  struct pf_kernel **ret)
{
	struct pf_kernel *kernel = calloc(1, sizeof(*kernel));
	if (!kernel)
		return pf_error_nomem();
	*kernel = (struct pf_kernel){ cache, pf_search_complete(search), diag, *request,
				      PTHREAD_MUTEX_INITIALIZER };
	pf_memo_init(&kernel->memo);
	if (!copy_string(&kernel->arena, &kernel->request.os_release) ||
	    !copy_string(&kernel->arena, &kernel->request.hostname) ||
	    !copy_string(&kernel->arena, &kernel->request.anchor) ||
	    !copy_string(&kernel->arena, &kernel->request.folder)) {
		pf_kernel_destroy(kernel);
		return pf_error_nomem();
	}
	*ret = kernel;
	return NULL;
}

void pf_kernel_destroy(struct pf_kernel *kernel)
{
	if (!kernel)
		return;
	for (size_t i = 0; i < PF_LIST_COUNT; i++)
		pf_kallsyms_deinit(&kernel->lists[i].table);
	free(kernel->modules.items);
	pf_intern_deinit(&kernel->module_keys);
	pf_memo_deinit(&kernel->memo);
	pf_arena_deinit(&kernel->arena);
	pthread_mutex_destroy(&kernel->lock);
	free(kernel);
}

void pf_kernel_preload(struct pf_kernel *kernel)
{
	pthread_mutex_lock(&kernel->lock);
	pf_kernel_choose(kernel);
	pthread_mutex_unlock(&kernel->lock);
}

static void lock_and_choose(struct pf_kernel *kernel)
{
	pthread_mutex_lock(&kernel->lock);
	pf_kernel_choose(kernel);
	pf_memo_tell(&kernel->memo, kernel->diag, &kernel->told);
}

struct query {
	struct pf_kernel *kernel;
	uint64_t address;
	pf_frame_fn *emit;
	void *context;
	struct pf_excuse excuse;
};

static void emit_as_kernel(void *context, const struct pf_frame_info *frame)
{
	const struct query *query = context;
	struct pf_frame_info own = *frame;
	own.kind = PF_KIND_KERNEL;
	query->emit(query->context, &own);
}

static bool describe_by_file(struct query *query, struct pf_binary *binary, uint64_t shift)
{
	return pf_binary_describe(binary, query->address - shift, query->kernel->request.details,
				  query->kernel->diag, emit_as_kernel, query);
}

/* @owner is the module that the symbol must belong to, "" for none, or NULL for any. */
static bool describe_by_list(struct query *query, const struct pf_kernel_list *list, uint64_t shift,
			     const char *owner)
{
	const struct pf_range *symbol =
		pf_symbol_find(&list->table.symbols, query->address - shift);
	if (!symbol || (owner && strcmp(owner, pf_kallsyms_owner(symbol)) != 0))
		return false;
	PF_AUTO_BUF struct pf_buf name = { 0 };
	pf_demangle(symbol->item, pf_spelling_of(query->kernel->request.details), &name);
	struct pf_frame_info frame = { .name_len = name.len };
	if (query->kernel->request.details & PF_DETAIL_FULL)
		pf_demangle(symbol->item, PF_SPELL_SIGNATURE, &name);
	pf_frame_set_names(&frame, &name, frame.name_len);
	/* Unless this list is the first source to be asked, another may name the neighbours. */
	if (owner && !query->kernel->vmlinux) {
		frame.extent = (struct pf_extent){ UINT32_MAX, UINT32_MAX };
		pf_ranges_narrow(&list->table.symbols, query->address - shift, &frame.extent);
	}
	if (name.failed)
		pf_diag_nomem(query->kernel->diag);
	else
		emit_as_kernel(query, &frame);
	return !name.failed;
}

static bool describe_in_module(struct query *query, const struct pf_kernel_module *module)
{
	const struct pf_module_source *source = pf_kernel_module_source(query->kernel, module);
	if (!source) {
		pf_diag_nomem(query->kernel->diag);
		return false;
	}
	if (source->list)
		return describe_by_list(query, source->list, source->shift, source->name);
	query->excuse = (struct pf_excuse){ source->file.reason, source->file.remedy };
	return source->file.binary && describe_by_file(query, source->file.binary, source->shift);
}

static bool describe_outside_modules(struct query *query)
{
	struct pf_kernel *kernel = query->kernel;
	if (kernel->vmlinux && describe_by_file(query, kernel->vmlinux, kernel->vmlinux_shift))
		return true;
	if (kernel->list && describe_by_list(query, kernel->list, kernel->list->shift, ""))
		return true;
	/* BPF programs, trampolines, and modules that the recording does not mention. */
	for (enum pf_list_origin origin = 0; origin < PF_LIST_COUNT; origin++) {
		if (origin == PF_LIST_CACHE)
			continue;
		const struct pf_kernel_list *list = pf_kernel_list(kernel, origin, kernel->diag);
		if (list && list->same_boot)
			return describe_by_list(query, list, 0, NULL);
	}
	if (!kernel->vmlinux && !kernel->list)
		query->excuse = kernel->excuse;
	return false;
}

bool pf_kernel_describe(struct pf_kernel *kernel, const struct pf_kernel_module *module,
			uint64_t address, pf_frame_fn *emit, void *context, const char **reason,
			const char **remedy)
{
	struct query query = { kernel, address, emit, context, unlisted };
	lock_and_choose(kernel);
	bool named = module ? describe_in_module(&query, module) : describe_outside_modules(&query);
	pthread_mutex_unlock(&kernel->lock);
	if (!named) {
		*reason = query.excuse.reason;
		*remedy = query.excuse.remedy;
	}
	return named;
}

static const char *source_of(struct pf_kernel *kernel, const struct pf_kernel_module *module)
{
	if (!module && kernel->vmlinux)
		return pf_binary_source(kernel->vmlinux, kernel->diag);
	if (!module)
		return kernel->list ? kernel->list->path : kernel->excuse.reason;
	const struct pf_module_source *source = pf_kernel_module_source(kernel, module);
	if (!source) {
		pf_diag_nomem(kernel->diag);
		return "";
	}
	if (source->file.binary)
		return pf_binary_source(source->file.binary, kernel->diag);
	return source->list ? source->list->path : source->file.reason;
}

const char *pf_kernel_source(struct pf_kernel *kernel, const struct pf_kernel_module *module)
{
	lock_and_choose(kernel);
	const char *source = source_of(kernel, module);
	pthread_mutex_unlock(&kernel->lock);
	return source;
}
