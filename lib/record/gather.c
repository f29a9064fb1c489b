/* The table of recorded processes. Records of different CPUs may come in any order. */
#include "record/gather.h"

#include "folder/manifest.h"
#include "jit/jit.h"
#include "jit/process.h"
#include "record/binaries.h"
#include "record/gather_jit.h"
#include "record/tail.h"
#include "symbols/host.h"

/* How long a container is held after a process's end, for its records that are yet to come. */
#define LINGER_NS (PF_NS_PER_S / 4)

/* A mapping from before the recording, which is looked into only if its process is sampled. */
struct existing {
	struct pf_perf_mapping mapping; /* Owns its path. */
	uint64_t offset;
};

struct process {
	struct pf_jit_process jit;
	struct process *parent;
	struct pf_root *root; /* The last that it was seen in, or NULL. */
	bool holds_root;
	bool reported, needed, has_jit_files;
	bool has_origin;   /* perf found it there as it began, or saw it forked. */
	uint64_t ended_at; /* When we learned of its end, or 0. */
	struct pf_ids binaries;
	PF_ARRAY(struct existing) existing;
};

struct pf_gatherer {
	struct pf_store *folder;
	const struct pf_targets *targets;
	struct pf_diag *diag;
	struct pf_tail *tail;
	struct pf_findings findings;
	struct pf_roots roots;
	struct pf_binaries binaries;
	struct pf_map by_pid;
	PF_ARRAY(struct process *) processes;
	struct pf_ids ended; /* Pids, from the one at next_ended, that may still hold a root. */
	size_t next_ended;
	uint64_t began; /* In nanoseconds since the epoch. */
};

struct pf_error *pf_gatherer_create(struct pf_store *folder, const struct pf_targets *targets,
				    struct pf_diag *diag, struct pf_gatherer **ret)
{
	struct pf_gatherer *gatherer = calloc(1, sizeof(*gatherer));
	if (!gatherer)
		return pf_error_nomem();
	*gatherer = (struct pf_gatherer){ folder, targets, diag,
					  .binaries = { folder, &gatherer->roots, diag } };
	gatherer->began = pf_host_wall_time(pf_clock_now());
	if (!pf_roots_init(&gatherer->roots)) {
		pf_gatherer_destroy(gatherer);
		return pf_error_create("cannot look into /proc/self; is /proc mounted?");
	}
	*ret = gatherer;
	return NULL;
}

static void clear_existing(struct process *process)
{
	for (size_t i = 0; i < process->existing.len; i++)
		free((char *)process->existing.items[i].mapping.path);
	process->existing.len = 0;
}

void pf_gatherer_destroy(struct pf_gatherer *gatherer)
{
	if (!gatherer)
		return;
	for (size_t i = 0; i < gatherer->processes.len; i++) {
		struct process *process = gatherer->processes.items[i];
		clear_existing(process);
		free(process->existing.items);
		pf_ids_deinit(&process->binaries);
		pf_strings_deinit(&process->jit.announced);
		free(process);
	}
	free(gatherer->processes.items);
	pf_map_deinit(&gatherer->by_pid);
	pf_ids_deinit(&gatherer->ended);
	pf_map_deinit(&gatherer->findings.kernel_addresses);
	pf_map_deinit(&gatherer->findings.first_switches);
	pf_ids_deinit(&gatherer->findings.new_jvms);
	pf_binaries_deinit(&gatherer->binaries);
	pf_roots_deinit(&gatherer->roots);
	pf_tail_destroy(gatherer->tail);
	free(gatherer);
}

/* NULL when memory runs out. */
static struct process *get_process(struct pf_gatherer *gatherer, uint32_t pid)
{
	struct process *process = pf_map_get_pointer(&gatherer->by_pid, pid);
	if (process)
		return process;
	process = calloc(1, sizeof(*process));
	if (!process || !pf_array_push(&gatherer->processes, process)) {
		free(process);
		return NULL;
	}
	process->jit.pid = pid;
	return pf_map_set_pointer(&gatherer->by_pid, pid, process) ? process : NULL;
}

static void release_root(struct process *process)
{
	if (process->holds_root)
		pf_root_release(process->root);
	process->holds_root = false;
}

