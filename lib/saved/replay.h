/* A part of a saved profile as a source: it delivers the samples that its recording delivered. */
#pragma once

#include "saved/part.h"
#include "stages/sink.h"

/* @prefix goes before each message that the part has kept. The part's damage goes to the diag. */
struct pf_error *pf_part_replay(struct pf_part *part, const char *prefix, struct pf_sink *sink);
