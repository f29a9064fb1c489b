/*
 * Usage: sleep SECONDS | jvm_steps STEPS JAVA ARGUMENT... >SNAPSHOTS
 *
 * Starts a JVM, and at the end of its own input single-steps its main thread. For each new pc it
 * writes a snapshot, as support/jvm_log.h reads them. It needs only the C library, to be easy to
 * cross-build.
 */
#include "base/util.h"

#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define SNAPSHOT_RECORD 1000
#define STACK_SIZE 6144
#define MAX_PCS 65536

/* Where the kernel's list has the pc, and then the registers in DWARF's order. */
#ifdef __aarch64__
static const int order[] = { 32, 0,  1,	 2,  3,	 4,  5,	 6,  7,	 8,  9,	 10, 11, 12, 13, 14, 15,
			     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 };
#define SP_INDEX 31
#else
static const int order[] = { 16, 10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0 };
#define SP_INDEX 19
#endif

static uint8_t *put_number(uint8_t *at, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	return at;
}

static bool write_snapshot(int memory, const uint64_t *regs)
{
	uint8_t head[20], fields[STACK_SIZE + 512], *end = put_number(fields, pf_clock_now());
	for (size_t i = 0; i < PF_ARRAY_SIZE(order); i++)
		end = put_number(end, regs[order[i]]);
	ssize_t got = pread(memory, end, STACK_SIZE, (off_t)regs[SP_INDEX]);
	size_t len = end - fields + got;
	return got > 0 &&
	       fwrite(head, put_number(put_number(head, SNAPSHOT_RECORD), len) - head, 1, stdout) &&
	       fwrite(fields, len, 1, stdout);
}

/* The launcher runs main() on the first thread that it makes. */
static pid_t find_main_thread(pid_t pid)
{
	char pattern[32];
	glob_t tasks;
	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", pid);
	if (glob(pattern, GLOB_NOSORT, NULL, &tasks) != 0)
		return -1;
	pid_t tid =
		tasks.gl_pathc > 1 ? (pid_t)strtol(pf_path_base(tasks.gl_pathv[1]), NULL, 10) : -1;
	globfree(&tasks);
	return tid;
}

static bool step_through(pid_t tid, long steps)
{
	static uint64_t seen[MAX_PCS];
	size_t count = 0;
	char path[32];
	int status;
	if (ptrace(PTRACE_SEIZE, tid, 0, 0) != 0 || ptrace(PTRACE_INTERRUPT, tid, 0, 0) != 0)
		return false;
	snprintf(path, sizeof(path), "/proc/%d/mem", tid);
	PF_AUTO_CLOSE int memory = open(path, O_RDONLY);
	while (waitpid(tid, &status, __WALL) == tid && WIFSTOPPED(status)) {
		uint64_t regs[64];
		size_t at = 0;
		if (!steps-- || count == MAX_PCS)
			return ptrace(PTRACE_DETACH, tid, 0, 0) == 0;
		if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS,
			   &(struct iovec){ regs, sizeof(regs) }) != 0)
			break;
		for (seen[count] = regs[order[0]]; seen[at] != seen[count];)
			at++;
		if (at == count && (count++, !write_snapshot(memory, regs)))
			break;
		ptrace(PTRACE_SINGLESTEP, tid, 0,
		       (long)(WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status)));
	}
	return false;
}

int main(int argc, char **argv)
{
	pid_t pid = argc > 2 ? fork() : -1;
	if (pid < 0)
		return 2;
	if (!pid) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	while (getchar() != EOF)
		;
	bool is_done = step_through(find_main_thread(pid), strtol(argv[1], NULL, 10));
	if (!is_done)
		perror("jvm_steps");
	kill(pid, is_done ? SIGTERM : SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0)
		;
	return !is_done || fflush(stdout) != 0;
}
