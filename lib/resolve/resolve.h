/* From perf.data to samples: follows processes and their mappings, and names every address. */
#pragma once

#include "base/stream.h"
#include "stages/sink.h"

struct pf_binary_cache;

struct pf_resolve_opts {
	const char *path;   /* Of the file; NULL for standard input. */
	const char *folder; /* That holds it and its side files; NULL for standard input. */
	struct pf_binary_cache *binaries;
	struct pf_output *maps; /* If set, gets the listing of --print-maps. */
};

struct pf_error *pf_resolve_read(struct pf_stream *stream, struct pf_sink *sink,
				 const struct pf_resolve_opts *opts);
