/* Boiling a profile down to its top functions, kinds, modules, flaws and timeline. */
#include "report/digest.h"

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
	const struct pf_functions *functions = &digest->functions;
	for (uint32_t id = 0; id < functions->count; id++) {
		const struct pf_function *function = &functions->by_name[id];
		struct pf_rank rank = { { (double)function->self, (double)function->total },
					pf_span_interned(&functions->profile->strings, id),
					id };
		if (function->frame && !pf_array_push(&digest->top, rank))
			return false;
	}
	pf_ranks_keep_top(&digest->top, PF_MOST_FUNCTIONS);
	return true;
}

/* Waiting is a kind of its own, though its function and module are those that waited. */
static enum pf_category stack_category(const struct pf_profile *profile, struct pf_stack stack)
{
	while (stack.depth--) {
		const struct pf_frame *frame =
			pf_profile_frame(profile, pf_stack_frame(stack, stack.depth));
		if (frame->kind != PF_KIND_LABEL)
			return pf_category_of(frame);
	}
	return PF_CATEGORY_UNKNOWN;
}

static int compare_kinds(const void *left, const void *right)
{
	const struct pf_part *a = left, *b = right;
	return a->weight != b->weight ? PF_COMPARE(b->weight, a->weight) : PF_COMPARE(a->id, b->id);
}

static void rank_kinds(struct pf_digest *digest, const uint64_t *weights)
{
	for (uint32_t id = 0; id < PF_CATEGORY_COUNT; id++)
		if (weights[id])
			digest->kinds[digest->kind_count++] = (struct pf_part){ weights[id], id };
	qsort(digest->kinds, digest->kind_count, sizeof(*digest->kinds), compare_kinds);
}

static bool rank_modules(struct pf_digest *digest, const uint64_t *weights)
{
	const struct pf_profile *profile = digest->functions.profile;
	PF_CLEANUP(pf_ranks_deinit) struct pf_ranks ranks = { 0 };
	if (weights[0] == profile->now.total.weight)
		return true;
	for (uint32_t id = 0; id < digest->functions.count; id++) {
		struct pf_rank rank = { { (double)weights[id], (double)weights[id] },
					pf_span_interned(&profile->strings, id),
					id };
		if (weights[id] && !pf_array_push(&ranks, rank))
			return false;
	}
	pf_ranks_keep_top(&ranks, PF_MOST_MODULES);
	digest->other_modules = profile->now.total.weight;
	for (size_t i = 0; i < ranks.len; i++) {
		uint32_t id = ranks.items[i].id;
		digest->modules[digest->module_count++] = (struct pf_part){ weights[id], id };
		digest->other_modules -= weights[id];
	}
	return true;
}

static bool sum_leaves(struct pf_digest *digest)
{
	const struct pf_profile *profile = digest->functions.profile;
	uint64_t kinds[PF_CATEGORY_COUNT] = { 0 };
	PF_AUTO_FREE uint64_t *modules = calloc(digest->functions.count, sizeof(*modules));
	if (!modules)
		return false;
	for (uint32_t id = 1; id < profile->now.len; id++) {
		struct pf_stack stack = pf_profile_stack(profile, id);
		uint64_t weight = profile->now.items[id].weight;
		kinds[stack_category(profile, stack)] += weight;
		modules[pf_profile_frame(profile, pf_stack_leaf(profile, stack))->module] += weight;
	}
	rank_kinds(digest, kinds);
	return rank_modules(digest, modules);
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
	PF_TRY(pf_functions_init(&digest->functions, profile));
	bin_activity(digest, profile);
	bool ok = rank_functions(digest) && sum_leaves(digest) &&
		  rank_causes(digest, &profile->quality);
	return ok ? NULL : pf_error_nomem();
}

void pf_digest_deinit(struct pf_digest *digest)
{
	pf_functions_deinit(&digest->functions);
	pf_ranks_deinit(&digest->top);
}
