/*
 * Child processes, without a shell. A child is made first and runs its program only when released,
 * so that a profiler can be watching from its first instruction.
 */
#pragma once

#include "base/error.h"

/* The statuses that shells give to a command that cannot be run. */
#define PF_STATUS_NOT_EXECUTABLE 126
#define PF_STATUS_NOT_FOUND 127
/* Plus the number of the signal that killed it. */
#define PF_STATUS_SIGNALLED 128

/* A zeroed one is no process. */
struct pf_child {
	pid_t pid;  /* 0 once it has ended. */
	int status; /* From then on: its exit status, or 128 plus the signal that killed it. */
	int gate;   /* While it is held. */
	bool held;
};

struct pf_child_plan {
	const char *path;
	char *const *argv, *const *envp;
	/*
	 * A helper is out of reach of the terminal's signals, is interrupted if we die, writes to
	 * log_fd and inherits control_fd.
	 */
	bool helper;
	int log_fd, control_fd;
};

/* Finds @name as execvp() would. Returns its path, for free(), or NULL with errno set. */
char *pf_program_find(const char *name);

struct pf_error *pf_child_hold(struct pf_child *child, const struct pf_child_plan *plan);
/* Lets it run its program. Returns 0, or the errno with which that failed. */
int pf_child_release(struct pf_child *child);
/* Whether it has ended. With @block, it waits until then. A child still held is ended unrun. */
bool pf_child_wait(struct pf_child *child, bool block);
/* Does nothing to one that has ended. */
void pf_child_signal(const struct pf_child *child, int signo);
