#include "record/roots.h"

#include "base/file.h"
#include "jit/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_LEN 64
#define SHORT_ID_LEN 12
#define MAX_LINKS 40

/* The path in the last line of /proc/PID/cgroup, which is that of version 2 if there is one. */
static const char *read_cgroup(uint32_t pid, struct pf_buf *text)
{
	if (!pf_process_read(pid, "cgroup", text) || !text->len)
		return "";
	pf_buf_truncate(text, text->len - 1);
	return strchr(strrchr(text->data, '\n') ?: text->data, '/') ?: "";
}

/* The id that container engines show, or a service's name, or the number that lsns shows. */
static char *name_container(uint32_t pid, const struct pf_root *root, const struct pf_root *ours)
{
	PF_AUTO_BUF struct pf_buf text = { 0 }, own_text = { 0 };
	const char *cgroup = read_cgroup(pid, &text), *id = NULL;
	if (strcmp(cgroup, read_cgroup(getpid(), &own_text)) == 0)
		cgroup = "";
	for (const char *at = cgroup; *at; at += pf_max(strspn(at, HEX_DIGITS), 1))
		if (strspn(at, HEX_DIGITS) == CONTAINER_ID_LEN)
			id = at;
	if (id)
		return strndup(id, SHORT_ID_LEN);
	const char *unit = pf_path_base(cgroup);
	bool is_plain = true;
	for (const char *at = unit; *at; at++)
		is_plain &= *at > ' ' && *at <= '~';
	/* A login session holds whatever its user starts. */
	if (*unit && is_plain && !pf_string_ends(unit, ".scope") && !pf_string_ends(unit, ".slice"))
		return strdup(unit);
	if (root->namespace != ours->namespace)
		return pf_string_format("mnt:%" PRIu64, root->namespace);
	return pf_string_format("root:%ju", (uintmax_t)root->status.st_ino);
}

static void close_root(struct pf_root *root)
{
	pf_fd_cleanup(&root->fd);
	pf_fd_cleanup(&root->namespace_fd);
	root->fd = root->namespace_fd = -1;
}

static void root_destroy(struct pf_root *root)
{
	close_root(root);
	free(root->container);
	free(root->prefix);
	free(root);
}

/* Takes over the descriptors of @seen. @link is the process's /proc/PID/root. */
static struct pf_root *add_root(struct pf_roots *roots, uint32_t pid, struct pf_root *seen,
				const char *link)
{
	char prefix[PATH_MAX];
	ssize_t len = readlink(link, prefix, sizeof(prefix));
	struct pf_root *root = malloc(sizeof(*root));
	if (root) {
		*root = *seen;
		seen->fd = seen->namespace_fd = -1;
		root->holders = 1;
		root->prefix = strndup(prefix, len > 1 ? len : 0);
		root->container = roots->len ? name_container(pid, root, roots->items[0]) : NULL;
		if (root->prefix && (root->container || !roots->len) && pf_array_push(roots, root))
			return root;
		root_destroy(root);
	}
	roots->failed = true;
	return NULL;
}

struct pf_root *pf_roots_hold(struct pf_roots *roots, uint32_t pid)
{
	char link[32], namespace_link[32];
	struct stat namespace;
	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/root", pid);
	snprintf(namespace_link, sizeof(namespace_link), "/proc/%" PRIu32 "/ns/mnt", pid);
	/* Without its namespace, a root would lose all that is mounted below it. */
	PF_CLEANUP(close_root)
	struct pf_root seen = { .fd = open(link, O_PATH | O_DIRECTORY | O_CLOEXEC),
				.namespace_fd = open(namespace_link, O_RDONLY | O_CLOEXEC) };
	if (fstat(seen.fd, &seen.status) != 0 || fstat(seen.namespace_fd, &namespace) != 0)
		return NULL;
	seen.namespace = namespace.st_ino;
	for (size_t i = 0; i < roots->len; i++) {
		struct pf_root *root = roots->items[i];
		if (root->holders && root->namespace == seen.namespace &&
		    pf_file_is_same(&root->status, &seen.status)) {
			root->holders++;
			return root;
		}
	}
	return add_root(roots, pid, &seen, link);
}

void pf_root_release(struct pf_root *root)
{
	if (root && !--root->holders)
		close_root(root);
}

bool pf_roots_init(struct pf_roots *roots)
{
	return pf_roots_hold(roots, getpid());
}

void pf_roots_deinit(struct pf_roots *roots)
{
	for (size_t i = 0; i < roots->len; i++)
		root_destroy(roots->items[i]);
	free(roots->items);
}

/* Opens @path, which has no dots, and fails with ELOOP or ENOTDIR at a link. */
static int open_plain(int root, char *path, int flags)
{
	PF_AUTO_CLOSE int at = -1;
	char *name = path + 1;
	for (char *slash; (slash = strchr(name, '/')); name = slash + 1) {
		*slash = '\0';
		int next = openat(at < 0 ? root : at, name,
				  O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		*slash = '/';
		if (next < 0)
			return -1;
		pf_fd_cleanup(&at);
		at = next;
	}
	return openat(at < 0 ? root : at, name, flags | O_NOFOLLOW | O_CLOEXEC);
}

/* openat2() does this since Linux 5.6, which many hosts of containers lack. */
int pf_root_open_at(int root, const char *path, int flags)
{
	char done[PATH_MAX] = "", rest[PATH_MAX], target[PATH_MAX];
	size_t links = 0, len = 0;
	bool fits = (size_t)snprintf(rest, sizeof(rest), "%s", path) < sizeof(rest);
	for (const char *name = rest; fits && *(name += strspn(name, "/"));) {
		size_t size = strcspn(name, "/"), parent = len;
		const char *after = name + size;
		if (size == 2 && pf_string_starts(name, "..") && len) {
			len = strrchr(done, '/') - done;
		} else if (size > 2 || strspn(name, ".") < size) {
			len += snprintf(done + len, sizeof(done) - len, "/%.*s", (int)size, name);
			if (len >= sizeof(done))
				break;
			PF_AUTO_CLOSE int fd = open_plain(root, done, O_PATH);
			if (fd < 0)
				return -1;
			ssize_t got = readlinkat(fd, "", target, sizeof(target));
			if (got > 0) {
				fits = ++links <= MAX_LINKS && got + strlen(after) < sizeof(rest);
				if (!fits)
					break;
				memmove(rest + got, after, strlen(after) + 1);
				after = memcpy(rest, target, got);
				len = *target == '/' ? 0 : parent;
			}
		}
		done[len] = '\0';
		name = after;
	}
	errno = ELOOP;
	if (!fits || len >= sizeof(done))
		return -1;
	return len ? open_plain(root, done, flags) : openat(root, ".", flags | O_CLOEXEC);
}

int pf_root_open(const struct pf_root *root, const char *path, struct stat *st)
{
	PF_AUTO_FREE char *dir = pf_path_dir(path);
	PF_AUTO_CLOSE int parent = dir ? pf_root_open_at(root->fd, dir, O_PATH | O_DIRECTORY) : -1;
	PF_AUTO_CLOSE int place =
		parent < 0 ? -1 :
			     openat(parent, pf_path_base(path), O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (place < 0 || fstat(place, st) != 0)
		return -1;
	if (S_ISLNK(st->st_mode)) {
		errno = ELOOP;
		return -1;
	}
	char link[32];
	snprintf(link, sizeof(link), "/proc/self/fd/%d", place);
	return pf_file_open(link, st);
}
