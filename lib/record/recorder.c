/*
 * The course of a recording. The command is our child, not the profiler's: its exit status, its
 * environment and its standard streams are its own, and it is not run at all if recording fails.
 */
#include "record/recorder.h"

#include "base/opts.h"
#include "jit/process.h"
#include "record/jvm_root.h"
#include "record/jvm_settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>

#define NAP_MS 10
#define NS_PER_MS UINT64_C(1000000)
#define MAX_FREQUENCY 100000
/* How long an interrupted command has before it gets SIGTERM, and then before it is left behind. */
#define GRACE_NS (3 * PF_NS_PER_S)
#define PATIENCE_NS (10 * PF_NS_PER_S)

static const struct pf_backend *const backends[] = {
	[PF_PROFILER_PERF] = &pf_perf_backend,
	[PF_PROFILER_JFR] = &pf_jfr_backend,
	[PF_PROFILER_ASYNC] = &pf_async_backend,
};

PF_DEFINE_CLEANUP(pf_recorder)

static struct pf_error *check_opts(const struct pf_recorder_opts *opts)
{
	if (opts->command ? opts->pid || !opts->command[0] : !opts->pid)
		return pf_error_usage("give either -- COMMAND, or -p PID --duration SECONDS");
	if (opts->pid && !opts->duration_ms)
		return pf_error_usage(
			"-p needs --duration SECONDS; Ctrl-C ends the recording sooner");
	if (!opts->pid && opts->duration_ms)
		return pf_error_usage("--duration goes with -p; a command is recorded until it "
				      "ends, or until Ctrl-C");
	if (opts->profiler >= PF_ARRAY_SIZE(backends) || opts->unwind > PF_UNWIND_VMX ||
	    (opts->flags & ~(uint32_t)PF_READ_OFF_CPU))
		return pf_error_usage("unknown profiler, way of unwinding or flag");
	if (opts->frequency > MAX_FREQUENCY)
		return pf_error_usage("the frequency is above %d samples a second", MAX_FREQUENCY);
	return NULL;
}

static struct pf_error *check_process(struct pf_recorder *recorder)
{
	uint32_t pid = recorder->pid = recorder->opts.pid;
	recorder->alive_from = pf_process_start(pid);
	if (!recorder->alive_from)
		return pf_error_create("there is no process %" PRIu32, pid);
	uint64_t owner = pf_process_status(pid, "Tgid:", 10);
	if (owner != pid)
		return pf_error_create("%" PRIu32 " is a thread; its process is %" PRIu64, pid,
				       owner);
	return NULL;
}

/* What the manifest says of the run. A word that is not UTF-8 is null. */
static json_t *describe_run(const struct pf_recorder *recorder)
{
	const struct pf_recorder_opts *opts = &recorder->opts;
	json_auto_t *command = opts->command ? json_array() : json_null();
	for (const char *const *word = opts->command; word && *word; word++)
		if (json_array_append_new(command, json_string(*word) ?: json_null()) != 0)
			return NULL;
	return json_pack("{s:s,s:O,s:b}", "profiler", recorder->backend->name, "command", command,
			 "off_cpu", pf_recorder_off_cpu(recorder));
}

struct pf_error *pf_recorder_create(const char *dir, const struct pf_recorder_opts *opts,
				    struct pf_recorder **ret)
{
	PF_CLEANUP(pf_recorder_cleanup) struct pf_recorder *recorder = calloc(1, sizeof(*recorder));
	if (!recorder)
		return pf_error_nomem();
	recorder->signals[0] = recorder->signals[1] = -1;
	recorder->perf_log = recorder->perf_control = -1;
	struct pf_error *err = pf_opts_copy(&recorder->opts, sizeof(recorder->opts), opts);
	pf_diag_init(&recorder->diag, NULL, recorder->opts.log, recorder->opts.context);
	PF_TRY(err ?: check_opts(&recorder->opts));
	recorder->backend = backends[pf_jvm_choose_profiler(&recorder->opts)];
	if (pipe2(recorder->signals, O_CLOEXEC | O_NONBLOCK) != 0)
		return pf_error_system(errno, "cannot make a pipe");
	if (recorder->opts.pid)
		PF_TRY(check_process(recorder));
	PF_TRY(recorder->backend->prepare(recorder));
	/* A mistyped command must not cost the last recording. pf_recorder_run() reports it. */
	if (recorder->opts.command)
		recorder->program = pf_program_find(recorder->opts.command[0]);
	if (recorder->opts.command && !recorder->program)
		recorder->program_errno = errno;
	else
		PF_TRY(pf_store_claim(&recorder->folder, dir, describe_run(recorder)));
	*ret = PF_TAKE(recorder);
	return NULL;
}

