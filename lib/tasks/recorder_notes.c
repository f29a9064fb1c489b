#include "tasks/recorder_notes.h"

#include "base/file.h"
#include "folder/folder.h"
#include "folder/manifest.h"

static bool note_containers(json_t *containers, struct pf_profile *profile)
{
	const char *name;
	json_t *pids;
	json_object_foreach(containers, name, pids)
	{
		uint32_t id = pf_intern_add_string(&profile->strings, name);
		for (size_t i = 0; id && i < json_array_size(pids); i++)
			if (!pf_map_set(&profile->containers,
					json_integer_value(json_array_get(pids, i)), id))
				return false;
	}
	return !profile->strings.failed;
}

static enum pf_maker find_maker(const struct pf_header *header)
{
	for (size_t i = 0; i < header->attrs.len; i++)
		if (pf_attr_has_copies(header->attrs.items[i]))
			return PF_MAKER_RECORDER_COPIES;
	return PF_MAKER_RECORDER_CHAINS;
}

struct pf_error *pf_recorder_notes_read(const char *path, const struct pf_header *header,
					struct pf_profile *profile, struct pf_recorder_notes *ret)
{
	if (!path)
		return NULL;
	PF_AUTO_FREE char *folder = pf_folder_of(path);
	json_auto_t *manifest = pf_manifest_of(path, header->clock_time);
	if (!folder)
		return pf_error_nomem();
	json_int_t max_stack = json_integer_value(json_object_get(manifest, PF_MANIFEST_MAX_STACK));
	*ret = (struct pf_recorder_notes){
		.is_own = manifest,
		.is_foreign = !manifest && pf_folder_holds(folder, PF_FOLDER_MANIFEST),
		.has_cgroup = json_object_get(manifest, PF_MANIFEST_CGROUP),
		.wants_stitching = json_is_true(json_object_get(manifest, PF_MANIFEST_STITCH)),
		.max_stack = max_stack > 0 && max_stack <= UINT32_MAX ? max_stack : 0,
	};
	if (ret->is_own)
		profile->quality.maker = find_maker(header);
	return note_containers(json_object_get(manifest, PF_MANIFEST_CONTAINERS), profile) ?
		       NULL :
		       pf_error_nomem();
}
