/* Reading the stacks of bpftrace, BCC and DTrace: what is the same for all three. */
#include "import/import.h"

#include "import/options.h"
#include "import/stacks_reader.h"

#include <inttypes.h>

#define INPUT "a tracer's stacks"
#define MAX_LOSS_WARNINGS 3

static void reader_deinit(struct pf_stacks_reader *reader)
{
	pf_lines_deinit(&reader->lines);
	pf_stacks_entry_deinit(&reader->entry);
	pf_map_deinit(&reader->events);
	pf_buf_deinit(&reader->held.text);
	free(reader->leaks.items);
}

bool pf_stacks_detect(struct pf_preview *preview)
{
	const struct pf_survey *survey = pf_preview_survey(preview);
	bool is_doubtful = survey->headers || survey->chains || survey->layout.padded;
	return 2 * survey->chains <= survey->lines &&
	       pf_stacks_signs_judge(&survey->stacks, is_doubtful);
}

/* The tracer's own word that it lost something, if its standard error was kept. */
static bool tells_of_loss(struct pf_span line)
{
	return (pf_span_starts(line, "Lost ") && pf_span_ends(line, " events")) ||
	       (pf_span_starts(line, "WARNING: ") &&
		(pf_span_find(line, "could not be displayed") || pf_span_find(line, " full"))) ||
	       pf_span_starts(line, "WARN: Skipped an event") ||
	       (pf_span_starts(line, "dtrace: ") &&
		(pf_span_find(line, " drop") || pf_span_find(line, " error on enabled probe") ||
		 pf_span_find(line, " overflow")));
}

static void pass_on_loss(const struct pf_stacks_reader *reader, struct pf_span line)
{
	pf_diag_warn(reader->sink->diag, "line %" PRIu64 ": the tracer lost data: %.*s",
		     reader->lines.number, (int)pf_min(line.len, 200), line.text);
}

static struct pf_error *take_line(struct pf_stacks_reader *reader, struct pf_span line)
{
	switch (reader->entry.tracer) {
	case PF_TRACER_BPFTRACE:
		return pf_bpftrace_take_line(reader, line);
	case PF_TRACER_DTRACE:
		return pf_dtrace_take_line(reader, line);
	default:
		return pf_bcc_take_line(reader, line);
	}
}

static struct pf_error *read_lines(struct pf_stacks_reader *reader)
{
	for (unsigned int losses = 0; !reader->sink->stopped;) {
		struct pf_span line;
		PF_TRY(pf_lines_next(&reader->lines, &line));
		if (!line.text)
			break;
		/* The terminal echoes the key that ended the tracer. */
		line = pf_span_trim_end(pf_span_skip(line, pf_span_starts(line, "^C") ? 2 : 0));
		if (pf_span_is(line, "#") || pf_span_starts(line, "# "))
			continue;
		if (!tells_of_loss(line))
			PF_TRY(take_line(reader, line));
		else if (losses++ < MAX_LOSS_WARNINGS)
			pass_on_loss(reader, line);
	}
	PF_TRY(take_line(reader, pf_span_of("")));
	PF_TRY(pf_bcc_finish(reader));
	PF_TRY(pf_dtrace_finish(reader));
	if (!reader->sink->stopped)
		pf_stacks_abandon(reader, pf_span_of(""));
	return NULL;
}

struct pf_error *pf_stacks_read(struct pf_stream *stream, const struct pf_survey *survey,
				struct pf_sink *sink)
{
	PF_CLEANUP(reader_deinit)
	struct pf_stacks_reader reader = { .sink = sink, .after_blank = true };
	PF_TRY(pf_import_refuse_waits(sink, PF_READ_OFF_CPU | PF_READ_WALL, INPUT));
	PF_TRY(pf_import_refuse_fields(sink, INPUT));
	reader.signs = survey->stacks;
	pf_stacks_entry_init(&reader.entry, sink, pf_stacks_signs_judge(&survey->stacks, false));
	PF_TRY(pf_lines_init(&reader.lines, stream));
	PF_TRY(read_lines(&reader));
	pf_lines_report(&reader.lines, sink->diag);
	if (reader.histograms && !reader.events.len)
		return pf_error_create("line %" PRIu64
				       ": the stacks have histograms; trace with count() or sum()",
				       reader.first_histogram);
	if (reader.histograms)
		pf_diag_warn(sink->diag,
			     "line %" PRIu64 ": stacks that have histograms are left out (%" PRIu64
			     " in all); trace with count() or sum()",
			     reader.first_histogram, reader.histograms);
	uint32_t unused = PF_READ_CPU | (reader.entry.saw_pid ? 0 : PF_READ_PID | PF_READ_TID) |
			  (reader.entry.names.saw_position ? 0 : PF_READ_SRCLINE | PF_READ_CONTEXT);
	pf_import_note_unused(sink, unused, "these stacks");
	return NULL;
}
