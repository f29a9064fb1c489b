/*
 * libperfflame: profiles in, collapsed stacks and flame graphs out.
 *
 * A reader turns one input into samples and sums them into a profile; a profile is written to an
 * output. The library never prints, exits or installs signal handlers, and keeps no global state.
 * One thread at a time may use a handle. Calls that can fail return an error, or NULL on success,
 * and set their last argument only on success. Every _destroy accepts NULL.
 *
 * Option structs grow only at the end. Zero them, set size, and fill in what you need: zero is
 * always the default, NULL stands for all defaults, and a non-zero field that this version does
 * not know is an error. All that is not marked "Since" exists since 0.1.
 */
#ifndef PERFFLAME_H
#define PERFFLAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PF_API __attribute__((visibility("default")))

/* The version of the library in use, such as "0.1.0". */
PF_API const char *pf_version(void);

/* ---- Errors and messages ---- */

struct pf_error;

/* What went wrong and where. Lives as long as @err. */
PF_API const char *pf_error_message(const struct pf_error *err);
/* The byte offset of the fault in its input, or -1 if there is none. */
PF_API int64_t pf_error_offset(const struct pf_error *err);
/* Whether the request was malformed, as opposed to the input or the system failing. */
PF_API bool pf_error_is_usage(const struct pf_error *err);
/* Whether the input was sound but held no sample to count. */
PF_API bool pf_error_is_empty(const struct pf_error *err);
PF_API void pf_error_destroy(struct pf_error *err);

/*
 * Messages and names may hold any byte. This copies @text for a terminal, with \xNN for each byte
 * of a control character or of bad UTF-8. Free it with free(). NULL without memory. Since 0.2.
 */
PF_API char *pf_printable(const char *text);

enum pf_log_level { PF_LOG_NOTE, PF_LOG_WARNING };

/* Callbacks may come from a worker thread, but one handle never makes two at once. */
typedef void pf_log_fn(void *context, enum pf_log_level level, const char *message);
/* @total is 0 when it is not known. */
typedef void pf_progress_fn(void *context, uint64_t done, uint64_t total);

/* ---- Outputs ---- */

struct pf_output;

/* Starts a file that appears, whole, only when committed. NULL or "-" is standard output. */
PF_API struct pf_error *pf_output_create(const char *path, struct pf_output **ret);
/* Reports any write that failed, or else puts the file in place. Call it once. */
PF_API struct pf_error *pf_output_commit(struct pf_output *out);
/* Discards the file unless it was committed. */
PF_API void pf_output_destroy(struct pf_output *out);

/* ---- Filters ---- */

struct pf_filter;

/* Each rule takes the argument of the command-line option of the same name. */
enum pf_rule {
	PF_RULE_COMM,
	PF_RULE_ONLY_PID,
	PF_RULE_TIME,
	PF_RULE_INCLUDE,
	PF_RULE_EXCLUDE,
	PF_RULE_RENAME,
	PF_RULE_FOCUS,
	PF_RULE_HIDE,
	PF_RULE_FOLD_RECURSION,
	PF_RULE_MERGE_THREADS,
};

/* Once it has all its rules, a filter may serve any number of readers and threads at once. */
PF_API struct pf_error *pf_filter_create(struct pf_filter **ret);
PF_API struct pf_error *pf_filter_add(struct pf_filter *filter, enum pf_rule rule,
				      const char *argument);
PF_API void pf_filter_destroy(struct pf_filter *filter);

/* ---- Samples ---- */

/* Where a frame's code came from. Later versions may add kinds. */
enum pf_kind {
	PF_KIND_UNKNOWN,
	PF_KIND_NATIVE,
	PF_KIND_KERNEL,
	PF_KIND_COMPILED, /* By a JIT compiler. */
	PF_KIND_C1,
	PF_KIND_INTERPRETED,
	PF_KIND_STUB,	   /* A virtual machine's generated glue. */
	PF_KIND_LABEL,	   /* Not code: a thread, a CPU, a field's value, an allocated class. */
	PF_KIND_TRUNCATED, /* Stands for frames that were lost. */
	PF_KIND_OFF_CPU,   /* The leaf of time spent waiting. */
	PF_KIND_WAKER,	   /* Marked _[w] in folded text. */
};

/* Valid, with all that it returns, only during the call that is given it. */
struct pf_sample;

