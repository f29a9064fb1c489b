/* Claiming a folder, and putting files in it. */
#include "record/store.h"

#include "base/array.h"
#include "base/file.h"
#include "base/output.h"
#include "folder/manifest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>

#define TOOL "flamegraph-record"
/* In front of the names of an earlier recording's files, until the new one has begun. */
#define ASIDE ".replaced-"

/* Whether a recording could have a file called @name. */
static bool could_be_ours(const char *name)
{
	return pf_folder_roles(name) & PF_ROLE_OURS;
}

/* The manifest that is there, if it is one of ours that this version understands. */
static json_t *read_manifest(const struct pf_store *folder)
{
	json_auto_t *manifest = pf_manifest_read(folder->path);
	const char *tool = json_string_value(json_object_get(manifest, "tool"));
	if (!tool || strcmp(tool, TOOL) != 0 ||
	    json_integer_value(json_object_get(manifest, "version")) != PF_MANIFEST_VERSION)
		return NULL;
	return json_incref(manifest);
}

static struct pf_error *write_manifest(const struct pf_store *folder, const json_t *manifest)
{
	return pf_manifest_write(folder->path, manifest);
}

/* A recorder that was killed had no chance to list its files. */
static bool is_listed(const json_t *manifest, const char *name)
{
	const json_t *files = json_object_get(manifest, "files");
	for (size_t i = 0; i < json_array_size(files); i++)
		if (strcmp(json_string_value(json_array_get(files, i)) ?: "", name) == 0)
			return true;
	return !files;
}

static struct pf_error *set_aside(const struct pf_store *folder, const struct pf_strings *names)
{
	for (size_t i = 0; i < names->len; i++) {
		const char *name = names->items[i];
		PF_AUTO_FREE char *aside = pf_string_format(ASIDE "%s", name);
		if (!aside)
			return pf_error_nomem();
		if (could_be_ours(name) && renameat(folder->fd, name, folder->fd, aside) != 0)
			return pf_error_system(errno, "cannot replace %s/%s", folder->path, name);
	}
	return NULL;
}

static void put_back(const struct pf_store *folder)
{
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	pf_error_destroy(pf_dir_list(folder->path, ASIDE "*", &names));
	for (size_t i = 0; i < names.len; i++)
		renameat(folder->fd, names.items[i], folder->fd, names.items[i] + strlen(ASIDE));
	pf_error_destroy(write_manifest(folder, folder->earlier));
}

/* Removes the files whose names are @prefix and a name of ours. */
static void remove_ours(const struct pf_store *folder, const char *prefix)
{
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	pf_error_destroy(pf_dir_list(folder->path, "*", &names));
	for (size_t i = 0; i < names.len; i++)
		if (pf_string_starts(names.items[i], prefix) &&
		    could_be_ours(names.items[i] + strlen(prefix)))
			unlinkat(folder->fd, names.items[i], 0);
}

void pf_store_begin(const struct pf_store *folder)
{
	remove_ours(folder, ASIDE);
}

static struct pf_error *clear(struct pf_store *folder, const char *path)
{
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	PF_TRY(pf_dir_list(folder->path, "*", &names));
	if (!names.len)
		return NULL;
	json_auto_t *manifest = read_manifest(folder);
	if (!manifest)
		return pf_error_create(
			"%s is neither empty nor a recording of this version of " TOOL
			"; name another folder with -o",
			path);
	for (size_t i = 0; i < names.len; i++)
		if (could_be_ours(names.items[i]) && !is_listed(manifest, names.items[i]))
			return pf_error_create("%s/%s is not part of the recording there; move it, "
					       "or name another folder with -o",
					       path, names.items[i]);
	/* A recorder that was killed as it began may have left some. */
	remove_ours(folder, ASIDE);
	folder->earlier = json_incref(manifest);
	return set_aside(folder, &names);
}

/* Makes @path and the folders above it, and tells whether @path itself is new. */
static bool make_folders(char *path)
{
	for (char *slash = path; *slash && (slash = strchr(slash + 1, '/')) && slash[1];) {
		*slash = '\0';
		(void)mkdir(path, 0777);
		*slash = '/';
	}
	return mkdir(path, 0777) == 0;
}

