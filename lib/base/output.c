/*
 * Output files that appear whole or not at all. The bytes go to a file without a name, which the
 * kernel reclaims whatever kills us, and it is linked and renamed into place at the end. Where the
 * file system has no such files, a hidden one beside the target stands in.
 */
#include "base/output.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define BUFFER_SIZE ((size_t)1 << 17)
#define NAME_TRIES 1000

struct pf_output {
	char *name;	 /* For messages. */
	char *target;	 /* Where to rename to; NULL when writing straight to a stream or device. */
	char *temporary; /* The file's present name, once it has one. */
	int fd, errnum;
	bool owns_fd;
	size_t used;
	char buffer[BUFFER_SIZE];
};

/* Gives the file a hidden name beside the target, by making it or by linking the open one. */
static bool name_temporary(struct pf_output *out)
{
	PF_AUTO_FREE char *dir = pf_path_dir(out->target);
	char self[32];
	snprintf(self, sizeof(self), "/proc/self/fd/%d", out->fd);
	for (int i = 0; dir && i < NAME_TRIES; i++) {
		char *name = pf_string_format("%s/.perfflame-%d-%d", dir, (int)getpid(), i);
		if (!name)
			break;
		int result;
		if (out->fd >= 0)
			result = linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
		else
			result = out->fd =
				open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (result >= 0) {
			out->temporary = name;
			return true;
		}
		free(name);
		if (errno != EEXIST)
			break;
	}
	return false;
}

static bool open_file(struct pf_output *out, const char *path)
{
	struct stat st;
	bool exists = stat(path, &st) == 0;
	out->owns_fd = true;
	/* /dev/stdout may lead to a file that the shell has open, which must not be replaced. */
	if (exists && (!S_ISREG(st.st_mode) || pf_string_starts(path, "/dev/std") ||
		       pf_string_starts(path, "/dev/fd/") || pf_string_starts(path, "/proc/"))) {
		out->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
		return out->fd >= 0;
	}
	if (exists && access(path, W_OK) != 0)
		return false;
	out->target = exists ? realpath(path, NULL) : strdup(path);
	PF_AUTO_FREE char *dir = out->target ? pf_path_dir(out->target) : NULL;
	if (!dir)
		return false;
	if (access("/proc/self/fd", X_OK) == 0)
		out->fd = open(dir, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
	if (out->fd < 0 && !name_temporary(out))
		return false;
	if (exists)
		(void)fchmod(out->fd, st.st_mode & 0777);
	return true;
}

struct pf_error *pf_output_create(const char *path, struct pf_output **ret)
{
	bool standard = !path || strcmp(path, "-") == 0;
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = calloc(1, sizeof(*out));
	if (!out)
		return pf_error_nomem();
	out->fd = standard ? STDOUT_FILENO : -1;
	out->name = strdup(standard ? "standard output" : path);
	if (!out->name)
		return pf_error_nomem();
	if (!standard && !open_file(out, path))
		return pf_error_system(errno, "cannot write %s", path);
	*ret = PF_TAKE(out);
	return NULL;
}

static void send(struct pf_output *out, const void *bytes, size_t len)
{
	if (!out->errnum && !pf_file_write(out->fd, bytes, len))
		out->errnum = errno;
}

static void flush(struct pf_output *out)
{
	send(out, out->buffer, out->used);
	out->used = 0;
}

void pf_output_write(struct pf_output *out, const void *bytes, size_t len)
{
	if (len > BUFFER_SIZE - out->used)
		flush(out);
	if (len >= BUFFER_SIZE / 2 && !out->used) {
		send(out, bytes, len);
	} else if (len) {
		memcpy(out->buffer + out->used, bytes, len);
		out->used += len;
	}
}

void pf_output_printf(struct pf_output *out, const char *fmt, ...)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	va_list args;
	va_start(args, fmt);
	pf_buf_vprintf(&text, fmt, args);
	va_end(args);
	if (text.failed && !out->errnum)
		out->errnum = ENOMEM;
	pf_output_write(out, text.data, text.len);
}

static bool put_in_place(struct pf_output *out)
{
	if (!out->temporary && !name_temporary(out))
		return false;
	/* Network file systems report a full disk only here. */
	out->owns_fd = false;
	if (close(out->fd) != 0 || rename(out->temporary, out->target) != 0)
		return false;
	free(PF_TAKE(out->temporary));
	return true;
}

struct pf_error *pf_output_commit(struct pf_output *out)
{
	flush(out);
	if (!out->errnum && out->target && !put_in_place(out))
		out->errnum = errno;
	return out->errnum ? pf_error_system(out->errnum, "cannot write %s", out->name) : NULL;
}

void pf_output_destroy(struct pf_output *out)
{
	if (!out)
		return;
	if (out->owns_fd)
		pf_fd_cleanup(&out->fd);
	if (out->temporary)
		unlink(out->temporary);
	free(out->temporary);
	free(out->target);
	free(out->name);
	free(out);
}

bool pf_output_has_failed(const struct pf_output *out)
{
	return out->errnum;
}
