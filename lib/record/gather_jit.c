#include "record/gather_jit.h"

#include "jit/process.h"
#include "jit/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

/* What V8 logs unasked is a few lines. A larger log is one that the user wanted. */
#define MAX_EMPTY_LOG 16384
/* File times are coarse, and clocks get adjusted. */
#define SLACK_NS (2 * PF_NS_PER_S)
/* The log of a JVM that we attached to is brought in from there as we detach. */
#define EXCHANGE_FOLDER "/perfflame-" PACKAGE_VERSION "-"

struct search {
	const struct pf_store *folder;
	const struct pf_root *root;
	const struct pf_jit_process *process;
	struct pf_diag *diag;
	const struct pf_jit_format *format;
	char name[NAME_MAX]; /* Of the copy. */
};

/* Removes a jitdump that has been copied, and the empty log that node leaves beside it. */
static void remove_litter(uint32_t pid, const char *dump)
{
	PF_AUTO_FREE char *dir = pf_path_dir(dump);
	PF_AUTO_FREE char *pattern = pf_string_format("isolate-0x*-%" PRIu32 "-v8.log", pid);
	PF_AUTO_STRINGS struct pf_strings logs = { 0 };
	unlink(dump);
	if (dir && pattern)
		pf_error_destroy(pf_dir_list(dir, pattern, &logs));
	for (size_t i = 0; i < logs.len; i++) {
		PF_AUTO_FREE char *path = pf_string_format("%s/%s", dir, logs.items[i]);
		struct stat st;
		if (path && lstat(path, &st) == 0 && st.st_size <= MAX_EMPTY_LOG)
			unlink(path);
	}
}

/* What we had written elsewhere goes. A map stays, as perf report seeks it only there. */
static void tidy(const struct search *search, const char *path, const struct stat *copied)
{
	const struct pf_jit_process *process = search->process;
	struct stat st;
	if (search->format == &pf_jitdump_format && process->is_launched &&
	    !pf_process_is_running(process->pid) && lstat(path, &st) == 0 &&
	    pf_file_is_same(&st, copied))
		remove_litter(process->inner_pid ?: process->pid, path);
}

/* Whether there is such a file, usable or not. */
static bool try_path(const struct search *search, const char *path)
{
	const struct pf_root *root = search->root;
	struct stat st;
	PF_AUTO_CLOSE int fd = pf_root_open(root, path, &st);
	if (fd < 0 && errno == ENOENT && *root->prefix && pf_string_starts(path, root->prefix))
		fd = pf_root_open(root, path + strlen(root->prefix), &st);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EBADF))
		return false;
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = NULL;
	if (fd < 0 && (errno == ELOOP || errno == EINVAL))
		err = pf_error_create("cannot copy %s: it is %s", path,
				      errno == ELOOP ? "a link" : "not a regular file");
	else if (fd < 0)
		err = pf_error_system(errno, "cannot copy %s", path);
	else if (pf_file_time(&st) + SLACK_NS < search->process->started)
		return false; /* An earlier process had the pid. */
	else
		err = pf_store_copy_fd(search->folder, search->name, fd);
	if (err)
		pf_diag_warn(search->diag,
			     "%s; the folder will lack these names of process %" PRIu32,
			     pf_error_message(err), search->process->pid);
	else
		tidy(search, path, &st);
	return true;
}

/* The pid that the process knows itself by, or 0 if even a guess is unsafe. */
static uint32_t find_inner_pid(const struct search *search)
{
	const struct pf_jit_process *process = search->process;
	return process->inner_pid ?: search->root->container ? 0 : process->pid;
}

static void gather_format(struct search *search)
{
	const struct pf_side_name *kind = &search->format->name;
	const struct pf_strings *announced = &search->process->announced;
	char path[NAME_MAX];
	snprintf(search->name, sizeof(search->name), "%s%" PRIu32 "%s", kind->prefix,
		 search->process->pid, kind->suffix);
	if (faccessat(search->folder->fd, search->name, F_OK, 0) == 0)
		return;
	for (size_t i = announced->len; i--;)
		if (pf_side_name_pid(kind, announced->items[i]) &&
		    (strstr(announced->items[i], EXCHANGE_FOLDER) ||
		     try_path(search, announced->items[i])))
			return;
	uint32_t inner_pid = find_inner_pid(search);
	snprintf(path, sizeof(path), "/tmp/%s%" PRIu32 "%s", kind->prefix, inner_pid, kind->suffix);
	if (inner_pid)
		try_path(search, path);
}

void pf_gather_jit_files(const struct pf_store *folder, const struct pf_root *root,
			 const struct pf_jit_process *process, struct pf_diag *diag)
{
	static const struct pf_jit_format *const formats[] = { &pf_jvm_log_format,
							       &pf_jitdump_format,
							       &pf_perf_map_format };
	for (size_t i = 0; i < PF_ARRAY_SIZE(formats); i++)
		gather_format(&(struct search){ folder, root, process, diag, formats[i] });
}
