/* Palettes: the default, which shows kind, and those that flamegraph.pl's users know by name. */
#include "export/svg/palette.h"

#include "base/text.h"

#define WHITE 0xffffff
#define BLACK 0x000000
/* Few shades keep the file small and let the viewer paint narrow frames in batches. */
#define HUE_SHADES 32
#define KIND_SHADES 4

enum hue { HOT, MEM, IO, RED, GREEN, BLUE, AQUA, YELLOW, PURPLE, ORANGE };

/* The two ends of each hue's range. */
static const uint32_t hues[][2] = {
	[HOT] = { 0xe8452c, 0xf8d838 },	   [MEM] = { 0x18c838, 0x10e0d0 },
	[IO] = { 0x7474dc, 0xa4a4f4 },	   [RED] = { 0xe25050, 0xfa8484 },
	[GREEN] = { 0x40c840, 0x74f074 },  [BLUE] = { 0x7070e4, 0x9898fc },
	[AQUA] = { 0x44b8b8, 0x70dcdc },   [YELLOW] = { 0xbcbc38, 0xe4e448 },
	[PURPLE] = { 0xc860c8, 0xf484f4 }, [ORANGE] = { 0xd47c10, 0xfca428 },
};

enum page { PAGE_YELLOW, PAGE_BLUE, PAGE_GREEN, PAGE_GREY, PAGE_PLAIN };

static const struct {
	const char *name;
	struct pf_background background;
} pages[] = {
	[PAGE_YELLOW] = { "yellow", { 0xf4f4ec, 0xf0eeb8 } },
	[PAGE_BLUE] = { "blue", { 0xf0f0f4, 0xdee0fc } },
	[PAGE_GREEN] = { "green", { 0xf0f4f0, 0xdcf8dc } },
	[PAGE_GREY] = { "grey", { 0xf8f8f8, 0xe6e6e6 } },
	[PAGE_PLAIN] = { "white", { WHITE, WHITE } },
};

struct pf_palette {
	const char *name;
	enum page page;
	enum hue hue; /* Used if there is no chooser. */
	enum hue (*choose)(const char *name, enum pf_category category);
};

static bool is_jit(enum pf_category category)
{
	return category <= PF_CATEGORY_INTERPRETED;
}

/* What the language palettes share: kernel orange, C++ yellow and other native code red. */
static enum hue choose_system(const char *name, enum pf_category category)
{
	if (category == PF_CATEGORY_KERNEL)
		return ORANGE;
	return strstr(name, "::") ? YELLOW : RED;
}

/* Folded text without suffixes spells methods as the JVM does: a/B:.run, or java/lang/Thread.run */
static bool is_spelled_as_java(const char *name)
{
	static const char *const packages[] = { "java/", "javax/", "jdk/", "sun/",
						"com/",	 "org/",   "net/", "io/" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(packages); i++)
		if (pf_string_starts(name + (*name == 'L'), packages[i]))
			return true;
	return strstr(name, ":::") || strstr(name, ":.");
}

static enum hue choose_java(const char *name, enum pf_category category)
{
	if (category == PF_CATEGORY_INLINED)
		return AQUA;
	return is_jit(category) || is_spelled_as_java(name) ? GREEN : choose_system(name, category);
}

static enum hue choose_js(const char *name, enum pf_category category)
{
	bool has_path = strchr(name, '/');
	if (is_jit(category))
		return has_path ? GREEN : AQUA;
	enum hue hue = choose_system(name, category);
	if (hue != RED)
		return hue;
	if ((has_path && strstr(name, ".js")) || strcmp(name, " ") == 0)
		return GREEN;
	return strchr(name, ':') ? AQUA : RED;
}

static enum hue choose_perl(const char *name, enum pf_category category)
{
	enum hue hue = choose_system(name, category);
	bool is_perl = is_jit(category) || strstr(name, "Perl") || strstr(name, ".pl");
	return hue == RED && is_perl ? GREEN : hue;
}

static enum hue choose_chain(const char *name, enum pf_category category)
{
	(void)name;
	return category == PF_CATEGORY_WAKER ? AQUA : BLUE;
}

static const struct pf_palette palettes[] = {
	{ "kind", PAGE_PLAIN },
	{ "hot", PAGE_YELLOW, HOT },
	{ "mem", PAGE_GREEN, MEM },
	{ "io", PAGE_BLUE, IO },
	{ "wakeup", PAGE_BLUE, AQUA },
	{ "chain", PAGE_BLUE, .choose = choose_chain },
	{ "java", PAGE_YELLOW, .choose = choose_java },
	{ "js", PAGE_YELLOW, .choose = choose_js },
	{ "perl", PAGE_YELLOW, .choose = choose_perl },
	{ "red", PAGE_GREY, RED },
	{ "green", PAGE_GREY, GREEN },
	{ "blue", PAGE_GREY, BLUE },
	{ "aqua", PAGE_GREY, AQUA },
	{ "yellow", PAGE_GREY, YELLOW },
	{ "purple", PAGE_GREY, PURPLE },
	{ "orange", PAGE_GREY, ORANGE },
};

