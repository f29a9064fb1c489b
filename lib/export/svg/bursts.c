/*
 * Finding the frames that run in bursts. A stall that keeps the CPU busy changes neither how much
 * runs nor its kind, so without these a timeline would not show it.
 *
 * Time is cut into windows. If a frame's work is steady, the other samples in the window of one of
 * its samples are its own as often as any are. Its score is how far it gets from there, 0, towards
 * having its windows to itself, 1. The score is taken among all threads and within each, and the
 * higher counts. A frame that scores is still no burst if it is only a phase; see phases.h.
 */
#include "export/svg/graph.h"
#include "export/svg/phases.h"

#include <math.h>

/* A larger recording is thinned to about so many samples. */
#define MOST_SAMPLES (1 << 17)
#define WINDOWS (1 << PF_WINDOW_BITS)
#define CELLS ((size_t)PF_TIMELINE_THREADS * WINDOWS)
/* A window is long enough for so many samples of a thread, and for ordinary work to take turns. */
#define WINDOW_SAMPLES 4
#define WINDOW_NS 50000000
#define LEAST_WINDOWS 40

#define LEAST_SCORE 0.4
/* What has no rhythm must stand out more. */
#define LEAST_IRREGULAR_SCORE 0.6
#define LEAST_SAMPLES 6
#define LEAST_SHARE 0.001
/* What is this common, alone or with the other bursts, does not stand out. */
#define MOST_SHARE 0.3
#define MOST_BURSTS 3
/* Of the frames that score, so many of the best are looked at, in a pass over the samples each. */
#define MOST_CANDIDATES 256
/* A frame is not scored if it holds more than this of the last caller that was. */
#define LIKE_ITS_CALLER 0.8

struct candidate {
	struct pf_burst burst;
	uint32_t level;
	uint32_t caller_size; /* The samples of the last caller that was scored. */
	uint32_t census;      /* That of its own thread, if it scores there. */
	double score, merit;
};

/* A cell is a lane and a window. Under a mask, all threads are as one lane. */
struct census {
	uint32_t mask;
	uint32_t *all, *own; /* Samples, by cell. */
	uint32_t lanes[PF_TIMELINE_THREADS];
	struct pf_course course; /* Empty until it is needed. */
};

struct finder {
	struct pf_graph *graph;
	uint32_t *cells;  /* Of the samples, in order of stack. */
	uint32_t *firsts; /* As the timeline's. */
	uint32_t size, windows;
	struct census censuses[2];
	PF_ARRAY(struct candidate) pending, found;
};

static void finder_deinit(struct finder *finder)
{
	free(finder->cells);
	free(finder->firsts);
	for (size_t i = 0; i < PF_ARRAY_SIZE(finder->censuses); i++) {
		free(finder->censuses[i].all);
		free(finder->censuses[i].own);
		free(finder->censuses[i].course.samples);
	}
	free(finder->pending.items);
	free(finder->found.items);
}

/* One row of each run of @thinning, picked so that no rhythm of the samples can match. */
static size_t pick_row(size_t index, size_t thinning)
{
	return index * thinning + (index * UINT64_C(0x9e3779b97f4a7c15) >> 40) % thinning;
}

static bool is_point(const struct pf_samples *samples, size_t row)
{
	return pf_samples_value(samples, PF_COLUMN_TYPE, row) != PF_SAMPLE_WAIT;
}

static bool fill_cells(struct finder *finder)
{
	const struct pf_graph *graph = finder->graph;
	const struct pf_timeline *timeline = &graph->timeline;
	const struct pf_samples *samples = &graph->profile->samples;
	size_t thinning = samples->len / MOST_SAMPLES + 1, picks = samples->len / thinning;
	uint64_t duration = timeline->last_time - timeline->first_time;
	double window = fmax(fmax((double)timeline->interval * WINDOW_SAMPLES * (double)thinning,
				  (double)duration / (WINDOWS - 1)),
			     fmin(WINDOW_NS, (double)duration / LEAST_WINDOWS));
	finder->windows = (uint32_t)((double)duration / window) + 1;
	uint32_t *firsts = finder->firsts = calloc(graph->stacks.len + 2, sizeof(uint32_t));
	finder->cells = calloc(picks + 1, sizeof(uint32_t));
	if (!firsts || !finder->cells)
		return false;
	for (size_t i = 0; i < picks; i++)
		if (is_point(samples, pick_row(i, thinning)))
			firsts[pf_graph_place_of_row(graph, pick_row(i, thinning)) + 2]++;
	for (size_t stack = 2; stack <= graph->stacks.len; stack++)
		firsts[stack] += firsts[stack - 1];
	for (size_t i = 0; i < picks; i++) {
		size_t row = pick_row(i, thinning);
		if (!is_point(samples, row))
			continue;
		uint32_t lane =
			timeline->lane_ids[pf_samples_value(samples, PF_COLUMN_THREAD, row)];
		double time = (double)(pf_row_time(graph->profile, row) - timeline->first_time);
		finder->cells[firsts[pf_graph_place_of_row(graph, row) + 1]++] =
			pf_min(lane, PF_TIMELINE_THREADS - 1) << PF_WINDOW_BITS |
			(uint32_t)(time / window);
		finder->size++;
	}
	return true;
}

