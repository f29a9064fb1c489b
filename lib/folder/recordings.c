/* Finding the recordings in a folder that is an input. */
#include "base/buf.h"
#include "folder/folder.h"
#include "folder/manifest.h"

static struct pf_error *list_recordings(const char *folder, struct pf_strings *paths)
{
	static const char *const names[] = { PF_FOLDER_PERF_DATA, "perf.data/data", "data",
					     "perf.data.zst", "perf.data.gz" };
	PF_AUTO_STRINGS struct pf_strings found = { 0 };
	PF_TRY(pf_manifest_check(folder));
	for (size_t i = 0; i < PF_ARRAY_SIZE(names) && !found.len; i++)
		if (pf_folder_holds(folder, names[i]))
			pf_strings_add(&found, "%s", names[i]);
	if (!found.len)
		PF_TRY(pf_dir_list(folder, "*.jfr", &found));
	if (!found.len && pf_folder_holds(folder, PF_FOLDER_SAVED))
		pf_strings_add(&found, PF_FOLDER_SAVED);
	for (size_t i = 0; i < found.len; i++)
		pf_strings_add(paths, "%s/%s", folder, found.items[i]);
	if (found.failed || paths->failed)
		return pf_error_nomem();
	if (!found.len)
		return pf_error_create(
			"this folder holds no recording: no perf.data, data or .jfr file");
	return NULL;
}

struct pf_error *pf_folder_list(const char *folder, struct pf_strings *paths)
{
	PF_AUTO_FREE char *finished = pf_string_format("%s/" PF_FOLDER_FINISHED, folder);
	if (!finished)
		return pf_error_nomem();
	return list_recordings(pf_folder_holds(finished, PF_FOLDER_MANIFEST) ? finished : folder,
			       paths);
}
