/*
 * An input as a stream of bytes, with any gzip or zstd around it taken off. Compressed data that
 * is cut or damaged ends the stream early and is reported to the diag as damage. Errors do not
 * name the input: the caller does.
 */
#pragma once

#include "base/diag.h"

#include <sys/stat.h>

struct pf_stream;

/* "-" is standard input. @diag must outlive the stream. */
struct pf_error *pf_stream_create(const char *path, struct pf_diag *diag, struct pf_stream **ret);
void pf_stream_destroy(struct pf_stream *stream);

/* Shows the next @want bytes, fewer only at the end, until the next call. They stay unread. */
struct pf_error *pf_stream_peek(struct pf_stream *stream, size_t want, const uint8_t **bytes,
				size_t *len);
/* Reads @want bytes, fewer only at the end, and reports progress. */
struct pf_error *pf_stream_read(struct pf_stream *stream, void *bytes, size_t want, size_t *got);
/*
 * Gives the whole input as a file for pread, spooling it first if it is piped or compressed. Call
 * it before any read, in place of reading. The descriptor stays the stream's.
 */
struct pf_error *pf_stream_as_file(struct pf_stream *stream, int *fd, uint64_t *size);
/* How many bytes of the file or pipe underneath have been read. */
uint64_t pf_stream_taken(const struct pf_stream *stream);
/* How many bytes of gzip or zstd have been read; UINT64_MAX if the input is not compressed. */
uint64_t pf_stream_packed_size(const struct pf_stream *stream);
/* The status of the file or pipe underneath. */
const struct stat *pf_stream_stat(const struct pf_stream *stream);

PF_DEFINE_CLEANUP(pf_stream)
