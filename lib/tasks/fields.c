/* Tracepoint fields as weights and as leaves. */
#include "tasks/fields.h"

#include "base/text.h"

#include <inttypes.h>

void pf_fields_deinit(struct pf_fields *fields)
{
	for (size_t i = 0; i < fields->events.len; i++)
		pf_error_destroy(fields->events.items[i].lack);
	free(fields->events.items);
	pf_buf_deinit(&fields->text);
}

struct pf_error *pf_tracepoint_load(const struct pf_header *header, const struct pf_attr *attr,
				    struct pf_tracepoint **ret)
{
	const struct pf_buf *data = &header->tracing_data;
	if (attr->type != PF_TYPE_TRACEPOINT)
		return pf_error_create("it is no tracepoint, so it has no fields");
	if (!(attr->sample_type & PF_FIELD_RAW))
		return pf_error_create("its fields were not recorded; record with -R");
	return pf_tracepoint_create((struct pf_cursor){ (const uint8_t *)data->data, data->len },
				    attr->config, ret);
}

static struct pf_error *find_fields(const struct pf_sink *sink, const struct pf_header *header,
				    const struct pf_attr *attr, struct pf_event_fields *found)
{
	const char *weight = pf_sink_weight_field(sink), *frame = sink->opts->field_frame;
	PF_CLEANUP(pf_tracepoint_cleanup) struct pf_tracepoint *tracepoint = NULL;
	PF_TRY(pf_tracepoint_load(header, attr, &tracepoint));
	if (frame)
		PF_TRY(pf_tracepoint_field(tracepoint, frame, &found->frame));
	if (!weight)
		return NULL;
	PF_TRY(pf_tracepoint_field(tracepoint, weight, &found->weight));
	return found->weight.shape == PF_SHAPE_NUMBER ?
		       NULL :
		       pf_error_create("the field '%s' is not a number", weight);
}

struct pf_error *pf_fields_declare(struct pf_fields *fields, const struct pf_sink *sink,
				   const struct pf_header *header, const struct pf_attr *attr,
				   const char **unit)
{
	const char *weight = pf_sink_weight_field(sink);
	struct pf_event_fields found = { 0 };
	if (!weight && !sink->opts->field_frame)
		return NULL;
	found.lack = find_fields(sink, header, attr, &found);
	if ((found.lack && pf_error_is_nomem(found.lack)) ||
	    !pf_array_push(&fields->events, found)) {
		pf_error_destroy(found.lack);
		return pf_error_nomem();
	}
	if (weight && !found.lack)
		*unit = pf_event_field_unit(weight);
	return NULL;
}

struct pf_error *pf_fields_check(const struct pf_fields *fields, const struct pf_sink *sink,
				 const struct pf_header *header)
{
	enum { MAX_LISTED = 8 };
	const char *weight = pf_sink_weight_field(sink), *frame = sink->opts->field_frame;
	PF_AUTO_BUF struct pf_buf lacks = { 0 };
	for (size_t i = 0, listed = 0; i < fields->events.len; i++) {
		const struct pf_event *event = &sink->profile->events.items[i];
		const struct pf_error *lack = fields->events.items[i].lack;
		if (sink->opts->event && !event->chosen)
			continue;
		if (!lack)
			return NULL;
		if (pf_attr_is_software(header->attrs.items[i], PF_SOFTWARE_DUMMY) ||
		    listed++ >= MAX_LISTED)
			continue;
		pf_buf_add_string(&lacks, lacks.len ? "; " : "");
		pf_text_add_printable(&lacks, event->name);
		pf_buf_printf(&lacks, ": %s", pf_error_message(lack));
	}
	if (!lacks.len)
		return lacks.failed ? pf_error_nomem() : NULL;
	return pf_error_create("%s%s%s: %s", weight ? "--weight " : "--field-frame ",
			       weight ? weight : frame,
			       weight && frame ? " with --field-frame" : "", lacks.data);
}

static void report_short(const struct pf_sink *sink, const char *name)
{
	pf_diag_damage(sink->diag,
		       pf_error_create("a sample is too short for its field '%s'", name));
}

bool pf_fields_admit(struct pf_fields *fields, struct pf_sink *sink, const struct pf_record *record,
		     struct pf_sample *sample)
{
	const struct pf_event_fields *found = &fields->events.items[sample->event];
	const char *weight = pf_sink_weight_field(sink);
	if (found->lack)
		return !pf_sink_needs_stacks(sink) && pf_sink_admit(sink, sample);
	if (weight && !pf_field_number(&found->weight, record->sample.raw, record->sample.raw_size,
				       &sample->tally.weight)) {
		report_short(sink, weight);
		return false;
	}
	bool is_negative = found->weight.is_signed && (int64_t)sample->tally.weight < 0;
	if (is_negative)
		sample->tally.weight = 0;
	if (!pf_sink_admit(sink, sample))
		return false;
	fields->events.items[sample->event].negatives += is_negative;
	return true;
}

struct pf_error *pf_fields_leaf(struct pf_fields *fields, const struct pf_sink *sink,
				const struct pf_record *record, uint32_t *ret)
{
	const char *name = sink->opts->field_frame;
	struct pf_buf *text = &fields->text;
	if (!name)
		return NULL;
	pf_buf_truncate(text, 0);
	if (!pf_field_format(&fields->events.items[record->attr->index].frame, record->sample.raw,
			     record->sample.raw_size, text)) {
		report_short(sink, name);
		return NULL;
	}
	if (text->failed)
		return pf_error_nomem();
	*ret = pf_intern_add_string(&sink->profile->strings, text->len ? text->data : "[empty]");
	return NULL;
}

void pf_fields_finish(const struct pf_fields *fields, const struct pf_sink *sink)
{
	uint64_t negatives = 0;
	for (size_t i = 0; i < fields->events.len; i++)
		if (sink->profile->events.items[i].chosen)
			negatives += fields->events.items[i].negatives;
	pf_sink_warn_negative(sink, negatives);
}
