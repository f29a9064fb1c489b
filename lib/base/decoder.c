/* gzip and zstd, each of any number of concatenated members. */
#include "base/decoder.h"

#include "base/limits.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define GZIP_WINDOW (16 + MAX_WBITS)

struct pf_decoder {
	ZSTD_DStream *zstd; /* NULL for gzip. */
	z_stream gzip;
	uint64_t taken, made, max_expansion;
	bool whole, refused;
};

enum pf_codec pf_codec_detect(const uint8_t *bytes, size_t len)
{
	if (len < 4)
		return PF_CODEC_NONE;
	uint32_t magic = pf_load_u32(bytes, PF_HOST_BIG_ENDIAN);
	if (magic == ZSTD_MAGICNUMBER ||
	    (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
		return PF_CODEC_ZSTD;
	return memcmp(bytes, "\x1f\x8b\x08", 3) == 0 ? PF_CODEC_GZIP : PF_CODEC_NONE;
}

struct pf_error *pf_decoder_create(enum pf_codec codec, unsigned int max_expansion,
				   struct pf_decoder **ret)
{
	PF_AUTO_FREE struct pf_decoder *decoder = calloc(1, sizeof(*decoder));
	if (!decoder)
		return pf_error_nomem();
	if (codec == PF_CODEC_ZSTD) {
		decoder->zstd = ZSTD_createDStream();
		if (!decoder->zstd)
			return pf_error_nomem();
	} else if (inflateInit2(&decoder->gzip, GZIP_WINDOW) != Z_OK) {
		return pf_error_nomem();
	}
	decoder->max_expansion = max_expansion;
	*ret = PF_TAKE(decoder);
	return NULL;
}

void pf_decoder_destroy(struct pf_decoder *decoder)
{
	if (!decoder)
		return;
	if (decoder->zstd)
		ZSTD_freeDStream(decoder->zstd);
	else
		inflateEnd(&decoder->gzip);
	free(decoder);
}

static const char *run_zstd(struct pf_decoder *decoder, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	size_t before = in->pos + out->pos;
	size_t result = ZSTD_decompressStream(decoder->zstd, out, in);
	if (ZSTD_isError(result)) {
		decoder->refused = ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation;
		return ZSTD_getErrorName(result);
	}
	if (in->pos + out->pos != before)
		decoder->whole = result == 0;
	return NULL;
}

static const char *run_gzip(struct pf_decoder *decoder, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	z_stream *gzip = &decoder->gzip;
	if (decoder->whole) {
		if (in->pos == in->size)
			return NULL;
		inflateReset(gzip);
	}
	gzip->next_in = (const Bytef *)in->src + in->pos;
	gzip->avail_in = pf_min(in->size - in->pos, UINT_MAX);
	gzip->next_out = (Bytef *)out->dst + out->pos;
	gzip->avail_out = pf_min(out->size - out->pos, UINT_MAX);
	int result = inflate(gzip, Z_NO_FLUSH);
	in->pos = gzip->next_in - (const Bytef *)in->src;
	out->pos = gzip->next_out - (Bytef *)out->dst;
	decoder->whole = result == Z_STREAM_END;
	decoder->refused = result == Z_MEM_ERROR;
	if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
		return NULL;
	return gzip->msg ? gzip->msg : zError(result);
}

const char *pf_decoder_run(struct pf_decoder *decoder, struct pf_cursor *in, void *out, size_t room,
			   size_t *made)
{
	ZSTD_inBuffer from = { in->data ? in->data : (const void *)"", in->len, in->pos };
	ZSTD_outBuffer to = { out, room, 0 };
	const char *fault;
	do
		fault = decoder->zstd ? run_zstd(decoder, &from, &to) :
					run_gzip(decoder, &from, &to);
	while (!fault && to.pos < room && from.pos < from.size);
	decoder->taken += from.pos - in->pos;
	decoder->made += to.pos;
	in->pos = from.pos;
	*made = to.pos;
	if (!fault && decoder->made > PF_FREE_EXPANSION + decoder->taken * decoder->max_expansion) {
		decoder->refused = true;
		return "it expands over a thousandfold, which is past the limit";
	}
	return fault;
}

bool pf_decoder_is_whole(const struct pf_decoder *decoder)
{
	return decoder->whole;
}

bool pf_decoder_refused(const struct pf_decoder *decoder)
{
	return decoder->refused;
}
