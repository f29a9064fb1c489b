#include "record/targets.h"

#include "base/file.h"
#include "base/map.h"
#include "folder/folder.h"
#include "jit/process.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>

#define MAX_CGROUP_LIST ((size_t)64 << 20)

bool pf_pids_hold(const struct pf_ids *pids, uint32_t pid)
{
	return pids->len && bsearch(&pid, pids->items, pids->len, sizeof(pid), pf_compare_u32);
}

static struct pf_error *add_named(struct pf_targets *targets, uint32_t pid)
{
	if (!pf_process_is_running(pid))
		return pf_error_create("there is no process %" PRIu32, pid);
	uint64_t owner = pf_process_status(pid, "Tgid:", 10);
	if (owner != pid)
		return pf_error_create("%" PRIu32 " is a thread; its process is %" PRIu64, pid,
				       owner);
	if (!pf_pids_hold(&targets->named, pid) && !pf_array_push(&targets->named, pid))
		return pf_error_nomem();
	pf_array_sort(&targets->named, pf_compare_u32);
	return NULL;
}

/* Where perf looks for cgroups: a version 1 mount of its controller, or else version 2. */
static struct pf_error *find_cgroup_mount(struct pf_buf *ret)
{
	struct mntent entry;
	char line[4 * PATH_MAX];
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	while (mounts && getmntent_r(mounts, &entry, line, sizeof(line))) {
		bool is_own =
			strcmp(entry.mnt_type, "cgroup") == 0 && hasmntopt(&entry, "perf_event");
		if (is_own || (!ret->len && strcmp(entry.mnt_type, "cgroup2") == 0)) {
			pf_buf_truncate(ret, 0);
			pf_buf_add_string(ret, entry.mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	if (ret->failed)
		return pf_error_nomem();
	return ret->len ? NULL :
			  pf_error_create("--cgroup: no cgroup file system with the perf_event "
					  "controller is mounted; name the processes with -p");
}

static bool is_inside(const char *path, const struct pf_buf *folder)
{
	return pf_string_starts(path, pf_buf_text(folder)) && strchr("/", path[folder->len]);
}

/* @name is a folder under the mount, by its whole path or as /proc/PID/cgroup shows it. */
static struct pf_error *find_cgroup(struct pf_targets *targets, const char *name)
{
	PF_AUTO_BUF struct pf_buf mount = { 0 };
	PF_TRY(find_cgroup_mount(&mount));
	PF_AUTO_FREE char *path =
		is_inside(name, &mount) ?
			strdup(name) :
			pf_string_format("%s/%s", pf_buf_text(&mount), name + (*name == '/'));
	if (!path)
		return pf_error_nomem();
	char *found = targets->cgroup_path = realpath(path, NULL);
	if (!*name || !found || !is_inside(found, &mount) ||
	    !pf_folder_holds(found, "cgroup.procs"))
		return pf_error_create(
			"--cgroup: %s is no cgroup; /proc/PID/cgroup shows that of a "
			"process",
			path);
	targets->cgroup = found[mount.len] ? found + mount.len + 1 : "/";
	if (strchr(targets->cgroup, ','))
		return pf_error_create("--cgroup: perf cannot take a name with a comma; name the "
				       "processes with -p");
	return NULL;
}

struct pf_error *pf_targets_init(struct pf_targets *targets, const struct pf_recorder_opts *opts)
{
	if (opts->pid)
		PF_TRY(add_named(targets, opts->pid));
	for (const uint32_t *pid = opts->pids; pid && *pid; pid++)
		PF_TRY(add_named(targets, *pid));
	targets->all_cpus = opts->system_wide || opts->cgroup;
	return opts->cgroup ? find_cgroup(targets, opts->cgroup) : NULL;
}

void pf_targets_deinit(struct pf_targets *targets)
{
	pf_ids_deinit(&targets->named);
	free(targets->cgroup_path);
}

bool pf_list_numbered(const char *path, struct pf_ids *ret)
{
	DIR *dir = opendir(path);
	bool done = true;
	for (const struct dirent *entry; dir && done && (entry = readdir(dir));) {
		uint32_t number = strtoul(entry->d_name, NULL, 10);
		done = !number || pf_array_push(ret, number);
	}
	if (dir)
		closedir(dir);
	return done;
}

/* Cgroups come and go, so one that cannot be read is empty. */
static bool list_cgroup(const char *path, struct pf_ids *ret)
{
	PF_AUTO_FREE char *list = pf_string_format("%s/cgroup.procs", path);
	PF_AUTO_BUF struct pf_buf text = { 0 };
	PF_AUTO_STRINGS struct pf_strings names = { 0 };
	if (!list)
		return false;
	pf_error_destroy(pf_file_read(list, MAX_CGROUP_LIST, &text));
	for (char *at = text.data, *end; at; at = end == at ? NULL : end) {
		uint32_t pid = strtoul(at, &end, 10);
		if (pid && !pf_array_push(ret, pid))
			return false;
	}
	pf_error_destroy(pf_dir_list(path, "*", &names));
	for (size_t i = 0; i < names.len; i++) {
		PF_AUTO_FREE char *child = pf_string_format("%s/%s", path, names.items[i]);
		if (!child || (pf_folder_holds(child, "cgroup.procs") && !list_cgroup(child, ret)))
			return false;
	}
	return !names.failed && !text.failed;
}

static bool is_target(const struct pf_targets *targets, const struct pf_map *parents, uint32_t pid)
{
	/* The parents were not all read at one instant, so they might lead in a circle. */
	for (size_t steps = 0; pid && steps <= parents->len; steps++) {
		if (pid == (uint32_t)getpid())
			return false;
		if (pf_pids_hold(&targets->named, pid))
			return true;
		pid = pf_map_get(parents, pid);
	}
	return targets->all_cpus;
}

struct pf_error *pf_targets_list(const struct pf_targets *targets, struct pf_ids *ret)
{
	PF_CLEANUP(pf_map_deinit) struct pf_map parents = { 0 };
	ret->len = 0;
	if (!targets->all_cpus && !targets->named.len)
		return NULL;
	if (!(targets->cgroup ? list_cgroup(targets->cgroup_path, ret) :
				pf_list_numbered("/proc", ret)))
		return pf_error_nomem();
	for (size_t i = 0; i < ret->len; i++) {
		uint64_t parent = pf_process_status(ret->items[i], "PPid:", 10);
		if (parent && !pf_map_set(&parents, ret->items[i], parent))
			return pf_error_nomem();
	}
	size_t kept = 0;
	for (size_t i = 0; i < ret->len; i++)
		if (is_target(targets, &parents, ret->items[i]) &&
		    pf_process_is_running(ret->items[i]))
			ret->items[kept++] = ret->items[i];
	ret->len = kept;
	pf_array_sort(ret, pf_compare_u32);
	return NULL;
}
