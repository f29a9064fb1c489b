/*
 * The fields of a tracepoint's sample. Only a read that saves its samples keeps them all, as an
 * array that is interned in the profile's values. Other reads take the one that an option names.
 */
#pragma once

#include "base/span.h"

/* Saved profiles hold these numbers. */
enum pf_value_type {
	PF_VALUE_TEXT, /* The number is a string id. */
	PF_VALUE_UNSIGNED,
	PF_VALUE_SIGNED,
	PF_VALUE_POINTER,
	PF_VALUE_PRINTED,  /* As text, but printed by perf script, so it may begin with a number. */
	PF_VALUE_WITHHELD, /* It was an address, and was left out. */
};

/* It is interned as bytes, so it has no padding. */
struct pf_field_value {
	uint32_t field; /* The string id of its name. */
	uint32_t type;	/* enum pf_value_type */
	uint64_t number;
};

struct pf_field_values {
	struct pf_field_value *items;
	size_t len, cap;
};

static inline bool pf_value_is_text(uint64_t type)
{
	return type == PF_VALUE_TEXT || type == PF_VALUE_PRINTED;
}

/* The number that a printed value begins with, as in "52 [ns]", "-1" or "0x200". */
static inline bool pf_value_parse(struct pf_span text, uint64_t *magnitude, bool *negative)
{
	text = pf_span_take_word(&text);
	*negative = pf_span_starts(text, "-");
	if (pf_span_starts(text, "0x"))
		return pf_span_hex(pf_span_skip(text, 2), magnitude);
	return pf_span_decimal(pf_span_skip(text, *negative), magnitude);
}
