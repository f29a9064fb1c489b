/* From the shared options to a struct pf_reader_opts. */
#include "reading.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_JOBS 65536

/* A key is one of these, a PF_READ_ flag marked as such, or a filter rule marked as such. */
enum {
	JOBS,
	INPUT_FORMAT,
	LIST_EVENTS,
	EVENT,
	WEIGHT,
	FIELD_FRAME,
	COUNT_NAME,
	STATS,
	PRINT_MAPS,
	KERNEL,
	JIT,
	ALL,
	NO_ANNOTATE,
	INLINE,
	UNWIND,
	SYMFS,
	DEBUG_DIR,
	MAP_DIR,
	KALLSYMS,
	VMLINUX,
	FLAG = 1 << 29,
	RULE = 1 << 30,
};

/* clang-format off */
const struct pf_cli_option pf_input_options[] = {
	{ "input-format", "FORMAT", "perf, script, folded, diff or jfr (default: guess)", INPUT_FORMAT },
	{ "list-events", NULL, "list each event with its samples and weight", LIST_EVENTS },
	{ "event", "NAME|INDEX", "the event to show (default: the first with samples)", EVENT },
	{ "event-filter", "NAME|INDEX", "the same", EVENT },
	{ "weight", "WHAT", "period (default), samples or a tracepoint field", WEIGHT },
	{ "field-frame", "FIELD", "add a tracepoint field's value as the leaf", FIELD_FRAME },
	{ "off-cpu", NULL, "show the nanoseconds spent off the CPU", FLAG | PF_READ_OFF_CPU },
	{ "wall", NULL, "show the nanoseconds spent on and off the CPU", FLAG | PF_READ_WALL },
	{ "countname", "TEXT", "the unit of the weights in folded text", COUNT_NAME },
	{ "unwind", "MODE", "auto (default), fp, dwarf, vm or vmx", UNWIND },
	{ "stitch", NULL, "complete cut stacks from whole ones", FLAG | PF_READ_STITCH },
	{ "compat", NULL, "match stackcollapse-perf.pl byte for byte", FLAG | PF_READ_COMPAT },
	{ "strict", NULL, "fail on damaged input", FLAG | PF_READ_STRICT },
	{ "stats", NULL, "tell what was lost, cut or unnamed, and why", STATS },
	{ "jobs", "N", "use at most N threads (default: all cores)", JOBS, 'j' },
	{ 0 },
};

const struct pf_cli_option pf_frame_options[] = {
	{ "pid", NULL, "add the process id to the thread frame", FLAG | PF_READ_PID },
	{ "tid", NULL, "add the process and thread ids", FLAG | PF_READ_TID },
	{ "no-comm", NULL, "leave out the thread frame", FLAG | PF_READ_NO_COMM },
	{ "cpu", NULL, "put a CPU-n frame before the thread", FLAG | PF_READ_CPU },
	{ "jit", NULL, "mark JIT frames _[j] _[i] _[1] _[0] (default)", JIT },
	{ "kernel", NULL, "also mark kernel frames _[k]", KERNEL },
	{ "all", NULL, "also mark kernel and native inlined frames", ALL },
	{ "no-annotate", NULL, "mark no frames", NO_ANNOTATE },
	{ "inline", NULL, "show inlined functions (default)", INLINE },
	{ "no-inline", NULL, "leave them out", FLAG | PF_READ_NO_INLINE },
	{ "srcline", NULL, "add :file:line to each frame", FLAG | PF_READ_SRCLINE },
	{ "context", NULL, "the same", FLAG | PF_READ_CONTEXT },
	{ "addrs", NULL, "show the addresses of unnamed frames", FLAG | PF_READ_ADDRS },
	{ "signatures", NULL, "keep parameter lists", FLAG | PF_READ_SIGNATURES },
	{ 0 },
};

