/* Users' text on its way into XML, HTML and JSON: any bytes in, only text out. */
#pragma once

#include "base/buf.h"

/* Appends printable UTF-8. Bytes of control characters and of anything invalid read \xNN. */
void pf_markup_add_clean(struct pf_buf *buf, const char *bytes, size_t len);
/* The same, escaped for the content of an element or for a quoted attribute. */
void pf_markup_add(struct pf_buf *buf, const char *bytes, size_t len);
/* Appends markup in valid UTF-8 with every character beyond ASCII as a character reference. */
void pf_markup_add_ascii(struct pf_buf *buf, const char *markup, size_t len);

static inline void pf_markup_add_string(struct pf_buf *buf, const char *text)
{
	pf_markup_add(buf, text, strlen(text));
}
