/*
 * Each distinct walk is kept. At the end, a place (a thread, a pc and a stack pointer) that was
 * only ever seen under one list of callers lends that list to the cut stacks that begin there.
 */
#include "stages/stitch.h"

#include "stages/callers.h"
#include "stages/sink.h"

/* These three are interned as bytes. A step is a machine frame, wherever in the stack it lies. */
struct step {
	uint64_t pc, size; /* The size is how far its stack pointer is below its caller's. */
	uint64_t frames;
};

struct walk {
	uint64_t thread, sp; /* Of its outermost frame. */
	uint32_t steps;	     /* The id of the list of their ids. */
	uint32_t stack;
	uint64_t is_cut;
};

struct place {
	uint64_t pc, sp;
	uint32_t name,
		kind; /* Of the outermost frame there: an interpreter runs any method at one pc. */
};

/* What is known of a place. */
struct sighting {
	uint32_t path;	 /* Of its callers. */
	uint32_t caller; /* The place of its caller when it was first seen with a path. */
	bool is_seen;
};

/* Where a walk stands when it has taken a step. */
struct progress {
	uint64_t sp;
	uint32_t depth; /* The frames so far. */
	uint32_t place, path;
};

struct lesson {
	uint32_t path;	    /* Of the callers of a walk's outermost frame. */
	uint32_t completed; /* Its whole stack, or 0 until that is needed. */
};

struct stitcher {
	struct pf_stage stage;
	struct pf_samples held;
	struct pf_ids held_walks; /* By row: the sample's walk if that is cut, else 0. */
	struct pf_intern steps, step_lists, walks;
	struct pf_ids scratch;

	struct pf_callers callers;
	PF_ARRAY(struct lesson) lessons; /* By walk. */
	/* Of the thread whose walks are being gone through. */
	struct pf_intern places;
	PF_ARRAY(struct sighting) sightings; /* By place. */
	PF_ARRAY(struct progress) trail;     /* Of the last walk, by step. */
};

static void stitch_deinit(struct pf_stage *stage)
{
	struct stitcher *stitcher = (struct stitcher *)stage;
	pf_samples_deinit(&stitcher->held);
	pf_ids_deinit(&stitcher->held_walks);
	pf_intern_deinit(&stitcher->steps);
	pf_intern_deinit(&stitcher->step_lists);
	pf_intern_deinit(&stitcher->walks);
	pf_ids_deinit(&stitcher->scratch);
	pf_callers_deinit(&stitcher->callers);
	free(stitcher->lessons.items);
	pf_intern_deinit(&stitcher->places);
	free(stitcher->sightings.items);
	free(stitcher->trail.items);
}

/* 0 without memory. */
static uint32_t keep_walk(struct stitcher *stitcher, const struct pf_walk_marks *marks,
			  uint32_t stack)
{
	struct pf_ids *steps = &stitcher->scratch;
	size_t known = steps->len;
	if (!pf_array_reserve(steps, marks->len))
		return 0;
	for (size_t i = 0; i < marks->len; i++) {
		const struct pf_walk_mark *mark = &marks->items[i];
		struct step step = { mark->pc, i ? mark[-1].sp - mark->sp : 0, mark->frames };
		/* The walk before has most of the same outer steps. */
		if (i >= known || memcmp(pf_intern_bytes(&stitcher->steps, steps->items[i]), &step,
					 sizeof(step)) != 0)
			steps->items[i] = pf_intern_add(&stitcher->steps, &step, sizeof(step));
	}
	steps->len = marks->len;
	struct walk walk = { marks->thread, marks->items[0].sp,
			     pf_intern_add(&stitcher->step_lists, steps->items,
					   steps->len * sizeof(uint32_t)),
			     stack, marks->is_cut };
	return stitcher->steps.failed || !walk.steps ?
		       0 :
		       pf_intern_add(&stitcher->walks, &walk, sizeof(walk));
}

