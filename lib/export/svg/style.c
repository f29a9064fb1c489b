/* The drawing options, under the names that flamegraph.pl gave them, with their help. */
#include "export/svg/style.h"

#include <iconv.h>
#include <locale.h>
#include <strings.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

const struct pf_style pf_style_default = {
	.row_height = 16,
	.font_size = 12,
	.factor = 1,
	.min_width = 0.1,
};

struct option {
	struct pf_style_option about;
	struct pf_error *(*set)(struct pf_style *style, const struct option *option,
				const char *value);
	size_t offset;	    /* Of the field, for setters that serve several options. */
	double least, most; /* Of a number. */
};

static void *field_of(struct pf_style *style, const struct option *option)
{
	return (char *)style + option->offset;
}

static struct pf_error *set_flag(struct pf_style *style, const struct option *option,
				 const char *value)
{
	if (value)
		return pf_error_usage("it takes no value");
	*(bool *)field_of(style, option) = true;
	return NULL;
}

static struct pf_error *set_text(struct pf_style *style, const struct option *option,
				 const char *value)
{
	char **field = field_of(style, option);
	char *copy = NULL;
	if (*value && !(copy = strdup(value)))
		return pf_error_nomem();
	free(*field);
	*field = copy;
	return NULL;
}

/* Sets the option's field from the first @len bytes of @value. */
static struct pf_error *parse_number(struct pf_style *style, const struct option *option,
				     const char *value, size_t len)
{
	locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
	if (!plain)
		return pf_error_nomem();
	char *end;
	double number = strtod_l(value, &end, plain);
	freelocale(plain);
	if (!len || end != value + len || strspn(value, "0123456789.eE+-") != len)
		return pf_error_usage("'%s' is not a number", value);
	if (number < option->least || number > option->most)
		return pf_error_usage("%s is not between %g and %g", value, option->least,
				      option->most);
	*(double *)field_of(style, option) = number;
	return NULL;
}

static struct pf_error *set_number(struct pf_style *style, const struct option *option,
				   const char *value)
{
	return parse_number(style, option, value, strlen(value));
}

static struct pf_error *set_min_width(struct pf_style *style, const struct option *option,
				      const char *value)
{
	bool is_percent = pf_string_ends(value, "%");
	PF_TRY(parse_number(style, option, value, strlen(value) - is_percent));
	style->min_is_percent = is_percent;
	style->has_min_width = true;
	return NULL;
}

static struct pf_error *set_colors(struct pf_style *style, const struct option *option,
				   const char *value)
{
	(void)option;
	return pf_palette_find(value, &style->palette);
}

static struct pf_error *set_background(struct pf_style *style, const struct option *option,
				       const char *value)
{
	(void)option;
	if (*value)
		PF_TRY(pf_background_parse(value, &style->background));
	style->has_background = *value;
	return NULL;
}

static const char *name_order(uint32_t index)
{
	static const char *const orders[] = { "name", "width" };
	return index < PF_ARRAY_SIZE(orders) ? orders[index] : NULL;
}

static struct pf_error *set_sort(struct pf_style *style, const struct option *option,
				 const char *value)
{
	(void)option;
	if (strcmp(value, "name") != 0 && strcmp(value, "width") != 0)
		return pf_error_usage("'%s' is neither name nor width", value);
	style->by_width = strcmp(value, "width") == 0;
	return NULL;
}

static struct pf_error *set_nameattr(struct pf_style *style, const struct option *option,
				     const char *value)
{
	(void)option;
	return pf_nameattr_read(&style->nameattr, value);
}

bool pf_style_needs_ascii(const struct pf_style *style)
{
	return style->encoding && strcasecmp(style->encoding, "utf-8") != 0 &&
	       strcasecmp(style->encoding, "utf8") != 0;
}

/* Whether ASCII text, which is all that we write then, reads the same in the encoding @name. */
static bool extends_ascii(const char *name)
{
	char ascii['~' - ' ' + 2] = { '\n' }, read[sizeof(ascii)], *from = ascii, *to = read;
	size_t left = sizeof(ascii), room = sizeof(read);
	for (size_t i = 1; i < sizeof(ascii); i++)
		ascii[i] = (char)(' ' + i - 1);
	iconv_t decoder = iconv_open("UTF-8", name);
	if ((intptr_t)decoder == -1)
		return false;
	/* Some decoders hold a letter back until they know that no accent follows. */
	bool converted = iconv(decoder, &from, &left, &to, &room) == 0 &&
			 iconv(decoder, NULL, NULL, &to, &room) == 0;
	iconv_close(decoder);
	return converted && !room && memcmp(ascii, read, sizeof(ascii)) == 0;
}

static struct pf_error *set_encoding(struct pf_style *style, const struct option *option,
				     const char *value)
{
	/* XML's grammar for the name. iconv would also take "UTF-8//TRANSLIT". */
	bool is_name = strspn(value, LETTERS) && !value[strspn(value, LETTERS "0123456789._-")];
	if (is_name && extends_ascii(value))
		return set_text(style, option, value);
	return pf_error_usage("'%s' is not an encoding that iconv knows to extend ASCII, such as "
			      "UTF-8 or ISO-8859-1",
			      value);
}

