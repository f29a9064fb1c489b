/*
 * A profile's names and numbers as JSON. A value that could not be made is NULL, which fails
 * whatever it is put into, so one check at the end finds it. What is not @known is null.
 */
#pragma once

#include "base/span.h"
#include "export/json_list.h"
#include "profile/profile.h"

/* As it is if JSON can hold it, and any reader take it; else unprintable bytes read \xNN. */
json_t *pf_json_bytes(struct pf_span text);
/* The same, but null if @text is NULL or empty. */
json_t *pf_json_text(const char *text);
json_t *pf_json_count(bool known, uint64_t count);
json_t *pf_json_weight(const struct pf_profile *profile, uint64_t weight);
/* To four decimals. */
json_t *pf_json_percent(bool known, double percent);

static inline json_t *pf_json_flag(bool known, bool flag)
{
	return known ? json_boolean(flag) : json_null();
}

struct pf_json_member {
	const char *key;
	json_t *value;
};

/* Consumes @object and the values, and gives it back unless any failed. */
json_t *pf_json_extend(json_t *object, const struct pf_json_member *members, size_t count);
/* Appends @value on one line, and consumes it. */
void pf_json_dump(json_t *value, struct pf_buf *text);

#define PF_JSON_EXTEND(object, ...)                                        \
	({                                                                 \
		const struct pf_json_member members_[] = { __VA_ARGS__ };  \
		pf_json_extend(object, members_, PF_ARRAY_SIZE(members_)); \
	})
#define PF_JSON_OBJECT(...) PF_JSON_EXTEND(json_object(), __VA_ARGS__)