PF_API const char *pf_sample_event(const struct pf_sample *sample);
PF_API const char *pf_sample_thread(const struct pf_sample *sample);
PF_API uint64_t pf_sample_weight(const struct pf_sample *sample);
/* These four return -1 for what the input does not tell. Times are in nanoseconds. */
PF_API int64_t pf_sample_time(const struct pf_sample *sample);
PF_API int64_t pf_sample_pid(const struct pf_sample *sample);
PF_API int64_t pf_sample_tid(const struct pf_sample *sample);
PF_API int64_t pf_sample_cpu(const struct pf_sample *sample);
/* Frames, labels included, count from the root. @index must be below the depth. */
PF_API size_t pf_sample_depth(const struct pf_sample *sample);
PF_API const char *pf_sample_frame_name(const struct pf_sample *sample, size_t index);
PF_API const char *pf_sample_frame_module(const struct pf_sample *sample, size_t index);
PF_API enum pf_kind pf_sample_frame_kind(const struct pf_sample *sample, size_t index);
PF_API bool pf_sample_frame_is_inlined(const struct pf_sample *sample, size_t index);

/* The rest of this section exists since 0.2. */

/* How many samples it stands for. Its weight is their sum. */
PF_API uint64_t pf_sample_count(const struct pf_sample *sample);
/* These two need PF_READ_SRCLINE or PF_READ_FULL_DETAIL. "" and 0 stand for unknown. */
PF_API const char *pf_sample_frame_file(const struct pf_sample *sample, size_t index);
PF_API uint32_t pf_sample_frame_line(const struct pf_sample *sample, size_t index);
/* These three need PF_READ_FULL_DETAIL. The name with its parameters, or else just the name. */
PF_API const char *pf_sample_frame_signature(const struct pf_sample *sample, size_t index);
/* Its module's build id in hexadecimal, or "". */
PF_API const char *pf_sample_frame_build_id(const struct pf_sample *sample, size_t index);
/*
 * Its address as its module counts, which addr2line takes; for a caller, an address within the
 * call. -1 for code that lies in no file.
 */
PF_API int64_t pf_sample_frame_offset(const struct pf_sample *sample, size_t index);

/* ---- Readers ---- */

struct pf_reader;
struct pf_profile;

enum pf_format {
	PF_FORMAT_AUTO,
	PF_FORMAT_PERF,
	PF_FORMAT_SCRIPT,
	PF_FORMAT_FOLDED,
	PF_FORMAT_DIFF,
	PF_FORMAT_JFR,
	PF_FORMAT_PPROF,   /* Since 0.2, as are those below. */
	PF_FORMAT_PROFILE, /* A saved profile. */
	PF_FORMAT_STACKS,  /* As bpftrace, BCC and DTrace print them. */
};

/* Its name on the command line, or NULL past the last format. Since 0.2. */
PF_API const char *pf_format_name(enum pf_format format);
/*
 * Whether the library can write it: by pf_profile_write(), or if it holds single samples by
 * pf_reader_write_script() or pf_saved_write(). Since 0.2.
 */
PF_API bool pf_format_is_writable(enum pf_format format);

enum pf_unwind { PF_UNWIND_AUTO, PF_UNWIND_FP, PF_UNWIND_DWARF, PF_UNWIND_VM, PF_UNWIND_VMX };

/* Most flags mean what the command-line option of the same name does. */
enum pf_read_flag {
	PF_READ_PID = 1 << 0,
	PF_READ_TID = 1 << 1,
	PF_READ_NO_COMM = 1 << 2,
	PF_READ_CPU = 1 << 3,
	PF_READ_NO_INLINE = 1 << 4,
	PF_READ_SRCLINE = 1 << 5,
	PF_READ_CONTEXT = 1 << 6,
	PF_READ_ADDRS = 1 << 7,
	PF_READ_SIGNATURES = 1 << 8,
	PF_READ_STITCH = 1 << 9,
	PF_READ_OFF_CPU = 1 << 10,
	PF_READ_WALL = 1 << 11,
	PF_READ_DEBUGINFOD = 1 << 12,
	PF_READ_STRICT = 1 << 13,
	PF_READ_COMPAT = 1 << 14,
	/* With PF_READ_COMPAT, where suffixes are part of the names: --kernel, --jit, --inline. */
	PF_READ_COMPAT_KERNEL = 1 << 15,
	PF_READ_COMPAT_JIT = 1 << 16,
	PF_READ_COMPAT_INLINE = 1 << 17,
	/* Remember the order of the samples, as a flame chart needs. */
	PF_READ_KEEP_ORDER = 1 << 18,
	/* Keep each sample with its time and thread, as a timeline needs. Since 0.2. */
	PF_READ_KEEP_SAMPLES = 1 << 19,
	/* As PF_READ_SRCLINE, and frames also get signatures, build ids and offsets. Since 0.2. */
	PF_READ_FULL_DETAIL = 1 << 20,
	/* In a diff that the profile is part of, twice the work is +100 points. Since 0.2. */
	PF_READ_ABSOLUTE = 1 << 21,
	PF_READ_HOST = 1 << 22, /* Since 0.2. */
	/* Do not stitch a recording folder that asks for it. Since 0.2. */
	PF_READ_NO_STITCH = 1 << 23,
	PF_READ_CONTAINER = 1 << 24, /* Since 0.2. */
};

