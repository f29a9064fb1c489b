/* Writing Java classes and methods in our one spelling. */
#include "jit/java_name.h"

#include "jit/java_type.h"

#define LAMBDA "$$Lambda"

static size_t trim_while(const char *text, size_t len, const char *set)
{
	while (len && text[len - 1] && strchr(set, text[len - 1]))
		len--;
	return len;
}

/* No part of a real class name starts with a digit, so "/0x7f00" and ".99280" are a VM's tags. */
static size_t trim_tag(const char *text, size_t len)
{
	size_t at = trim_while(text, len, "0123456789abcdef");
	if (at < len && at > 3 && memcmp(text + at - 2, "0x", 2) == 0 &&
	    trim_while(text, at - 2, "/.+") == at - 3)
		return at - 3;
	at = trim_while(text, len, "0123456789");
	if (at < len && at > 1 && (text[at - 1] == '/' || text[at - 1] == '.'))
		return at - 1;
	return len;
}

static size_t trim_lambda_counter(const char *text, size_t len)
{
	size_t at = trim_while(text, len, "0123456789"), mark = strlen(LAMBDA "$");
	if (at < len && at >= mark && memcmp(text + at - mark, LAMBDA "$", mark) == 0)
		return at - 1;
	return len;
}

static void add_plain_class(struct pf_buf *buf, const char *text, size_t len)
{
	for (size_t shorter; (shorter = trim_tag(text, len)) < len;)
		len = shorter;
	size_t from = buf->len;
	pf_buf_add(buf, text, trim_lambda_counter(text, len));
	for (size_t i = from; i < buf->len; i++)
		if (buf->data[i] == '/')
			buf->data[i] = '.';
}

static void add_type(struct pf_buf *buf, const struct pf_java_type *type)
{
	add_plain_class(buf, type->name.text, type->name.len);
	for (size_t i = 0; i < type->dimensions; i++)
		pf_buf_add_string(buf, "[]");
}

void pf_java_add_class(struct pf_buf *buf, const char *text, size_t len)
{
	struct pf_java_type type;
	/* A lone letter is a class in the default package, not a primitive type. */
	if (len > 1 && pf_java_parse_type(text, len, &type) == len)
		add_type(buf, &type);
	else
		add_plain_class(buf, text, len);
}

static void add_descriptor(struct pf_buf *buf, struct pf_span descriptor)
{
	struct pf_java_type type;
	pf_buf_add_char(buf, '(');
	for (size_t at = 1, used;
	     (used = pf_java_parse_type(descriptor.text + at, descriptor.len - at, &type));
	     at += used) {
		if (at > 1)
			pf_buf_add_string(buf, ", ");
		add_type(buf, &type);
	}
	pf_buf_add_char(buf, ')');
}

static void add_parameters(struct pf_buf *buf, struct pf_span list)
{
	const char *at = list.text + 1, *end = list.text + list.len - 1;
	pf_buf_add_char(buf, '(');
	while (at < end) {
		const char *stop = memchr(at, ',', end - at) ?: end;
		/* The last word, as old versions of perf write "class java.lang.String". */
		const char *space = memrchr(at, ' ', stop - at);
		at = space ? space + 1 : at;
		add_plain_class(buf, at, stop - at);
		if (stop < end)
			pf_buf_add_string(buf, ", ");
		at = stop + 1;
	}
	pf_buf_add_char(buf, ')');
}

void pf_java_add_method(struct pf_buf *buf, const struct pf_java_method *method, bool signatures)
{
	if (method->holder.len) {
		pf_java_add_class(buf, method->holder.text, method->holder.len);
		pf_buf_add_char(buf, '.');
	}
	if (method->name.len)
		pf_buf_add(buf, method->name.text, method->name.len);
	if (signatures && method->descriptor.len)
		add_descriptor(buf, method->descriptor);
	else if (signatures && method->parameters.len >= 2)
		add_parameters(buf, method->parameters);
}

bool pf_java_respell(struct pf_buf *buf, const char *text, size_t len, bool signatures)
{
	struct pf_java_method method;
	if (!len || pf_java_parse_method(text, len, &method) != len)
		return false;
	pf_java_add_method(buf, &method, signatures);
	return true;
}
