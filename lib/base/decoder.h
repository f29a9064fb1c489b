/* Streaming gzip and zstd decompression behind one interface, with the limit on expansion. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum pf_codec { PF_CODEC_NONE, PF_CODEC_GZIP, PF_CODEC_ZSTD };

struct pf_decoder;

/* Tells the codec from the first four bytes. */
enum pf_codec pf_codec_detect(const uint8_t *bytes, size_t len);

/* The data may grow @max_expansion times, beyond a first PF_FREE_EXPANSION bytes. */
struct pf_error *pf_decoder_create(enum pf_codec codec, unsigned int max_expansion,
				   struct pf_decoder **ret);
void pf_decoder_destroy(struct pf_decoder *decoder);
/*
 * Decodes from @in into at most @room bytes at @out, and sets *@made. It needs more input when it
 * leaves room. Returns NULL, or why the data cannot be decoded.
 */
const char *pf_decoder_run(struct pf_decoder *decoder, struct pf_cursor *in, void *out, size_t room,
			   size_t *made);
/* Whether the input so far ends where a compressed stream may end. */
bool pf_decoder_is_whole(const struct pf_decoder *decoder);
/* Whether it stopped at the limit on expansion, or for want of memory: a refusal, not damage. */
bool pf_decoder_refused(const struct pf_decoder *decoder);
