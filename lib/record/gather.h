/* Making a folder with a perf.data in it stand alone. */
#pragma once

#include "base/map.h"
#include "record/recorder.h"

/* Brings in the side files of the recorded processes, and what is needed of the kernel. */
struct pf_error *pf_gather_files(struct pf_recorder *recorder);

/* Writes kallsyms, with the symbols around the addresses that are the keys of @used. */
struct pf_error *pf_gather_kallsyms(const struct pf_store *folder, const struct pf_map *used);
/* Writes vdso.so: ours is that of every process of the same word size. */
struct pf_error *pf_gather_vdso(const struct pf_store *folder);
