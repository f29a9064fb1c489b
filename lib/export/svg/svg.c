/* Drawing a profile: settles what the options mean for it, and runs the steps of graph.h. */
#include "base/output.h"
#include "base/text.h"
#include "export/markup.h"
#include "export/svg/graph.h"

#define DEFAULT_WIDTH 1200
#define DEFAULT_FONT_WIDTH 0.59

static void graph_deinit(struct pf_graph *graph)
{
	pf_diag_deinit(&graph->diag);
	free(graph->names.items);
	free(graph->name_ids);
	free(graph->tier_ids);
	pf_arena_deinit(&graph->texts);
	free(graph->stacks.items);
	free(graph->places);
	pf_timeline_deinit(&graph->timeline);
	free(graph->strip.weights);
	free(graph->sums);
	free(graph->bands.items);
	free(graph->boxes.items);
}

static struct pf_error *settle_totals(struct pf_graph *graph)
{
	const struct pf_profile *profile = graph->profile;
	double scaled = graph->style->total * (double)pf_power_of_ten(profile->decimals) + 0.5;
	if (scaled >= 0x1p64)
		return pf_error_usage("--total is too large for weights with fractions");
	uint64_t total = (uint64_t)scaled;
	if (!profile->now.total.weight && !profile->before.total.weight)
		return pf_error_empty("there is nothing to draw: every weight is 0");
	if (total && total < profile->now.total.weight) {
		char sum[PF_DECIMAL_SIZE];
		pf_text_decimal(sum, profile->now.total.weight, profile->decimals);
		pf_diag_warn(&graph->diag, "--total is ignored: the weights add up to more, %s",
			     sum);
		total = 0;
	}
	graph->total = total;
	graph->whole = pf_max(total, profile->now.total.weight);
	graph->before = profile->is_diff ? pf_max(total, profile->before.total.weight) : 0;
	return NULL;
}

static struct pf_error *settle_options(struct pf_graph *graph)
{
	const struct pf_style *style = graph->style;
	graph->measure = pf_measure_make(graph->profile, style->count_name, style->factor);
	graph->width = style->width ? style->width : DEFAULT_WIDTH;
	graph->font_width = style->font_width ? style->font_width : DEFAULT_FONT_WIDTH;
	graph->palette = style->palette;
	/* These three ask for colour that goes by name, and not by kind. */
	bool by_name = style->hash || style->random || style->consistent;
	if (!graph->palette)
		PF_TRY(pf_palette_find(by_name ? "hot" : "kind", &graph->palette));
	graph->background =
		style->has_background ? style->background : pf_palette_background(graph->palette);
	PF_TRY(settle_totals(graph));
	graph->is_chart = style->chart && !graph->profile->is_diff;
	if (style->chart && !graph->is_chart)
		pf_diag_warn(&graph->diag, "--flamechart is ignored: a diff has no order in time");
	if (style->nameattr.refused)
		pf_diag_warn(&graph->diag, "--nameattr: %s, and is left out (%zu in all)",
			     pf_buf_text(&style->nameattr.first_refusal), style->nameattr.refused);
	return NULL;
}

/* Puts the stacks in the order in which the viewer gets them, and finds their times. */
static struct pf_error *gather(struct pf_graph *graph)
{
	if (!pf_graph_collect(graph) || (graph->places && !pf_timeline_init(graph)))
		return pf_error_nomem();
	if (graph->timeline.tick)
		return pf_graph_measure_strip(graph) ? NULL : pf_error_nomem();
	if (graph->is_chart && !graph->profile->runs.len)
		return pf_error_usage("a flame chart needs a profile read with PF_READ_KEEP_ORDER");
	return !graph->is_chart || pf_graph_collect_runs(graph) ? NULL : pf_error_nomem();
}

static struct pf_error *draw(struct pf_graph *graph, struct pf_buf *svg)
{
	PF_AUTO_BUF struct pf_buf payload = { 0 };
	PF_TRY(settle_options(graph));
	PF_TRY(pf_graph_name(graph));
	if (graph->style->consistent && !graph->profile->is_diff)
		PF_TRY(pf_graph_share_colors(graph));
	PF_TRY(gather(graph));
	if (!pf_graph_pack(graph, &payload) ||
	    (pf_graph_is_timed(graph) && !pf_graph_chart(graph)) ||
	    (graph->style->reverse && !pf_graph_reverse(graph)) || !pf_graph_lay_out(graph))
		return pf_error_nomem();
	pf_graph_add_page(graph, &payload, svg);
	if (svg->len > PF_GRAPH_MAX_SIZE)
		return pf_error_create("the graph is larger than the limit of %zu MiB; try a "
				       "larger --minwidth, or --fold-recursion",
				       PF_GRAPH_MAX_SIZE >> 20);
	return svg->failed ? pf_error_nomem() : pf_diag_finish(&graph->diag, false);
}

struct pf_error *pf_profile_write_svg(const struct pf_profile *profile,
				      const struct pf_style *style, struct pf_output *out)
{
	if (!style)
		style = &pf_style_default;
	PF_CLEANUP(graph_deinit) struct pf_graph graph = { profile, style };
	PF_AUTO_BUF struct pf_buf svg = { 0 };
	PF_AUTO_BUF struct pf_buf ascii = { 0 };
	pf_diag_init(&graph.diag, NULL, style->log, style->context);
	PF_TRY(draw(&graph, &svg));
	const struct pf_buf *file = &svg;
	if (pf_style_needs_ascii(style)) {
		pf_markup_add_ascii(&ascii, svg.data, svg.len);
		file = &ascii;
	}
	if (file->failed)
		return pf_error_nomem();
	pf_output_write(out, file->data, file->len);
	return NULL;
}
