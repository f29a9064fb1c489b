/* flamegraph-record: records a command, processes or the machine into a folder, and draws it. */
#include "reading.h"
#include "terminal.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_SECONDS 1000000
#define MAX_JOBS 4096
#define TOP_ROWS 5
#define LOG_WIDTH 120
#define GRAPH "flamegraph.svg"
#define SAVED "profile.flame"

struct request {
	struct pf_recorder_opts opts;
	const char *dir;
	const char **events, **perf_options;
	uint32_t *pids;
	size_t pid_count;
	struct pf_reading reading;  /* For the graph. */
	const char *place;	    /* Where the recording lies while it is drawn. */
	struct pf_profile *profile; /* Once it has been drawn. */
};

static void take_pids(void *target, const struct pf_cli_option *option, const char *argument)
{
	struct request *request = target;
	char *list = pf_cli_need(strdup(argument));
	/* "$(pgrep NAME)" and "$(pidof NAME)" give lists too. */
	for (char *rest = list; rest;) {
		const char *word = strsep(&rest, ", \n");
		request->pids = pf_cli_need(
			realloc(request->pids, (request->pid_count + 2) * sizeof(*request->pids)));
		request->pids[request->pid_count++] = pf_cli_count(option, word, INT32_MAX);
		request->pids[request->pid_count] = 0;
	}
	free(list);
}

static void take_duration(void *target, const struct pf_cli_option *option, const char *argument)
{
	struct request *request = target;
	char *end;
	double seconds = strtod(argument, &end);
	if (*end || !(seconds >= 0.001 && seconds <= MAX_SECONDS))
		pf_cli_usage_error("--%s takes seconds, from 0.001 to %d, not '%s'", option->name,
				   MAX_SECONDS, argument);
	request->opts.duration_ms = (uint32_t)(seconds * 1000);
}

#define TEXT(field) PF_CLI_TEXT(struct request, field)
#define LIST(field) PF_CLI_LIST(struct request, field)
#define CHOICE(field) PF_CLI_CHOICE(struct request, field)
#define COUNT(field, max) PF_CLI_COUNT(struct request, field, max)
#define FLAG(field, bits) PF_CLI_FLAG(struct request, field, bits)

/* clang-format off */
static const struct pf_cli_option target_options[] = {
	{ "pid", "PID[,PID]", "running processes, with their descendants", .letter = 'p', .take = take_pids },
	{ "all-cpus", NULL, "the whole machine", .letter = 'a', FLAG(opts.system_wide, 1) },
	{ "cgroup", "PATH", "one service or container", TEXT(opts.cgroup) },
	{ "duration", "SECONDS", "stop after this long (default: at the end, or Ctrl-C)", .take = take_duration },
	{ 0 },
};

static const struct pf_cli_option sampling_options[] = {
	{ "profiler", "NAME", "what records (default: perf)", CHOICE(opts.profiler),
	  .choices = PF_CLI_CHOICES("perf", "jfr", "async-profiler") },
	{ "event", "EVENT", "a perf event, or a JVM's alloc, lock or wall", .letter = 'e', LIST(events) },
	{ "off-cpu", NULL, "also record time spent waiting, and draw wall time", FLAG(opts.flags, PF_READ_OFF_CPU) },
	{ "frequency", "HZ", "samples a second, for each running thread", .letter = 'F', COUNT(opts.frequency, INT32_MAX) },
	{ "unwind", "MODE", "how to find the callers (default: auto)", CHOICE(opts.unwind),
	  .choices = pf_cli_unwind_modes },
	{ "stack-size", "BYTES", "the size of a copy of the stack (default: 32768)", COUNT(opts.stack_size, INT32_MAX) },
	{ "perf-option", "WORD", "pass WORD to perf record", LIST(perf_options) },
	{ 0 },
};

