/*
 * Copies of the user's own binaries. The next step after profiling is to change the program and
 * compare, and that rebuild would leave the first recording without names or call-frame
 * information.
 */
#include "base/file.h"
#include "folder/folder.h"
#include "record/gather.h"

#define MAX_KEPT ((uint64_t)256 << 20)

/* Whether @path is a file that a build may replace, unlike those that packages install. */
static bool is_users(const char *path)
{
	static const char *const system_folders[] = { "/usr/",	 "/bin/",   "/sbin/", "/lib/",
						      "/lib32/", "/lib64/", "/nix/",  "/snap/" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(system_folders); i++)
		if (pf_string_starts(path, system_folders[i]))
			return pf_string_starts(path, "/usr/src/") ||
			       pf_string_starts(path, "/usr/local/src/");
	return path[0] == '/';
}

struct pf_error *pf_gather_binary(struct pf_recorder *recorder, struct pf_kept_binaries *kept,
				  const struct pf_perf_mapping *mapping)
{
	const struct pf_build_id *id = &mapping->build_id;
	uint64_t key = pf_load_u64(id->bytes, false);
	struct stat st;
	if (!id->len || pf_map_get(&kept->seen, key) || !is_users(mapping->path) ||
	    stat(mapping->path, &st) != 0)
		return NULL;
	char text[PF_BUILD_ID_TEXT];
	PF_AUTO_FREE char *name = pf_string_format(PF_FOLDER_BINARY, pf_build_id_format(id, text));
	if (!name || !pf_map_set(&kept->seen, key, 1))
		return pf_error_nomem();
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = NULL;
	if ((uint64_t)st.st_size > MAX_KEPT - kept->bytes)
		err = pf_error_create("%s would take the copies of binaries past %d MiB",
				      mapping->path, (int)(MAX_KEPT >> 20));
	else
		err = pf_store_copy(&recorder->folder, name, mapping->path);
	if (!err)
		kept->bytes += st.st_size;
	else if (!kept->misses++)
		pf_diag_note(&recorder->diag,
			     "%s; before you rebuild it, save it for --symfs to find",
			     pf_error_message(err));
	return NULL;
}
