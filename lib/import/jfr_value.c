/* Walking values by their types. */
#include "import/jfr_value.h"

/* Real types nest two deep. Metadata may describe one that holds itself. */
#define MAX_NESTING 8
/* Text is copied, hashed and kept, so each byte of it counts as this many walked. */
#define TEXT_COST 4
#define HIGH_BITS UINT64_C(0x8080808080808080)

static void skip_value(struct pf_cursor *cur, const struct pf_jfr_type *type, unsigned int depth);

/* Stacks are most of a file. This finds the last bytes of their integers eight at a time. */
static void skip_integers(struct pf_cursor *cur, uint64_t count)
{
	while (count && pf_cursor_left(cur) > sizeof(uint64_t)) {
		uint64_t ends = ~pf_load_u64(cur->data + cur->pos, PF_HOST_BIG_ENDIAN) & HIGH_BITS;
		size_t len = sizeof(uint64_t) + 1;
		count -= !ends;
		for (; ends && count; ends &= ends - 1, count--)
			len = __builtin_ctzll(ends) / 8 + 1;
		cur->pos += len;
	}
	for (; count && !cur->overrun; count--)
		pf_jfr_read_integer(cur);
}

static void skip_field(struct pf_cursor *cur, const struct pf_jfr_field *field, unsigned int depth)
{
	uint64_t count = field->array ? pf_jfr_read_count(cur) : 1;
	if (field->pooled || field->type->shape == PF_JFR_INTEGER)
		skip_integers(cur, count);
	else if (field->type->is_flat)
		skip_integers(cur, count * field->type->fields.len);
	else
		for (; count && !cur->overrun; count--)
			skip_value(cur, field->type, depth + 1);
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
	if (type->is_flat)
		skip_integers(cur, type->fields.len);
	else
		skip_value(cur, type, 0);
}

static struct pf_jfr_value find_constant(struct pf_jfr_value value, uint64_t key)
{
	value.at.pos = pf_map_get(&value.type->constants, key);
	value.at.len = value.chunk_len;
	if (!value.at.pos || value.at.overrun)
		value.type = NULL;
	return value;
}

struct pf_jfr_value pf_jfr_get(struct pf_jfr_value value, const char *name)
{
	for (size_t i = 0; value.type && i < value.type->fields.len; i++) {
		const struct pf_jfr_field *field = &value.type->fields.items[i];
		size_t start = value.at.pos;
		if (value.at.overrun || *value.budget < 0)
			break;
		if (field->name[0] != name[0] || strcmp(field->name, name) != 0) {
			if (pf_jfr_field_is_integer(field))
				pf_jfr_read_integer(&value.at);
			else
				skip_field(&value.at, field, 0);
			*value.budget -= (int64_t)(value.at.pos - start);
			continue;
		}
		value.type = field->type;
		if (!field->pooled || field->array)
			return value;
		uint64_t key = pf_jfr_read_integer(&value.at);
		return find_constant(value, key);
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

/* Returns the constant that the string stands for, or none if it was given in place. */
static struct pf_jfr_value add_string(struct pf_buf *text, struct pf_jfr_value value)
{
	size_t start = value.at.pos;
	uint64_t key;
	if (!value.type || value.type->shape != PF_JFR_STRING)
		return (struct pf_jfr_value){ 0 };
	bool is_pooled = pf_jfr_read_string(&value.at, text, &key);
	*value.budget -= TEXT_COST * (int64_t)(value.at.pos - start);
	return is_pooled ? find_constant(value, key) : (struct pf_jfr_value){ 0 };
}

void pf_jfr_add_text(struct pf_buf *text, struct pf_jfr_value value)
{
	if (value.type && value.type->shape == PF_JFR_STRUCT && value.type->fields.len == 1)
		value = pf_jfr_get(value, value.type->fields.items[0].name);
	add_string(text, add_string(text, value));
}
