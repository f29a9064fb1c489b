/*
 * The one account of what a recording folder holds, for those who write, read and guard it.
 *
 * The *recording* is the file of samples: perf.data, or some JFR files. *Side files* lie beside it
 * and name its addresses: lists of generated code, kernel symbols, copies of binaries. The
 * *manifest* (manifest.h) marks a folder as flamegraph-record's. *Results* are made from the rest.
 */
#pragma once

#include "base/error.h"
#include "base/string_list.h"

#include <sys/stat.h>

#define PF_FOLDER_PERF_DATA "perf.data"
#define PF_FOLDER_MANIFEST "recording.json"
#define PF_FOLDER_KALLSYMS "kallsyms"
#define PF_FOLDER_VDSO "vdso.so"
#define PF_FOLDER_WAITS "waits.bin"
#define PF_FOLDER_GRAPH "flamegraph.svg"
#define PF_FOLDER_SAVED "profile.flame"
/* A copy of a binary, named by its build id, or else by its device, inode and generation. */
#define PF_FOLDER_BINARY "binary-%s.elf"
#define PF_FOLDER_BINARY_BY_INODE "binary-inode-%jx-%ju-%ju.elf"

/*
 * A recording that replaces another grows in the first of these subfolders. Renaming it to the
 * second is the moment of replacement; its files then move up, and readers go there meanwhile.
 */
#define PF_FOLDER_UNFINISHED ".unfinished"
#define PF_FOLDER_FINISHED ".finished"

enum pf_folder_role {
	PF_ROLE_RECORDING = 1 << 0, /* Is read when the folder is the input. */
	PF_ROLE_SIDE = 1 << 1,	    /* Is read along with any recording beside it. */
	PF_ROLE_BYPRODUCT = 1 << 2, /* Is no profile, and is not read. */
	PF_ROLE_OURS = 1 << 3,	    /* flamegraph-record writes, lists and replaces it. */
};

/* The enum pf_folder_role bits of a file called @name; 0 if it is nothing to us. */
unsigned int pf_folder_roles(const char *name);

/* Whether @folder holds a regular file called @name. */
bool pf_folder_holds(const char *folder, const char *name);
/* Whether @folder is marked as one recording, whatever else it holds. */
bool pf_folder_is_recording(const char *folder);
/* Adds the paths of the recordings in @folder: one perf.data, or any number of JFR files. */
struct pf_error *pf_folder_list(const char *folder, struct pf_strings *paths);
/* The folder with the side files of the recording at @file, for free(); NULL without memory. */
char *pf_folder_of(const char *file);
/* Whether @file is, by any name, a file in @folder that has one of @roles. */
bool pf_folder_includes(const char *folder, unsigned int roles, const struct stat *file);
/* Adds to @ret, sorted, the names in the folder at @path that match the shell pattern @pattern. */
struct pf_error *pf_dir_list(const char *path, const char *pattern, struct pf_strings *ret);
