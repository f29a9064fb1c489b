/* What all the workers on one recording share. Its members do not change while they run. */
#pragma once

#include "base/pool.h"
#include "perfdata/header.h"
#include "resolve/catalog.h"
#include "resolve/notes.h"
#include "resolve/resolve.h"
#include "symbols/binary.h"

struct pf_resolve_context {
	const struct pf_resolve_opts *where;
	const struct pf_reader_opts *opts;
	const struct pf_header *header;
	struct pf_search search;
	const uint32_t *depth_limit; /* See tasks/depth_limit.h. It changes only while they rest. */
	uint32_t details;	     /* enum pf_detail */
	uint64_t file_time;	     /* When the input was last written; 0 for a live pipe. */
	bool is_live; /* The recording is still being made, so its side files may grow. */
	enum pf_maker maker;
	unsigned int jobs;
	struct pf_pool *pool;
	struct pf_catalog *catalog;
	struct pf_notes *notes;
	struct pf_diag *diag; /* That of the notes. */
};
