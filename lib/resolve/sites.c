/*
 * Naming each address once. A direct-mapped cache by process and address stands in front of each
 * module's table by file offset, which all the processes that map the module share.
 */
#include "resolve/resolver.h"

#include "jit/code_name.h"
#include "jit/jit.h"

#define NO_MAPPING_REASON "the address is outside every recorded mapping"
#define NO_MAPPING_REMEDY                                                                       \
	"its mapping may have been lost or overwritten (record with a larger -m), or be in an " \
	"earlier "                                                                              \
	"piece of --switch-output"

/* Gathers the frames that a source of names emits. */
struct description {
	struct pf_resolver *resolver;
	const char *module;
	bool generated; /* The symbols are JIT names, as in the files of "perf inject --jit". */
};

static void add_frame_id(struct pf_resolver *resolver, uint32_t frame)
{
	if (!pf_array_push(&resolver->described, frame))
		pf_diag_nomem(resolver->diag);
}

static void add_frame(void *context, const struct pf_frame_info *info)
{
	struct description *description = context;
	struct pf_resolver *resolver = description->resolver;
	if (description->generated) {
		struct description inner = { resolver };
		PF_CLEANUP(pf_code_namer_deinit)
		struct pf_code_namer namer = { add_frame, &inner, "[jitted]", resolver->details };
		if (!pf_code_namer_emit(&namer, info->name, info->name_len))
			pf_diag_nomem(resolver->diag);
		return;
	}
	struct pf_frame_info frame = *info;
	if (!frame.module)
		frame.module = description->module;
	add_frame_id(resolver, pf_profile_intern_frame(resolver->profile, &frame));
}

/* Stands in for the frames of an address without a name. */
static void add_unnamed(struct pf_resolver *resolver, struct pf_site *site, uint64_t address,
			const char *reason, const char *remedy)
{
	const struct pf_module *module = site->module;
	const char *path = module ? module->path : NULL;
	bool in_kernel =
		module && module->type != PF_MODULE_FILE && module->type != PF_MODULE_ANONYMOUS;
	resolver->described.len = 0;
	add_frame_id(resolver,
		     pf_profile_intern_unnamed(
			     resolver->profile, path, in_kernel ? PF_KIND_KERNEL : PF_KIND_UNKNOWN,
			     resolver->opts->flags & PF_READ_ADDRS ? &address : NULL));
	site->unnamed = pf_resolver_cause(resolver, PF_FLAW_UNNAMED, path,
					  reason ? reason : "no symbol covers the address",
					  remedy ? remedy : "");
}

/* Completes @site with the frames that were described, and remembers it in @table. */
static struct pf_site *keep_site(struct pf_resolver *resolver, const struct pf_site *site,
				 struct pf_arena *arena, struct pf_map *table, uint64_t key)
{
	size_t depth = resolver->described.len;
	struct pf_site *kept =
		depth ? pf_arena_alloc(arena, sizeof(*site) + depth * sizeof(uint32_t)) : NULL;
	if (!kept || (table && !pf_map_set_pointer(table, key, kept))) {
		pf_diag_nomem(resolver->diag);
		return resolver->nowhere;
	}
	*kept = *site;
	kept->depth = depth;
	for (size_t i = 0; i < depth; i++)
		kept->frames[i] = resolver->described.items[depth - 1 - i];
	return kept;
}

struct pf_error *pf_sites_init(struct pf_resolver *resolver)
{
	struct pf_site site = { .until = UINT64_MAX };
	resolver->cache = calloc((size_t)1 << PF_CACHE_BITS, sizeof(*resolver->cache));
	resolver->callers = calloc((size_t)1 << PF_CALLER_BITS, sizeof(*resolver->callers));
	add_unnamed(resolver, &site, 0, NO_MAPPING_REASON, NO_MAPPING_REMEDY);
	resolver->nowhere = keep_site(resolver, &site, &resolver->arena, NULL, 0);
	return resolver->cache && resolver->callers && resolver->nowhere ? NULL : pf_error_nomem();
}

static struct pf_site *stray_site(struct pf_resolver *resolver, uint64_t address)
{
	if (!(resolver->opts->flags & PF_READ_ADDRS))
		return resolver->nowhere;
	struct pf_site site = { .until = UINT64_MAX },
		       *known = pf_map_get_pointer(&resolver->strays, address);
	if (known)
		return known;
	add_unnamed(resolver, &site, address, NO_MAPPING_REASON, NO_MAPPING_REMEDY);
	return keep_site(resolver, &site, &resolver->arena, &resolver->strays, address);
}