/* Looks at where the process is now. If it is gone, it was most likely where its parent was. */
static void locate(struct pf_gatherer *gatherer, struct process *process)
{
	uint32_t pid = process->jit.pid;
	struct pf_root *root = pf_roots_hold(&gatherer->roots, pid);
	if (root && (root != process->root || !process->jit.inner_pid)) {
		process->jit.inner_pid = pf_process_status(pid, "NSpid:", 10);
		process->jit.started = pf_process_start(pid) ?: process->jit.started;
	}
	if (!root && !process->root && process->parent) {
		process->root = process->parent->root;
		if (process->root && process->root->holders) {
			root = process->root;
			root->holders++;
		}
	}
	if (!root)
		return;
	release_root(process);
	process->root = root;
	process->holds_root = true;
	/* A record that comes after the process has ended must not hold a container for good. */
	if (process->ended_at && !pf_array_push(&gatherer->ended, pid))
		pf_diag_nomem(gatherer->diag);
}

static struct pf_error *add_binary(struct pf_gatherer *gatherer, struct process *process,
				   uint32_t id)
{
	if (id && process->needed)
		pf_binaries_need(&gatherer->binaries, id);
	else if (id && !pf_array_push(&process->binaries, id))
		return pf_error_nomem();
	return NULL;
}

static struct pf_error *take_existing(struct pf_gatherer *gatherer, struct process *process,
				      const struct pf_perf_mapping *recorded, uint64_t offset)
{
	struct pf_perf_mapping mapping = *recorded;
	uint32_t id = pf_binaries_add_existing(&gatherer->binaries, process->jit.pid, process->root,
					       &mapping);
	if (id && offset && !pf_tail_correct(gatherer->tail, offset, &mapping))
		return pf_error_create("cannot note the identity of %s", mapping.path);
	return add_binary(gatherer, process, id);
}

/* A child runs its parent's code until it executes another program. */
static struct pf_error *need(struct pf_gatherer *gatherer, struct process *process)
{
	for (; process && !process->needed; process = process->parent) {
		process->needed = true;
		locate(gatherer, process);
		for (size_t i = 0; i < process->binaries.len; i++)
			pf_binaries_need(&gatherer->binaries, process->binaries.items[i]);
		pf_ids_deinit(&process->binaries);
		for (size_t i = 0; i < process->existing.len; i++)
			PF_TRY(take_existing(gatherer, process, &process->existing.items[i].mapping,
					     process->existing.items[i].offset));
		clear_existing(process);
	}
	return NULL;
}

struct pf_error *pf_gatherer_need(struct pf_gatherer *gatherer, uint32_t pid)
{
	struct process *process = get_process(gatherer, pid);
	return process ? need(gatherer, process) : pf_error_nomem();
}

struct pf_error *pf_gatherer_expect(struct pf_gatherer *gatherer, const struct pf_ids *pids)
{
	for (size_t i = 0; i < pids->len; i++) {
		struct process *process = get_process(gatherer, pids->items[i]);
		if (!process)
			return pf_error_nomem();
		locate(gatherer, process);
	}
	return NULL;
}

static struct pf_error *take_mapping(struct pf_gatherer *gatherer, struct process *process,
				     const struct pf_record *record, uint64_t offset)
{
	const struct pf_perf_mapping *mapping = &record->mapping;
	if (pf_jit_is_announcement(mapping->path)) {
		pf_strings_add(&process->jit.announced, "%s", mapping->path);
		return process->jit.announced.failed ? pf_error_nomem() : NULL;
	}
	if ((record->misc & PF_MISC_MMAP_DATA) || mapping->path[0] != '/' ||
	    mapping->path[1] == '/')
		return NULL;
	if (record->time) {
		if (pf_string_ends(mapping->path, "/libjvm.so") &&
		    !pf_array_push(&gatherer->findings.new_jvms, record->pid))
			return pf_error_nomem();
		locate(gatherer, process);
		return add_binary(gatherer, process,
				  pf_binaries_add(&gatherer->binaries, record->pid, process->root,
						  mapping, pf_host_wall_time(record->time)));
	}
	/* What perf finds mapped in a held command is still the recorder's own code. */
	if (!gatherer->targets->all_cpus && !gatherer->targets->named.len)
		return NULL;
	if (!gatherer->targets->all_cpus || process->needed)
		return take_existing(gatherer, process, mapping, offset);
	struct existing later = { *mapping, offset };
	later.mapping.path = strdup(mapping->path);
	if (later.mapping.path && pf_array_push(&process->existing, later))
		return NULL;
	free((char *)later.mapping.path);
	return pf_error_nomem();
}

