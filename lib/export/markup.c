/* Checking UTF-8 and escaping markup. */
#include "export/markup.h"

/* The length of the character at @at, whose value goes to *@code; 0 if it is not valid UTF-8. */
static size_t decode(const unsigned char *at, size_t left, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	*code = *at;
	if (*at < 0x80)
		return 1;
	size_t len = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
	if (*at < 0xc0 || *at > 0xf4 || len > left)
		return 0;
	*code &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (at[i] & 0x3f);
	}
	bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
	return *code < least[len] || *code > 0x10ffff || surrogate ? 0 : len;
}

/* Leaves out what XML forbids, and the overrides that would reorder the numbers after a name. */
static bool is_printable(uint32_t code)
{
	if (code < 0xa0)
		return code >= ' ' && code < 0x7f;
	return code != 0xfffe && code != 0xffff && (code < 0x202a || code > 0x202e) &&
	       (code < 0x2066 || code > 0x2069);
}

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
		size_t size = decode(text + at, len - at, &code);
		const char *entity = escape ? entity_for(code) : NULL;
		if (size && is_printable(code) && !entity) {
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
		size_t size = decode((const unsigned char *)markup + at, len - at, &code);
		if (size == 1)
			pf_buf_add_char(buf, markup[at]);
		else
			pf_buf_printf(buf, "&#x%x;", size ? code : 0xfffd);
		at += pf_max(size, 1);
	}
}
