/* Tracepoint fields as weights and as leaves. */
#include "resolve/tracepoint.h"

#include "base/text.h"
#include "resolve/resolver.h"

#include <inttypes.h>

void pf_field_options_deinit(struct pf_field_options *options)
{
	for (size_t i = 0; i < options->events.len; i++)
		pf_error_destroy(options->events.items[i].lack);
	free(options->events.items);
	pf_buf_deinit(&options->text);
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

static struct pf_error *find_fields(const struct pf_resolver *resolver, const struct pf_attr *attr,
				    struct pf_event_fields *fields)
{
	const char *weight = pf_sink_weight_field(resolver->sink),
		   *frame = resolver->opts->field_frame;
	PF_CLEANUP(pf_tracepoint_cleanup) struct pf_tracepoint *tracepoint = NULL;
	PF_TRY(pf_tracepoint_load(resolver->header, attr, &tracepoint));
	if (frame)
		PF_TRY(pf_tracepoint_field(tracepoint, frame, &fields->frame));
	if (!weight)
		return NULL;
	PF_TRY(pf_tracepoint_field(tracepoint, weight, &fields->weight));
	return fields->weight.shape == PF_SHAPE_NUMBER ?
		       NULL :
		       pf_error_create("the field '%s' is not a number", weight);
}

struct pf_error *pf_fields_declare(struct pf_resolver *resolver, const struct pf_attr *attr,
				   const char **unit)
{
	const char *weight = pf_sink_weight_field(resolver->sink);
	struct pf_event_fields fields = { 0 };
	if (!weight && !resolver->opts->field_frame)
		return NULL;
	fields.lack = find_fields(resolver, attr, &fields);
	if ((fields.lack && pf_error_is_nomem(fields.lack)) ||
	    !pf_array_push(&resolver->fields.events, fields)) {
		pf_error_destroy(fields.lack);
		return pf_error_nomem();
	}
	if (weight && !fields.lack)
		*unit = pf_event_field_unit(weight);
	return NULL;
}

struct pf_error *pf_fields_check(const struct pf_resolver *resolver)
{
	enum { MAX_LISTED = 8 };
	const struct pf_field_options *options = &resolver->fields;
	const char *weight = pf_sink_weight_field(resolver->sink),
		   *frame = resolver->opts->field_frame;
	PF_AUTO_BUF struct pf_buf lacks = { 0 };
	for (size_t i = 0, listed = 0; i < options->events.len; i++) {
		const struct pf_event *event = &resolver->sink->profile->events.items[i];
		const struct pf_error *lack = options->events.items[i].lack;
		if (resolver->opts->event && !event->chosen)
			continue;
		if (!lack)
			return NULL;
		if (pf_attr_is_software(resolver->header->attrs.items[i], PF_SOFTWARE_DUMMY) ||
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

static void report_short(const struct pf_resolver *resolver, const char *name)
{
	pf_diag_damage(resolver->diag,
		       pf_error_create("a sample is too short for its field '%s'", name));
}

bool pf_fields_admit(struct pf_resolver *resolver, const struct pf_record *record,
		     struct pf_sample *sample)
{
	struct pf_sink *sink = resolver->sink;
	if (pf_likely(!resolver->fields.events.len))
		return pf_sink_admit(sink, sample);
	const struct pf_event_fields *fields = &resolver->fields.events.items[sample->event];
	const char *weight = pf_sink_weight_field(sink);
	if (fields->lack)
		return !pf_sink_needs_stacks(sink) && pf_sink_admit(sink, sample);
	if (weight && !pf_field_number(&fields->weight, record->sample.raw, record->sample.raw_size,
				       &sample->tally.weight)) {
		report_short(resolver, weight);
		return false;
	}
	bool is_negative = fields->weight.is_signed && (int64_t)sample->tally.weight < 0;
	if (is_negative)
		sample->tally.weight = 0;
	if (!pf_sink_admit(sink, sample))
		return false;
	resolver->fields.events.items[sample->event].negatives += is_negative;
	return true;
}

struct pf_error *pf_fields_add_leaf(struct pf_resolver *resolver, const struct pf_record *record,
				    struct pf_sample *sample)
{
	const char *name = resolver->opts->field_frame;
	struct pf_buf *text = &resolver->fields.text;
	if (pf_likely(!name))
		return NULL;
	pf_buf_truncate(text, 0);
	if (!pf_field_format(&resolver->fields.events.items[sample->event].frame,
			     record->sample.raw, record->sample.raw_size, text)) {
		report_short(resolver, name);
		return NULL;
	}
	if (text->failed)
		return pf_error_nomem();
	return pf_resolver_add_leaf(resolver, sample,
				    pf_profile_intern_label(resolver->profile,
							    text->len ? text->data : "[empty]",
							    PF_KIND_LABEL));
}

void pf_fields_finish(const struct pf_resolver *resolver)
{
	uint64_t negatives = 0;
	for (size_t i = 0; i < resolver->fields.events.len; i++)
		if (resolver->sink->profile->events.items[i].chosen)
			negatives += resolver->fields.events.items[i].negatives;
	if (negatives)
		pf_diag_warn(resolver->diag,
			     "%" PRIu64
			     " samples weigh nothing, because their field '%s' is negative",
			     negatives, resolver->opts->weight);
}
