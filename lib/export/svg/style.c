/* Setting drawing options by the names that flamegraph.pl gave them. */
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
	const char *name;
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

static const struct option options[] = {
	{ "title", set_text, FIELD(title) },
	{ "subtitle", set_text, FIELD(subtitle) },
	{ "notes", set_text, FIELD(notes) },
	{ "fonttype", set_text, FIELD(font) },
	{ "countname", set_text, FIELD(count_name) },
	{ "nametype", set_text, FIELD(name_type) },
	{ "encoding", set_encoding, FIELD(encoding) },
	{ "width", set_number, FIELD(width), 21, 1e6 },
	{ "height", set_number, FIELD(row_height), 1, 1000 },
	{ "fontsize", set_number, FIELD(font_size), 0.1, 1000 },
	{ "fontwidth", set_number, FIELD(font_width), 0.01, 100 },
	{ "factor", set_number, FIELD(factor), 1e-18, 1e18 },
	{ "total", set_number, FIELD(total), 0, 1e19 },
	{ "minwidth", set_min_width, FIELD(min_width), 0, 1e6 },
	{ "colors", set_colors },
	{ "bgcolors", set_background },
	{ "sort", set_sort },
	{ "nameattr", set_nameattr },
	{ "hash", set_flag, FIELD(hash) },
	{ "random", set_flag, FIELD(random) },
	{ "cp", set_flag, FIELD(consistent) },
	{ "reverse", set_flag, FIELD(reverse) },
	{ "inverted", set_flag, FIELD(inverted) },
	{ "flamechart", set_flag, FIELD(chart) },
	{ "negate", set_flag, FIELD(negate) },
	{ "split-tiers", set_flag, FIELD(split_tiers) },
	{ "no-timeline", set_flag, FIELD(no_timeline) },
};

struct pf_error *pf_style_set(struct pf_style *style, const char *name, const char *value)
{
	for (const struct option *option = options; option < options + PF_ARRAY_SIZE(options);
	     option++) {
		if (strcmp(option->name, name) != 0)
			continue;
		if (!value && option->set != set_flag)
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
