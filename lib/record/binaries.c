#include "record/binaries.h"

#include "base/file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

/* Of all copies; and of those whose file is still at its path, where a reader finds it too. */
#define MAX_BYTES ((uint64_t)4 << 30)
#define MAX_BYTES_IN_PLACE ((uint64_t)256 << 20)
#define SLICE ((size_t)4 << 20)
#define MAX_WARNINGS 5
#define NAME_SIZE 96
/* Stands in a record for a file of which nothing certain is known. */
#define UNKNOWN_INODE UINT64_MAX

enum state { ABSENT, OPEN, COPIED, DROPPED };

struct pf_kept_binary {
	enum state state;
	char *path; /* Of its first mapping, without " (deleted)". */
	uint32_t pid;
	struct pf_perf_mapping identity; /* Only the build id and the inode count. */
	uint64_t first_mapped;		 /* In nanoseconds since the epoch. */
	struct stat status;		 /* When it was opened. */
	int fd, copy_fd; /* While it is OPEN; the second is -1 until copying begins. */
	off_t copied;
	/* The last process in which an earlier mapping of it was looked into. */
	uint32_t sought_in;
	bool needed, changed;
	bool is_rebuilt;   /* From memory, so it has no symbol table. */
	bool is_contained; /* A container has a file of its own with this build id. */
	char *loss;	   /* Why it is not kept; NULL if that is no loss. */
};

static const char *name_of(const struct pf_binaries *binaries, const struct pf_kept_binary *binary)
{
	return pf_intern_bytes(&binaries->names, binary - binaries->items.items);
}

static void set_loss(struct pf_binaries *binaries, struct pf_kept_binary *binary, const char *why)
{
	free(binary->loss);
	binary->loss = why ? strdup(why) : NULL;
	if (why && !binary->loss)
		pf_diag_nomem(binaries->diag);
}

static void close_files(struct pf_binaries *binaries, struct pf_kept_binary *binary)
{
	if (binary->state != OPEN)
		return;
	close(binary->fd);
	pf_fd_cleanup(&binary->copy_fd);
	binaries->open_files--;
}

/* Gives @binary up. @why is NULL if the reader does as well without a copy. */
static void drop(struct pf_binaries *binaries, struct pf_kept_binary *binary, const char *why)
{
	close_files(binaries, binary);
	unlinkat(binaries->folder->fd, name_of(binaries, binary), 0);
	binary->state = DROPPED;
	set_loss(binaries, binary, why);
}

static void drop_changed(struct pf_binaries *binaries, struct pf_kept_binary *binary)
{
	binary->changed = true;
	drop(binaries, binary, "it was overwritten while it was being recorded");
}

void pf_binaries_deinit(struct pf_binaries *binaries)
{
	for (size_t i = 0; i < binaries->items.len; i++) {
		struct pf_kept_binary *binary = &binaries->items.items[i];
		close_files(binaries, binary);
		free(binary->path);
		free(binary->loss);
	}
	free(binaries->items.items);
	pf_intern_deinit(&binaries->names);
	pf_intern_deinit(&binaries->inodes);
	pf_ids_deinit(&binaries->by_inode);
	pf_ids_deinit(&binaries->queue);
	pf_maps_deinit(&binaries->maps);
}

static bool has_same_content(const struct stat *now, const struct stat *then)
{
	return now->st_size == then->st_size && pf_file_time(now) == pf_file_time(then);
}

/* Whether a reader on this machine finds the file at its path. */
static bool is_in_place(const struct pf_kept_binary *binary)
{
	struct stat st;
	return stat(binary->path, &st) == 0 && pf_file_is_same(&st, &binary->status) &&
	       has_same_content(&st, &binary->status);
}

/* A package's file, which its build id will tell from any later one, and can fetch again. */
static bool can_stay(const struct pf_kept_binary *binary)
{
	static const char *const folders[] = { "/usr/",	  "/bin/",   "/sbin/", "/lib/",
					       "/lib32/", "/lib64/", "/nix/",  "/snap/" };
	if (!binary->identity.build_id.len || binary->is_contained ||
	    pf_string_starts(binary->path, "/usr/src/") ||
	    pf_string_starts(binary->path, "/usr/local/"))
		return false;
	for (size_t i = 0; i < PF_ARRAY_SIZE(folders); i++)
		if (pf_string_starts(binary->path, folders[i]))
			return is_in_place(binary);
	return false;
}

