/* The samples that the recorder dropped. A recording may tell of one loss in two ways. */
#pragma once

#include "perfdata/record.h"
#include "stages/sink.h"

struct pf_event_losses {
	uint64_t by_buffer;   /* LOST records. They name whichever event wrote next. */
	uint64_t by_counter;  /* The totals that perf reads at exit, which count the same loss. */
	uint64_t by_hardware; /* LOST_SAMPLES records of the kernel. */
};

/* A zeroed one is empty; free(events.items) ends it. */
struct pf_losses {
	PF_ARRAY(struct pf_event_losses) events;
	bool throttled;
};

/* Takes a LOST or LOST_SAMPLES record of the sink's @event. False without memory. */
bool pf_losses_add(struct pf_losses *losses, size_t event, const struct pf_record *record);
/* Tells the sink, whose events must have their totals. */
void pf_losses_report(const struct pf_losses *losses, struct pf_sink *sink);
