/* Protocol buffers, written field by field through gzip, so that no whole message is held. */
#pragma once

#include "base/buf.h"
#include "base/output.h"

#include <zlib.h>

struct pf_wire {
	struct pf_buf fields; /* Add the top message's fields here, then flush. */
	struct pf_output *out;
	z_stream gzip;
};

/* @wire must be zeroed, and needs its deinit even after an error. */
struct pf_error *pf_wire_init(struct pf_wire *wire, struct pf_output *out);
void pf_wire_deinit(struct pf_wire *wire);
/* Compresses the fields so far, if they are enough to be worth it. */
void pf_wire_flush(struct pf_wire *wire);
struct pf_error *pf_wire_finish(struct pf_wire *wire);

/* Adds an integer field, unless it is 0, which is every field's default. */
void pf_wire_add_number(struct pf_buf *message, unsigned int field, uint64_t value);
void pf_wire_add_bytes(struct pf_buf *message, unsigned int field, const void *bytes, size_t len);
/* Adds @part, an inner message or packed numbers, and empties it for its next use. */
void pf_wire_move(struct pf_buf *message, unsigned int field, struct pf_buf *part);
