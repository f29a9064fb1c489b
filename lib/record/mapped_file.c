#include "record/mapped_file.h"

#include "base/file.h"
#include "jit/process.h"
#include "record/loaded_image.h"
#include "symbols/elf.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#define DELETED " (deleted)"

size_t pf_mapped_path_len(const char *path)
{
	return strlen(path) - (pf_string_ends(path, DELETED) ? strlen(DELETED) : 0);
}

void pf_maps_deinit(struct pf_maps *maps)
{
	pf_buf_deinit(&maps->text);
	free(maps->lines.items);
}

/* Lines read "5581d000-5581e000 r-xp 00001000 fe:00 1234   /usr/bin/cat". */
static bool parse_line(char *at, bool executable, struct pf_maps_line *ret)
{
	*ret = (struct pf_maps_line){ .start = strtoull(at, &at, 16) };
	if (*at != '-')
		return false;
	ret->end = strtoull(at + 1, &at, 16);
	if (strnlen(at, 6) < 6 || (executable && at[3] != 'x'))
		return false;
	ret->offset = strtoull(at + 5, &at, 16);
	ret->inode.device = strtoull(at, &at, 16) << 32;
	if (*at != ':')
		return false;
	ret->inode.device |= strtoull(at + 1, &at, 16);
	ret->inode.number = strtoull(at, &at, 10);
	ret->path = at + strspn(at, " ");
	return ret->inode.number;
}

static void read_maps(struct pf_maps *maps, uint32_t pid, bool executable)
{
	maps->pid = pid;
	maps->lines.len = 0;
	pf_buf_truncate(&maps->text, 0);
	if (!pf_process_read(pid, "maps", &maps->text))
		return;
	for (char *at = maps->text.data, *end; at && (end = strchr(at, '\n')); at = end + 1) {
		struct pf_maps_line line;
		*end = '\0';
		if (parse_line(at, executable, &line) && !pf_array_push(&maps->lines, line))
			maps->text.failed = true;
	}
}

static int compare_address(const void *key, const void *item)
{
	const struct pf_maps_line *line = item;
	uint64_t address = *(const uint64_t *)key;
	return address < line->start ? -1 : address >= line->end;
}

static const struct pf_maps_line *find_line(const struct pf_maps *maps, uint64_t address)
{
	return maps->lines.len ? bsearch(&address, maps->lines.items, maps->lines.len,
					 sizeof(*maps->lines.items), compare_address) :
				 NULL;
}

const struct pf_maps_line *pf_maps_find(struct pf_maps *maps, uint32_t pid,
					const struct pf_perf_mapping *mapping)
{
	if (maps->pid != pid)
		read_maps(maps, pid, true);
	const struct pf_maps_line *line = find_line(maps, mapping->start);
	if (!line)
		return NULL;
	/* After an exec, another program may be at the address. A chroot lengthens the path. */
	size_t len = pf_mapped_path_len(mapping->path), own = pf_mapped_path_len(line->path);
	return own >= len && memcmp(line->path + own - len, mapping->path, len) == 0 ? line : NULL;
}

static bool is_same_file(const struct pf_maps_line *one, const struct pf_maps_line *other)
{
	return one->inode.device == other->inode.device && one->inode.number == other->inode.number;
}

/* Where stat() numbers a file otherwise than /proc/PID/maps does, a mapping of our own tells. */
static bool is_file_of(int fd, const struct pf_maps_line *line)
{
	enum pf_inode_match match = pf_inode_match(fd, &line->inode);
	if (match == PF_INODE_SAME || match == PF_INODE_OTHER)
		return match == PF_INODE_SAME;
	PF_CLEANUP(pf_maps_deinit) struct pf_maps own = { 0 };
	void *address = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (address == MAP_FAILED)
		return false;
	read_maps(&own, getpid(), false);
	munmap(address, 1);
	const struct pf_maps_line *ours = find_line(&own, (uintptr_t)address);
	return ours && is_same_file(ours, line);
}

static int rebuild(uint32_t pid, const struct pf_maps_line *line)
{
	PF_CLEANUP(pf_maps_deinit) struct pf_maps all = { 0 };
	read_maps(&all, pid, false);
	for (size_t i = all.lines.len; i--;) {
		const struct pf_maps_line *first = &all.lines.items[i];
		if (first->start <= line->start && !first->offset && is_same_file(first, line))
			return pf_loaded_image_open(pid, first->start);
	}
	return -1;
}

bool pf_mapped_file_build_id(int fd, struct pf_build_id *ret)
{
	char link[32];
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *elf = NULL;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	pf_elf_open(link, NULL, &elf);
	*ret = elf ? elf->build_id : (struct pf_build_id){ 0 };
	return elf;
}

