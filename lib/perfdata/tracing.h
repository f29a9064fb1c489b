/*
 * The fields of tracepoints, from the formats that a recording carries, so that a file from any
 * kernel can be read. Print formats are ignored: new kernels outrun the library that parses them.
 */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"
#include "base/error.h"

enum pf_field_place {
	PF_PLACE_INLINE,
	PF_PLACE_DATA_LOC, /* The field holds an offset from the record's start, and a length. */
	PF_PLACE_REL_LOC,  /* The same, from the field's own end. */
};

enum pf_field_shape { PF_SHAPE_NUMBER, PF_SHAPE_POINTER, PF_SHAPE_TEXT, PF_SHAPE_ARRAY };

struct pf_field {
	uint32_t offset, size; /* An inline size of 0 reaches to the end of the record. */
	uint8_t place;	       /* enum pf_field_place */
	uint8_t shape;	       /* enum pf_field_shape */
	uint8_t item_size;     /* Of the number, or of an array's items: 1, 2, 4 or 8. */
	bool is_signed, swap;
};

struct pf_tracepoint;

/*
 * Finds the format whose id, an event's attr.config, is @id in @data, a recording's tracing data.
 * Fails if it is absent or damaged, and in a build without libtraceevent.
 */
struct pf_error *pf_tracepoint_create(struct pf_cursor data, uint64_t id,
				      struct pf_tracepoint **ret);
void pf_tracepoint_destroy(struct pf_tracepoint *tracepoint);
PF_DEFINE_CLEANUP(pf_tracepoint)

/* The error for a wrong @name lists the fields that exist. */
struct pf_error *pf_tracepoint_field(const struct pf_tracepoint *tracepoint, const char *name,
				     struct pf_field *ret);
/* The field at @index, and its name; NULL past the last. */
const struct pf_field *pf_tracepoint_field_at(const struct pf_tracepoint *tracepoint, size_t index,
					      const char **name);

/* These two take a sample's raw data, and are false if the field does not lie within it. */

/* For a number or a pointer. A signed one is extended to 64 bits. */
bool pf_field_number(const struct pf_field *field, const uint8_t *raw, size_t len, uint64_t *ret);
/* Appends the value as a person would write it. */
bool pf_field_format(const struct pf_field *field, const uint8_t *raw, size_t len,
		     struct pf_buf *text);
