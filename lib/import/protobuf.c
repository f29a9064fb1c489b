/* Fields, by their wire types. */
#include "import/protobuf.h"

enum wire_type { VARINT = 0, FIXED64 = 1, BYTES = 2, FIXED32 = 5 };

bool pf_proto_next(struct pf_cursor *message, struct pf_proto_field *ret)
{
	if (!pf_cursor_left(message))
		return false;
	uint64_t tag = pf_cursor_varint(message);
	*ret = (struct pf_proto_field){ (uint32_t)(tag >> 3), (tag & 7) == BYTES };
	message->overrun |= !ret->number || tag > UINT32_MAX;
	switch (tag & 7) {
	case VARINT:
		ret->value = pf_cursor_varint(message);
		break;
	case BYTES:
		ret->bytes = pf_cursor_split(message, pf_cursor_varint(message));
		break;
	/* pprof has no field of these two types, so their values do not matter. */
	case FIXED64:
		pf_cursor_take(message, 1, sizeof(uint64_t));
		break;
	case FIXED32:
		pf_cursor_take(message, 1, sizeof(uint32_t));
		break;
	default:
		message->overrun = true;
	}
	return !message->overrun;
}

bool pf_proto_read_numbers(struct pf_cursor message, uint64_t *values, size_t count)
{
	memset(values, 0, count * sizeof(*values));
	for (struct pf_proto_field field; pf_proto_next(&message, &field);)
		if (field.number < count)
			values[field.number] = field.value;
	return !message.overrun;
}

bool pf_proto_list_next(struct pf_proto_list *list, uint64_t *ret)
{
	struct pf_proto_field field;
	while (!pf_cursor_left(&list->packed)) {
		if (!pf_proto_next(&list->message, &field))
			return false;
		if (field.number != list->number)
			continue;
		*ret = field.value;
		if (!field.has_bytes)
			return true;
		list->packed = field.bytes;
	}
	*ret = pf_cursor_varint(&list->packed);
	list->message.overrun |= list->packed.overrun;
	return !list->packed.overrun;
}
