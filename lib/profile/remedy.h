/* Remedies speak of perf's options. Whoever recorded with flamegraph-record needs that command's.
 */
#pragma once

#include "base/buf.h"

/* Appends @remedy, as it reads for a recording that flamegraph-record made. */
void pf_remedy_add_for_recorder(struct pf_buf *text, const char *remedy);
