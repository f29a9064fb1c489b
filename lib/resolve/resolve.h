/*
 * From perf.data to samples with stacks, on all cores, with the same result for any number of them.
 *
 * The calling thread fills batches of raw samples (see tasks/intake.h). Workers give each batch its
 * stacks. The calling thread then commits the batches in order: only it adds frames and stacks to
 * the profile, so their ids do not depend on timing, and only it runs the stages.
 *
 * A site is one address in one module, with its frames and its unwinding rule. Each is worked out
 * once, and shared by all processes and workers. The catalog holds a frame from when a worker names
 * it until it is committed. A trace is a stack while a worker puts it together, from a call chain
 * that the kernel recorded, or by a walk over a copy of the stack.
 */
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
