/*
 * Every walk goes into a tree of machine frames: whole ones under their root, cut ones under their
 * outermost frame. At the end, a place (a thread, a pc and a stack pointer) that was only ever seen
 * under one list of callers lends that list to the cut stacks that begin there.
 */
#include "resolve/stitch.h"

#include "resolve/resolver.h"

/* Beside ids of paths, of which 0 is the empty one. */
#define UNKNOWN UINT32_MAX
#define AMBIGUOUS (UINT32_MAX - 1)

struct place {
	uint64_t thread, pc, sp;
	uint64_t frame; /* The outermost one there: an interpreter runs any method at one pc. */
};

/* A machine frame under given callers. Interned as bytes. */
struct node {
	struct place place;
	uint32_t parent;   /* 0 for an outermost frame. */
	uint32_t is_cut;   /* The outermost frame is not the root. */
	uint32_t frames[]; /* Innermost first. */
};

/* A list of frames from the root on. Interned as bytes. */
struct path {
	uint32_t parent;
	uint32_t frames[]; /* Innermost first. */
};

struct mark {
	uint64_t pc, sp;
	size_t first_frame;
};

struct held_sample {
	struct pf_sample sample;
	uint32_t cut;
};

struct sighting {
	uint32_t node; /* The first one seen there with known callers; 0 if there is none. */
	uint32_t callers;
};

struct pf_stitcher {
	PF_ARRAY(struct mark) marks; /* Of the current walk, leaf first. */
	struct pf_intern nodes, paths, places;
	PF_ARRAY(struct held_sample) held;
	struct pf_buf scratch;
	struct pf_ids node_callers;	     /* By node: the path above it. */
	PF_ARRAY(struct sighting) sightings; /* By place. */
};

struct pf_error *pf_stitch_init(struct pf_resolver *resolver)
{
	if (!pf_sink_flag(resolver->sink, PF_READ_STITCH))
		return NULL;
	for (size_t i = 0; i < resolver->header->attrs.len; i++) {
		if (resolver->header->attrs.items[i]->sample_type & PF_FIELD_STACK_USER) {
			resolver->stitcher = calloc(1, sizeof(*resolver->stitcher));
			return resolver->stitcher ? NULL : pf_error_nomem();
		}
	}
	pf_diag_note(resolver->diag,
		     "--stitch does nothing: it needs --call-graph dwarf's stack copies");
	return NULL;
}

void pf_stitcher_destroy(struct pf_stitcher *stitcher)
{
	if (!stitcher)
		return;
	free(stitcher->marks.items);
	pf_intern_deinit(&stitcher->nodes);
	pf_intern_deinit(&stitcher->paths);
	pf_intern_deinit(&stitcher->places);
	free(stitcher->held.items);
	pf_buf_deinit(&stitcher->scratch);
	pf_ids_deinit(&stitcher->node_callers);
	free(stitcher->sightings.items);
	free(stitcher);
}

/* Interns @head with @count frames after it. Failure stays in the table, or in the scratch. */
static uint32_t intern_with_frames(struct pf_stitcher *stitcher, struct pf_intern *table,
				   const void *head, size_t size, const uint32_t *frames,
				   size_t count)
{
	struct pf_buf *scratch = &stitcher->scratch;
	pf_buf_truncate(scratch, 0);
	pf_buf_add(scratch, head, size);
	pf_buf_add(scratch, frames, count * sizeof(*frames));
	return scratch->failed ? 0 : pf_intern_add(table, scratch->data, scratch->len);
}

static size_t frame_count(const struct pf_intern *table, uint32_t id, size_t head)
{
	return (pf_intern_len(table, id) - head) / sizeof(uint32_t);
}

static const struct node *node_of(const struct pf_stitcher *stitcher, uint32_t id)
{
	return pf_intern_bytes(&stitcher->nodes, id);
}

void pf_stitch_mark(struct pf_resolver *resolver, const struct pf_regs *regs)
{
	struct mark mark = { pf_regs_site(regs), pf_regs_sp(regs), resolver->trace.frames.len };
	if (!pf_array_push(&resolver->stitcher->marks, mark))
		pf_diag_nomem(resolver->diag);
}

void pf_stitch_learn(struct pf_resolver *resolver, const struct pf_thread *thread,
		     enum pf_step step)
{
	struct pf_stitcher *stitcher = resolver->stitcher;
	struct pf_trace *trace = &resolver->trace;
	/* Serials are never used twice, and an exec gives the thread a process with a newer one. */
	struct node node = { .place.thread = pf_max(thread->serial, thread->process->serial),
			     .is_cut = step != PF_STEP_ROOT };
	if (trace->truncated && step != PF_STEP_PAST_COPY)
		stitcher->marks.len = 0;
	for (size_t end = trace->frames.len; stitcher->marks.len;) {
		const struct mark *mark = &stitcher->marks.items[--stitcher->marks.len];
		/* The walk may have taken back frames that it does not show. */
		size_t first = pf_min(mark->first_frame, end);
		const uint32_t *frames = trace->frames.items;
		node.place = (struct place){ node.place.thread, mark->pc, mark->sp,
					     first < end ? frames[end - 1] : 0 };
		node.parent = intern_with_frames(stitcher, &stitcher->nodes, &node, sizeof(node),
						 frames + first, end - first);
		end = first;
		if (node.is_cut && !trace->cut)
			trace->cut = node.parent;
	}
}

struct pf_error *pf_stitch_add(struct pf_resolver *resolver, const struct pf_sample *sample,
			       uint32_t cut)
{
	struct pf_stitcher *stitcher = resolver->stitcher;
	if (!stitcher)
		return pf_sink_add(resolver->sink, sample);
	return pf_array_push(&stitcher->held, (struct held_sample){ *sample, cut }) ?
		       NULL :
		       pf_error_nomem();
}