/* @is_own: the candidate was reached through the process or its root. */
static bool is_wanted(const struct pf_mapped_file *wanted, int fd, bool is_own)
{
	const struct pf_perf_mapping *mapping = wanted->mapping;
	struct pf_build_id id;
	if (wanted->line)
		return is_file_of(fd, wanted->line);
	if (mapping->build_id.len)
		return pf_mapped_file_build_id(fd, &id) &&
		       pf_build_id_equal(&id, &mapping->build_id);
	enum pf_inode_match match = pf_inode_match(
		fd, &(struct pf_inode){ mapping->device, mapping->inode, mapping->generation });
	if (match != PF_INODE_UNSURE)
		return match == PF_INODE_SAME || (match == PF_INODE_LIKELY && is_own);
	wanted->maps->pid = 0;
	const struct pf_maps_line *line = pf_maps_find(wanted->maps, wanted->pid, mapping);
	return line && is_file_of(fd, line);
}

struct attempt {
	const struct pf_mapped_file *wanted;
	int fd;
	bool denied;
};

/* Takes over @fd, which may be -1 with errno set. */
static void consider(struct attempt *attempt, int fd, bool is_own)
{
	if (fd < 0)
		attempt->denied |= is_own && (errno == EACCES || errno == EPERM);
	else if (is_wanted(attempt->wanted, fd, is_own))
		attempt->fd = fd;
	else
		close(fd);
}

static void try_root(struct attempt *attempt, const struct pf_root *root, const char *path)
{
	struct stat st;
	if (attempt->fd >= 0 || !root || !root->holders)
		return;
	bool is_own = root == attempt->wanted->root;
	consider(attempt, pf_root_open(root, path, &st), is_own);
	if (attempt->fd < 0 && *root->prefix && pf_string_starts(path, root->prefix))
		consider(attempt, pf_root_open(root, path + strlen(root->prefix), &st), is_own);
}

/* These links lead to a file even if it is deleted. Only root may follow those of map_files. */
static void try_links(struct attempt *attempt, uint64_t start, uint64_t end)
{
	char link[80];
	uint32_t pid = attempt->wanted->pid;
	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, pid, start,
		 end);
	if (attempt->fd < 0)
		consider(attempt, pf_file_open(link, NULL), true);
	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/exe", pid);
	if (attempt->fd < 0)
		consider(attempt, pf_file_open(link, NULL), true);
}

/* A file of the same build is better than a rebuilt one. Takes over @rebuilt, which may be -1. */
static int prefer_file(const struct pf_mapped_file *wanted, const char *path, int rebuilt,
		       enum pf_file_source *source)
{
	struct pf_perf_mapping mapping = *wanted->mapping;
	const struct pf_mapped_file by_id = { wanted->pid, &mapping, wanted->root,
					      .maps = wanted->maps };
	struct attempt attempt = { &by_id, -1 };
	if (rebuilt < 0)
		return -1;
	if (pf_mapped_file_build_id(rebuilt, &mapping.build_id) && mapping.build_id.len)
		try_root(&attempt, wanted->root, path);
	*source = attempt.fd < 0 ? PF_FILE_REBUILT : PF_FILE_OPENED;
	if (attempt.fd < 0)
		return rebuilt;
	close(rebuilt);
	return attempt.fd;
}

/* Rebuilds the file of @line, unless that is no longer the one that the kernel reported. */
static int try_memory(const struct pf_mapped_file *wanted, const struct pf_maps_line *line)
{
	const struct pf_perf_mapping *mapping = wanted->mapping;
	if (wanted->line)
		return rebuild(wanted->pid, line);
	/* Runtimes map thousands of pieces of a memfd, and it is no ELF file. */
	if (!mapping->build_id.len)
		return mapping->inode == line->inode.number &&
				       !pf_string_starts(line->path, "/memfd:") ?
			       rebuild(wanted->pid, line) :
			       -1;
	int fd = rebuild(wanted->pid, line);
	if (fd < 0 || is_wanted(wanted, fd, true))
		return fd;
	close(fd);
	return -1;
}

int pf_mapped_file_open(const struct pf_mapped_file *wanted, enum pf_file_source *source)
{
	const struct pf_perf_mapping *mapping = wanted->mapping;
	const struct pf_maps_line *line = wanted->line;
	struct attempt attempt = { wanted, -1 };
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%.*s", (int)pf_mapped_path_len(mapping->path), mapping->path);
	try_root(&attempt, wanted->root, path);
	if (attempt.fd < 0 && !line) {
		wanted->maps->pid = 0;
		line = pf_maps_find(wanted->maps, wanted->pid, mapping);
	}
	if (line)
		try_links(&attempt, line->start, line->end);
	/* A process that has ended may have run in a root that another still holds. */
	for (size_t i = 0; i < wanted->roots->len; i++)
		if (wanted->roots->items[i] != wanted->root)
			try_root(&attempt, wanted->roots->items[i], path);
	*source = attempt.fd >= 0 ? PF_FILE_OPENED : attempt.denied ? PF_FILE_DENIED : PF_FILE_GONE;
	if (attempt.fd >= 0 || !line)
		return attempt.fd;
	return prefer_file(wanted, path, try_memory(wanted, line), source);
}
