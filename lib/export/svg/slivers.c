/* Sorting slivers by colour and place, and joining those that touch into one outline. */
#include "export/svg/slivers.h"

#include "base/array.h"
#include "export/svg/geometry.h"

/* In pixels: slivers that are nearer to each other than this touch. */
#define TOUCHING 0.005
/* XML parsers limit the length of an attribute. */
#define MOST_PATH_BYTES 65536

static int compare_slivers(const void *left, const void *right)
{
	const struct pf_sliver *a = left, *b = right;
	if (a->color != b->color)
		return PF_COMPARE(a->color, b->color);
	return a->y != b->y ? PF_COMPARE(a->y, b->y) : PF_COMPARE(a->x, b->x);
}

/* Appends one outline for @first and those that go on from it. Returns the next sliver. */
static const struct pf_sliver *add_run(const struct pf_sliver *first, const struct pf_sliver *end,
				       double height, struct pf_buf *svg)
{
	const struct pf_sliver *last = first;
	while (last + 1 < end && last[1].color == first->color && last[1].y == first->y &&
	       last[1].x < last->x + last->width + TOUCHING)
		last++;
	pf_svg_add_outline(svg, first->x, first->y, last->x + last->width - first->x, height);
	return last + 1;
}

void pf_slivers_draw(struct pf_slivers *slivers, double height, struct pf_buf *svg)
{
	if (!slivers->len)
		return;
	pf_array_sort(slivers, compare_slivers);
	pf_buf_add_string(svg, "<g id=\"slivers\">\n");
	for (const struct pf_sliver *at = slivers->items, *end = at + slivers->len; at < end;) {
		uint32_t color = at->color;
		size_t start = svg->len;
		pf_buf_printf(svg, "<path fill=\"#%06x\" d=\"", color);
		while (at < end && at->color == color && svg->len - start < MOST_PATH_BYTES)
			at = add_run(at, end, height, svg);
		pf_buf_add_string(svg, "\"/>\n");
	}
	pf_buf_add_string(svg, "</g>\n");
}
