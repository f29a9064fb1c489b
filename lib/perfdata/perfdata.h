/* perf.data in any form, as decoded records in time order. Knows nothing of symbols. */
#pragma once

#include "base/stream.h"
#include "perfdata/deferred.h"
#include "perfdata/header.h"

struct pf_perfdata;

/* Whether the first bytes of an input are perf.data's magic, in either byte order. */
bool pf_perfdata_detect(const uint8_t *bytes, size_t len);

/* @path, which may be NULL, finds the other files of a --threads folder. */
struct pf_error *pf_perfdata_create(struct pf_stream *stream, const char *path, unsigned int jobs,
				    struct pf_diag *diag, struct pf_perfdata **ret);
void pf_perfdata_destroy(struct pf_perfdata *data);
PF_DEFINE_CLEANUP(pf_perfdata)

/* In a pipe it is still empty at first, and has its events by the first record. */
const struct pf_header *pf_perfdata_header(const struct pf_perfdata *data);

/*
 * Calls @emit for each record until it fails or *@stop is set. A group's sample comes once for each
 * member that counted, with the member's attr and period. A sample with a deferred chain comes
 * late, when its chain is complete.
 */
struct pf_error *pf_perfdata_run(struct pf_perfdata *data, pf_record_fn *emit, void *context,
				 const bool *stop);
/* The nanoseconds that the run has spent on, or waiting for, reading and sorting. */
uint64_t pf_perfdata_wait(const struct pf_perfdata *data);