static bool take_census(struct finder *finder, struct census *census, uint32_t mask)
{
	census->mask = mask;
	census->all = calloc((size_t)mask + 1, sizeof(uint32_t));
	census->own = calloc((size_t)mask + 1, sizeof(uint32_t));
	if (!census->all || !census->own)
		return false;
	for (uint32_t i = 0; i < finder->size; i++) {
		census->all[finder->cells[i] & mask]++;
		census->lanes[(finder->cells[i] & mask) >> PF_WINDOW_BITS]++;
	}
	return true;
}

static double score(const struct census *census, const uint32_t *cells, uint32_t count)
{
	double seen = 0, expected = 0, weighed = 0;
	for (uint32_t i = 0; i < count; i++)
		census->own[cells[i] & census->mask]++;
	double lanes[PF_TIMELINE_THREADS] = { 0 };
	for (uint32_t i = 0; i < count; i++) {
		uint32_t cell = cells[i] & census->mask, own = census->own[cell];
		if (!own)
			continue;
		census->own[cell] = 0;
		lanes[cell >> PF_WINDOW_BITS] += own;
		if (census->all[cell] < 2)
			continue;
		seen += (double)own * (own - 1) / (census->all[cell] - 1);
		weighed += own;
	}
	for (size_t lane = 0; lane < PF_TIMELINE_THREADS; lane++)
		if (lanes[lane] > 0)
			expected += lanes[lane] * lanes[lane] / census->lanes[lane] / count;
	if (weighed < LEAST_SAMPLES || expected > MOST_SHARE)
		return 0;
	return (seen / weighed - expected) / (1 - expected);
}

static uint32_t size_of(const struct finder *finder, struct pf_burst burst)
{
	return finder->firsts[burst.end] - finder->firsts[burst.first];
}

static bool consider(struct finder *finder, struct candidate frame)
{
	uint32_t size = size_of(finder, frame.burst);
	if (size < LEAST_SAMPLES || size < LEAST_SHARE * finder->size)
		return true;
	if (size <= MOST_SHARE * finder->size && size <= LIKE_ITS_CALLER * frame.caller_size) {
		const uint32_t *cells = finder->cells + finder->firsts[frame.burst.first];
		double in_thread = score(&finder->censuses[1], cells, size);
		double best = fmax(in_thread, score(&finder->censuses[0], cells, size));
		frame.census = in_thread >= LEAST_SCORE;
		frame.score = best;
		/* A caller that adds steady work to a burst must lose to the burst. */
		frame.merit = size * best * best;
		frame.caller_size = size;
		if (best >= LEAST_SCORE && !pf_array_push(&finder->found, frame))
			return false;
	}
	return pf_array_push(&finder->pending, frame);
}

/* Considers the frames that stand where the stacks of @caller part. */
static bool consider_callees(struct finder *finder, struct candidate caller)
{
	const struct pf_graph *graph = finder->graph;
	const struct pf_graph_stack *stacks = graph->stacks.items;
	uint32_t first = caller.burst.first, end = caller.burst.end;
	uint32_t level =
		pf_graph_shared(graph, &stacks[first], &stacks[end - 1], caller.level, UINT32_MAX);
	while (first < end && level < stacks[first].depth) {
		uint32_t name = pf_graph_name_at(graph, &stacks[first], level);
		/* A frame's stacks are neighbours, so its end can be found by halving. */
		uint32_t last = first;
		for (uint32_t step = 1; step;) {
			const struct pf_graph_stack *next = &stacks[pf_min(last + step, end - 1)];
			bool is_same = last + step < end && level < next->depth &&
				       pf_graph_name_at(graph, next, level) == name;
			last += is_same ? step : 0;
			step = is_same ? 2 * step : step / 2;
		}
		struct candidate callee = { { first, last + 1, name },
					    level + 1,
					    caller.caller_size };
		if (!consider(finder, callee))
			return false;
		first = last + 1;
	}
	return true;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	if (a->merit != b->merit)
		return PF_COMPARE(b->merit, a->merit);
	return a->burst.first != b->burst.first ? PF_COMPARE(a->burst.first, b->burst.first) :
						  PF_COMPARE(a->level, b->level);
}

static bool overlap(struct pf_burst a, struct pf_burst b)
{
	return a.first < b.end && b.first < a.end;
}