static struct pf_error *take_fork(struct pf_gatherer *gatherer, struct process *process,
				  const struct pf_record *record)
{
	/* perf also makes such records up, for threads and for processes that were there before. */
	if (record->pid == record->other.pid || !record->time)
		return NULL;
	process->parent = get_process(gatherer, record->other.pid);
	if (!process->parent)
		return pf_error_nomem();
	if (pf_process_is_running(record->pid))
		process->ended_at = 0;
	process->jit.started = pf_host_wall_time(record->time);
	process->jit.inner_pid = 0;
	if (!process->parent->root)
		locate(gatherer, process->parent);
	locate(gatherer, process);
	return process->needed ? need(gatherer, process->parent) : NULL;
}

static struct pf_error *note_kernel_frames(struct pf_map *seen, const struct pf_record *record)
{
	bool kernel = (record->misc & PF_MISC_MODE) == PF_MODE_KERNEL;
	if (kernel && !pf_map_set(seen, record->sample.ip, 1))
		return pf_error_nomem();
	for (size_t i = 0; i < record->sample.chain.count; i++) {
		uint64_t word = pf_record_word(record, record->sample.chain, i);
		if (word >= PF_CONTEXT_FIRST)
			kernel = word == PF_CONTEXT_KERNEL;
		/* A return address is looked up one byte back. */
		else if (kernel && !(pf_map_set(seen, word, 1) && pf_map_set(seen, word - 1, 1)))
			return pf_error_nomem();
	}
	return NULL;
}

static struct pf_error *note_switch(struct pf_map *firsts, const struct pf_record *record)
{
	uint64_t first = pf_map_get(firsts, record->tid);
	if (!record->time || (first && first <= record->time))
		return NULL;
	return pf_map_set(firsts, record->tid, record->time) ? NULL : pf_error_nomem();
}

static struct pf_error *take_record(void *context, const struct pf_record *record, uint64_t offset)
{
	struct pf_gatherer *gatherer = context;
	struct pf_findings *findings = &gatherer->findings;
	if (record->type == PF_RECORD_SAMPLE) {
		findings->samples++;
		PF_TRY(note_kernel_frames(&findings->kernel_addresses, record));
	}
	if (!record->pid || record->pid == PF_NO_ID)
		return NULL;
	struct process *process = get_process(gatherer, record->pid);
	if (!process)
		return pf_error_nomem();
	process->reported = true;
	process->has_origin |= !record->time ||
			       (record->type == PF_RECORD_FORK && record->pid != record->other.pid);
	switch (record->type) {
	case PF_RECORD_SAMPLE:
		return need(gatherer, process);
	case PF_RECORD_MMAP:
		return take_mapping(gatherer, process, record, offset);
	case PF_RECORD_FORK:
		return take_fork(gatherer, process, record);
	case PF_RECORD_EXIT:
		if (record->pid != record->tid && !process->ended_at)
			return NULL;
		process->ended_at = pf_clock_now();
		return pf_array_push(&gatherer->ended, record->pid) ? NULL : pf_error_nomem();
	case PF_RECORD_SWITCH:
	case PF_RECORD_SWITCH_CPU_WIDE:
		return note_switch(&findings->first_switches, record);
	default:
		return NULL;
	}
}

static void gather_jit_files(struct pf_gatherer *gatherer, struct process *process)
{
	if (!process->needed || process->has_jit_files)
		return;
	process->has_jit_files = true;
	process->jit.is_launched = !gatherer->targets->all_cpus && !gatherer->targets->named.len;
	process->jit.started = process->jit.started ?: gatherer->began;
	pf_gather_jit_files(gatherer->folder, process->root ?: gatherer->roots.items[0],
			    &process->jit, gatherer->diag);
}

