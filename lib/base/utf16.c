/* Encoding code units, and pairing surrogates after the fact. */
#include "base/utf16.h"

#define SURROGATE_SIZE 3
#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE 0xdc00

void pf_utf8_add(struct pf_buf *text, uint32_t code)
{
	if (!pf_buf_reserve(text, 4))
		return;
	unsigned int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	text->data[text->len++] = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
	while (more--)
		text->data[text->len++] = (char)(0x80 | (code >> 6 * more & 0x3f));
	text->data[text->len] = '\0';
}

/* The surrogate that the three bytes at @at spell, or 0. */
static uint16_t decode_surrogate(const uint8_t *at)
{
	if (at[0] != 0xed || (at[1] & 0xe0) != 0xa0)
		return 0;
	return 0xd000 | (at[1] & 0x3f) << 6 | (at[2] & 0x3f);
}

void pf_utf16_add(struct pf_buf *text, uint16_t unit)
{
	uint32_t code = unit;
	if ((unit & 0xfc00) == LOW_SURROGATE && text->len >= SURROGATE_SIZE) {
		size_t from = text->len - SURROGATE_SIZE;
		uint16_t high = decode_surrogate((const uint8_t *)text->data + from);
		if ((high & 0xfc00) == HIGH_SURROGATE) {
			code = 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff));
			pf_buf_truncate(text, from);
		}
	}
	pf_utf8_add(text, code);
}

void pf_utf16_add_modified(struct pf_buf *text, const uint8_t *bytes, size_t len)
{
	size_t done = 0;
	for (size_t at = 0; at + SURROGATE_SIZE <= len; at++) {
		uint16_t unit = decode_surrogate(bytes + at);
		if (!unit || at < done)
			continue;
		pf_buf_add(text, bytes + done, at - done);
		pf_utf16_add(text, unit);
		done = at + SURROGATE_SIZE;
	}
	pf_buf_add(text, bytes + done, len - done);
}
