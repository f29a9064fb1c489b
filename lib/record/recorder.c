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
/* A run that is interrupted with fewer was called off, and is not worth an earlier recording. */
#define FEW_SAMPLES 10
#define MAX_STACK_SIZE 65528
/* How long an interrupted command has before it gets SIGTERM, and then before it is left behind. */
#define GRACE_NS (3 * PF_NS_PER_S)
#define PATIENCE_NS (10 * PF_NS_PER_S)

static const struct pf_backend *const backends[] = {
	[PF_PROFILER_PERF] = &pf_perf_backend,
	[PF_PROFILER_JFR] = &pf_jfr_backend,
	[PF_PROFILER_ASYNC] = &pf_async_backend,
};

PF_DEFINE_CLEANUP(pf_recorder)

static struct pf_error *check_targets(const struct pf_recorder_opts *opts)
{
	bool has_pids = opts->pid || (opts->pids && *opts->pids);
	int targets = has_pids + !!opts->system_wide + !!opts->cgroup;
	if (opts->command ? has_pids || !opts->command[0] : !targets)
		return pf_error_usage("give one of -- COMMAND, -p PID, -a and --cgroup PATH");
	if (targets > 1)
		return pf_error_usage("-p, -a and --cgroup exclude each other");
	return NULL;
}

static struct pf_error *check_opts(const struct pf_recorder_opts *opts)
{
	PF_TRY(check_targets(opts));
	if (opts->profiler >= PF_ARRAY_SIZE(backends) || opts->unwind > PF_UNWIND_VMX ||
	    (opts->flags & ~(uint32_t)PF_READ_OFF_CPU))
		return pf_error_usage("unknown profiler, way of unwinding or flag");
	if (opts->frequency > MAX_FREQUENCY)
		return pf_error_usage("the frequency is above %d samples a second", MAX_FREQUENCY);
	if (opts->stack_size > MAX_STACK_SIZE)
		return pf_error_usage("--stack-size is above the kernel's limit, %d",
				      MAX_STACK_SIZE);
	return NULL;
}

