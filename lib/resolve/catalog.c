/* The catalog is a profile without samples, from which frames are copied to the real one. */
#include "resolve/catalog.h"

#include "base/lock.h"
#include "profile/view.h"

struct pf_error *pf_catalog_init(struct pf_catalog *catalog, struct pf_profile *profile,
				 uint32_t flags)
{
	*catalog = (struct pf_catalog){ PTHREAD_MUTEX_INITIALIZER, .flags = flags,
					.profile = profile };
	return pf_profile_create(&catalog->made);
}

void pf_catalog_deinit(struct pf_catalog *catalog)
{
	pf_profile_destroy(catalog->made);
	pf_ids_deinit(&catalog->frames);
	pf_ids_deinit(&catalog->causes);
	pthread_mutex_destroy(&catalog->lock);
}

uint32_t pf_catalog_cause(struct pf_catalog *catalog, enum pf_flaw flaw, const char *module,
			  const char *reason, const char *remedy)
{
	pf_mutex_lock(&catalog->lock);
	uint32_t id = pf_quality_cause(&catalog->made->quality, flaw, module, reason, remedy);
	pthread_mutex_unlock(&catalog->lock);
	return id;
}

void pf_draft_begin(struct pf_draft *draft, const struct pf_module *module)
{
	draft->module = module;
	draft->frames.len = draft->unnamed = 0;
	draft->extent = (struct pf_extent){ 0 };
}

void pf_draft_add(void *context, const struct pf_frame_info *info)
{
	struct pf_draft *draft = context;
	struct pf_frame_info frame = *info;
	if (!draft->frames.len)
		draft->extent = frame.extent;
	if (!frame.module && draft->module)
		frame.module = draft->module->path;
	pf_mutex_lock(&draft->catalog->lock);
	uint32_t id = pf_frame_named(draft->catalog->made, &frame);
	pthread_mutex_unlock(&draft->catalog->lock);
	draft->failed |= !pf_array_push(&draft->frames, id);
}

void pf_draft_unnamed(struct pf_draft *draft, uint64_t address, const char *reason,
		      const char *remedy)
{
	struct pf_catalog *catalog = draft->catalog;
	const struct pf_module *module = draft->module;
	const char *path = module ? module->path : NULL;
	enum pf_kind kind =
		module && pf_module_is_kernel(module) ? PF_KIND_KERNEL : PF_KIND_UNKNOWN;
	pf_mutex_lock(&catalog->lock);
	uint32_t id = pf_frame_unnamed(catalog->made, path, kind, address,
				       !module || module->type != PF_MODULE_FILE, catalog->flags);
	draft->unnamed = pf_quality_cause(&catalog->made->quality, PF_FLAW_UNNAMED, path,
					  reason ?: "no symbol covers the address", remedy ?: "");
	pthread_mutex_unlock(&catalog->lock);
	draft->frames.len = 0;
	draft->failed |= !pf_array_push(&draft->frames, id);
}

void pf_draft_place(struct pf_draft *draft, struct pf_build_id build_id, uint64_t offset,
		    uint32_t flags)
{
	struct pf_catalog *catalog = draft->catalog;
	char text[PF_BUILD_ID_TEXT];
	if (!(catalog->flags & PF_READ_FULL_DETAIL))
		return;
	pf_build_id_format(&build_id, text);
	pf_mutex_lock(&catalog->lock);
	for (size_t i = 0; i < draft->frames.len; i++)
		draft->frames.items[i] = pf_frame_place(catalog->made, draft->frames.items[i], text,
							offset, i ? 0 : flags);
	pthread_mutex_unlock(&catalog->lock);
}

/* Changes the ids of @site for the profile's, if that has them all. Hold the lock. */
static bool translate(const struct pf_catalog *catalog, struct pf_site *site)
{
	uint32_t *frames = pf_site_frames(site);
	for (size_t i = 0; i < site->depth; i++)
		if (frames[i] >= catalog->frames.len || !catalog->frames.items[frames[i]])
			return false;
	for (size_t i = 0; i < site->depth; i++)
		frames[i] = catalog->frames.items[frames[i]];
	return true;
}

void pf_draft_publish(struct pf_draft *draft, struct pf_site *site, struct pf_arena *arena)
{
	struct pf_catalog *catalog = draft->catalog;
	const struct pf_ids *frames = &draft->frames;
	uint32_t *copy =
		frames->len > 1 ? pf_arena_alloc(arena, frames->len * sizeof(*copy)) : NULL;
	site->unnamed = draft->unnamed;
	site->depth = copy ? frames->len : 1;
	if (copy)
		site->frames = memcpy(copy, frames->items, frames->len * sizeof(*copy));
	else
		site->frame = frames->len ? frames->items[0] : 0;
	pf_mutex_lock(&catalog->lock);
	catalog->made->frames.failed |= draft->failed || site->depth != frames->len;
	bool is_known = translate(catalog, site);
	pthread_mutex_unlock(&catalog->lock);
	atomic_store_explicit(&site->state, is_known ? PF_SITE_COMMITTED : PF_SITE_NAMED,
			      memory_order_release);
}

void pf_catalog_commit_site(struct pf_catalog *catalog, struct pf_site *site)
{
	uint32_t *frames = pf_site_frames(site);
	pf_mutex_lock(&catalog->lock);
	for (size_t i = 0; i < site->depth; i++) {
		if (!pf_array_extend(&catalog->frames, (size_t)frames[i] + 1)) {
			catalog->profile->frames.failed = true;
			frames[i] = 0;
			continue;
		}
		uint32_t *id = &catalog->frames.items[frames[i]];
		if (!*id)
			*id = pf_profile_copy_frame(catalog->profile, catalog->made, frames[i]);
		frames[i] = *id;
	}
	pthread_mutex_unlock(&catalog->lock);
	atomic_store_explicit(&site->state, PF_SITE_COMMITTED, memory_order_release);
}

uint32_t pf_catalog_commit_cause(struct pf_catalog *catalog, uint32_t id)
{
	struct pf_quality *quality = &catalog->profile->quality;
	if (!pf_array_extend(&catalog->causes, (size_t)id + 1)) {
		quality->keys.failed = true;
		return 0;
	}
	if (id && !catalog->causes.items[id]) {
		pf_mutex_lock(&catalog->lock);
		const struct pf_cause *cause = &catalog->made->quality.causes.items[id - 1];
		catalog->causes.items[id] = pf_quality_cause(quality, cause->flaw, cause->module,
							     cause->reason, cause->remedy);
		pthread_mutex_unlock(&catalog->lock);
	}
	return catalog->causes.items[id];
}

struct pf_error *pf_catalog_check(struct pf_catalog *catalog)
{
	pf_mutex_lock(&catalog->lock);
	struct pf_error *err = pf_profile_check(catalog->made);
	pthread_mutex_unlock(&catalog->lock);
	return err;
}