/* Returns why the copy cannot be made, or NULL. */
static const char *reserve_room(struct pf_binaries *binaries, const struct pf_kept_binary *binary)
{
	uint64_t size = binary->status.st_size, in_place = is_in_place(binary) ? size : 0;
	struct statvfs disk;
	if (in_place > MAX_BYTES_IN_PLACE - binaries->bytes_in_place)
		return "the copies of files that are still at their paths would pass 256 MiB";
	if (size > MAX_BYTES - binaries->bytes)
		return "the copies would pass 4 GiB";
	/* The samples matter more. */
	if (fstatvfs(binaries->folder->fd, &disk) == 0 && disk.f_blocks &&
	    (uint64_t)disk.f_bavail * disk.f_frsize < 2 * size)
		return "the disk is nearly full";
	binaries->bytes += size;
	binaries->bytes_in_place += in_place;
	return NULL;
}

static void end_copy(struct pf_binaries *binaries, struct pf_kept_binary *binary, bool whole)
{
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *err =
		pf_store_close(binaries->folder, name_of(binaries, binary), binary->copy_fd, whole);
	struct stat st;
	binary->copy_fd = -1;
	if (err) {
		drop(binaries, binary, pf_error_message(err));
	} else if (fstat(binary->fd, &st) != 0 || !has_same_content(&st, &binary->status)) {
		drop_changed(binaries, binary);
	} else {
		close_files(binaries, binary);
		binary->state = COPIED;
	}
}

/* Copies at most a slice of an open binary, and returns how much that was. */
static size_t copy_slice(struct pf_binaries *binaries, struct pf_kept_binary *binary)
{
	if (binary->copy_fd < 0) {
		const char *refusal = reserve_room(binaries, binary);
		if (refusal) {
			drop(binaries, binary, refusal);
			return 0;
		}
		binary->copy_fd = pf_store_create(binaries->folder, name_of(binaries, binary));
	}
	ssize_t moved = -1;
	if (binary->copy_fd >= 0)
		moved = sendfile(binary->copy_fd, binary->fd, &binary->copied, SLICE);
	if (moved < 0 ? errno != EINTR : !moved || binary->copied >= binary->status.st_size)
		end_copy(binaries, binary, moved >= 0);
	return pf_max(moved, 0);
}

static void copy_now(struct pf_binaries *binaries, struct pf_kept_binary *binary)
{
	if (binary->state == OPEN && can_stay(binary))
		drop(binaries, binary, NULL);
	while (binary->state == OPEN)
		copy_slice(binaries, binary);
}

void pf_binaries_work(struct pf_binaries *binaries)
{
	for (size_t done = 0; done < SLICE && binaries->next < binaries->queue.len;) {
		struct pf_kept_binary *binary =
			&binaries->items.items[binaries->queue.items[binaries->next]];
		if (binary->state == OPEN)
			done += copy_slice(binaries, binary);
		binaries->next += binary->state != OPEN;
	}
}

static void enqueue(struct pf_binaries *binaries, const struct pf_kept_binary *binary)
{
	if (binary->needed && binary->state == OPEN && !can_stay(binary) &&
	    !pf_array_push(&binaries->queue, binary - binaries->items.items))
		pf_diag_nomem(binaries->diag);
}

void pf_binaries_need(struct pf_binaries *binaries, uint32_t id)
{
	struct pf_kept_binary *binary = &binaries->items.items[id];
	if (binary->needed)
		return;
	binary->needed = true;
	enqueue(binaries, binary);
}

/* Takes over @fd, the file of a binary that was absent. */
static void adopt(struct pf_binaries *binaries, struct pf_kept_binary *binary, int fd,
		  enum pf_file_source source)
{
	struct rlimit files;
	binary->is_rebuilt = source == PF_FILE_REBUILT;
	fstat(fd, &binary->status);
	binary->fd = fd;
	binary->copy_fd = -1;
	binary->state = OPEN;
	binaries->open_files++;
	set_loss(binaries, binary, NULL);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0 && binaries->open_files > files.rlim_cur / 2)
		copy_now(binaries, binary);
	enqueue(binaries, binary);
}

/* NULL when memory runs out. */
static struct pf_kept_binary *find_binary(struct pf_binaries *binaries, uint32_t pid,
					  const struct pf_perf_mapping *mapping)
{
	char name[NAME_SIZE], text[PF_BUILD_ID_TEXT];
	if (mapping->build_id.len)
		snprintf(name, sizeof(name), PF_FOLDER_BINARY,
			 pf_build_id_format(&mapping->build_id, text));
	else
		snprintf(name, sizeof(name), PF_FOLDER_BINARY_BY_INODE, (uintmax_t)mapping->device,
			 (uintmax_t)mapping->inode, (uintmax_t)mapping->generation);
	uint32_t id = pf_intern_add_string(&binaries->names, name);
	struct pf_kept_binary *binary = id && pf_array_extend(&binaries->items, (size_t)id + 1) ?
						&binaries->items.items[id] :
						NULL;
	if (binary && !binary->path)
		*binary = (struct pf_kept_binary){
			ABSENT, strndup(mapping->path, pf_mapped_path_len(mapping->path)), pid,
			*mapping, UINT64_MAX
		};
	if (binary && binary->path)
		return binary;
	pf_diag_nomem(binaries->diag);
	return NULL;
}

