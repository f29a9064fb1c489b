/* The inputs other than perf.data. Each reads a whole stream into a sink. */
#pragma once

#include "base/stream.h"
#include "profile/sink.h"

/*
 * Tells from the start of @stream, which stays unread, whether it is PF_FORMAT_JFR, _SCRIPT or
 * _FOLDED. Anything else is an error that says what the input looks like.
 */
struct pf_error *pf_import_detect(struct pf_stream *stream, enum pf_format *ret);

struct pf_error *pf_script_read(struct pf_stream *stream, struct pf_sink *sink);
/* One column or two, as the options' format says, or else as every line does. */
struct pf_error *pf_folded_read(struct pf_stream *stream, struct pf_sink *sink);
struct pf_error *pf_jfr_read(struct pf_stream *stream, struct pf_sink *sink);
