/*
 * Stacks: lists of frame ids, root first, interned in one table so that a sample carries only an
 * id.
 *
 * Stacks share what they have in common in two ways. A labelled stack is a pair of its labels and
 * its body, so a thousand threads that run the same code hold that code's frames once. A very deep
 * body is a list of pages of frames, so the stacks of one recursion hold their callers once. A
 * reader sees neither: it asks for the frame at an index. Two ids may thus stand for the same
 * frames, and outputs merge stacks by what they show.
 */
#pragma once

#include "base/intern.h"

/* Frames in a page. A stack of at most this many is one plain array. */
#define PF_STACK_PAGE 512
/* The first word of a stack that is no plain array. No frame has such an id. */
#define PF_STACK_PAIR UINT32_MAX	/* The ids of the labels and of the body follow. */
#define PF_STACK_PAGED (UINT32_MAX - 1) /* The depth and the ids of the pages follow. */

/* A view of one stack. It is valid as long as its table. */
struct pf_stack {
	const uint32_t *labels;
	const uint32_t *body;	       /* Frames, or the ids of pages. */
	const struct pf_intern *pages; /* The table, if the body is paged. */
	uint32_t label_count;
	uint32_t depth; /* Labels included. */
};

/* These give 0, and set stacks->failed, when memory runs out. Id 0 is the empty stack. */
uint32_t pf_stack_intern(struct pf_intern *stacks, const uint32_t *frames, size_t depth);
/*
 * The stack @body under the few frames of the stack @labels. If it @is_new, it is not looked for.
 */
uint32_t pf_stack_label(struct pf_intern *stacks, uint32_t labels, uint32_t body, bool is_new);

/* Appends the frames of @stack to @frames. False without memory. */
bool pf_stack_append(struct pf_stack stack, struct pf_ids *frames);

static inline struct pf_stack pf_stack_get(const struct pf_intern *stacks, uint32_t id)
{
	struct pf_stack stack = { .body = pf_intern_bytes(stacks, id) };
	if (stack.body[0] == PF_STACK_PAIR) {
		stack.labels = pf_intern_bytes(stacks, stack.body[1]);
		stack.label_count = pf_intern_len(stacks, stack.body[1]) / sizeof(uint32_t);
		id = stack.body[2];
		stack.body = pf_intern_bytes(stacks, id);
	}
	stack.depth = stack.label_count + pf_intern_len(stacks, id) / sizeof(uint32_t);
	if (pf_unlikely(stack.body[0] == PF_STACK_PAGED)) {
		stack.depth = stack.label_count + stack.body[1];
		stack.body += 2;
		stack.pages = stacks;
	}
	return stack;
}

/* The id of the frame at @index, which counts from the root and is below the depth. */
static inline uint32_t pf_stack_frame(struct pf_stack stack, size_t index)
{
	if (index < stack.label_count)
		return stack.labels[index];
	index -= stack.label_count;
	if (pf_likely(!stack.pages))
		return stack.body[index];
	const uint32_t *page = pf_intern_bytes(stack.pages, stack.body[index / PF_STACK_PAGE]);
	return page[index % PF_STACK_PAGE];
}

/* Where the frames from @index on lie, and in *@count how many of them are there in a row. */
static inline const uint32_t *pf_stack_run(struct pf_stack stack, size_t index, size_t *count)
{
	if (index < stack.label_count) {
		*count = stack.label_count - index;
		return stack.labels + index;
	}
	*count = stack.depth - index;
	index -= stack.label_count;
	if (pf_likely(!stack.pages))
		return stack.body + index;
	*count = pf_min(*count, PF_STACK_PAGE - index % PF_STACK_PAGE);
	const uint32_t *page = pf_intern_bytes(stack.pages, stack.body[index / PF_STACK_PAGE]);
	return page + index % PF_STACK_PAGE;
}

/* The first index from @index on, and below @end, at which the two have unlike ids; or @end. */
static inline size_t pf_stack_mismatch(struct pf_stack a, struct pf_stack b, size_t index,
				       size_t end)
{
	enum { GROUP = 4 };
	while (index < end) {
		size_t count, other_count, same = 0;
		const uint32_t *ours = pf_stack_run(a, index, &count);
		const uint32_t *theirs = pf_stack_run(b, index, &other_count);
		count = pf_min(pf_min(count, other_count), end - index);
		if (ours == theirs)
			same = count;
		while (same + GROUP <= count &&
		       memcmp(ours + same, theirs + same, GROUP * sizeof(*ours)) == 0)
			same += GROUP;
		while (same < count && ours[same] == theirs[same])
			same++;
		index += same;
		if (same < count)
			break;
	}
	return index;
}
