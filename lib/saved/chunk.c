/* Packing rows into a chunk, and back. Each column gets zstd blocks, and so codes, of its own. */
#include "saved/chunk.h"

#include <endian.h>
#include <zlib.h>
#include <zstd.h>

enum { TABLE, ROWS, SIZE, PACKED_SIZE, CHECKSUM, HEADER_WORDS };
#define MAX_CODE_SIZE 10
#define HEADER_SIZE (HEADER_WORDS * sizeof(uint32_t))

/* How we code each table's columns. A reader goes by what the file says. */
static const struct layout {
	unsigned int columns;
	uint8_t codings[PF_MAX_COLUMNS];
} layouts[PF_FLAME_TABLES] = {
	[PF_FLAME_STRINGS] = { PF_COL_STRING_LENGTH + 1 },
	[PF_FLAME_ORIGIN] = { PF_COL_ORIGIN_SIZE + 1 },
	[PF_FLAME_EVENTS] = { PF_COL_EVENT_DERIVED + 1 },
	[PF_FLAME_FUNCTIONS] = { PF_COL_FUNCTION_BY_SYMBOLS + 1,
				 { [PF_COL_FUNCTION_NAME] = PF_CODING_REFERENCE,
				   [PF_COL_FUNCTION_SIGNATURE] = PF_CODING_REFERENCE } },
	[PF_FLAME_LINES] = { PF_COL_LINE_NUMBER + 1,
			     { [PF_COL_LINE_FUNCTION] = PF_CODING_REFERENCE } },
	[PF_FLAME_LOCATIONS] = { PF_COL_LOCATION_OFFSET + 1 },
	[PF_FLAME_STACKS] = { PF_COL_STACK_LOCATION + 1,
			      { PF_CODING_REFERENCE, PF_CODING_REFERENCE } },
	[PF_FLAME_THREADS] = { PF_COL_THREAD_CONTAINER + 1,
			       { [PF_COL_THREAD_PID] = PF_CODING_DELTA,
				 [PF_COL_THREAD_TID] = PF_CODING_DELTA } },
	[PF_FLAME_CAUSES] = { PF_COL_CAUSE_REMEDY + 1 },
	[PF_FLAME_VIEWS] = { PF_COL_VIEW_REFUSAL + 1 },
	[PF_FLAME_VALUES] = { PF_COL_VALUE_NUMBER + 1 },
	[PF_FLAME_SAMPLES] = { PF_COL_SAMPLE_VALUES + 1,
			       { [PF_COL_SAMPLE_STACK] = PF_CODING_REFERENCE,
				 [PF_COL_SAMPLE_TIME] = PF_CODING_DELTA } },
	[PF_FLAME_LOSSES] = { PF_COL_LOSS_SAMPLES + 1 },
	[PF_FLAME_MESSAGES] = { PF_COL_MESSAGE_TEXT + 1 },
	[PF_FLAME_END] = { PF_COL_END_SAMPLES + 1 },
};

void pf_rows_deinit(struct pf_rows *rows)
{
	for (size_t i = 0; i < PF_MAX_COLUMNS; i++)
		free(rows->columns[i].items);
	pf_buf_deinit(&rows->bytes);
}

bool pf_rows_add(struct pf_rows *rows, enum pf_flame_table table, const uint64_t *values)
{
	size_t row = rows->count, columns = layouts[table].columns;
	for (size_t i = 0; i < columns; i++) {
		if (!pf_array_reserve(&rows->columns[i], row + 1))
			return false;
		rows->columns[i].items[row] = values[i];
	}
	rows->count++;
	return true;
}

bool pf_rows_append(struct pf_rows *rows, enum pf_flame_table table, const struct pf_rows *more)
{
	for (size_t i = 0; more->count && i < layouts[table].columns; i++) {
		if (!pf_array_reserve(&rows->columns[i], rows->count + more->count))
			return false;
		memcpy(rows->columns[i].items + rows->count, more->columns[i].items,
		       more->count * sizeof(uint64_t));
	}
	rows->count += more->count;
	return true;
}

void pf_packer_deinit(struct pf_packer *packer)
{
	ZSTD_freeCCtx(packer->compressor);
	ZSTD_freeDCtx(packer->decompressor);
	pf_buf_deinit(&packer->plain);
	pf_buf_deinit(&packer->column);
}

/* *@last is the value before, or for references the highest so far. */
static uint64_t encode(enum pf_coding coding, uint64_t value, uint64_t *last)
{
	uint64_t step = value - *last;
	if (coding == PF_CODING_PLAIN)
		return value;
	if (coding == PF_CODING_REFERENCE && value <= *last)
		return 2 * value;
	*last = value;
	return coding == PF_CODING_REFERENCE ? 2 * step - 1 : (step << 1) ^ -(step >> 63);
}

