/*
 * A flame graph on its way to SVG. It is a row of stacks, in the order in which they stand from
 * left to right. A frame is a run of neighbours that agree up to its depth, so whatever is known
 * about a frame is the difference of two running sums. The viewer works in the same way.
 *
 * A tier is one of the ways in which a function ran: compiled, inlined, interpreted. The tiers of a
 * function are neighbouring names, and all are drawn as the first. A band is a part of the row that
 * takes the whole width: a chart has one for each thread, and any other graph has just one.
 */
#pragma once

#include "base/diag.h"
#include "export/amount.h"
#include "export/svg/geometry.h"
#include "export/svg/style.h"
#include "export/svg/timeline.h"

/* The space on either side of the frames, and around the text within one. In pixels. */
#define PF_GRAPH_MARGIN 10
#define PF_GRAPH_PADDING 3
/* In bytes. The steps stop early once the file is sure to be larger: no browser would open it. */
#define PF_GRAPH_MAX_SIZE ((size_t)256 << 20)
#define PF_STRIP_HEIGHT 40
#define PF_MAX_TIERS 4
#define PF_GRAPH_ELLIPSIS "\u2026"

/* What frames that look alike share: their text and, except in a diff, their category. */
struct pf_name {
	const char *text; /* Printable UTF-8. */
	const char
		*brief;	 /* For narrow frames: without template arguments. It may be text itself. */
	const char *key; /* With its suffix, as --nameattr and --cp know it. */
	uint32_t len, key_len;
	uint32_t cuts[2]; /* Where the last two parts of the brief name start, and the last. */
	uint32_t color;
	uint32_t tiers; /* How many names, from this one on, are drawn as this one. */
	enum pf_category category;
	const struct pf_decoration *decoration; /* May be NULL. */
};

struct pf_graph_stack {
	struct pf_stack frames;
	struct pf_tally now, before;
	double width; /* Its weight; if it disappeared, the weight that it had, normalised. */
	uint32_t depth;
	uint32_t waker; /* The index of the first frame that is a waker's, or the depth. */
	uint32_t id;	/* The profile's. */
};

/* Adds up the stacks that come before one. */
struct pf_running_sums {
	struct pf_tally now, before;
	double width;
	double running; /* The part of the width that is not off the CPU. */
};

/* A frame that is wide enough for the picture. */
struct pf_box {
	uint32_t name, depth; /* The root has depth 0. */
	uint32_t first, end;  /* Its stacks. */
	uint32_t band;
	uint64_t self;
	uint64_t tiers[PF_MAX_TIERS]; /* Its weight in each, if its name has several. */
};

struct pf_band {
	uint32_t first, end; /* Its stacks. */
	uint32_t row;	     /* That of its root. */
};

/* The weight of each layer in each column of the timeline; see strip.c. */
struct pf_strip {
	double *weights;
	size_t columns;
	bool shows[PF_CATEGORY_COUNT];
};

struct pf_graph {
	const struct pf_profile *profile;
	const struct pf_style *style;
	const struct pf_palette *palette;
	struct pf_diag diag;
	struct pf_measure measure;
	struct pf_background background;
	double width, font_width;
	bool is_chart;

	PF_ARRAY(struct pf_name) names; /* Name 0 is the root's; the others are sorted. */
	uint32_t *name_ids;		/* By frame id * 2, plus 1 for a waker's frame. */
	uint8_t *tier_ids;		/* Likewise. NULL if no name has several tiers. */
	struct pf_arena texts;

	PF_ARRAY(struct pf_graph_stack) stacks;
	bool from_leaf;		/* How the stacks are read at present. */
	uint64_t total;		/* That of --total, or 0. */
	uint64_t whole, before; /* What shares are shares of: the totals, or --total. */

	uint32_t *places; /* By the profile's stack id, its place in the order from the root. */
	struct pf_timeline timeline;
	struct pf_strip strip;

	struct pf_running_sums *sums; /* One for each stack and one for the end. */
	PF_ARRAY(struct pf_band) bands;
	PF_ARRAY(struct pf_box) boxes;
	uint32_t rows;
	double full_width; /* The root's, in the unit of the stacks' widths. */
};

static inline size_t pf_graph_slot_at(const struct pf_graph *graph,
				      const struct pf_graph_stack *stack, uint32_t level)
{
	uint32_t index = graph->from_leaf ? stack->depth - 1 - level : level;
	return 2 * (size_t)pf_stack_frame(stack->frames, index) + (index >= stack->waker);
}

