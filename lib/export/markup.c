/* Escaping markup. */
#include "export/markup.h"

#include "base/text.h"

static const char *entity_for(uint32_t code)
{
	switch (code) {
	case '&':
		return "&amp;";
	case '<':
		return "&lt;";
	case '>':
		return "&gt;";
	case '"':
		return "&quot;";
	case '\'':
		return "&#39;";
	default:
		return NULL;
	}
}

static void add_text(struct pf_buf *buf, const char *bytes, size_t len, bool escape)
{
	const unsigned char *text = (const unsigned char *)bytes;
	size_t copied = 0;
	for (size_t at = 0; at < len;) {
		uint32_t code;
		size_t size = pf_text_decode(bytes + at, len - at, &code);
		const char *entity = escape ? entity_for(code) : NULL;
		if (size && pf_text_is_printable(code) && !entity) {
			at += size;
			continue;
		}
		pf_buf_add(buf, bytes + copied, at - copied);
		if (size && entity)
			pf_buf_add_string(buf, entity);
		else
			pf_buf_printf(buf, "\\x%02x", text[at]);
		copied = ++at;
	}
	if (copied < len)
		pf_buf_add(buf, bytes + copied, len - copied);
}

void pf_markup_add_clean(struct pf_buf *buf, const char *bytes, size_t len)
{
	add_text(buf, bytes, len, false);
}

void pf_markup_add(struct pf_buf *buf, const char *bytes, size_t len)
{
	add_text(buf, bytes, len, true);
}

void pf_markup_add_ascii(struct pf_buf *buf, const char *markup, size_t len)
{
	for (size_t at = 0; at < len;) {
		uint32_t code;
		size_t size = pf_text_decode(markup + at, len - at, &code);
		if (size == 1)
			pf_buf_add_char(buf, markup[at]);
		else
			pf_buf_printf(buf, "&#x%x;", size ? code : 0xfffd);
		at += pf_max(size, 1);
	}
}
