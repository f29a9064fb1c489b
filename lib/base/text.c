/* Formatting that does not depend on the locale. */
#include "base/text.h"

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

void pf_text_add_printable(struct pf_buf *buf, const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at < ' ' || *at == 0x7f)
			pf_buf_printf(buf, "\\x%02x", *at);
		else
			pf_buf_add_char(buf, (char)*at);
	}
}
