/*
 * Sorting stacks by content, so that inputs merged in any order give the same pprof bytes. Labels
 * will not do here: pprof also shows a frame's module, and whether it was inlined.
 */
#include "export/pprof_order.h"

#include "base/span.h"

struct ranking {
	const struct pf_profile *profile;
	uint32_t *ranks; /* By frame id. */
};

static int compare_strings(const struct pf_profile *profile, uint32_t a, uint32_t b)
{
	return pf_span_compare(pf_span_interned(&profile->strings, a),
			       pf_span_interned(&profile->strings, b));
}

static int compare_frames(const void *left, const void *right, void *context)
{
	const struct pf_profile *profile = ((const struct ranking *)context)->profile;
	const struct pf_frame *a = pf_profile_frame(profile, *(const uint32_t *)left);
	const struct pf_frame *b = pf_profile_frame(profile, *(const uint32_t *)right);
	if (a->name != b->name)
		return compare_strings(profile, a->name, b->name);
	if (a->module != b->module)
		return compare_strings(profile, a->module, b->module);
	if (a->file != b->file)
		return compare_strings(profile, a->file, b->file);
	if (a->line != b->line)
		return PF_COMPARE(a->line, b->line);
	return a->kind != b->kind ? PF_COMPARE(a->kind, b->kind) : PF_COMPARE(a->flags, b->flags);
}

static int compare_stacks(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	struct pf_stack a = pf_profile_stack(ranking->profile, *(const uint32_t *)left);
	struct pf_stack b = pf_profile_stack(ranking->profile, *(const uint32_t *)right);
	for (size_t i = 0; i < a.depth && i < b.depth; i++)
		if (pf_stack_frame(a, i) != pf_stack_frame(b, i))
			return PF_COMPARE(ranking->ranks[pf_stack_frame(a, i)],
					  ranking->ranks[pf_stack_frame(b, i)]);
	return PF_COMPARE(a.depth, b.depth);
}

struct pf_error *pf_stacks_order(const struct pf_profile *profile, struct pf_ids *ret)
{
	uint32_t count = pf_intern_count(&profile->frames);
	PF_AUTO_FREE uint32_t *frames = calloc(count, sizeof(*frames));
	PF_AUTO_FREE uint32_t *ranks = calloc(count, sizeof(*ranks));
	struct ranking ranking = { profile, ranks };
	if (!frames || !ranks)
		return pf_error_nomem();
	for (uint32_t id = 0; id < count; id++)
		frames[id] = id;
	qsort_r(frames, count, sizeof(*frames), compare_frames, &ranking);
	for (uint32_t rank = 0; rank < count; rank++)
		ranks[frames[rank]] = rank;

	for (uint32_t id = 1; id < pf_intern_count(&profile->stacks); id++)
		if (pf_profile_has_stack(profile, id) && !pf_array_push(ret, id))
			return pf_error_nomem();
	if (ret->len)
		qsort_r(ret->items, ret->len, sizeof(*ret->items), compare_stacks, &ranking);
	return NULL;
}
