/* --compat: perf script text read as stackcollapse-perf.pl reads it. */
#pragma once

#include "base/stream.h"
#include "stages/sink.h"

struct pf_error *pf_compat_read(struct pf_stream *stream, struct pf_sink *sink);
