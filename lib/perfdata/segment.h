/*
 * One run of records: a pipe, a file's data section, or one file of a --threads folder. It cuts the
 * bytes into records, decompresses, and queues the records that the kernel made.
 */
#pragma once

#include "base/decoder.h"
#include "base/stream.h"
#include "perfdata/header.h"
#include "perfdata/queue.h"

/* The bytes from start to end of a block are read but not yet cut into records. */
struct pf_window {
	struct pf_block *block;
	size_t start, end;
	uint64_t skip; /* Bytes that follow the last record and belong to it. */
	bool keep;     /* They are tracing data. */
};

/* Is called before a pipe changes the header, which other threads may be reading. */
struct pf_header_hook {
	struct pf_error *(*call)(void *context); /* May be NULL. */
	void *context;
};

struct pf_segment {
	/* Set by the owner. */
	struct pf_header *header; /* Changed only if it is a pipe's. */
	struct pf_queue *queue;
	struct pf_diag *diag;
	char *name;		  /* Within a folder; owned. NULL for the main file. */
	struct pf_stream *stream; /* If NULL, fd is read. */
	int fd;
	uint8_t *map; /* If not NULL, the first map_size bytes of fd, which are then not read. */
	size_t map_size;
	const struct pf_header_hook *hook;
	uint64_t offset,
		end; /* What is left to read. An end of UINT64_MAX is wherever the bytes stop. */
	uint64_t packed_size; /* See pf_stream_packed_size(). */

	bool ended, has_samples;
	uint64_t records, bytes; /* Those cut, and those decompressed, so far. */
	uint64_t time;		 /* Of the last record that had one. */
	struct pf_window plain, unpacked;
	struct pf_decoder *decoder;
	struct pf_cursor packed; /* What is left of the compressed record being decoded. */
	bool decoding;
};

/* Reads on, a block at most. Sets *@round if it stopped at the end of a round. */
struct pf_error *pf_segment_advance(struct pf_segment *segment, bool *round);
void pf_segment_deinit(struct pf_segment *segment);
/* Reports damage in the record at @position of @block. */
PF_PRINTF(4, 5)
void pf_segment_damage(struct pf_diag *diag, const struct pf_block *block, size_t position,
		       const char *fmt, ...);
