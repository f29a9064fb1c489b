/*
 * perf.data in any form, as decoded records in time order. Knows nothing of symbols.
 *
 * A record is one item of the recording: a sample, a mapping, a fork. An attr describes one event,
 * and so the layout of its records. A round is one pass of perf over the CPUs' buffers; records are
 * in order only within one buffer. A block is a stretch of bytes that holds records, and a chunk is
 * the few thousand records that come next in time.
 */
#pragma once

#include "base/stream.h"
#include "perfdata/deferred.h"
#include "perfdata/order.h"

struct pf_perfdata;

/* Whether the first bytes of an input are perf.data's magic, in either byte order. */
bool pf_perfdata_detect(const uint8_t *bytes, size_t len);

/* @path, which may be NULL, finds the other files of a --threads folder. @opts may be NULL. */
struct pf_error *pf_perfdata_create(struct pf_stream *stream, const char *path,
				    const struct pf_order_opts *opts, struct pf_diag *diag,
				    struct pf_perfdata **ret);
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
/*
 * The same for one chunk, and then sets *@ended if there are no more. The bytes that its records
 * point to stay until *@spent is released, which must happen in the order of these calls.
 */
struct pf_error *pf_perfdata_next(struct pf_perfdata *data, pf_record_fn *emit, void *context,
				  const bool *stop, struct pf_block **spent, bool *ended);
/* Is shown, with the context of the emit function, two records that come soon, and less soon. */
typedef void pf_expect_fn(void *context, const struct pf_record *near, const struct pf_record *far);
void pf_perfdata_set_expect(struct pf_perfdata *data, pf_expect_fn *expect);
void pf_perfdata_release(struct pf_perfdata *data, struct pf_block *spent);

/* In nanoseconds. */
struct pf_perfdata_times {
	uint64_t busy;	 /* Reading and sorting, on whichever thread. */
	uint64_t waited; /* Until the next chunk was there. */
};

struct pf_perfdata_times pf_perfdata_times(const struct pf_perfdata *data);
