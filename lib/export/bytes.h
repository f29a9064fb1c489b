/* A profile's strings with their lengths, for names may hold any byte. */
#pragma once

#include "profile/profile.h"

struct pf_bytes {
	const char *text;
	size_t len;
};

static inline struct pf_bytes pf_bytes_of(const char *text)
{
	return (struct pf_bytes){ text, strlen(text) };
}

static inline struct pf_bytes pf_profile_bytes(const struct pf_profile *profile, uint32_t id)
{
	return (struct pf_bytes){ pf_profile_string(profile, id),
				  pf_intern_len(&profile->strings, id) };
}

/* Byte order. */
static inline int pf_bytes_compare(struct pf_bytes a, struct pf_bytes b)
{
	int order = memcmp(a.text, b.text, PF_MIN(a.len, b.len));
	return order ? order : PF_COMPARE(a.len, b.len);
}
