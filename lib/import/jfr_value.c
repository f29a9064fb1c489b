/* Walking values by their types. */
#include "import/jfr_value.h"

/* Real types nest two deep. Metadata may describe one that holds itself. */
#define MAX_NESTING 8

static void skip_value(struct pf_cursor *cur, const struct pf_jfr_type *type, unsigned int depth);

static void skip_field(struct pf_cursor *cur, const struct pf_jfr_field *field, unsigned int depth)
{
	for (uint64_t left = field->array ? pf_jfr_read_count(cur) : 1; left && !cur->overrun;
	     left--) {
		if (field->pooled)
			pf_jfr_read_integer(cur);
		else
			skip_value(cur, field->type, depth + 1);
	}
}

static void skip_value(struct pf_cursor *cur, const struct pf_jfr_type *type, unsigned int depth)
{
	uint64_t key;
	switch (type->shape) {
	case PF_JFR_INTEGER:
		pf_jfr_read_integer(cur);
		break;
	case PF_JFR_BYTE:
		pf_cursor_u8(cur);
		break;
	case PF_JFR_FLOAT:
		pf_cursor_u32(cur);
		break;
	case PF_JFR_DOUBLE:
		pf_cursor_u64(cur);
		break;
	case PF_JFR_STRING:
		pf_jfr_read_string(cur, NULL, &key);
		break;
	case PF_JFR_STRUCT:
		/* Each value takes a byte, so that the work is bounded by the input. */
		cur->overrun |= depth > MAX_NESTING || !type->fields.len;
		for (size_t i = 0; i < type->fields.len && !cur->overrun; i++)
			skip_field(cur, &type->fields.items[i], depth);
		break;
	}
}

void pf_jfr_skip(struct pf_cursor *cur, const struct pf_jfr_type *type)
{
	skip_value(cur, type, 0);
}

static struct pf_jfr_value find_constant(const struct pf_jfr_type *type, struct pf_cursor at,
					 uint64_t key)
{
	at.pos = pf_map_get(&type->constants, key);
	return (struct pf_jfr_value){ at.pos && !at.overrun ? type : NULL, at };
}

struct pf_jfr_value pf_jfr_get(struct pf_jfr_value value, const char *name)
{
	for (size_t i = 0; value.type && i < value.type->fields.len && !value.at.overrun; i++) {
		const struct pf_jfr_field *field = &value.type->fields.items[i];
		if (field->name[0] != name[0] || strcmp(field->name, name) != 0) {
			skip_field(&value.at, field, 0);
			continue;
		}
		if (!field->pooled || field->array)
			return (struct pf_jfr_value){ field->type, value.at };
		uint64_t key = pf_jfr_read_integer(&value.at);
		return find_constant(field->type, value.at, key);
	}
	return (struct pf_jfr_value){ 0 };
}

uint64_t pf_jfr_get_number(struct pf_jfr_value value, const char *name)
{
	value = pf_jfr_get(value, name);
	if (value.type && value.type->shape == PF_JFR_BYTE)
		return pf_cursor_u8(&value.at);
	return value.type && value.type->shape == PF_JFR_INTEGER ? pf_jfr_read_integer(&value.at) :
								   0;
}

void pf_jfr_add_text(struct pf_buf *text, struct pf_jfr_value value)
{
	uint64_t key;
	if (value.type && value.type->shape == PF_JFR_STRUCT && value.type->fields.len == 1)
		value = pf_jfr_get(value, value.type->fields.items[0].name);
	if (!value.type || value.type->shape != PF_JFR_STRING ||
	    !pf_jfr_read_string(&value.at, text, &key))
		return;
	value = find_constant(value.type, value.at, key);
	if (value.type)
		pf_jfr_read_string(&value.at, text, &key);
}
