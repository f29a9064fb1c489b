/* Finding a module's file, loading its symbols and naming its sites. */
#include "resolve/module_names.h"

#include "folder/folder.h"
#include "jit/code_name.h"

#define NO_MAPPING_REASON "the address is outside every recorded mapping"

static void load_kernel(void *context, unsigned int thread)
{
	struct pf_kernel_names *names = context;
	uint64_t start = pf_clock_now();
	(void)thread;
	pf_kernel_preload(names->kernel);
	names->load_ns = pf_clock_now() - start;
}

struct pf_error *pf_kernel_names_init(struct pf_kernel_names *names,
				      const struct pf_resolve_context *context,
				      const struct pf_intake *intake)
{
	const struct pf_header *header = context->header;
	const struct pf_kernel_image *image = &intake->kernel;
	struct pf_kernel_request request = {
		.build_id = image->build_id.len ? image->build_id : header->kernel_build_id,
		.os_release = header->os_release,
		.hostname = header->hostname,
		.anchor = image->anchor,
		.anchor_address = image->anchor_address,
		.recorded_until = pf_intake_trusted_until(intake),
		.folder = context->where->folder,
		.end = image->end,
		.is_foreign = intake->notes.is_foreign,
		.kallsyms = context->opts->kallsyms,
		.vmlinux = context->opts->vmlinux,
		.details = context->details,
	};
	*names = (struct pf_kernel_names){ context, .load = { load_kernel, names, PF_RANK_LOAD } };
	names->image = *image;
	names->image.build_id = request.build_id;
	return pf_kernel_create(context->where->binaries, &context->search, &request, context->diag,
				&names->kernel);
}

static bool is_32_bit(const struct pf_module *module)
{
	return module->start <= UINT32_MAX;
}

static struct pf_build_id build_id_of(const struct pf_module_names *names)
{
	const struct pf_header *header = names->context->header;
	const struct pf_module *module = names->module;
	struct pf_build_id id = module->build_id;
	if (is_32_bit(module) && strcmp(module->path, "[vdso]") == 0)
		id = pf_header_build_id(header, "[vdso32]");
	return id.len ? id : pf_header_build_id(header, module->path);
}

static struct pf_binary_match find_binary(const struct pf_module_names *names)
{
	const struct pf_resolve_context *context = names->context;
	const struct pf_module *module = names->module;
	struct pf_binary_request request = {
		.path = module->path,
		.build_id = build_id_of(names),
		.recorded_until = module->recorded_until,
		.pid = module->pid,
		.folder = context->where->folder,
		.os_release = context->header->os_release,
		.is_32_bit = is_32_bit(module),
		.hostname = context->header->hostname,
		.inode = { module->device, module->inode, module->generation },
		.mapped_at = module->time,
		.is_id_by_path = !module->build_id.len,
	};
	return pf_binary_find(context->where->binaries, &context->search, &request, context->diag);
}

struct pf_binary_match pf_module_names_binary(struct pf_module_names *names)
{
	if (!names->is_searched) {
		pthread_mutex_lock(&names->naming);
		if (!names->is_searched) {
			names->match = find_binary(names);
			names->is_go = names->match.binary && pf_binary_is_go(names->match.binary);
		}
		names->is_searched = true;
		pthread_mutex_unlock(&names->naming);
	}
	return names->match;
}

struct pf_binary *pf_site_locate(const struct pf_site *site, uint64_t *address)
{
	struct pf_binary *binary = site->module && site->module->type == PF_MODULE_FILE ?
					   pf_module_names_binary(site->module->names).binary :
					   NULL;
	*address = site->key;
	return binary && pf_binary_address(binary, site->key, address) ? binary : NULL;
}

static void load_file(void *context, unsigned int thread)
{
	struct pf_module_names *names = context;
	uint64_t start = pf_clock_now();
	struct pf_binary *binary = pf_module_names_binary(names).binary;
	(void)thread;
	if (binary)
		pf_binary_preload(binary, names->context->details, names->context->diag);
	names->load_ns = pf_clock_now() - start;
}

struct pf_module_names *pf_module_names_create(const struct pf_resolve_context *context,
					       struct pf_kernel_names *kernel,
					       const struct pf_module *module, uint32_t tag)
{
	bool is_file = module && module->type == PF_MODULE_FILE;
	struct pf_module_names *names = malloc(sizeof(*names));
	if (names)
		*names = (struct pf_module_names){
			.tag = tag,
			.module = module,
			.context = context,
			.kernel = kernel,
			.adding = PTHREAD_MUTEX_INITIALIZER,
			.naming = PTHREAD_MUTEX_INITIALIZER,
			.is_searched = !is_file,
			.load = { load_file, names, PF_RANK_LOAD },
		};
	if (names && is_file)
		names->is_unidentified = module->path[0] == '/' && !build_id_of(names).len;
	return names;
}

