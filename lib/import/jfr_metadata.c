/* The metadata event: a table of strings, and a tree of elements like an XML document's. */
#include "import/jfr_metadata.h"

#include "base/span.h"
#include "base/utf16.h"

/* The JDK's tree is five deep. */
#define MAX_TREE_DEPTH 16

struct parser {
	struct pf_jfr_metadata *metadata;
	struct pf_cursor *cur;
	PF_ARRAY(const char *) strings;
	bool nomem;
};

/* The attributes that matter. */
struct element {
	const char *tag, *name;
	uint64_t id, type_id;
	bool pooled, array;
};

bool pf_jfr_read_string(struct pf_cursor *cur, struct pf_buf *text, uint64_t *key)
{
	uint8_t encoding = pf_cursor_u8(cur);
	if (encoding == PF_JFR_NULL || encoding == PF_JFR_EMPTY)
		return false;
	if (encoding == PF_JFR_POOLED) {
		*key = pf_jfr_read_integer(cur);
		return true;
	}
	cur->overrun |= encoding > PF_JFR_LATIN1;
	uint64_t len = pf_jfr_read_count(cur);
	if (encoding == PF_JFR_UTF8) {
		const uint8_t *bytes = pf_cursor_take(cur, len, 1);
		if (bytes && text)
			pf_utf16_add_modified(text, bytes, len);
		return false;
	}
	for (uint64_t i = 0; i < len && !cur->overrun; i++) {
		uint16_t unit =
			encoding == PF_JFR_CHARS ? pf_jfr_read_integer(cur) : pf_cursor_u8(cur);
		if (text)
			pf_utf16_add(text, unit);
	}
	return false;
}

static void read_strings(struct parser *parser)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	uint64_t count = pf_jfr_read_count(parser->cur), key;
	for (uint64_t i = 0; i < count && !parser->cur->overrun && !parser->nomem; i++) {
		pf_buf_truncate(&text, 0);
		pf_jfr_read_string(parser->cur, &text, &key);
		const char *copy =
			pf_arena_copy(&parser->metadata->strings, pf_buf_text(&text), text.len);
		parser->nomem = !copy || text.failed || !pf_array_push(&parser->strings, copy);
	}
}

static const char *read_reference(struct parser *parser)
{
	uint64_t index = pf_jfr_read_integer(parser->cur);
	parser->cur->overrun |= index >= parser->strings.len;
	return parser->cur->overrun ? "" : parser->strings.items[index];
}

static struct element read_attributes(struct parser *parser)
{
	struct element element = { .tag = read_reference(parser), .name = "" };
	for (uint64_t left = pf_jfr_read_count(parser->cur); left && !parser->cur->overrun;
	     left--) {
		const char *key = read_reference(parser), *value = read_reference(parser);
		if (strcmp(key, "name") == 0)
			element.name = value;
		else if (strcmp(key, "id") == 0)
			pf_span_decimal(pf_span_of(value), &element.id);
		else if (strcmp(key, "class") == 0)
			pf_span_decimal(pf_span_of(value), &element.type_id);
		else if (strcmp(key, "constantPool") == 0)
			element.pooled = strcmp(value, "true") == 0;
		else if (strcmp(key, "dimension") == 0)
			element.array = strcmp(value, "0") != 0;
	}
	return element;
}

static enum pf_jfr_shape shape_of(const char *name)
{
	static const struct {
		const char *name;
		enum pf_jfr_shape shape;
	} primitives[] = {
		{ "boolean", PF_JFR_BYTE },
		{ "byte", PF_JFR_BYTE },
		{ "char", PF_JFR_INTEGER },
		{ "short", PF_JFR_INTEGER },
		{ "int", PF_JFR_INTEGER },
		{ "long", PF_JFR_INTEGER },
		{ "float", PF_JFR_FLOAT },
		{ "double", PF_JFR_DOUBLE },
		{ "java.lang.String", PF_JFR_STRING },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(primitives); i++)
		if (strcmp(name, primitives[i].name) == 0)
			return primitives[i].shape;
	return PF_JFR_STRUCT;
}