static bool is_known(uint32_t path)
{
	return path < AMBIGUOUS;
}

/* The path down to the node @id, and with it. */
static uint32_t path_through(struct pf_stitcher *stitcher, uint32_t id)
{
	struct path path = { stitcher->node_callers.items[id] };
	if (!is_known(path.parent))
		return path.parent;
	return intern_with_frames(stitcher, &stitcher->paths, &path, sizeof(path),
				  node_of(stitcher, id)->frames,
				  frame_count(&stitcher->nodes, id, sizeof(struct node)));
}

static bool has_same_caller(const struct pf_stitcher *stitcher, const struct node *a,
			    const struct node *b)
{
	return memcmp(&node_of(stitcher, a->parent)->place, &node_of(stitcher, b->parent)->place,
		      sizeof(a->place)) == 0;
}

/* Works out the callers of the node @id, whose parent is done, and what they say of its place. */
static void settle(struct pf_stitcher *stitcher, uint32_t id)
{
	const struct node *node = node_of(stitcher, id);
	uint32_t place = pf_intern_add(&stitcher->places, &node->place, sizeof(node->place));
	struct sighting *seen = &stitcher->sightings.items[place];
	uint32_t *callers = &stitcher->node_callers.items[id];
	if (!node->parent && node->is_cut) {
		*callers = seen->node && is_known(seen->callers) ? seen->callers : UNKNOWN;
		return;
	}
	*callers = node->parent ? path_through(stitcher, node->parent) : 0;
	if (!seen->node) {
		if (*callers != UNKNOWN)
			*seen = (struct sighting){ id, *callers };
	} else if (*callers != UNKNOWN) {
		if (*callers != seen->callers)
			seen->callers = AMBIGUOUS;
	} else if (!has_same_caller(stitcher, node, node_of(stitcher, seen->node))) {
		/* Even a stack without a root can show a second way to a place. */
		*callers = seen->callers = AMBIGUOUS;
	}
}

struct turn {
	uint64_t top; /* The stack pointer of the outermost frame; the highest for a root. */
	uint32_t node;
};

static int compare_turns(const void *left, const void *right)
{
	const struct turn *a = left, *b = right;
	return a->top != b->top ? PF_COMPARE(b->top, a->top) : PF_COMPARE(a->node, b->node);
}

/* Higher stacks go first, so that one that was completed can complete deeper ones. */
static bool settle_all(struct pf_stitcher *stitcher)
{
	uint32_t count = pf_intern_count(&stitcher->nodes);
	PF_AUTO_FREE struct turn *turns = calloc(count, sizeof(*turns));
	if (!turns || !pf_array_extend(&stitcher->node_callers, count) ||
	    !pf_array_extend(&stitcher->sightings, count))
		return false;
	for (uint32_t id = 1; id < count; id++) {
		const struct node *node = node_of(stitcher, id);
		uint64_t top = node->is_cut ? node->place.sp : UINT64_MAX;
		turns[id] = (struct turn){ node->parent ? turns[node->parent].top : top, id };
	}
	qsort(turns + 1, count - 1, sizeof(*turns), compare_turns);
	for (uint32_t i = 1; i < count; i++)
		settle(stitcher, turns[i].node);
	return !(stitcher->scratch.failed || stitcher->nodes.failed || stitcher->paths.failed ||
		 stitcher->places.failed);
}

/* Makes the trace, leaf first, of a held sample's stack and the @callers above it. */
static bool retrace(struct pf_resolver *resolver, const struct held_sample *held, uint32_t callers)
{
	const struct pf_stitcher *stitcher = resolver->stitcher;
	struct pf_ids *frames = &resolver->trace.frames;
	struct pf_stack stack = pf_profile_stack(resolver->profile, held->sample.stack);
	bool ok = true;
	frames->len = 0;
	for (size_t i = stack.depth; ok && i--;)
		ok = pf_array_push(frames, pf_stack_frame(stack, i));
	while (callers) {
		const struct path *path = pf_intern_bytes(&stitcher->paths, callers);
		size_t count = frame_count(&stitcher->paths, callers, sizeof(*path));
		for (size_t i = 0; ok && i < count; i++)
			ok = pf_array_push(frames, path->frames[i]);
		callers = path->parent;
	}
	return ok;
}

struct pf_error *pf_stitch_finish(struct pf_resolver *resolver)
{
	struct pf_stitcher *stitcher = resolver->stitcher;
	struct pf_sink *sink = resolver->sink;
	if (!stitcher)
		return NULL;
	if (!settle_all(stitcher))
		return pf_error_nomem();
	for (size_t i = 0; i < stitcher->held.len && !sink->stopped; i++) {
		struct held_sample *held = &stitcher->held.items[i];
		struct pf_sample *sample = &held->sample;
		/* The sink may have turned to another event since it admitted this sample. */
		if (!sink->profile->events.items[sample->event].chosen)
			continue;
		uint32_t callers = held->cut ? stitcher->node_callers.items[held->cut] : UNKNOWN;
		bool stitched = is_known(callers);
		if (!retrace(resolver, held, stitched ? callers : 0))
			return pf_error_nomem();
		resolver->trace.truncated = stitched ? 0 : sample->truncated;
		resolver->trace.unnamed = sample->unnamed;
		pf_resolver_attach_trace(resolver, sample);
		sample->stitched = stitched;
		PF_TRY(pf_sink_add(sink, sample));
	}
	return NULL;
}
