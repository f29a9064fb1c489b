/* The public reader: tells what an input is, and hands it to the module that reads it. */
#include "input/reader.h"

#include "base/file.h"
#include "base/opts.h"
#include "base/text.h"
#include "folder/folder.h"
#include "import/options.h"
#include "input/advice.h"
#include "input/fallback.h"
#include "input/formats.h"
#include "saved/replay.h"
#include "saved/saved.h"
#include "symbols/binary.h"

#include <errno.h>

#define READ_SIZE ((size_t)1 << 20)
#define KNOWN_FLAGS (2 * PF_READ_CONTAINER - 1)

static struct pf_error *check_opts(const struct pf_reader_opts *opts)
{
	if ((opts->flags & ~KNOWN_FLAGS) || !pf_format_name(opts->format) ||
	    opts->unwind > PF_UNWIND_VMX)
		return pf_error_usage("the options need a libperfflame newer than %s",
				      pf_version());
	if ((opts->flags & PF_READ_OFF_CPU) && (opts->flags & PF_READ_WALL))
		return pf_error_usage("--off-cpu and --wall exclude each other");
	if ((opts->flags & PF_READ_STITCH) && (opts->flags & PF_READ_NO_STITCH))
		return pf_error_usage("--stitch and --no-stitch exclude each other");
	const char *places[] = { opts->symfs, opts->map_dir, opts->kallsyms, opts->vmlinux };
	for (size_t i = 0; i < PF_ARRAY_SIZE(places); i++)
		if (places[i] && access(places[i], R_OK) != 0)
			return pf_error_system(errno, "%s", places[i]);
	for (const char *const *dir = opts->debug_dirs; dir && *dir; dir++)
		if (access(*dir, X_OK) != 0)
			return pf_error_system(errno, "%s", *dir);
	return NULL;
}

static struct pf_error *open_first_file(struct pf_reader *reader)
{
	const char *file = reader->files.items[0];
	struct pf_error *err = pf_stream_create(file, &reader->diag, &reader->stream);
	return reader->is_folder ? pf_error_prefix(err, "%s", pf_path_base(file)) : err;
}

static struct pf_error *open_input(struct pf_reader *reader, const char *path)
{
	struct stat st;
	bool standard = strcmp(path, "-") == 0;
	reader->is_folder = !standard && stat(path, &st) == 0 && S_ISDIR(st.st_mode);
	if (reader->is_folder)
		PF_TRY(pf_folder_list(path, &reader->files));
	else
		pf_strings_add(&reader->files, "%s", path);
	if (reader->files.failed)
		return pf_error_nomem();
	if (!standard && !(reader->folder = pf_folder_of(reader->files.items[0])))
		return pf_error_nomem();
	/* Which of the two is read depends on what the pass will want. */
	if (reader->is_folder && pf_folder_holds(reader->folder, PF_FOLDER_SAVED))
		return NULL;
	return open_first_file(reader);
}

static struct pf_error *init_reader(struct pf_reader *reader, const char *name,
				    const struct pf_reader_opts *opts)
{
	reader->name = pf_printable(name);
	pf_diag_init(&reader->diag, reader->name, NULL, NULL);
	if (!reader->name)
		return pf_error_nomem();
	PF_TRY(pf_opts_copy(&reader->opts, sizeof(reader->opts), opts));
	PF_TRY(check_opts(&reader->opts));
	reader->diag.log = reader->opts.log;
	reader->diag.progress = reader->opts.progress;
	reader->diag.context = reader->opts.context;
	return NULL;
}

struct pf_error *pf_reader_create_shared(const char *path, const struct pf_reader_opts *opts,
					 struct pf_binary_cache *cache, struct pf_reader **ret)
{
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return pf_error_nomem();
	PF_TRY(init_reader(reader, strcmp(path, "-") == 0 ? "standard input" : path, opts));
	if (!cache)
		PF_TRY(pf_binary_cache_create(&reader->own_binaries));
	reader->binaries = cache ? cache : reader->own_binaries;
	PF_TRY(pf_error_prefix(open_input(reader, path), "%s", reader->name));
	*ret = PF_TAKE(reader);
	return NULL;
}

struct pf_error *pf_reader_create_saved(struct pf_saved *saved, const char *name,
					const struct pf_reader_opts *opts, struct pf_reader **ret)
{
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return pf_error_nomem();
	PF_TRY(init_reader(reader, name ?: "the saved profile", opts));
	PF_TRY(pf_saved_finish(saved));
	reader->format = PF_FORMAT_PROFILE;
	reader->parts =
		(struct pf_cursor){ (const uint8_t *)pf_buf_text(&saved->file), saved->file.len };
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
	pf_buf_deinit(&reader->saved_file);
	free(reader->part_name);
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
	reader->preview = (struct pf_preview){ reader->stream };
	struct pf_error *err = *ret ? NULL : pf_format_detect(&reader->preview, ret);
	if (reader->opts.format || !(reader->opts.flags & PF_READ_COMPAT) || *ret == PF_FORMAT_PERF)
		return err;
	/* stackcollapse-perf.pl takes any text for perf script's. */
	if (err && pf_error_is_nomem(err))
		return err;
	pf_error_destroy(err);
	*ret = PF_FORMAT_SCRIPT;
	return NULL;
}

