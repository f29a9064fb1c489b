/*
 * Finding the very file that a recording ran. With a build id any place will do, since the id
 * decides. Without one only the recorder's copy will, or the recorded path if the file there has
 * not changed since and its inode does not speak against it.
 */
#include "base/file.h"
#include "folder/folder.h"
#include "symbols/host.h"
#include "symbols/probe.h"

#include <stdio.h>

#define RESTORE "put the recorded build under --symfs, or record again"

struct lookup {
	struct pf_probe probe;
	const struct pf_binary_request *request;
	bool expected; /* The right file belongs at the path in hand, so a wrong one is news. */
	bool timed;
	bool is_lost; /* The recorder found that the path led to another file, or to none. */
	struct pf_excuse excuse; /* Of the first wrong file. */
	struct pf_buf warning;
};

/* Returns false. @fmt continues a sentence that starts with the path. */
PF_PRINTF(4, 5)
static bool refuse(struct lookup *lookup, const char *path, struct pf_excuse excuse,
		   const char *fmt, ...)
{
	if (!lookup->expected || lookup->excuse.reason)
		return false;
	lookup->excuse = excuse;
	va_list args;
	va_start(args, fmt);
	pf_buf_printf(&lookup->warning, "%s ", path);
	pf_buf_vprintf(&lookup->warning, fmt, args);
	va_end(args);
	return false;
}

static bool is_vdso(const struct pf_binary_request *request)
{
	return pf_string_starts(request->path, "[vdso");
}

static bool is_memfd(const struct pf_binary_request *request)
{
	return pf_string_starts(request->path, "/memfd:");
}

/* perf gives every vdso the id of its own, even in a process of the other class. */
static bool fits_class(const struct pf_binary_request *request, const struct pf_elf *elf)
{
	return !is_vdso(request) || request->is_32_bit != pf_elf_is_64(elf);
}

static bool refuse_unopened(struct lookup *lookup, const char *path, enum pf_elf_status status)
{
	static const struct pf_excuse excuses[] = {
		[PF_ELF_DENIED] = { "its file cannot be read",
				    "run as a user who may read it, or put a copy under --symfs" },
		[PF_ELF_SPECIAL] = { "its path is not a regular file", RESTORE },
		[PF_ELF_FOREIGN] = { "its file is not an ELF file", RESTORE },
		[PF_ELF_DAMAGED] = { "its file is damaged", RESTORE },
	};
	/* Nothing says that it ever was one. Runtimes keep code in files of their own. */
	if (status == PF_ELF_FOREIGN && !lookup->request->build_id.len) {
		if (lookup->expected && !lookup->excuse.reason)
			lookup->excuse = (struct pf_excuse){ excuses[status].reason,
							     "if it holds a runtime's code, have "
							     "that write a perf map or a jitdump" };
		return false;
	}
	return refuse(lookup, path, excuses[status], "%s, so its addresses get no names",
		      pf_elf_status_text(status));
}

/* Whether the recording was made since this machine was started, so that its inodes are ours. */
static bool is_of_this_boot(const struct pf_binary_request *request)
{
	return request->hostname && pf_host_is(request->os_release, request->hostname) &&
	       request->recorded_until > pf_clock_boot_time();
}

/*
 * Whether the process had another file mapped than @elf, although that was already there. One that
 * was put there later, as on a copy of the machine, has a new inode even if it is the same build.
 */
static bool is_other_inode(const struct pf_binary_request *request, const struct pf_elf *elf)
{
	const struct timespec *placed = &elf->status.st_ctim;
	uint64_t mapped = request->recorded_until;
	/* A perf.data's time may be that of a copy. The samples' clock counts from the boot. */
	if (request->mapped_at)
		mapped = pf_min(mapped, pf_host_wall_time(request->mapped_at));
	if (!request->inode.number || !is_of_this_boot(request) ||
	    (uint64_t)placed->tv_sec * PF_NS_PER_S + placed->tv_nsec > mapped)
		return false;
	PF_AUTO_CLOSE int fd = pf_file_open(elf->path, NULL);
	return fd >= 0 && pf_inode_match(fd, &request->inode) == PF_INODE_OTHER;
}

