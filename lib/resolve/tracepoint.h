/* --weight FIELD and --field-frame FIELD. Events that lack a field are passed over. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record.h"
#include "perfdata/tracing.h"
#include "stages/sink.h"

struct pf_resolver;

/* Where one event has the fields that the options name. */
struct pf_event_fields {
	struct pf_field weight, frame;
	struct pf_error *lack; /* Why it cannot give them, or NULL. */
	uint64_t negatives;    /* Samples whose weight would have been below zero. */
};

/* A zeroed one is ready. */
struct pf_field_options {
	PF_ARRAY(struct pf_event_fields) events; /* By attr; empty unless an option is given. */
	struct pf_buf text;
};

void pf_field_options_deinit(struct pf_field_options *options);

/* The format of the samples of @attr. Fails unless it is a tracepoint with raw data. */
struct pf_error *pf_tracepoint_load(const struct pf_header *header, const struct pf_attr *attr,
				    struct pf_tracepoint **ret);

/* Finds the fields of the next event, before it is declared. May replace *@unit. */
struct pf_error *pf_fields_declare(struct pf_resolver *resolver, const struct pf_attr *attr,
				   const char **unit);
/* After events were declared: fails if those that could be shown lack a field. */
struct pf_error *pf_fields_check(const struct pf_resolver *resolver);

/* In place of pf_sink_admit(): first gives @sample the weight of its field. */
bool pf_fields_admit(struct pf_resolver *resolver, const struct pf_record *record,
		     struct pf_sample *sample);
/* Puts the value of its field on top of the stack that @sample has from the trace. */
struct pf_error *pf_fields_add_leaf(struct pf_resolver *resolver, const struct pf_record *record,
				    struct pf_sample *sample);
/* Warns of negative weights. */
void pf_fields_finish(const struct pf_resolver *resolver);
