/* Numbers as people read them, and names made safe for a terminal. */
#pragma once

#include "base/buf.h"

/* The size of a buffer for pf_text_decimal(). */
#define PF_DECIMAL_SIZE 32

/* Writes @value / 10^@decimals without trailing zeros, and a NUL. Returns the length. */
size_t pf_text_decimal(char *text, uint64_t value, unsigned int decimals);
/* The length of the character at @text, whose value goes to *@code; 0 if it is not valid UTF-8. */
size_t pf_text_decode(const char *text, size_t left, uint32_t *code);
/* False for controls, what XML forbids, and the overrides that reorder the numbers after a name. */
bool pf_text_is_printable(uint32_t code);
/* Appends @text, with \xNN for each byte that is not part of a printable character. */
void pf_text_add_printable(struct pf_buf *buf, const char *text);

static inline double pf_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static inline uint64_t pf_power_of_ten(unsigned int exponent)
{
	uint64_t power = 1;
	while (exponent--)
		power *= 10;
	return power;
}

/* The number that @value stands for, if its last @decimals digits lie after the point. */
static inline double pf_decimal_value(uint64_t value, unsigned int decimals)
{
	return (double)value / (double)pf_power_of_ten(decimals);
}
