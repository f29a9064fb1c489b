/* The drawing options, checked and parsed. */
#pragma once

#include "export/svg/nameattr.h"
#include "export/svg/palette.h"

struct pf_style {
	/* Owned; NULL where the option was not given. */
	char *title, *subtitle, *notes, *font, *count_name, *name_type, *encoding;
	/* 0 where the option was not given and the default depends on more. */
	double width, font_width, total;
	double row_height, font_size, factor;
	double min_width; /* In pixels, or in percent. */
	bool min_is_percent, has_min_width;
	const struct pf_palette *palette; /* NULL if not given. */
	struct pf_background background;
	bool has_background;
	bool hash, random, consistent;
	bool reverse, inverted, chart, negate, by_width;
	bool split_tiers, no_timeline;
	struct pf_nameattr nameattr;
	pf_log_fn *log;
	void *context;
};

/* What a NULL style stands for. */
extern const struct pf_style pf_style_default;

PF_DEFINE_CLEANUP(pf_style)

/* Whether the encoding asked for cannot hold UTF-8, so that the file must keep to ASCII. */
bool pf_style_needs_ascii(const struct pf_style *style);
