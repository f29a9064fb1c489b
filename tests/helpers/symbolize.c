/*
 * Names addresses as the library would for a recording, so that tests can choose the addresses.
 *
 *	symbolize [OPTION]... PATH <ADDRESSES
 *
 * For each hexadecimal address it prints the frames, outermost first and joined by ';', or "?".
 */
#include "symbols/binary.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

struct job {
	struct pf_reader_opts opts;
	struct pf_binary_request request;
	const char *debug_dirs[2];
	bool offsets, source;
};

static void print_message(void *context, enum pf_log_level level, const char *message)
{
	(void)context, (void)level;
	fprintf(stderr, "%s\n", message);
}

static void print_frame(void *context, const struct pf_frame_info *frame)
{
	const char **separator = context;
	printf("%s%.*s", *separator, (int)frame->name_len, frame->name);
	if (frame->file)
		printf(":%s:%u", pf_path_base(frame->file), frame->line);
	*separator = ";";
}

static struct pf_build_id parse_id(const char *text)
{
	struct pf_build_id id = { 0 };
	for (; id.len < PF_BUILD_ID_MAX && text[0] && text[1]; text += 2)
		id.bytes[id.len++] = strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	return id;
}

static void set_option(struct job *job, int option)
{
	if (option == 'b')
		job->request.build_id = parse_id(optarg);
	else if (option == 'u')
		job->request.recorded_until = strtoull(optarg, NULL, 10) * PF_NS_PER_S;
	else if (option == 'p')
		job->request.pid = strtoul(optarg, NULL, 10);
	else if (option == 'f')
		job->request.folder = optarg;
	else if (option == 's')
		job->opts.symfs = optarg;
	else if (option == 'd')
		job->debug_dirs[0] = optarg;
	else if (option == 'o')
		job->offsets = true;
	else if (option == 'm')
		job->source = true;
	else if (option == '?')
		exit(2);
	else
		job->opts.flags |= option;
}

static void print_names(const struct job *job, struct pf_binary *binary, struct pf_diag *diag)
{
	for (char line[64]; fgets(line, sizeof(line), stdin);) {
		uint64_t address = strtoull(line, NULL, 16);
		const char *separator = "";
		bool named = binary &&
			     (!job->offsets || pf_binary_address(binary, address, &address)) &&
			     pf_binary_describe(binary, address, job->opts.flags, diag, print_frame,
						&separator);
		puts(named ? "" : "?");
	}
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "build-id", required_argument, NULL, 'b' },
		{ "until", required_argument, NULL, 'u' },
		{ "pid", required_argument, NULL, 'p' },
		{ "folder", required_argument, NULL, 'f' },
		{ "symfs", required_argument, NULL, 's' },
		{ "debug-dir", required_argument, NULL, 'd' },
		{ "offsets", no_argument, NULL, 'o' },
		{ "source", no_argument, NULL, 'm' },
		{ "no-inline", no_argument, NULL, PF_READ_NO_INLINE },
		{ "srcline", no_argument, NULL, PF_READ_SRCLINE },
		{ "signatures", no_argument, NULL, PF_READ_SIGNATURES },
		{ "debuginfod", no_argument, NULL, PF_READ_DEBUGINFOD },
		{ 0 },
	};
	struct job job = { .opts.debug_dirs = job.debug_dirs };
	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
		set_option(&job, option);
	job.request.path = argv[optind];
	struct pf_binary_cache *cache;
	if (!job.request.path || pf_binary_cache_create(&cache))
		return 2;

	struct pf_diag diag;
	pf_diag_init(&diag, NULL, print_message, NULL);
	struct pf_binary_match match = pf_binary_find(cache, &job.opts, &job.request, &diag);
	if (job.source)
		puts(match.binary ? pf_binary_source(match.binary, &diag) : match.reason);
	else
		print_names(&job, match.binary, &diag);
	bool failed = diag.nomem;
	pf_diag_deinit(&diag);
	pf_binary_cache_destroy(cache);
	return failed;
}
