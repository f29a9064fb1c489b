/* Boiling a profile down to its top functions, kinds, modules, flaws and timeline. */
#include "report/digest.h"

#include "query/ranking.h"

/* With fewer samples in a bin, a timeline shows the sampling period and not the program. */
#define LEAST_SAMPLES_PER_BIN 8
#define LEAST_BINS 16

const char *pf_flaw_name(enum pf_flaw flaw)
{
	static const char *const names[PF_FLAW_COUNT] = { [PF_FLAW_LOST] = "lost",
							  [PF_FLAW_TRUNCATED] = "truncated",
							  [PF_FLAW_UNNAMED] = "unnamed" };
	return names[flaw];
}

static bool rank_functions(struct pf_digest *digest)
{
	struct pf_criterion by_self = { PF_SCORE_SHARE, PF_SELF };
	struct pf_criterion by_total = { PF_SCORE_SHARE, PF_TOTAL };
	return pf_ranking_add(&digest->functions, by_self, PF_MOST_FUNCTIONS, &digest->top) &&
	       pf_ranking_add(&digest->functions, by_total, PF_MOST_FUNCTIONS, &digest->top) &&
	       pf_ranking_sort(&digest->functions, by_self, &digest->top);
}

/* Lists in @parts the @most groups that have the most self weight. */
static struct pf_error *find_parts(const struct pf_profile *profile, enum pf_grouping by,
				   struct pf_digest_part *parts, size_t most, size_t *count)
{
	PF_CLEANUP(pf_groups_deinit) struct pf_groups groups = { 0 };
	PF_CLEANUP(pf_ids_deinit) struct pf_ids ids = { 0 };
	PF_TRY(pf_groups_init(&groups, &profile, 1, by));
	if (!pf_ranking_find(&groups, (struct pf_criterion){ PF_SCORE_SHARE, PF_SELF }, most, &ids))
		return pf_error_nomem();
	for (size_t i = 0; i < ids.len && (by != PF_BY_MODULE || groups.has_modules); i++) {
		const struct pf_group *group = &groups.list.items[ids.items[i]];
		uint64_t weight = pf_groups_cells(&groups, ids.items[i])->self.weight;
		if (weight)
			parts[(*count)++] =
				(struct pf_digest_part){ weight, group->module, group->category };
	}
	return NULL;
}

static int compare_causes(const void *left, const void *right)
{
	const struct pf_cause *a = *(const struct pf_cause *const *)left;
	const struct pf_cause *b = *(const struct pf_cause *const *)right;
	int order = PF_COMPARE(b->samples, a->samples);
	order = order ? order : PF_COMPARE(a->flaw, b->flaw);
	order = order ? order : strcmp(a->module, b->module);
	order = order ? order : strcmp(a->reason, b->reason);
	return order ? order : strcmp(a->remedy, b->remedy);
}

static bool rank_causes(struct pf_digest *digest, const struct pf_quality *quality)
{
	PF_ARRAY(const struct pf_cause *) causes = { 0 };
	bool ok = true;
	for (size_t i = 0; ok && i < quality->causes.len; i++)
		if (quality->causes.items[i].samples)
			ok = pf_array_push(&causes, &quality->causes.items[i]);
	pf_array_sort(&causes, compare_causes);
	for (; digest->cause_count < pf_min(causes.len, PF_MOST_CAUSES); digest->cause_count++)
		digest->causes[digest->cause_count] = causes.items[digest->cause_count];
	free(causes.items);
	return ok;
}

static void bin_activity(struct pf_digest *digest, const struct pf_profile *profile)
{
	const struct pf_activity *fine = &profile->activity;
	if (!fine->bin_ns)
		return;
	size_t bins = fine->duration / fine->bin_ns + 1, step = 1;
	while (bins / step >
	       pf_max(profile->now.total.count / LEAST_SAMPLES_PER_BIN, 2 * LEAST_BINS))
		step *= 2;
	digest->activity.bin_ns = fine->bin_ns * step;
	digest->activity.duration = fine->duration;
	digest->bin_count = (bins + step - 1) / step;
	for (size_t i = 0; i < bins; i++)
		digest->activity.weight[i / step] += fine->weight[i];
}

struct pf_error *pf_digest_init(struct pf_digest *digest, const struct pf_profile *profile)
{
	digest->profile = profile;
	PF_TRY(pf_groups_init(&digest->functions, &profile, 1, PF_BY_FUNCTION));
	PF_TRY(find_parts(profile, PF_BY_KIND, digest->kinds, PF_CATEGORY_COUNT,
			  &digest->kind_count));
	PF_TRY(find_parts(profile, PF_BY_MODULE, digest->modules, PF_MOST_MODULES,
			  &digest->module_count));
	digest->other_modules = profile->now.total.weight;
	for (size_t i = 0; i < digest->module_count; i++)
		digest->other_modules -= digest->modules[i].weight;
	bin_activity(digest, profile);
	bool ok = rank_functions(digest) && rank_causes(digest, &profile->quality);
	return ok ? NULL : pf_error_nomem();
}

void pf_digest_deinit(struct pf_digest *digest)
{
	pf_groups_deinit(&digest->functions);
	pf_ids_deinit(&digest->top);
}
