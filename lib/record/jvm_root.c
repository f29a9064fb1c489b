#include "record/jvm_root.h"

#include "base/file.h"
#include "jit/process.h"
#include "record/roots.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

/* The C library would change the user of every thread. */
#ifdef SYS_setresuid32
#define SET_USER SYS_setresuid32
#define SET_GROUP SYS_setresgid32
#else
#define SET_USER SYS_setresuid
#define SET_GROUP SYS_setresgid
#endif

#define MAX_NAME_TRIES 1000

struct pf_jvm_exchange {
	uint32_t pid, uid, gid;
	int root;
	int parent, folder; /* Of our own folder, or -1. */
	char *path;	    /* The same, as the JVM sees it. */
};

static struct pf_jvm_user become(uint32_t uid, uint32_t gid)
{
	struct pf_jvm_user user = { .uid = geteuid(), .gid = getegid() };
	user.is_switched = !user.uid && (uid || gid != user.gid);
	if (user.is_switched && syscall(SET_GROUP, -1, gid, -1) == 0)
		syscall(SET_USER, -1, uid, -1);
	return user;
}

struct pf_jvm_user pf_jvm_user_enter(uint32_t pid)
{
	return become(pf_process_status(pid, "Uid:", 10), pf_process_status(pid, "Gid:", 10));
}

void pf_jvm_user_leave(struct pf_jvm_user *user)
{
	int cause = errno;
	if (user->is_switched && syscall(SET_USER, -1, user->uid, -1) == 0)
		syscall(SET_GROUP, -1, user->gid, -1);
	user->is_switched = false;
	errno = cause;
}

int pf_jvm_root_open(uint32_t pid)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root", pid);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

struct pf_error *pf_jvm_exchange_create(uint32_t pid, struct pf_jvm_exchange **ret)
{
	PF_AUTO_FREE struct pf_jvm_exchange *exchange = malloc(sizeof(*exchange));
	if (!exchange)
		return pf_error_nomem();
	*exchange = (struct pf_jvm_exchange){ pid,
					      pf_process_status(pid, "Uid:", 10),
					      pf_process_status(pid, "Gid:", 10),
					      pf_jvm_root_open(pid),
					      -1,
					      -1 };
	if (exchange->root < 0)
		return pf_error_system(errno, "cannot see the files of process %" PRIu32, pid);
	*ret = PF_TAKE(exchange);
	return NULL;
}

void pf_jvm_exchange_destroy(struct pf_jvm_exchange *exchange)
{
	if (!exchange)
		return;
	PF_AUTO_JVM_USER struct pf_jvm_user user = become(exchange->uid, exchange->gid);
	DIR *files = exchange->folder < 0 ? NULL : fdopendir(exchange->folder);
	for (struct dirent *file; files && (file = readdir(files));)
		unlinkat(exchange->folder, file->d_name, 0);
	if (files)
		closedir(files);
	else
		pf_fd_cleanup(&exchange->folder);
	if (exchange->path)
		unlinkat(exchange->parent, pf_path_base(exchange->path), AT_REMOVEDIR);
	pf_fd_cleanup(&exchange->parent);
	pf_fd_cleanup(&exchange->root);
	free(exchange->path);
	free(exchange);
}

