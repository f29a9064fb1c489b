/* Trying paths in turn until one holds the right ELF file, and the places that go by build id. */
#pragma once

#include "symbols/search.h"

#define PF_SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct pf_probe {
	const struct pf_search *search;
	struct pf_diag *diag;
	/*
	 * Sees each path that exists; @elf is NULL unless it is open. Returns whether to take it.
	 */
	bool (*judge)(struct pf_probe *probe, const char *path, enum pf_elf_status status,
		      const struct pf_elf *elf);
	void *context;
	struct pf_elf *found; /* Once it is set, the calls below do nothing. */
};

PF_PRINTF(2, 3) void pf_probe_path(struct pf_probe *probe, const char *fmt, ...);
/* Tries "@folder/@name" within each folder of debug files, the user's first. */
void pf_probe_debug_dirs(struct pf_probe *probe, const char *folder, const char *name,
			 const char *suffix);
/* Tries the .build-id folders for the hexadecimal @id. @suffix is ".debug" or empty. */
void pf_probe_id_dirs(struct pf_probe *probe, const char *id, const char *suffix);
/* Tries the @entry, "elf", "vdso" or "debug", that perf's cache has for @id. */
void pf_probe_perf_cache(struct pf_probe *probe, const char *id, const char *entry);
/* Asks debuginfod, if that is allowed, for the "executable" or "debuginfo" of @id. */
void pf_probe_debuginfod(struct pf_probe *probe, const char *id, const char *kind);

/* Appends the folder of perf's cache. False if there is none. */
bool pf_perf_cache_dir(struct pf_buf *path);
/* What is wrong with a file that did not open, as in "is damaged". */
const char *pf_elf_status_text(enum pf_elf_status status);
