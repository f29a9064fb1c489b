/* Finding the recording in a folder, and checking that its manifest is not from the future. */
#include "input/folder.h"

#include "base/file.h"
#include "base/manifest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>

void pf_paths_deinit(struct pf_paths *paths)
{
	for (size_t i = 0; i < paths->len; i++)
		free(paths->items[i]);
	free(paths->items);
}

struct pf_error *pf_paths_add(struct pf_paths *paths, char *path)
{
	if (path && pf_array_push(paths, path))
		return NULL;
	free(path);
	return pf_error_nomem();
}

static struct pf_error *check_manifest(const char *folder)
{
	PF_AUTO_FREE char *path = pf_string_format("%s/" PF_MANIFEST, folder);
	PF_AUTO_BUF struct pf_buf text = { 0 };
	if (!path)
		return pf_error_nomem();
	if (access(path, F_OK) != 0)
		return NULL;
	PF_TRY(pf_file_read(path, PF_MAX_MANIFEST, &text));
	/* The recording is whole without it, so only a version that we cannot read is an obstacle.
	 */
	json_t *manifest = json_loadb(pf_buf_text(&text), text.len, 0, NULL);
	long long version = json_integer_value(json_object_get(manifest, "version"));
	json_decref(manifest);
	if (version > PF_MANIFEST_VERSION)
		return pf_error_create(PF_MANIFEST
				       " has version %lld, which needs a perfflame newer than %s",
				       version, pf_version());
	return NULL;
}

static int is_flight_recording(const struct dirent *entry)
{
	return pf_string_ends(entry->d_name, ".jfr");
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static struct pf_error *list_flight_recordings(const char *folder, struct pf_paths *paths)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_flight_recording, compare_names);
	if (count < 0)
		return pf_error_system(errno, "cannot list the folder");
	struct pf_error *err = NULL;
	for (int i = 0; i < count; i++) {
		if (!err)
			err = pf_paths_add(paths,
					   pf_string_format("%s/%s", folder, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	if (!count)
		return pf_error_create(
			"this folder holds no recording: no perf.data, data or .jfr file");
	return err;
}

bool pf_folder_holds(const char *folder, const char *name)
{
	PF_AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat st;
	return fd >= 0 && fstatat(fd, name, &st, 0) == 0 && S_ISREG(st.st_mode);
}

/* The second kind is what "perf record --threads" writes. */
bool pf_folder_is_recording(const char *folder)
{
	return pf_folder_holds(folder, PF_MANIFEST) ||
	       (pf_folder_holds(folder, "data") && pf_folder_holds(folder, "data.0"));
}

struct pf_error *pf_folder_list(const char *folder, struct pf_paths *paths)
{
	static const char *const names[] = { "perf.data", "perf.data/data", "data", "perf.data.zst",
					     "perf.data.gz" };
	PF_TRY(check_manifest(folder));
	for (size_t i = 0; i < PF_ARRAY_SIZE(names); i++)
		if (pf_folder_holds(folder, names[i]))
			return pf_paths_add(paths, pf_string_format("%s/%s", folder, names[i]));
	return list_flight_recordings(folder, paths);
}
