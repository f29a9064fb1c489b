/*
 * The kernel declares many addresses as plain numbers, such as call_site and the result of mmap. So
 * a number also counts as one if it lies where 64-bit Linux puts the things whose place is secret.
 */
#include "saved/addresses.h"

/* Programs, heaps, libraries and stacks. No count or size is this large. */
#define USER_START (UINT64_C(1) << 46)
#define USER_END (UINT64_C(1) << 48)
#define KERNEL_START UINT64_C(0xffff000000000000)
#define KERNEL_END UINT64_C(0xfffffffffff00000) /* Above it lie small negative numbers. */
/* Kernels with fewer address bits put things from here on. Only a 0x tells those from times. */
#define LEAST_PRINTED_ADDRESS (UINT64_C(1) << 38)

static bool is_address(uint64_t number)
{
	return (number >= USER_START && number < USER_END) ||
	       (number >= KERNEL_START && number < KERNEL_END);
}

static bool spells_address(struct pf_span word)
{
	uint64_t number;
	if (pf_span_starts(word, "0x"))
		return pf_span_hex(pf_span_skip(word, 2), &number) &&
		       number >= LEAST_PRINTED_ADDRESS && number < KERNEL_END;
	return (pf_span_decimal(word, &number) && is_address(number)) ||
	       (pf_span_hex(word, &number) && is_address(number));
}

static bool is_word_char(char c)
{
	return pf_char_is_hex(c) || c == 'x';
}

bool pf_value_has_address(const struct pf_field_value *value, const struct pf_intern *strings)
{
	if (value->type == PF_VALUE_POINTER)
		return value->number;
	if (!pf_value_is_text(value->type))
		return is_address(value->number);
	struct pf_span rest = pf_span_interned(strings, value->number);
	/* An array, such as the arguments of a raw system call, is text in braces. */
	if (value->type == PF_VALUE_TEXT && !pf_span_starts(rest, "{"))
		return false;
	while (rest.len) {
		size_t len = pf_span_lead(rest, is_word_char);
		if (spells_address((struct pf_span){ rest.text, len }))
			return true;
		rest = pf_span_skip(rest, pf_min(len + 1, rest.len));
	}
	return false;
}
