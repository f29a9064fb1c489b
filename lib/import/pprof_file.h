/*
 * A pprof profile in memory. A sample has one value for each sample type, and a stack of locations.
 * A location is an address with its lines, one for each function inlined there. These refer to one
 * another by id and to strings by index, and may come in any order, so all are indexed first.
 */
#pragma once

#include "base/buf.h"
#include "base/map.h"
#include "base/span.h"
#include "base/stream.h"
#include "import/protobuf.h"
#include "profile/pprof_schema.h"

#define PF_PPROF_MAX_TYPES 64

/* String indexes. */
struct pf_pprof_type {
	uint64_t name, unit;
};

/* Zero it. */
struct pf_pprof_file {
	struct pf_buf bytes; /* Cut back to the last whole field. */
	PF_ARRAY(struct pf_pprof_type) types;
	PF_ARRAY(uint32_t) strings; /* The offsets of their fields. */
	/* From an id to the offset of its field, plus one. */
	struct pf_map mappings, locations, functions;
	struct pf_pprof_type period_type;
	uint64_t period, default_type;
	uint64_t time, duration; /* Nanoseconds; 0 if not told. */
};

/* Reads all of @stream. A cut or malformed end is reported to @diag, and left out. */
struct pf_error *pf_pprof_file_load(struct pf_pprof_file *file, struct pf_stream *stream,
				    struct pf_diag *diag);
void pf_pprof_file_deinit(struct pf_pprof_file *file);

/* The whole profile, as a message. */
struct pf_cursor pf_pprof_file_fields(const struct pf_pprof_file *file);
/* The message with @id in @table, which is one of the file's. Overrun if there is none. */
struct pf_cursor pf_pprof_file_find(const struct pf_pprof_file *file, const struct pf_map *table,
				    uint64_t id);
/* False, with an empty string, if there is none at @index. */
bool pf_pprof_file_string(const struct pf_pprof_file *file, uint64_t index, struct pf_span *ret);
