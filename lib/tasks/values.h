/* All the fields of each tracepoint's samples, for a read that saves them. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record.h"
#include "perfdata/tracing.h"
#include "profile/values.h"
#include "stages/sink.h"

struct pf_event_format {
	struct pf_tracepoint *tracepoint; /* NULL if the event has no fields that can be read. */
	struct pf_ids names;		  /* The string ids of its fields. */
};

/* A zeroed one is ready. */
struct pf_value_reader {
	PF_ARRAY(struct pf_event_format) events; /* By attr. */
	struct pf_field_values values;
	struct pf_buf text;
};

void pf_value_reader_deinit(struct pf_value_reader *reader);
/* Finds the fields of the next event. */
struct pf_error *pf_value_reader_declare(struct pf_value_reader *reader, struct pf_sink *sink,
					 const struct pf_header *header,
					 const struct pf_attr *attr);
/* Gives the id, in the profile's values, of the fields that the sample @record has room for. */
struct pf_error *pf_value_reader_take(struct pf_value_reader *reader, struct pf_profile *profile,
				      const struct pf_record *record, uint32_t *ret);
