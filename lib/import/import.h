/*
 * The inputs other than perf.data: profiles whose frames another tool has named already. Each has
 * a function that recognises it by a preview, the start of an input that is not read yet, and one
 * that reads a whole stream. input/formats.c lists them.
 *
 * Text is cut into lines by base/lines.h. A survey counts how many of the first fit each grammar.
 * It is taken once, and serves both to tell the format and to read it.
 */
#pragma once

#include "import/preview.h"
#include "stages/sink.h"

bool pf_script_detect(struct pf_preview *preview);
struct pf_error *pf_script_read(struct pf_stream *stream, const struct pf_survey *survey,
				struct pf_sink *sink);

bool pf_folded_detect(struct pf_preview *preview);
/* One column or two, as the options' format says, or else as every line does. */
struct pf_error *pf_folded_read(struct pf_stream *stream, const struct pf_survey *survey,
				struct pf_sink *sink);

/* The stacks of bpftrace, BCC and DTrace, which have a line for each frame. */
bool pf_stacks_detect(struct pf_preview *preview);
struct pf_error *pf_stacks_read(struct pf_stream *stream, const struct pf_survey *survey,
				struct pf_sink *sink);

bool pf_pprof_detect(struct pf_preview *preview);
struct pf_error *pf_pprof_read(struct pf_stream *stream, struct pf_sink *sink);

bool pf_jfr_detect(struct pf_preview *preview);
struct pf_error *pf_jfr_read(struct pf_stream *stream, struct pf_sink *sink);
