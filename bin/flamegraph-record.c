/* flamegraph-record: records a command or a process into a folder, and draws it. */
#include "cli.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SECONDS 1000000
#define MAX_JOBS 4096

enum key {
	KEY_OUTPUT,
	KEY_PID,
	KEY_DURATION,
	KEY_PROFILER,
	KEY_UNWIND,
	KEY_OFF_CPU,
	KEY_FREQUENCY,
	KEY_JOBS,
	KEY_EVENT,
};

struct request {
	struct pf_recorder_opts opts;
	const char *dir;
	const char **events;
	uint32_t jobs;
};

static const struct pf_cli_option options[] = {
	{ "output", "DIR", "the folder to record into (default: profile)", KEY_OUTPUT, 'o' },
	{ "pid", "PID", "record a process that is running", KEY_PID, 'p' },
	{ "duration", "SECONDS", "for this long", KEY_DURATION },
	{ "profiler", "NAME", "what records (default: perf)", KEY_PROFILER,
	  .choices = PF_CLI_CHOICES("perf", "jfr", "async-profiler") },
	{ "unwind", "MODE", "how to find the callers (default: auto)", KEY_UNWIND,
	  .choices = pf_cli_unwind_modes },
	{ "off-cpu", NULL, "also record time spent waiting, and draw wall time", KEY_OFF_CPU },
	{ "frequency", "HZ", "samples a second, for each running thread", KEY_FREQUENCY, 'F' },
	{ "event", "EVENT", "what to sample (default: running time)", KEY_EVENT, 'e' },
	{ "jobs", "N", "the most threads to draw with (default: all cores)", KEY_JOBS, 'j' },
	{ 0 },
};

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP };
#define SIGNAL_COUNT (sizeof(ending_signals) / sizeof(*ending_signals))

static struct pf_recorder *volatile running;

static uint32_t parse_duration(const char *argument)
{
	char *end;
	double seconds = strtod(argument, &end);
	if (*end || !(seconds >= 0.001 && seconds <= MAX_SECONDS))
		pf_cli_usage_error("--duration takes seconds, from 0.001 to %d, not '%s'",
				   MAX_SECONDS, argument);
	return (uint32_t)(seconds * 1000);
}

static void take(void *context, const struct pf_cli_option *option, const char *argument)
{
	struct request *request = context;
	struct pf_recorder_opts *opts = &request->opts;
	switch ((enum key)option->key) {
	case KEY_OUTPUT:
		request->dir = argument;
		break;
	case KEY_PID:
		opts->pid = pf_cli_count(option, argument, INT32_MAX);
		break;
	case KEY_DURATION:
		opts->duration_ms = parse_duration(argument);
		break;
	case KEY_PROFILER:
		opts->profiler = pf_cli_choice(option, argument);
		break;
	case KEY_UNWIND:
		opts->unwind = pf_cli_choice(option, argument);
		break;
	case KEY_OFF_CPU:
		opts->flags |= PF_READ_OFF_CPU;
		break;
	case KEY_FREQUENCY:
		opts->frequency = pf_cli_count(option, argument, INT32_MAX);
		break;
	case KEY_EVENT:
		pf_cli_append(&request->events, argument);
		opts->events = request->events;
		break;
	case KEY_JOBS:
		request->jobs = pf_cli_count(option, argument, MAX_JOBS);
		break;
	}
}

static void interrupt(int signo, siginfo_t *info, void *unused)
{
	(void)unused;
	/* The terminal sent its Ctrl-C to the command too, and a second may mean "abort". */
	pf_recorder_interrupt(running, signo == SIGINT && info->si_code == SI_KERNEL ? 0 : signo);
}

