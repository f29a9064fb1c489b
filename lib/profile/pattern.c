/* PCRE2, with its JIT where that works, and its limits on the steps and memory of a match. */
#include "profile/pattern.h"

#include "base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define MATCH_LIMIT 10000000
#define HEAP_LIMIT_KIB (256 * 1024)
#define MAX_GROUP_NAME 128
#define QUOTED_BYTES 80

struct pf_pattern {
	pcre2_code *code;
	char text[];
};

/* One match or replacement. */
struct attempt {
	pcre2_match_context *limits;
	pcre2_match_data *data;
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
	pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)text, len,
					     ascii ? 0 : PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, code,
					     position, NULL);
	/* A negative code says that the pattern itself has a stray byte. */
	if (!compiled && *code < 0)
		return pcre2_compile((PCRE2_SPTR)text, len, 0, code, position, NULL);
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
	if (!pattern->code)
		return pf_error_nomem();
	(void)pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
	*ret = PF_TAKE(pattern);
	return NULL;
}

void pf_pattern_destroy(struct pf_pattern *pattern)
{
	if (!pattern)
		return;
	pcre2_code_free(pattern->code);
	free(pattern);
}

static struct pf_error *attempt_init(struct attempt *attempt, const struct pf_pattern *pattern)
{
	attempt->limits = pcre2_match_context_create(NULL);
	attempt->data = pcre2_match_data_create_from_pattern(pattern->code, NULL);
	if (!attempt->limits || !attempt->data)
		return pf_error_nomem();
	pcre2_set_match_limit(attempt->limits, MATCH_LIMIT);
	pcre2_set_heap_limit(attempt->limits, HEAP_LIMIT_KIB);
	return NULL;
}

static void attempt_deinit(struct attempt *attempt)
{
	pcre2_match_context_free(attempt->limits);
	pcre2_match_data_free(attempt->data);
}

static struct pf_error *failure(const struct pf_pattern *pattern, int code, struct pf_span subject)
{
	struct reason reason;
	if (code == PCRE2_ERROR_NOMEMORY)
		return pf_error_nomem();
	return pf_error_create("pattern '%s' on '%.*s': %s", pattern->text,
			       (int)pf_min(subject.len, QUOTED_BYTES), subject.text,
			       explain(code, &reason));
}

struct pf_error *pf_pattern_match(const struct pf_pattern *pattern, struct pf_span subject,
				  bool *matched)
{
	PF_CLEANUP(attempt_deinit) struct attempt attempt = { 0 };
	PF_TRY(attempt_init(&attempt, pattern));
	/* The JIT's stack is small; the interpreter takes over when it is not enough. */
	int code = PCRE2_ERROR_JIT_STACKLIMIT;
	for (uint32_t options = 0; code == PCRE2_ERROR_JIT_STACKLIMIT; options = PCRE2_NO_JIT)
		code = pcre2_match(pattern->code, (PCRE2_SPTR)subject.text, subject.len, 0, options,
				   attempt.data, attempt.limits);
	*matched = code >= 0;
	return code >= PCRE2_ERROR_NOMATCH ? NULL : failure(pattern, code, subject);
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

struct pf_error *pf_pattern_replace(const struct pf_pattern *pattern, struct pf_span subject,
				    const char *replacement, size_t limit, struct pf_buf *result)
{
	uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH |
			   PCRE2_SUBSTITUTE_UNSET_EMPTY;
	PF_CLEANUP(attempt_deinit) struct attempt attempt = { 0 };
	PF_TRY(attempt_init(&attempt, pattern));
	pf_buf_truncate(result, 0);
	for (PCRE2_SIZE need = subject.len; pf_buf_reserve(result, need);) {
		PCRE2_SIZE size = result->cap;
		int code = pcre2_substitute(pattern->code, (PCRE2_SPTR)subject.text, subject.len, 0,
					    options, attempt.data, attempt.limits,
					    (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED,
					    (PCRE2_UCHAR *)result->data, &size);
		bool lacks_room =
			code == PCRE2_ERROR_NOMEMORY && size > result->cap && size != PCRE2_UNSET;
		/* A size that is asked for includes the NUL. */
		if ((code >= 0 || lacks_room) && size - lacks_room > limit)
			return pf_error_create(
				"pattern '%s' makes the name '%.*s' longer than %zu bytes",
				pattern->text, (int)pf_min(subject.len, QUOTED_BYTES), subject.text,
				limit);
		if (code >= 0) {
			result->len = size;
			return NULL;
		}
		if (code == PCRE2_ERROR_JIT_STACKLIMIT)
			options |= PCRE2_NO_JIT;
		else if (lacks_room)
			need = size;
		else
			return failure(pattern, code, subject);
	}
	return pf_error_nomem();
}