/* Takes what is needed from the containers of processes that have ended, and lets them go. */
static void release_ended(struct pf_gatherer *gatherer)
{
	for (; gatherer->next_ended < gatherer->ended.len; gatherer->next_ended++) {
		uint32_t pid = gatherer->ended.items[gatherer->next_ended];
		struct process *process = pf_map_get_pointer(&gatherer->by_pid, pid);
		if (process->ended_at && pf_clock_now() - process->ended_at < LINGER_NS)
			return;
		if (!process->holds_root || !process->root->container || pf_process_is_running(pid))
			continue;
		gather_jit_files(gatherer, process);
		release_root(process);
	}
	gatherer->ended.len = gatherer->next_ended = 0;
}

static struct pf_error *blame(const struct pf_gatherer *gatherer, struct pf_error *err)
{
	return pf_error_prefix(err, "%s/" PF_FOLDER_PERF_DATA, gatherer->folder->home);
}

struct pf_error *pf_gatherer_start(struct pf_gatherer *gatherer)
{
	PF_AUTO_FREE char *path =
		pf_string_format("%s/" PF_FOLDER_PERF_DATA, gatherer->folder->path);
	/* Of an earlier start, only the files that were opened still hold. */
	pf_tail_destroy(PF_TAKE(gatherer->tail));
	for (size_t i = 0; i < gatherer->processes.len; i++) {
		struct process *process = gatherer->processes.items[i];
		process->reported = process->has_origin = false;
	}
	pf_map_deinit(&gatherer->findings.first_switches);
	gatherer->findings.first_switches = (struct pf_map){ 0 };
	gatherer->findings.samples = 0;
	gatherer->binaries.maps.pid = 0;
	return path ? blame(gatherer, pf_tail_create(path, &gatherer->tail)) : pf_error_nomem();
}

struct pf_error *pf_gatherer_poll(struct pf_gatherer *gatherer)
{
	PF_TRY(blame(gatherer, pf_tail_read(gatherer->tail, take_record, gatherer)));
	gatherer->findings.bytes = pf_tail_size(gatherer->tail);
	release_ended(gatherer);
	pf_binaries_work(&gatherer->binaries);
	return NULL;
}

struct pf_error *pf_gatherer_stop(struct pf_gatherer *gatherer)
{
	return blame(gatherer, pf_tail_finish(gatherer->tail, take_record, gatherer));
}

/* Lists the sampled processes of each container in the manifest. */
static bool note_containers(const struct pf_gatherer *gatherer)
{
	json_auto_t *containers = json_object();
	for (size_t i = 0; i < gatherer->processes.len; i++) {
		const struct process *process = gatherer->processes.items[i];
		const char *name =
			process->needed && process->root ? process->root->container : NULL;
		if (name && !json_object_get(containers, name))
			json_object_set_new(containers, name, json_array());
		if (name && json_array_append_new(json_object_get(containers, name),
						  json_integer(process->jit.pid)) != 0)
			return false;
	}
	return json_object_set(gatherer->folder->manifest, PF_MANIFEST_CONTAINERS, containers) == 0;
}

struct pf_error *pf_gatherer_finish(struct pf_gatherer *gatherer)
{
	for (size_t i = 0; i < gatherer->processes.len; i++)
		gather_jit_files(gatherer, gatherer->processes.items[i]);
	pf_binaries_finish(&gatherer->binaries);
	return note_containers(gatherer) && !gatherer->roots.failed ? NULL : pf_error_nomem();
}

struct pf_findings *pf_gatherer_findings(struct pf_gatherer *gatherer)
{
	return &gatherer->findings;
}

bool pf_gatherer_follows(const struct pf_gatherer *gatherer, uint32_t pid)
{
	const struct process *process = pf_map_get_pointer(&gatherer->by_pid, pid);
	return process && process->has_origin;
}

bool pf_gatherer_any_runs(const struct pf_gatherer *gatherer)
{
	for (size_t i = 0; i < gatherer->processes.len; i++) {
		const struct process *process = gatherer->processes.items[i];
		if (process->reported && !process->ended_at &&
		    pf_process_is_running(process->jit.pid))
			return true;
	}
	return false;
}
