/* Build ids, which tie a recording to the exact binaries that it ran. */
#pragma once

#include "base/util.h"

/* perf keeps no more of an id than this. */
#define PF_BUILD_ID_MAX 20
#define PF_BUILD_ID_TEXT (2 * PF_BUILD_ID_MAX + 1)

struct pf_build_id {
	uint8_t bytes[PF_BUILD_ID_MAX]; /* Zero past len. */
	uint8_t len;			/* 0: there is none. */
};

static inline struct pf_build_id pf_build_id_make(const void *bytes, size_t len)
{
	struct pf_build_id id = { .len = pf_min(len, PF_BUILD_ID_MAX) };
	memcpy(id.bytes, bytes, id.len);
	return id;
}

/* Old recordings pad a short id with zeros and give no length, so lengths are not compared. */
static inline bool pf_build_id_equal(const struct pf_build_id *a, const struct pf_build_id *b)
{
	return memcmp(a->bytes, b->bytes, PF_BUILD_ID_MAX) == 0;
}

static inline const char *pf_build_id_format(const struct pf_build_id *id,
					     char text[PF_BUILD_ID_TEXT])
{
	char *at = text;
	for (size_t i = 0; i < id->len; i++) {
		*at++ = "0123456789abcdef"[id->bytes[i] >> 4];
		*at++ = "0123456789abcdef"[id->bytes[i] & 15];
	}
	*at = '\0';
	return text;
}
