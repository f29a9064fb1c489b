/*
 * The waits that had begun before a folder's recording, as the records that perf would have made.
 */
#pragma once

#include "base/diag.h"
#include "perfdata/deferred.h"
#include "perfdata/header.h"

/*
 * Emits, for each wait in the waits.bin of @folder, a sample of the event @switches and a switch
 * out, no later than @limit. A file that is absent has no waits, and a bad one is damage.
 */
struct pf_error *pf_first_waits_replay(const char *folder, const struct pf_header *header,
				       const struct pf_attr *switches, uint64_t limit,
				       struct pf_diag *diag, pf_record_fn *emit, void *context);

/* Whether @sample is one of those, whose only registers are the stack pointer and the pc. */
static inline bool pf_is_first_wait(const struct pf_record *sample)
{
	return !(sample->attr->sample_type & PF_FIELD_IP) && sample->sample.regs.count == 2;
}
