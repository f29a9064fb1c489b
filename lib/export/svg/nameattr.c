/* Reading lines of "name<TAB>key=value<TAB>...", and judging what they ask for by allow lists. */
#include "export/svg/nameattr.h"

#include "base/lines.h"
#include "export/markup.h"

#define MAX_FILE ((size_t)64 << 20)
#define MAX_ATTRIBUTES 64
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define ALPHANUMERIC LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

struct parser {
	struct pf_nameattr *nameattr;
	struct pf_decoration *decoration; /* Of the current line. */
	const char *path;
	size_t line;
	bool failed;
};

/* Whether the first @len bytes of @text are one of the space-separated @words. */
static bool is_among(const char *text, size_t len, const char *words)
{
	for (size_t size; *words; words += size + (words[size] == ' ')) {
		size = strcspn(words, " ");
		if (size == len && memcmp(words, text, len) == 0)
			return true;
	}
	return false;
}

/* Browsers skip blanks in a scheme, so whatever precedes a first ':' must be a known one. */
static bool is_safe_link(const char *link)
{
	char scheme[8];
	size_t len = strcspn(link, ":/?#");
	if (link[len] != ':')
		return true;
	if (len > sizeof(scheme))
		return false;
	for (size_t i = 0; i < len; i++)
		scheme[i] = link[i] >= 'A' && link[i] <= 'Z' ? link[i] - 'A' + 'a' : link[i];
	return is_among(scheme, len, "http https ftp file mailto");
}

/* CSS without strings or escapes, and with no function but colours, cannot name a resource. */
static bool is_safe_css(const char *css)
{
	for (const char *at = css; *at; at++) {
		size_t len = strspn(at, ALPHANUMERIC "-");
		at += len;
		if (!*at)
			break;
		if (*at == '(' ? !is_among(at - len, len, "rgb rgba hsl hsla") :
				 !strchr(" #.,:;%)!", *at))
			return false;
	}
	return true;
}

static bool is_safe_attribute(const char *name, const char *value)
{
	size_t len = strlen(name);
	if (strspn(name, LOWER "0123456789-_") != len)
		return false;
	if (pf_string_starts(name, "data-") || pf_string_starts(name, "aria-") ||
	    is_among(name, len, "id class target rel role lang tabindex"))
		return true;
	return is_safe_css(value) &&
	       is_among(name, len,
			"style opacity visibility cursor color fill fill-opacity stroke "
			"stroke-width stroke-opacity stroke-dasharray font-weight font-style "
			"font-size font-family text-decoration");
}

static const char *keep(struct parser *parser, const char *text)
{
	struct pf_intern *strings = &parser->nameattr->strings;
	PF_AUTO_BUF struct pf_buf clean = { 0 };
	pf_markup_add_clean(&clean, text, strlen(text));
	parser->failed |= clean.failed;
	return pf_intern_bytes(strings, pf_intern_add(strings, clean.data, clean.len));
}

static void refuse(struct parser *parser, const char *key, const char *why)
{
	if (!parser->nameattr->refused++)
		pf_buf_printf(&parser->nameattr->first_refusal, "%s: line %zu: '%.40s' %s",
			      parser->path, parser->line, keep(parser, key), why);
}

static void set_attribute(struct parser *parser, const char *name, const char *value)
{
	struct pf_decoration *decoration = parser->decoration;
	if (!is_safe_attribute(name, value)) {
		refuse(parser, name, "is not known to be safe");
		return;
	}
	struct pf_attribute attribute = { keep(parser, name), keep(parser, value) };
	for (size_t i = 0; i < decoration->attributes.len; i++) {
		if (decoration->attributes.items[i].name == attribute.name) {
			decoration->attributes.items[i] = attribute;
			return;
		}
	}
	if (decoration->attributes.len == MAX_ATTRIBUTES)
		refuse(parser, name, "is one attribute too many");
	else if (!pf_array_push(&decoration->attributes, attribute))
		parser->failed = true;
}

/* Takes apart: name="value" other='value' */
static void parse_extra(struct parser *parser, const char *key, char *text)
{
	while (*(text += strspn(text, " "))) {
		char *name_end = text + strcspn(text, " ="), *at = name_end + strspn(name_end, " ");
		char *quote = *at == '=' ? at + 1 + strspn(at + 1, " ") : NULL;
		char *end = quote && (*quote == '"' || *quote == '\'') ? strchr(quote + 1, *quote) :
									 NULL;
		if (!end) {
			refuse(parser, key, "is not a list of name=\"value\"");
			return;
		}
		*name_end = *end = '\0';
		set_attribute(parser, text, quote + 1);
		text = end + 1;
	}
}

static void parse_field(struct parser *parser, char *value)
{
	const char *key = strsep(&value, "=");
	size_t len = strlen(key);
	if (!value)
		refuse(parser, key, "is not key=value");
	else if (is_among(key, len, "g_extra a_extra"))
		parse_extra(parser, key, value);
	else if (is_among(key, len, "id class target"))
		set_attribute(parser, key, value);
	else if (strcmp(key, "title") == 0)
		parser->decoration->title = *value ? keep(parser, value) : NULL;
	else if (strcmp(key, "href") != 0)
		refuse(parser, key, "is not a known key");
	else if (is_safe_link(value))
		parser->decoration->href = *value ? keep(parser, value) : NULL;
	else
		refuse(parser, key, "is not a relative, http, https, ftp, file or mailto link");
}

static struct pf_error *parse_line(void *context, uint64_t number, char *line, size_t len)
{
	struct parser *parser = context;
	struct pf_nameattr *nameattr = parser->nameattr;
	parser->line = number;
	if (strlen(line) < len)
		return pf_error_usage("it is not text");
	const char *name = strsep(&line, "\t");
	if (!line)
		return pf_error_usage("line %zu: no tab follows the name", parser->line);
	size_t id = pf_intern_add_string(&nameattr->names, name);
	if (!pf_array_extend(&nameattr->decorations, id + 1))
		return pf_error_nomem();
	parser->decoration = &nameattr->decorations.items[id];
	for (char *field; (field = strsep(&line, "\t"));)
		if (*field)
			parse_field(parser, field);
	return NULL;
}

struct pf_error *pf_nameattr_read(struct pf_nameattr *nameattr, const char *path)
{
	struct parser parser = { .nameattr = nameattr, .path = path };
	PF_TRY(pf_lines_each(path, MAX_FILE, parse_line, &parser));
	bool failed = parser.failed || nameattr->names.failed || nameattr->strings.failed ||
		      nameattr->first_refusal.failed;
	return failed ? pf_error_nomem() : NULL;
}

const struct pf_decoration *pf_nameattr_find(const struct pf_nameattr *nameattr, const char *name,
					     size_t len)
{
	uint32_t id = pf_intern_find(&nameattr->names, name, len);
	return id && id < nameattr->decorations.len ? &nameattr->decorations.items[id] : NULL;
}

void pf_nameattr_deinit(struct pf_nameattr *nameattr)
{
	for (size_t i = 0; i < nameattr->decorations.len; i++)
		free(nameattr->decorations.items[i].attributes.items);
	free(nameattr->decorations.items);
	pf_intern_deinit(&nameattr->names);
	pf_intern_deinit(&nameattr->strings);
	pf_buf_deinit(&nameattr->first_refusal);
}
