/*
 * Names addresses as the library would for a recording, so that tests can choose the addresses.
 *
 *	symbolize [OPTION]... PATH <ADDRESSES
 *
 * For each hexadecimal address it prints the frames, outermost first and joined by ';', or else "?"
 * and the reason. With --kernel, PATH is a module that starts at --start, or "-" for none.
 */
#include "symbols/kernel.h"

#include <getopt.h>
#include <stdio.h>

struct job {
	struct pf_search search;
	uint32_t details;
	const char *debug_dirs[2];
	const char *values[128]; /* By the letter of an option. */
	struct pf_diag diag;
	struct pf_binary_cache *cache;
};

static const struct option options[] = {
	{ "build-id", required_argument, NULL, 'b' },  { "until", required_argument, NULL, 'u' },
	{ "pid", required_argument, NULL, 'p' },       { "folder", required_argument, NULL, 'f' },
	{ "release", required_argument, NULL, 'r' },   { "host", required_argument, NULL, 'h' },
	{ "32-bit", no_argument, NULL, '3' },	       { "offsets", no_argument, NULL, 'o' },
	{ "kernel", no_argument, NULL, 'k' },	       { "text", required_argument, NULL, 't' },
	{ "end", required_argument, NULL, 'e' },       { "start", required_argument, NULL, 'm' },
	{ "module-id", required_argument, NULL, 'i' }, { "symfs", required_argument, NULL, 'S' },
	{ "debug-dir", required_argument, NULL, 'D' }, { "kallsyms", required_argument, NULL, 'K' },
	{ "vmlinux", required_argument, NULL, 'V' },   { "no-inline", no_argument, NULL, 'N' },
	{ "srcline", no_argument, NULL, 'L' },	       { "signatures", no_argument, NULL, 'G' },
	{ "debuginfod", no_argument, NULL, 'I' },      { 0 },
};

static uint64_t number(const struct job *job, int letter, int base)
{
	return strtoull(job->values[letter] ?: "0", NULL, base);
}

static struct pf_build_id build_id(const struct job *job, int letter)
{
	struct pf_build_id id = { 0 };
	for (const char *at = job->values[letter] ?: ""; id.len < PF_BUILD_ID_MAX && *at && at[1];
	     at += 2)
		id.bytes[id.len++] = strtoul((char[]){ at[0], at[1], 0 }, NULL, 16);
	return id;
}

static void print_message(void *context, enum pf_log_level level, const char *message)
{
	(void)context, (void)level;
	fprintf(stderr, "%s\n", message);
}

static void print_frame(void *context, const struct pf_frame_info *frame)
{
	(void)context;
	printf("%s%.*s", frame->flags & PF_FRAME_INLINED ? ";" : "", (int)frame->name_len,
	       frame->name);
	if (frame->file)
		printf(":%s:%u", pf_path_base(frame->file), frame->line);
}

static bool next_address(uint64_t *address)
{
	char line[64];
	if (!fgets(line, sizeof(line), stdin))
		return false;
	*address = strtoull(line, NULL, 16);
	return true;
}

static void name_in_binary(struct job *job, const char *path)
{
	struct pf_binary_request request = { .path = path,
					     .build_id = build_id(job, 'b'),
					     .recorded_until = number(job, 'u', 10) * PF_NS_PER_S,
					     .pid = number(job, 'p', 10),
					     .folder = job->values['f'],
					     .os_release = job->values['r'],
					     .is_32_bit = job->values['3'] };
	struct pf_binary_match match =
		pf_binary_find(job->cache, &job->search, &request, &job->diag);
	for (uint64_t address; next_address(&address); putchar('\n'))
		if (!match.binary ||
		    (job->values['o'] && !pf_binary_address(match.binary, address, &address)) ||
		    !pf_binary_describe(match.binary, address, job->details, &job->diag,
					print_frame, NULL))
			printf("? %s", match.reason);
}

static void name_in_kernel(struct job *job, const char *path)
{
	struct pf_kernel_request request = { .build_id = build_id(job, 'b'),
					     .os_release = job->values['r'],
					     .hostname = job->values['h'],
					     .anchor = "_text",
					     .anchor_address = number(job, 't', 16),
					     .recorded_until = number(job, 'u', 10) * PF_NS_PER_S,
					     .folder = job->values['f'],
					     .end = number(job, 'e', 16),
					     .kallsyms = job->values['K'],
					     .vmlinux = job->values['V'],
					     .details = job->details };
	struct pf_kernel_module module = { path, build_id(job, 'i'), number(job, 'm', 16) };
	struct pf_kernel *kernel;
	const char *reason, *remedy;
	if (pf_kernel_create(job->cache, &job->search, &request, &job->diag, &kernel))
		exit(1);
	pf_kernel_preload(kernel);
	for (uint64_t address; next_address(&address); putchar('\n'))
		if (!pf_kernel_describe(kernel, strcmp(path, "-") == 0 ? NULL : &module, address,
					print_frame, NULL, &reason, &remedy))
			printf("? %s", reason);
	pf_kernel_destroy(kernel);
}

int main(int argc, char **argv)
{
	struct job job = { .search.debug_dirs = job.debug_dirs };
	for (int letter; (letter = getopt_long(argc, argv, "", options, NULL)) != -1;)
		job.values[letter] = optarg ?: "";
	if (job.values['?'] || optind != argc - 1 || pf_binary_cache_create(&job.cache))
		return 2;
	job.debug_dirs[0] = job.values['D'];
	job.search.symfs = job.values['S'];
	job.search.debuginfod = job.values['I'];
	job.details = (job.values['N'] ? PF_DETAIL_NO_INLINE : 0) |
		      (job.values['L'] ? PF_DETAIL_POSITIONS : 0) |
		      (job.values['G'] ? PF_DETAIL_SIGNATURES : 0);

	pf_diag_init(&job.diag, NULL, print_message, NULL);
	(job.values['k'] ? name_in_kernel : name_in_binary)(&job, argv[optind]);
	bool failed = job.diag.nomem;
	pf_diag_deinit(&job.diag);
	pf_binary_cache_destroy(job.cache);
	return failed;
}
