/*
 * The threads that are asleep as an off-CPU recording begins. Their stacks are read through /proc,
 * which does not stop them. The records tell afterwards which had really not moved by then.
 */
#pragma once

#include "base/diag.h"
#include "record/gather_kernel.h"

/* A zeroed one is empty. */
struct pf_sleepers {
	struct pf_sleeper *items;
	size_t len, cap;
	struct pf_intern kernel_names;
	struct pf_arena arena;
	uint32_t stack_room;
};

void pf_sleepers_deinit(struct pf_sleepers *sleepers);
/* Adds the sleeping threads of @pid. Call it once perf is counting, and set stack_room first. */
struct pf_error *pf_sleepers_add(struct pf_sleepers *sleepers, uint32_t pid);
/* Notes which have run since. Call it just before perf stops. */
void pf_sleepers_check(struct pf_sleepers *sleepers);
/*
 * Keeps those whose wait is known to have lasted from the start until their first switch in
 * @first_switches, or else until the end, and adds their processes to @pids.
 */
struct pf_error *pf_sleepers_select(struct pf_sleepers *sleepers,
				    const struct pf_map *first_switches, struct pf_ids *pids);
/* Writes waits.bin, for a recording that began at @from. Adds to the keys of @kernel_addresses. */
struct pf_error *pf_sleepers_write(const struct pf_sleepers *sleepers,
				   const struct pf_store *folder, uint64_t from,
				   const struct pf_kernel_lines *kernel,
				   struct pf_map *kernel_addresses);
