/* Claiming a folder, putting files in it, and replacing its recording. */
#include "record/store.h"

#include "base/file.h"
#include "folder/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>

#define TOOL "flamegraph-record"
#define SPARE_LINK ".link"

static bool is_ours(const char *name)
{
	return pf_folder_roles(name) & PF_ROLE_OURS;
}

static int open_folder(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Lists the open folder @fd. */
static struct pf_error *list_names(int fd, struct pf_strings *ret)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return pf_dir_list(path, "*", ret);
}

/* The manifest that is there, if it is one of ours that this version understands. */
static json_t *read_manifest(const char *path)
{
	json_auto_t *manifest = pf_manifest_read(path);
	const char *tool = json_string_value(json_object_get(manifest, "tool"));
	if (!tool || strcmp(tool, TOOL) != 0 ||
	    json_integer_value(json_object_get(manifest, "version")) != PF_MANIFEST_VERSION)
		return NULL;
	return json_incref(manifest);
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

static void remove_unfinished(const struct pf_store *folder)
{
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	PF_AUTO_CLOSE int fd = open_folder(folder->home_fd, PF_FOLDER_UNFINISHED);
	if (fd < 0)
		return;
	pf_error_destroy(list_names(fd, &names));
	for (size_t i = 0; i < names.len; i++)
		unlinkat(fd, names.items[i], 0);
	unlinkat(folder->home_fd, PF_FOLDER_UNFINISHED, AT_REMOVEDIR);
}

/* By a link, where the file system has them, so that the subfolder stays whole meanwhile. */
static bool move_up(int from, int to, const char *name)
{
	unlinkat(from, SPARE_LINK, 0);
	return renameat(from, linkat(from, name, from, SPARE_LINK, 0) == 0 ? SPARE_LINK : name, to,
			name) == 0;
}

/* Moves a finished recording up into the folder, also for a recorder that died doing so. */
static struct pf_error *promote(const struct pf_store *folder)
{
	PF_AUTO_STRINGS struct pf_strings old = { 0 }, fresh = { 0 };
	PF_AUTO_CLOSE int fd = open_folder(folder->home_fd, PF_FOLDER_FINISHED);
	if (fd < 0)
		return NULL;
	PF_TRY(list_names(folder->home_fd, &old));
	PF_TRY(list_names(fd, &fresh));
	bool moved = true;
	for (size_t i = 0; i < old.len; i++)
		if (is_ours(old.items[i]) && faccessat(fd, old.items[i], F_OK, 0) != 0)
			unlinkat(folder->home_fd, old.items[i], 0);
	for (size_t i = 0; i < fresh.len && moved; i++)
		moved = !is_ours(fresh.items[i]) || move_up(fd, folder->home_fd, fresh.items[i]);
	if (!moved || !move_up(fd, folder->home_fd, PF_FOLDER_MANIFEST) ||
	    renameat(folder->home_fd, PF_FOLDER_FINISHED, folder->home_fd, PF_FOLDER_UNFINISHED) !=
		    0)
		return pf_error_system(errno,
				       "cannot move the files of %s/" PF_FOLDER_FINISHED " up",
				       folder->home);
	remove_unfinished(folder);
	return NULL;
}

static struct pf_error *inspect(struct pf_store *folder, const char *path)
{
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	json_auto_t *manifest = read_manifest(folder->home);
	if (manifest) {
		remove_unfinished(folder);
		PF_TRY(promote(folder));
		json_decref(manifest);
		manifest = read_manifest(folder->home);
	}
	PF_TRY(pf_dir_list(folder->home, "*", &names));
	for (size_t i = 0; i < names.len; i++) {
		/* A recorder that was killed as it wrote its first manifest leaves such a file. */
		if (!manifest && !pf_string_starts(names.items[i], ".perfflame-"))
			return pf_error_create(
				"%s is neither empty nor a recording of this version of " TOOL
				"; name another folder with -o",
				path);
		if (is_ours(names.items[i]) && !is_listed(manifest, names.items[i]))
			return pf_error_create("%s/%s is not part of the recording there; move it, "
					       "or name another folder with -o",
					       path, names.items[i]);
		folder->replaces |= is_ours(names.items[i]);
	}
	return NULL;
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

static struct pf_error *begin(struct pf_store *folder, const char *path)
{
	const char *name = folder->replaces ? PF_FOLDER_UNFINISHED : ".";
	if (folder->replaces && mkdirat(folder->home_fd, name, 0777) != 0)
		return pf_error_system(errno, "cannot record into %s", path);
	folder->path = folder->replaces ? pf_string_format("%s/%s", folder->home, name) :
					  strdup(folder->home);
	if (!folder->path)
		return pf_error_nomem();
	folder->fd = open_folder(folder->home_fd, name);
	if (folder->fd < 0)
		return pf_error_system(errno, "cannot record into %s", path);
	return pf_manifest_write(folder->path, folder->manifest);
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
	folder->home = realpath(path, NULL);
	if (folder->home)
		folder->home_fd = open_folder(AT_FDCWD, folder->home);
	if (!folder->home || folder->home_fd < 0)
		return pf_error_system(errno, "cannot record into %s", path);
	if (flock(folder->home_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return pf_error_create("another " TOOL " is recording into %s", path);
	PF_TRY(inspect(folder, path));
	struct pf_error *err = begin(folder, path);
	if (err)
		pf_store_abandon(folder);
	return err;
}

struct pf_error *pf_store_finish(struct pf_store *folder)
{
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	PF_TRY(pf_dir_list(folder->path, "*", &names));
	/* The results are made afterwards. */
	json_auto_t *files = json_pack("[ss]", PF_FOLDER_GRAPH, PF_FOLDER_SAVED);
	for (size_t i = 0; i < names.len; i++)
		if (is_ours(names.items[i]) && strcmp(names.items[i], PF_FOLDER_GRAPH) != 0 &&
		    strcmp(names.items[i], PF_FOLDER_SAVED) != 0 &&
		    json_array_append_new(files, json_string(names.items[i])) != 0)
			return pf_error_nomem();
	if (json_object_set(folder->manifest, "files", files) != 0)
		return pf_error_nomem();
	return pf_manifest_write(folder->path, folder->manifest);
}

struct pf_error *pf_store_commit(struct pf_store *folder)
{
	if (!folder->replaces)
		return NULL;
	if (renameat(folder->home_fd, PF_FOLDER_UNFINISHED, folder->home_fd, PF_FOLDER_FINISHED) !=
	    0)
		return pf_error_system(errno, "cannot replace the recording in %s", folder->home);
	return promote(folder);
}

void pf_store_abandon(struct pf_store *folder)
{
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	if (folder->replaces) {
		remove_unfinished(folder);
		return;
	}
	pf_error_destroy(pf_dir_list(folder->home, "*", &names));
	size_t others = 0;
	for (size_t i = 0; i < names.len; i++)
		if (is_ours(names.items[i]))
			unlinkat(folder->home_fd, names.items[i], 0);
		else
			others += strcmp(names.items[i], PF_FOLDER_MANIFEST) != 0;
	/* Beside the user's own files, it is what lets the folder be used again. */
	if (!others)
		unlinkat(folder->home_fd, PF_FOLDER_MANIFEST, 0);
	if (folder->made)
		rmdir(folder->home);
}

void pf_store_deinit(struct pf_store *folder)
{
	if (folder->path)
		pf_fd_cleanup(&folder->fd);
	if (folder->home)
		pf_fd_cleanup(&folder->home_fd);
	free(folder->path);
	free(folder->home);
	json_decref(folder->manifest);
}

int pf_store_create(const struct pf_store *folder, const char *name)
{
	return openat(folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

struct pf_error *pf_store_close(const struct pf_store *folder, const char *name, int fd, bool whole)
{
	int cause = whole ? 0 : errno ?: EIO;
	if (fd >= 0 && close(fd) != 0 && whole)
		cause = errno;
	if (!cause)
		return NULL;
	if (fd >= 0)
		unlinkat(folder->fd, name, 0);
	return pf_error_system(cause, "cannot write %s/%s", folder->home, name);
}

struct pf_error *pf_store_write(const struct pf_store *folder, const char *name, const void *bytes,
				size_t len)
{
	int fd = pf_store_create(folder, name);
	return pf_store_close(folder, name, fd, fd >= 0 && pf_file_write(fd, bytes, len));
}

struct pf_error *pf_store_copy_fd(const struct pf_store *folder, const char *name, int from)
{
	struct stat st;
	int to = fstat(from, &st) == 0 ? pf_store_create(folder, name) : -1;
	ssize_t moved = to < 0 ? -1 : 1;
	for (off_t done = 0; moved > 0 && done < st.st_size;) {
		moved = sendfile(to, from, &done, st.st_size - done);
		if (moved < 0 && errno == EINTR)
			moved = 1;
	}
	return pf_store_close(folder, name, to, moved >= 0);
}