/* The strings and the filter are not copied: they must outlive the reader. */
struct pf_reader_opts {
	size_t size;
	const char *event;	 /* A name or an index. NULL: the first event with samples. */
	const char *weight;	 /* "period" (also NULL), "samples" or a tracepoint field. */
	const char *field_frame; /* A tracepoint field whose value becomes the leaf. */
	const char *symfs;
	const char *const *debug_dirs; /* Ends in NULL. */
	const char *map_dir;
	const char *kallsyms;
	const char *vmlinux;
	const struct pf_filter *filter;
	pf_log_fn *log;
	pf_progress_fn *progress; /* Counts bytes. */
	void *context;		  /* Handed to log and progress. */
	uint32_t flags;		  /* enum pf_read_flag */
	uint32_t format;	  /* enum pf_format */
	uint32_t unwind;	  /* enum pf_unwind */
	uint32_t jobs;		  /* The most threads to use. 0: one for each core. */
};

/* Returns false to end the visit early, which is no error. */
typedef bool pf_visit_fn(void *context, const struct pf_sample *sample);

/* Opens a file or a recording folder; "-" is standard input. */
PF_API struct pf_error *pf_reader_create(const char *path, const struct pf_reader_opts *opts,
					 struct pf_reader **ret);
PF_API void pf_reader_destroy(struct pf_reader *reader);
/*
 * Whether the file @output is @input or is read along with it, and so must not be written. NULL
 * stands for standard output. Since 0.2.
 */
PF_API bool pf_input_includes(const char *input, const struct pf_reader_opts *opts,
			      const char *output);

/* A reader makes one pass over its input: use one of the calls that take it, once. */

/* Sums the samples into a new profile. An input without one usable sample is an error. */
PF_API struct pf_error *pf_reader_read(struct pf_reader *reader, struct pf_profile **ret);
/* Visits the samples in time order: those of every event, unless the options name one. */
PF_API struct pf_error *pf_reader_visit(struct pf_reader *reader, pf_visit_fn *visit,
					void *context);
/* Writes the table of --list-events. */
PF_API struct pf_error *pf_reader_write_events(struct pf_reader *reader, struct pf_output *out);
/* Writes the listing of --print-maps. */
PF_API struct pf_error *pf_reader_write_maps(struct pf_reader *reader, struct pf_output *out);
/*
 * Sums each event that has samples into a profile of its own. *@ret ends in NULL: destroy each
 * profile, and free() the list. If the options name an event, it is the only one. Since 0.2.
 */
PF_API struct pf_error *pf_reader_read_events(struct pf_reader *reader, struct pf_profile ***ret);

/* ---- Profiles ---- */

/* How many samples it holds, or -1 if the input had only weights. */
PF_API int64_t pf_profile_samples(const struct pf_profile *profile);
/* The total weight, less any fraction. */
PF_API uint64_t pf_profile_weight(const struct pf_profile *profile);
/* The weight's unit, such as "nanoseconds", or NULL if the input had none. */
PF_API const char *pf_profile_unit(const struct pf_profile *profile);
/*
 * Visits each sample if it was read with PF_READ_KEEP_SAMPLES and not merged since. Otherwise it
 * visits sums of samples that have one stack, which tell no time, thread or CPU. A saved profile of
 * several inputs counts as merged. Of a diff it visits the "after". Since 0.2.
 */
