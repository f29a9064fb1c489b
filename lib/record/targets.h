/* What is recorded besides a command: processes with their descendants, a cgroup, or all. */
#pragma once

#include "base/array.h"
#include "base/error.h"

/* A zeroed one is no target. */
struct pf_targets {
	struct pf_ids named; /* The processes that the user named, sorted. */
	bool all_cpus;	     /* The whole machine, or a cgroup. */
	char *cgroup_path;   /* Its folder, or NULL. */
	const char *cgroup;  /* Its name, as perf takes it. */
};

/* Takes the targets from @opts, and checks that they exist. Deinit it even after an error. */
struct pf_error *pf_targets_init(struct pf_targets *targets, const struct pf_recorder_opts *opts);
void pf_targets_deinit(struct pf_targets *targets);
/* Replaces @ret by the targets' processes as of now, sorted. The recorder's own are left out. */
struct pf_error *pf_targets_list(const struct pf_targets *targets, struct pf_ids *ret);

/* Adds to @ret the names in the folder at @path that are numbers. False when memory runs out. */
bool pf_list_numbered(const char *path, struct pf_ids *ret);
/* Whether the sorted @pids hold @pid. */
bool pf_pids_hold(const struct pf_ids *pids, uint32_t pid);
