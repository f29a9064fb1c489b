#include "record/sleepers.h"

#include "base/file.h"
#include "folder/waits.h"
#include "jit/process.h"
#include "record/targets.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#define MAX_KERNEL_DEPTH 64

struct pf_sleeper {
	struct pf_first_wait wait;
	uint32_t *kernel_names; /* Innermost first. */
	uint64_t switches;	/* The kernel's count for the thread. */
	uint64_t read_at;	/* By then its stack had been copied. */
	bool has_run;
};

void pf_sleepers_deinit(struct pf_sleepers *sleepers)
{
	free(sleepers->items);
	pf_intern_deinit(&sleepers->kernel_names);
	pf_arena_deinit(&sleepers->arena);
}

/* False unless the thread is asleep or stopped. /proc/TID is there, though it is not listed. */
static bool count_switches(uint32_t tid, uint64_t *ret)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	const char *at =
		pf_process_read(tid, "status", &text) ? strstr(text.data, "\nState:\t") : NULL;
	if (!at || !strchr("SDITt", at[strlen("\nState:\t")]))
		return false;
	for (*ret = 0; (at = strstr(at + 1, "ctxt_switches:"));)
		*ret += strtoull(at + strlen("ctxt_switches:"), NULL, 10);
	return true;
}

/* The line of /proc/TID/syscall ends in the stack pointer and the program counter. */
static bool read_user_stack(struct pf_sleepers *sleepers, int memory, struct pf_first_wait *wait)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	char *pc = pf_process_read(wait->tid, "syscall", &text) ? strrchr(text.data, ' ') : NULL;
	const char *sp = pc ? memrchr(text.data, ' ', pc - text.data) : NULL;
	if (!sp)
		return true;
	wait->sp = strtoull(sp, NULL, 16);
	wait->pc = strtoull(pc, NULL, 16);
	pf_buf_truncate(&text, 0);
	if (!pf_buf_reserve(&text, sleepers->stack_room))
		return false;
	/* A read stops where the stack's memory ends. */
	ssize_t got =
		wait->sp ? pread(memory, text.data, sleepers->stack_room, (off_t)wait->sp) : 0;
	wait->stack_size = pf_max(got, 0);
	wait->stack = (const uint8_t *)pf_arena_copy(&sleepers->arena, text.data, wait->stack_size);
	return wait->stack;
}

/* Only root may read /proc/TID/stack, whose lines are like "[<0>] do_poll+0x2a/0x50". */
static bool read_kernel_stack(struct pf_sleepers *sleepers, struct pf_sleeper *sleeper)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	uint32_t names[MAX_KERNEL_DEPTH], depth = 0;
	if (!pf_process_read(sleeper->wait.tid, "stack", &text))
		return true;
	for (const char *at = text.data; depth < MAX_KERNEL_DEPTH && (at = strstr(at, ">] "));) {
		at += strlen(">] ");
		names[depth++] = pf_intern_add(&sleepers->kernel_names, at, strcspn(at, "+\n"));
	}
	sleeper->wait.kernel_depth = depth;
	sleeper->kernel_names = pf_arena_alloc(&sleepers->arena, (depth + 1) * sizeof(*names));
	if (sleeper->kernel_names)
		memcpy(sleeper->kernel_names, names, depth * sizeof(*names));
	return sleeper->kernel_names && !sleepers->kernel_names.failed;
}

struct pf_error *pf_sleepers_add(struct pf_sleepers *sleepers, uint32_t pid)
{
	PF_CLEANUP(pf_ids_deinit) struct pf_ids threads = { 0 };
	char path[32];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", pid);
	if (!pf_list_numbered(path, &threads))
		return pf_error_nomem();
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mem", pid);
	PF_AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
	for (size_t i = 0; i < threads.len; i++) {
		struct pf_sleeper sleeper = { { pid, threads.items[i] } };
		if (!count_switches(sleeper.wait.tid, &sleeper.switches))
			continue;
		bool read = read_user_stack(sleepers, memory, &sleeper.wait) &&
			    read_kernel_stack(sleepers, &sleeper);
		sleeper.read_at = pf_clock_now();
		if (!read || !pf_array_push(sleepers, sleeper))
			return pf_error_nomem();
	}
	return NULL;
}

void pf_sleepers_check(struct pf_sleepers *sleepers)
{
	for (size_t i = 0; i < sleepers->len; i++) {
		struct pf_sleeper *sleeper = &sleepers->items[i];
		uint64_t switches;
		sleeper->has_run = !count_switches(sleeper->wait.tid, &switches) ||
				   switches != sleeper->switches;
	}
}

struct pf_error *pf_sleepers_select(struct pf_sleepers *sleepers,
				    const struct pf_map *first_switches, struct pf_ids *pids)
{
	size_t kept = 0;
	for (size_t i = 0; i < sleepers->len; i++) {
		const struct pf_sleeper *sleeper = &sleepers->items[i];
		uint64_t first = pf_map_get(first_switches, sleeper->wait.tid);
		/* One that has run without a record began as perf attached, and perf missed it. */
		if (first ? first <= sleeper->read_at : sleeper->has_run)
			continue;
		if (!pf_array_push(pids, sleeper->wait.pid))
			return pf_error_nomem();
		sleepers->items[kept++] = *sleeper;
	}
	sleepers->len = kept;
	return NULL;
}

struct pf_error *pf_sleepers_write(const struct pf_sleepers *sleepers,
				   const struct pf_store *folder, uint64_t from,
				   const struct pf_kernel_lines *kernel,
				   struct pf_map *kernel_addresses)
{
	PF_AUTO_BUF struct pf_buf file = { 0 };
	PF_AUTO_FREE uint64_t *starts =
		calloc(pf_intern_count(&sleepers->kernel_names), sizeof(*starts));
	if (!starts)
		return pf_error_nomem();
	pf_kernel_lines_find(kernel, &sleepers->kernel_names, starts);
	pf_first_waits_begin(&file, from, sleepers->stack_room);
	for (size_t i = 0; i < sleepers->len; i++) {
		const struct pf_sleeper *sleeper = &sleepers->items[i];
		struct pf_first_wait wait = sleeper->wait;
		uint64_t addresses[MAX_KERNEL_DEPTH];
		wait.kernel_depth = 0;
		for (size_t j = 0; j < sleeper->wait.kernel_depth; j++) {
			uint64_t start = starts[sleeper->kernel_names[j]];
			/* As a return address, which is looked up one byte back. */
			if (start)
				addresses[wait.kernel_depth++] = start + 1;
			file.failed |= start && !pf_map_set(kernel_addresses, start, 1);
		}
		pf_first_waits_add(&file, &wait, addresses);
	}
	if (file.failed)
		return pf_error_nomem();
	return sleepers->len ? pf_store_write(folder, PF_FOLDER_WAITS, file.data, file.len) : NULL;
}
