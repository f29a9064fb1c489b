/* The public reader: tells what an input is, and hands it to the module that reads it. */
#include "input/reader.h"

#include "base/file.h"
#include "base/opts.h"
#include "folder/folder.h"
#include "input/advice.h"
#include "input/formats.h"
#include "symbols/binary.h"

#include <errno.h>

#define KNOWN_FLAGS (2 * PF_READ_ABSOLUTE - 1)

struct pf_reader {
	struct pf_reader_opts opts;
	char *name;   /* For messages. */
	char *folder; /* Where side files are; NULL for standard input. */
	struct pf_strings files;
	struct pf_stream *stream; /* Of the file being read. */
	struct pf_binary_cache *binaries, *own_binaries;
	struct pf_diag diag;
	bool used;
};

static struct pf_error *check_opts(const struct pf_reader_opts *opts)
{
	if ((opts->flags & ~KNOWN_FLAGS) || !pf_format_name(opts->format) ||
	    opts->unwind > PF_UNWIND_VMX)
		return pf_error_usage("the options need a libperfflame newer than %s",
				      pf_version());
	if ((opts->flags & PF_READ_OFF_CPU) && (opts->flags & PF_READ_WALL))
		return pf_error_usage("--off-cpu and --wall exclude each other");
	const char *places[] = { opts->symfs, opts->map_dir, opts->kallsyms, opts->vmlinux };
	for (size_t i = 0; i < PF_ARRAY_SIZE(places); i++)
		if (places[i] && access(places[i], R_OK) != 0)
			return pf_error_system(errno, "%s", places[i]);
	for (const char *const *dir = opts->debug_dirs; dir && *dir; dir++)
		if (access(*dir, X_OK) != 0)
			return pf_error_system(errno, "%s", *dir);
	return NULL;
}

static struct pf_error *open_input(struct pf_reader *reader, const char *path)
{
	struct stat st;
	bool standard = strcmp(path, "-") == 0;
	if (!standard && stat(path, &st) == 0 && S_ISDIR(st.st_mode))
		PF_TRY(pf_folder_list(path, &reader->files));
	else
		pf_strings_add(&reader->files, "%s", path);
	if (reader->files.failed)
		return pf_error_nomem();
	if (!standard && !(reader->folder = pf_folder_of(reader->files.items[0])))
		return pf_error_nomem();
	const char *file = reader->files.items[0];
	struct pf_error *err = pf_stream_create(file, &reader->diag, &reader->stream);
	return strcmp(file, path) != 0 ? pf_error_prefix(err, "%s", pf_path_base(file)) : err;
}

struct pf_error *pf_reader_create_shared(const char *path, const struct pf_reader_opts *opts,
					 struct pf_binary_cache *cache, struct pf_reader **ret)
{
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return pf_error_nomem();
	reader->name = pf_printable(strcmp(path, "-") == 0 ? "standard input" : path);
	pf_diag_init(&reader->diag, reader->name, NULL, NULL);
	if (!reader->name)
		return pf_error_nomem();
	PF_TRY(pf_opts_copy(&reader->opts, sizeof(reader->opts), opts));
	PF_TRY(check_opts(&reader->opts));
	reader->diag.log = reader->opts.log;
	reader->diag.progress = reader->opts.progress;
	reader->diag.context = reader->opts.context;
	if (!cache)
		PF_TRY(pf_binary_cache_create(&reader->own_binaries));
	reader->binaries = cache ? cache : reader->own_binaries;
	PF_TRY(pf_error_prefix(open_input(reader, path), "%s", reader->name));
	*ret = PF_TAKE(reader);
	return NULL;
}

struct pf_error *pf_reader_create(const char *path, const struct pf_reader_opts *opts,
				  struct pf_reader **ret)
{
	return pf_reader_create_shared(path, opts, NULL, ret);
}

void pf_reader_destroy(struct pf_reader *reader)
{
	if (!reader)
		return;
	pf_stream_destroy(reader->stream);
	pf_binary_cache_destroy(reader->own_binaries);
	pf_diag_deinit(&reader->diag);
	pf_strings_deinit(&reader->files);
	free(reader->folder);
	free(reader->name);
	free(reader);
}

