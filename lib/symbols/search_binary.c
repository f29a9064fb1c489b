/*
 * Finding the very file that a recording ran. With a build id any place will do, since the id
 * decides. Without one only the recorded path will, and only if the file has not changed since.
 */
#include "folder/folder.h"
#include "symbols/host.h"
#include "symbols/probe.h"

#include <stdio.h>

#define RESTORE "put the recorded build under --symfs, or record again"

struct hunt {
	struct pf_probe probe;
	const struct pf_binary_request *request;
	bool expected; /* The right file belongs at the path in hand, so a wrong one is news. */
	bool timed;
	struct pf_excuse excuse; /* Of the first wrong file. */
	struct pf_buf warning;
};

/* Returns false. @fmt continues a sentence that starts with the path. */
PF_PRINTF(4, 5)
static bool refuse(struct hunt *hunt, const char *path, struct pf_excuse excuse, const char *fmt,
		   ...)
{
	if (!hunt->expected || hunt->excuse.reason)
		return false;
	hunt->excuse = excuse;
	va_list args;
	va_start(args, fmt);
	pf_buf_printf(&hunt->warning, "%s ", path);
	pf_buf_vprintf(&hunt->warning, fmt, args);
	va_end(args);
	return false;
}

static bool is_vdso(const struct pf_binary_request *request)
{
	return pf_string_starts(request->path, "[vdso");
}

/* perf gives every vdso the id of its own, even in a process of the other class. */
static bool fits_class(const struct pf_binary_request *request, const struct pf_elf *elf)
{
	return !is_vdso(request) || request->is_32_bit != pf_elf_is_64(elf);
}

static bool refuse_unopened(struct hunt *hunt, const char *path, enum pf_elf_status status)
{
	static const struct pf_excuse excuses[] = {
		[PF_ELF_DENIED] = { "its file cannot be read",
				    "run as a user who may read it, or put a copy under --symfs" },
		[PF_ELF_SPECIAL] = { "its path is not a regular file", RESTORE },
		[PF_ELF_FOREIGN] = { "its file is not an ELF file", RESTORE },
		[PF_ELF_DAMAGED] = { "its file is damaged", RESTORE },
	};
	return refuse(hunt, path, excuses[status], "%s, so its addresses get no names",
		      pf_elf_status_text(status));
}

static bool judge(struct pf_probe *probe, const char *path, enum pf_elf_status status,
		  const struct pf_elf *elf)
{
	struct hunt *hunt = probe->context;
	const struct pf_binary_request *request = hunt->request;
	char id[PF_BUILD_ID_TEXT];
	if (!elf)
		return refuse_unopened(hunt, path, status);
	if (request->build_id.len && !pf_build_id_equal(&request->build_id, &elf->build_id))
		return refuse(hunt, path, (struct pf_excuse){ "its build id differs", RESTORE },
			      "is not the file that was recorded (its build id is %s, not %s), so "
			      "its addresses get no names; " RESTORE,
			      elf->build_id.len ? elf->id_text : "missing",
			      pf_build_id_format(&request->build_id, id));
	if (!request->build_id.len && hunt->timed && request->recorded_until &&
	    pf_file_time(&elf->status) > request->recorded_until)
		return refuse(
			hunt, path,
			(struct pf_excuse){ "it was modified after the recording", RESTORE },
			"was modified after the recording, which has no build id for it, so "
			"its addresses get no names; files under --symfs are exempt from this "
			"check, so pass --symfs / if it is still the same build");
	return fits_class(request, elf);
}

/* Whether the process still runs, and sees at the path another file than we do. */
static bool is_in_container(const struct hunt *hunt, const char *root)
{
	const struct pf_binary_request *request = hunt->request;
	struct stat ours, theirs;
	PF_AUTO_FREE char *path = pf_string_format("%s%s", root, request->path);
	if (!path)
		pf_diag_nomem(hunt->probe.diag);
	if (!path || stat(path, &theirs) != 0)
		return false;
	if (stat(request->path, &ours) == 0 && ours.st_dev == theirs.st_dev &&
	    ours.st_ino == theirs.st_ino)
		return false;
	return request->build_id.len ||
	       pf_host_process_maps(request->pid, request->path, hunt->probe.diag);
}

