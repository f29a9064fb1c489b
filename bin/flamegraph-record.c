/* flamegraph-record: records a command, processes or the machine into a folder, and draws it. */
#include "record_results.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_SECONDS 1000000
#define MAX_JOBS 4096

struct request {
	struct pf_recorder_opts opts;
	const char **events, **perf_options;
	uint32_t *pids;
	size_t pid_count;
	struct pf_results results;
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
	{ "output", "DIR", "the folder to record into (default: profile)", .letter = 'o', TEXT(results.dir) },
	{ "addrs", NULL, "show the addresses of unnamed frames", FLAG(results.reading.opts.flags, PF_READ_ADDRS) },
	{ "stats", NULL, "tell what was lost, cut or unnamed, and why", PF_CLI_SWITCH(struct request, results.reading.stats) },
	{ "no-stitch", NULL, "do not complete cut stacks from whole ones", FLAG(results.reading.opts.flags, PF_READ_NO_STITCH) },
	{ "jobs", "N", "the most threads to draw with (default: all cores)", .letter = 'j', COUNT(results.reading.opts.jobs, MAX_JOBS) },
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

static struct pf_error *draw(void *context, const char *place)
{
	struct request *request = context;
	return pf_results_draw(&request->results, place);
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
	pf_reading_finish(&request->results.reading);
}

int main(int argc, char **argv)
{
	struct request request = { .results = { "profile", &request.opts } };
	const struct pf_cli_group groups[] = {
		{ "What to record", target_options, NULL, &request },
		{ "Sampling", sampling_options, NULL, &request },
		{ "Output", output_options, NULL, &request },
		{ "Symbols for the graph", pf_symbol_options, NULL, &request.results.reading },
		{ 0 },
	};
	const struct pf_cli cli = {
		.name = "flamegraph-record",
		.usage = "Usage: flamegraph-record [OPTION]... -- COMMAND [ARGUMENT]...\n"
			 "   or: flamegraph-record [OPTION]... -p PID | -a | --cgroup PATH\n"
			 "Records into a folder that can be moved, and draws flamegraph.svg "
			 "there.\n",
		.groups = groups,
		.stops_at_operand = true,
	};
	complete(&request, pf_cli_parse(&cli, argc, argv));

	struct pf_recorder *recorder = NULL;
	int status = 0;
	catch_signals();
	pf_cli_check(pf_recorder_create(request.results.dir, &request.opts, &recorder));
	running = recorder;
	if (early_signal)
		pf_recorder_interrupt(recorder, early_signal);
	struct pf_error *err = pf_recorder_run(recorder, &status);
	running = NULL;
	pf_recorder_destroy(recorder);
	pf_cli_end_progress();
	bool failed = pf_cli_report(err ?: pf_results_tell(&request.results));
	pf_results_deinit(&request.results);
	free(request.pids);
	free(request.events);
	free(request.perf_options);
	return status ? status : failed ? PF_EXIT_FAILED : PF_EXIT_DONE;
}
