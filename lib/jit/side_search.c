/*
 * Finding a process's side file. Pids come round again, so a file of the right name may be another
 * process's. Where runtimes write, its time tells; where users put copies, the time may be
 * anything.
 */
#include "base/file.h"
#include "jit/process.h"
#include "jit/side_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

/* File times are coarse, and clocks get adjusted. */
#define SLACK (2 * PF_NS_PER_S)

enum place { PLACE_ORIGINAL, PLACE_COPY };

struct search {
	struct pf_side_file *file;
	const struct pf_side_name *name;
	uint32_t inner_pid; /* 0 if it is not known. */
	uint64_t successor; /* When a later process that has the pid now started, or 0. */
};

uint32_t pf_side_name_pid(const struct pf_side_name *name, const char *path)
{
	const char *base = pf_path_base(path);
	if (!pf_string_starts(base, name->prefix))
		return 0;
	base += strlen(name->prefix);
	size_t digits = strspn(base, "0123456789");
	if (digits > 9 || strcmp(base + digits, name->suffix) != 0)
		return 0;
	return strtoul(base, NULL, 10);
}

static void refuse(struct pf_side_file *file, struct pf_error *why)
{
	if (!file->refusal) {
		file->refusal = strdup(pf_error_message(why));
		if (!file->refusal || pf_error_is_nomem(why))
			pf_diag_nomem(file->diag);
	}
	pf_error_destroy(why);
}

static struct pf_error *check_time(const struct search *search, const char *path, uint64_t time,
				   enum place place)
{
	const struct pf_jit_request *request = search->file->request;
	bool early = request->alive_from > SLACK && time < request->alive_from - SLACK;
	if (early && place == PLACE_COPY)
		pf_diag_warn(search->file->diag,
			     "%s is older than process %" PRIu32
			     "; if an earlier process left it, its names are wrong",
			     path, request->pid);
	if (place == PLACE_COPY || !(early || (search->successor && time >= search->successor)))
		return NULL;
	return pf_error_create("%s was written by %s process with the same pid", path,
			       early ? "an earlier" : "a later");
}

static bool try_path(const struct search *search, const char *path, enum place place)
{
	struct pf_side_file *file = search->file;
	struct stat st;
	int fd = pf_file_open(path, &st);
	if (fd < 0) {
		int cause = errno;
		if (cause == EINVAL)
			refuse(file, pf_error_create("%s: not a regular file", path));
		else if (access(path, F_OK) == 0)
			refuse(file, pf_error_system(cause, "%s", path));
		return false;
	}
	struct pf_error *err = check_time(search, path, pf_file_time(&st), place);
	if (!err && !(file->path = strdup(path)))
		err = pf_error_nomem();
	if (err) {
		refuse(file, err);
		close(fd);
		return false;
	}
	file->fd = fd;
	file->size = st.st_size;
	return true;
}

static bool try_folder(const struct search *search, const char *folder, uint32_t pid,
		       enum place place)
{
	char path[PATH_MAX];
	int len = snprintf(path, sizeof(path), "%s/%s%" PRIu32 "%s", folder, search->name->prefix,
			   pid, search->name->suffix);
	return len < (int)sizeof(path) && try_path(search, path, place);
}

static bool try_copies(const struct search *search, const char *folder, enum place place)
{
	uint32_t pid = search->file->request->pid, inner = search->inner_pid;
	return folder && (try_folder(search, folder, pid, place) ||
			  (inner && inner != pid && try_folder(search, folder, inner, place)));
}

static bool is_same_folder(const char *one, const char *other)
{
	struct stat a, b;
	return stat(one, &a) == 0 && stat(other, &b) == 0 && pf_file_is_same(&a, &b);
}

/* Looks through the root of a process that still runs, which may be in a container. */
static bool try_inside(const struct search *search, const char *announced)
{
	char path[PATH_MAX];
	uint32_t pid = search->file->request->pid;
	int len =
		snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root%s", pid, announced ?: "/tmp");
	if (len >= (int)sizeof(path))
		return false;
	if (announced)
		return try_path(search, path, PLACE_ORIGINAL);
	if (is_same_folder(path, "/tmp") && search->inner_pid == pid)
		return false;
	return try_folder(search, path, search->inner_pid, PLACE_ORIGINAL);
}

bool pf_side_file_find(struct pf_side_file *file, const struct pf_side_name *name,
		       const char *announced, uint32_t inner_pid)
{
	const struct pf_jit_request *request = file->request;
	struct search search = { .file = file, .name = name, .inner_pid = inner_pid };
	uint64_t started = pf_process_start(request->pid);
	if (!request->live && request->recorded_until && started > request->recorded_until + SLACK)
		search.successor = started;
	bool running = started && !search.successor;
	if (running && !inner_pid)
		search.inner_pid = pf_process_inner_pid(request->pid);
	bool in_tmp = request->folder && is_same_folder(request->folder, "/tmp");
	return try_copies(&search, request->map_dir, PLACE_COPY) ||
	       try_copies(&search, in_tmp ? NULL : request->folder, PLACE_COPY) ||
	       (running && announced && try_inside(&search, announced)) ||
	       (announced && try_path(&search, announced, PLACE_ORIGINAL)) ||
	       (running && try_inside(&search, NULL)) ||
	       try_folder(&search, "/tmp", request->pid, PLACE_ORIGINAL);
}
