/* One pass that writes each sample as it comes, so it takes no more memory than summing them. */
#include "export/script.h"
#include "input/reader.h"

struct writing {
	struct pf_reader *reader;
	struct pf_script_writer blank, *writer;
	struct pf_error *failure;
};

static bool write_sample(void *context, const struct pf_sample *sample)
{
	struct writing *writing = context;
	writing->failure = pf_script_write(writing->writer, sample);
	return !writing->failure && !pf_output_has_failed(writing->writer->out);
}

static struct pf_error *write_part(void *context, struct pf_sink *sink)
{
	struct writing *writing = context;
	PF_CLEANUP(pf_script_writer_deinit) struct pf_script_writer writer = writing->blank;
	writing->writer = &writer;
	struct pf_error *err = pf_reader_feed(writing->reader, sink) ?: pf_sink_flush(sink);
	PF_CLEANUP(pf_error_cleanup) struct pf_error *failure = PF_TAKE(writing->failure);
	writing->writer = NULL;
	if (err || failure)
		return err ?: PF_TAKE(failure);
	if (writer.saw_untimed)
		pf_diag_note(sink->diag,
			     "its samples have no times, so they are written at time 0; "
			     "viewers that weigh samples by time will be misled");
	return pf_sink_finish(sink);
}

struct pf_error *pf_reader_write_script(struct pf_reader *reader, enum pf_annotate annotate,
					struct pf_output *out)
{
	uint32_t *flags = &reader->opts.flags;
	struct writing writing = {
		reader, { out, annotate, *flags & (PF_READ_SRCLINE | PF_READ_CONTEXT) }
	};
	if (*flags & PF_READ_COMPAT)
		return pf_error_usage("--compat cannot be written as perf script text");
	/* Each sample's first line tells all of these. */
	*flags = (*flags & ~PF_READ_LABELS) | PF_READ_FULL_DETAIL;
	return pf_reader_run(reader, (struct pf_sink_goal){ write_sample, &writing }, write_part,
			     &writing);
}