static struct pf_error *record(struct pf_recorder *recorder, int *status)
{
	struct sigaction action = { .sa_sigaction = interrupt,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction before[SIGNAL_COUNT];
	running = recorder;
	/* If it were ignored, the command's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	for (size_t i = 0; i < SIGNAL_COUNT; i++) {
		sigaction(ending_signals[i], NULL, &before[i]);
		bool nohup = ending_signals[i] == SIGHUP && before[i].sa_handler == SIG_IGN;
		if (!nohup)
			sigaction(ending_signals[i], &action, NULL);
	}
	struct pf_error *err = pf_recorder_run(recorder, status);
	for (size_t i = 0; i < SIGNAL_COUNT; i++)
		sigaction(ending_signals[i], &before[i], NULL);
	return err;
}

static struct pf_error *read_folder(const struct request *request, struct pf_profile **ret)
{
	struct pf_reader_opts opts = { .size = sizeof(opts),
				       .log = pf_cli_log,
				       .progress = pf_cli_progress,
				       .jobs = request->jobs };
	/* The other profilers have done their own unwinding, and record wall time as an event. */
	if (request->opts.profiler == PF_PROFILER_PERF) {
		opts.unwind = request->opts.unwind;
		opts.flags = request->opts.flags & PF_READ_OFF_CPU ? PF_READ_WALL : 0;
	}
	struct pf_reader *reader = NULL;
	struct pf_error *err =
		pf_reader_create(strcmp(request->dir, "-") ? request->dir : "./-", &opts, &reader);
	if (!err)
		err = pf_reader_read(reader, ret);
	pf_reader_destroy(reader);
	pf_cli_end_progress();
	return err;
}

static const char *explain_emptiness(const struct pf_recorder_opts *opts)
{
	if (opts->flags & PF_READ_OFF_CPU)
		return "no samples, so no graph: no thread ran or began to wait; record for longer";
	return "no samples, so no graph: the run was too short or too idle; "
	       "run it for longer, raise --frequency, or see its waits with --off-cpu";
}

static struct pf_error *draw(const struct request *request)
{
	struct pf_profile *profile = NULL;
	struct pf_output *out = NULL;
	char *path = NULL;
	if (asprintf(&path, "%s/flamegraph.svg", request->dir) < 0)
		pf_cli_need(NULL);
	struct pf_error *err = read_folder(request, &profile);
	if (!err)
		err = pf_output_create(path, &out);
	if (!err)
		err = pf_profile_write_svg(profile, NULL, out);
	if (!err)
		err = pf_output_commit(out);
	if (!err) {
		pf_cli_say("wrote %s", path);
	} else if (pf_error_is_empty(err)) {
		pf_cli_log(NULL, PF_LOG_WARNING, explain_emptiness(&request->opts));
		pf_error_destroy(err);
		err = NULL;
	}
	pf_output_destroy(out);
	pf_profile_destroy(profile);
	free(path);
	return err;
}

int main(int argc, char **argv)
{
	struct request request = { .opts = { .size = sizeof(request.opts), .log = pf_cli_log },
				   .dir = "profile" };
	const struct pf_cli_group groups[] = { { "Options", options, take, &request }, { 0 } };
	const struct pf_cli cli = {
		.name = "flamegraph-record",
		.usage = "Usage: flamegraph-record [OPTION]... -- COMMAND [ARGUMENT]...\n"
			 "   or: flamegraph-record [OPTION]... -p PID --duration SECONDS\n"
			 "Records into a folder that can be moved, and draws flamegraph.svg "
			 "there.\n",
		.groups = groups,
		.stops_at_operand = true,
	};
	char **command = pf_cli_parse(&cli, argc, argv);
	request.opts.command = *command ? (const char *const *)command : NULL;

	struct pf_recorder *recorder = NULL;
	int status = 0;
	pf_cli_check(pf_recorder_create(request.dir, &request.opts, &recorder));
	struct pf_error *err = record(recorder, &status);
	pf_recorder_destroy(recorder);
	bool failed = pf_cli_report(err ? err : draw(&request));
	return status ? status : failed ? PF_EXIT_FAILED : PF_EXIT_DONE;
}
