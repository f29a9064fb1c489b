/* The colours of frames and of the page. A colour is 0xrrggbb. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "export/category.h"

/* A diff's colours run from -PF_CHANGE_STEPS, the most lost, to as much gained. */
#define PF_CHANGE_STEPS 8

/* A gradient, from the top of the page. */
struct pf_background {
	uint32_t top, bottom;
};

struct pf_palette;

/* These two list the names, and give NULL after the last. */
const char *pf_palette_name(uint32_t index);
const char *pf_background_name(uint32_t index);

/* An unknown name is a usage error that lists the known ones. */
struct pf_error *pf_palette_find(const char *name, const struct pf_palette **ret);
/* Whether colour shows the category, so that a legend can explain it. */
bool pf_palette_shows_kind(const struct pf_palette *palette);
/* Whether the frames after a "--" frame are a waker's. */
bool pf_palette_shows_chain(const struct pf_palette *palette);
struct pf_background pf_palette_background(const struct pf_palette *palette);
/* The palette picks a hue for @name and @category, and the low bits of @shade a colour of it. */
uint32_t pf_palette_color(const struct pf_palette *palette, const char *name,
			  enum pf_category category, uint32_t shade);

struct pf_error *pf_background_parse(const char *text, struct pf_background *ret);
bool pf_background_is_dark(struct pf_background background);

/* The mean of @colors by @weights, of which some must be more than 0. */
uint32_t pf_color_blend(const uint32_t *colors, const uint32_t *weights, size_t count);
/* It is unlike any category's. */
uint32_t pf_color_of_burst(struct pf_background background);
uint32_t pf_color_of_change(int step);
/* "rgb(1,2,3)" */
void pf_color_add(struct pf_buf *buf, uint32_t color);