const struct pf_cli_option pf_symbol_options[] = {
	{ "symfs", "DIR", "look for binaries under DIR", SYMFS },
	{ "debug-dir", "DIR", "also look for debug files in DIR", DEBUG_DIR },
	{ "map-dir", "DIR", "look for JIT maps, jitdumps and JVM logs in DIR", MAP_DIR },
	{ "kallsyms", "FILE", "the recorded kernel's symbols", KALLSYMS },
	{ "vmlinux", "FILE", "the recorded kernel's image", VMLINUX },
	{ "debuginfod", NULL, "fetch debug files from $DEBUGINFOD_URLS", FLAG | PF_READ_DEBUGINFOD },
	{ "print-maps", NULL, "list the mappings and the source of their names", PRINT_MAPS },
	{ 0 },
};

const struct pf_cli_option pf_filter_options[] = {
	{ "comm", "RE", "keep threads whose name matches", RULE | PF_RULE_COMM },
	{ "only-pid", "N", "keep this process", RULE | PF_RULE_ONLY_PID },
	{ "time", "FROM,TO", "keep these seconds, counted from the first sample", RULE | PF_RULE_TIME },
	{ "include", "RE", "keep stacks with a matching frame", RULE | PF_RULE_INCLUDE },
	{ "exclude", "RE", "drop stacks with a matching frame", RULE | PF_RULE_EXCLUDE },
	{ "rename", "RE=TEXT", "replace what matches in each name", RULE | PF_RULE_RENAME },
	{ "focus", "RE", "keep stacks from their first matching frame on", RULE | PF_RULE_FOCUS },
	{ "hide", "RE", "remove matching frames", RULE | PF_RULE_HIDE },
	{ "fold-recursion", NULL, "show direct recursion as one frame", RULE | PF_RULE_FOLD_RECURSION },
	{ "merge-threads", NULL, "merge threads whose names differ only in numbers", RULE | PF_RULE_MERGE_THREADS },
	{ 0 },
};
/* clang-format on */

static void take_rule(struct pf_reading *reading, enum pf_rule rule, const char *argument)
{
	if (!reading->filter)
		pf_cli_check(pf_filter_create(&reading->filter));
	pf_cli_check(pf_filter_add(reading->filter, rule, argument));
}

void pf_reading_take(void *context, const struct pf_cli_option *option, const char *argument)
{
	static const char *const formats[] = { "auto", "perf", "script", "folded",
					       "diff", "jfr",  NULL };
	struct pf_reading *reading = context;
	struct pf_reader_opts *opts = &reading->opts;
	const char **texts[VMLINUX + 1] = {
		[EVENT] = &opts->event,
		[WEIGHT] = &opts->weight,
		[FIELD_FRAME] = &opts->field_frame,
		[COUNT_NAME] = &reading->count_name,
		[SYMFS] = &opts->symfs,
		[MAP_DIR] = &opts->map_dir,
		[KALLSYMS] = &opts->kallsyms,
		[VMLINUX] = &opts->vmlinux,
	};
	bool *switches[VMLINUX + 1] = {
		[LIST_EVENTS] = &reading->list_events,
		[STATS] = &reading->stats,
		[PRINT_MAPS] = &reading->print_maps,
		[KERNEL] = &reading->kernel,
		[JIT] = &reading->jit,
		[ALL] = &reading->all,
		[NO_ANNOTATE] = &reading->plain,
		[INLINE] = &reading->inline_asked,
	};
	int key = option->key;
	if (key == INLINE)
		opts->flags &= ~PF_READ_NO_INLINE;
	if (key & RULE)
		take_rule(reading, key & ~RULE, argument);
	else if (key & FLAG)
		opts->flags |= key & ~FLAG;
	else if (texts[key])
		*texts[key] = argument;
	else if (switches[key])
		*switches[key] = true;
	else if (key == JOBS)
		opts->jobs = pf_cli_count(option, argument, MAX_JOBS);
	else if (key == INPUT_FORMAT)
		opts->format = pf_cli_choice(option, argument, formats);
	else if (key == UNWIND)
		opts->unwind = pf_cli_choice(option, argument, pf_cli_unwind_modes);
	else
		pf_cli_append(&reading->debug_dirs, argument);
}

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
