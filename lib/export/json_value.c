/* Making jansson's values, and writing them the same in any locale. */
#include "export/json_value.h"

#include "base/text.h"
#include "export/markup.h"

#include <math.h>

/* As many digits as a double keeps of any decimal, so that 0.1 reads 0.1. */
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(15))

json_t *pf_json_bytes(struct pf_span text)
{
	json_t *value = memchr(text.text, 0, text.len) ? NULL : json_stringn(text.text, text.len);
	if (value)
		return value;
	PF_AUTO_BUF struct pf_buf clean = { 0 };
	pf_markup_add_clean(&clean, text.text, text.len);
	return clean.failed ? NULL : json_string(pf_buf_text(&clean));
}

json_t *pf_json_text(const char *text)
{
	return text && *text ? pf_json_bytes(pf_span_of(text)) : json_null();
}

json_t *pf_json_count(bool known, uint64_t count)
{
	if (!known)
		return json_null();
	return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *pf_json_weight(const struct pf_profile *profile, uint64_t weight)
{
	uint64_t scale = pf_power_of_ten(profile->decimals);
	return weight % scale ? json_real((double)weight / (double)scale) :
				pf_json_count(true, weight / scale);
}

/* Adding zero turns -0 into 0. */
json_t *pf_json_percent(bool known, double percent)
{
	return known ? json_real(round(percent * 1e4) / 1e4 + 0.0) : json_null();
}

json_t *pf_json_extend(json_t *object, const struct pf_json_member *members, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (json_object_set_new_nocheck(object, members[i].key, members[i].value) != 0)
			json_decref(PF_TAKE(object));
	return object;
}

static int add_bytes(const char *bytes, size_t len, void *text)
{
	pf_buf_add(text, bytes, len);
	return 0;
}

void pf_json_dump(json_t *value, struct pf_buf *text)
{
	if (!value || json_dump_callback(value, add_bytes, text, DUMP_FLAGS) != 0)
		text->failed = true;
	json_decref(value);
}
