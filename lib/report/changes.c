/* Comparing two tables of functions by name. Shares are compared, so the totals may differ. */
#include "report/changes.h"

#include "base/text.h"

#include <math.h>

#define MOST_CHANGES 15
/* The two-sided 99% point of the normal distribution. */
#define CRITICAL_Z 2.576
/* A smaller change, in points, would be shown as 0.00. */
#define LEAST_CHANGE 0.005

struct comparison {
	const struct pf_functions *before, *after;
	struct pf_changes all;
	struct pf_ranks ranks;
};

static void comparison_deinit(struct comparison *comparison)
{
	free(comparison->all.items);
	pf_ranks_deinit(&comparison->ranks);
}

/* The two-proportion z-test, with a pooled share. */
static enum pf_noise test_noise(double before, double before_samples, double after,
				double after_samples)
{
	if (before_samples <= 0 || after_samples <= 0)
		return PF_NOISE_UNKNOWN;
	double pooled = (before * before_samples + after * after_samples) /
			(before_samples + after_samples);
	double variance = pooled * (100 - pooled) * (1 / before_samples + 1 / after_samples);
	return fabs(after - before) > CRITICAL_Z * sqrt(fabs(variance)) ? PF_NOISE_BEYOND :
									  PF_NOISE_WITHIN;
}

static struct pf_shift measure(const struct comparison *comparison, uint64_t before, uint64_t after)
{
	struct pf_shift shift = { pf_percent(before, comparison->before->profile->now.total.weight),
				  pf_percent(after, comparison->after->profile->now.total.weight) };
	shift.noise = test_noise(shift.before, comparison->before->effective_samples, shift.after,
				 comparison->after->effective_samples);
	return shift;
}

static const struct pf_function *find(const struct pf_functions *functions, struct pf_span name)
{
	static const struct pf_function absent;
	uint32_t id = pf_intern_find(&functions->profile->strings, name.text, name.len);
	return id || !name.len ? &functions->by_name[id] : &absent;
}

static bool is_only_label(const struct pf_function *function)
{
	return function->is_label && !function->frame;
}

static bool consider(struct comparison *comparison, struct pf_span name,
		     const struct pf_function *before, const struct pf_function *after)
{
	/* Folded text cannot tell a thread from a function, but the other side may. */
	if (is_only_label(before) || is_only_label(after))
		return true;
	struct pf_change change = { name, measure(comparison, before->self, after->self),
				    measure(comparison, before->total, after->total) };
	/* Rounded, so that a rise and a fall of the same size are a tie. */
	struct pf_rank rank = { { round(fabs(change.self.after - change.self.before) * 1e9),
				  round(fabs(change.total.after - change.total.before) * 1e9) },
				name,
				comparison->all.len };
	if (pf_max(rank.measures[0], rank.measures[1]) < LEAST_CHANGE * 1e9)
		return true;
	return pf_array_push(&comparison->all, change) && pf_array_push(&comparison->ranks, rank);
}

struct pf_error *pf_changes_find(const struct pf_functions *before,
				 const struct pf_functions *after, struct pf_changes *ret)
{
	PF_CLEANUP(comparison_deinit) struct comparison comparison = { before, after };
	bool ok = true;
	for (uint32_t id = 0; ok && id < after->count; id++) {
		struct pf_span name = pf_span_interned(&after->profile->strings, id);
		if (after->by_name[id].frame)
			ok = consider(&comparison, name, find(before, name), &after->by_name[id]);
	}
	for (uint32_t id = 0; ok && id < before->count; id++) {
		struct pf_span name = pf_span_interned(&before->profile->strings, id);
		if (before->by_name[id].frame && !find(after, name)->frame)
			ok = consider(&comparison, name, &before->by_name[id], find(after, name));
	}
	pf_ranks_keep_top(&comparison.ranks, MOST_CHANGES);
	for (size_t i = 0; ok && i < comparison.ranks.len; i++)
		ok = pf_array_push(ret, comparison.all.items[comparison.ranks.items[i].id]);
	return ok ? NULL : pf_error_nomem();
}