static struct pf_error *stitch_add(struct pf_stage *stage, struct pf_sample *sample)
{
	struct stitcher *stitcher = (struct stitcher *)stage;
	const struct pf_walk_marks *marks = sample->marks;
	uint32_t walk = marks ? keep_walk(stitcher, marks, sample->stack) : 0;
	bool kept = (walk || !marks) && pf_samples_add(&stitcher->held, sample) &&
		    pf_array_push(&stitcher->held_walks, marks && marks->is_cut ? walk : 0);
	return kept ? NULL : pf_error_nomem();
}

static const struct walk *walk_of(const struct stitcher *stitcher, uint32_t id)
{
	return pf_intern_bytes(&stitcher->walks, id);
}

static const uint32_t *steps_of(const struct stitcher *stitcher, const struct walk *walk)
{
	return pf_intern_bytes(&stitcher->step_lists, walk->steps);
}

/* Notes that a place was reached from @from, and returns the path that the walk goes on with. */
static uint32_t sight(struct stitcher *stitcher, struct sighting *seen, struct progress from)
{
	if (!seen->is_seen) {
		if (from.path != PF_PATH_UNKNOWN)
			*seen = (struct sighting){ from.path, from.place, true };
	} else if (from.path == PF_PATH_UNKNOWN) {
		/* Even a stack without a root can show a second way to a place. */
		if (from.place != seen->caller)
			return seen->path = PF_PATH_AMBIGUOUS;
	} else if (pf_callers_are_known(from.path) && pf_callers_are_known(seen->path)) {
		seen->path = pf_callers_blend(&stitcher->callers, seen->path, from.path);
	} else {
		seen->path = PF_PATH_AMBIGUOUS;
	}
	return from.path;
}

/* How many steps @walk shares with @last, the walk before it, whose trail is still there. */
static size_t shared_steps(const struct stitcher *stitcher, const struct walk *walk,
			   const struct walk *last, size_t count)
{
	const struct pf_profile *profile = stitcher->stage.sink->profile;
	if (walk->sp != last->sp || walk->is_cut != last->is_cut)
		return 0;
	struct pf_stack ours = pf_profile_stack(profile, walk->stack);
	struct pf_stack theirs = pf_profile_stack(profile, last->stack);
	const uint32_t *our_steps = steps_of(stitcher, walk),
		       *their_steps = steps_of(stitcher, last);
	size_t shared = 0;
	for (size_t depth = 0; shared < pf_min(count, stitcher->trail.len) &&
			       our_steps[shared] == their_steps[shared];
	     shared++)
		for (; depth < stitcher->trail.items[shared].depth; depth++)
			if (pf_stack_frame(ours, depth) != pf_stack_frame(theirs, depth))
				return shared;
	return shared;
}

/* Goes down the walk @id, which comes after @last. False without memory. */
static bool learn(struct stitcher *stitcher, uint32_t id, uint32_t last)
{
	const struct pf_profile *profile = stitcher->stage.sink->profile;
	const struct walk *walk = walk_of(stitcher, id);
	struct pf_stack stack = pf_profile_stack(profile, walk->stack);
	size_t count = pf_intern_len(&stitcher->step_lists, walk->steps) / sizeof(uint32_t);
	size_t i = stitcher->trail.len =
		shared_steps(stitcher, walk, walk_of(stitcher, last), count);
	struct progress at = i ? stitcher->trail.items[i - 1] : (struct progress){ walk->sp };
	stitcher->lessons.items[id].path = i ? stitcher->lessons.items[last].path : PF_PATH_UNKNOWN;
	for (; i < count; i++) {
		const struct step *step =
			pf_intern_bytes(&stitcher->steps, steps_of(stitcher, walk)[i]);
		const struct pf_frame *frame = pf_profile_frame(
			profile, step->frames ? pf_stack_frame(stack, at.depth) : 0);
		struct place place = { step->pc, at.sp - step->size, frame->name, frame->kind };
		uint32_t here = pf_intern_add(&stitcher->places, &place, sizeof(place)), path;
		if (!here || !pf_array_extend(&stitcher->sightings, (size_t)here + 1))
			return false;
		struct sighting *seen = &stitcher->sightings.items[here];
		if (!i && walk->is_cut)
			path = stitcher->lessons.items[id].path =
				seen->is_seen && pf_callers_are_known(seen->path) ? seen->path :
										    PF_PATH_UNKNOWN;
		else
			path = sight(stitcher, seen, at);
		if (pf_callers_are_known(path))
			path = pf_callers_extend(&stitcher->callers, path, stack, at.depth,
						 step->frames);
		at = (struct progress){ place.sp, at.depth + step->frames, here, path };
		if (!pf_array_push(&stitcher->trail, at))
			return false;
	}
	return !stitcher->callers.table.failed;
}