static bool trace_course(const struct finder *finder, struct census *census)
{
	struct pf_course *course = &census->course;
	*course = (struct pf_course){ calloc(finder->size, sizeof(*course->samples)), finder->size,
				      finder->windows };
	if (!course->samples)
		return false;
	for (uint32_t stack = 0; stack < finder->graph->stacks.len; stack++)
		for (uint32_t i = finder->firsts[stack]; i < finder->firsts[stack + 1]; i++)
			course->samples[i] =
				(struct pf_placed_sample){ finder->cells[i] & census->mask, stack };
	pf_course_sort(course);
	return true;
}

/* Keeps the best that are no phases and do not overlap, at the front of those that were found. */
static bool choose(struct finder *finder)
{
	struct candidate *found = finder->found.items;
	size_t kept = 0, taken = 0;
	pf_array_sort(&finder->found, compare_candidates);
	for (size_t i = 0; i < pf_min(finder->found.len, MOST_CANDIDATES) && kept < MOST_BURSTS;
	     i++) {
		struct census *census = &finder->censuses[found[i].census];
		size_t sum = taken + size_of(finder, found[i].burst);
		bool is_free = (double)sum <= MOST_SHARE * finder->size;
		for (size_t j = 0; is_free && j < kept; j++)
			is_free = !overlap(found[i].burst, found[j].burst);
		if (!census->course.samples && !trace_course(finder, census))
			return false;
		if (is_free && pf_course_stalls_in(&census->course, found[i].burst,
						   found[i].score >= LEAST_IRREGULAR_SCORE)) {
			found[kept++] = found[i];
			taken = sum;
		}
	}
	finder->found.len = kept;
	return true;
}

/* By name, about how many samples hold it outside the bursts. NULL without memory. */
static uint32_t *count_elsewhere(const struct finder *finder)
{
	const struct pf_graph *graph = finder->graph;
	uint32_t *counts = calloc(graph->names.len, sizeof(*counts));
	for (uint32_t i = 0; counts && finder->found.len && i < graph->stacks.len; i++) {
		const struct pf_graph_stack *stack = &graph->stacks.items[i];
		struct pf_burst own = { i, i + 1 };
		uint32_t size = size_of(finder, own);
		for (size_t j = 0; j < finder->found.len; j++)
			size = overlap(own, finder->found.items[j].burst) ? 0 : size;
		for (uint32_t level = 0; size && level < stack->depth; level++)
			counts[pf_graph_name_at(graph, stack, level)] += size;
	}
	return counts;
}

/* The stack of the sample that is @tenths tenths of the way through @burst. */
static const struct pf_graph_stack *stack_at(const struct finder *finder, struct pf_burst burst,
					     uint32_t tenths)
{
	uint32_t sample = finder->firsts[burst.first] + size_of(finder, burst) * tenths / 10;
	while (finder->firsts[burst.first + 1] <= sample)
		burst.first++;
	return &finder->graph->stacks.items[burst.first];
}

/* A name that all threads start with says nothing: take the first that is the burst's own. */
static uint32_t name_burst(const struct finder *finder, const struct candidate *frame,
			   const uint32_t *elsewhere)
{
	const struct pf_graph *graph = finder->graph;
	const struct pf_graph_stack *stack = stack_at(finder, frame->burst, 2);
	uint32_t end = pf_graph_shared(graph, stack, stack_at(finder, frame->burst, 8),
				       frame->level, UINT32_MAX);
	for (uint32_t level = frame->level - 1; level < end; level++)
		if (elsewhere[pf_graph_name_at(graph, stack, level)] <=
		    size_of(finder, frame->burst) / 4)
			return pf_graph_name_at(graph, stack, level);
	return frame->burst.name;
}

static bool report(struct finder *finder)
{
	PF_AUTO_FREE uint32_t *elsewhere = count_elsewhere(finder);
	for (size_t i = 0; elsewhere && i < finder->found.len; i++) {
		struct pf_burst burst = finder->found.items[i].burst;
		burst.name = name_burst(finder, &finder->found.items[i], elsewhere);
		if (!pf_array_push(&finder->graph->timeline.bursts, burst))
			return false;
	}
	return elsewhere;
}

bool pf_timeline_find_bursts(struct pf_graph *graph)
{
	PF_CLEANUP(finder_deinit) struct finder finder = { graph };
	struct candidate root = { { 0, graph->stacks.len }, .caller_size = UINT32_MAX };
	bool ok = fill_cells(&finder) && take_census(&finder, &finder.censuses[0], WINDOWS - 1) &&
		  take_census(&finder, &finder.censuses[1], CELLS - 1) &&
		  pf_array_push(&finder.pending, root);
	while (ok && finder.pending.len)
		ok = consider_callees(&finder, finder.pending.items[--finder.pending.len]);
	return ok && choose(&finder) && report(&finder);
}
