/* A recording's records in time order, a chunk at a time, read ahead on a thread if allowed. */
#pragma once

#include "base/pool.h"
#include "perfdata/segment.h"

struct pf_order;

struct pf_order_opts {
	/* To read ahead on, or NULL. Stop it before the order is destroyed. */
	struct pf_pool *pool;
	struct pf_header_hook before_change;
};

/*
 * Reads the header of @stream into @header. @path is needed only to find the other files of a
 * --threads folder, and may be NULL, as may @opts. All the arguments must outlive the order.
 */
struct pf_error *pf_order_create(struct pf_stream *stream, const char *path,
				 struct pf_header *header, const struct pf_order_opts *opts,
				 struct pf_diag *diag, struct pf_order **ret);
void pf_order_destroy(struct pf_order *order);
/*
 * Gives the next chunk, or NULL at the end. Its list of entries lasts until the next call. The
 * bytes of its records last until its spent blocks are released, which must happen in the chunks'
 * order.
 */
struct pf_error *pf_order_next(struct pf_order *order, const struct pf_chunk **ret);
void pf_order_release(struct pf_order *order, struct pf_block *spent);
/* The nanoseconds that reading and sorting have taken. The pool must have stopped. */
uint64_t pf_order_time(const struct pf_order *order);