static void read_element(struct parser *parser, unsigned int depth, bool in_class)
{
	struct pf_jfr_metadata *metadata = parser->metadata;
	struct element element = read_attributes(parser);
	bool is_class = strcmp(element.tag, "class") == 0;
	if (is_class) {
		/* Version 1, of JDK 9 and 10, calls jdk.ExecutionSample and its like so. */
		if (pf_string_starts(element.name, "com.oracle.jdk."))
			element.name += strlen("com.oracle.");
		struct pf_jfr_type type = { element.name, element.id,
					    .shape = shape_of(element.name) };
		parser->nomem |= !pf_array_push(&metadata->types, type);
	} else if (in_class && strcmp(element.tag, "field") == 0) {
		struct pf_jfr_type *owner = &metadata->types.items[metadata->types.len - 1];
		struct pf_jfr_field field = { element.name, element.type_id, NULL, element.pooled,
					      element.array };
		parser->nomem |= !pf_array_push(&owner->fields, field);
	}
	uint64_t children = pf_jfr_read_count(parser->cur);
	parser->cur->overrun |= children && depth == MAX_TREE_DEPTH;
	for (; children && !parser->cur->overrun && !parser->nomem; children--)
		read_element(parser, depth + 1, is_class);
}

static struct pf_error *link_types(struct pf_jfr_metadata *metadata, uint64_t offset)
{
	for (size_t i = 0; i < metadata->types.len; i++)
		if (!pf_map_set_pointer(&metadata->by_id, metadata->types.items[i].id,
					&metadata->types.items[i]))
			return pf_error_nomem();
	for (size_t i = 0; i < metadata->types.len; i++) {
		struct pf_jfr_type *type = &metadata->types.items[i];
		type->is_flat = type->shape == PF_JFR_STRUCT && type->fields.len;
		for (size_t k = 0; k < type->fields.len; k++) {
			struct pf_jfr_field *field = &type->fields.items[k];
			field->type = pf_map_get_pointer(&metadata->by_id, field->type_id);
			if (!field->type)
				return pf_error_at(offset,
						   "the metadata has a field of no known type");
			type->is_flat &= pf_jfr_field_is_integer(field);
		}
	}
	return NULL;
}

/* The chunks of one recording mostly repeat their metadata. */
static bool reuse(struct pf_jfr_metadata *metadata, struct pf_span source)
{
	if (!source.len ||
	    !pf_span_equal(source, (struct pf_span){ metadata->source.data, metadata->source.len }))
		return false;
	for (size_t i = 0; i < metadata->types.len; i++)
		pf_map_deinit(&metadata->types.items[i].constants);
	return true;
}

struct pf_error *pf_jfr_metadata_parse(struct pf_jfr_metadata *metadata, struct pf_cursor *cur)
{
	struct parser parser = { metadata, cur };
	uint64_t offset = pf_cursor_offset(cur);
	for (int i = 0; i < 3; i++)
		pf_jfr_read_integer(cur); /* Its time, duration and version. */
	struct pf_span source = { (const char *)cur->data + cur->pos, pf_cursor_left(cur) };
	if (reuse(metadata, source))
		return NULL;
	pf_jfr_metadata_deinit(metadata);
	pf_buf_add(&metadata->source, source.text, source.len);
	read_strings(&parser);
	if (!parser.nomem)
		read_element(&parser, 0, false);
	free(parser.strings.items);
	if (parser.nomem || metadata->source.failed)
		return pf_error_nomem();
	if (cur->overrun)
		return pf_error_at(pf_cursor_offset(cur), "the metadata is malformed");
	return link_types(metadata, offset);
}

void pf_jfr_metadata_deinit(struct pf_jfr_metadata *metadata)
{
	for (size_t i = 0; i < metadata->types.len; i++) {
		free(metadata->types.items[i].fields.items);
		pf_map_deinit(&metadata->types.items[i].constants);
	}
	free(metadata->types.items);
	pf_map_deinit(&metadata->by_id);
	pf_arena_deinit(&metadata->strings);
	pf_buf_deinit(&metadata->source);
	*metadata = (struct pf_jfr_metadata){ 0 };
}

const struct pf_jfr_type *pf_jfr_metadata_find(const struct pf_jfr_metadata *metadata,
					       const char *name)
{
	for (size_t i = 0; i < metadata->types.len; i++)
		if (strcmp(metadata->types.items[i].name, name) == 0)
			return &metadata->types.items[i];
	return NULL;
}