static struct pf_error *detect_format(struct pf_reader *reader, enum pf_format *ret)
{
	const uint8_t *start;
	size_t len;
	PF_TRY(pf_stream_peek(reader->stream, sizeof(uint64_t), &start, &len));
	if (!len && reader->diag.damage)
		return PF_TAKE(reader->diag.damage);
	if (!len)
		return pf_error_empty("it is empty");
	*ret = reader->opts.format;
	struct pf_error *err = *ret ? NULL : pf_format_detect(reader->stream, ret);
	if (reader->opts.format || !(reader->opts.flags & PF_READ_COMPAT) || *ret == PF_FORMAT_PERF)
		return err;
	/* stackcollapse-perf.pl takes any text for perf script's. */
	if (err && pf_error_is_nomem(err))
		return err;
	pf_error_destroy(err);
	*ret = PF_FORMAT_SCRIPT;
	return NULL;
}

static struct pf_error *read_file(struct pf_reader *reader, const char *path, struct pf_sink *sink,
				  struct pf_output *maps)
{
	struct pf_resolve_opts where = { reader->folder ? path : NULL, reader->folder,
					 reader->binaries, maps };
	enum pf_format format = PF_FORMAT_AUTO;
	if (!reader->stream)
		PF_TRY(pf_stream_create(path, &reader->diag, &reader->stream));
	PF_TRY(detect_format(reader, &format));
	if (maps && format != PF_FORMAT_PERF)
		return pf_error_create("--print-maps: only perf.data has mappings");
	if (pf_sink_flag(sink, PF_READ_COMPAT) && format != PF_FORMAT_SCRIPT)
		return pf_error_create("--compat applies only to the text of perf script");
	return pf_format_read(pf_format_find(format), reader->stream, sink, &where);
}

static struct pf_error *read_files(struct pf_reader *reader, struct pf_sink *sink,
				   struct pf_output *maps)
{
	uint64_t start = pf_clock_now();
	if (reader->used)
		return pf_error_usage("a reader makes only one pass");
	reader->used = true;
	for (size_t i = 0; i < reader->files.len && !sink->stopped; i++) {
		struct pf_error *err = read_file(reader, reader->files.items[i], sink, maps);
		pf_stream_destroy(PF_TAKE(reader->stream));
		if (err && reader->files.len > 1)
			return pf_error_prefix(err, "%s", pf_path_base(reader->files.items[i]));
		PF_TRY(err);
	}
	pf_quality_time(&sink->profile->quality, "in all", pf_clock_now() - start,
			sink->profile->quality.read);
	PF_TRY(pf_sink_finish(sink));
	/* A filter may have taken out the very frames that would be missed. */
	if (!sink->opts->filter && !pf_sink_flag(sink, PF_READ_COMPAT))
		pf_advise_on_interpreters(sink->profile, sink->diag);
	if (!pf_sink_flag(sink, PF_READ_ADDRS))
		pf_advise_on_stripped_code(sink->profile, sink->diag);
	return NULL;
}

static struct pf_error *run(struct pf_reader *reader, struct pf_sink *sink, struct pf_output *maps)
{
	return pf_error_prefix(read_files(reader, sink, maps), "%s", reader->name);
}

struct pf_error *pf_reader_read(struct pf_reader *reader, struct pf_profile **ret)
{
	PF_CLEANUP(pf_sink_deinit) struct pf_sink sink = { 0 };
	PF_TRY(pf_sink_init(&sink, &reader->opts, &reader->diag, (struct pf_sink_goal){ 0 }));
	PF_TRY(run(reader, &sink, NULL));
	*ret = PF_TAKE(sink.profile);
	return NULL;
}

struct pf_error *pf_reader_visit(struct pf_reader *reader, pf_visit_fn *visit, void *context)
{
	PF_CLEANUP(pf_sink_deinit) struct pf_sink sink = { 0 };
	PF_TRY(pf_sink_init(&sink, &reader->opts, &reader->diag,
			    (struct pf_sink_goal){ visit, context }));
	return run(reader, &sink, NULL);
}

struct pf_error *pf_reader_write_events(struct pf_reader *reader, struct pf_output *out)
{
	PF_CLEANUP(pf_sink_deinit) struct pf_sink sink = { 0 };
	PF_TRY(pf_sink_init(&sink, &reader->opts, &reader->diag,
			    (struct pf_sink_goal){ .totals_only = true }));
	PF_TRY(run(reader, &sink, NULL));
	if (sink.profile->events.len && !sink.profile->events.items[0].unit)
		sink.profile->events.items[0].total = sink.profile->now.total;
	return pf_events_write(&sink.profile->events, sink.profile->decimals, out);
}

struct pf_error *pf_reader_write_maps(struct pf_reader *reader, struct pf_output *out)
{
	PF_CLEANUP(pf_sink_deinit) struct pf_sink sink = { 0 };
	PF_TRY(pf_sink_init(&sink, &reader->opts, &reader->diag,
			    (struct pf_sink_goal){ .totals_only = true }));
	return run(reader, &sink, out);
}
