/* Lengths and outlines as SVG spells them. */
#include "export/svg/geometry.h"

#include "base/text.h"

#include <math.h>

void pf_svg_add_number(struct pf_buf *svg, double value)
{
	char digits[PF_DECIMAL_SIZE];
	pf_buf_add(svg, digits, pf_text_decimal(digits, (uint64_t)(fmax(value, 0) * 100 + 0.5), 2));
}

void pf_svg_add_length(struct pf_buf *svg, const char *name, double value)
{
	pf_buf_add_char(svg, ' ');
	pf_buf_add_string(svg, name);
	pf_buf_add(svg, "=\"", 2);
	pf_svg_add_number(svg, value);
	pf_buf_add_char(svg, '"');
}

void pf_svg_add_outline(struct pf_buf *svg, double x, double y, double width, double height)
{
	const double numbers[] = { x, y, width, height, x };
	for (size_t i = 0; i < PF_ARRAY_SIZE(numbers); i++) {
		pf_buf_add_char(svg, "M hvH"[i]);
		pf_svg_add_number(svg, numbers[i]);
	}
	pf_buf_add_char(svg, 'z');
}
