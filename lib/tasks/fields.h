/* --weight FIELD and --field-frame FIELD. Events that lack a field are passed over. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record.h"
#include "perfdata/tracing.h"
#include "stages/sink.h"

/* Where one event has the fields that the options name. */
struct pf_event_fields {
	struct pf_field weight, frame;
	struct pf_error *lack; /* Why it cannot give them, or NULL. */
	uint64_t negatives;    /* Samples whose weight would have been below zero. */
};

/* A zeroed one is ready. */
struct pf_fields {
	PF_ARRAY(struct pf_event_fields) events; /* By attr; empty unless an option is given. */
	struct pf_buf text;
};

void pf_fields_deinit(struct pf_fields *fields);

/* The format of the samples of @attr. Fails unless it is a tracepoint with raw data. */
struct pf_error *pf_tracepoint_load(const struct pf_header *header, const struct pf_attr *attr,
				    struct pf_tracepoint **ret);

/* Finds the fields of the next event, before it is declared. May replace *@unit. */
struct pf_error *pf_fields_declare(struct pf_fields *fields, const struct pf_sink *sink,
				   const struct pf_header *header, const struct pf_attr *attr,
				   const char **unit);
/* After events were declared: fails if those that could be shown lack a field. */
struct pf_error *pf_fields_check(const struct pf_fields *fields, const struct pf_sink *sink,
				 const struct pf_header *header);

/* In place of pf_sink_admit(): first gives @sample the weight of its field. */
bool pf_fields_admit(struct pf_fields *fields, struct pf_sink *sink, const struct pf_record *record,
		     struct pf_sample *sample);
/* Gives the string id of the value of the field that is to be the leaf, or 0. */
struct pf_error *pf_fields_leaf(struct pf_fields *fields, const struct pf_sink *sink,
				const struct pf_record *record, uint32_t *ret);
/* Warns of negative weights. */
void pf_fields_finish(const struct pf_fields *fields, const struct pf_sink *sink);
