/* Finding separate debug files. One belongs to a binary by its build id or by its checksum. */
#include "base/file.h"
#include "symbols/probe.h"

#include <zlib.h>

struct lookup {
	struct pf_probe probe;
	const struct pf_elf *binary;
	bool has_link;
	uint32_t checksum;
	bool expected;	  /* The right file belongs at the path in hand, so a wrong one is news. */
	bool wants_dwarf; /* Else a symbol table will do. */
	struct pf_buf second_best; /* The path of the first right file without DWARF. */
	struct pf_buf warning;
};

static bool refuse(struct lookup *lookup, const char *path, const char *fault)
{
	if (lookup->expected && !lookup->warning.len)
		pf_buf_printf(&lookup->warning, "the debug file %s %s", path, fault);
	return false;
}

static bool has_checksum(const struct pf_elf *elf, uint32_t checksum)
{
	const size_t step = (size_t)4 << 20;
	uint32_t sum = 0;
	for (size_t at = 0; at < elf->size; at += step) {
		struct pf_cursor part = pf_elf_bytes(elf, at, pf_min(step, elf->size - at));
		sum = crc32(sum, part.data, part.len);
		pf_elf_release(elf, part);
	}
	return sum == checksum;
}

static bool judge(struct pf_probe *probe, const char *path, enum pf_elf_status status,
		  const struct pf_elf *elf)
{
	struct lookup *lookup = probe->context;
	const struct pf_elf *binary = lookup->binary;
	struct pf_section section;
	if (!elf)
		return refuse(lookup, path, pf_elf_status_text(status));
	if (pf_file_is_same(&elf->status, &binary->status))
		return false;
	if (binary->build_id.len && elf->build_id.len) {
		if (!pf_build_id_equal(&binary->build_id, &elf->build_id))
			return refuse(lookup, path, "is from another build (its build id differs)");
	} else if (!lookup->has_link || !has_checksum(elf, lookup->checksum)) {
		return refuse(lookup, path, "is from another build (its checksum differs)");
	}
	if (!lookup->wants_dwarf || pf_elf_has_dwarf(elf, "info"))
		return true;
	if (!lookup->second_best.len && pf_elf_section_typed(elf, SHT_SYMTAB, &section))
		pf_buf_add_string(&lookup->second_best, path);
	return false;
}

/* The name in .gnu_debuglink, or NULL. */
static const char *read_link(struct lookup *lookup)
{
	struct pf_section section;
	if (!pf_elf_section_named(lookup->binary, ".gnu_debuglink", &section))
		return NULL;
	struct pf_cursor cur = pf_elf_contents(lookup->binary, &section);
	const char *name = pf_cursor_string(&cur);
	pf_cursor_take(&cur, -cur.pos & 3, 1);
	lookup->checksum = pf_cursor_u32(&cur);
	lookup->has_link = !cur.overrun;
	return lookup->has_link ? name : NULL;
}

static void try_beside(struct pf_probe *probe, const char *path, const char *name,
		       const char *suffix)
{
	PF_AUTO_FREE char *dir = pf_path_dir(path);
	if (!dir) {
		pf_diag_nomem(probe->diag);
		return;
	}
	pf_probe_path(probe, "%s/%s%s", dir, name, suffix);
	pf_probe_path(probe, "%s/.debug/%s%s", dir, name, suffix);
	if (dir[0] == '/')
		pf_probe_debug_dirs(probe, dir, name, suffix);
}

static void try_name(struct lookup *lookup, const char *path, const char *name, const char *suffix)
{
	try_beside(&lookup->probe, lookup->binary->path, name, suffix);
	if (strcmp(path, lookup->binary->path) != 0)
		try_beside(&lookup->probe, path, name, suffix);
	pf_probe_debug_dirs(&lookup->probe, "", name, suffix);
}

/* A binary that was found in a container may have its debug file there too. */
static void try_binary_root(struct lookup *lookup, const char *path)
{
	const char *found = lookup->binary->path, *id = lookup->binary->id_text;
	if (*id && pf_string_starts(found, "/proc/") && pf_string_ends(found, path))
		pf_probe_path(&lookup->probe, "%.*s" PF_SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s.debug",
			      (int)(strlen(found) - strlen(path)), found, id, id + 2);
}

