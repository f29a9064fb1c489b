/* Formatting amounts with integers alone, as printf's fractions depend on the locale. */
#include "export/amount.h"

#include "base/text.h"

#include <math.h>

/* Fractions that only --factor made are shown to this many decimals. */
#define FACTOR_DECIMALS 3

struct pf_measure pf_measure_make(const struct pf_profile *profile, const char *count_name,
				  double factor)
{
	/* An event without a unit is that of a recording which is compared with folded text. */
	const char *unknown = profile->event ? "units" : PF_UNIT_SAMPLES;
	const char *unit = profile->unit ? pf_profile_unit(profile) : unknown;
	/* Periods are never called samples: the samples are counted beside them. */
	bool renamed = count_name && strcmp(count_name, PF_UNIT_SAMPLES) != 0;
	return (struct pf_measure){ .unit = renamed ? count_name : unit,
				    .factor = factor,
				    .decimals = profile->decimals,
				    .has_samples =
					    profile->unit && strcmp(unit, PF_UNIT_SAMPLES) != 0,
				    .is_label = renamed || !profile->unit };
}

static void add_grouped(struct pf_buf *buf, const char *digits)
{
	size_t whole = strcspn(digits, "."), at = (whole - 1) % 3 + 1;
	pf_buf_add(buf, digits, at);
	for (; at < whole; at += 3) {
		pf_buf_add_char(buf, ',');
		pf_buf_add(buf, digits + at, 3);
	}
	pf_buf_add_string(buf, digits + whole);
}

void pf_amount_add_number(struct pf_buf *buf, uint64_t value, unsigned int decimals)
{
	char digits[PF_DECIMAL_SIZE];
	pf_text_decimal(digits, value, decimals);
	add_grouped(buf, digits);
}

/* Rounds @value to at most @decimals decimals. */
static void add_rounded(struct pf_buf *buf, double value, unsigned int decimals)
{
	double scaled = floor(value * (double)pf_power_of_ten(decimals) + 0.5);
	if (scaled < 0x1p64) {
		pf_amount_add_number(buf, (uint64_t)scaled, decimals);
		return;
	}
	PF_AUTO_FREE char *digits = pf_string_format("%.0f", value);
	if (digits)
		add_grouped(buf, digits);
	else
		buf->failed = true;
}

/* To three digits, but no coarser than a second. */
static void add_time(struct pf_buf *buf, double value)
{
	static const char *const units[] = { " ns", " \u00b5s", " ms", " s" };
	size_t unit = 0;
	for (; value >= 999.5 && unit + 1 < PF_ARRAY_SIZE(units); unit++)
		value /= 1000;
	add_rounded(buf, value, value < 10 ? 2 : value < 100 ? 1 : 0);
	pf_buf_add_string(buf, units[unit]);
}

static void add_unit(struct pf_buf *buf, const char *unit, bool is_one)
{
	bool has_singular = strcmp(unit, PF_UNIT_SAMPLES) == 0 || strcmp(unit, PF_UNIT_BYTES) == 0;
	pf_buf_add_char(buf, ' ');
	pf_buf_add(buf, unit, strlen(unit) - (is_one && has_singular));
}

void pf_amount_add_weight(struct pf_buf *buf, const struct pf_measure *measure, uint64_t weight)
{
	double value = pf_decimal_value(weight, measure->decimals) * measure->factor;
	if (!measure->is_label && strcmp(measure->unit, PF_UNIT_NANOSECONDS) == 0) {
		add_time(buf, value);
		return;
	}
	if (measure->factor == 1)
		pf_amount_add_number(buf, weight, measure->decimals);
	else
		add_rounded(buf, value, FACTOR_DECIMALS);
	add_unit(buf, measure->unit, value == 1 && !measure->is_label);
}

void pf_amount_add_tally(struct pf_buf *buf, const struct pf_measure *measure,
			 struct pf_tally tally)
{
	if (measure->has_samples) {
		pf_amount_add_number(buf, tally.count, 0);
		add_unit(buf, PF_UNIT_SAMPLES, tally.count == 1);
		pf_buf_add_string(buf, ", ");
	}
	pf_amount_add_weight(buf, measure, tally.weight);
}

static uint64_t hundredths(double percent)
{
	return (uint64_t)(fabs(percent) * 100 + 0.5);
}

void pf_amount_add_percent(struct pf_buf *buf, double percent)
{
	uint64_t value = hundredths(percent);
	char tail[] = { '.', (char)('0' + value / 10 % 10), (char)('0' + value % 10), '%' };
	pf_amount_add_number(buf, value / 100, 0);
	pf_buf_add(buf, tail, sizeof(tail));
}

void pf_amount_add_change(struct pf_buf *buf, double points)
{
	if (hundredths(points))
		pf_buf_add_char(buf, points < 0 ? '-' : '+');
	pf_amount_add_percent(buf, points);
}
