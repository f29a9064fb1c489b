/* Storing stacks as plain arrays, as pages, or as labels over a body. */
#include "profile/stack.h"

static uint32_t intern_words(struct pf_intern *stacks, const uint32_t *words, size_t count)
{
	return pf_intern_add(stacks, words, count * sizeof(*words));
}

static uint32_t intern_pages(struct pf_intern *stacks, const uint32_t *frames, size_t depth)
{
	size_t count = 2;
	PF_AUTO_FREE uint32_t *words = calloc(count + depth / PF_STACK_PAGE + 1, sizeof(*words));
	if (!words) {
		stacks->failed = true;
		return 0;
	}
	words[0] = PF_STACK_PAGED;
	words[1] = depth;
	for (size_t at = 0; at < depth; at += PF_STACK_PAGE)
		words[count++] =
			intern_words(stacks, frames + at, pf_min(depth - at, PF_STACK_PAGE));
	return stacks->failed ? 0 : intern_words(stacks, words, count);
}

uint32_t pf_stack_intern(struct pf_intern *stacks, const uint32_t *frames, size_t depth)
{
	return depth <= PF_STACK_PAGE ? intern_words(stacks, frames, depth) :
					intern_pages(stacks, frames, depth);
}

uint32_t pf_stack_label(struct pf_intern *stacks, uint32_t labels, uint32_t body, bool is_new)
{
	const uint32_t pair[] = { PF_STACK_PAIR, labels, body };
	if (!labels || !body)
		return labels ?: body;
	if (*(const uint32_t *)pf_intern_bytes(stacks, body) != PF_STACK_PAIR)
		return (is_new ? pf_intern_append : pf_intern_add)(stacks, pair, sizeof(pair));
	PF_CLEANUP(pf_ids_deinit) struct pf_ids frames = { 0 };
	if (pf_stack_append(pf_stack_get(stacks, labels), &frames) &&
	    pf_stack_append(pf_stack_get(stacks, body), &frames))
		return pf_stack_intern(stacks, frames.items, frames.len);
	stacks->failed = true;
	return 0;
}

bool pf_stack_append(struct pf_stack stack, struct pf_ids *frames)
{
	if (!pf_array_reserve(frames, frames->len + stack.depth))
		return false;
	for (size_t at = 0, count; at < stack.depth; at += count) {
		const uint32_t *run = pf_stack_run(stack, at, &count);
		memcpy(frames->items + frames->len + at, run, count * sizeof(*run));
	}
	frames->len += stack.depth;
	return true;
}
