/*
 * A program written against release 0.1. It calls every function, and prints what they give.
 * Usage: client             in a folder with script.txt and the contents of stored.tar.xz
 *        client COMMAND...  records the command into the folder "recorded"
 */
#include "perfflame.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void check(struct pf_error *err)
{
	if (err) {
		fprintf(stderr, "client: %s\n", pf_error_message(err));
		exit(1);
	}
}

/* Zeroed options that end where memory does: a library that takes them for longer ones crashes. */
static void *options(size_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0)
		abort();
	size_t *opts = (size_t *)(pages + page - size);
	*opts = size;
	return opts;
}

static struct pf_output *to(const char *path)
{
	struct pf_output *out;
	fflush(stdout);
	check(pf_output_create(path, &out));
	return out;
}

static void finish(struct pf_output *out, struct pf_error *err)
{
	check(err);
	check(pf_output_commit(out));
	pf_output_destroy(out);
}

static struct pf_reader *open_input(const char *path, const struct pf_reader_opts *opts)
{
	struct pf_reader *reader;
	check(pf_reader_create(path, opts, &reader));
	return reader;
}

static struct pf_profile *read_input(const char *path, const struct pf_reader_opts *opts)
{
	struct pf_reader *reader = open_input(path, opts);
	struct pf_profile *profile;
	check(pf_reader_read(reader, &profile));
	pf_reader_destroy(reader);
	return profile;
}

static void show(struct pf_profile *profile, enum pf_annotate annotate)
{
	const char *unit = pf_profile_unit(profile);
	printf("%" PRId64 " samples, %" PRIu64 " %s\n", pf_profile_samples(profile),
	       pf_profile_weight(profile), unit ? unit : "without a unit");
	struct pf_output *out = to(NULL);
	finish(out, pf_profile_write_folded(profile, annotate, out));
	pf_profile_destroy(profile);
}

static void show_flags(void)
{
	static const struct {
		const char *input;
		uint32_t flags;
	} cases[] = {
		{ "script.txt", PF_READ_PID | PF_READ_ADDRS },
		{ "script.txt", PF_READ_TID | PF_READ_CPU },
		{ "script.txt", PF_READ_NO_COMM | PF_READ_SIGNATURES | PF_READ_KEEP_ORDER },
		{ "script.txt", PF_READ_COMPAT | PF_READ_COMPAT_KERNEL | PF_READ_COMPAT_JIT },
		{ "native", PF_READ_NO_INLINE | PF_READ_STITCH | PF_READ_STRICT },
		{ "native", PF_READ_SRCLINE },
		{ "native", PF_READ_CONTEXT },
	};
	struct pf_reader_opts *opts = options(sizeof(*opts));
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		opts->flags = cases[i].flags;
		printf("flags %#x: ", opts->flags);
		show(read_input(cases[i].input, opts), PF_ANNOTATE_ALL);
	}
}

static void show_rules(void)
{
	static const char *const arguments[] = {
		[PF_RULE_COMM] = "pool",	 [PF_RULE_ONLY_PID] = "200",
		[PF_RULE_TIME] = "0.5,1.5",	 [PF_RULE_INCLUDE] = "parse",
		[PF_RULE_EXCLUDE] = "parse",	 [PF_RULE_RENAME] = "main=start",
		[PF_RULE_FOCUS] = "parse",	 [PF_RULE_HIDE] = "main",
		[PF_RULE_FOLD_RECURSION] = NULL, [PF_RULE_MERGE_THREADS] = NULL,
	};
	struct pf_reader_opts *opts = options(sizeof(*opts));
	opts->format = PF_FORMAT_SCRIPT;
	opts->weight = "samples";
	opts->jobs = 1;
	for (int rule = PF_RULE_COMM; rule <= PF_RULE_MERGE_THREADS; rule++) {
		struct pf_filter *filter;
		check(pf_filter_create(&filter));
		check(pf_filter_add(filter, rule, arguments[rule]));
		opts->filter = filter;
		printf("rule %d: ", rule);
		show(read_input("script.txt", opts), PF_ANNOTATE_NONE);
		pf_filter_destroy(filter);
	}
}

