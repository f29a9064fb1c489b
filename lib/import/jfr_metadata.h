/*
 * The types of one chunk of a JFR file. A chunk describes every event and constant that it holds,
 * so fields are found by name and no layout is assumed.
 */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/buf.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"

/* How a value of a type is written. */
enum pf_jfr_shape {
	PF_JFR_STRUCT, /* Its fields, one after another. */
	PF_JFR_BYTE,
	PF_JFR_INTEGER,
	PF_JFR_FLOAT,
	PF_JFR_DOUBLE,
	PF_JFR_STRING,
};

/* A string is one of these bytes, and then what that needs. */
enum pf_jfr_encoding {
	PF_JFR_NULL,
	PF_JFR_EMPTY,
	PF_JFR_POOLED,
	PF_JFR_UTF8,
	PF_JFR_CHARS,
	PF_JFR_LATIN1,
};

struct pf_jfr_field {
	const char *name;
	uint64_t type_id;
	const struct pf_jfr_type *type;
	bool pooled; /* The value is the key of a constant. */
	bool array;
};

struct pf_jfr_type {
	const char *name;
	uint64_t id;
	PF_ARRAY(struct pf_jfr_field) fields;
	enum pf_jfr_shape shape;
	bool is_flat;		 /* Each field is one integer or key, as a frame's are. */
	struct pf_map constants; /* From a key to the offset of its value in the chunk. */
};

/* A zeroed one is empty. */
struct pf_jfr_metadata {
	PF_ARRAY(struct pf_jfr_type) types;
	struct pf_map by_id;
	struct pf_arena strings;
	struct pf_buf source; /* The bytes that it was parsed from. */
};

/* Replaces @metadata, and its constants, by that in the body of a metadata event. */
struct pf_error *pf_jfr_metadata_parse(struct pf_jfr_metadata *metadata, struct pf_cursor *cur);
void pf_jfr_metadata_deinit(struct pf_jfr_metadata *metadata);
/* NULL if there is none. */
const struct pf_jfr_type *pf_jfr_metadata_find(const struct pf_jfr_metadata *metadata,
					       const char *name);

/* Whether it is written as one integer: a number or a key. */
static inline bool pf_jfr_field_is_integer(const struct pf_jfr_field *field)
{
	return !field->array && (field->pooled || field->type->shape == PF_JFR_INTEGER);
}

/* Like LEB128, but a ninth byte has eight bits. */
static inline uint64_t pf_jfr_read_integer(struct pf_cursor *cur)
{
	size_t left = pf_cursor_left(cur);
	uint64_t value = 0;
	for (size_t i = 0; i < left; i++) {
		uint64_t byte = cur->data[cur->pos + i];
		value |= (i < 8 ? byte & 0x7f : byte) << 7 * i;
		if (byte < 0x80 || i == 8) {
			cur->pos += i + 1;
			return value;
		}
	}
	cur->overrun = true;
	return 0;
}

/* A count of items that take at least a byte each. It overruns @cur if they cannot be there. */
static inline uint64_t pf_jfr_read_count(struct pf_cursor *cur)
{
	uint64_t count = pf_jfr_read_integer(cur);
	cur->overrun |= count > pf_cursor_left(cur);
	return cur->overrun ? 0 : count;
}

/*
 * Reads a string, and appends it as UTF-8 to @text unless that is NULL. Returns whether it is
 * pooled instead, and then sets *@key.
 */
bool pf_jfr_read_string(struct pf_cursor *cur, struct pf_buf *text, uint64_t *key);