static const struct pf_cli_option output_options[] = {
	{ "output", "DIR", "the folder to record into (default: profile)", .letter = 'o', TEXT(dir) },
	{ "addrs", NULL, "show the addresses of unnamed frames", FLAG(reading.opts.flags, PF_READ_ADDRS) },
	{ "stats", NULL, "tell what was lost, cut or unnamed, and why", PF_CLI_SWITCH(struct request, reading.stats) },
	{ "no-stitch", NULL, "do not complete cut stacks from whole ones", FLAG(reading.opts.flags, PF_READ_NO_STITCH) },
	{ "jobs", "N", "the most threads to draw with (default: all cores)", .letter = 'j', COUNT(reading.opts.jobs, MAX_JOBS) },
	{ 0 },
};
/* clang-format on */

static struct pf_recorder *volatile running;
static volatile sig_atomic_t early_signal;

static void interrupt(int signo, siginfo_t *info, void *unused)
{
	(void)unused;
	/* Ctrl-\ asks a JVM for a thread dump. The others only make a write fail. */
	if (signo == SIGQUIT || signo == SIGPIPE || signo == SIGXFSZ)
		return;
	/* The terminal sent its Ctrl-C to the command too, and a second may mean "abort". */
	if (running)
		pf_recorder_interrupt(running,
				      signo == SIGINT && info->si_code == SI_KERNEL ? 0 : signo);
	else
		early_signal = signo;
}

/* They are caught and not ignored, as the command would inherit that. */
static void catch_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ };
	struct sigaction before,
		action = { .sa_sigaction = interrupt, .sa_flags = SA_SIGINFO | SA_RESTART };
	/* If it were ignored, the command's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++) {
		sigaction(signals[i], NULL, &before);
		if (before.sa_handler != SIG_IGN || signals[i] == SIGINT || signals[i] == SIGTERM)
			sigaction(signals[i], &action, NULL);
	}
}

static void show_progress(void *context, uint64_t elapsed_ms, uint64_t samples, uint64_t bytes)
{
	const struct request *request = context;
	char limit[32] = "", amount[64] = "";
	if (request->opts.duration_ms)
		snprintf(limit, sizeof(limit), " of %g", request->opts.duration_ms / 1000.0);
	if (bytes)
		snprintf(amount, sizeof(amount), ", %" PRIu64 " samples, %.1f MiB", samples,
			 (double)bytes / (1 << 20));
	pf_cli_show_progress("%" PRIu64 "%s s%s", elapsed_ms / 1000, limit, amount);
}

/* Messages call the folder what the user does, wherever its files lie for now. */
static void log_message(void *context, enum pf_log_level level, const char *message)
{
	const struct request *request = context;
	char *text = pf_cli_need(strdup(message));
	for (size_t done = 0; request->place && strstr(text + done, request->place);) {
		char *before = text;
		const char *at = strstr(before + done, request->place);
		done = at - before + strlen(request->dir);
		if (asprintf(&text, "%.*s%s%s", (int)(at - before), before, request->dir,
			     at + strlen(request->place)) < 0)
			pf_cli_need(NULL);
		free(before);
	}
	pf_cli_log(NULL, level, text);
	free(text);
}

static bool records_with_perf(const char *dir)
{
	char *path;
	if (asprintf(&path, "%s/perf.data", dir) < 0)
		pf_cli_need(NULL);
	bool found = access(path, F_OK) == 0;
	free(path);
	return found;
}

static struct pf_reader_opts choose_reading(const struct request *request, const char *dir)
{
	struct pf_reader_opts opts = request->reading.opts;
	opts.flags |= PF_READ_KEEP_SAMPLES;
	opts.log = log_message;
	opts.context = (void *)request;
	/* The other profilers have done their own unwinding, and record wall time as an event. */
	if (records_with_perf(dir)) {
		/* With frame pointers, the only copies of stacks are of waits, and lack that
		 * register. */
		opts.unwind = request->opts.unwind == PF_UNWIND_FP ? PF_UNWIND_AUTO :
								     request->opts.unwind;
		/* A build that runs each step in a sandbox would fall into slivers. */
		if (!request->opts.command || request->opts.system_wide || request->opts.cgroup)
			opts.flags |= PF_READ_CONTAINER;
		opts.flags |= request->opts.flags & PF_READ_OFF_CPU ? PF_READ_WALL : 0;
		opts.flags |= request->pid_count > 1 ? PF_READ_PID : 0;
	}
	return opts;
}

