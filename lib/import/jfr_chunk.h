/*
 * A JFR file is a row of chunks that each stand alone: a header, and then events, among them the
 * metadata and the pools of constants, such as stacks, to which the others refer.
 */
#pragma once

#include "base/diag.h"
#include "import/jfr_value.h"

/* A zeroed one is empty. */
struct pf_jfr_chunk {
	uint64_t offset, size; /* In the file. The next chunk follows, unless this one is cut. */
	bool cut;
	struct pf_jfr_metadata metadata; /* Empty if it was not readable. */
	struct pf_cursor events;	 /* Over the chunk, at its first event. */

	uint64_t start_ns, start_ticks, ticks_per_second;
	PF_ARRAY(uint8_t) bytes;
};

/* Whether a file that starts with these bytes is JFR. */
bool pf_jfr_has_magic(const uint8_t *bytes, size_t len);

/*
 * Replaces @chunk by the one at @offset in a file of @file_size bytes. Damage goes to @diag, which
 * may be NULL, and leaves as much of the chunk as is readable.
 */
struct pf_error *pf_jfr_chunk_load(struct pf_jfr_chunk *chunk, int fd, uint64_t offset,
				   uint64_t file_size, struct pf_diag *diag);
/* Finds its constants, which takes most of the time. Until then every constant is none. */
struct pf_error *pf_jfr_chunk_index(struct pf_jfr_chunk *chunk, struct pf_diag *diag);
void pf_jfr_chunk_deinit(struct pf_jfr_chunk *chunk);

/*
 * Takes an event off @events, which starts as the chunk's, and sets *@body to its fields. Returns
 * false at the end.
 */
bool pf_jfr_next_event(struct pf_cursor *events, uint64_t *type_id, struct pf_cursor *body);
/* A duration in nanoseconds. */
uint64_t pf_jfr_chunk_duration(const struct pf_jfr_chunk *chunk, uint64_t ticks);
/* A time in nanoseconds since the epoch. */
int64_t pf_jfr_chunk_time(const struct pf_jfr_chunk *chunk, uint64_t ticks);
