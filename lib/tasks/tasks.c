/*
 * Following fork, exec and exit. A process lives as long as a thread, or a fork, refers to it.
 */
#include "tasks/tasks.h"

#include "tasks/modules.h"

/* An exited thread is forgotten once this many have exited after it and this long has passed. */
#define EXITS_KEPT 8192
#define EXIT_KEPT_NS (2 * PF_NS_PER_S)
/* In a recording without times, the number alone decides. */
#define MAX_EXITS 262144

static void release_process(struct pf_tasks *tasks, struct pf_process *process)
{
	while (process && !--process->users) {
		struct pf_process *parent = process->parent;
		if (pf_map_get_pointer(&tasks->processes, process->pid) == process)
			pf_map_remove(&tasks->processes, process->pid);
		if (process->is_sampled) {
			process->next_retired = tasks->retired.processes;
			tasks->retired.processes = process;
			return;
		}
		pf_space_release(&tasks->spaces, process->space);
		tasks->destroy_generated(process->generated);
		free(process->history.items);
		free(process);
		process = parent;
	}
}

void pf_tasks_free_retired(struct pf_tasks *tasks, struct pf_retired *retired)
{
	while (retired->spaces.len)
		pf_space_release(&tasks->spaces, retired->spaces.items[--retired->spaces.len]);
	while (retired->processes) {
		struct pf_process *process = retired->processes;
		retired->processes = process->next_retired;
		process->is_sampled = false;
		process->users = 1;
		release_process(tasks, process);
	}
}

/* A reference to the old space makes the change copy what it touches. */
struct pf_error *pf_tasks_map(struct pf_tasks *tasks, struct pf_process *process,
			      struct pf_mapping mapping)
{
	if (process->is_space_sampled &&
	    !pf_array_push(&tasks->retired.spaces, pf_space_share(process->space)))
		return pf_error_nomem();
	process->is_space_sampled = false;
	process->version = ++tasks->serial;
	/*
	 * A runtime announces a side file by mapping it, so a file may change generated code too.
	 */
	if (!mapping.module || mapping.module->type != PF_MODULE_ANONYMOUS ||
	    pf_space_conflicts(process->space, mapping))
		process->epoch = process->version;
	return pf_space_map(&tasks->spaces, &process->space, mapping);
}

void pf_tasks_deinit(struct pf_tasks *tasks)
{
	struct pf_thread *thread;
	pf_map_deinit(&tasks->processes);
	for (size_t at = 0; (thread = pf_map_next_pointer(&tasks->threads, &at));) {
		release_process(tasks, thread->process);
		free(thread);
	}
	for (size_t i = 0; i < tasks->all.len; i++)
		release_process(tasks, tasks->all.items[i]);
	pf_tasks_free_retired(tasks, &tasks->retired);
	free(tasks->retired.spaces.items);
	pf_map_deinit(&tasks->threads);
	free(tasks->exits.items);
	free(tasks->all.items);
	free(tasks->kernel.history.items);
	pf_space_pool_deinit(&tasks->spaces);
}

static void join(struct pf_tasks *tasks, struct pf_thread *thread, struct pf_process *process)
{
	process->users++;
	release_process(tasks, thread->process);
	thread->process = process;
}

/* Makes @thread the first of a new process, which takes over @pid. */
static bool start_process(struct pf_tasks *tasks, struct pf_thread *thread, uint32_t pid)
{
	struct pf_process *process = calloc(1, sizeof(*process));
	if (!process || (tasks->keep_all && !pf_array_reserve(&tasks->all, tasks->all.len + 1)) ||
	    !pf_map_set_pointer(&tasks->processes, pid, process)) {
		free(process);
		return false;
	}
	process->pid = pid;
	process->epoch = process->version = process->serial = ++tasks->serial;
	if (tasks->keep_all) {
		tasks->all.items[tasks->all.len++] = process;
		process->users++;
	}
	join(tasks, thread, process);
	return true;
}

static bool join_pid(struct pf_tasks *tasks, struct pf_thread *thread, uint32_t pid)
{
	struct pf_process *process = pf_map_get_pointer(&tasks->processes, pid);
	if (process)
		join(tasks, thread, process);
	return process || start_process(tasks, thread, pid);
}

/*
 * Starts a thread in place of any that had its tid. That one's process stays until it is replaced.
 */
static struct pf_thread *start_thread(struct pf_tasks *tasks, uint32_t tid)
{
	struct pf_thread *thread = pf_map_get_pointer(&tasks->threads, tid);
	if (!thread) {
		thread = calloc(1, sizeof(*thread));
		if (!thread || !pf_map_set_pointer(&tasks->threads, tid, thread)) {
			free(thread);
			return NULL;
		}
	}
	*thread = (struct pf_thread){ tid, .serial = ++tasks->serial, .process = thread->process };
	return thread;
}

