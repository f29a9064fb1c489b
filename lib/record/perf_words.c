#include "record/perf_words.h"

#include "base/buf.h"
#include "folder/folder.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

/* Primes, so as not to fall in step with a program's timers. Copies of the stack are dearer. */
#define CHAIN_FREQUENCY 997
#define COPY_FREQUENCY 499
#define STACK_SIZE 32768
/* perf's ring buffer for each CPU: its default holds only 16 copies. */
#define DEFAULT_BUFFER_KB 512
#define BUFFER_KB 8192
/* The least that holds a sample of any size. */
#define MIN_BUFFER_KB 128
/* For copies that come in bursts, with context switches or the hits of a tracepoint. */
#define BURST_BUFFER_KB 65536
#define MAX_TOTAL_BUFFER_KB (UINT64_C(256) << 10)
/* perf gives up on a process's /proc/PID/maps after 500 ms unless it is told otherwise. */
#define MAPS_TIMEOUT_MS "120000"
#define EVENT_MODIFIERS "ukhIGHpPSDWeb"

/* The one of @words that is the option with this @letter or @name, or NULL. */
static const char *find_option(const char *const *words, char letter, const char *name)
{
	for (; words && *words; words++) {
		const char *word = *words;
		if (word[0] == '-' && letter && word[1] == letter)
			return word;
		if (pf_string_starts(word, name) && strchr("=", word[strlen(name)]))
			return word;
	}
	return NULL;
}

struct pf_error *pf_perf_check_options(const char *const *words)
{
	static const struct {
		char letter;
		const char *name;
	} unfit[] = { { 'o', "--output" },	{ 'k', "--clockid" },
		      { 0, "--threads" },	{ 0, "--kcore" },
		      { 0, "--switch-output" }, { 0, "--timestamp-filename" },
		      { 0, "--aio" },		{ 0, "--control" },
		      { 0, "--overwrite" },	{ 0, "--tail-synthesize" } };
	for (size_t i = 0; i < PF_ARRAY_SIZE(unfit); i++) {
		const char *word = find_option(words, unfit[i].letter, unfit[i].name);
		if (word)
			return pf_error_usage(
				"--perf-option %s: the recorder follows one perf.data as it grows, "
				"on its own clock; for this, run perf record itself and then "
				"flamegraph",
				word);
	}
	return NULL;
}

/* As in "sched:sched_switch", but not "cycles:u". */
static bool is_tracepoint(const char *event)
{
	const char *colon = strchr(event, ':');
	return colon && !strchr(",:", colon[1 + strspn(colon + 1, EVENT_MODIFIERS)]);
}

static size_t count_events(const struct pf_recorder_opts *opts, bool tracepoints)
{
	size_t count = 0;
	for (const char *const *event = opts->events; event && *event; event++)
		count += is_tracepoint(*event) == tracepoints;
	return count;
}

/* Wall time is made of waits and of running time. */
static bool adds_clock(const struct pf_recorder_opts *opts)
{
	for (const char *const *event = opts->events; event && *event; event++)
		if (strstr(*event, "cpu-clock") || strstr(*event, "task-clock"))
			return false;
	return !opts->events || !*opts->events || (opts->flags & PF_READ_OFF_CPU);
}

uint32_t pf_perf_frequency(const struct pf_perf_plan *plan)
{
	const struct pf_recorder_opts *opts = plan->opts;
	if (opts->frequency)
		return opts->frequency;
	if (find_option(opts->perf_options, 'c', "--count") ||
	    find_option(opts->perf_options, 'F', "--freq") ||
	    !(adds_clock(opts) || count_events(opts, false)))
		return 0;
	return plan->copies_stacks ? COPY_FREQUENCY : CHAIN_FREQUENCY;
}

uint32_t pf_perf_stack_size(const struct pf_recorder_opts *opts)
{
	return opts->stack_size ? (opts->stack_size + 7) / 8 * 8 : STACK_SIZE;
}

/* With a @frequency, an event that is a plain name gets it as a term of its own. */
static void add_event(struct pf_strings *argv, const char *event, uint32_t frequency)
{
	int len = (int)strcspn(event, ":");
	pf_strings_add(argv, "-e");
	if (!frequency || is_tracepoint(event) || strpbrk(event, "/,{"))
		pf_strings_add(argv, "%s", event);
	else
		pf_strings_add(argv, "%.*s/freq=%" PRIu32 ",name='%s'/%s", len, event, frequency,
			       event, event + len + (event[len] == ':'));
}