static struct pf_error *load_saved_file(struct pf_reader *reader)
{
	struct pf_buf *file = &reader->saved_file;
	for (size_t got = READ_SIZE; got == READ_SIZE; file->len += got) {
		if (!pf_buf_reserve(file, READ_SIZE))
			return pf_error_nomem();
		PF_TRY(pf_stream_read(reader->stream, file->data + file->len, READ_SIZE, &got));
	}
	reader->parts = (struct pf_cursor){ (const uint8_t *)file->data, file->len };
	return NULL;
}

struct pf_error *pf_reader_open(struct pf_reader *reader)
{
	if (reader->used)
		return pf_error_usage("a reader makes only one pass");
	if (!reader->format && !reader->stream)
		PF_TRY(pf_fallback_choose(reader) ?: open_first_file(reader));
	if (!reader->format)
		PF_TRY(detect_format(reader, &reader->format));
	return reader->format == PF_FORMAT_PROFILE && !reader->parts.data ?
		       load_saved_file(reader) :
		       NULL;
}

static struct pf_error *check_format(const struct pf_reader *reader)
{
	if (reader->maps && reader->format != PF_FORMAT_PERF)
		return pf_error_create("--print-maps: only perf.data has mappings");
	if ((reader->opts.flags & PF_READ_COMPAT) && reader->format != PF_FORMAT_SCRIPT)
		return pf_error_create("--compat applies only to the text of perf script");
	return NULL;
}

static struct pf_error *feed_file(struct pf_reader *reader, const char *path, struct pf_sink *sink)
{
	struct pf_resolve_opts where = { reader->folder ? path : NULL, reader->folder,
					 reader->binaries, reader->maps };
	if (!reader->stream) {
		PF_TRY(pf_stream_create(path, &reader->diag, &reader->stream));
		PF_TRY(detect_format(reader, &reader->format));
		PF_TRY(check_format(reader));
	}
	sink->profile->format =
		pf_intern_add_string(&sink->profile->strings, pf_format_name(reader->format));
	return pf_format_read(pf_format_find(reader->format), &reader->preview, sink, &where);
}

static struct pf_error *feed_files(struct pf_reader *reader, struct pf_sink *sink)
{
	for (size_t i = 0; i < reader->files.len && !sink->stopped; i++) {
		struct pf_error *err = feed_file(reader, reader->files.items[i], sink);
		pf_stream_destroy(PF_TAKE(reader->stream));
		if (err && reader->files.len > 1)
			return pf_error_prefix(err, "%s", pf_path_base(reader->files.items[i]));
		PF_TRY(err);
	}
	return NULL;
}

static struct pf_error *name_part(struct pf_reader *reader, const struct pf_part *part)
{
	struct pf_buf name = { 0 };
	uint64_t host = pf_part_origin(part, PF_COL_ORIGIN_HOST);
	pf_buf_printf(&name, "%s: part %zu%s", reader->name, reader->part, host ? ", from " : "");
	pf_text_add_printable(&name, pf_part_string(part, host).text);
	free(reader->part_name);
	reader->part_name = pf_buf_take(&name);
	reader->diag.input = reader->part_name ?: reader->name;
	return reader->part_name ? NULL : pf_error_nomem();
}

/* No binary is looked for then, as it is for the saved profile in a folder. */
static bool is_bare_saved_file(const struct pf_reader *reader)
{
	return reader->saved_file.data && !reader->is_folder;
}

static struct pf_error *feed_part(struct pf_reader *reader, struct pf_sink *sink)
{
	PF_CLEANUP(pf_part_deinit) struct pf_part part = { 0 };
	PF_CLEANUP(pf_part_binaries_deinit)
	struct pf_part_binaries binaries = pf_fallback_binaries(reader);
	bool is_file = reader->saved_file.data;
	if (!pf_cursor_left(&reader->parts))
		return pf_error_empty("it is empty");
	if (is_bare_saved_file(reader) && !reader->part) {
		pf_import_note_unresolved(sink, "a saved profile");
		pf_import_note_unused(sink, PF_READ_STITCH, "a saved profile");
	}
	struct pf_error *err = pf_part_load(&part, &reader->parts);
	if (err)
		reader->parts.pos = reader->parts.len;
	PF_TRY(err);
	if (reader->part++ || pf_cursor_left(&reader->parts))
		PF_TRY(name_part(reader, &part));
	part.binaries = reader->is_folder ? &binaries : NULL;
	PF_TRY(pf_part_replay(&part, is_file ? "when it was saved: " : "", sink));
	return binaries.failed ? pf_error_nomem() : NULL;
}

struct pf_error *pf_reader_feed(struct pf_reader *reader, struct pf_sink *sink)
{
	uint64_t start = pf_clock_now();
	PF_TRY(reader->parts.data ? feed_part(reader, sink) : feed_files(reader, sink));
	pf_quality_time(&sink->profile->quality, "in all", pf_clock_now() - start,
			sink->profile->quality.read);
	return NULL;
}

