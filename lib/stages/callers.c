/* A tree of paths, interned node by node. */
#include "stages/callers.h"

/* Interned as bytes. */
struct path {
	uint32_t parent;
	uint32_t level, depth; /* How many ancestors it has, and how many frames they give. */
	uint32_t frames[];     /* Outermost first. */
};

#define HEAD_WORDS (sizeof(struct path) / sizeof(uint32_t))

void pf_callers_deinit(struct pf_callers *callers)
{
	pf_intern_deinit(&callers->table);
	pf_map_deinit(&callers->blends);
	pf_ids_deinit(&callers->scratch);
	pf_ids_deinit(&callers->pairs);
	pf_ids_deinit(&callers->frames);
	pf_ids_deinit(&callers->levels);
}

static const struct path *path_of(const struct pf_callers *callers, uint32_t id)
{
	return pf_intern_bytes(&callers->table, id);
}

static size_t own_frames(const struct pf_callers *callers, uint32_t id)
{
	return id ? pf_intern_len(&callers->table, id) / sizeof(uint32_t) - HEAD_WORDS : 0;
}

static size_t all_frames(const struct pf_callers *callers, uint32_t id)
{
	return path_of(callers, id)->depth + own_frames(callers, id);
}

/* A path in the scratch, whose @count frames are yet to be set. NULL without memory. */
static struct path *begin_path(struct pf_callers *callers, uint32_t parent, size_t count)
{
	if (!pf_array_reserve(&callers->scratch, HEAD_WORDS + count)) {
		callers->table.failed = true;
		return NULL;
	}
	callers->scratch.len = HEAD_WORDS + count;
	struct path *path = (struct path *)callers->scratch.items;
	*path = (struct path){ parent, parent ? path_of(callers, parent)->level + 1 : 0,
			       all_frames(callers, parent) };
	return path;
}

static uint32_t end_path(struct pf_callers *callers)
{
	return pf_intern_add(&callers->table, callers->scratch.items,
			     callers->scratch.len * sizeof(uint32_t));
}

uint32_t pf_callers_extend(struct pf_callers *callers, uint32_t parent, struct pf_stack stack,
			   size_t first, size_t count)
{
	struct path *path = begin_path(callers, parent, count);
	for (size_t i = 0; path && i < count; i++)
		path->frames[i] = pf_stack_frame(stack, first + i);
	return path ? end_path(callers) : 0;
}

/* 0 if they are of two functions. */
static uint32_t blend_frames(struct pf_profile *profile, uint32_t a, uint32_t b)
{
	struct pf_frame frame = *pf_profile_frame(profile, a);
	const struct pf_frame *other = pf_profile_frame(profile, b);
	if (frame.name != other->name || frame.module != other->module ||
	    frame.kind != other->kind || ((frame.flags ^ other->flags) & PF_FRAME_INLINED))
		return 0;
	if (frame.file != other->file || frame.line != other->line)
		frame.file = frame.line = 0;
	if (frame.signature != other->signature)
		frame.signature = 0;
	if (frame.offset != other->offset) {
		frame.offset = 0;
		frame.flags &= ~PF_FRAME_OFFSET;
	}
	return pf_intern_add(&profile->frames, &frame, sizeof(frame));
}

/* Blends the last machine frames of @a and @b, under the blend of their parents. */
static uint32_t blend_level(struct pf_callers *callers, uint32_t parent, uint32_t a, uint32_t b)
{
	size_t count = own_frames(callers, a);
	if (!pf_callers_are_known(parent) || count != own_frames(callers, b))
		return PF_PATH_AMBIGUOUS;
	struct path *path = begin_path(callers, parent, count);
	for (size_t i = 0; path && i < count; i++) {
		path->frames[i] = blend_frames(callers->profile, path_of(callers, a)->frames[i],
					       path_of(callers, b)->frames[i]);
		if (!path->frames[i])
			return PF_PATH_AMBIGUOUS;
	}
	return path ? end_path(callers) : PF_PATH_AMBIGUOUS;
}

uint32_t pf_callers_blend(struct pf_callers *callers, uint32_t a, uint32_t b)
{
	struct pf_ids *pairs = &callers->pairs;
	uint64_t known = 0;
	if (a != b && (!a || !b || path_of(callers, a)->level != path_of(callers, b)->level ||
		       all_frames(callers, a) != all_frames(callers, b)))
		return PF_PATH_AMBIGUOUS;
	/* Up to where they meet or were blended before, and down again. */
	for (pairs->len = 0;
	     a != b && !(known = pf_map_get(&callers->blends, (uint64_t)a << 32 | b));
	     a = path_of(callers, a)->parent, b = path_of(callers, b)->parent) {
		if (!pf_array_push(pairs, a) || !pf_array_push(pairs, b)) {
			callers->table.failed = true;
			return PF_PATH_AMBIGUOUS;
		}
	}
	uint32_t blend = known ? known - 1 : a;
	while (pairs->len) {
		b = pairs->items[--pairs->len];
		a = pairs->items[--pairs->len];
		blend = blend_level(callers, blend, a, b);
		callers->table.failed |=
			!pf_map_set(&callers->blends, (uint64_t)a << 32 | b, (uint64_t)blend + 1);
	}
	return blend;
}

/* Makes callers->frames those of @id. Only what differs from the path before is written. */
static bool spell(struct pf_callers *callers, uint32_t id)
{
	size_t levels = id ? path_of(callers, id)->level + 1 : 0, depth = all_frames(callers, id);
	if (!pf_array_extend(&callers->levels, levels) ||
	    !pf_array_reserve(&callers->frames, depth + 1))
		return false;
	callers->levels.len = levels;
	callers->frames.len = depth;
	for (const struct path *path = path_of(callers, id);
	     id && callers->levels.items[path->level] != id;
	     id = path->parent, path = path_of(callers, id)) {
		callers->levels.items[path->level] = id;
		memcpy(callers->frames.items + path->depth, path->frames,
		       own_frames(callers, id) * sizeof(uint32_t));
	}
	return true;
}

struct pf_error *pf_callers_complete(struct pf_callers *callers, uint32_t path, uint32_t below,
				     uint32_t *ret)
{
	if (!spell(callers, path) ||
	    !pf_stack_append(pf_profile_stack(callers->profile, below), &callers->frames))
		return pf_error_nomem();
	return pf_profile_add_stack(callers->profile, callers->frames.items, callers->frames.len,
				    ret);
}