static void add_events(const struct pf_perf_plan *plan, struct pf_strings *argv)
{
	const struct pf_recorder_opts *opts = plan->opts;
	uint32_t frequency = pf_perf_frequency(plan);
	/* Each hit of a tracepoint is a sample, unless -F says otherwise. */
	bool is_shared = opts->frequency || !count_events(opts, true);
	for (const char *const *event = opts->events; event && *event; event++)
		add_event(argv, *event, is_shared ? 0 : frequency);
	if (adds_clock(opts))
		add_event(argv, "cpu-clock", is_shared ? 0 : frequency);
	if (is_shared && frequency) {
		pf_strings_add(argv, "-F");
		pf_strings_add(argv, "%" PRIu32, frequency);
	}
	/* Without the k, a perf that may not watch the kernel would record no switch, silently. */
	if (opts->flags & PF_READ_OFF_CPU)
		pf_strings_add_words(argv, "-e", "context-switches/period=1/k", "--switch-events");
}

/* The largest ring buffer, up to @size, that the limit on locked memory allows. */
static uint64_t buffer_kb(uint64_t size, bool has_allowance)
{
	struct rlimit limit = { 0 };
	uint64_t cpus = get_nprocs(), spare = MAX_TOTAL_BUFFER_KB;
	if (geteuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
		spare = pf_min(spare, limit.rlim_cur >> 10);
	/* Each buffer has one more page. The allowance covers that and perf's default size. */
	uint64_t page_kb = getpagesize() >> 10;
	uint64_t room = spare / cpus + (has_allowance ? DEFAULT_BUFFER_KB + page_kb : 0);
	while (size > MIN_BUFFER_KB && size + page_kb > room)
		size /= 2;
	return size;
}

static void add_buffer(const struct pf_perf_plan *plan, bool has_allowance, struct pf_strings *argv)
{
	bool has_bursts = (plan->opts->flags & PF_READ_OFF_CPU) || count_events(plan->opts, true);
	uint64_t size = DEFAULT_BUFFER_KB;
	if (plan->copies_stacks || has_bursts)
		size = plan->copies_stacks && has_bursts ? BURST_BUFFER_KB : BUFFER_KB;
	if (size > DEFAULT_BUFFER_KB || !has_allowance)
		pf_strings_add(argv, "--mmap-pages=%" PRIu64 "K", buffer_kb(size, has_allowance));
}

static void add_features(const struct pf_perf_plan *plan, unsigned int features, int control,
			 struct pf_strings *argv)
{
	if (!(features & PF_PERF_KERNEL))
		pf_strings_add(argv, "--user-callchains");
	if ((features & PF_PERF_COMPRESS) && plan->copies_stacks)
		pf_strings_add(argv, "-z");
	if (features & PF_PERF_BUFFER)
		add_buffer(plan, features & PF_PERF_ALLOWANCE, argv);
	/* The build ids that perf looks up by path as it ends may be those of other files. */
	pf_strings_add(argv, features & PF_PERF_BUILD_IDS ? "--buildid-mmap" : "--no-buildid");
	if (features & PF_PERF_CONTROL) {
		/* The thread that watches for BPF programs delays perf's exit by a second. */
		pf_strings_add(argv, "--no-bpf-event");
		pf_strings_add(argv, "--control=fd:%d,%d", control, control);
	} else {
		pf_strings_add(argv, "--no-buffering");
	}
}

static void add_targets(const struct pf_perf_plan *plan, struct pf_strings *argv)
{
	PF_AUTO_BUF struct pf_buf pids = { 0 };
	if (plan->targets->cgroup)
		pf_strings_add_words(argv, "-G", plan->targets->cgroup);
	if (plan->targets->all_cpus) {
		pf_strings_add(argv, "-a");
		return;
	}
	for (size_t i = 0; i < plan->pids->len; i++)
		pf_buf_printf(&pids, "%s%" PRIu32, i ? "," : "", plan->pids->items[i]);
	pf_strings_add_words(argv, "-p", pf_buf_text(&pids));
	argv->failed |= pids.failed;
}

void pf_perf_add_words(const struct pf_perf_plan *plan, unsigned int features, int control,
		       struct pf_strings *argv)
{
	pf_strings_add_words(argv, "perf", "record", "--no-buildid-cache", "-k", "CLOCK_MONOTONIC",
			     "--sample-cpu", "--proc-map-timeout", MAPS_TIMEOUT_MS);
	add_events(plan, argv);
	pf_strings_add(argv, "--call-graph");
	if (plan->copies_stacks)
		pf_strings_add(argv, "dwarf,%" PRIu32, pf_perf_stack_size(plan->opts));
	else
		pf_strings_add(argv, "fp");
	add_features(plan, features, control, argv);
	pf_strings_add_all(argv, plan->opts->perf_options);
	pf_strings_add(argv, "-o");
	pf_strings_add(argv, "%s/" PF_FOLDER_PERF_DATA, plan->folder);
	add_targets(plan, argv);
}
