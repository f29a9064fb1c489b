/* The two wire types that pprof uses, and a gzip stream whose header has no time in it. */
#include "export/pprof_wire.h"

#define WIRE_VARINT 0
#define WIRE_BYTES 2
#define CHUNK_SIZE ((size_t)1 << 15)
#define GZIP_WINDOW (MAX_WBITS + 16)
#define MEMORY_LEVEL 8

struct pf_error *pf_wire_init(struct pf_wire *wire, struct pf_output *out)
{
	wire->out = out;
	int status = deflateInit2(&wire->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
				  MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
	return status == Z_OK ? NULL : pf_error_nomem();
}

void pf_wire_deinit(struct pf_wire *wire)
{
	deflateEnd(&wire->gzip);
	pf_buf_deinit(&wire->fields);
}

static void compress_bytes(struct pf_wire *wire, char *bytes, size_t len, int mode)
{
	uint8_t chunk[CHUNK_SIZE];
	wire->gzip.next_in = (Bytef *)bytes;
	wire->gzip.avail_in = len;
	do {
		wire->gzip.next_out = chunk;
		wire->gzip.avail_out = sizeof(chunk);
		deflate(&wire->gzip, mode);
		pf_output_write(wire->out, chunk, sizeof(chunk) - wire->gzip.avail_out);
	} while (!wire->gzip.avail_out);
}

static void compress_fields(struct pf_wire *wire)
{
	for (size_t at = 0; at < wire->fields.len; at += CHUNK_SIZE)
		compress_bytes(wire, wire->fields.data + at,
			       pf_min(CHUNK_SIZE, wire->fields.len - at), Z_NO_FLUSH);
	pf_buf_truncate(&wire->fields, 0);
}

void pf_wire_flush(struct pf_wire *wire)
{
	if (wire->fields.len >= CHUNK_SIZE)
		compress_fields(wire);
}

struct pf_error *pf_wire_finish(struct pf_wire *wire)
{
	if (wire->fields.failed)
		return pf_error_nomem();
	compress_fields(wire);
	compress_bytes(wire, NULL, 0, Z_FINISH);
	return NULL;
}

void pf_wire_add_number(struct pf_buf *message, unsigned int field, uint64_t value)
{
	if (!value)
		return;
	pf_buf_add_varint(message, field << 3 | WIRE_VARINT);
	pf_buf_add_varint(message, value);
}

void pf_wire_add_bytes(struct pf_buf *message, unsigned int field, const void *bytes, size_t len)
{
	pf_buf_add_varint(message, field << 3 | WIRE_BYTES);
	pf_buf_add_varint(message, len);
	pf_buf_add(message, bytes, len);
}

void pf_wire_move(struct pf_buf *message, unsigned int field, struct pf_buf *part)
{
	pf_wire_add_bytes(message, field, part->data, part->len);
	message->failed |= part->failed;
	pf_buf_truncate(part, 0);
}