/* The name at @level of @stack, where 0 is next to the root of the graph. */
static inline uint32_t pf_graph_name_at(const struct pf_graph *graph,
					const struct pf_graph_stack *stack, uint32_t level)
{
	return graph->name_ids[pf_graph_slot_at(graph, stack, level)];
}

/* What must be added to that name to get the one of the tier in which it ran. */
static inline uint32_t pf_graph_tier_at(const struct pf_graph *graph,
					const struct pf_graph_stack *stack, uint32_t level)
{
	return graph->tier_ids ? graph->tier_ids[pf_graph_slot_at(graph, stack, level)] : 0;
}

/* The place, in the order from the root, of the stack of the sample table's row @row. */
static inline uint32_t pf_graph_place_of_row(const struct pf_graph *graph, size_t row)
{
	return graph->places[pf_samples_value(&graph->profile->samples, PF_COLUMN_STACK, row)];
}

/* Whether the frames stand on an axis of time. */
static inline bool pf_graph_is_timed(const struct pf_graph *graph)
{
	return graph->is_chart && graph->timeline.tick;
}

/* How many levels, up to @limit, two stacks share, given that they share @level. */
static inline uint32_t pf_graph_shared(const struct pf_graph *graph, const struct pf_graph_stack *a,
				       const struct pf_graph_stack *b, uint32_t level,
				       uint32_t limit)
{
	limit = pf_min(limit, pf_min(a->depth, b->depth));
	for (; level < limit; level++) {
		/* The same frames have the same names, and are far quicker to compare. */
		if (!graph->from_leaf)
			level = pf_stack_mismatch(a->frames, b->frames, level, limit);
		if (level == limit ||
		    pf_graph_name_at(graph, a, level) != pf_graph_name_at(graph, b, level))
			break;
	}
	return level;
}

/* Whether colour shows kind, with nothing that overrides it. */
static inline bool pf_graph_shows_kind(const struct pf_graph *graph)
{
	return pf_palette_shows_kind(graph->palette) && !graph->profile->is_diff &&
	       !graph->style->consistent;
}

/* The steps of a drawing, in their order. Those that return a bool fail only for lack of memory. */

/* names.c: fills names and name_ids. */
struct pf_error *pf_graph_name(struct pf_graph *graph);
/* palette_map.c: takes colours from the palette.map of --cp, and adds the new names to it. */
struct pf_error *pf_graph_share_colors(struct pf_graph *graph);
/* order.c: fills stacks, in order from the root, and places if there is a sample table. */
bool pf_graph_collect(struct pf_graph *graph);
/* order.c: for a chart without times, fills stacks anew in the order of the input. */
bool pf_graph_collect_runs(struct pf_graph *graph);
/* payload.c: appends, in base64, all that the viewer needs. */
bool pf_graph_pack(const struct pf_graph *graph, struct pf_buf *text);
/* strip.c: fills strip. */
bool pf_graph_measure_strip(struct pf_graph *graph);
/* chart.c: for a chart with times, fills bands, and stacks anew. */
bool pf_graph_chart(struct pf_graph *graph);
/* order.c: puts the stacks in order from the leaf. */
bool pf_graph_reverse(struct pf_graph *graph);
/* boxes.c: fills sums and boxes. */
bool pf_graph_lay_out(struct pf_graph *graph);
/* page.c: appends the document, with @payload in it. */
void pf_graph_add_page(const struct pf_graph *graph, const struct pf_buf *payload,
		       struct pf_buf *svg);

/* shorten.c, for names.c: sets a name's brief form and cuts. False without memory. */
bool pf_name_abridge(struct pf_name *name, struct pf_arena *arena);
/* shorten.c, for frames.c: appends as markup what fits of @name in @room columns, at least 4. */
void pf_name_add_fitted(struct pf_buf *svg, const struct pf_name *name, size_t room);

/* For page.c. frames.c: appends the boxes, in rows from @top down. */
void pf_graph_add_frames(const struct pf_graph *graph, double top, struct pf_buf *svg);
/* strip.c: appends the strip, PF_STRIP_HEIGHT high. */
void pf_graph_add_strip(const struct pf_graph *graph, double top, struct pf_buf *svg);
/* axis.c: appends labels that stand on @baseline, with lines that go on for @length below it. */
void pf_graph_add_axis(const struct pf_graph *graph, double baseline, double length,
		       struct pf_buf *svg);
/* frames.c: sets in @shown the categories whose colours @box has. */
void pf_graph_mark_categories(const struct pf_graph *graph, const struct pf_box *box, bool *shown);
/* What a legend calls @category. */
const char *pf_graph_category_name(const struct pf_graph *graph, enum pf_category category);