/* With --addrs an unnamed address in a file is shown as addr2line wants it. */
static void describe_file(struct pf_resolver *resolver, struct pf_site *site, uint64_t offset)
{
	struct pf_binary_match match = pf_resolver_binary(resolver, site->module);
	struct description description = { resolver, site->module->path,
					   pf_code_name_is_module(site->module->path) };
	site->address = offset;
	if (match.binary && pf_binary_address(match.binary, offset, &site->address))
		site->binary = match.binary;
	if (!site->binary || !pf_binary_describe(site->binary, site->address, resolver->details,
						 resolver->diag, add_frame, &description))
		add_unnamed(resolver, site, site->address, match.reason, match.remedy);
}

static void describe_kernel(struct pf_resolver *resolver, struct pf_site *site, uint64_t address)
{
	struct pf_module *module = site->module;
	struct description description = { resolver, module->path };
	if (module->type == PF_MODULE_SYMBOL) {
		add_frame(&description, &(struct pf_frame_info){ module->path, strlen(module->path),
								 resolver->kernel_module->path,
								 .kind = PF_KIND_KERNEL });
		return;
	}
	pf_resolver_binary(resolver, module);
	struct pf_kernel *kernel = pf_resolver_kernel(resolver);
	struct pf_kernel_module driver = { module->path, module->build_id, module->start };
	const char *reason = NULL, *remedy = NULL;
	if (!kernel ||
	    !pf_kernel_describe(kernel, module->type == PF_MODULE_DRIVER ? &driver : NULL, address,
				add_frame, &description, &reason, &remedy))
		add_unnamed(resolver, site, address, reason, remedy);
}

static struct pf_site *module_site(struct pf_resolver *resolver, struct pf_module *module,
				   uint64_t key)
{
	struct pf_site site = { UINT64_MAX, module },
		       *known = pf_map_get_pointer(&module->sites, key);
	if (known)
		return known;
	uint64_t start = pf_clock_now();
	resolver->described.len = 0;
	if (module->type == PF_MODULE_FILE)
		describe_file(resolver, &site, key);
	else
		describe_kernel(resolver, &site, key);
	resolver->naming_ns += pf_clock_now() - start;
	return keep_site(resolver, &site, &resolver->arena, &module->sites, key);
}

static struct pf_site *generated_site(struct pf_resolver *resolver, struct pf_process *process,
				      struct pf_module *module, uint64_t address)
{
	struct pf_site *known = pf_map_get_pointer(&process->jit_sites, address);
	if (known && resolver->time < known->until)
		return known;
	struct pf_jit *jit = pf_resolver_jit(resolver, process);
	if (!jit)
		return resolver->nowhere;
	struct description description = { resolver, module->path };
	uint64_t start = pf_clock_now();
	resolver->described.len = 0;
	struct pf_jit_answer answer =
		pf_jit_describe(jit, address, resolver->time, add_frame, &description);
	/* A fork starts out with the code that its parent had generated by then. */
	if (!answer.named && process->parent)
		answer.named = pf_jit_describe(process->parent->jit, address, process->started,
					       add_frame, &description)
				       .named;
	resolver->naming_ns += pf_clock_now() - start;
	struct pf_site site = { answer.until, module, .address = address };
	if (!answer.named)
		add_unnamed(resolver, &site, address, answer.reason, answer.remedy);
	return keep_site(resolver, &site, &process->jit_arena, &process->jit_sites, address);
}

struct pf_site *pf_resolver_fill(struct pf_resolver *resolver, struct pf_process *process,
				 uint64_t address)
{
	const struct pf_mapping *mapping = pf_space_find(process->space, address);
	struct pf_site *site;
	if (!mapping && process != &resolver->kernel)
		return stray_site(resolver, address);
	if (!mapping)
		site = module_site(resolver, resolver->kernel_module, address);
	else if (mapping->module->type == PF_MODULE_ANONYMOUS)
		site = generated_site(resolver, process, mapping->module, address);
	else
		site = module_site(resolver, mapping->module,
				   address - mapping->start + mapping->offset);
	bool simple = site->depth == 1 && site->until == UINT64_MAX && !site->unnamed;
	*pf_resolver_line(resolver, process->tag, address) =
		(struct pf_cache_line){ address, process->tag, simple ? site->frames[0] : 0, site };
	return site;
}
