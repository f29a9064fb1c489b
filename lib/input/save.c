/* Reading an input into a saved profile. */
#include "input/reader.h"

#include "saved/part.h"
#include "saved/saved.h"

/* They say how to show samples, which is up to whoever reads the saved profile. */
#define VIEW_FLAGS                                                                  \
	(PF_READ_LABELS | PF_READ_NO_INLINE | PF_READ_SRCLINE | PF_READ_CONTEXT |   \
	 PF_READ_SIGNATURES | PF_READ_OFF_CPU | PF_READ_WALL | PF_READ_KEEP_ORDER | \
	 PF_READ_KEEP_SAMPLES)

struct saving {
	struct pf_reader *reader;
	struct pf_saved *saved;
	struct pf_part_writer *writer;
	struct pf_error *failure;
	/* What the read says, as a level and a text that ends in a NUL. Workers may add to it. */
	struct pf_buf messages;
};

static void saving_deinit(struct saving *saving)
{
	struct pf_reader *reader = saving->reader;
	reader->diag.log = reader->opts.log;
	reader->diag.progress = reader->opts.progress;
	reader->diag.context = reader->opts.context;
	pf_part_writer_destroy(saving->writer);
	pf_error_destroy(saving->failure);
	pf_buf_deinit(&saving->messages);
}

static void keep_message(void *context, enum pf_log_level level, const char *message)
{
	struct saving *saving = context;
	const struct pf_reader *reader = saving->reader;
	const char *text = message + strlen(reader->diag.input) + strlen(": ");
	pf_buf_add_char(&saving->messages,
			level == PF_LOG_NOTE ? PF_MESSAGE_NOTE : PF_MESSAGE_WARNING);
	pf_buf_add(&saving->messages, text, strlen(text) + 1);
	if (reader->opts.log)
		reader->opts.log(reader->opts.context, level, message);
}

static void pass_progress(void *context, uint64_t done, uint64_t total)
{
	const struct pf_reader_opts *opts = &((const struct saving *)context)->reader->opts;
	if (opts->progress)
		opts->progress(opts->context, done, total);
}

static bool save_sample(void *context, const struct pf_sample *sample)
{
	struct saving *saving = context;
	if (sample->profile->is_diff)
		saving->failure = pf_error_create("a two-column diff cannot be saved as a profile");
	else
		saving->failure = pf_part_writer_add(saving->writer, sample);
	return !saving->failure;
}

static struct pf_error *write_part(struct saving *saving, struct pf_sink *sink)
{
	const struct pf_reader *reader = saving->reader;
	const struct pf_buf *messages = &saving->messages;
	struct pf_part_opts opts = { reader->parts.data ? 0 :
							  pf_stream_stat(reader->stream)->st_size,
				     pf_sink_flag(sink, PF_READ_ADDRS) };
	pf_part_writer_destroy(PF_TAKE(saving->writer));
	pf_buf_truncate(&saving->messages, 0);
	PF_TRY(pf_part_writer_create(sink->profile, opts, &saving->saved->file, &saving->writer));
	PF_TRY(pf_reader_feed(saving->reader, sink));
	PF_TRY(pf_sink_flush(sink));
	PF_TRY(PF_TAKE(saving->failure));
	if (messages->failed)
		return pf_error_nomem();
	for (size_t at = 0; at < messages->len; at += 1 + strlen(messages->data + at + 1) + 1)
		pf_part_writer_say(saving->writer, messages->data[at], messages->data + at + 1);
	if (sink->diag->damage)
		pf_part_writer_say(saving->writer, PF_MESSAGE_DAMAGE,
				   pf_error_message(sink->diag->damage));
	/* What finishing says and counts, a reader of the part will say and count for itself. */
	PF_TRY(pf_part_writer_finish(saving->writer));
	return pf_sink_finish(sink);
}

static struct pf_error *save_part(void *context, struct pf_sink *sink)
{
	struct saving *saving = context;
	size_t start = saving->saved->file.len;
	struct pf_error *err = write_part(saving, sink);
	if (err)
		pf_buf_truncate(&saving->saved->file, start);
	return err;
}

static struct pf_error *save(struct pf_reader *reader, struct pf_saved *saved)
{
	PF_CLEANUP(saving_deinit) struct saving saving = { reader, saved };
	reader->diag.log = keep_message;
	reader->diag.progress = pass_progress;
	reader->diag.context = &saving;
	return pf_reader_run(reader,
			     (struct pf_sink_goal){ save_sample, &saving, .is_saving = true },
			     save_part, &saving);
}

/* Copies parts as they are, with whatever a later version has put into them, if all are whole. */
static struct pf_error *copy_parts(struct pf_cursor file, struct pf_saved *saved, bool *copied)
{
	while (pf_cursor_left(&file)) {
		PF_CLEANUP(pf_part_deinit) struct pf_part part = { 0 };
		PF_CLEANUP(pf_error_cleanup) struct pf_error *err = pf_part_load(&part, &file);
		if (err || part.damage)
			return NULL;
	}
	pf_buf_add(&saved->file, file.data, file.len);
	*copied = true;
	return saved->file.failed ? pf_error_nomem() : NULL;
}

struct pf_error *pf_reader_save(struct pf_reader *reader, struct pf_saved *saved)
{
	struct pf_reader_opts *opts = &reader->opts;
	bool copied = false;
	if (opts->flags & PF_READ_COMPAT)
		return pf_error_usage("--compat cannot be saved as a profile");
	if (pf_filter_reshapes(opts->filter) || pf_filter_has(opts->filter, PF_RULE_MERGE_THREADS))
		return pf_error_usage("a profile is saved with whole stacks: of the filters only "
				      "--comm, --only-pid and --time apply; give the others when "
				      "you read it");
	if (reader->parts.data && reader->parts.data == (const uint8_t *)saved->file.data)
		return pf_error_usage("a saved profile cannot be added to itself");
	PF_TRY(pf_saved_close_part(saved));
	opts->flags = (opts->flags & ~VIEW_FLAGS) | PF_READ_FULL_DETAIL;
	opts->weight = opts->field_frame = NULL;
	PF_TRY(pf_error_prefix(pf_reader_open(reader), "%s", reader->name));
	if (reader->parts.data && !reader->is_folder && !opts->filter && !opts->event &&
	    !reader->diag.damage && !(opts->flags & PF_READ_STRICT))
		PF_TRY(copy_parts(reader->parts, saved, &copied));
	reader->used |= copied;
	size_t start = saved->file.len;
	struct pf_error *err = copied ? NULL : save(reader, saved);
	if (err)
		pf_buf_truncate(&saved->file, start);
	return err;
}
