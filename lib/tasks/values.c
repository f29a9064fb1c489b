/* From a sample's raw data to values: numbers stay numbers, and strings and arrays become text. */
#include "tasks/values.h"

#include "tasks/fields.h"

void pf_value_reader_deinit(struct pf_value_reader *reader)
{
	for (size_t i = 0; i < reader->events.len; i++) {
		pf_tracepoint_destroy(reader->events.items[i].tracepoint);
		pf_ids_deinit(&reader->events.items[i].names);
	}
	free(reader->events.items);
	free(reader->values.items);
	pf_buf_deinit(&reader->text);
}

struct pf_error *pf_value_reader_declare(struct pf_value_reader *reader, struct pf_sink *sink,
					 const struct pf_header *header, const struct pf_attr *attr)
{
	if (!pf_array_push(&reader->events, (struct pf_event_format){ 0 }))
		return pf_error_nomem();
	struct pf_event_format *format = &reader->events.items[reader->events.len - 1];
	if (attr->type != PF_TYPE_TRACEPOINT || !(attr->sample_type & PF_FIELD_RAW))
		return NULL;
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *err = pf_tracepoint_load(header, attr, &format->tracepoint);
	if (err && pf_error_is_nomem(err))
		return PF_TAKE(err);
	if (err) {
		pf_diag_note(sink->diag, "the fields of a tracepoint are left out: %s",
			     pf_error_message(err));
		return NULL;
	}
	const char *name;
	while (pf_tracepoint_field_at(format->tracepoint, format->names.len, &name)) {
		uint32_t id = pf_intern_add_string(&sink->profile->strings, name);
		if (!pf_array_push(&format->names, id))
			return pf_error_nomem();
	}
	return NULL;
}

/* False if the field does not lie within the sample. */
static bool read_value(struct pf_value_reader *reader, struct pf_profile *profile,
		       const struct pf_field *field, const struct pf_perf_sample *sample,
		       struct pf_field_value *value)
{
	if (field->shape == PF_SHAPE_NUMBER || field->shape == PF_SHAPE_POINTER) {
		value->type = field->shape == PF_SHAPE_POINTER ? PF_VALUE_POINTER :
			      field->is_signed		       ? PF_VALUE_SIGNED :
								 PF_VALUE_UNSIGNED;
		return pf_field_number(field, sample->raw, sample->raw_size, &value->number);
	}
	pf_buf_truncate(&reader->text, 0);
	if (!pf_field_format(field, sample->raw, sample->raw_size, &reader->text))
		return false;
	value->type = PF_VALUE_TEXT;
	value->number = pf_intern_add(&profile->strings, reader->text.data, reader->text.len);
	return true;
}

struct pf_error *pf_value_reader_take(struct pf_value_reader *reader, struct pf_profile *profile,
				      const struct pf_record *record, uint32_t *ret)
{
	const struct pf_event_format *format = &reader->events.items[record->attr->index];
	struct pf_field_values *values = &reader->values;
	values->len = 0;
	for (size_t i = 0; i < format->names.len; i++) {
		const char *name;
		const struct pf_field *field = pf_tracepoint_field_at(format->tracepoint, i, &name);
		struct pf_field_value value = { format->names.items[i] };
		if (read_value(reader, profile, field, &record->sample, &value) &&
		    !pf_array_push(values, value))
			return pf_error_nomem();
	}
	*ret = pf_intern_add(&profile->values, values->items, values->len * sizeof(*values->items));
	return reader->text.failed ? pf_error_nomem() : NULL;
}