void pf_module_names_destroy(struct pf_module_names *names)
{
	if (!names)
		return;
	pf_site_table_deinit(&names->sites);
	pf_arena_deinit(&names->frames);
	pf_extents_deinit(&names->extents);
	pthread_mutex_destroy(&names->adding);
	pthread_mutex_destroy(&names->naming);
	free(names);
}

struct pf_site *pf_module_names_add(struct pf_module_names *names, uint64_t key)
{
	pthread_mutex_lock(&names->adding);
	struct pf_site *site = pf_site_table_find(&names->sites, key);
	if (!site && (site = pf_arena_alloc(&names->sites.arena, sizeof(*site)))) {
		*site = (struct pf_site){ key, .module = names->module };
		if (!pf_site_table_add(&names->sites, site))
			site = NULL;
	}
	pthread_mutex_unlock(&names->adding);
	return site;
}

struct pf_job *pf_module_names_await(struct pf_module_names *names)
{
	const struct pf_module *module = names->module;
	if (!module || module->type == PF_MODULE_SYMBOL)
		return NULL;
	struct pf_job *load = module->type == PF_MODULE_FILE ? &names->load : &names->kernel->load;
	pf_pool_submit_once(names->context->pool, load);
	return pf_job_is_done(load) ? NULL : load;
}

/* The symbols in the files of "perf inject --jit" are a JIT compiler's names. */
static void add_jitted(void *context, const struct pf_frame_info *frame)
{
	struct pf_code_namer *namer = context;
	struct pf_draft *draft = namer->context;
	draft->failed |= !pf_code_namer_emit(namer, frame->name, frame->name_len);
}

/* With --addrs an unnamed function is shown by its start, as addr2line wants it. */
static void describe_file(const struct pf_module_names *names, const struct pf_site *site,
			  struct pf_draft *draft)
{
	const struct pf_resolve_context *context = names->context;
	PF_CLEANUP(pf_code_namer_deinit)
	struct pf_code_namer namer = { pf_draft_add, draft, "[jitted]", context->details };
	bool is_jitted = pf_code_name_is_module(names->module->path);
	uint64_t address;
	struct pf_binary *binary = pf_site_locate(site, &address);
	if (binary && pf_binary_describe(binary, address, context->details, context->diag,
					 is_jitted ? add_jitted : pf_draft_add,
					 is_jitted ? (void *)&namer : draft))
		return;
	if (binary && (context->opts->flags & PF_READ_ADDRS || context->details & PF_DETAIL_FULL))
		address = pf_binary_unnamed_start(binary, address, context->diag);
	else if (binary)
		draft->extent =
			pf_binary_unnamed_extent(binary, address, context->details, context->diag);
	else if (!names->match.binary && !(context->opts->flags & PF_READ_ADDRS))
		draft->extent = (struct pf_extent){ UINT32_MAX, UINT32_MAX };
	pf_draft_unnamed(draft, address, names->match.reason, names->match.remedy);
}

static void place_in_file(const struct pf_module_names *names, const struct pf_site *site,
			  struct pf_draft *draft)
{
	uint64_t address;
	const struct pf_binary *binary = pf_site_locate(site, &address);
	/* Memory that a JIT compiler has named lies in no binary. */
	if (pf_code_name_is_module(names->module->path) || (!binary && !draft->unnamed))
		return;
	pf_draft_place(draft, binary ? pf_binary_build_id(binary) : build_id_of(names), address,
		       PF_FRAME_OFFSET | (binary ? 0 : PF_FRAME_IN_FILE));
}

/* The offset of a stray address, whose value can be guessed, would tell where the kernel lies. */
static void place_in_kernel(const struct pf_module_names *names, uint64_t address,
			    struct pf_draft *draft)
{
	const struct pf_kernel_image *image = &names->kernel->image;
	if (draft->unnamed)
		return;
	if (names->module->type == PF_MODULE_DRIVER)
		pf_draft_place(draft, build_id_of(names), address - names->module->start,
			       PF_FRAME_OFFSET);
	else if (names->module->type == PF_MODULE_KERNEL)
		pf_draft_place(draft, image->build_id, address - image->anchor_address,
			       image->anchor_address && address >= image->anchor_address &&
					       address < image->end &&
					       address - image->anchor_address <= INT32_MAX ?
				       PF_FRAME_OFFSET :
				       0);
}

