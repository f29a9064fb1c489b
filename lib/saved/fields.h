/* --weight FIELD and --field-frame on a saved profile. Samples without the field are skipped. */
#pragma once

#include "profile/values.h"
#include "saved/stacks.h"
#include "stages/sink.h"

/* Zero it and set the first two. */
struct pf_part_fields {
	struct pf_sink *sink;
	struct pf_part_stacks *stacks;
	/* With the profile's string ids. Those before next are taken. */
	struct pf_field_values queue;
	size_t next;
	struct pf_ids seen; /* The names of the fields of the samples that were passed over. */
	bool passed_over;
	uint64_t negatives;
};

void pf_part_fields_deinit(struct pf_part_fields *fields);

/* Whether an option names a field. */
static inline bool pf_part_fields_named(const struct pf_sink *sink)
{
	return pf_sink_weight_field(sink) || sink->opts->field_frame;
}

/* Takes in a chunk of the table of values. */
struct pf_error *pf_part_fields_queue(struct pf_part_fields *fields, const struct pf_rows *rows);
/* Takes the next @count values, which are those of one sample. NULL if there are fewer. */
const struct pf_field_value *pf_part_fields_take(struct pf_part_fields *fields, uint64_t count);
/* Gives @sample its weight, and *@leaf its last frame. Clears *@has_fields if it lacks one. */
struct pf_error *pf_part_fields_apply(struct pf_part_fields *fields,
				      const struct pf_field_value *values, size_t count,
				      struct pf_sample *sample, uint32_t *leaf, bool *has_fields);
/* Fails if no sample that could be shown had the fields. */
struct pf_error *pf_part_fields_finish(const struct pf_part_fields *fields);