void pf_recorder_destroy(struct pf_recorder *recorder)
{
	if (!recorder)
		return;
	pf_store_deinit(&recorder->folder);
	pf_diag_deinit(&recorder->diag);
	pf_fd_cleanup(&recorder->signals[0]);
	pf_fd_cleanup(&recorder->signals[1]);
	free(recorder->program);
	free(recorder->library);
	free(recorder->attached_file);
	pf_jvm_exchange_destroy(recorder->exchange);
	free(recorder->perf_path);
	free(recorder);
}

void pf_recorder_interrupt(struct pf_recorder *recorder, int signo)
{
	int saved = errno;
	unsigned char byte = signo;
	/* A full pipe has signals enough. */
	(void)!write(recorder->signals[1], &byte, 1);
	errno = saved;
}

/* Waits for a short time. Returns the next signal given to the recorder, or -1. */
static int nap(struct pf_recorder *recorder)
{
	unsigned char byte;
	poll(&(struct pollfd){ .fd = recorder->signals[0], .events = POLLIN }, 1, NAP_MS);
	return read(recorder->signals[0], &byte, 1) == 1 ? byte : -1;
}

/* Waits until the command ends, the time is up or a signal comes. Returns that signal, or -1. */
static int watch(struct pf_recorder *recorder, uint64_t limit_ns)
{
	int signo = -1;
	for (uint64_t from = pf_clock_now(); signo < 0 && pf_clock_now() - from < limit_ns;) {
		if (recorder->opts.command ? pf_child_wait(&recorder->command, false) :
					     !pf_process_is_running(recorder->pid))
			break;
		if (recorder->backend->tend)
			recorder->backend->tend(recorder);
		signo = nap(recorder);
	}
	return signo;
}

/* Gives an interrupted command the time to write its side files, but does not hang on it. */
static void see_out(struct pf_recorder *recorder)
{
	watch(recorder, GRACE_NS);
	pf_child_signal(&recorder->command, SIGTERM);
	watch(recorder, PATIENCE_NS);
	if (!pf_child_wait(&recorder->command, false))
		pf_diag_warn(&recorder->diag,
			     "%s (pid %" PRIu32 ") does not stop, and is left running",
			     recorder->opts.command[0], recorder->pid);
}

static struct pf_error *hold_command(struct pf_recorder *recorder)
{
	PF_AUTO_STRINGS struct pf_strings env = { 0 };
	pf_strings_add_all(&env, (const char *const *)environ);
	PF_TRY(recorder->backend->equip(recorder, &env));
	if (env.failed)
		return pf_error_nomem();
	struct pf_child_plan plan = { .path = recorder->program,
				      .argv = (char *const *)recorder->opts.command,
				      .envp = env.items };
	PF_TRY(pf_child_hold(&recorder->command, &plan));
	recorder->pid = recorder->command.pid;
	recorder->alive_from = pf_process_start(recorder->pid);
	return NULL;
}

static struct pf_error *cannot_run(const struct pf_recorder *recorder, int cause, int *status)
{
	const char *name = recorder->opts.command[0];
	*status = cause == ENOENT ? PF_STATUS_NOT_FOUND : PF_STATUS_NOT_EXECUTABLE;
	if (cause == ENOEXEC)
		return pf_error_create("cannot run %s: it is no program, and has no #! line", name);
	return pf_error_system(cause, "cannot run %s", name);
}

static struct pf_error *begin(struct pf_recorder *recorder, int *status)
{
	if (!recorder->opts.command)
		return recorder->backend->start(recorder);
	PF_TRY(hold_command(recorder));
	struct pf_error *err = recorder->backend->start(recorder);
	int cause = err ? 0 : pf_child_release(&recorder->command);
	if (cause) {
		pf_error_destroy(recorder->backend->stop(recorder));
		err = cannot_run(recorder, cause, status);
	}
	if (err)
		pf_child_wait(&recorder->command, true);
	return err;
}

/* Keeps the first of two errors. */
static struct pf_error *first_error(struct pf_error *first, struct pf_error *second)
{
	if (first)
		pf_error_destroy(second);
	return first ?: second;
}

struct pf_error *pf_recorder_run(struct pf_recorder *recorder, int *status)
{
	*status = 0;
	if (recorder->used)
		return pf_error_usage("a recorder runs only once");
	recorder->used = true;
	if (recorder->program_errno)
		return cannot_run(recorder, recorder->program_errno, status);
	struct pf_error *err = begin(recorder, status);
	if (err) {
		pf_store_abandon(&recorder->folder);
		return err;
	}
	pf_store_begin(&recorder->folder);
	int signo = watch(recorder, recorder->opts.duration_ms * NS_PER_MS ?: UINT64_MAX);
	if (signo > 0)
		pf_child_signal(&recorder->command, signo);
	err = recorder->backend->stop(recorder);
	if (recorder->command.pid)
		see_out(recorder);
	*status = recorder->command.status;
	if (!err)
		err = recorder->backend->collect(recorder);
	err = first_error(err, pf_store_finish(&recorder->folder));
	return first_error(err, pf_diag_finish(&recorder->diag, false));
}