struct pf_thread *pf_tasks_thread(struct pf_tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct pf_thread *thread = tasks->recent;
	if (!thread || thread->tid != tid)
		thread = pf_map_get_pointer(&tasks->threads, tid);
	/* A task that is being reaped reports a pid of -1. */
	if (pf_unlikely(!thread || !thread->process ||
			(thread->process->pid != pid && pid != PF_NO_ID))) {
		thread = start_thread(tasks, tid);
		if (!thread || !join_pid(tasks, thread, pid))
			return NULL;
		thread->comm = thread->process->comm;
	}
	return tasks->recent = thread;
}

bool pf_tasks_list(struct pf_tasks *tasks, struct pf_process *process,
		   const struct pf_mapping *mapping)
{
	tasks->listed += tasks->keep_all;
	return !tasks->keep_all || pf_array_push(&process->history, *mapping);
}

static bool inherit(struct pf_tasks *tasks, struct pf_process *child, struct pf_process *parent)
{
	child->space = pf_space_share(parent->space);
	child->may_generate_code = parent->may_generate_code;
	child->runtime = parent->runtime;
	child->program = parent->program;
	child->parent = parent->may_generate_code ? parent : NULL;
	if (child->parent)
		child->parent->users++;
	const struct pf_mapping *mapping = tasks->keep_all ? pf_space_next(child->space, 0) : NULL;
	for (; mapping; mapping = pf_space_next(child->space, mapping->end))
		if (!pf_tasks_list(tasks, child, mapping))
			return false;
	return true;
}

struct pf_thread *pf_tasks_fork(struct pf_tasks *tasks, const struct pf_record *record)
{
	const struct pf_thread *forker = pf_map_get_pointer(&tasks->threads, record->other.tid);
	struct pf_process *parent = pf_map_get_pointer(&tasks->processes, record->other.pid);
	uint32_t comm = forker ? forker->comm : 0;
	/* perf makes up a fork for each task that already ran; its mappings follow on their own. */
	bool made_up = !(record->time | record->other.time) || (record->misc & PF_MISC_FORK_EXEC);
	if (made_up || record->tid == record->other.tid)
		return pf_tasks_thread(tasks, record->pid, record->tid);
	struct pf_thread *thread = start_thread(tasks, record->tid);
	if (!thread)
		return NULL;
	thread->comm = comm;
	if (record->pid == record->other.pid)
		return join_pid(tasks, thread, record->pid) ? thread : NULL;
	/* The tid's last owner may be all that keeps the parent alive. */
	if (parent)
		parent->users++;
	bool ok = start_process(tasks, thread, record->pid);
	if (ok) {
		thread->process->comm = comm;
		thread->process->started = record->time;
		ok = !parent || inherit(tasks, thread->process, parent);
	}
	release_process(tasks, parent);
	return ok ? thread : NULL;
}

struct pf_thread *pf_tasks_exec(struct pf_tasks *tasks, const struct pf_record *record)
{
	struct pf_thread *thread = pf_tasks_thread(tasks, record->pid, record->tid);
	uint64_t started = thread ? thread->process->started : 0;
	if (!thread || !start_process(tasks, thread, record->pid))
		return NULL;
	/* When another thread calls exec, the leader exits and that thread takes its tid. */
	thread->exited = false;
	thread->process->started = started;
	return thread;
}

static void forget_oldest_exit(struct pf_tasks *tasks)
{
	struct pf_exit_note oldest = tasks->exits.items[tasks->oldest_exit++];
	struct pf_thread *thread = pf_map_get_pointer(&tasks->threads, oldest.tid);
	if (thread && thread->serial == oldest.serial && thread->exited) {
		pf_map_remove(&tasks->threads, oldest.tid);
		release_process(tasks, thread->process);
		free(thread);
		tasks->recent = NULL;
	}
	if (tasks->oldest_exit > tasks->exits.len / 2) {
		tasks->exits.len -= tasks->oldest_exit;
		memmove(tasks->exits.items, tasks->exits.items + tasks->oldest_exit,
			tasks->exits.len * sizeof(oldest));
		tasks->oldest_exit = 0;
	}
}

struct pf_thread *pf_tasks_exit(struct pf_tasks *tasks, const struct pf_record *record)
{
	for (size_t kept = tasks->exits.len - tasks->oldest_exit; kept > EXITS_KEPT; kept--) {
		if (kept < MAX_EXITS &&
		    tasks->exits.items[tasks->oldest_exit].time + EXIT_KEPT_NS >= record->time)
			break;
		forget_oldest_exit(tasks);
	}
	struct pf_thread *thread = pf_tasks_thread(tasks, record->pid, record->tid);
	if (!thread ||
	    !pf_array_push(&tasks->exits,
			   (struct pf_exit_note){ thread->serial, record->time, thread->tid }))
		return NULL;
	thread->exited = true;
	return thread;
}
