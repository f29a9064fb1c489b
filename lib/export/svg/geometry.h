/* Writing lengths and outlines. */
#pragma once

#include "base/buf.h"

/* Appends a number that is not negative, to two decimals. */
void pf_svg_add_number(struct pf_buf *svg, double value);
/* Appends ` name="value"`, likewise. */
void pf_svg_add_length(struct pf_buf *svg, const char *name, double value);
/* Appends a rectangle as path data. */
void pf_svg_add_outline(struct pf_buf *svg, double x, double y, double width, double height);
