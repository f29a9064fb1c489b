/*
 * The cache of images. Every reader searches for itself, so that it hears its own warnings; only
 * then is the file that it found exchanged for an image that others may have loaded already.
 */
#include "base/intern.h"
#include "symbols/kallsyms.h"
#include "symbols/open_images.h"

#include <errno.h>

struct slot {
	struct pf_image *image;
	uint64_t found_at; /* By the cache's clock. */
};

struct pf_binary_cache {
	pthread_mutex_t lock;
	struct pf_intern keys;
	PF_ARRAY(struct slot) images; /* By the id of their key. */
	struct pf_open_images open;
	uint64_t clock;
	struct pf_arena arena;
	pthread_mutex_t lists_lock; /* Guards the two below, and is held while a list loads. */
	struct pf_intern list_paths;
	PF_ARRAY(struct pf_kallsyms) lists; /* By the id of their path. */
};

struct pf_error *pf_binary_cache_create(struct pf_binary_cache **ret)
{
	struct pf_binary_cache *cache = calloc(1, sizeof(*cache));
	if (!cache)
		return pf_error_nomem();
	pthread_mutex_init(&cache->lock, NULL);
	pthread_mutex_init(&cache->lists_lock, NULL);
	pthread_mutex_init(&cache->open.lock, NULL);
	*ret = cache;
	return NULL;
}

void pf_binary_cache_destroy(struct pf_binary_cache *cache)
{
	if (!cache)
		return;
	for (size_t i = 0; i < cache->images.len; i++)
		pf_image_destroy(cache->images.items[i].image);
	free(cache->images.items);
	pf_intern_deinit(&cache->keys);
	pf_arena_deinit(&cache->arena);
	pthread_mutex_destroy(&cache->lock);
	pthread_mutex_destroy(&cache->open.lock);
	for (size_t i = 0; i < cache->lists.len; i++)
		pf_kallsyms_deinit(&cache->lists.items[i]);
	free(cache->lists.items);
	pf_intern_deinit(&cache->list_paths);
	pthread_mutex_destroy(&cache->lists_lock);
	free(cache);
}

void pf_binary_cache_age(struct pf_binary_cache *cache, uint64_t keep)
{
	pthread_mutex_lock(&cache->lock);
	cache->clock++;
	for (size_t i = 0; i < cache->images.len; i++) {
		struct slot *slot = &cache->images.items[i];
		if (slot->image && cache->clock - slot->found_at > keep) {
			pf_open_images_remove(&cache->open, slot->image);
			pf_image_destroy(PF_TAKE(slot->image));
		}
	}
	pthread_mutex_unlock(&cache->lock);
}

int pf_kallsyms_borrow(struct pf_binary_cache *cache, struct pf_kallsyms *table, const char *path)
{
	int fault = ENOMEM;
	pthread_mutex_lock(&cache->lists_lock);
	uint32_t id = pf_intern_add_string(&cache->list_paths, path);
	if (id && pf_array_extend(&cache->lists, (size_t)id + 1)) {
		struct pf_kallsyms *own = &cache->lists.items[id];
		fault = own->symbols.len || own->hidden ? 0 : pf_kallsyms_load(own, path);
		*table = *own;
		table->borrowed = true;
	}
	pthread_mutex_unlock(&cache->lists_lock);
	return fault;
}

/* Returns the id of the key, or 0. The key starts with @path, symfs and the debug folders. */
static uint32_t intern_key(struct pf_binary_cache *cache, const struct pf_search *search,
			   const struct pf_elf *elf, const char *path)
{
	PF_AUTO_BUF struct pf_buf key = { 0 };
	pf_buf_printf(&key, "%s%c%s%c", path, 0, search->symfs, 0);
	for (const char *const *dir = search->debug_dirs; *dir; dir++)
		pf_buf_printf(&key, "%s%c", *dir, 0);
	pf_buf_printf(&key, "%s%c%s", elf->path, 0, elf->id_text);
	const uint64_t facts[] = { search->debuginfod, elf->status.st_dev, elf->status.st_ino,
				   elf->size, pf_file_time(&elf->status) };
	pf_buf_add(&key, facts, sizeof(facts));
	return key.failed ? 0 : pf_intern_add(&cache->keys, key.data, key.len);
}

static const char *next_string(const char **at)
{
	*at += strlen(*at) + 1;
	return *at;
}

/* The image outlives the reader's options, so it borrows their copies in the key. */
static struct pf_image *create_image(struct pf_binary_cache *cache, uint32_t id,
				     struct pf_search search, struct pf_elf **elf)
{
	size_t count = 0;
	while (search.debug_dirs[count])
		count++;
	const char **dirs = pf_arena_zalloc(&cache->arena, (count + 1) * sizeof(*dirs));
	if (!dirs)
		return NULL;
	const char *path = pf_intern_bytes(&cache->keys, id), *at = path;
	search.symfs = next_string(&at);
	for (size_t i = 0; i < count; i++)
		dirs[i] = next_string(&at);
	search.debug_dirs = dirs;
	return pf_image_create(PF_TAKE(*elf), path, &search);
}

static struct pf_binary *create_binary(struct pf_binary_cache *cache,
				       const struct pf_search *search, struct pf_elf **elf,
				       const char *path)
{
	uint32_t id = intern_key(cache, search, *elf, path);
	struct pf_binary *binary = pf_arena_zalloc(&cache->arena, sizeof(*binary));
	if (!id || !binary || !pf_array_extend(&cache->images, (size_t)id + 1))
		return NULL;
	struct slot *slot = &cache->images.items[id];
	if (!slot->image)
		slot->image = create_image(cache, id, *search, elf);
	slot->found_at = cache->clock;
	binary->image = slot->image;
	return binary->image ? binary : NULL;
}

struct pf_binary_match pf_binary_adopt(struct pf_binary_cache *cache,
				       const struct pf_search *search, struct pf_elf *elf,
				       const char *path, struct pf_diag *diag)
{
	pthread_mutex_lock(&cache->lock);
	struct pf_binary *binary = create_binary(cache, search, &elf, path);
	pthread_mutex_unlock(&cache->lock);
	pf_elf_destroy(elf);
	if (!binary) {
		pf_diag_nomem(diag);
		return (struct pf_binary_match){ NULL, "memory ran out", "free some memory" };
	}
	pf_binary_lock(binary);
	bool is_new = !binary->image->loaded[PF_PART_FILES];
	pf_binary_need(binary, PF_PART_FILES, diag);
	if (is_new)
		pf_open_images_add(&cache->open, binary->image);
	struct pf_excuse excuse = binary->image->excuse;
	pf_binary_unlock(binary);
	return (struct pf_binary_match){ binary, excuse.reason, excuse.remedy };
}

struct pf_binary_match pf_binary_find(struct pf_binary_cache *cache, const struct pf_search *places,
				      const struct pf_binary_request *request, struct pf_diag *diag)
{
	struct pf_search search = pf_search_complete(places);
	struct pf_excuse excuse;
	struct pf_elf *elf = pf_search_binary(&search, request, diag, &excuse);
	if (!elf)
		return (struct pf_binary_match){ NULL, excuse.reason, excuse.remedy };
	return pf_binary_adopt(cache, &search, elf, request->path, diag);
}