static bool is_file(const char *path)
{
	return path[0] == '/' && path[1] != '/' && !pf_string_starts(path, "/dev/zero") &&
	       !pf_string_starts(path, "/anon_hugepage") && !pf_string_starts(path, "/SYSV");
}

static void note_absence(struct pf_binaries *binaries, struct pf_kept_binary *binary,
			 enum pf_file_source source)
{
	/* Such memory mostly holds generated code. */
	if (!pf_string_starts(binary->path, "/memfd:"))
		set_loss(binaries, binary,
			 source == PF_FILE_DENIED ? "it may not be read, except by root" :
						    "it was gone before it could be opened");
}

/* Whether a file that is no ELF file is empty, or has the start of one. */
static bool is_being_rewritten(int fd)
{
	char magic[SELFMAG];
	return pf_file_read_at(fd, magic, SELFMAG, 0) < SELFMAG ||
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static void seek(struct pf_binaries *binaries, struct pf_kept_binary *binary,
		 const struct pf_mapped_file *wanted)
{
	struct pf_build_id id;
	enum pf_file_source source;
	int fd = pf_mapped_file_open(wanted, &source);
	if (fd < 0) {
		note_absence(binaries, binary, source);
	} else if (pf_mapped_file_build_id(fd, &id)) {
		adopt(binaries, binary, fd, source);
	} else {
		if (is_being_rewritten(fd))
			note_absence(binaries, binary, PF_FILE_GONE);
		else
			drop(binaries, binary, NULL);
		close(fd);
	}
}

/* A file that is overwritten keeps its inode, so the reader could not tell its builds apart. */
static bool has_changed(const struct pf_kept_binary *binary, const struct pf_mapped_file *wanted)
{
	const struct stat *then = &binary->status;
	struct stat now;
	/* Its times are those of the rebuilding. */
	if (binary->is_rebuilt)
		return false;
	uint64_t touched = (uint64_t)then->st_ctim.tv_sec * PF_NS_PER_S + then->st_ctim.tv_nsec;
	if (pf_min(pf_file_time(then), touched) > binary->first_mapped)
		return true;
	PF_AUTO_CLOSE int fd =
		wanted->root ? pf_root_open(wanted->root, wanted->mapping->path, &now) : -1;
	return fd >= 0 && pf_file_is_same(&now, then) && !has_same_content(&now, then);
}

/* The host's file of the same build may be upgraded long before the container's image is. */
static void note_container(struct pf_binaries *binaries, struct pf_kept_binary *binary,
			   const struct pf_mapped_file *wanted)
{
	struct stat st;
	if (binary->state != OPEN || !wanted->root || !wanted->root->container || !can_stay(binary))
		return;
	PF_AUTO_CLOSE int fd = pf_root_open(wanted->root, wanted->mapping->path, &st);
	binary->is_contained = fd >= 0 && !pf_file_is_same(&st, &binary->status);
	enqueue(binaries, binary);
}

uint32_t pf_binaries_add(struct pf_binaries *binaries, uint32_t pid, const struct pf_root *root,
			 const struct pf_perf_mapping *mapping, uint64_t time)
{
	const struct pf_mapped_file wanted = { pid, mapping, root, binaries->roots,
					       &binaries->maps };
	bool is_known = is_file(mapping->path) && (mapping->build_id.len || mapping->inode);
	struct pf_kept_binary *binary = is_known ? find_binary(binaries, pid, mapping) : NULL;
	if (!binary)
		return 0;
	binary->first_mapped = pf_min(binary->first_mapped, time);
	if (binary->state == ABSENT)
		seek(binaries, binary, &wanted);
	note_container(binaries, binary, &wanted);
	if (!mapping->build_id.len && (binary->state == OPEN || binary->state == COPIED) &&
	    has_changed(binary, &wanted))
		drop_changed(binaries, binary);
	return binary - binaries->items.items;
}

static void set_inode(struct pf_perf_mapping *mapping, struct pf_inode inode)
{
	mapping->build_id = (struct pf_build_id){ 0 };
	mapping->device = inode.device;
	mapping->inode = inode.number;
	mapping->generation = inode.generation;
}

/* Whether perf saw the process's own files. Only root may enter another's mount namespace. */
static bool can_trust_perf(const struct pf_root *root)
{
	return geteuid() == 0 || (root && !root->container);
}

/* Finds the binary of the line of /proc/PID/maps that @wanted has. NULL if it is no ELF file. */
static struct pf_kept_binary *identify(struct pf_binaries *binaries,
				       const struct pf_mapped_file *wanted)
{
	struct pf_perf_mapping mapping = *wanted->mapping;
	enum pf_file_source source;
	PF_AUTO_CLOSE int fd = pf_mapped_file_open(wanted, &source);
	if (fd >= 0 || !mapping.build_id.len || !can_trust_perf(wanted->root))
		set_inode(&mapping, wanted->line->inode);
	if (fd >= 0 && !pf_mapped_file_build_id(fd, &mapping.build_id))
		return NULL;
	if (fd >= 0)
		mapping.generation = pf_inode_of(fd).generation;
	struct pf_kept_binary *binary = find_binary(binaries, wanted->pid, &mapping);
	if (binary && binary->state == ABSENT && fd < 0) {
		note_absence(binaries, binary, source);
	} else if (binary && binary->state == ABSENT) {
		adopt(binaries, binary, fd, source);
		fd = -1;
	} else if (binary) {
		note_container(binaries, binary, wanted);
	}
	return binary;
}

uint32_t pf_binaries_add_existing(struct pf_binaries *binaries, uint32_t pid,
				  const struct pf_root *root, struct pf_perf_mapping *mapping)
{
	if (!is_file(mapping->path))
		return 0;
	const struct pf_maps_line *line = pf_maps_find(&binaries->maps, pid, mapping);
	if (!line) {
		if (mapping->build_id.len && !can_trust_perf(root))
			set_inode(mapping, (struct pf_inode){ .number = UNKNOWN_INODE });
		return pf_binaries_add(binaries, pid, root, mapping, UINT64_MAX);
	}
	/* The snapshots of a btrfs share their numbers. */
	const uint64_t key[] = { line->inode.device, line->inode.number, (uintptr_t)root };
	uint32_t inode = pf_intern_add(&binaries->inodes, key, sizeof(key));
	if (!inode || !pf_array_extend(&binaries->by_inode, (size_t)inode + 1)) {
		pf_diag_nomem(binaries->diag);
		return 0;
	}
	uint32_t *id = &binaries->by_inode.items[inode];
	const struct pf_kept_binary *known = *id ? &binaries->items.items[*id] : NULL;
	if (!known || (known->state == ABSENT && known->sought_in != pid)) {
		struct pf_kept_binary *binary = identify(
			binaries, &(struct pf_mapped_file){ pid, mapping, root, binaries->roots,
							    &binaries->maps, line });
		*id = binary ? binary - binaries->items.items : 0;
		if (binary)
			binary->sought_in = pid;
	}
	if (*id) {
		const struct pf_perf_mapping *identity = &binaries->items.items[*id].identity;
		set_inode(mapping, (struct pf_inode){ identity->device, identity->inode,
						      identity->generation });
		mapping->build_id = identity->build_id;
	}
	return *id;
}

static void report_loss(struct pf_binaries *binaries, const struct pf_kept_binary *binary,
			size_t *count)
{
	bool in_place = binary->state == DROPPED && !binary->changed && is_in_place(binary);
	/* An empty copy tells the reader not to take whatever has the path. */
	if (!in_place && !binary->identity.build_id.len)
		pf_error_destroy(
			pf_store_write(binaries->folder, name_of(binaries, binary), "", 0));
	if (++*count > MAX_WARNINGS)
		return;
	if (in_place)
		pf_diag_note(binaries->diag,
			     "%s is not copied, as %s; before you rebuild it, save it for "
			     "\"flamegraph --symfs\" to find",
			     binary->path, binary->loss);
	else
		pf_diag_warn(binaries->diag, "%s of process %" PRIu32 " could not be kept: %s",
			     binary->path, binary->pid, binary->loss);
}

static void report_rebuilding(struct pf_binaries *binaries, const struct pf_kept_binary *binary)
{
	pf_diag_note(binaries->diag,
		     "%s was deleted or replaced, so it is copied from the memory of its process, "
		     "which holds only the names that it exports; root can copy all of it",
		     binary->path);
}

void pf_binaries_finish(struct pf_binaries *binaries)
{
	size_t losses = 0, rebuilt = 0;
	for (size_t i = 0; i < binaries->items.len; i++) {
		struct pf_kept_binary *binary = &binaries->items.items[i];
		if (!binary->needed) {
			if (binary->state == COPIED)
				drop(binaries, binary, NULL);
			continue;
		}
		copy_now(binaries, binary);
		if (binary->loss)
			report_loss(binaries, binary, &losses);
		else if (binary->is_rebuilt && ++rebuilt <= MAX_WARNINGS)
			report_rebuilding(binaries, binary);
	}
	if (losses > MAX_WARNINGS)
		pf_diag_warn(binaries->diag, "%zu more binaries are not kept",
			     losses - MAX_WARNINGS);
}