PF_API void pf_profile_visit(const struct pf_profile *profile, pf_visit_fn *visit, void *context);
/* The event's name, such as "cpu-clock", or NULL if the input had none. Since 0.2. */
PF_API const char *pf_profile_event(const struct pf_profile *profile);
/* The text of --stats. The caller frees *@ret with free(). */
PF_API struct pf_error *pf_profile_stats(const struct pf_profile *profile, char **ret);
/* Adds @other to @profile. Unlike units are an error, which leaves @profile as it was. */
PF_API struct pf_error *pf_profile_merge(struct pf_profile *profile,
					 const struct pf_profile *other);
/* Turns @profile into the difference from @before, which the writers then show. */
PF_API struct pf_error *pf_profile_compare(struct pf_profile *profile,
					   const struct pf_profile *before);
PF_API void pf_profile_destroy(struct pf_profile *profile);

/* Which frames get a suffix that tells their kind. */
enum pf_annotate {
	PF_ANNOTATE_JIT,    /* _[j] _[i] _[1] _[0] */
	PF_ANNOTATE_KERNEL, /* Also _[k]. */
	PF_ANNOTATE_ALL,    /* Also _[i] on native inlined frames. */
	PF_ANNOTATE_NONE,
};

PF_API struct pf_error *pf_profile_write_folded(const struct pf_profile *profile,
						enum pf_annotate annotate, struct pf_output *out);
/* Writes gzipped pprof. @count_name, which may be NULL, names the weights if they have no unit. */
PF_API struct pf_error *pf_profile_write_pprof(const struct pf_profile *profile,
					       const char *count_name, struct pf_output *out);

struct pf_write_opts {
	size_t size;
	const char *count_name; /* Names the weights if they have no unit. */
	uint32_t format;	/* enum pf_format. 0: folded text. */
	uint32_t annotate;	/* enum pf_annotate */
};

/* Writes a format that holds sums: folded text or pprof. Since 0.2. */
PF_API struct pf_error *pf_profile_write(const struct pf_profile *profile,
					 const struct pf_write_opts *opts, struct pf_output *out);

/* Writes the samples, as a visit would see them, as the text of perf script. Since 0.2. */
PF_API struct pf_error *pf_reader_write_script(struct pf_reader *reader, enum pf_annotate annotate,
					       struct pf_output *out);

/* ---- Saved profiles. Since 0.2. ---- */

/*
 * A .flame file in memory: samples at full detail, to be read again under any options. It is how a
 * profile is filtered again, and how one is built from the caller's own stacks.
 */
struct pf_saved;

PF_API struct pf_error *pf_saved_create(struct pf_saved **ret);
PF_API void pf_saved_destroy(struct pf_saved *saved);
/*
 * Adds every sample of the reader's input, unless its options name an event or its filter has
 * PF_RULE_COMM, _ONLY_PID or _TIME. Other rules are an error, and options that only say how to show
 * a sample are ignored. Absolute addresses are left out unless PF_READ_ADDRS is set.
 */
PF_API struct pf_error *pf_reader_save(struct pf_reader *reader, struct pf_saved *saved);
PF_API struct pf_error *pf_saved_write(struct pf_saved *saved, struct pf_output *out);
/* A reader of @saved, to which nothing may be added while it lives. Messages call it @name. */
PF_API struct pf_error *pf_reader_create_saved(struct pf_saved *saved, const char *name,
					       const struct pf_reader_opts *opts,
					       struct pf_reader **ret);

/* A frame of the caller's own. It needs only a name. The strings are copied. */
struct pf_frame_opts {
	size_t size;
	const char *name, *signature;
	const char *module, *build_id;
	const char *file;
	uint64_t offset; /* In the module. */
	uint32_t line;
	uint16_t kind;	  /* enum pf_kind. 0: PF_KIND_NATIVE. */
	uint16_t inlined; /* If not 0, it was inlined into its caller. */
};

/* A sample of the caller's own. All that it points to is copied. Visits keep their order. */
struct pf_sample_opts {
	size_t size;
	const char *event, *unit; /* NULL: "samples". */
	const char *thread;
	const uint32_t *frames; /* From pf_saved_add_frame(), root first. */
	size_t depth;
	uint64_t weight; /* 0: 1. */
	uint64_t time;	 /* In nanoseconds. 0, here and in the ids, stands for unknown. */
	uint32_t pid, tid;
};