/* Whether one of several parts, which has failed with @err, just has nothing to give. */
static bool may_leave_out(const struct pf_sink *sink, const struct pf_error *err)
{
	if (sink->profile->quality.counted || pf_error_is_usage(err) || pf_error_is_nomem(err))
		return false;
	return pf_error_is_empty(err) || !pf_sink_flag(sink, PF_READ_STRICT);
}

struct pf_error *pf_reader_run(struct pf_reader *reader, struct pf_sink_goal goal, pf_pass_fn *pass,
			       void *context)
{
	PF_CLEANUP(pf_error_cleanup) struct pf_error *failure = NULL;
	bool succeeded = false, stopped = false;
	PF_TRY(pf_error_prefix(pf_reader_open(reader) ?: check_format(reader), "%s", reader->name));
	reader->used = true;
	do {
		PF_CLEANUP(pf_sink_deinit) struct pf_sink sink = { 0 };
		PF_TRY(pf_sink_init(&sink, &reader->opts, &reader->diag, goal));
		struct pf_error *err = pass(context, &sink);
		if (err && !(reader->part_name && may_leave_out(&sink, err)))
			return pf_error_prefix(err, "%s", reader->diag.input);
		/* A filter may well be meant for other hosts. */
		if (err && !sink.profile->quality.read)
			pf_diag_warn(&reader->diag, "left out: %s", pf_error_message(err));
		succeeded |= !err;
		stopped = !err && sink.stopped;
		pf_error_destroy(failure);
		failure = err;
		pf_error_destroy(PF_TAKE(reader->diag.damage));
		reader->diag.damage_count = 0;
	} while (pf_cursor_left(&reader->parts) && !stopped);
	return succeeded ? NULL : pf_error_prefix(PF_TAKE(failure), "%s", reader->diag.input);
}

struct pf_error *pf_reader_read_part(void *reader, struct pf_sink *sink)
{
	PF_TRY(pf_reader_feed(reader, sink));
	PF_TRY(pf_sink_finish(sink));
	/* A filter may have taken out the very frames that would be missed. */
	if (!sink->opts->filter && !pf_sink_flag(sink, PF_READ_COMPAT))
		pf_advise_on_interpreters(sink->profile, sink->diag);
	if (!pf_sink_flag(sink, PF_READ_ADDRS))
		pf_advise_on_stripped_code(sink->profile, sink->diag);
	if (is_bare_saved_file(reader))
		pf_advise_on_saved_flaws(sink->profile, sink->diag);
	return NULL;
}

struct summing {
	struct pf_reader *reader;
	struct pf_profile *sum;
};

static struct pf_error *sum_part(void *context, struct pf_sink *sink)
{
	struct summing *summing = context;
	PF_TRY(pf_reader_read_part(summing->reader, sink));
	if (!summing->sum) {
		summing->sum = PF_TAKE(sink->profile);
		return NULL;
	}
	const char *ours = pf_profile_unit(summing->sum), *theirs = pf_profile_unit(sink->profile);
	if (ours && theirs && strcmp(ours, theirs) != 0)
		return pf_error_create("it counts %s, and the parts before it %s; choose with "
				       "--event, or count all with --weight samples",
				       theirs, ours);
	return pf_profile_merge(summing->sum, sink->profile);
}

struct pf_error *pf_reader_read(struct pf_reader *reader, struct pf_profile **ret)
{
	struct summing summing = { reader };
	struct pf_error *err =
		pf_reader_run(reader, (struct pf_sink_goal){ 0 }, sum_part, &summing);
	if (err)
		pf_profile_destroy(summing.sum);
	else
		*ret = summing.sum;
	return err;
}

struct pf_error *pf_reader_visit(struct pf_reader *reader, pf_visit_fn *visit, void *context)
{
	return pf_reader_run(reader, (struct pf_sink_goal){ visit, context }, pf_reader_read_part,
			     reader);
}

struct listing {
	struct pf_reader *reader;
	struct pf_output *out;
};

static struct pf_error *list_part(void *context, struct pf_sink *sink)
{
	const struct listing *listing = context;
	struct pf_profile *profile = sink->profile;
	PF_TRY(pf_reader_read_part(listing->reader, sink));
	if (profile->events.len == 1 && !profile->events.items[0].unit)
		profile->events.items[0].total = profile->now.total;
	if (listing->reader->part_name)
		pf_output_printf(listing->out, "# %s\n", listing->reader->part_name);
	return pf_events_write(&profile->events, profile->decimals, listing->out);
}

struct pf_error *pf_reader_write_events(struct pf_reader *reader, struct pf_output *out)
{
	return pf_reader_run(reader, (struct pf_sink_goal){ .totals_only = true }, list_part,
			     &(struct listing){ reader, out });
}

struct pf_error *pf_reader_write_maps(struct pf_reader *reader, struct pf_output *out)
{
	reader->maps = out;
	return pf_reader_run(reader, (struct pf_sink_goal){ .totals_only = true },
			     pf_reader_read_part, reader);
}
