/* Declaring the events of a recording to the sink. */
#include "tasks/intake.h"

/* Events are declared as late as possible, for in a pipe their names follow them. */
struct pf_error *pf_intake_declare(struct pf_intake *intake)
{
	const struct pf_header *header = intake->header;
	struct pf_sink *sink = intake->sink;
	struct pf_profile *profile = sink->profile;
	PF_TRY(intake->is_started ? intake->hooks.drain(intake->hooks.context) :
				    pf_intake_start(intake));
	while (profile->events.len < header->attrs.len) {
		const struct pf_attr *attr = header->attrs.items[profile->events.len];
		PF_AUTO_BUF struct pf_buf name = { 0 };
		uint32_t index;
		pf_attr_name(attr, &name);
		if (name.failed)
			return pf_error_nomem();
		const char *unit = pf_attr_is_clock(attr) ?
					   PF_UNIT_NANOSECONDS :
					   pf_event_unit(&profile->strings, name.data);
		PF_TRY(pf_fields_declare(&intake->fields, sink, header, attr, &unit));
		if (sink->goal.is_saving)
			PF_TRY(pf_value_reader_declare(&intake->values, sink, header, attr));
		PF_TRY(pf_sink_declare(sink, name.data, unit, &index));
	}
	return pf_fields_check(&intake->fields, sink, header);
}
