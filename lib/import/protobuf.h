/* Reading the wire format of protocol buffers. A message is a cursor; a fault overruns it. */
#pragma once

#include "base/cursor.h"

struct pf_proto_field {
	uint32_t number;
	bool has_bytes;		/* It is a string, a message or packed numbers. */
	uint64_t value;		/* Otherwise. */
	struct pf_cursor bytes; /* Empty unless has_bytes. */
};

/* Takes the next field. False at the end of @message and at a fault. */
bool pf_proto_next(struct pf_cursor *message, struct pf_proto_field *ret);
/* Sets @values[N] to the number in field N, for N below @count. False if @message is malformed. */
bool pf_proto_read_numbers(struct pf_cursor message, uint64_t *values, size_t count);

/* The numbers of a repeated field, packed or not. Zero it, and set message and number. */
struct pf_proto_list {
	struct pf_cursor message;
	uint32_t number;
	struct pf_cursor packed;
};

/* False at the end, and at a fault, which overruns list->message. */
bool pf_proto_list_next(struct pf_proto_list *list, uint64_t *ret);
