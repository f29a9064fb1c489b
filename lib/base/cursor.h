/*
 * A bounded reader of bytes in either byte order. Overrun is sticky: read several fields, check
 * once, then use them. Reads that fail give 0 or NULL.
 */
#pragma once

#include "base/util.h"

#define PF_HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct pf_cursor {
	const uint8_t *data;
	size_t len, pos; /* pos <= len, always. */
	uint64_t origin; /* Input offset of data[0], for errors. */
	bool swap;	 /* The data's byte order is not the host's. */
	bool overrun;	 /* Once set, reads fail and pos stays at the fault. */
};

/* Loads that need no alignment, for bytes that are known to be there. */
static inline uint16_t pf_load_u16(const void *at, bool swap)
{
	uint16_t value;
	memcpy(&value, at, sizeof(value));
	return swap ? __builtin_bswap16(value) : value;
}

static inline uint32_t pf_load_u32(const void *at, bool swap)
{
	uint32_t value;
	memcpy(&value, at, sizeof(value));
	return swap ? __builtin_bswap32(value) : value;
}

static inline uint64_t pf_load_u64(const void *at, bool swap)
{
	uint64_t value;
	memcpy(&value, at, sizeof(value));
	return swap ? __builtin_bswap64(value) : value;
}

static inline size_t pf_cursor_left(const struct pf_cursor *cur)
{
	return cur->overrun ? 0 : cur->len - cur->pos;
}

static inline uint64_t pf_cursor_offset(const struct pf_cursor *cur)
{
	return cur->origin + cur->pos;
}

/* Takes @count items of @size (> 0) bytes. Divides, as @count may be large enough to wrap. */
static inline const uint8_t *pf_cursor_take(struct pf_cursor *cur, uint64_t count, size_t size)
{
	if (pf_unlikely(cur->overrun || count > (cur->len - cur->pos) / size)) {
		cur->overrun = true;
		return NULL;
	}
	const uint8_t *items = cur->data + cur->pos;
	cur->pos += count * size;
	return items;
}

/* Takes @len bytes as a cursor of their own, which is overrun if they are not there. */
static inline struct pf_cursor pf_cursor_split(struct pf_cursor *cur, uint64_t len)
{
	struct pf_cursor part = { .origin = pf_cursor_offset(cur), .swap = cur->swap };
	part.data = pf_cursor_take(cur, len, 1);
	part.len = part.data ? len : 0;
	part.overrun = cur->overrun;
	return part;
}

static inline uint8_t pf_cursor_u8(struct pf_cursor *cur)
{
	const uint8_t *at = pf_cursor_take(cur, 1, 1);
	return at ? *at : 0;
}

static inline uint16_t pf_cursor_u16(struct pf_cursor *cur)
{
	const uint8_t *at = pf_cursor_take(cur, 1, sizeof(uint16_t));
	return at ? pf_load_u16(at, cur->swap) : 0;
}

static inline uint32_t pf_cursor_u32(struct pf_cursor *cur)
{
	const uint8_t *at = pf_cursor_take(cur, 1, sizeof(uint32_t));
	return at ? pf_load_u32(at, cur->swap) : 0;
}

static inline uint64_t pf_cursor_u64(struct pf_cursor *cur)
{
	const uint8_t *at = pf_cursor_take(cur, 1, sizeof(uint64_t));
	return at ? pf_load_u64(at, cur->swap) : 0;
}

/* An unsigned LEB128 number. */
static inline uint64_t pf_cursor_varint(struct pf_cursor *cur)
{
	uint64_t value = 0;
	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = pf_cursor_u8(cur);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return cur->overrun ? 0 : value;
	}
	cur->overrun = true;
	return 0;
}

/* A string that ends in a NUL within the data. */
static inline const char *pf_cursor_string(struct pf_cursor *cur)
{
	size_t left = pf_cursor_left(cur);
	const uint8_t *end = left ? memchr(cur->data + cur->pos, 0, left) : NULL;
	if (!end) {
		cur->overrun = true;
		return NULL;
	}
	return (const char *)pf_cursor_take(cur, end - (cur->data + cur->pos) + 1, 1);
}