/* Gives a frame an id that holds as long as @saved. Equal frames get the same one. */
PF_API struct pf_error *pf_saved_add_frame(struct pf_saved *saved, const struct pf_frame_opts *opts,
					   uint32_t *ret);
PF_API struct pf_error *pf_saved_add_sample(struct pf_saved *saved,
					    const struct pf_sample_opts *opts);

/* ---- Flame graphs ---- */

/* How a graph is drawn. It may serve any number of threads at once when it is set up. */
struct pf_style;

PF_API struct pf_error *pf_style_create(struct pf_style **ret);
/*
 * Sets the drawing option of the flamegraph command whose full name, without dashes, is @name.
 * @value is copied, and is NULL for an option that takes none.
 */
PF_API struct pf_error *pf_style_set(struct pf_style *style, const char *name, const char *value);

/* A drawing option, for a program's help and completion. It grows only at the end. Since 0.2. */
struct pf_style_option {
	const char *name;
	const char *argument; /* What the help calls its value; NULL if it takes none. */
	const char *help;     /* NULL for a second spelling of another option. */
	/* NULL, or gives the values that have names, and NULL after the last. */
	const char *(*choice)(uint32_t index);
};

/* The options that pf_style_set() takes, and NULL after the last. Since 0.2. */
PF_API const struct pf_style_option *pf_style_get_option(uint32_t index);
/* Says where the warnings of a drawing go. */
PF_API void pf_style_set_log(struct pf_style *style, pf_log_fn *log, void *context);
PF_API void pf_style_destroy(struct pf_style *style);

/* @style may be NULL. */
PF_API struct pf_error *pf_profile_write_svg(const struct pf_profile *profile,
					     const struct pf_style *style, struct pf_output *out);

/* ---- Tables. Since 0.2. ---- */

/* The answer to a query of flamegraph-top. Any number of threads may read one at once. */
struct pf_table;

enum pf_query {
	PF_QUERY_FUNCTIONS,
	PF_QUERY_MODULES,
	PF_QUERY_THREADS,
	PF_QUERY_KINDS,
	/* These three need a pattern. */
	PF_QUERY_CALLERS,
	PF_QUERY_CALLEES,
	PF_QUERY_LINES, /* Of profiles that were read with PF_READ_SRCLINE. */
};

/* The usual order is by self weight, and among callers and callees by total. */
enum pf_sort { PF_SORT_USUAL, PF_SORT_SELF, PF_SORT_TOTAL };

enum pf_table_flag {
	PF_TABLE_SRCLINE = 1 << 0, /* Each source line of a function is a row of its own. */
	PF_TABLE_COLOR = 1 << 1,   /* Text has a terminal's colours. */
};

/* The strings are not copied: they must outlive the table. */
struct pf_table_opts {
	size_t size;
	const char *pattern;		/* Only the rows, or roots, whose names match. */
	const char *const *source_dirs; /* Where to look for the text of lines. Ends in NULL. */
	const char *count_name;		/* The unit of weights that have none. */
	pf_log_fn *log;
	void *context;
	uint32_t query; /* enum pf_query */
	uint32_t sort;	/* enum pf_sort */
	uint32_t limit; /* The most rows. 0: 20, or 40 for callers and callees. */
	uint32_t flags; /* enum pf_table_flag */
	uint64_t width; /* Of text, in the columns of the current locale. 0: names stay whole. */
};

/*
 * Each of the @count @profiles, which must outlive the table, gives one series of numbers. A diff
 * must be alone, and gives two: after, and before. Its rows are the largest rises, and then falls.
 */
PF_API struct pf_error *pf_table_create(const struct pf_profile *const *profiles, size_t count,
					const struct pf_table_opts *opts, struct pf_table **ret);
PF_API void pf_table_destroy(struct pf_table *table);

/* A weight is in the unit of its series' profile. */
enum pf_value { PF_VALUE_SELF_PERCENT, PF_VALUE_TOTAL_PERCENT, PF_VALUE_SELF, PF_VALUE_TOTAL };