/* Fills @room if the module is a driver, and returns it; else NULL. */
static const struct pf_kernel_module *as_driver(const struct pf_module_names *names,
						struct pf_kernel_module *room)
{
	const struct pf_module *module = names->module;
	if (module->type != PF_MODULE_DRIVER)
		return NULL;
	*room = (struct pf_kernel_module){ module->path, build_id_of(names), module->start };
	return room;
}

static void describe_kernel(const struct pf_module_names *names, uint64_t address,
			    struct pf_draft *draft)
{
	const char *path = names->module->path, *reason = NULL, *remedy = NULL;
	struct pf_kernel_module driver;
	if (names->module->type == PF_MODULE_SYMBOL)
		pf_draft_add(draft, &(struct pf_frame_info){ path, strlen(path), PF_KERNEL_NAME,
							     .kind = PF_KIND_KERNEL });
	else if (!pf_kernel_describe(names->kernel->kernel, as_driver(names, &driver), address,
				     pf_draft_add, draft, &reason, &remedy))
		pf_draft_unnamed(draft, address, reason, remedy);
}

/* Names the new @site as a committed site of its extent is named. False if none is known. */
static bool name_as_neighbour(const struct pf_module_names *names, struct pf_site *site)
{
	const struct pf_site *named = pf_extents_find(&names->extents, site->key);
	if (!named || pf_site_state(named) != PF_SITE_COMMITTED)
		return false;
	site->unnamed = named->unnamed;
	site->depth = named->depth;
	if (site->depth == 1)
		site->frame = named->frame;
	else
		site->frames = named->frames;
	atomic_store_explicit(&site->state, PF_SITE_COMMITTED, memory_order_release);
	return true;
}

bool pf_module_names_describe(struct pf_module_names *names, struct pf_site *site,
			      struct pf_draft *draft, bool may_wait)
{
	if ((may_wait ? pthread_mutex_lock : pthread_mutex_trylock)(&names->naming) != 0)
		return false;
	if (pf_site_state(site) == PF_SITE_NEW && !name_as_neighbour(names, site)) {
		pf_draft_begin(draft, names->module);
		if (!names->module)
			pf_draft_unnamed(
				draft, site->key, NO_MAPPING_REASON,
				pf_remedy_text(PF_REMEDY_LOSE_NO_MAPPINGS, names->context->maker));
		else if (names->module->type == PF_MODULE_FILE)
			describe_file(names, site, draft);
		else
			describe_kernel(names, site->key, draft);
		if (names->module && (names->context->details & PF_DETAIL_FULL)) {
			if (names->module->type == PF_MODULE_FILE)
				place_in_file(names, site, draft);
			else
				place_in_kernel(names, site->key, draft);
		}
		pf_draft_publish(draft, site, &names->frames);
		/* At full detail a frame has its own offset. */
		if (!(names->context->details & PF_DETAIL_FULL))
			pf_extents_add(&names->extents, site, draft->extent);
	}
	pthread_mutex_unlock(&names->naming);
	return true;
}

const char *pf_module_names_kernel_source(const struct pf_module_names *names)
{
	struct pf_kernel_module driver;
	return pf_kernel_source(names->kernel->kernel, as_driver(names, &driver));
}

/* The table of build ids knows only the last file that had a name, so it vouches for them all. */
void pf_module_names_check(const struct pf_modules *modules, struct pf_diag *diag)
{
	PF_CLEANUP(pf_intern_deinit) struct pf_intern paths = { 0 };
	for (size_t i = 0; i < modules->all.len; i++) {
		const struct pf_module *module = modules->all.items[i];
		/*
		 * What perf reads from /proc has no time, and may number the same file otherwise.
		 */
		if (!module->names || !module->names->match.binary || !module->inode ||
		    !module->time)
			continue;
		if (pf_intern_find(&paths, module->path, strlen(module->path))) {
			/* flamegraph-record keeps a copy of each. */
			const char *folder = module->names->context->where->folder;
			if (folder && pf_folder_holds(folder, PF_FOLDER_MANIFEST))
				return;
			pf_diag_warn(diag,
				     "several files were mapped as %s, and all are named from one; "
				     "if they differ, some names are wrong: record with "
				     "--buildid-mmap",
				     module->path);
			return;
		}
		if (!pf_intern_add_string(&paths, module->path))
			pf_diag_nomem(diag);
	}
}
