/*
 * A growing string of bytes. A zeroed one is empty. Running out of memory is sticky: append
 * freely, then check failed once.
 */
#pragma once

#include "base/util.h"

#include <stdarg.h>

struct pf_buf {
	char *data; /* NULL until something is added; from then on data[len] is NUL. */
	size_t len, cap;
	bool failed;
};

#define PF_AUTO_BUF PF_CLEANUP(pf_buf_deinit)

void pf_buf_deinit(struct pf_buf *buf);
/* Makes room for @more bytes and a NUL. */
bool pf_buf_reserve(struct pf_buf *buf, size_t more);
void pf_buf_add(struct pf_buf *buf, const void *bytes, size_t len);
PF_PRINTF(2, 3) void pf_buf_printf(struct pf_buf *buf, const char *fmt, ...);
PF_PRINTF(2, 0) void pf_buf_vprintf(struct pf_buf *buf, const char *fmt, va_list args);
/* Appends an unsigned LEB128 number. */
void pf_buf_add_varint(struct pf_buf *buf, uint64_t value);
/* Hands over the bytes, for free(), and leaves @buf empty. NULL if memory ran out at any point. */
char *pf_buf_take(struct pf_buf *buf);

static inline void pf_buf_add_string(struct pf_buf *buf, const char *text)
{
	pf_buf_add(buf, text, strlen(text));
}

static inline void pf_buf_add_char(struct pf_buf *buf, char c)
{
	pf_buf_add(buf, &c, 1);
}

/* Shortens it to @len bytes. */
static inline void pf_buf_truncate(struct pf_buf *buf, size_t len)
{
	if (len < buf->len) {
		buf->len = len;
		buf->data[len] = '\0';
	}
}

/* Never NULL. */
static inline const char *pf_buf_text(const struct pf_buf *buf)
{
	return buf->data ? buf->data : "";
}

/* A formatted string for free(), or NULL. */
PF_PRINTF(1, 2) char *pf_string_format(const char *fmt, ...);
