/*
 * Recording with perf, which attaches to the process and tells through its control socket when it
 * is counting. What an older perf or kernel lacks is found by trying: the command is not yet
 * running.
 */
#include "base/file.h"
#include "folder/manifest.h"
#include "jit/process.h"
#include "record/attach.h"
#include "record/gather.h"
#include "record/runtimes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>

/* Primes, so as not to fall in step with a program's timers. Snapshots are dearer. */
#define CHAIN_FREQUENCY 997
#define SNAPSHOT_FREQUENCY 499
#define SNAPSHOT_BYTES 32768
/* perf's ring buffer for each CPU: its default holds only 16 snapshots. */
#define DEFAULT_BUFFER_KB 512
#define MAX_BUFFER_KB 8192
#define MAX_TOTAL_BUFFER_KB (UINT64_C(256) << 10)
#define STEP_MS 10
#define SETTLE_MS 300
#define START_NS (60 * PF_NS_PER_S)
#define STATUS_INTERRUPTED (128 + SIGINT)

enum feature {
	FEATURE_BUFFER = 1 << 0,    /* Needs locked memory. */
	FEATURE_BUILD_IDS = 1 << 1, /* Linux 5.12 */
	FEATURE_COMPRESS = 1 << 2,  /* A perf built with zstd. */
	FEATURE_CONTROL = 1 << 3,   /* perf 5.9 */
	FEATURE_KERNEL = 1 << 4,    /* Its frames, which newer kernels deny the unprivileged. */
};

static const unsigned int attempts[] = {
	FEATURE_CONTROL | FEATURE_COMPRESS | FEATURE_BUILD_IDS | FEATURE_BUFFER,
	FEATURE_CONTROL | FEATURE_COMPRESS | FEATURE_BUFFER,
	FEATURE_CONTROL | FEATURE_COMPRESS | FEATURE_BUILD_IDS,
	FEATURE_CONTROL | FEATURE_BUFFER,
	FEATURE_CONTROL,
	0,
};

static const char *without_perf(const struct pf_recorder *recorder)
{
	return pf_recorder_off_cpu(recorder) ?
		       "a JVM's waits can be recorded without perf, by --profiler async-profiler" :
		       "a JVM can be recorded without perf, by --profiler jfr";
}

static bool wants_walk(enum pf_unwind unwind)
{
	return unwind == PF_UNWIND_VM || unwind == PF_UNWIND_VMX;
}

static struct pf_error *prepare(struct pf_recorder *recorder)
{
	const struct pf_recorder_opts *opts = &recorder->opts;
	recorder->perf_path = pf_program_find("perf");
	if (!recorder->perf_path)
		return pf_error_create(
			"perf is not installed, or not on PATH: install linux-perf (Debian), "
			"linux-tools-generic (Ubuntu) or perf (Fedora); %s",
			without_perf(recorder));
	recorder->library = pf_jvm_find_agent(&recorder->diag);
	recorder->unwind = opts->unwind;
	struct pf_jvm_plan jvms = pf_recorder_jvm_plan(recorder);
	bool java = opts->pid ? pf_attach_is_jvm(opts->pid) : pf_jvm_is_command(opts->command[0]);
	PF_TRY(pf_jvm_choose_unwind(&jvms, java));
	recorder->unwind = jvms.unwind;
	if (jvms.unwind == PF_UNWIND_AUTO)
		recorder->unwind = pf_runtimes_choose_unwind(opts->command, opts->pid);
	return NULL;
}

static struct pf_error *equip(struct pf_recorder *recorder, struct pf_strings *env)
{
	const struct pf_jvm_plan jvms = pf_recorder_jvm_plan(recorder);
	pf_jvm_add_environment(&jvms, recorder->opts.command, env);
	pf_runtimes_add_settings(recorder->opts.command, env);
	return NULL;
}

