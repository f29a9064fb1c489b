/* Saved values as weights and as leaves, spelled as their recording would spell them. */
#include "saved/fields.h"

#include "base/text.h"

#include <inttypes.h>

#define MAX_LISTED 40

void pf_part_fields_deinit(struct pf_part_fields *fields)
{
	free(fields->queue.items);
	pf_ids_deinit(&fields->seen);
}

struct pf_error *pf_part_fields_queue(struct pf_part_fields *fields, const struct pf_rows *rows)
{
	struct pf_field_values *queue = &fields->queue;
	if (fields->next) {
		queue->len -= fields->next;
		memmove(queue->items, queue->items + fields->next,
			queue->len * sizeof(*queue->items));
		fields->next = 0;
	}
	for (size_t i = 0; i < rows->count; i++) {
		uint64_t type = rows->columns[PF_COL_VALUE_TYPE].items[i];
		struct pf_field_value value = {
			pf_part_stacks_string(fields->stacks,
					      rows->columns[PF_COL_VALUE_FIELD].items[i]),
			pf_min(type, UINT32_MAX), rows->columns[PF_COL_VALUE_NUMBER].items[i]
		};
		if (pf_value_is_text(type))
			value.number = pf_part_stacks_string(fields->stacks, value.number);
		/* A type from a later version counts as a field that is not there. */
		if (type > PF_VALUE_WITHHELD)
			value = (struct pf_field_value){ .type = PF_VALUE_WITHHELD };
		if (!pf_array_push(queue, value))
			return pf_error_nomem();
	}
	return NULL;
}

const struct pf_field_value *pf_part_fields_take(struct pf_part_fields *fields, uint64_t count)
{
	static const struct pf_field_value none[1];
	if (count > fields->queue.len - fields->next)
		return NULL;
	fields->next += count;
	return count ? fields->queue.items + fields->next - count : none;
}

static const struct pf_field_value *find(const struct pf_profile *profile,
					 const struct pf_field_value *values, size_t count,
					 const char *name)
{
	for (size_t i = 0; name && i < count; i++)
		if (values[i].field &&
		    strcmp(pf_profile_string(profile, values[i].field), name) == 0)
			return &values[i];
	return NULL;
}

static void pass_over(struct pf_part_fields *fields, const struct pf_field_value *values,
		      size_t count)
{
	struct pf_ids *seen = &fields->seen;
	fields->passed_over = true;
	for (size_t i = 0; i < count && seen->len < MAX_LISTED; i++) {
		size_t at = 0;
		while (at < seen->len && seen->items[at] != values[i].field)
			at++;
		if (at == seen->len && !pf_array_push(seen, values[i].field))
			pf_diag_nomem(fields->sink->diag);
	}
}

static struct pf_error *weigh(struct pf_part_fields *fields, const struct pf_field_value *value,
			      uint64_t *weight)
{
	const struct pf_intern *strings = &fields->sink->profile->strings;
	bool negative = value->type == PF_VALUE_SIGNED && (int64_t)value->number < 0;
	*weight = value->number;
	if (value->type == PF_VALUE_PRINTED ?
		    !pf_value_parse(pf_span_interned(strings, value->number), weight, &negative) :
		    value->type != PF_VALUE_UNSIGNED && value->type != PF_VALUE_SIGNED)
		return pf_error_create("--weight: the field '%s' is not a number",
				       fields->sink->opts->weight);
	*weight = negative ? 0 : *weight;
	fields->negatives += negative;
	return NULL;
}

static uint32_t make_leaf(struct pf_profile *profile, const struct pf_field_value *value)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	if (value->type == PF_VALUE_TEXT && !value->number)
		pf_buf_add_string(&text, "[empty]");
	else if (pf_value_is_text(value->type))
		pf_buf_add(&text, pf_profile_string(profile, value->number),
			   pf_intern_len(&profile->strings, value->number));
	else if (value->type == PF_VALUE_POINTER)
		pf_buf_printf(&text, "0x%" PRIx64, value->number);
	else if (value->type == PF_VALUE_SIGNED)
		pf_buf_printf(&text, "%" PRId64, (int64_t)value->number);
	else
		pf_buf_printf(&text, "%" PRIu64, value->number);
	profile->strings.failed |= text.failed;
	return pf_profile_intern_frame(
		profile, &(struct pf_frame_info){ text.data, text.len, .kind = PF_KIND_LABEL });
}

static struct pf_error *check_kept(const struct pf_field_value *value, const char *name)
{
	if (!value || value->type != PF_VALUE_WITHHELD)
		return NULL;
	return pf_error_create("the field '%s' holds addresses, which were left out; save the "
			       "recording again with --addrs",
			       name);
}

struct pf_error *pf_part_fields_apply(struct pf_part_fields *fields,
				      const struct pf_field_value *values, size_t count,
				      struct pf_sample *sample, uint32_t *leaf, bool *has_fields)
{
	struct pf_sink *sink = fields->sink;
	const char *weight_name = pf_sink_weight_field(sink), *leaf_name = sink->opts->field_frame;
	const struct pf_field_value *weight = find(sink->profile, values, count, weight_name);
	const struct pf_field_value *label = find(sink->profile, values, count, leaf_name);
	bool is_shown = !sink->opts->event || sink->profile->events.items[sample->event].chosen;
	if ((weight_name && !weight) || (leaf_name && !label)) {
		if (is_shown)
			pass_over(fields, values, count);
		*has_fields = false;
		return NULL;
	}
	if (!is_shown && pf_sink_needs_stacks(sink))
		return NULL;
	PF_TRY(check_kept(weight, weight_name));
	PF_TRY(check_kept(label, leaf_name));
	if (label)
		*leaf = make_leaf(sink->profile, label);
	return weight ? weigh(fields, weight, &sample->tally.weight) : NULL;
}

struct pf_error *pf_part_fields_finish(const struct pf_part_fields *fields)
{
	const struct pf_sink *sink = fields->sink;
	const char *weight = pf_sink_weight_field(sink), *leaf = sink->opts->field_frame;
	pf_sink_warn_negative(sink, fields->negatives);
	if (!fields->passed_over || sink->profile->quality.read || !pf_sink_needs_stacks(sink))
		return NULL;
	PF_AUTO_BUF struct pf_buf names = { 0 };
	for (size_t i = 0; i < fields->seen.len; i++) {
		pf_buf_add_string(&names, i ? ", " : "; they have ");
		pf_text_add_printable(&names,
				      pf_profile_string(sink->profile, fields->seen.items[i]));
	}
	return pf_error_create("%s %s%s: the samples have no such field%s",
			       weight ? "--weight" : "--field-frame", weight ?: leaf,
			       weight && leaf ? " with --field-frame" : "", pf_buf_text(&names));
}
