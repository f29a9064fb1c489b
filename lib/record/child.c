/*
 * Children that are held before execve(), so that a profiler can attach first. Until then they make
 * only async-signal-safe calls: the caller may have threads.
 */
#include "record/child.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* 0, or why @path cannot be run. */
static int check_program(const char *path)
{
	struct stat st;
	if (stat(path, &st) != 0)
		return errno == EACCES ? EACCES : ENOENT;
	return S_ISREG(st.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

char *pf_program_find(const char *name)
{
	if (!*name || strchr(name, '/')) {
		errno = check_program(name);
		return errno ? NULL : strdup(name);
	}
	int cause = ENOENT;
	for (const char *at = getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin", *end;;
	     at = end + 1) {
		end = strchrnul(at, ':');
		char *path = pf_string_format("%.*s%s/%s", (int)(end - at), at,
					      at == end ? "." : "", name);
		if (!path || check_program(path) == 0)
			return path;
		if (access(path, F_OK) == 0)
			cause = EACCES;
		free(path);
		if (!*end)
			break;
	}
	errno = cause;
	return NULL;
}

static void become_helper(const struct pf_child_plan *plan)
{
	setpgid(0, 0);
	signal(SIGINT, SIG_DFL);
	/* Past a limit on file size, it then says what is wrong. */
	signal(SIGXFSZ, SIG_IGN);
	prctl(PR_SET_PDEATHSIG, SIGINT);
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	dup2(null, STDIN_FILENO);
	dup2(plan->log_fd, STDOUT_FILENO);
	dup2(plan->log_fd, STDERR_FILENO);
	fcntl(plan->control_fd, F_SETFD, 0);
}

/* The caller's handlers make no sense in a copy of it. What it ignores stays ignored. */
static void drop_handlers(void)
{
	for (int signo = 1; signo < NSIG; signo++) {
		struct sigaction action;
		if (sigaction(signo, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			signal(signo, SIG_DFL);
	}
}

static _Noreturn void run_child(const struct pf_child_plan *plan, int gate)
{
	char go;
	drop_handlers();
	/* A sample taken while it enters execve() is then the program's, not ours. */
	prctl(PR_SET_NAME, pf_path_base(plan->path));
	if (plan->helper)
		become_helper(plan);
	/* Ctrl-\ is meant for a program that can answer it. */
	void (*on_quit)(int) = signal(SIGQUIT, SIG_IGN);
	if (read(gate, &go, 1) != 1)
		_exit(0);
	signal(SIGQUIT, on_quit);
	execve(plan->path, plan->argv, plan->envp);
	int cause = errno;
	send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(cause == ENOENT ? PF_STATUS_NOT_FOUND : PF_STATUS_NOT_EXECUTABLE);
}

struct pf_error *pf_child_hold(struct pf_child *child, const struct pf_child_plan *plan)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return pf_error_system(errno, "cannot start %s", plan->path);
	pid_t pid = fork();
	int cause = errno;
	if (pid <= 0)
		close(ends[0]);
	if (pid == 0)
		run_child(plan, ends[1]);
	close(ends[1]);
	if (pid < 0)
		return pf_error_system(cause, "cannot start %s", plan->path);
	*child = (struct pf_child){ .pid = pid, .gate = ends[0], .held = true };
	return NULL;
}

static void close_gate(struct pf_child *child)
{
	if (child->held)
		close(child->gate);
	child->held = false;
}

int pf_child_release(struct pf_child *child)
{
	int cause = 0;
	/* A successful execve() closes the other end. */
	if (send(child->gate, "", 1, MSG_NOSIGNAL) == 1)
		while (recv(child->gate, &cause, sizeof(cause), MSG_WAITALL) < 0 && errno == EINTR)
			continue;
	close_gate(child);
	return cause;
}

bool pf_child_wait(struct pf_child *child, bool block)
{
	if (!child->pid)
		return true;
	block = block || child->held;
	close_gate(child);
	int status = 0;
	pid_t ended;
	while ((ended = waitpid(child->pid, &status, block ? 0 : WNOHANG)) < 0 && errno == EINTR)
		continue;
	if (!ended)
		return false;
	child->status =
		WIFSIGNALED(status) ? PF_STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
	child->pid = 0;
	return true;
}

void pf_child_signal(const struct pf_child *child, int signo)
{
	if (child->pid)
		kill(child->pid, signo);
}
