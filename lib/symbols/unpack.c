/* gzip and zstd go through the base decoder, and xz through liblzma if it is built in. */
#include "symbols/unpack.h"

#include "base/decoder.h"
#include "base/limits.h"

#ifdef HAVE_LZMA
#include <lzma.h>
#endif

#define STEP ((size_t)64 << 10)

static bool make_room(struct pf_buf *plain)
{
	return plain->len < PF_MAX_UNPACKED && pf_buf_reserve(plain, STEP);
}

#ifdef HAVE_LZMA
static bool is_xz(struct pf_cursor start)
{
	static const uint8_t magic[] = { 0xfd, '7', 'z', 'X', 'Z', 0 };
	return start.len >= sizeof(magic) && memcmp(start.data, magic, sizeof(magic)) == 0;
}

static bool unpack_xz(struct pf_cursor packed, struct pf_buf *plain)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret status = lzma_stream_decoder(&stream, PF_MAX_UNPACKED / 4, 0);
	stream.next_in = packed.data;
	stream.avail_in = packed.len;
	while (status == LZMA_OK && make_room(plain)) {
		stream.next_out = (uint8_t *)plain->data + plain->len;
		stream.avail_out = STEP;
		status = lzma_code(&stream, LZMA_FINISH);
		plain->len += STEP - stream.avail_out;
	}
	lzma_end(&stream);
	plain->failed |= status == LZMA_MEM_ERROR;
	return status == LZMA_STREAM_END;
}
#endif

bool pf_is_packed(struct pf_cursor start)
{
#ifdef HAVE_LZMA
	if (is_xz(start))
		return true;
#endif
	return pf_codec_detect(start.data, start.len) != PF_CODEC_NONE;
}

bool pf_unpack(struct pf_cursor packed, struct pf_buf *plain)
{
#ifdef HAVE_LZMA
	if (is_xz(packed))
		return unpack_xz(packed, plain);
#endif
	enum pf_codec codec = pf_codec_detect(packed.data, packed.len);
	if (codec == PF_CODEC_NONE)
		return false;
	struct pf_decoder *decoder;
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *err = pf_decoder_create(codec, PF_MAX_EXPANSION, &decoder);
	if (err) {
		plain->failed = true;
		return false;
	}
	size_t made = STEP;
	while (made == STEP && make_room(plain) &&
	       !pf_decoder_run(decoder, &packed, plain->data + plain->len, STEP, &made))
		plain->len += made;
	bool whole = made < STEP && pf_decoder_is_whole(decoder);
	pf_decoder_destroy(decoder);
	return whole;
}
