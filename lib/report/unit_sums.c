/* Sorting profiles by unit, and merging those that are alike. */
#include "report/unit_sums.h"

void pf_unit_sums_deinit(struct pf_unit_sums *sums)
{
	for (size_t i = 0; i < sums->len; i++) {
		pf_entry_deinit(&sums->items[i].entry);
		free(sums->items[i].unit);
		free(sums->items[i].title);
	}
	free(sums->items);
}

static const char *unit_word(const struct pf_profile *profile)
{
	if (profile->is_diff)
		return "two-column text";
	return profile->unit ? pf_profile_unit(profile) : "folded text";
}

struct pf_error *pf_unit_sums_add(struct pf_unit_sums *sums, const struct pf_report_entry *input)
{
	const struct pf_profile *profile = input->profile;
	size_t index = 0;
	while (index < sums->len && strcmp(sums->items[index].unit, unit_word(profile)) != 0)
		index++;
	if (!pf_array_extend(sums, index + 1))
		return pf_error_nomem();
	struct pf_unit_sum *sum = &sums->items[index];
	sum->entry.only_input = sum->entry.summed ? NULL : input->stem;
	if (!sum->entry.summed++) {
		sum->unit = strdup(unit_word(profile));
		PF_TRY(sum->unit ? pf_profile_create(&sum->entry.profile) : pf_error_nomem());
	}
	if (sum->entry.error)
		return NULL;
	return pf_error_keep(pf_profile_merge(sum->entry.profile, profile), "", &sum->entry.error);
}

struct pf_error *pf_unit_sums_name(struct pf_unit_sums *sums, struct pf_outdir *folder,
				   const char *lone_stem)
{
	bool alone = sums->len == 1;
	for (size_t i = 0; i < sums->len; i++) {
		struct pf_unit_sum *sum = &sums->items[i];
		PF_AUTO_FREE char *wish = pf_string_format(PF_SUM_STEM "-%s", sum->unit);
		sum->title = pf_string_format("Sum of %zu input%s%s%s", sum->entry.summed,
					      sum->entry.summed == 1 ? "" : "s",
					      alone ? "" : " in ", alone ? "" : sum->unit);
		if (!wish || !sum->title)
			return pf_error_nomem();
		sum->entry.title = sum->title;
		sum->entry.stem = alone ? lone_stem : pf_outdir_claim(folder, wish);
		if (!sum->entry.stem)
			return pf_error_nomem();
	}
	return NULL;
}