/* Rows and series count from 0, and must exist. In a tree a row follows its parent. */
PF_API size_t pf_table_rows(const struct pf_table *table);
PF_API const char *pf_table_name(const struct pf_table *table, size_t row);
PF_API size_t pf_table_depth(const struct pf_table *table, size_t row);
/* Of a function or a line: the path of the module that has most of its weight, or "". */
PF_API const char *pf_table_module(const struct pf_table *table, size_t row);
/* Of a line, whose name is "function:file:line": the file's whole path, or "" and 0. */
PF_API const char *pf_table_file(const struct pf_table *table, size_t row);
PF_API uint32_t pf_table_line(const struct pf_table *table, size_t row);
PF_API double pf_table_value(const struct pf_table *table, size_t row, size_t series,
			     enum pf_value value);

enum pf_table_format { PF_TABLE_TEXT, PF_TABLE_TSV, PF_TABLE_JSON };

/* The caller frees *@ret with free(). */
PF_API struct pf_error *pf_table_to_string(const struct pf_table *table,
					   enum pf_table_format format, char **ret);
PF_API struct pf_error *pf_table_write(const struct pf_table *table, enum pf_table_format format,
				       struct pf_output *out);

/* ---- Reports ---- */

/* The lists end in NULL. */
struct pf_report_opts {
	size_t size;
	/* Its jobs, log and context serve the whole report, and its progress counts inputs. */
	const struct pf_reader_opts *reader;
	const char *baseline;
	const char *const *fail_if;	 /* Each is RE>PERCENT. */
	const char *const *fail_if_grew; /* Each is RE>POINTS. */
	const char *count_name;
	uint32_t annotate; /* enum pf_annotate */
	uint32_t stats;	   /* If not 0, the text of --stats is logged for each input. */
};

enum pf_verdict { PF_VERDICT_PASSED, PF_VERDICT_BAD_INPUT, PF_VERDICT_OVER_BUDGET };

/* Writes the report over @inputs into @dir. A bad input is logged and listed, and is no error. */
PF_API struct pf_error *pf_report_write(const char *dir, const char *const *inputs,
					const struct pf_report_opts *opts, enum pf_verdict *ret);

/* ---- Recording ---- */

struct pf_recorder;

enum pf_profiler { PF_PROFILER_PERF, PF_PROFILER_JFR, PF_PROFILER_ASYNC };

/* Tells how far a recording has come. @samples and @bytes are 0 with the JVM profilers. */
typedef void pf_recorder_progress_fn(void *context, uint64_t elapsed_ms, uint64_t samples,
				     uint64_t bytes);
/*
 * Adds results, such as the graph, to the whole recording in @dir, before that replaces an earlier
 * one. An error for which pf_error_is_empty() holds keeps the earlier one.
 */
typedef struct pf_error *pf_recorder_finish_fn(void *context, const char *dir);

/*
 * Give a command, processes, a cgroup or system_wide. With the last two, a command only tells how
 * long to record. The strings and lists must outlive the recorder.
 */
struct pf_recorder_opts {
	size_t size;
	const char *const *command; /* Ends in NULL. */
	pf_log_fn *log;
	void *context;
	uint32_t pid;
	uint32_t duration_ms;
	uint32_t profiler;  /* enum pf_profiler */
	uint32_t unwind;    /* enum pf_unwind */
	uint32_t flags;	    /* PF_READ_OFF_CPU */
	uint32_t frequency; /* Samples a second. */
	/* Since 0.2. */
	const uint32_t *pids;		 /* Processes besides pid. Ends in 0. */
	const char *const *events;	 /* Ends in NULL. NULL: running time. */
	const char *const *perf_options; /* Words for "perf record". Ends in NULL. */
	const char *cgroup;
	pf_recorder_progress_fn *progress;
	pf_recorder_finish_fn *finish;
	uint32_t stack_size;  /* The bytes of a copy of the stack. */
	uint32_t system_wide; /* If not 0, the whole machine is recorded. */
};

/* Checks that recording is possible, and claims @dir, which must be new, empty or a recording. */
PF_API struct pf_error *pf_recorder_create(const char *dir, const struct pf_recorder_opts *opts,
					   struct pf_recorder **ret);
/*
 * Records, in child processes, and gathers the side files. *@status is the command's exit status
 * as a shell would give it; it is set even when an error is returned.
 */
PF_API struct pf_error *pf_recorder_run(struct pf_recorder *recorder, int *status);
/* Passes on the signal @signo and ends the recording. Safe in a signal handler. */
PF_API void pf_recorder_interrupt(struct pf_recorder *recorder, int signo);
PF_API void pf_recorder_destroy(struct pf_recorder *recorder);

#ifdef __cplusplus
}
#endif

#endif
