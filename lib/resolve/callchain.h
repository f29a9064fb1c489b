/*
 * A sample's trace, from whatever its record has: a call chain, a stack copy, branches or an
 * address.
 */
#pragma once

#include "resolve/worker.h"

/* Fills worker->trace. The sample must have been begun. */
void pf_trace_sample(struct pf_worker *worker, const struct pf_record *record);
