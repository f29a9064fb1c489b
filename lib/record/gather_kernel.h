/* The parts of the running kernel that a reader needs after a reboot or on another machine. */
#pragma once

#include "base/buf.h"
#include "base/intern.h"
#include "base/map.h"
#include "record/store.h"

/* The lines of /proc/kallsyms, by address. It has none if they are hidden. Zero it. */
struct pf_kernel_lines {
	struct pf_buf text;
	struct pf_kernel_line *items;
	size_t len, cap;
};

struct pf_error *pf_kernel_lines_load(struct pf_kernel_lines *lines);
void pf_kernel_lines_deinit(struct pf_kernel_lines *lines);
/* Sets @addresses, by the id of each of @names, to where such a function starts. */
void pf_kernel_lines_find(const struct pf_kernel_lines *lines, const struct pf_intern *names,
			  uint64_t *addresses);
/* Writes kallsyms, with the symbols around the addresses that are the keys of @used. */
struct pf_error *pf_gather_kallsyms(const struct pf_store *folder, struct pf_kernel_lines *lines,
				    const struct pf_map *used);
/* Writes vdso.so: ours is that of every process of the same word size. */
struct pf_error *pf_gather_vdso(const struct pf_store *folder);
