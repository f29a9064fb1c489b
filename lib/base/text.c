/* Formatting that does not depend on the locale. */
#include "base/text.h"

#include "perfflame.h"

size_t pf_text_decimal(char *text, uint64_t value, unsigned int decimals)
{
	char digits[PF_DECIMAL_SIZE];
	size_t count = 0, len = 0;
	for (; decimals && value % 10 == 0; decimals--)
		value /= 10;
	do {
		digits[count++] = (char)('0' + value % 10);
		value /= 10;
	} while (value || count <= decimals);
	while (count) {
		if (count == decimals)
			text[len++] = '.';
		text[len++] = digits[--count];
	}
	text[len] = '\0';
	return len;
}

size_t pf_text_decode(const char *text, size_t left, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *at = (const unsigned char *)text;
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

bool pf_text_is_printable(uint32_t code)
{
	if (code < 0xa0)
		return code >= ' ' && code < 0x7f;
	return code != 0xfffe && code != 0xffff && (code < 0x202a || code > 0x202e) &&
	       (code < 0x2066 || code > 0x2069);
}

void pf_text_add_printable(struct pf_buf *buf, const char *text)
{
	for (const char *end = strchr(text, 0); text < end;) {
		uint32_t code;
		size_t size = pf_text_decode(text, end - text, &code);
		if (size && pf_text_is_printable(code)) {
			pf_buf_add(buf, text, size);
			text += size;
		} else {
			pf_buf_printf(buf, "\\x%02x", (unsigned char)*text++);
		}
	}
}

char *pf_printable(const char *text)
{
	struct pf_buf copy = { 0 };
	pf_buf_add(&copy, "", 0);
	pf_text_add_printable(&copy, text);
	return pf_buf_take(&copy);
}
