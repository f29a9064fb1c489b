/* A growing string of bytes. */
#include "base/buf.h"

#include "base/array.h"

#include <stdio.h>

void pf_buf_deinit(struct pf_buf *buf)
{
	free(buf->data);
	*buf = (struct pf_buf){ 0 };
}

bool pf_buf_reserve(struct pf_buf *buf, size_t more)
{
	if (buf->failed)
		return false;
	if (more < buf->cap - buf->len)
		return true;
	if (more >= SIZE_MAX / 2 - buf->len ||
	    !pf_array_grow(&buf->data, &buf->cap, buf->len + more + 1, 1)) {
		buf->failed = true;
		return false;
	}
	buf->data[buf->len] = '\0';
	return true;
}

void pf_buf_add(struct pf_buf *buf, const void *bytes, size_t len)
{
	if (!len || !pf_buf_reserve(buf, len))
		return;
	memcpy(buf->data + buf->len, bytes, len);
	buf->len += len;
	buf->data[buf->len] = '\0';
}

void pf_buf_vprintf(struct pf_buf *buf, const char *fmt, va_list args)
{
	size_t need = 64;
	while (pf_buf_reserve(buf, need)) {
		va_list copy;
		va_copy(copy, args);
		int len = vsnprintf(buf->data + buf->len, buf->cap - buf->len, fmt, copy);
		va_end(copy);
		if (len >= 0 && (size_t)len < buf->cap - buf->len) {
			buf->len += len;
			return;
		}
		buf->data[buf->len] = '\0';
		buf->failed = len < 0;
		need = len;
	}
}

void pf_buf_printf(struct pf_buf *buf, const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	pf_buf_vprintf(buf, fmt, args);
	va_end(args);
}

void pf_buf_add_varint(struct pf_buf *buf, uint64_t value)
{
	uint8_t bytes[10];
	size_t len = 0;
	for (; value > 0x7f; value >>= 7)
		bytes[len++] = (value & 0x7f) | 0x80;
	bytes[len++] = value;
	pf_buf_add(buf, bytes, len);
}

char *pf_buf_take(struct pf_buf *buf)
{
	char *data = pf_buf_reserve(buf, 0) ? PF_TAKE(buf->data) : NULL;
	pf_buf_deinit(buf);
	return data;
}

char *pf_string_format(const char *fmt, ...)
{
	struct pf_buf buf = { 0 };
	va_list args;
	va_start(args, fmt);
	pf_buf_vprintf(&buf, fmt, args);
	va_end(args);
	return pf_buf_take(&buf);
}