#define FIELD(name) offsetof(struct pf_style, name)
#define ABOUT(...) .about = { __VA_ARGS__ }

/* In the order of the help. */
static const struct option options[] = {
	{ ABOUT("title", "TEXT", "the heading"), set_text, FIELD(title) },
	{ ABOUT("subtitle", "TEXT", "the line under it"), set_text, FIELD(subtitle) },
	{ ABOUT("notes", "TEXT", "text for the viewer's help panel"), set_text, FIELD(notes) },
	{ ABOUT("width", "PIXELS", "the picture's width (default 1200)"), set_number, FIELD(width),
	  21, 1e6 },
	{ ABOUT("height", "PIXELS", "a frame's height (default 16)"), set_number, FIELD(row_height),
	  1, 1000 },
	{ ABOUT("minwidth", "PIXELS|N%", "leave narrower frames to the viewer (default 0.1)"),
	  set_min_width, FIELD(min_width), 0, 1e6 },
	{ ABOUT("fonttype", "NAME", "the font"), set_text, FIELD(font) },
	{ ABOUT("fontsize", "PIXELS", "its size (default 12)"), set_number, FIELD(font_size), 0.1,
	  1000 },
	{ ABOUT("fontwidth", "RATIO", "its average width over its size (default 0.59)"), set_number,
	  FIELD(font_width), 0.01, 100 },
	{ ABOUT("countname", "TEXT", "what the weights are called"), set_text, FIELD(count_name) },
	{ ABOUT("nametype", "TEXT", "what the status line calls a frame"), set_text,
	  FIELD(name_type) },
	{ ABOUT("colors", "PALETTE", "the frames' colours (default: kind)", pf_palette_name),
	  set_colors },
	{ ABOUT("color", "PALETTE", NULL, pf_palette_name), set_colors },
	{ ABOUT("bgcolors", "COLOR", "the background, by name or as #rrggbb", pf_background_name),
	  set_background },
	{ ABOUT("bgcolor", "COLOR", NULL, pf_background_name), set_background },
	{ ABOUT("hash", NULL, "give similar names similar colours"), set_flag, FIELD(hash) },
	{ ABOUT("random", NULL, "colour frames regardless of their names"), set_flag,
	  FIELD(random) },
	{ ABOUT("cp", NULL, "keep colours in ./palette.map"), set_flag, FIELD(consistent) },
	{ ABOUT("sort", "ORDER", "the order of siblings (default: name)", name_order), set_sort },
	{ ABOUT("reverse", NULL, "merge stacks from the leaf"), set_flag, FIELD(reverse) },
	{ ABOUT("inverted", NULL, "put the root at the top"), set_flag, FIELD(inverted) },
	{ ABOUT("flamechart", NULL, "put each thread's samples on an axis of time"), set_flag,
	  FIELD(chart) },
	{ ABOUT("split-tiers", NULL, "draw a frame for each tier of a method"), set_flag,
	  FIELD(split_tiers) },
	{ ABOUT("no-timeline", NULL, "leave the times out"), set_flag, FIELD(no_timeline) },
	{ ABOUT("negate", NULL, "swap the colours of a diff"), set_flag, FIELD(negate) },
	{ ABOUT("factor", "NUMBER", "scale the weights that are shown"), set_number, FIELD(factor),
	  1e-18, 1e18 },
	{ ABOUT("total", "NUMBER", "the weight of the full width"), set_number, FIELD(total), 0,
	  1e19 },
	{ ABOUT("nameattr", "FILE", "links and attributes for frames"), set_nameattr },
	{ ABOUT("encoding", "NAME", "the encoding in the XML declaration"), set_encoding,
	  FIELD(encoding) },
};

const struct pf_style_option *pf_style_get_option(uint32_t index)
{
	return index < PF_ARRAY_SIZE(options) ? &options[index].about : NULL;
}

struct pf_error *pf_style_set(struct pf_style *style, const char *name, const char *value)
{
	for (const struct option *option = options; option < options + PF_ARRAY_SIZE(options);
	     option++) {
		if (strcmp(option->about.name, name) != 0)
			continue;
		if (!value && option->about.argument)
			return pf_error_usage("--%s needs a value", name);
		return pf_error_prefix(option->set(style, option, value), "--%s", name);
	}
	return pf_error_usage("--%s is not a drawing option", name);
}

struct pf_error *pf_style_create(struct pf_style **ret)
{
	struct pf_style *style = malloc(sizeof(*style));
	if (!style)
		return pf_error_nomem();
	*style = pf_style_default;
	*ret = style;
	return NULL;
}

void pf_style_set_log(struct pf_style *style, pf_log_fn *log, void *context)
{
	style->log = log;
	style->context = context;
}

void pf_style_destroy(struct pf_style *style)
{
	if (!style)
		return;
	free(style->title);
	free(style->subtitle);
	free(style->notes);
	free(style->font);
	free(style->count_name);
	free(style->name_type);
	free(style->encoding);
	pf_nameattr_deinit(&style->nameattr);
	free(style);
}
