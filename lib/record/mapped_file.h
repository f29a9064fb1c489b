/*
 * Opening the very file that a process has mapped. Its path may mean another file to us, or none,
 * so each candidate is checked against the build id or the inode that the kernel gave.
 */
#pragma once

#include "base/buf.h"
#include "perfdata/record.h"
#include "record/roots.h"
#include "symbols/inode.h"

/* A line of /proc/PID/maps. */
struct pf_maps_line {
	uint64_t start, end, offset;
	struct pf_inode inode;
	const char *path;
};

/* The executable mappings of files of the process that was last asked about. Zero it. */
struct pf_maps {
	uint32_t pid;
	struct pf_buf text;
	PF_ARRAY(struct pf_maps_line) lines;
};

void pf_maps_deinit(struct pf_maps *maps);
/* The line for @mapping of @pid, or NULL. Reads again for another pid, or once maps->pid is 0. */
const struct pf_maps_line *pf_maps_find(struct pf_maps *maps, uint32_t pid,
					const struct pf_perf_mapping *mapping);

struct pf_mapped_file {
	uint32_t pid;
	const struct pf_perf_mapping *mapping;
	const struct pf_root *root; /* The process's, or NULL. */
	const struct pf_roots *roots;
	struct pf_maps *maps;
	/* If it is set, this tells which file it must be, and not the mapping. */
	const struct pf_maps_line *line;
};

enum pf_file_source {
	PF_FILE_OPENED,
	PF_FILE_REBUILT, /* From the process's memory; see loaded_image.h. */
	PF_FILE_DENIED,
	PF_FILE_GONE,
};

/* Returns -1 for the last two of the sources. */
int pf_mapped_file_open(const struct pf_mapped_file *wanted, enum pf_file_source *source);
/* Whether the file @fd is an ELF file; and its build id, which may be empty. */
bool pf_mapped_file_build_id(int fd, struct pf_build_id *ret);
/* The length of @path without any " (deleted)". */
size_t pf_mapped_path_len(const char *path);
