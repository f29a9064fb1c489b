/*
 * A view makes many of the file's stacks equal. They are merged as a tree, one step for each row,
 * so only the distinct ones are ever spelled out frame by frame.
 */
#include "saved/stacks.h"

#include "base/limits.h"
#include "profile/view.h"

/* A part may put this many frames into distinct stacks, and more for each of its bytes. */
#define FREE_FRAMES ((uint64_t)1 << 29)
#define FRAMES_PER_BYTE 1024

#define AHEAD 8
/* Calls nearer to the root are shared by many stacks, and so are in the cache. */
#define FETCHED_LEVELS 8

/* Some frames in the pool. Equal lists lie at the same place. */
struct location {
	uint32_t first, count;
};

void pf_part_stacks_deinit(struct pf_part_stacks *stacks)
{
	pf_ids_deinit(&stacks->strings);
	pf_ids_deinit(&stacks->pool);
	free(stacks->calls.items);
	pf_ids_deinit(&stacks->calls_by_row);
	pf_ids_deinit(&stacks->frames);
}

uint32_t pf_part_stacks_string(struct pf_part_stacks *stacks, size_t row)
{
	uint32_t *id = &stacks->strings.items[row];
	if (row && !*id) {
		struct pf_span text = pf_part_string(stacks->part, row);
		*id = pf_intern_add(&stacks->profile->strings, text.text, text.len);
	}
	return *id;
}

static uint32_t function_string(struct pf_part_stacks *stacks, unsigned int column, size_t row)
{
	return pf_part_stacks_string(stacks,
				     pf_part_cell(stacks->part, PF_FLAME_FUNCTIONS, column, row));
}

/* It has only the strings that the view will show. */
static struct pf_frame function_frame(struct pf_part_stacks *stacks, size_t row)
{
	const struct pf_part *part = stacks->part;
	uint64_t kind = pf_part_cell(part, PF_FLAME_FUNCTIONS, PF_COL_FUNCTION_KIND, row);
	struct pf_frame frame = {
		.kind = kind < PF_KIND_COUNT ? kind : PF_KIND_UNKNOWN,
		.flags = pf_part_cell(part, PF_FLAME_FUNCTIONS, PF_COL_FUNCTION_FLAGS, row) &
			 PF_FLAME_FUNCTION_FLAGS,
	};
	frame.name = function_string(stacks, PF_COL_FUNCTION_NAME, row);
	frame.module = function_string(stacks, PF_COL_FUNCTION_MODULE, row);
	if (pf_details_shown(stacks->flags) & PF_DETAIL_POSITIONS)
		frame.file = function_string(stacks, PF_COL_FUNCTION_FILE, row);
	if (stacks->flags & PF_READ_FULL_DETAIL)
		frame.build_id = function_string(stacks, PF_COL_FUNCTION_BUILD_ID, row);
	if (stacks->flags & (PF_READ_SIGNATURES | PF_READ_ADDRS | PF_READ_FULL_DETAIL))
		frame.signature = function_string(stacks, PF_COL_FUNCTION_SIGNATURE, row);
	return frame;
}

static struct pf_frame line_frame(struct pf_part_stacks *stacks, size_t line)
{
	const struct pf_part *part = stacks->part;
	size_t row = pf_part_cell(part, PF_FLAME_LINES, PF_COL_LINE_FUNCTION, line);
	size_t other = pf_part_cell(part, PF_FLAME_FUNCTIONS, PF_COL_FUNCTION_BY_SYMBOLS, row);
	struct pf_frame frame = function_frame(stacks, row);
	frame.line = pf_part_cell(part, PF_FLAME_LINES, PF_COL_LINE_NUMBER, line);
	if (other) {
		struct pf_frame by_symbols = function_frame(stacks, other);
		frame.by_symbols =
			pf_intern_add(&stacks->profile->frames, &by_symbols, sizeof(by_symbols));
	}
	return frame;
}

/* Leaves the frames of the location in @row in stacks->frames. False without memory. */
static bool view_location(struct pf_part_stacks *stacks, size_t row)
{
	const struct pf_part *part = stacks->part;
	uint64_t offset = pf_part_cell(part, PF_FLAME_LOCATIONS, PF_COL_LOCATION_OFFSET, row);
	size_t first = part->line_ends.items[row - 1] + 1;
	stacks->frames.len = 0;
	for (size_t line = first; line <= part->line_ends.items[row]; line++) {
		struct pf_frame frame = line_frame(stacks, line);
		if (line == first && offset) {
			frame.flags |= PF_FRAME_OFFSET;
			frame.offset = offset - 1;
		}
		stacks->lacks_address |= (frame.flags & PF_FRAME_UNNAMED) && !frame.signature;
		uint32_t id = pf_frame_view(stacks->profile, frame, stacks->flags);
		if (id && !pf_array_push(&stacks->frames, id))
			return false;
	}
	if (part->binaries)
		pf_part_binaries_improve(part->binaries, part, row, stacks->profile,
					 &stacks->frames);
	return true;
}

static bool view_locations(struct pf_part_stacks *stacks, struct location *locations)
{
	const struct pf_ids *frames = &stacks->frames;
	struct pf_ids *pool = &stacks->pool;
	PF_CLEANUP(pf_intern_deinit) struct pf_intern lists = { 0 };
	PF_CLEANUP(pf_ids_deinit) struct pf_ids firsts = { 0 }; /* By the id of a list. */
	if (!pf_array_push(&firsts, 0))
		return false;
	for (size_t row = 1; row <= pf_part_rows(stacks->part, PF_FLAME_LOCATIONS); row++) {
		if (!view_location(stacks, row))
			return false;
		uint32_t id = pf_intern_add(&lists, frames->items, frames->len * sizeof(uint32_t));
		if (id == firsts.len && (!pf_array_push(&firsts, pool->len) ||
					 !pf_ids_append(pool, frames->items, frames->len)))
			return false;
		locations[row] = (struct location){ firsts.items[id], frames->len };
	}
	return !lists.failed;
}

