/* Making a folder with a perf.data in it stand alone. */
#pragma once

#include "base/map.h"
#include "perfdata/record.h"
#include "record/recorder.h"

/* Brings in the side files and binaries of the recorded processes, and what is needed of the
 * kernel. */
struct pf_error *pf_gather_files(struct pf_recorder *recorder);

/* A zeroed one is empty. */
struct pf_kept_binaries {
	struct pf_map seen; /* The keys are the starts of build ids. */
	uint64_t bytes, misses;
};

/* Copies the file of @mapping, once, if it is one that the user may rebuild. */
struct pf_error *pf_gather_binary(struct pf_recorder *recorder, struct pf_kept_binaries *kept,
				  const struct pf_perf_mapping *mapping);
/* Writes kallsyms, with the symbols around the addresses that are the keys of @used. */
struct pf_error *pf_gather_kallsyms(const struct pf_store *folder, const struct pf_map *used);
/* Writes vdso.so: ours is that of every process of the same word size. */
struct pf_error *pf_gather_vdso(const struct pf_store *folder);
