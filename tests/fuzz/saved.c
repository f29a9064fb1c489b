/*
 * Fuzzes the reading of saved profiles. Checksums and zstd would stop nearly every change, so an
 * input that does not start as a file does is a list of chunks in the plain: a byte each for the
 * table, the rows and the length of the columns, and then those. The input's size picks the
 * options.
 */
#include "base/buf.h"
#include "fuzz/fuzz.h"
#include "saved/part.h"

#include <endian.h>
#include <zlib.h>
#include <zstd.h>

static void add_chunk(struct pf_buf *file, uint8_t table, uint8_t rows, struct pf_cursor columns)
{
	uint8_t packed[ZSTD_COMPRESSBOUND(UINT8_MAX)] = { 0 };
	size_t len = ZSTD_compress(packed, sizeof(packed), columns.data, columns.len, 1);
	len = pf_max(len, UINT8_MAX / PF_CHUNK_ROWS_PER_BYTE + 1);
	uint32_t header[] = { htole32(table), htole32(rows), htole32(columns.len), htole32(len) };
	uint32_t checksum =
		htole32(crc32(crc32(0, (const Bytef *)header, sizeof(header)), packed, len));
	pf_buf_add(file, header, sizeof(header));
	pf_buf_add(file, &checksum, sizeof(checksum));
	pf_buf_add(file, packed, len);
}

static void pack(const uint8_t *data, size_t size, struct pf_buf *file)
{
	static const char start[] = PF_FLAME_MAGIC "\1\0\0";
	struct pf_cursor cur = { data, size };
	for (bool is_open = false; pf_cursor_left(&cur);) {
		uint8_t table = pf_cursor_u8(&cur), rows = pf_cursor_u8(&cur);
		struct pf_cursor columns = pf_cursor_split(&cur, pf_cursor_u8(&cur));
		if (!is_open)
			pf_buf_add(file, start, sizeof(start));
		add_chunk(file, table, rows, columns);
		is_open = table != PF_FLAME_END;
	}
}

/* With an event named, saving decodes and encodes every row. */
static void convert(const char *path, bool as_script)
{
	struct pf_reader_opts opts = { sizeof(opts), "0", .format = PF_FORMAT_PROFILE };
	struct pf_reader *reader = NULL;
	struct pf_saved *saved = NULL;
	struct pf_output *out = NULL;
	struct pf_error *err = pf_reader_create(path, &opts, &reader);
	if (!err && as_script)
		err = pf_output_create("/dev/null", &out) ?:
			      pf_reader_write_script(reader, PF_ANNOTATE_ALL, out);
	else if (!err)
		err = pf_saved_create(&saved) ?: pf_reader_save(reader, saved);
	pf_error_destroy(err);
	pf_output_destroy(out);
	pf_saved_destroy(saved);
	pf_reader_destroy(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct pf_reader_opts choices[] = {
		{ .flags = PF_READ_KEEP_SAMPLES | PF_READ_KEEP_ORDER },
		{ .flags = PF_READ_TID | PF_READ_CPU | PF_READ_HOST | PF_READ_SRCLINE |
			   PF_READ_SIGNATURES },
		{ .flags = PF_READ_NO_INLINE | PF_READ_ADDRS | PF_READ_NO_COMM },
		{ .flags = PF_READ_WALL | PF_READ_FULL_DETAIL },
		{ .weight = "a", .field_frame = "a" },
	};
	struct pf_reader_opts opts = choices[size % PF_ARRAY_SIZE(choices)];
	PF_AUTO_BUF struct pf_buf file = { 0 };
	opts.size = sizeof(opts);
	opts.format = PF_FORMAT_PROFILE;
	if (pf_part_detect((struct pf_span){ (const char *)data, size }))
		pf_buf_add(&file, data, size);
	else
		pack(data, size, &file);
	pf_fuzz_read((const uint8_t *)pf_buf_text(&file), file.len, &opts);
	convert(pf_fuzz_file((const uint8_t *)pf_buf_text(&file), file.len), size % 2);
	return 0;
}