/* Higher stacks go first, so that one that was completed can complete deeper ones. */
static int compare_walks(const void *left, const void *right, void *context)
{
	uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
	const struct walk *a = walk_of(context, first), *b = walk_of(context, second);
	if (a->thread != b->thread)
		return PF_COMPARE(a->thread, b->thread);
	if (a->is_cut != b->is_cut)
		return PF_COMPARE(a->is_cut, b->is_cut);
	return a->is_cut && a->sp != b->sp ? PF_COMPARE(b->sp, a->sp) : PF_COMPARE(first, second);
}

static void forget_places(struct stitcher *stitcher)
{
	pf_intern_deinit(&stitcher->places);
	stitcher->sightings.len = stitcher->trail.len = 0;
}

static bool learn_all(struct stitcher *stitcher)
{
	uint32_t count = pf_intern_count(&stitcher->walks);
	PF_AUTO_FREE uint32_t *order = calloc(count, sizeof(*order));
	if (!order || !pf_array_extend(&stitcher->lessons, count))
		return false;
	for (uint32_t id = 1; id < count; id++)
		order[id] = id;
	qsort_r(order + 1, count - 1, sizeof(*order), compare_walks, stitcher);
	for (uint32_t first = 1, end; first < count; first = end) {
		uint64_t thread = walk_of(stitcher, order[first])->thread;
		for (end = first; end < count && walk_of(stitcher, order[end])->thread == thread;)
			end++;
		/* A thread whose stacks are all whole has nothing to learn. */
		for (uint32_t i = first; i < end && walk_of(stitcher, order[end - 1])->is_cut; i++)
			if (!learn(stitcher, order[i], order[i - 1]))
				return false;
		forget_places(stitcher);
	}
	return true;
}

static struct pf_error *stitch_finish(struct pf_stage *stage)
{
	struct stitcher *stitcher = (struct stitcher *)stage;
	stitcher->callers.profile = stage->sink->profile;
	if (!learn_all(stitcher))
		return pf_error_nomem();
	for (size_t row = 0; row < stitcher->held.len && !stage->sink->stopped; row++) {
		struct pf_sample sample = pf_samples_get(&stitcher->held, row);
		uint32_t walk = stitcher->held_walks.items[row];
		struct lesson *lesson = &stitcher->lessons.items[walk];
		if (walk && pf_callers_are_known(lesson->path)) {
			if (!lesson->completed)
				PF_TRY(pf_callers_complete(&stitcher->callers, lesson->path,
							   sample.stack, &lesson->completed));
			sample.stack = lesson->completed;
			sample.truncated = 0;
			sample.stitched = true;
		}
		PF_TRY(pf_stage_add(stage->next, &sample));
	}
	stitch_deinit(stage);
	*stitcher = (struct stitcher){ *stage };
	return NULL;
}

const struct pf_stage_type pf_stitch_stage = { sizeof(struct stitcher), stitch_add, stitch_finish,
					       stitch_deinit };
