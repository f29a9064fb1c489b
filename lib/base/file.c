/* Careful file access. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

int pf_file_open(const char *path, struct stat *st)
{
	struct stat own;
	if (!st)
		st = &own;
	/* Merely opening a device can have effects, so look first; and again, in case of a race. */
	if (stat(path, st) != 0)
		return -1;
	if (S_ISREG(st->st_mode)) {
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd < 0 || (fstat(fd, st) == 0 && S_ISREG(st->st_mode)))
			return fd;
		close(fd);
	}
	errno = EINVAL;
	return -1;
}

struct pf_error *pf_file_read(const char *path, size_t limit, struct pf_buf *ret)
{
	struct stat st;
	PF_AUTO_CLOSE int fd = pf_file_open(path, &st);
	if (fd < 0)
		return errno == EINVAL ? pf_error_create("%s: not a regular file", path) :
					 pf_error_system(errno, "%s", path);
	/* Files under /proc tell no size. */
	size_t step = st.st_size ? (size_t)st.st_size + 1 : (size_t)1 << 16;
	for (size_t total = 0; total <= limit && (uint64_t)st.st_size <= limit;) {
		if (!pf_buf_reserve(ret, step))
			return pf_error_nomem();
		ssize_t got = pf_file_read_at(fd, ret->data + ret->len, step, total);
		if (got < 0)
			return pf_error_system(errno, "%s", path);
		total += got;
		ret->len += got;
		ret->data[ret->len] = '\0';
		if ((size_t)got < step && total <= limit)
			return NULL;
	}
	return pf_error_create("%s: larger than the limit of %zu bytes", path, limit);
}

ssize_t pf_file_read_at(int fd, void *bytes, size_t len, uint64_t offset)
{
	size_t done = 0;
	if (offset > (uint64_t)INT64_MAX - len)
		return 0;
	while (done < len) {
		ssize_t got = pread(fd, (char *)bytes + done, len - done, (off_t)(offset + done));
		if (got == 0)
			break;
		if (got > 0)
			done += got;
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

bool pf_file_may_retry(int fd, short events)
{
	return errno == EINTR ||
	       (errno == EAGAIN &&
		(poll(&(struct pollfd){ fd, events }, 1, -1) >= 0 || errno == EINTR));
}

bool pf_file_write(int fd, const void *bytes, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t put = write(fd, (const char *)bytes + done, len - done);
		if (put >= 0)
			done += put;
		else if (!pf_file_may_retry(fd, POLLOUT))
			return false;
	}
	return true;
}

char *pf_path_dir(const char *path)
{
	const char *slash = strrchr(path, '/');
	if (!slash)
		return strdup(".");
	return strndup(path, slash == path ? 1 : (size_t)(slash - path));
}