/* The other profilers live inside one JVM. */
static struct pf_error *check_backend(const struct pf_recorder *recorder)
{
	const struct pf_recorder_opts *opts = &recorder->opts;
	const char *option = recorder->targets.named.len > 1	       ? "more than one -p" :
			     opts->system_wide			       ? "-a" :
			     opts->cgroup			       ? "--cgroup" :
			     opts->stack_size			       ? "--stack-size" :
			     opts->perf_options && *opts->perf_options ? "--perf-option" :
									 NULL;
	if (option && recorder->backend != &pf_perf_backend)
		return pf_error_usage("%s goes only with perf and its events, not with %s", option,
				      recorder->backend->name);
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
	struct pf_error *err = pf_opts_copy(&recorder->opts, sizeof(recorder->opts), opts);
	pf_diag_init(&recorder->diag, NULL, recorder->opts.log, recorder->opts.context);
	PF_TRY(err ?: check_opts(&recorder->opts));
	recorder->backend = backends[pf_jvm_choose_profiler(&recorder->opts)];
	if (pipe2(recorder->signals, O_CLOEXEC | O_NONBLOCK) != 0)
		return pf_error_system(errno, "cannot make a pipe");
	if (!(recorder->name = strdup(dir)))
		return pf_error_nomem();
	PF_TRY(pf_targets_init(&recorder->targets, &recorder->opts));
	if (recorder->targets.named.len)
		recorder->pid = recorder->opts.pid = recorder->targets.named.items[0];
	PF_TRY(check_backend(recorder));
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
	if (recorder->backend && recorder->backend->deinit)
		recorder->backend->deinit(recorder);
	pf_store_deinit(&recorder->folder);
	pf_targets_deinit(&recorder->targets);
	pf_diag_deinit(&recorder->diag);
	pf_fd_cleanup(&recorder->signals[0]);
	pf_fd_cleanup(&recorder->signals[1]);
	free(recorder->program);
	free(recorder->library);
	free(recorder->attached_file);
	pf_jvm_exchange_destroy(recorder->exchange);
	free(recorder->name);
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

/* Waits for at most @ms. Returns the next signal given to the recorder, or -1. */
static int nap(struct pf_recorder *recorder, int ms)
{
	unsigned char byte;
	poll(&(struct pollfd){ .fd = recorder->signals[0], .events = POLLIN }, 1, ms);
	return read(recorder->signals[0], &byte, 1) == 1 ? byte : -1;
}

/* Whether there is more to record. A command is left to run even if the profiler fails. */
static bool goes_on(struct pf_recorder *recorder)
{
	const struct pf_backend *backend = recorder->backend;
	bool is_live =
		backend->poll ? backend->poll(recorder) : pf_process_is_running(recorder->pid);
	return recorder->opts.command ? !pf_child_wait(&recorder->command, false) : is_live;
}

/* Waits until the processes end, the time is up or a signal comes. Returns that signal, or -1. */
static int watch(struct pf_recorder *recorder)
{
	const struct pf_recorder_opts *opts = &recorder->opts;
	uint64_t from = pf_clock_now(), elapsed_ms = 0;
	int signo = -1;
	while (signo < 0 && elapsed_ms < (opts->duration_ms ?: UINT64_MAX) && goes_on(recorder)) {
		if (opts->progress)
			opts->progress(opts->context, elapsed_ms, recorder->samples,
				       recorder->bytes);
		signo = nap(recorder, NAP_MS);
		elapsed_ms = (pf_clock_now() - from) / NS_PER_MS;
	}
	return signo;
}

/* Whether the command ends within @limit_ns, and before another signal. */
static bool await_command(struct pf_recorder *recorder, uint64_t limit_ns)
{
	for (uint64_t from = pf_clock_now(); !pf_child_wait(&recorder->command, false);)
		if (pf_clock_now() - from >= limit_ns || nap(recorder, NAP_MS) >= 0)
			return false;
	return true;
}

/*
 * Gives a command that outlasts the recording the time to write its side files, but does not hang
 * on it. Returns its status, in which an end at our own wish is no failure.
 */
static int end_command(struct pf_recorder *recorder, bool interrupted)
{
	bool is_cut = !interrupted && !pf_child_wait(&recorder->command, false);
	if (!await_command(recorder, is_cut ? 0 : GRACE_NS))
		pf_child_signal(&recorder->command, SIGTERM);
	if (!await_command(recorder, PATIENCE_NS))
		pf_diag_warn(&recorder->diag,
			     "%s (pid %" PRIu32 ") does not stop, and is left running",
			     recorder->opts.command[0], recorder->pid);
	int status = recorder->command.status;
	return is_cut && status == PF_STATUS_SIGNALLED + SIGTERM ? 0 : status;
}

static struct pf_error *hold_command(struct pf_recorder *recorder)
{
	PF_AUTO_STRINGS struct pf_strings env = { 0 };
	pf_strings_add_all(&env, (const char *const *)environ);
	PF_TRY(recorder->backend->set_up(recorder, &env));
	if (env.failed)
		return pf_error_nomem();
	struct pf_child_plan plan = { .path = recorder->program,
				      .argv = (char *const *)recorder->opts.command,
				      .envp = env.items };
	PF_TRY(pf_child_hold(&recorder->command, &plan));
	recorder->pid = recorder->command.pid;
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

/* A signal that comes before anything is recorded calls the whole run off. */
static struct pf_error *check_interruption(struct pf_recorder *recorder, int *status)
{
	int signo = nap(recorder, 0);
	if (signo < 0)
		return NULL;
	*status = PF_STATUS_SIGNALLED + (signo ?: SIGINT);
	return pf_error_create("interrupted before the recording began");
}

static struct pf_error *release_command(struct pf_recorder *recorder, int *status)
{
	PF_TRY(check_interruption(recorder, status));
	int cause = pf_child_release(&recorder->command);
	return cause ? cannot_run(recorder, cause, status) : NULL;
}

static struct pf_error *begin(struct pf_recorder *recorder, int *status)
{
	PF_TRY(check_interruption(recorder, status));
	if (recorder->opts.command)
		PF_TRY(hold_command(recorder));
	struct pf_error *err = recorder->backend->start(recorder);
	if (err)
		pf_error_destroy(check_interruption(recorder, status));
	else if (recorder->opts.command && (err = release_command(recorder, status)))
		pf_error_destroy(recorder->backend->stop(recorder));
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

/* Consumes @cause, which may be NULL, and returns it. */
static struct pf_error *keep_earlier(struct pf_recorder *recorder, struct pf_error *cause)
{
	pf_store_abandon(&recorder->folder);
	if (recorder->folder.replaces)
		pf_diag_note(&recorder->diag, "the earlier recording in %s is kept",
			     recorder->name);
	return cause;
}

/* Makes the results of a whole recording, and lets it replace an earlier one if it has samples. */
static struct pf_error *publish(struct pf_recorder *recorder)
{
	const struct pf_recorder_opts *opts = &recorder->opts;
	struct pf_store *folder = &recorder->folder;
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *err = opts->finish ? opts->finish(opts->context, folder->path) : NULL;
	bool has_none = recorder->backend == &pf_perf_backend && !recorder->samples;
	if (err ? pf_error_is_empty(err) : has_none && !opts->finish)
		return folder->replaces ? keep_earlier(recorder, NULL) : NULL;
	if (!folder->replaces)
		return PF_TAKE(err);
	if (err && !recorder->samples)
		return keep_earlier(recorder, PF_TAKE(err));
	PF_TRY(pf_store_commit(folder));
	/* The disk may have had no room for two recordings. */
	return err ? opts->finish(opts->context, folder->home) : NULL;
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
	if (err)
		return keep_earlier(recorder, err);
	int signo = watch(recorder);
	if (signo > 0)
		pf_child_signal(&recorder->command, signo);
	err = recorder->backend->stop(recorder);
	if (recorder->opts.command)
		*status = end_command(recorder, signo >= 0);
	if (signo >= 0 && recorder->folder.replaces && recorder->backend == &pf_perf_backend &&
	    recorder->samples < FEW_SAMPLES && !pf_recorder_off_cpu(recorder))
		return keep_earlier(recorder, err);
	/* With nothing to replace, even a part is worth keeping. */
	if (!err || (!recorder->folder.replaces && recorder->samples))
		err = first_error(err, recorder->backend->collect(recorder));
	err = first_error(err, pf_store_finish(&recorder->folder));
	err = first_error(err, pf_diag_finish(&recorder->diag, false));
	if (err)
		return recorder->folder.replaces ? keep_earlier(recorder, err) : err;
	return publish(recorder);
}