static bool merge_calls(struct pf_part_stacks *stacks, const struct location *locations)
{
	const struct pf_rows *table = &stacks->part->tables[PF_FLAME_STACKS];
	const uint64_t *callers = table->columns[PF_COL_STACK_CALLER].items;
	const uint64_t *places = table->columns[PF_COL_STACK_LOCATION].items;
	PF_CLEANUP(pf_map_deinit) struct pf_map known = { 0 };
	if (!pf_array_extend(&stacks->calls, 1) ||
	    !pf_array_extend(&stacks->calls_by_row, table->count))
		return false;
	uint32_t *by_row = stacks->calls_by_row.items;
	for (size_t row = 1; row < table->count; row++) {
		if (row + AHEAD < table->count)
			pf_map_prefetch(&known, (uint64_t)by_row[callers[row + AHEAD]] << 32 |
							locations[places[row + AHEAD]].first);
		struct location location = locations[places[row]];
		struct pf_call call = { by_row[callers[row]], location.first };
		uint64_t key = (uint64_t)call.caller << 32 | call.first;
		by_row[row] = location.count ? pf_map_get(&known, key) : call.caller;
		if (by_row[row] || !location.count)
			continue;
		call.depth = pf_min((size_t)stacks->calls.items[call.caller].depth + location.count,
				    PF_MAX_DEPTH + 1);
		by_row[row] = stacks->calls.len;
		if (!pf_array_push(&stacks->calls, call) || !pf_map_set(&known, key, by_row[row]))
			return false;
	}
	return true;
}

struct pf_error *pf_part_stacks_init(struct pf_part_stacks *stacks)
{
	const struct pf_part *part = stacks->part;
	PF_AUTO_FREE struct location *locations =
		calloc(pf_part_rows(part, PF_FLAME_LOCATIONS) + 1, sizeof(*locations));
	stacks->allowance = FREE_FRAMES + FRAMES_PER_BYTE * (uint64_t)part->bytes.len;
	if (!locations ||
	    !pf_array_extend(&stacks->strings, pf_part_rows(part, PF_FLAME_STRINGS) + 1) ||
	    !view_locations(stacks, locations) || !merge_calls(stacks, locations))
		return pf_error_nomem();
	if (pf_intern_count(&stacks->profile->frames) > PF_MAX_FRAMES)
		return pf_error_create("more than the limit of %zu distinct frames", PF_MAX_FRAMES);
	return pf_profile_check(stacks->profile);
}

static struct pf_error *spell_stack(struct pf_part_stacks *stacks, struct pf_call *leaf)
{
	const struct pf_call *calls = stacks->calls.items;
	if (leaf->depth > PF_MAX_DEPTH)
		return pf_error_too_deep();
	if (__builtin_sub_overflow(stacks->allowance, leaf->depth, &stacks->allowance))
		return pf_error_create("the stacks are past the limit for a file of this size");
	if (!pf_array_reserve(&stacks->frames, leaf->depth))
		return pf_error_nomem();
	uint32_t *stack = stacks->frames.items;
	for (const struct pf_call *call = leaf; call != calls; call = &calls[call->caller]) {
		const uint32_t *frames = stacks->pool.items + call->first;
		for (size_t i = calls[call->caller].depth, end = call->depth; i < end; i++)
			stack[i] = *frames++;
	}
	if (leaf->depth > PF_STACK_PAGE)
		return pf_profile_add_stack(stacks->profile, stack, leaf->depth, &leaf->stack);
	/* The calls are distinct, so the profile need not be searched for it. */
	leaf->stack =
		pf_intern_append(&stacks->profile->stacks, stack, leaf->depth * sizeof(*stack));
	return leaf->stack ? NULL : pf_error_nomem();
}

/*
 * Walks up from the calls that have yet to be spelled, all in step, so that their misses overlap.
 */
static void fetch_callers(const struct pf_call *calls, const uint64_t *leaves, size_t count)
{
	uint32_t walkers[PF_REPLAY_BLOCK];
	size_t left = 0;
	for (size_t i = 0; i < count; i++) {
		walkers[left] = leaves[i];
		left += !calls[leaves[i]].stack;
	}
	for (size_t level = 0; level < FETCHED_LEVELS; level++)
		for (size_t i = 0; i < left; i++)
			pf_prefetch_line(&calls[walkers[i] = calls[walkers[i]].caller]);
}

/* Each step misses the processor's cache, so it is taken for all the rows before the next. */
struct pf_error *pf_part_stacks_get(struct pf_part_stacks *stacks, uint64_t *rows, size_t count)
{
	struct pf_call *calls = stacks->calls.items;
	for (size_t i = 0; i < count; i++) {
		rows[i] = stacks->calls_by_row.items[rows[i]];
		pf_prefetch_line(&calls[rows[i]]);
	}
	fetch_callers(calls, rows, count);
	for (size_t i = 0; i < count; i++) {
		struct pf_call *leaf = &calls[rows[i]];
		if (!leaf->stack && leaf->depth)
			PF_TRY(spell_stack(stacks, leaf));
		rows[i] = leaf->stack;
	}
	return NULL;
}