/* It says nothing, as whoever reads the saved profile hears the same. */
static struct pf_error *save_folder(struct pf_reader_opts opts, const char *dir,
				    struct pf_saved *saved)
{
	struct pf_reader *reader = NULL;
	struct pf_output *out = NULL;
	char *path;
	if (asprintf(&path, "%s/" SAVED, dir) < 0)
		pf_cli_need(NULL);
	opts.log = NULL;
	struct pf_error *err = pf_reader_create(dir, &opts, &reader);
	if (!err)
		err = pf_reader_save(reader, saved);
	if (!err)
		err = pf_output_create(path, &out);
	if (!err)
		err = pf_saved_write(saved, out);
	if (!err)
		err = pf_output_commit(out);
	pf_output_destroy(out);
	pf_reader_destroy(reader);
	free(path);
	return err;
}

/* The recording is read once, into the saved profile, unless that fails. */
static int is_jvm_log(const struct dirent *file)
{
	const char *suffix = strrchr(file->d_name, '.');
	return suffix && strcmp(suffix, ".jvm") == 0;
}

/* Java's threads have full names, which would give each worker of a pool a narrow tower. */
static struct pf_filter *merge_java_pools(const char *dir)
{
	struct pf_filter *filter = NULL;
	bool is_java = !records_with_perf(dir);
	DIR *files = opendir(dir);
	for (struct dirent *file; files && !is_java && (file = readdir(files));)
		is_java = is_jvm_log(file);
	if (files)
		closedir(files);
	if (is_java &&
	    (pf_filter_create(&filter) ?: pf_filter_add(filter, PF_RULE_MERGE_THREADS, NULL)))
		pf_cli_need(NULL);
	return filter;
}

static struct pf_error *read_folder(const struct request *request, const char *dir,
				    struct pf_profile **ret)
{
	struct pf_reader_opts opts = choose_reading(request, dir);
	struct pf_reader *reader = NULL;
	struct pf_saved *saved = NULL;
	struct pf_error *unsaved = pf_saved_create(&saved) ?: save_folder(opts, dir, saved);
	struct pf_filter *filter = merge_java_pools(dir);
	opts.filter = filter;
	struct pf_error *err = unsaved ? pf_reader_create(dir, &opts, &reader) :
					 pf_reader_create_saved(saved, dir, &opts, &reader);
	if (!err)
		err = pf_reader_read(reader, ret);
	pf_cli_end_progress();
	if (unsaved && !err) {
		log_message((void *)request, PF_LOG_WARNING, pf_error_message(unsaved));
		pf_cli_log(NULL, PF_LOG_WARNING, "so the folder has no " SAVED);
	}
	pf_error_destroy(unsaved);
	pf_reader_destroy(reader);
	pf_saved_destroy(saved);
	pf_filter_destroy(filter);
	return err;
}

static const char *explain_emptiness(const struct pf_recorder_opts *opts)
{
	if (opts->events)
		return "no samples, so no graph: the event did not occur; record for longer";
	if (opts->flags & PF_READ_OFF_CPU)
		return "no samples, so no graph: no thread ran or waited; record for longer";
	return "no samples, so no graph: the run was too short or too idle; "
	       "run it for longer, raise --frequency, or see its waits with --off-cpu";
}

/* A pf_recorder_finish_fn. */
static struct pf_error *draw(void *context, const char *dir)
{
	struct request *request = context;
	struct pf_profile *profile = NULL;
	struct pf_output *out = NULL;
	char *path = NULL;
	if (asprintf(&path, "%s/" GRAPH, dir) < 0)
		pf_cli_need(NULL);
	request->place = dir;
	struct pf_error *err = read_folder(request, dir, &profile);
	if (!err)
		err = pf_output_create(path, &out);
	if (!err)
		err = pf_profile_write_svg(profile, NULL, out);
	if (!err)
		err = pf_output_commit(out);
	if (err && pf_error_is_empty(err))
		pf_cli_log(NULL, PF_LOG_WARNING, explain_emptiness(&request->opts));
	if (err)
		pf_profile_destroy(profile);
	else
		request->profile = profile;
	request->place = NULL;
	pf_output_destroy(out);
	free(path);
	return err;
}