struct pf_elf *pf_search_debug_file(const struct pf_search *search, const struct pf_elf *elf,
				    const char *path, struct pf_diag *diag)
{
	struct lookup lookup = { { search, diag, judge, &lookup }, elf, .wants_dwarf = true };
	struct pf_probe *probe = &lookup.probe;
	const char *link = read_link(&lookup);
	char short_id[PF_BUILD_ID_TEXT];
	pf_build_id_format(&elf->build_id, short_id);

	lookup.expected = true;
	pf_probe_id_dirs(probe, elf->id_text, ".debug");
	try_binary_root(&lookup, path);
	pf_probe_perf_cache(probe, short_id, "debug");
	if (link)
		try_name(&lookup, path, link, "");
	lookup.expected = false;
	if (elf->build_id.len) {
		pf_probe_perf_cache(probe, short_id, "elf");
		try_name(&lookup, path, pf_path_base(path), ".debug");
		try_name(&lookup, path, pf_path_base(path), "");
	}
	pf_probe_debuginfod(probe, elf->id_text, "debuginfo");
	lookup.wants_dwarf = false;
	if (lookup.second_best.len)
		pf_probe_path(probe, "%s", lookup.second_best.data);

	if (lookup.warning.failed || lookup.second_best.failed)
		pf_diag_nomem(diag);
	else if (!probe->found && lookup.warning.len)
		pf_diag_warn(diag, "%s, so it is not used for %s", lookup.warning.data, path);
	pf_buf_deinit(&lookup.warning);
	pf_buf_deinit(&lookup.second_best);
	return probe->found;
}

/* A package has no build id. libdw takes from it only units that have their skeleton's id. */
static bool judge_package(struct pf_probe *probe, const char *path, enum pf_elf_status status,
			  const struct pf_elf *elf)
{
	(void)probe, (void)path;
	return status == PF_ELF_OPEN && pf_elf_has_dwarf(elf, "cu_index");
}

struct pf_elf *pf_search_package(const struct pf_search *search, const struct pf_elf *elf,
				 const struct pf_elf *debug, const char *path, struct pf_diag *diag)
{
	struct lookup lookup = { { search, diag, judge_package }, elf };
	/* The debug file may have been found by a link in a .build-id folder. */
	PF_AUTO_FREE char *real = realpath((debug ?: elf)->path, NULL);
	if (real) {
		int len = (int)strlen(real);
		pf_probe_path(&lookup.probe, "%s.dwp", real);
		if (pf_string_ends(real, ".debug"))
			pf_probe_path(&lookup.probe, "%.*s.dwp", len - (int)strlen(".debug"), real);
		try_beside(&lookup.probe, real, pf_path_base(path), ".dwp");
	}
	try_name(&lookup, path, pf_path_base(path), ".dwp");
	return lookup.probe.found;
}

static bool judge_shared(struct pf_probe *probe, const char *path, enum pf_elf_status status,
			 const struct pf_elf *elf)
{
	(void)path;
	return status == PF_ELF_OPEN && strcmp(elf->id_text, probe->context) == 0;
}

struct pf_elf *pf_search_shared_file(const struct pf_search *search, const struct pf_elf *elf,
				     const char *path, struct pf_cursor id, struct pf_diag *diag)
{
	char text[PF_ELF_ID_TEXT];
	pf_elf_format_id(id.data, id.len, text);
	struct pf_probe probe = { search, diag, judge_shared, text };
	if (!*text)
		return NULL;
	pf_probe_id_dirs(&probe, text, ".debug");
	if (path[0] == '/') {
		pf_probe_path(&probe, "%s%s", search->symfs, path);
		pf_probe_path(&probe, "%s", path);
	} else {
		/* It is relative to the file itself, and not to a link in a .build-id folder. */
		PF_AUTO_FREE char *real = realpath(elf->path, NULL);
		try_beside(&probe, real ?: elf->path, path, "");
	}
	if (pf_string_starts(path, PF_SYSTEM_DEBUG_DIR "/"))
		pf_probe_debug_dirs(&probe, "", path + strlen(PF_SYSTEM_DEBUG_DIR "/"), "");
	try_beside(&probe, elf->path, pf_path_base(path), "");
	pf_probe_debug_dirs(&probe, "", pf_path_base(path), "");
	pf_probe_debuginfod(&probe, text, "debuginfo");
	return probe.found;
}