const char *pf_palette_name(uint32_t index)
{
	return index < PF_ARRAY_SIZE(palettes) ? palettes[index].name : NULL;
}

struct pf_error *pf_palette_find(const char *name, const struct pf_palette **ret)
{
	for (size_t i = 0; i < PF_ARRAY_SIZE(palettes); i++) {
		if (strcmp(palettes[i].name, name) == 0) {
			*ret = &palettes[i];
			return NULL;
		}
	}
	PF_AUTO_BUF struct pf_buf known = { 0 };
	for (size_t i = 0; i < PF_ARRAY_SIZE(palettes); i++)
		pf_buf_printf(&known, "%s%s", i ? ", " : "", palettes[i].name);
	return pf_error_usage("'%s' is not a palette; there are %s", name, pf_buf_text(&known));
}

bool pf_palette_shows_kind(const struct pf_palette *palette)
{
	return palette == palettes;
}

bool pf_palette_shows_chain(const struct pf_palette *palette)
{
	return palette->choose == choose_chain;
}

struct pf_background pf_palette_background(const struct pf_palette *palette)
{
	return pages[palette->page].background;
}

/* The colour that is @part / @whole of the way from @from to @to. */
static uint32_t mix(uint32_t from, uint32_t to, uint32_t part, uint32_t whole)
{
	uint32_t color = 0;
	for (int shift = 0; shift < 24; shift += 8)
		color |= ((from >> shift & 0xff) * (whole - part) + (to >> shift & 0xff) * part) /
				 whole
			 << shift;
	return color;
}

uint32_t pf_palette_color(const struct pf_palette *palette, const char *name,
			  enum pf_category category, uint32_t shade)
{
	if (strcmp(name, "-") == 0)
		return 0xc8c8c8;
	if (strcmp(name, "--") == 0)
		return 0xa0a0a0;
	if (pf_palette_shows_kind(palette)) {
		/* Just enough to tell neighbours apart. */
		uint32_t color = pf_category_color(category);
		return mix(mix(color, BLACK, 3, 100), mix(color, WHITE, 9, 100),
			   shade % KIND_SHADES, KIND_SHADES - 1);
	}
	enum hue hue = palette->choose ? palette->choose(name, category) : palette->hue;
	return mix(hues[hue][0], hues[hue][1], shade % HUE_SHADES, HUE_SHADES - 1);
}

const char *pf_background_name(uint32_t index)
{
	return index < PF_ARRAY_SIZE(pages) ? pages[index].name : NULL;
}

struct pf_error *pf_background_parse(const char *text, struct pf_background *ret)
{
	if (*text == '#' && strlen(text) == 7 && strspn(text + 1, "0123456789abcdefABCDEF") == 6) {
		ret->top = ret->bottom = strtoul(text + 1, NULL, 16);
		return NULL;
	}
	for (size_t i = 0; i < PF_ARRAY_SIZE(pages); i++) {
		if (strcmp(pages[i].name, text) == 0) {
			*ret = pages[i].background;
			return NULL;
		}
	}
	return pf_error_usage("'%s' is not yellow, blue, green, grey, white or #rrggbb", text);
}

bool pf_background_is_dark(struct pf_background background)
{
	uint32_t color = background.top;
	return 3 * (color >> 16) + 6 * (color >> 8 & 0xff) + (color & 0xff) < 10 * 128;
}

uint32_t pf_color_blend(const uint32_t *colors, const uint32_t *weights, size_t count)
{
	uint32_t color = 0;
	for (int shift = 0; shift < 24; shift += 8) {
		uint32_t sum = 0, whole = 0;
		for (size_t i = 0; i < count; i++) {
			sum += weights[i] * (colors[i] >> shift & 0xff);
			whole += weights[i];
		}
		color |= (2 * sum + whole) / pf_max(2 * whole, 1) << shift;
	}
	return color;
}

uint32_t pf_color_of_burst(struct pf_background background)
{
	return pf_background_is_dark(background) ? WHITE : 0x3b3340;
}

uint32_t pf_color_of_change(int step)
{
	return mix(0xe4e4e4, step > 0 ? 0xf2604c : 0x4c94f0, abs(step), PF_CHANGE_STEPS);
}

void pf_color_add(struct pf_buf *buf, uint32_t color)
{
	char text[3 * PF_DECIMAL_SIZE] = "rgb(";
	size_t len = strlen(text);
	for (int shift = 16; shift >= 0; shift -= 8) {
		len += pf_text_decimal(text + len, color >> shift & 0xff, 0);
		text[len++] = shift ? ',' : ')';
	}
	pf_buf_add(buf, text, len);
}
