/* The ways in which an entry ends. */
#include "import/stacks_reader.h"

struct pf_error *pf_stacks_find_event(struct pf_stacks_reader *reader, uint32_t name, uint32_t *ret)
{
	uint64_t known = pf_map_get(&reader->events, name);
	*ret = (uint32_t)(known - 1);
	if (known)
		return NULL;
	const char *text = name ? pf_profile_string(reader->sink->profile, name) : "stacks";
	PF_TRY(pf_sink_declare(reader->sink, text, reader->unit, ret));
	return pf_map_set(&reader->events, name, *ret + 1) ? NULL : pf_error_nomem();
}

struct pf_error *pf_stacks_take_value(struct pf_stacks_reader *reader, uint32_t name,
				      struct pf_span line, struct pf_span value)
{
	struct pf_sample *sample = &reader->entry.sample;
	if (!pf_span_decimal(value, &sample->tally.weight)) {
		pf_lines_reject(&reader->lines, line,
				"the value is not a whole number from 0 to 2^64 - 1");
		pf_stacks_entry_clear(&reader->entry);
		return NULL;
	}
	if (reader->lines.unended)
		pf_lines_note_unended(&reader->lines, reader->sink->diag);
	/* Here a unit can only be samples. */
	sample->tally.count = reader->unit ? sample->tally.weight : 1;
	PF_TRY(pf_stacks_find_event(reader, name, &sample->event));
	return pf_stacks_entry_deliver(&reader->entry);
}

void pf_stacks_skip_histogram(struct pf_stacks_reader *reader)
{
	if (!reader->histograms++)
		reader->first_histogram = reader->lines.number;
	pf_stacks_entry_clear(&reader->entry);
}

void pf_stacks_abandon(struct pf_stacks_reader *reader, struct pf_span line)
{
	if (!pf_stacks_entry_is_empty(&reader->entry) || reader->map)
		pf_lines_reject(&reader->lines, line, "a stack ends without its count");
	pf_stacks_entry_clear(&reader->entry);
	reader->map = 0;
}