static uint64_t decode(enum pf_coding coding, uint64_t code, uint64_t *last)
{
	if (coding == PF_CODING_PLAIN)
		return code;
	if (coding == PF_CODING_DELTA)
		return *last += (code >> 1) ^ -(code & 1);
	return code & 1 ? *last += code / 2 + 1 : code / 2;
}

/* False if they are all zero, so that the column can be left out. */
static bool encode_column(const uint64_t *values, size_t count, enum pf_coding coding,
			  struct pf_buf *column)
{
	uint64_t last = 0, any = 0;
	pf_buf_truncate(column, 0);
	for (size_t i = 0; i < count; i++)
		any |= values[i];
	if (!any || !pf_buf_reserve(column, count * MAX_CODE_SIZE))
		return any;
	uint8_t *at = (uint8_t *)column->data;
	for (size_t i = 0; i < count; i++) {
		uint64_t code = encode(coding, values[i], &last);
		for (; code > 0x7f; code >>= 7)
			*at++ = code | 0x80;
		*at++ = code;
	}
	column->len = at - (uint8_t *)column->data;
	return true;
}

static bool pack_bytes(ZSTD_CCtx *compressor, const struct pf_buf *bytes, ZSTD_EndDirective end,
		       struct pf_buf *file)
{
	ZSTD_inBuffer in = { bytes->data, bytes->len };
	size_t left;
	do {
		if (bytes->failed || !pf_buf_reserve(file, ZSTD_CStreamOutSize()))
			return false;
		ZSTD_outBuffer out = { file->data + file->len, ZSTD_CStreamOutSize() };
		left = ZSTD_compressStream2(compressor, &out, &in, end);
		file->len += out.pos;
	} while (!ZSTD_isError(left) && (in.pos < in.size || (left && end != ZSTD_e_continue)));
	return !ZSTD_isError(left);
}

static bool pack_column(struct pf_packer *packer, size_t id, enum pf_coding coding,
			const struct pf_buf *column, struct pf_buf *file, size_t *size)
{
	struct pf_buf *head = &packer->plain;
	pf_buf_truncate(head, 0);
	pf_buf_add_varint(head, id);
	pf_buf_add_varint(head, coding);
	pf_buf_add_varint(head, column->len);
	*size += head->len + column->len;
	return pack_bytes(packer->compressor, head, ZSTD_e_continue, file) &&
	       pack_bytes(packer->compressor, column, ZSTD_e_flush, file);
}

static bool pack_columns(struct pf_packer *packer, enum pf_flame_table table,
			 const struct pf_rows *rows, struct pf_buf *file, size_t *size)
{
	const struct layout *layout = &layouts[table];
	for (size_t i = 0; i < layout->columns; i++)
		if (encode_column(rows->columns[i].items, rows->count, layout->codings[i],
				  &packer->column) &&
		    !pack_column(packer, i, layout->codings[i], &packer->column, file, size))
			return false;
	if (table == PF_FLAME_STRINGS &&
	    !pack_column(packer, PF_COL_STRING_BYTES, PF_CODING_BYTES, &rows->bytes, file, size))
		return false;
	return pack_bytes(packer->compressor, &(struct pf_buf){ 0 }, ZSTD_e_end, file);
}

/* The least that a chunk may take in the file. */
static size_t least_size(size_t rows, size_t size)
{
	return pf_max((rows + PF_CHUNK_ROWS_PER_BYTE - 1) / PF_CHUNK_ROWS_PER_BYTE,
		      (size + PF_CHUNK_MAX_GROWTH - 1) / PF_CHUNK_MAX_GROWTH);
}

static uint32_t checksum(const uint8_t *header, size_t packed_size)
{
	return crc32_z(crc32_z(0, header, CHECKSUM * sizeof(uint32_t)), header + HEADER_SIZE,
		       packed_size);
}

struct pf_error *pf_flame_chunk_write(struct pf_packer *packer, enum pf_flame_table table,
				      struct pf_rows *rows, int level, struct pf_buf *file)
{
	uint32_t header[HEADER_WORDS] = { 0 };
	size_t start = file->len, size = 0;
	if (!packer->compressor && !(packer->compressor = ZSTD_createCCtx()))
		return pf_error_nomem();
	ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_compressionLevel, level);
	/* zstd sizes its tables by the window, and a chunk is seldom larger than this one. */
	ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_windowLog, 20);
	pf_buf_add(file, header, sizeof(header));
	if (!pack_columns(packer, table, rows, file, &size))
		return pf_error_nomem();
	if (size > PF_CHUNK_MAX_BYTES)
		return pf_error_create("a name is longer than the limit of %zu bytes",
				       PF_CHUNK_MAX_BYTES);
	while (!file->failed && file->len - start - HEADER_SIZE < least_size(rows->count, size))
		pf_buf_add_char(file, 0);
	if (file->failed)
		return pf_error_nomem();
	size_t packed_size = file->len - start - HEADER_SIZE;
	header[TABLE] = htole32(table);
	header[ROWS] = htole32(rows->count);
	header[SIZE] = htole32(size);
	header[PACKED_SIZE] = htole32(packed_size);
	memcpy(file->data + start, header, sizeof(header));
	header[CHECKSUM] = htole32(checksum((const uint8_t *)file->data + start, packed_size));
	memcpy(file->data + start, header, sizeof(header));
	file->data[file->len] = '\0';
	rows->count = 0;
	pf_buf_truncate(&rows->bytes, 0);
	return NULL;
}

