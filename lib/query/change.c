/* The two tests of noise: one for shares, and one for amounts of work. */
#include "query/change.h"

#include <math.h>

/* The two-sided 99% point of the normal distribution. */
#define CRITICAL_Z 2.576

/* That of the two-proportion z-test, with a pooled share. */
static double variance_of_shares(struct pf_shift shift, double before_samples, double after_samples)
{
	double pooled = (shift.before * before_samples + shift.after * after_samples) /
			(before_samples + after_samples);
	return pooled * (100 - pooled) * (1 / before_samples + 1 / after_samples);
}

/* Each side is a Poisson count of samples, so its variance is its size times that of one sample. */
static double variance_of_amounts(const struct pf_groups *groups, struct pf_shift shift)
{
	double sizes[] = { [PF_SERIES_AFTER] = shift.after, [PF_SERIES_BEFORE] = shift.before };
	double variance = 0;
	for (size_t i = 0; i < PF_ARRAY_SIZE(sizes); i++) {
		const struct pf_series *series = &groups->series.items[i];
		variance += sizes[i] * pf_groups_percent(groups, i, series->column->total.weight) /
			    series->effective_samples;
	}
	return variance;
}

struct pf_shift pf_shift_measure(const struct pf_groups *groups, const struct pf_cell *cells,
				 enum pf_measured which)
{
	uint64_t before = pf_cell_get(&cells[PF_SERIES_BEFORE], which).weight;
	uint64_t after = pf_cell_get(&cells[PF_SERIES_AFTER], which).weight;
	struct pf_shift shift = { pf_groups_percent(groups, PF_SERIES_BEFORE, before),
				  pf_groups_percent(groups, PF_SERIES_AFTER, after) };
	shift.change = round((shift.after - shift.before) * 1e9) / 1e9;

	double before_samples = groups->series.items[PF_SERIES_BEFORE].effective_samples;
	double after_samples = groups->series.items[PF_SERIES_AFTER].effective_samples;
	if (before_samples <= 0 || after_samples <= 0)
		return shift;
	double variance = groups->is_absolute ?
				  variance_of_amounts(groups, shift) :
				  variance_of_shares(shift, before_samples, after_samples);
	bool is_beyond = fabs(shift.change) > CRITICAL_Z * sqrt(fabs(variance));
	shift.noise = is_beyond ? PF_NOISE_BEYOND : PF_NOISE_WITHIN;
	return shift;
}