static void try_recorded_path(struct hunt *hunt)
{
	const struct pf_binary_request *request = hunt->request;
	const char *symfs = hunt->probe.search->symfs;
	bool has_id = request->build_id.len;
	hunt->expected = true;
	if (*symfs) {
		pf_probe_path(&hunt->probe, "%s%s%s", symfs, request->path[0] == '/' ? "" : "/",
			      request->path);
		/* --symfs says that this machine's files are not the recorded ones. */
		if (!has_id)
			return;
		hunt->expected = false;
	}
	if (request->path[0] == '[')
		return;
	char root[32];
	snprintf(root, sizeof(root), "/proc/%u/root", request->pid);
	bool contained = request->pid && request->path[0] == '/' && is_in_container(hunt, root);
	hunt->timed = true;
	if (!contained || has_id)
		pf_probe_path(&hunt->probe, "%s", request->path);
	if (contained)
		pf_probe_path(&hunt->probe, "%s%s", root, request->path);
}

static void try_stores(struct hunt *hunt, const char *id)
{
	struct pf_probe *probe = &hunt->probe;
	if (hunt->request->folder)
		pf_probe_path(probe, "%s/" PF_FOLDER_BINARY, hunt->request->folder, id);
	pf_probe_perf_cache(probe, id, is_vdso(hunt->request) ? "vdso" : "elf");
	pf_probe_id_dirs(probe, id, "");
	pf_probe_debuginfod(probe, id, "executable");
	pf_probe_perf_cache(probe, id, "debug");
	pf_probe_id_dirs(probe, id, ".debug");
	pf_probe_debuginfod(probe, id, "debuginfo");
}

static void try_by_id(struct hunt *hunt)
{
	const struct pf_binary_request *request = hunt->request;
	struct pf_probe *probe = &hunt->probe;
	const char *name = pf_path_base(request->path);
	hunt->expected = false;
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
	try_stores(hunt, pf_build_id_format(&id, text));
	pf_probe_debug_dirs(probe, "", name, ".debug");
}

static void try_vdso(struct hunt *hunt)
{
	const struct pf_binary_request *request = hunt->request;
	struct pf_probe *probe = &hunt->probe;
	if (request->folder)
		pf_probe_path(probe, "%s/vdso.so", request->folder);
	if (probe->found || (!request->build_id.len && !pf_host_is(request->os_release, NULL)))
		return;
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *own = pf_host_vdso(probe->diag);
	if (own && judge(probe, own->path, PF_ELF_OPEN, own))
		probe->found = PF_TAKE(own);
}

struct pf_elf *pf_search_binary(const struct pf_search *search,
				const struct pf_binary_request *request, struct pf_diag *diag,
				struct pf_excuse *excuse)
{
	struct hunt hunt = { { search, diag, judge, &hunt }, request };
	if (is_vdso(request))
		try_vdso(&hunt);
	else
		try_recorded_path(&hunt);
	if (!hunt.probe.found && request->build_id.len)
		try_by_id(&hunt);

	if (hunt.warning.failed)
		pf_diag_nomem(diag);
	else if (!hunt.probe.found && hunt.warning.len)
		pf_diag_warn(diag, "%s", hunt.warning.data);
	pf_buf_deinit(&hunt.warning);
	if (hunt.excuse.reason)
		*excuse = hunt.excuse;
	else if (is_vdso(request))
		*excuse = (struct pf_excuse){ "no copy of the recorded vdso was found",
					      "bring perf's cache along with perf archive" };
	else
		*excuse = (struct pf_excuse){ "its file was not found",
					      "put a copy under --symfs, or use perf archive" };
	return hunt.probe.found;
}