/* The largest ring buffer that the limit on locked memory allows. */
static uint64_t buffer_kb(void)
{
	struct rlimit limit = { 0 };
	uint64_t cpus = get_nprocs(), spare = MAX_TOTAL_BUFFER_KB;
	if (geteuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
		spare = pf_min(spare, limit.rlim_cur >> 10);
	uint64_t size = MAX_BUFFER_KB;
	while (size > DEFAULT_BUFFER_KB + spare / cpus)
		size /= 2;
	return size;
}

static uint32_t frequency(const struct pf_recorder *recorder)
{
	return recorder->opts.frequency			?:
		       recorder->unwind == PF_UNWIND_FP ? CHAIN_FREQUENCY :
							  SNAPSHOT_FREQUENCY;
}

static void add_arguments(const struct pf_recorder *recorder, unsigned int features, int control,
			  struct pf_strings *argv)
{
	bool snapshots = recorder->unwind != PF_UNWIND_FP;
	pf_strings_add_words(argv, "perf", "record", "--no-buildid-cache", "-k", "CLOCK_MONOTONIC",
			     "--sample-cpu");
	for (const char *const *event = recorder->opts.events; event && *event; event++)
		pf_strings_add_words(argv, "-e", *event);
	if (!recorder->opts.events)
		pf_strings_add_words(argv, "-e", "cpu-clock");
	pf_strings_add(argv, "-F");
	pf_strings_add(argv, "%" PRIu32, frequency(recorder));
	/* Without the k, a perf that may not watch the kernel would record no switch, silently. */
	if (pf_recorder_off_cpu(recorder))
		pf_strings_add_words(argv, "-e", "context-switches/period=1/k", "--switch-events");
	pf_strings_add(argv, "--call-graph");
	if (snapshots)
		pf_strings_add(argv, "dwarf,%d", SNAPSHOT_BYTES);
	else
		pf_strings_add(argv, "fp");
	if (!(features & FEATURE_KERNEL))
		pf_strings_add(argv, "--user-callchains");
	if ((features & FEATURE_COMPRESS) && snapshots)
		pf_strings_add(argv, "-z");
	if ((features & FEATURE_BUFFER) && (snapshots || pf_recorder_off_cpu(recorder)))
		pf_strings_add(argv, "--mmap-pages=%" PRIu64 "K", buffer_kb());
	if (features & FEATURE_BUILD_IDS)
		pf_strings_add(argv, "--buildid-mmap");
	if (features & FEATURE_CONTROL) {
		/* The thread that watches for BPF programs delays perf's exit by a second. */
		pf_strings_add(argv, "--no-bpf-event");
		pf_strings_add(argv, "--control=fd:%d,%d", control, control);
	}
	pf_strings_add(argv, "-o");
	pf_strings_add(argv, "%s/perf.data", recorder->folder.path);
	pf_strings_add(argv, "-p");
	pf_strings_add(argv, "%" PRIu32, recorder->pid);
}

static void close_channels(struct pf_recorder *recorder)
{
	pf_fd_cleanup(&recorder->perf_log);
	pf_fd_cleanup(&recorder->perf_control);
	recorder->perf_log = recorder->perf_control = -1;
}

static struct pf_error *spawn(struct pf_recorder *recorder, unsigned int features)
{
	int ends[2];
	close_channels(recorder);
	unlinkat(recorder->folder.fd, "perf.data", 0);
	recorder->perf_log = memfd_create("perf-log", MFD_CLOEXEC);
	if (recorder->perf_log < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return pf_error_system(errno, "cannot start perf");
	recorder->perf_control = ends[0];
	PF_AUTO_CLOSE int theirs = ends[1];
	PF_AUTO_STRINGS struct pf_strings argv = { 0 };
	add_arguments(recorder, features, theirs, &argv);
	if (argv.failed)
		return pf_error_nomem();
	struct pf_child_plan plan = { .path = recorder->perf_path,
				      .argv = argv.items,
				      .envp = environ,
				      .helper = true,
				      .log_fd = recorder->perf_log,
				      .control_fd = theirs };
	PF_TRY(pf_child_hold(&recorder->perf, &plan));
	int cause = pf_child_release(&recorder->perf);
	if (!cause)
		return NULL;
	pf_child_wait(&recorder->perf, true);
	return pf_error_system(cause, "cannot run %s", recorder->perf_path);
}

/* Waits a little, and tells whether perf is counting by then. */
static bool is_counting(const struct pf_recorder *recorder, unsigned int features)
{
	char ack[8];
	struct stat st;
	poll(NULL, 0, STEP_MS);
	if (features & FEATURE_CONTROL)
		return recv(recorder->perf_control, ack, sizeof(ack), MSG_DONTWAIT) > 0;
	/* An old perf can only be seen to have begun its file. */
	if (fstatat(recorder->folder.fd, "perf.data", &st, 0) != 0 || !st.st_size)
		return false;
	poll(NULL, 0, SETTLE_MS);
	return true;
}

/* Succeeds if perf is counting, and also if it has ended: recorder->perf.pid tells which. */
static struct pf_error *try_perf(struct pf_recorder *recorder, unsigned int features)
{
	static const char request[] = "enable\n";
	PF_TRY(spawn(recorder, features));
	send(recorder->perf_control, request, strlen(request), MSG_NOSIGNAL);
	for (uint64_t deadline = pf_clock_now() + START_NS; pf_clock_now() < deadline;) {
		bool counting = is_counting(recorder, features);
		if (pf_child_wait(&recorder->perf, false) || counting)
			return NULL;
	}
	pf_child_signal(&recorder->perf, SIGKILL);
	pf_child_wait(&recorder->perf, true);
	return pf_error_create("perf did not start to record within a minute");
}

static struct pf_error *explain_refusal(const struct pf_recorder *recorder)
{
	static const char setting[] = "/proc/sys/kernel/perf_event_paranoid";
	PF_AUTO_BUF struct pf_buf text = { 0 };
	pf_error_destroy(pf_file_read(setting, 64, &text));
	long level = strtol(pf_buf_text(&text), NULL, 10);
	int needed = pf_recorder_off_cpu(recorder) ? 1 : 2;
	if (geteuid() != 0 && pf_process_status(recorder->pid, "Uid:", 10) != geteuid())
		return pf_error_create("perf is not permitted to record process %" PRIu32
				       ", which is another user's: run as that user, or as root",
				       recorder->pid);
	if (geteuid() != 0 && level > needed)
		return pf_error_create(
			"perf is not permitted to record%s, as kernel.perf_event_paranoid is %ld: "
			"run \"sudo sysctl kernel.perf_event_paranoid=1\", or run as root; %s",
			pf_recorder_off_cpu(recorder) ? " off-CPU time" : "", level,
			without_perf(recorder));
	return pf_error_create(
		"perf is not permitted to record: a container needs --cap-add PERFMON and a "
		"seccomp profile that allows perf_event_open, and a host needs "
		"\"sudo sysctl kernel.perf_event_paranoid=1\"; %s",
		without_perf(recorder));
}

/* Why perf has ended, from what it printed. */
static struct pf_error *explain_exit(const struct pf_recorder *recorder, bool *refused)
{
	static const char *const refusals[] = { "perf_event_paranoid", "No permission",
						"not permitted", "Permission denied" };
	char log[2048];
	ssize_t len = pf_file_read_at(recorder->perf_log, log, sizeof(log) - 1, 0);
	size_t kept = 0;
	for (ssize_t i = 0; i < len; i++)
		if ((unsigned char)log[i] > ' ')
			log[kept++] = log[i];
		else if (kept && log[kept - 1] != ' ')
			log[kept++] = ' ';
	log[kept - (kept && log[kept - 1] == ' ')] = '\0';
	/* Too large a buffer is also "not permitted", but another attempt cures that. */
	for (size_t i = 0; refused && i < PF_ARRAY_SIZE(refusals); i++) {
		if (strstr(log, refusals[i]) && !strstr(log, "mmap_pages")) {
			*refused = true;
			return explain_refusal(recorder);
		}
	}
	return pf_error_create("perf failed with status %d%s%s", recorder->perf.status,
			       kept ? ": " : "", log);
}

static struct pf_error *start_perf(struct pf_recorder *recorder)
{
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = NULL;
	unsigned int kernel = FEATURE_KERNEL;
	for (size_t i = 0; i < PF_ARRAY_SIZE(attempts);) {
		bool refused = false;
		PF_TRY(try_perf(recorder, attempts[i] | kernel));
		if (recorder->perf.pid && !kernel)
			pf_diag_note(&recorder->diag,
				     "time in the kernel is left out; to see it, run as root or "
				     "set kernel.perf_event_paranoid to 1");
		if (recorder->perf.pid)
			return NULL;
		pf_error_destroy(err);
		err = explain_exit(recorder, &refused);
		if (!refused)
			i++;
		else if (kernel)
			kernel = 0;
		else
			break;
	}
	return PF_TAKE(err);
}

/*
 * Wakes perf, which then empties its buffers. Left alone it writes megabytes at a time, and if its
 * last write compresses to more than one record holds, it never writes the rest.
 */
static void tend(struct pf_recorder *recorder)
{
	static const char request[] = "ping\n";
	char ack[8];
	pf_jvm_poll(recorder->jvm);
	if (!recorder->perf.pid || recorder->unwind == PF_UNWIND_FP)
		return;
	if (!recorder->perf_pinged ||
	    recv(recorder->perf_control, ack, sizeof(ack), MSG_DONTWAIT) > 0)
		send(recorder->perf_control, request, strlen(request), MSG_NOSIGNAL | MSG_DONTWAIT);
	recorder->perf_pinged = true;
}

static struct pf_error *stop(struct pf_recorder *recorder)
{
	bool counting = recorder->perf.pid;
	recorder->perf_until = pf_clock_now();
	pf_child_signal(&recorder->perf, SIGINT);
	pf_child_wait(&recorder->perf, true);
	int status = recorder->perf.status;
	bool failed = counting && status && status != STATUS_INTERRUPTED;
	struct pf_error *err = failed ? explain_exit(recorder, NULL) : NULL;
	close_channels(recorder);
	pf_jvm_detach(PF_TAKE(recorder->jvm));
	return err;
}

static struct pf_error *start(struct pf_recorder *recorder)
{
	const struct pf_jvm_plan jvms = pf_recorder_jvm_plan(recorder);
	recorder->jvm = recorder->opts.pid ? pf_jvm_attach(&jvms, recorder->pid) : NULL;
	recorder->attached = recorder->jvm && pf_jvm_has_agent(recorder->jvm);
	if (recorder->jvm && !recorder->attached && recorder->opts.unwind == PF_UNWIND_AUTO)
		recorder->unwind = PF_UNWIND_FP;
	recorder->perf_from = pf_clock_now();
	struct pf_error *err = start_perf(recorder);
	if (err) {
		pf_error_destroy(stop(recorder));
		return err;
	}
	pf_diag_note(&recorder->diag, "recording with perf at %" PRIu32 " Hz, unwinding by %s",
		     frequency(recorder),
		     wants_walk(recorder->unwind)     ? "the JVM's own tables (--unwind vm)" :
		     recorder->unwind == PF_UNWIND_FP ? "frame pointers (--unwind fp)" :
							"DWARF (--unwind dwarf)");
	if (recorder->opts.pid && pf_recorder_off_cpu(recorder))
		pf_diag_note(&recorder->diag, "waits that have begun already are not seen");
	return NULL;
}

static struct pf_error *collect(struct pf_recorder *recorder)
{
	json_t *span = json_pack("[I,I]", (json_int_t)recorder->perf_from,
				 (json_int_t)recorder->perf_until);
	if (json_object_set_new(recorder->folder.manifest, PF_MANIFEST_SPAN, span) != 0)
		return pf_error_nomem();
	return pf_gather_files(recorder);
}

const struct pf_backend pf_perf_backend = {
	.name = "perf",
	.prepare = prepare,
	.equip = equip,
	.start = start,
	.tend = tend,
	.stop = stop,
	.collect = collect,
};
