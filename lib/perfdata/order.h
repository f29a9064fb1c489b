/* A recording's records in time order, a batch at a time, read ahead on a thread if allowed. */
#pragma once

#include "perfdata/segment.h"

struct pf_order;

/*
 * Reads the header of @stream into @header. @path is needed only to find the other files of a
 * --threads folder, and may be NULL. All the arguments must outlive the order.
 */
struct pf_error *pf_order_create(struct pf_stream *stream, const char *path,
				 struct pf_header *header, unsigned int jobs, struct pf_diag *diag,
				 struct pf_order **ret);
void pf_order_destroy(struct pf_order *order);
/* Gives the next records, which last until the next call; NULL at the end. */
struct pf_error *pf_order_next(struct pf_order *order, const struct pf_entries **ret);