static bool judge(struct pf_probe *probe, const char *path, enum pf_elf_status status,
		  const struct pf_elf *elf)
{
	struct lookup *lookup = probe->context;
	const struct pf_binary_request *request = lookup->request;
	char id[PF_BUILD_ID_TEXT];
	if (!elf)
		return refuse_unopened(lookup, path, status);
	if (request->build_id.len && !pf_build_id_equal(&request->build_id, &elf->build_id))
		return refuse(lookup, path, (struct pf_excuse){ "its build id differs", RESTORE },
			      "is not the file that was recorded (its build id is %s, not %s), so "
			      "its addresses get no names; " RESTORE,
			      elf->build_id.len ? elf->id_text : "missing",
			      pf_build_id_format(&request->build_id, id));
	if (!request->build_id.len && lookup->timed && request->recorded_until &&
	    pf_file_time(&elf->status) > request->recorded_until)
		return refuse(
			lookup, path,
			(struct pf_excuse){ "it was modified after the recording", RESTORE },
			"was modified after the recording, which has no build id for it, so "
			"its addresses get no names; files under --symfs are exempt from this "
			"check, so pass --symfs / if it is still the same build");
	if (!request->build_id.len && lookup->timed && is_other_inode(request, elf))
		return refuse(
			lookup, path,
			(struct pf_excuse){ "the process had another file at its path", RESTORE },
			"is not the file that process %u ran (its inode differs, as in a "
			"container), so its addresses get no names; put the recorded build "
			"under --symfs, or pass --symfs / if this one is the same",
			request->pid);
	return fits_class(request, elf);
}

/* Whether the process still runs, and sees at the path another file than we do. */
static bool is_in_container(const struct lookup *lookup, const char *root)
{
	const struct pf_binary_request *request = lookup->request;
	struct stat ours, theirs;
	PF_AUTO_FREE char *path = pf_string_format("%s%s", root, request->path);
	if (!path)
		pf_diag_nomem(lookup->probe.diag);
	if (!path || stat(path, &theirs) != 0)
		return false;
	if (stat(request->path, &ours) == 0 && pf_file_is_same(&ours, &theirs))
		return false;
	return request->build_id.len ||
	       pf_host_process_maps(request->pid, request->path, lookup->probe.diag);
}

static void try_recorded_path(struct lookup *lookup)
{
	const struct pf_binary_request *request = lookup->request;
	const char *symfs = lookup->probe.search->symfs;
	bool has_id = request->build_id.len;
	lookup->expected = true;
	if (*symfs) {
		pf_probe_path(&lookup->probe, "%s%s%s", symfs, request->path[0] == '/' ? "" : "/",
			      request->path);
		/* --symfs says that this machine's files are not the recorded ones. */
		if (!has_id)
			return;
		lookup->expected = false;
	}
	if (request->path[0] == '[' || lookup->is_lost)
		return;
	char root[32];
	snprintf(root, sizeof(root), "/proc/%u/root", request->pid);
	bool contained = request->pid && request->path[0] == '/' && is_in_container(lookup, root);
	lookup->timed = true;
	if (!contained || has_id)
		pf_probe_path(&lookup->probe, "%s", request->path);
	if (contained)
		pf_probe_path(&lookup->probe, "%s%s", root, request->path);
}

/* The recorder's copy of a file without a build id. An empty one says that it found none. */
static void try_copy_by_inode(struct lookup *lookup)
{
	const struct pf_binary_request *request = lookup->request;
	const struct pf_inode *inode = &request->inode;
	PF_AUTO_BUF struct pf_buf path = { 0 };
	struct stat st;
	if (!request->folder || !inode->number || request->build_id.len)
		return;
	pf_buf_printf(&path, "%s/" PF_FOLDER_BINARY_BY_INODE, request->folder,
		      (uintmax_t)inode->device, (uintmax_t)inode->number,
		      (uintmax_t)inode->generation);
	if (path.failed)
		pf_diag_nomem(lookup->probe.diag);
	else if (stat(path.data, &st) == 0 && !st.st_size)
		lookup->is_lost = true;
	else
		pf_probe_path(&lookup->probe, "%s", path.data);
}

static void try_stores(struct lookup *lookup, const char *id)
{
	struct pf_probe *probe = &lookup->probe;
	if (lookup->request->folder)
		pf_probe_path(probe, "%s/" PF_FOLDER_BINARY, lookup->request->folder, id);
	pf_probe_perf_cache(probe, id, is_vdso(lookup->request) ? "vdso" : "elf");
	pf_probe_id_dirs(probe, id, "");
	pf_probe_debuginfod(probe, id, "executable");
	pf_probe_perf_cache(probe, id, "debug");
	pf_probe_id_dirs(probe, id, ".debug");
	pf_probe_debuginfod(probe, id, "debuginfo");
}

