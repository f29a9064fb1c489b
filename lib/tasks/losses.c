/* Counting each loss once, and giving it to the event that it belongs to. */
#include "tasks/losses.h"

bool pf_losses_add(struct pf_losses *losses, size_t event, const struct pf_record *record)
{
	if (!pf_array_extend(&losses->events, event + 1))
		return false;
	struct pf_event_losses *lost = &losses->events.items[event];
	if (record->type == PF_RECORD_LOST)
		lost->by_buffer += record->lost.count;
	else if (record->misc & PF_MISC_LOST_BY_FILTER)
		return true;
	else if (record->time)
		lost->by_hardware += record->lost.count;
	else
		lost->by_counter += record->lost.count;
	return true;
}

void pf_losses_report(const struct pf_losses *losses, struct pf_sink *sink)
{
	const struct pf_events *events = &sink->profile->events;
	const struct pf_event_losses *lost = losses->events.items;
	uint64_t by_buffer = 0, by_counter = 0;
	uint32_t busiest = 0;
	for (uint32_t i = 0; i < losses->events.len; i++) {
		by_buffer += lost[i].by_buffer;
		by_counter += lost[i].by_counter;
	}
	for (uint32_t i = 0; i < events->len; i++)
		if (!events->items[i].is_derived &&
		    events->items[i].total.count > events->items[busiest].total.count)
			busiest = i;
	for (uint32_t i = 0; i < losses->events.len; i++) {
		pf_sink_lose(sink, i, lost[i].by_hardware);
		if (by_counter >= by_buffer)
			pf_sink_lose(sink, i, lost[i].by_counter);
		else
			pf_sink_lose(sink, events->items[i].total.count ? i : busiest,
				     lost[i].by_buffer);
	}
	/* The derived event comes last, and misses whatever the others miss. */
	for (size_t i = 0; i + 1 < events->len && events->items[events->len - 1].is_derived; i++)
		pf_sink_lose(sink, events->len - 1, events->items[i].lost);
	sink->profile->quality.throttled |= losses->throttled;
	if (losses->throttled && pf_sink_needs_stacks(sink))
		pf_diag_note(sink->diag, "the kernel throttled sampling at times, so some work is "
					 "under-counted; record at a lower rate (-F)");
}
