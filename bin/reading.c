/* From the shared options to a struct pf_reader_opts. */
#include "reading.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_JOBS 65536

#define TEXT(field) PF_CLI_TEXT(struct pf_reading, field)
#define SWITCH(field) PF_CLI_SWITCH(struct pf_reading, field)
#define FLAG(bits) PF_CLI_FLAG(struct pf_reading, opts.flags, bits)
#define CHOICE(field) PF_CLI_CHOICE(struct pf_reading, field)
#define RULE(rule) .key = (rule), .take = take_rule

static void take_rule(void *target, const struct pf_cli_option *option, const char *argument)
{
	struct pf_reading *reading = target;
	if (!reading->filter)
		pf_cli_check(pf_filter_create(&reading->filter));
	pf_cli_check(pf_filter_add(reading->filter, option->key, argument));
}

static void take_inline(void *target, const struct pf_cli_option *option, const char *argument)
{
	struct pf_reading *reading = target;
	(void)option;
	(void)argument;
	reading->opts.flags &= ~PF_READ_NO_INLINE;
	reading->inline_asked = true;
}

/* clang-format off */
const struct pf_cli_option pf_input_options[] = {
	{ "input-format", "FORMAT", "what the inputs are (default: told by their content)", CHOICE(opts.format),
	  .choice = pf_format_name },
	{ "list-events", NULL, "list each event with its samples and weight", SWITCH(list_events) },
	{ "event", "NAME|INDEX", "the event to show (default: the first with samples)", TEXT(opts.event) },
	{ "event-filter", "NAME|INDEX", "the same", TEXT(opts.event) },
	{ "weight", "WHAT", "the weight (default: period), or a tracepoint field", TEXT(opts.weight),
	  .choices = PF_CLI_CHOICES("period", "samples") },
	{ "field-frame", "FIELD", "add a tracepoint field's value as the leaf", TEXT(opts.field_frame) },
	{ "off-cpu", NULL, "show the nanoseconds spent off the CPU", FLAG(PF_READ_OFF_CPU) },
	{ "wall", NULL, "show the nanoseconds spent on and off the CPU", FLAG(PF_READ_WALL) },
	{ "countname", "TEXT", "the unit of the weights in folded text", TEXT(count_name) },
	{ "unwind", "MODE", "how to find the callers (default: auto)", CHOICE(opts.unwind),
	  .choices = pf_cli_unwind_modes },
	{ "stitch", NULL, "complete cut stacks from whole ones", FLAG(PF_READ_STITCH) },
	{ "no-stitch", NULL, "do not do that for a recording folder", FLAG(PF_READ_NO_STITCH) },
	{ "compat", NULL, "match stackcollapse-perf.pl byte for byte", FLAG(PF_READ_COMPAT) },
	{ "absolute", NULL, "count a diff in points of the total before, not by shares", FLAG(PF_READ_ABSOLUTE) },
	{ "strict", NULL, "fail on damaged input", FLAG(PF_READ_STRICT) },
	{ "stats", NULL, "tell what was lost, cut or unnamed, and why", SWITCH(stats) },
	{ "jobs", "N", "use at most N threads (default: all cores)", .letter = 'j',
	  PF_CLI_COUNT(struct pf_reading, opts.jobs, MAX_JOBS) },
	{ 0 },
};

const struct pf_cli_option pf_frame_options[] = {
	{ "pid", NULL, "add the process id to the thread frame", FLAG(PF_READ_PID) },
	{ "tid", NULL, "add the process and thread ids", FLAG(PF_READ_TID) },
	{ "no-comm", NULL, "leave out the thread frame", FLAG(PF_READ_NO_COMM) },
	{ "cpu", NULL, "put a CPU-n frame before the thread", FLAG(PF_READ_CPU) },
	{ "host", NULL, "put the recorded machine's name before all else", FLAG(PF_READ_HOST) },
	{ "container", NULL, "put a [container NAME] frame before the threads of each", FLAG(PF_READ_CONTAINER) },
	{ "jit", NULL, "mark JIT frames _[j] _[i] _[1] _[0] (default)", SWITCH(jit) },
	{ "kernel", NULL, "also mark kernel frames _[k]", SWITCH(kernel) },
	{ "all", NULL, "also mark kernel and native inlined frames", SWITCH(all) },
	{ "no-annotate", NULL, "mark no frames", SWITCH(plain) },
	{ "inline", NULL, "show inlined functions (default)", .take = take_inline },
	{ "no-inline", NULL, "leave them out", FLAG(PF_READ_NO_INLINE) },
	{ "srcline", NULL, "add :file:line to each frame", FLAG(PF_READ_SRCLINE) },
	{ "context", NULL, "the same", FLAG(PF_READ_CONTEXT) },
	{ "addrs", NULL, "show the addresses of unnamed frames", FLAG(PF_READ_ADDRS) },
	{ "signatures", NULL, "keep parameter lists", FLAG(PF_READ_SIGNATURES) },
	{ 0 },
};