static bool show_sample(void *remaining, const struct pf_sample *sample)
{
	printf("%s %s %" PRId64 "/%" PRId64 " on %" PRId64 " at %" PRId64 ", weight %" PRIu64 "\n",
	       pf_sample_event(sample), pf_sample_thread(sample), pf_sample_pid(sample),
	       pf_sample_tid(sample), pf_sample_cpu(sample), pf_sample_time(sample),
	       pf_sample_weight(sample));
	for (size_t i = 0; i < pf_sample_depth(sample); i++)
		printf("  %s in '%s', kind %d, inlined %d\n", pf_sample_frame_name(sample, i),
		       pf_sample_frame_module(sample, i), pf_sample_frame_kind(sample, i),
		       pf_sample_frame_is_inlined(sample, i));
	return --*(int *)remaining > 0;
}

static void show_samples(const char *path, int count)
{
	struct pf_reader *reader = open_input(path, NULL);
	check(pf_reader_visit(reader, show_sample, &count));
	pf_reader_destroy(reader);
}

static void show_error(const char *what, struct pf_error *err)
{
	if (!err || !*pf_error_message(err))
		abort();
	printf("%s: usage %d, empty %d, offset %" PRId64 "\n", what, pf_error_is_usage(err),
	       pf_error_is_empty(err), pf_error_offset(err));
	pf_error_destroy(err);
}

static void show_errors(void)
{
	struct pf_reader *reader;
	struct pf_profile *profile;
	struct pf_filter *filter;
	struct pf_recorder *recorder;
	show_error("no file", pf_reader_create("absent", NULL, &reader));
	check(pf_filter_create(&filter));
	show_error("bad pattern", pf_filter_add(filter, PF_RULE_INCLUDE, "("));
	check(pf_filter_add(filter, PF_RULE_INCLUDE, "nowhere"));
	struct pf_reader_opts *opts = options(sizeof(*opts));
	opts->filter = filter;
	reader = open_input("script.txt", opts);
	show_error("nothing left", pf_reader_read(reader, &profile));
	pf_reader_destroy(reader);
	pf_filter_destroy(filter);
	show_error("nothing to record",
		   pf_recorder_create("recorded", options(sizeof(struct pf_recorder_opts)),
				      &recorder));
}

static void count_warnings(void *count, enum pf_log_level level, const char *message)
{
	*(int *)count += level == PF_LOG_WARNING && *message;
}

static void write_files(void)
{
	struct pf_reader *reader = open_input("script.txt", NULL);
	struct pf_output *out = to(NULL);
	finish(out, pf_reader_write_events(reader, out));
	pf_reader_destroy(reader);
	reader = open_input("native", NULL);
	out = to("client.maps");
	finish(out, pf_reader_write_maps(reader, out));
	pf_reader_destroy(reader);

	struct pf_profile *before = read_input("before.folded", NULL);
	struct pf_profile *after = read_input("after.folded", NULL);
	struct pf_style *style;
	char *stats;
	int warnings = 0;
	check(pf_profile_merge(after, before));
	check(pf_profile_stats(after, &stats));
	free(stats);
	out = to("client.pb.gz");
	finish(out, pf_profile_write_pprof(after, "bytes", out));
	check(pf_style_create(&style));
	check(pf_style_set(style, "title", "An old client"));
	check(pf_style_set(style, "inverted", NULL));
	pf_style_set_log(style, count_warnings, &warnings);
	out = to("client.svg");
	finish(out, pf_profile_write_svg(after, style, out));
	pf_style_destroy(style);
	check(pf_profile_compare(after, before));
	pf_profile_destroy(before);
	show(after, PF_ANNOTATE_JIT);

	struct pf_reader_opts *reading = options(sizeof(*reading));
	struct pf_report_opts *report = options(sizeof(*report));
	enum pf_verdict verdict;
	reading->log = count_warnings;
	reading->context = &warnings;
	report->reader = reading;
	report->baseline = "before.folded";
	report->fail_if_grew = (const char *[]){ "parse>29", NULL };
	check(pf_report_write("client-report", (const char *[]){ "after.folded", NULL }, report,
			      &verdict));
	printf("verdict %d, warned %d\n", verdict, warnings > 0);
}

static int record(char **command)
{
	struct pf_recorder_opts *opts = options(sizeof(*opts));
	struct pf_recorder *recorder;
	int status;
	opts->command = (const char *const *)command;
	opts->unwind = PF_UNWIND_FP;
	opts->frequency = 999;
	check(pf_recorder_create("recorded", opts, &recorder));
	check(pf_recorder_run(recorder, &status));
	pf_recorder_interrupt(recorder, SIGINT);
	pf_recorder_destroy(recorder);
	return status;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return record(argv + 1);
	show_flags();
	show_rules();
	show_samples("script.txt", 100);
	show_samples("native", 1);
	show_errors();
	write_files();
	return !*pf_version();
}
