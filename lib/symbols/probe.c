/* The layouts of the folders and servers that hold files by build id. */
#include "symbols/probe.h"

#include "symbols/debuginfod.h"

void pf_probe_path(struct pf_probe *probe, const char *fmt, ...)
{
	if (probe->found)
		return;
	PF_AUTO_BUF struct pf_buf path = { 0 };
	va_list args;
	va_start(args, fmt);
	pf_buf_vprintf(&path, fmt, args);
	va_end(args);
	if (path.failed) {
		pf_diag_nomem(probe->diag);
		return;
	}
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *elf = NULL;
	enum pf_elf_status status = pf_elf_open(pf_buf_text(&path), probe->diag, &elf);
	if (status != PF_ELF_ABSENT && probe->judge(probe, pf_buf_text(&path), status, elf))
		probe->found = PF_TAKE(elf);
}

void pf_probe_debug_dirs(struct pf_probe *probe, const char *folder, const char *name,
			 const char *suffix)
{
	const struct pf_search *search = probe->search;
	for (const char *const *dir = search->debug_dirs; *dir; dir++)
		pf_probe_path(probe, "%s%s/%s%s", *dir, folder, name, suffix);
	if (*search->symfs)
		pf_probe_path(probe, "%s" PF_SYSTEM_DEBUG_DIR "%s/%s%s", search->symfs, folder,
			      name, suffix);
	pf_probe_path(probe, PF_SYSTEM_DEBUG_DIR "%s/%s%s", folder, name, suffix);
}

void pf_probe_id_dirs(struct pf_probe *probe, const char *id, const char *suffix)
{
	if (!*id)
		return;
	char folder[] = "/.build-id/xx";
	memcpy(folder + strlen(folder) - 2, id, 2);
	pf_probe_debug_dirs(probe, folder, id + 2, suffix);
}

bool pf_perf_cache_dir(struct pf_buf *path)
{
	const char *dir = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	if (dir && *dir)
		pf_buf_add_string(path, dir);
	else if (home && *home)
		pf_buf_printf(path, "%s/.debug", home);
	return path->len;
}

void pf_probe_perf_cache(struct pf_probe *probe, const char *id, const char *entry)
{
	PF_AUTO_BUF struct pf_buf dir = { 0 };
	if (!*id)
		return;
	if (*probe->search->symfs)
		pf_probe_path(probe, "%s/.debug/.build-id/%.2s/%s/%s", probe->search->symfs, id,
			      id + 2, entry);
	if (pf_perf_cache_dir(&dir))
		pf_probe_path(probe, "%s/.build-id/%.2s/%s/%s", dir.data, id, id + 2, entry);
	if (dir.failed)
		pf_diag_nomem(probe->diag);
}

void pf_probe_debuginfod(struct pf_probe *probe, const char *id, const char *kind)
{
	if (probe->found || !*id || !probe->search->debuginfod)
		return;
	PF_AUTO_FREE char *path = pf_debuginfod_fetch(id, kind, probe->diag);
	if (path)
		pf_probe_path(probe, "%s", path);
}

const char *pf_elf_status_text(enum pf_elf_status status)
{
	switch (status) {
	case PF_ELF_DENIED:
		return "cannot be read";
	case PF_ELF_SPECIAL:
		return "is not a regular file";
	case PF_ELF_FOREIGN:
		return "is not an ELF file";
	case PF_ELF_DAMAGED:
		return "is damaged";
	default:
		return "is missing";
	}
}