const struct pf_cli_option pf_symbol_options[] = {
	{ "symfs", "DIR", "look for binaries under DIR", TEXT(opts.symfs) },
	{ "debug-dir", "DIR", "also look for debug files in DIR", PF_CLI_LIST(struct pf_reading, debug_dirs) },
	{ "map-dir", "DIR", "look for JIT maps, jitdumps and JVM logs in DIR", TEXT(opts.map_dir) },
	{ "kallsyms", "FILE", "the recorded kernel's symbols", TEXT(opts.kallsyms) },
	{ "vmlinux", "FILE", "the recorded kernel's image", TEXT(opts.vmlinux) },
	{ "debuginfod", NULL, "fetch debug files from $DEBUGINFOD_URLS", FLAG(PF_READ_DEBUGINFOD) },
	{ "print-maps", NULL, "list the mappings and the source of their names", SWITCH(print_maps) },
	{ 0 },
};

const struct pf_cli_option pf_filter_options[] = {
	{ "comm", "RE", "keep threads whose name matches", RULE(PF_RULE_COMM) },
	{ "only-pid", "N", "keep this process", RULE(PF_RULE_ONLY_PID) },
	{ "time", "FROM,TO", "keep these seconds from the first sample, or these local times of day: 1.5,3 or 15:14,15:14:02.5", RULE(PF_RULE_TIME) },
	{ "include", "RE", "keep stacks with a matching frame", RULE(PF_RULE_INCLUDE) },
	{ "exclude", "RE", "drop stacks with a matching frame", RULE(PF_RULE_EXCLUDE) },
	{ "rename", "RE=TEXT", "replace what matches in each name", RULE(PF_RULE_RENAME) },
	{ "focus", "RE", "keep stacks from their first matching frame on", RULE(PF_RULE_FOCUS) },
	{ "hide", "RE", "remove matching frames", RULE(PF_RULE_HIDE) },
	{ "fold-recursion", NULL, "show direct recursion as one frame", RULE(PF_RULE_FOLD_RECURSION) },
	{ "merge-threads", NULL, "merge threads whose names differ only in numbers", RULE(PF_RULE_MERGE_THREADS) },
	{ 0 },
};
/* clang-format on */

void pf_reading_finish(struct pf_reading *reading)
{
	struct pf_reader_opts *opts = &reading->opts;
	if (reading->list_events && reading->print_maps)
		pf_cli_usage_error("--list-events and --print-maps exclude each other");
	opts->size = sizeof(*opts);
	opts->filter = reading->filter;
	opts->debug_dirs = reading->debug_dirs;
	opts->log = pf_cli_log;
	opts->progress = pf_cli_progress;
	if (reading->plain)
		reading->annotate = PF_ANNOTATE_NONE;
	else if (reading->all)
		reading->annotate = PF_ANNOTATE_ALL;
	else if (reading->kernel)
		reading->annotate = PF_ANNOTATE_KERNEL;
	if (opts->flags & PF_READ_COMPAT)
		opts->flags |= (reading->kernel || reading->all ? PF_READ_COMPAT_KERNEL : 0) |
			       (reading->jit || reading->all ? PF_READ_COMPAT_JIT : 0) |
			       (reading->inline_asked ? PF_READ_COMPAT_INLINE : 0);
}

void pf_reading_deinit(struct pf_reading *reading)
{
	pf_filter_destroy(reading->filter);
	free(reading->debug_dirs);
}

const char *const *pf_reading_inputs(char **operands)
{
	static const char *const standard_input[] = { "-", NULL }, *const usual[] = { "perf.data",
										      NULL };
	struct stat st;
	if (*operands)
		return (const char *const *)operands;
	if (fstat(STDIN_FILENO, &st) == 0 &&
	    (S_ISFIFO(st.st_mode) || S_ISREG(st.st_mode) || S_ISSOCK(st.st_mode)))
		return standard_input;
	return usual;
}

struct pf_error *pf_reading_list(const struct pf_reading *reading, const char *const *inputs,
				 struct pf_output *out)
{
	struct pf_error *err = NULL;
	for (; *inputs && !err; inputs++) {
		struct pf_reader *reader = NULL;
		err = pf_reader_create(*inputs, &reading->opts, &reader);
		if (!err)
			err = reading->list_events ? pf_reader_write_events(reader, out) :
						     pf_reader_write_maps(reader, out);
		pf_reader_destroy(reader);
	}
	pf_cli_end_progress();
	return err;
}
