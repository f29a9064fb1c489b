/* Summing a profile's stacks by function, and picking the top of such a table. */
#include "report/functions.h"

/* What the pass over the stacks needs of a frame, in one place. */
struct frame_sum {
	uint64_t weight;
	uint32_t name;
	bool is_code, is_used;
};

uint32_t pf_stack_leaf(const struct pf_profile *profile, struct pf_stack stack)
{
	while (stack.depth--)
		if (pf_kind_is_code(
			    pf_profile_frame(profile, pf_stack_frame(stack, stack.depth))->kind))
			return pf_stack_frame(stack, stack.depth);
	return 0;
}

/* @last_stack tells, by name, the stack in which the function was last counted. */
static void add_stack(struct pf_functions *functions, uint32_t id, struct frame_sum *frames,
		      uint32_t *last_stack)
{
	struct pf_stack stack = pf_profile_stack(functions->profile, id);
	uint64_t weight = functions->profile->now.items[id].weight;
	for (size_t i = 0; i < stack.depth; i++) {
		struct frame_sum *frame = &frames[pf_stack_frame(stack, i)];
		frame->is_used = true;
		if (!frame->is_code || last_stack[frame->name] == id)
			continue;
		last_stack[frame->name] = id;
		frame->weight += weight;
		functions->by_name[frame->name].total += weight;
	}
	uint32_t leaf = pf_stack_leaf(functions->profile, stack);
	if (leaf)
		functions->by_name[frames[leaf].name].self += weight;
}

/* Ties go by what a report shows of a frame, so that ids cannot decide. */
static bool outweighs(const struct pf_profile *profile, const struct frame_sum *frames, uint32_t id,
		      uint32_t other)
{
	const struct pf_frame *a = pf_profile_frame(profile, id);
	const struct pf_frame *b = pf_profile_frame(profile, other);
	if (frames[id].weight != frames[other].weight)
		return frames[id].weight > frames[other].weight;
	if (a->module != b->module)
		return pf_span_compare(pf_span_interned(&profile->strings, a->module),
				       pf_span_interned(&profile->strings, b->module)) < 0;
	return a->kind != b->kind ? a->kind < b->kind : a->flags < b->flags;
}

/* Kish's formula, with each sample at the mean weight of its stack. */
static double count_effective_samples(const struct pf_profile *profile)
{
	double total = (double)profile->now.total.weight, squares = 0;
	for (size_t id = 0; id < profile->now.len; id++) {
		struct pf_tally tally = profile->now.items[id];
		if (tally.count)
			squares +=
				(double)tally.weight * (double)tally.weight / (double)tally.count;
	}
	return profile->unit && squares > 0 ? total * total / squares : 0;
}

struct pf_error *pf_functions_init(struct pf_functions *functions, const struct pf_profile *profile)
{
	uint32_t frame_count = pf_intern_count(&profile->frames);
	*functions = (struct pf_functions){ profile, .count = pf_intern_count(&profile->strings) };
	functions->by_name = calloc(functions->count, sizeof(*functions->by_name));
	PF_AUTO_FREE uint32_t *last_stack = calloc(functions->count, sizeof(*last_stack));
	PF_AUTO_FREE struct frame_sum *frames = calloc(frame_count, sizeof(*frames));
	if (!functions->by_name || !last_stack || !frames)
		return pf_error_nomem();
	for (uint32_t id = 1; id < frame_count; id++) {
		frames[id].name = pf_profile_frame(profile, id)->name;
		frames[id].is_code = pf_kind_is_code(pf_profile_frame(profile, id)->kind);
	}
	for (uint32_t id = 1; id < profile->now.len; id++)
		if (profile->now.items[id].count)
			add_stack(functions, id, frames, last_stack);
	for (uint32_t id = 1; id < frame_count; id++) {
		struct pf_function *function = &functions->by_name[frames[id].name];
		if (!frames[id].is_used)
			continue;
		if (!frames[id].is_code)
			function->is_label = true;
		else if (!function->frame || outweighs(profile, frames, id, function->frame))
			function->frame = id;
	}
	functions->effective_samples = count_effective_samples(profile);
	return NULL;
}

void pf_functions_deinit(struct pf_functions *functions)
{
	free(PF_TAKE(functions->by_name));
}

static int compare_ranks(const struct pf_rank *a, const struct pf_rank *b, size_t first)
{
	if (a->measures[first] != b->measures[first])
		return PF_COMPARE(b->measures[first], a->measures[first]);
	if (a->measures[!first] != b->measures[!first])
		return PF_COMPARE(b->measures[!first], a->measures[!first]);
	return pf_span_compare(a->name, b->name);
}

/* Sorts the @most best by @measure to the front. Few others beat the last of those. */
static void sort_front(struct pf_rank *items, size_t len, size_t most, size_t measure)
{
	for (size_t i = 1; i < len; i++) {
		struct pf_rank rank = items[i];
		size_t at = pf_min(i, most - 1);
		if (at < i && compare_ranks(&rank, &items[at], measure) >= 0)
			continue;
		items[i] = items[at];
		for (; at && compare_ranks(&rank, &items[at - 1], measure) < 0; at--)
			items[at] = items[at - 1];
		items[at] = rank;
	}
}

void pf_ranks_keep_top(struct pf_ranks *ranks, size_t most)
{
	if (ranks->len > most) {
		sort_front(ranks->items, ranks->len, most, 1);
		struct pf_rank last = ranks->items[most - 1];
		sort_front(ranks->items, ranks->len, most, 0);
		size_t kept = most;
		for (size_t i = most; i < ranks->len; i++)
			if (compare_ranks(&ranks->items[i], &last, 1) <= 0)
				ranks->items[kept++] = ranks->items[i];
		ranks->len = kept;
	}
	sort_front(ranks->items, ranks->len, ranks->len, 0);
}