struct pf_error *pf_flame_chunk_next(struct pf_cursor *file, struct pf_flame_chunk *ret)
{
	struct pf_cursor cur = *file;
	uint64_t offset = pf_cursor_offset(file);
	uint32_t header[HEADER_WORDS];
	for (size_t i = 0; i < HEADER_WORDS; i++)
		header[i] = pf_cursor_u32(&cur);
	struct pf_cursor packed = pf_cursor_split(&cur, header[PACKED_SIZE]);
	if (cur.overrun)
		return pf_error_at(offset, "the saved profile is cut short");
	if (checksum(file->data + file->pos, packed.len) != header[CHECKSUM])
		return pf_error_at(offset, "a chunk of the saved profile has a wrong checksum");
	if (header[ROWS] > PF_CHUNK_MAX_ROWS || header[SIZE] > PF_CHUNK_MAX_BYTES ||
	    packed.len < least_size(header[ROWS], header[SIZE]))
		return pf_error_at(offset, "a chunk holds more than the limit for its size");
	*ret = (struct pf_flame_chunk){ header[TABLE], header[ROWS], header[SIZE], packed, offset };
	*file = cur;
	return NULL;
}

/* Takes a code off the bytes from *@at to @end. False if they end first, or it is too long. */
static inline bool take_code(const uint8_t **at, const uint8_t *end, uint64_t *code)
{
	*code = 0;
	for (unsigned int shift = 0; *at < end && shift < 64; shift += 7) {
		uint8_t byte = *(*at)++;
		*code |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* False unless @column holds exactly @count numbers. */
static bool decode_column(struct pf_cursor column, enum pf_coding coding, uint64_t *values,
			  size_t count)
{
	const uint8_t *at = column.data, *end = at + column.len;
	uint64_t last = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t code;
		if (!take_code(&at, end, &code))
			return false;
		values[i] = decode(coding, code, &last);
	}
	return at == end;
}

static struct pf_error *decompress(struct pf_packer *packer, const struct pf_flame_chunk *chunk)
{
	if (!packer->decompressor)
		packer->decompressor = ZSTD_createDCtx();
	if (!packer->decompressor || !pf_buf_reserve(&packer->plain, chunk->size))
		return pf_error_nomem();
	size_t size = ZSTD_findFrameCompressedSize(chunk->packed.data, chunk->packed.len);
	if (!ZSTD_isError(size))
		size = ZSTD_decompressDCtx(packer->decompressor, packer->plain.data, chunk->size,
					   chunk->packed.data, size);
	if (size == chunk->size)
		return NULL;
	return pf_error_at(chunk->offset, "cannot decompress a chunk: %s",
			   ZSTD_isError(size) ? ZSTD_getErrorName(size) : "it is too short");
}

struct pf_error *pf_flame_chunk_unpack(struct pf_packer *packer, const struct pf_flame_chunk *chunk,
				       struct pf_rows *rows)
{
	unsigned int columns = layouts[chunk->table].columns, seen = 0;
	PF_TRY(decompress(packer, chunk));
	rows->count = chunk->rows;
	pf_buf_truncate(&rows->bytes, 0);
	for (size_t i = 0; i < columns; i++) {
		rows->columns[i].len = 0;
		if (!pf_array_extend(&rows->columns[i], rows->count))
			return pf_error_nomem();
	}
	struct pf_cursor cur = { (const uint8_t *)packer->plain.data, chunk->size };
	while (pf_cursor_left(&cur)) {
		uint64_t id = pf_cursor_varint(&cur), coding = pf_cursor_varint(&cur);
		struct pf_cursor column = pf_cursor_split(&cur, pf_cursor_varint(&cur));
		bool ok = !cur.overrun;
		if (ok && chunk->table == PF_FLAME_STRINGS && id == PF_COL_STRING_BYTES) {
			pf_buf_add(&rows->bytes, column.data, column.len);
		} else if (ok && id < columns) {
			ok = coding < PF_CODING_BYTES && !(seen & 1U << id) &&
			     decode_column(column, coding, rows->columns[id].items, rows->count);
			seen |= 1U << id;
		}
		if (!ok)
			return pf_error_at(chunk->offset, "a chunk has a malformed column");
	}
	return rows->bytes.failed ? pf_error_nomem() : NULL;
}
