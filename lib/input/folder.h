/* Folders as inputs: those of flamegraph-record and of "perf record --threads". */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct pf_paths {
	char **items;
	size_t len, cap;
};

void pf_paths_deinit(struct pf_paths *paths);
/* Takes over @path, which is NULL if memory ran out. */
struct pf_error *pf_paths_add(struct pf_paths *paths, char *path);
/* Whether @folder holds a regular file called @name. */
bool pf_folder_holds(const char *folder, const char *name);
/* Whether @folder is marked as one recording, whatever else it holds. */
bool pf_folder_is_recording(const char *folder);
/* Adds the recordings that @folder holds: one perf.data, or any number of JFR files. */
struct pf_error *pf_folder_list(const char *folder, struct pf_paths *paths);
