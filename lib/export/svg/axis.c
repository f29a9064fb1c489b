/* The still picture's axis of time. share/flamegraph/clock.js picks the same marks. */
#include "export/svg/graph.h"

/* The room for a mark, in font sizes. */
#define MARK_WIDTH 6.7
#define LABEL_SIZE 0.9
#define MINUTE (60 * PF_NS_PER_S)
#define HOUR (60 * MINUTE)

/* The shortest round time of which @most cover @duration. */
static uint64_t choose_step(uint64_t duration, double most)
{
	static const uint8_t digits[] = { 1, 2, 5 };
	static const uint32_t seconds[] = { 10,	  20,	30,   60,   120,   300,	 600,
					    1200, 1800, 3600, 7200, 21600, 43200 };
	double least = (double)duration / pf_max(most, 1);
	for (uint64_t ten = 1; ten <= PF_NS_PER_S; ten *= 10)
		for (size_t i = 0; i < PF_ARRAY_SIZE(digits); i++)
			if ((double)(digits[i] * ten) >= least)
				return digits[i] * ten;
	for (size_t i = 0; i < PF_ARRAY_SIZE(seconds); i++)
		if ((double)(seconds[i] * PF_NS_PER_S) >= least)
			return seconds[i] * PF_NS_PER_S;
	return 24 * HOUR * ((uint64_t)(least / (24 * HOUR)) + 1);
}

static void add_label(struct pf_buf *svg, uint64_t time, uint64_t step)
{
	if (step % MINUTE) {
		pf_amount_add_number(svg, time, 9);
		pf_buf_add_string(svg, " s");
		return;
	}
	pf_amount_add_number(svg, time / (step % HOUR ? MINUTE : HOUR), 0);
	pf_buf_add_string(svg, step % HOUR ? " min" : " h");
}

void pf_graph_add_axis(const struct pf_graph *graph, double baseline, double length,
		       struct pf_buf *svg)
{
	const struct pf_timeline *timeline = &graph->timeline;
	double size = graph->style->font_size, across = graph->width - 2 * PF_GRAPH_MARGIN;
	uint64_t from = timeline->start * timeline->tick, to = timeline->end * timeline->tick;
	uint64_t step = choose_step(to - from, across / pf_max(MARK_WIDTH * size, 20));
	pf_buf_add_string(svg, "<g");
	pf_svg_add_length(svg, "font-size", size * LABEL_SIZE);
	pf_buf_add_string(svg, ">\n");
	for (uint64_t time = (from + step - 1) / step * step; time < to; time += step) {
		double x = PF_GRAPH_MARGIN + across * (double)(time - from) / (double)(to - from);
		pf_buf_add_string(svg, "<path stroke=\"#c9ced6\" d=\"M");
		pf_svg_add_number(svg, x);
		pf_buf_add_char(svg, ' ');
		pf_svg_add_number(svg, baseline - size);
		pf_buf_add_char(svg, 'v');
		pf_svg_add_number(svg, size + length);
		pf_buf_add_string(svg, "\"/>");
		if (x + MARK_WIDTH / 2 * size > graph->width)
			continue;
		pf_buf_add_string(svg, "<text");
		pf_svg_add_length(svg, "x", x + PF_GRAPH_PADDING);
		pf_svg_add_length(svg, "y", baseline - 1);
		pf_buf_add_char(svg, '>');
		add_label(svg, time, step);
		pf_buf_add_string(svg, "</text>\n");
	}
	pf_buf_add_string(svg, "</g>\n");
}
