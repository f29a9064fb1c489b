/* Reads a tracepoint's fields from a sample's raw data. */
#include "perfdata/tracing.h"

#include <inttypes.h>

/* The bytes of the field's value; overrun if they are not all within the record. */
static struct pf_cursor locate(const struct pf_field *field, const uint8_t *raw, size_t len)
{
	struct pf_cursor record = { .data = raw, .len = len, .swap = field->swap, .overrun = !raw };
	pf_cursor_take(&record, field->offset, 1);
	if (field->place == PF_PLACE_INLINE)
		return pf_cursor_split(&record,
				       field->size ? field->size : pf_cursor_left(&record));

	uint32_t where = pf_cursor_u32(&record);
	if (field->place == PF_PLACE_DATA_LOC)
		record.pos = 0;
	pf_cursor_take(&record, where & UINT16_MAX, 1);
	return pf_cursor_split(&record, where >> 16);
}

static uint64_t read_item(const struct pf_field *field, struct pf_cursor *value)
{
	uint64_t item;
	switch (field->item_size) {
	case sizeof(uint8_t):
		item = pf_cursor_u8(value);
		break;
	case sizeof(uint16_t):
		item = pf_cursor_u16(value);
		break;
	case sizeof(uint32_t):
		item = pf_cursor_u32(value);
		break;
	default:
		return pf_cursor_u64(value);
	}
	uint64_t sign = (uint64_t)field->is_signed << (8 * field->item_size - 1);
	return (item ^ sign) - sign;
}

bool pf_field_number(const struct pf_field *field, const uint8_t *raw, size_t len, uint64_t *ret)
{
	struct pf_cursor value = locate(field, raw, len);
	*ret = read_item(field, &value);
	return !value.overrun;
}

static void format_item(const struct pf_field *field, struct pf_cursor *value, struct pf_buf *text)
{
	uint64_t item = read_item(field, value);
	if (field->shape == PF_SHAPE_POINTER)
		pf_buf_printf(text, "0x%" PRIx64, item);
	else if (field->is_signed)
		pf_buf_printf(text, "%" PRId64, (int64_t)item);
	else
		pf_buf_printf(text, "%" PRIu64, item);
}

bool pf_field_format(const struct pf_field *field, const uint8_t *raw, size_t len,
		     struct pf_buf *text)
{
	struct pf_cursor value = locate(field, raw, len);
	if (value.overrun)
		return false;
	if (field->shape == PF_SHAPE_TEXT) {
		pf_buf_add(text, value.data, strnlen((const char *)value.data, value.len));
	} else if (field->shape == PF_SHAPE_ARRAY) {
		pf_buf_add_char(text, '{');
		while (pf_cursor_left(&value) >= field->item_size) {
			if (value.pos)
				pf_buf_add_char(text, ',');
			format_item(field, &value, text);
		}
		pf_buf_add_char(text, '}');
	} else {
		format_item(field, &value, text);
	}
	return true;
}
