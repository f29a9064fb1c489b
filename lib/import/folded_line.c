/* Weights as programs print them: 12, 0.25 or 1.5e+06. No floating point, so sums stay exact. */
#include "import/folded_line.h"

#include "profile/profile.h"

#define MAX_EXPONENT 400

static const char not_a_number[] = "no weight at the end of the line";
static const char too_large[] = "the weight does not fit in 64 bits";

/* The digits of a number, and how many of them stand before its point. */
struct digits {
	struct pf_span whole, fraction;
	int64_t point;
};

static struct pf_span take_digits(struct pf_span *rest)
{
	struct pf_span digits = { rest->text, pf_span_lead(*rest, pf_char_is_digit) };
	*rest = pf_span_skip(*rest, digits.len);
	return digits;
}

static bool split_number(struct pf_span word, struct digits *ret)
{
	*ret = (struct digits){ .whole = take_digits(&word) };
	if (pf_span_take(&word, "."))
		ret->fraction = take_digits(&word);
	ret->point = ret->whole.len;
	if (!ret->whole.len && !ret->fraction.len)
		return false;
	if (!pf_span_take(&word, "e") && !pf_span_take(&word, "E"))
		return !word.len;
	bool negative = !pf_span_take(&word, "+") && pf_span_take(&word, "-");
	uint64_t exponent;
	if (!pf_span_decimal(word, &exponent) || exponent > MAX_EXPONENT)
		return false;
	ret->point += negative ? -(int64_t)exponent : (int64_t)exponent;
	return true;
}

static unsigned int digit_at(const struct digits *digits, int64_t index)
{
	if (index < 0 || (size_t)index >= digits->whole.len + digits->fraction.len)
		return 0;
	if ((size_t)index < digits->whole.len)
		return digits->whole.text[index] - '0';
	return digits->fraction.text[index - digits->whole.len] - '0';
}

/* Rounds to the most decimals that a profile keeps, and uses no more of them than it must. */
static const char *to_fixed_point(const struct digits *digits, struct pf_weight *ret)
{
	unsigned int decimals = PF_MAX_DECIMALS;
	bool round_up = digit_at(digits, digits->point + decimals) >= 5;
	while (decimals && digit_at(digits, digits->point + decimals - 1) == (round_up ? 9 : 0))
		decimals--;
	uint64_t value = 0;
	for (int64_t i = 0; i < digits->point + decimals; i++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, digit_at(digits, i), &value))
			return too_large;
	if (__builtin_add_overflow(value, round_up, &value))
		return too_large;
	*ret = (struct pf_weight){ value, decimals };
	return NULL;
}

static bool is_grouped_digit(char c)
{
	return pf_char_is_digit(c) || c == ',' || c == '.';
}

static const char *parse_weight(struct pf_span word, struct pf_weight *ret)
{
	struct digits digits;
	ret->decimals = 0;
	if (pf_likely(pf_span_decimal(word, &ret->value)))
		return NULL;
	bool negative = !pf_span_take(&word, "+") && pf_span_take(&word, "-");
	if (split_number(word, &digits))
		return negative ? "the weight is negative" : to_fixed_point(&digits, ret);
	if (pf_span_all(word, is_grouped_digit) && pf_span_find(word, ","))
		return "the weight has a comma; write it as 1234 or 1.5";
	return not_a_number;
}

const char *pf_folded_take_weight(struct pf_span *line, struct pf_weight *ret)
{
	struct pf_span rest = *line;
	const char *fault = parse_weight(pf_span_take_last_word(&rest), ret);
	if (fault)
		return fault;
	if (!rest.len)
		return "a number without a stack";
	*line = pf_span_trim_end(rest);
	return NULL;
}

const char *pf_folded_take_count(struct pf_span *line, struct pf_weight *ret)
{
	struct pf_span rest = *line;
	const char *fault = parse_weight(pf_span_take_word(&rest), ret);
	if (fault)
		return fault == not_a_number ? "no count at the start of the line" : fault;
	rest = pf_span_trim(rest);
	if (!rest.len)
		return "a number without a stack";
	*line = rest;
	return NULL;
}

static bool is_hash(char c)
{
	return c == '#';
}

bool pf_folded_is_comment(struct pf_span line)
{
	struct pf_weight weight;
	line = pf_span_trim(line);
	size_t hashes = pf_span_lead(line, is_hash);
	if (hashes == line.len)
		return true;
	return hashes &&
	       (pf_char_is_blank(line.text[hashes]) || pf_folded_take_weight(&line, &weight));
}