static struct pf_error *print_maps(const struct request *request)
{
	const char *const inputs[] = { strcmp(request->dir, "-") ? request->dir : "./-", NULL };
	struct pf_output *out = NULL;
	struct pf_error *err = pf_output_create(NULL, &out);
	if (!err)
		err = pf_reading_list(&request->reading, inputs, out);
	if (!err)
		err = pf_output_commit(out);
	pf_output_destroy(out);
	return err;
}

/* Standard output is the command's, so the table goes with the messages. */
static struct pf_error *print_top(const struct pf_profile *profile)
{
	struct pf_table_opts opts = { .size = sizeof(opts), .limit = TOP_ROWS };
	struct pf_table *table = NULL;
	char *text = NULL;
	pf_terminal_fit(&opts, STDERR_FILENO);
	opts.width = opts.width ? opts.width : LOG_WIDTH;
	struct pf_error *err = pf_table_create(&profile, 1, &opts, &table);
	if (!err)
		err = pf_table_format(table, PF_TABLE_TEXT, &text);
	if (text)
		fprintf(stderr, "\n%s", text);
	free(text);
	pf_table_destroy(table);
	return err;
}

/* What is said once the graph is in its place. */
static struct pf_error *conclude(const struct request *request)
{
	char *stats = NULL;
	struct pf_error *err =
		request->reading.stats ? pf_profile_stats(request->profile, &stats) : NULL;
	if (stats)
		fputs(stats, stderr);
	free(stats);
	pf_cli_say("wrote %s/" GRAPH, request->dir);
	if (!err)
		err = print_top(request->profile);
	return err || !request->reading.print_maps ? err : print_maps(request);
}

static void complete(struct request *request, char **command)
{
	struct pf_recorder_opts *opts = &request->opts;
	opts->size = sizeof(*opts);
	opts->command = *command ? (const char *const *)command : NULL;
	opts->pids = request->pids;
	opts->events = request->events;
	opts->perf_options = request->perf_options;
	opts->log = pf_cli_log;
	/* It would break into the lines that a command writes to the terminal. */
	opts->progress = opts->command && isatty(STDOUT_FILENO) ? NULL : show_progress;
	opts->finish = draw;
	opts->context = request;
	pf_reading_finish(&request->reading);
}

int main(int argc, char **argv)
{
	struct request request = { .dir = "profile" };
	const struct pf_cli_group groups[] = {
		{ "What to record", target_options, NULL, &request },
		{ "Sampling", sampling_options, NULL, &request },
		{ "Output", output_options, NULL, &request },
		{ "Symbols for the graph", pf_symbol_options, NULL, &request.reading },
		{ 0 },
	};
	const struct pf_cli cli = {
		.name = "flamegraph-record",
		.usage = "Usage: flamegraph-record [OPTION]... -- COMMAND [ARGUMENT]...\n"
			 "   or: flamegraph-record [OPTION]... -p PID | -a | --cgroup PATH\n"
			 "Records into a folder that can be moved, and draws " GRAPH " there.\n",
		.groups = groups,
		.stops_at_operand = true,
	};
	complete(&request, pf_cli_parse(&cli, argc, argv));

	struct pf_recorder *recorder = NULL;
	int status = 0;
	catch_signals();
	pf_cli_check(pf_recorder_create(request.dir, &request.opts, &recorder));
	running = recorder;
	if (early_signal)
		pf_recorder_interrupt(recorder, early_signal);
	struct pf_error *err = pf_recorder_run(recorder, &status);
	running = NULL;
	pf_recorder_destroy(recorder);
	pf_cli_end_progress();
	bool failed = pf_cli_report(err || !request.profile ? err : conclude(&request));
	pf_profile_destroy(request.profile);
	pf_reading_deinit(&request.reading);
	free(request.pids);
	free(request.events);
	free(request.perf_options);
	return status ? status : failed ? PF_EXIT_FAILED : PF_EXIT_DONE;
}