struct pf_error *pf_store_claim(struct pf_store *folder, const char *path, json_t *facts)
{
	json_auto_t *owned = facts;
	PF_AUTO_FREE char *copy = strdup(path);
	folder->manifest = json_pack("{s:i,s:s}", "version", PF_MANIFEST_VERSION, "tool", TOOL);
	if (!copy || json_object_update(folder->manifest, owned) != 0)
		return pf_error_nomem();
	folder->made = make_folders(copy);
	if (!folder->made && errno != EEXIST)
		return pf_error_system(errno, "cannot make the folder %s", path);
	folder->path = realpath(path, NULL);
	if (folder->path)
		folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (!folder->path || folder->fd < 0)
		return pf_error_system(errno, "cannot record into %s", path);
	if (flock(folder->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return pf_error_create("another " TOOL " is recording into %s", path);
	struct pf_error *err = clear(folder, path) ?: write_manifest(folder, folder->manifest);
	if (err && folder->earlier)
		put_back(folder);
	return err;
}

struct pf_error *pf_store_finish(struct pf_store *folder)
{
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	PF_TRY(pf_dir_list(folder->path, "*", &names));
	/* The graph is drawn afterwards. */
	json_auto_t *files = json_pack("[s]", PF_FOLDER_GRAPH);
	for (size_t i = 0; i < names.len; i++)
		if (could_be_ours(names.items[i]) && strcmp(names.items[i], PF_FOLDER_GRAPH) != 0 &&
		    json_array_append_new(files, json_string(names.items[i])) != 0)
			return pf_error_nomem();
	if (json_object_set(folder->manifest, "files", files) != 0)
		return pf_error_nomem();
	return write_manifest(folder, folder->manifest);
}

void pf_store_abandon(struct pf_store *folder)
{
	remove_ours(folder, "");
	if (folder->earlier)
		put_back(folder);
	else if (unlinkat(folder->fd, PF_FOLDER_MANIFEST, 0) == 0 && folder->made)
		rmdir(folder->path);
}

void pf_store_deinit(struct pf_store *folder)
{
	if (folder->path)
		pf_fd_cleanup(&folder->fd);
	free(folder->path);
	json_decref(folder->manifest);
	json_decref(folder->earlier);
}

static int create_file(const struct pf_store *folder, const char *name)
{
	return openat(folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

/* Closes what create_file() gave, and removes the file unless it is whole. */
static struct pf_error *close_file(const struct pf_store *folder, const char *name, int fd,
				   bool whole)
{
	int cause = whole ? 0 : errno;
	if (fd >= 0 && close(fd) != 0 && whole)
		cause = errno;
	if (!cause)
		return NULL;
	if (fd >= 0)
		unlinkat(folder->fd, name, 0);
	return pf_error_system(cause, "cannot write %s/%s", folder->path, name);
}

struct pf_error *pf_store_write(const struct pf_store *folder, const char *name, const void *bytes,
				size_t len)
{
	int fd = create_file(folder, name);
	return close_file(folder, name, fd, fd >= 0 && pf_file_write(fd, bytes, len));
}

struct pf_error *pf_store_copy(const struct pf_store *folder, const char *name, const char *path)
{
	struct stat st, entry;
	PF_AUTO_CLOSE int from = pf_file_open(path, &st);
	if (from < 0 || lstat(path, &entry) != 0)
		return pf_error_system(errno, "cannot copy %s", path);
	if (entry.st_dev != st.st_dev || entry.st_ino != st.st_ino)
		return pf_error_create("cannot copy %s: it is a link", path);
	int to = create_file(folder, name);
	ssize_t moved = to < 0 ? -1 : 1;
	for (off_t done = 0; moved > 0 && done < st.st_size;)
		moved = TEMP_FAILURE_RETRY(sendfile(to, from, &done, st.st_size - done));
	return close_file(folder, name, to, moved >= 0);
}