static bool starts_as_elf(const char *path)
{
	char magic[SELFMAG];
	PF_AUTO_CLOSE int fd = pf_file_open(path, NULL);
	return fd >= 0 && pf_file_read_at(fd, magic, SELFMAG, 0) == SELFMAG &&
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* A memfd's name need not be that of the file it was filled from, so every file is looked at. */
static void try_all_in(struct pf_probe *probe, const char *folder)
{
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	if (probe->found || !folder)
		return;
	pf_error_destroy(pf_dir_list(folder, "*", &names));
	for (size_t i = 0; i < names.len && !probe->found; i++) {
		PF_AUTO_FREE char *path = pf_string_format("%s/%s", folder, names.items[i]);
		if (path && starts_as_elf(path))
			pf_probe_path(probe, "%s", path);
	}
}

static void try_by_id(struct lookup *lookup)
{
	const struct pf_binary_request *request = lookup->request;
	struct pf_probe *probe = &lookup->probe;
	const char *name = pf_path_base(request->path);
	lookup->expected = false;
	if (*probe->search->symfs)
		pf_probe_path(probe, "%s/%s", probe->search->symfs, name);
	if (request->folder)
		pf_probe_path(probe, "%s/%s", request->folder, name);
	if (request->pid)
		pf_probe_path(probe, "/proc/%u/exe", request->pid);
	pf_probe_debug_dirs(probe, "", name, "");

	/* Old recordings pad the ids of 8 and 16 bytes with zeros. */
	struct pf_build_id id = request->build_id;
	char text[PF_BUILD_ID_TEXT];
	while (id.len >= 12 && !pf_load_u32(id.bytes + id.len - 4, false))
		id.len -= 4;
	try_stores(lookup, pf_build_id_format(&id, text));
	pf_probe_debug_dirs(probe, "", name, ".debug");
	if (is_memfd(request)) {
		try_all_in(probe, request->folder);
		for (const char *const *dir = probe->search->debug_dirs; *dir; dir++)
			try_all_in(probe, *dir);
	}
}

static void try_vdso(struct lookup *lookup)
{
	const struct pf_binary_request *request = lookup->request;
	struct pf_probe *probe = &lookup->probe;
	if (request->folder)
		pf_probe_path(probe, "%s/vdso.so", request->folder);
	if (probe->found || (!request->build_id.len && !pf_host_is(request->os_release, NULL)))
		return;
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *own = pf_host_vdso(probe->diag);
	if (own && judge(probe, own->path, PF_ELF_OPEN, own))
		probe->found = PF_TAKE(own);
}

/* Once a container has ended, or if it may not be entered, perf reads our file at the path. */
static bool has_our_files_id(const struct pf_binary_request *request, struct pf_diag *diag)
{
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *elf = NULL;
	if (!request->is_id_by_path || !request->build_id.len || !request->inode.number ||
	    request->path[0] != '/')
		return false;
	pf_elf_open(request->path, diag, &elf);
	return elf && pf_build_id_equal(&request->build_id, &elf->build_id) &&
	       is_other_inode(request, elf);
}

static struct pf_excuse explain_absence(const struct lookup *lookup)
{
	const struct pf_binary_request *request = lookup->request;
	/* flamegraph-record leaves perf's cache alone, so perf archive finds nothing for it. */
	bool is_ours = request->folder && pf_folder_holds(request->folder, PF_FOLDER_MANIFEST);
	if (lookup->excuse.reason)
		return lookup->excuse;
	if (lookup->is_lost)
		return (struct pf_excuse){ "its file could not be kept", RESTORE };
	if (is_vdso(request))
		return (struct pf_excuse){ "no copy of the recorded vdso was found",
					   is_ours ? "" :
						     "bring perf's cache along with perf archive" };
	if (is_memfd(request))
		return (struct pf_excuse){ "it ran from memory, and no file has its build id",
					   "put a copy beside the recording or in --debug-dir" };
	return (struct pf_excuse){ "its file was not found",
				   is_ours ? "put a copy under --symfs" :
					     "put a copy under --symfs, or use perf archive" };
}

struct pf_elf *pf_search_binary(const struct pf_search *search,
				const struct pf_binary_request *request, struct pf_diag *diag,
				struct pf_excuse *excuse)
{
	struct pf_binary_request checked = *request;
	struct lookup lookup = { { search, diag, judge, &lookup }, &checked };
	if (has_our_files_id(request, diag))
		checked.build_id = (struct pf_build_id){ 0 };
	try_copy_by_inode(&lookup);
	if (is_vdso(request))
		try_vdso(&lookup);
	else
		try_recorded_path(&lookup);
	if (!lookup.probe.found && checked.build_id.len)
		try_by_id(&lookup);

	if (lookup.warning.failed)
		pf_diag_nomem(diag);
	else if (!lookup.probe.found && lookup.warning.len)
		pf_diag_warn(diag, "%s", lookup.warning.data);
	pf_buf_deinit(&lookup.warning);
	*excuse = explain_absence(&lookup);
	return lookup.probe.found;
}