/* The first free name is taken, so that a JVM that is recorded again finds its agent loaded. */
static bool make_folder_in(struct pf_jvm_exchange *exchange, const char *place, bool needs_exec)
{
	PF_AUTO_CLOSE int parent = pf_root_open_at(exchange->root, place, O_PATH | O_DIRECTORY);
	struct statvfs mount;
	if (parent < 0 || fstatvfs(parent, &mount) != 0 || (needs_exec && mount.f_flag & ST_NOEXEC))
		return false;
	errno = EEXIST;
	for (int i = 0; i < MAX_NAME_TRIES && errno == EEXIST; i++) {
		PF_AUTO_FREE char *path =
			pf_string_format("%s/perfflame-" PACKAGE_VERSION "-%d", place, i);
		if (!path || mkdirat(parent, pf_path_base(path), 0700) != 0)
			continue;
		exchange->folder = openat(parent, pf_path_base(path),
					  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		exchange->path = PF_TAKE(path);
		exchange->parent = parent;
		parent = -1;
		return true;
	}
	return false;
}

/* As the JVM's user. */
static struct pf_error *make_folder(struct pf_jvm_exchange *exchange)
{
	static const char *const places[] = { "/tmp", "/var/tmp", "/dev/shm", "/run" };
	for (int needs_exec = 1; needs_exec >= 0; needs_exec--)
		for (size_t i = 0; !exchange->path && i < PF_ARRAY_SIZE(places); i++)
			make_folder_in(exchange, places[i], needs_exec);
	if (exchange->folder < 0)
		return pf_error_create("process %" PRIu32
				       " can write to none of /tmp, /var/tmp, /dev/shm and /run",
				       exchange->pid);
	return NULL;
}

/* As the JVM's user: whether it can open what we know as @ours by that same @path. */
static bool is_shared(const struct pf_jvm_exchange *exchange, const char *path,
		      const struct stat *ours)
{
	struct stat st;
	PF_AUTO_CLOSE int found = pf_root_open_at(exchange->root, path, O_PATH);
	if (found < 0 || fstat(found, &st) != 0 || !pf_file_is_same(&st, ours))
		return false;
	if (S_ISDIR(st.st_mode)) {
		struct statvfs mount;
		return fstatvfs(found, &mount) == 0 && !(mount.f_flag & ST_RDONLY);
	}
	PF_AUTO_CLOSE int fd =
		pf_root_open_at(exchange->root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	return fd >= 0;
}

/* Copies what @from holds now. False with errno on failure. */
static bool copy_file(int from, off_t at, int to)
{
	struct stat st;
	if (to < 0 || fstat(from, &st) != 0)
		return false;
	while (at < st.st_size) {
		ssize_t put = sendfile(to, from, &at, st.st_size - at);
		if (!put || (put < 0 && errno != EINTR))
			return !put;
	}
	return true;
}

struct pf_error *pf_jvm_exchange_offer(struct pf_jvm_exchange *exchange, const char *path,
				       char **ret)
{
	const char *name = pf_path_base(path);
	struct stat st;
	PF_AUTO_CLOSE int ours = pf_file_open(path, &st);
	if (ours < 0)
		return pf_error_system(errno, "%s", path);
	PF_AUTO_JVM_USER struct pf_jvm_user user = become(exchange->uid, exchange->gid);
	if (is_shared(exchange, path, &st))
		return (*ret = strdup(path)) ? NULL : pf_error_nomem();
	PF_TRY(make_folder(exchange));
	PF_AUTO_CLOSE int copy =
		openat(exchange->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
	if (!copy_file(ours, 0, copy))
		return pf_error_system(errno, "cannot copy %s to %s of process %" PRIu32, name,
				       exchange->path, exchange->pid);
	return (*ret = pf_string_format("%s/%s", exchange->path, name)) ? NULL : pf_error_nomem();
}

struct pf_error *pf_jvm_exchange_choose(struct pf_jvm_exchange *exchange, const char *folder,
					const char **ret)
{
	struct stat st;
	*ret = folder;
	if (exchange->uid == geteuid() && pf_process_inner_pid(exchange->pid) == exchange->pid &&
	    stat(folder, &st) == 0 && is_shared(exchange, folder, &st))
		return NULL;
	PF_AUTO_JVM_USER struct pf_jvm_user user = become(exchange->uid, exchange->gid);
	PF_TRY(make_folder(exchange));
	*ret = exchange->path;
	return NULL;
}

int pf_jvm_exchange_open(const struct pf_jvm_exchange *exchange, const char *name)
{
	struct stat st;
	PF_AUTO_JVM_USER struct pf_jvm_user user = become(exchange->uid, exchange->gid);
	if (fstatat(exchange->folder, name, &st, AT_SYMLINK_NOFOLLOW) != 0)
		return -1;
	errno = EINVAL;
	return S_ISREG(st.st_mode) ?
		       openat(exchange->folder, name,
			      O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) :
		       -1;
}

struct pf_error *pf_jvm_exchange_fetch(int fd, uint64_t offset, const struct pf_buf *head,
				       const char *path)
{
	PF_AUTO_CLOSE int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool is_written = copy >= 0 && pf_file_write(copy, pf_buf_text(head), head->len) &&
			  copy_file(fd, (off_t)offset, copy);
	return is_written ? NULL : pf_error_system(errno, "cannot write %s", path);
}
