/* Chunks: some rows of one table, by columns, compressed and with a checksum. */
#pragma once

#include "base/array.h"
#include "base/buf.h"
#include "base/cursor.h"
#include "base/error.h"
#include "saved/format.h"

/* Rows in memory. A zeroed one is empty. */
struct pf_rows {
	size_t count;
	PF_ARRAY(uint64_t) columns[PF_MAX_COLUMNS];
	struct pf_buf bytes; /* Of the strings. */
};

/* A chunk in a file, whose checksum has proved right. */
struct pf_flame_chunk {
	uint32_t table, rows;
	uint32_t size; /* Of its columns, unpacked. */
	struct pf_cursor packed;
	uint64_t offset;
};

/* What packing and unpacking keep from one chunk to the next. A zeroed one is ready. */
struct pf_packer {
	struct ZSTD_CCtx_s *compressor;
	struct ZSTD_DCtx_s *decompressor;
	struct pf_buf plain, column;
};

void pf_rows_deinit(struct pf_rows *rows);
/* Appends a row of @table, which has a value for each of its columns. False without memory. */
bool pf_rows_add(struct pf_rows *rows, enum pf_flame_table table, const uint64_t *values);
/* Appends the numbers of @more, but not its bytes. False without memory. */
bool pf_rows_append(struct pf_rows *rows, enum pf_flame_table table, const struct pf_rows *more);

void pf_packer_deinit(struct pf_packer *packer);
/* Appends @rows to @file as one chunk, at the zstd @level, and empties them. */
struct pf_error *pf_flame_chunk_write(struct pf_packer *packer, enum pf_flame_table table,
				      struct pf_rows *rows, int level, struct pf_buf *file);
/* Takes the next chunk off @file. After an error @file has not moved. */
struct pf_error *pf_flame_chunk_next(struct pf_cursor *file, struct pf_flame_chunk *ret);
/* Replaces @rows by those of @chunk, whose table must be known. Absent columns are zero. */
struct pf_error *pf_flame_chunk_unpack(struct pf_packer *packer, const struct pf_flame_chunk *chunk,
				       struct pf_rows *rows);
