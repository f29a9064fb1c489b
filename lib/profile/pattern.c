/* PCRE2, with its JIT where that works, and a limit on the work that one match may take. */
#include "profile/pattern.h"

#include "base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define MATCH_LIMIT 10000000
#define HEAP_LIMIT_KIB (256 * 1024)
#define MAX_GROUP_NAME 128

struct pf_pattern {
	pcre2_code *code;
	pcre2_match_context *limits;
	char text[];
};

struct reason {
	PCRE2_UCHAR text[160];
};

static const char *explain(int code, struct reason *reason)
{
	pcre2_get_error_message(code, reason->text, sizeof(reason->text));
	return (const char *)reason->text;
}

static pcre2_code *compile(const char *text, size_t len, int *code, PCRE2_SIZE *position)
{
	/* In UTF mode "." would not match a stray byte, so only a pattern that needs it gets it. */
	bool ascii = true;
	for (size_t i = 0; i < len; i++)
		ascii &= (unsigned char)text[i] < 0x80;
	uint32_t options = ascii ? 0 : PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
	pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)text, len, options, code, position, NULL);
	if (!compiled && *code < 0)
		compiled = pcre2_compile((PCRE2_SPTR)text, len, 0, code, position, NULL);
	return compiled;
}

/* The characters in the first @len bytes of the UTF-8 @text. */
static int count_columns(const char *text, size_t len)
{
	int columns = 0;
	for (size_t i = 0; i < len; i++)
		columns += (text[i] & 0xc0) != 0x80;
	return columns;
}

struct pf_error *pf_pattern_create(const char *text, size_t len, struct pf_pattern **ret)
{
	PF_CLEANUP(pf_pattern_cleanup)
	struct pf_pattern *pattern = calloc(1, sizeof(*pattern) + len + 1);
	if (!pattern)
		return pf_error_nomem();
	memcpy(pattern->text, text, len);
	int code;
	PCRE2_SIZE position;
	struct reason reason;
	pattern->code = compile(text, len, &code, &position);
	if (!pattern->code && code != PCRE2_ERROR_HEAP_FAILED)
		return pf_error_usage("bad pattern: %s at offset %zu\n  %s\n  %*s^",
				      explain(code, &reason), position, pattern->text,
				      count_columns(text, position), "");
	pattern->limits = pcre2_match_context_create(NULL);
	if (!pattern->code || !pattern->limits)
		return pf_error_nomem();
	pcre2_set_match_limit(pattern->limits, MATCH_LIMIT);
	pcre2_set_heap_limit(pattern->limits, HEAP_LIMIT_KIB);
	(void)pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
	*ret = PF_TAKE(pattern);
	return NULL;
}

void pf_pattern_destroy(struct pf_pattern *pattern)
{
	if (!pattern)
		return;
	pcre2_code_free(pattern->code);
	pcre2_match_context_free(pattern->limits);
	free(pattern);
}

static struct pf_error *failure(const struct pf_pattern *pattern, int code, const char *subject,
				size_t len)
{
	struct reason reason;
	if (code == PCRE2_ERROR_NOMEMORY)
		return pf_error_nomem();
	return pf_error_create("pattern '%s' on '%.*s': %s", pattern->text, (int)PF_MIN(len, 80),
			       subject, explain(code, &reason));
}

struct pf_error *pf_pattern_match(const struct pf_pattern *pattern, const char *subject, size_t len,
				  bool *matched)
{
	pcre2_match_data *data = pcre2_match_data_create(1, NULL);
	if (!data)
		return pf_error_nomem();
	/* The JIT's stack is small; the interpreter takes over when it is not enough. */
	int code = PCRE2_ERROR_JIT_STACKLIMIT;
	for (uint32_t options = 0; code == PCRE2_ERROR_JIT_STACKLIMIT; options = PCRE2_NO_JIT)
		code = pcre2_match(pattern->code, (PCRE2_SPTR)subject, len, 0, options, data,
				   pattern->limits);
	pcre2_match_data_free(data);
	*matched = code >= 0;
	return code >= PCRE2_ERROR_NOMATCH ? NULL : failure(pattern, code, subject, len);
}

bool pf_pattern_has_group(const struct pf_pattern *pattern, const char *name, size_t len)
{
	char text[MAX_GROUP_NAME + 1] = "";
	uint32_t groups = 0;
	if (!len || len > MAX_GROUP_NAME)
		return false;
	memcpy(text, name, len);
	if (text[strspn(text, "0123456789")])
		return pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)text) !=
		       PCRE2_ERROR_NOSUBSTRING;
	pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &groups);
	return strtoull(text, NULL, 10) <= groups;
}

struct pf_error *pf_pattern_replace(const struct pf_pattern *pattern, const char *subject,
				    size_t len, const char *replacement, struct pf_buf *result)
{
	uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH |
			   PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_NO_JIT;
	pf_buf_truncate(result, 0);
	for (PCRE2_SIZE need = len; pf_buf_reserve(result, need);) {
		need = result->cap;
		int code =
			pcre2_substitute(pattern->code, (PCRE2_SPTR)subject, len, 0, options, NULL,
					 pattern->limits, (PCRE2_SPTR)replacement,
					 PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)result->data, &need);
		if (code >= 0) {
			result->len = need;
			return NULL;
		}
		if (code != PCRE2_ERROR_NOMEMORY || need <= result->cap)
			return failure(pattern, code, subject, len);
	}
	return pf_error_nomem();
}
