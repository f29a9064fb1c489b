/* Reading the sample table stack by stack, as points and waits. */
#include "export/svg/graph.h"

bool pf_timeline_sort_rows(struct pf_graph *graph)
{
	struct pf_timeline *timeline = &graph->timeline;
	size_t count = graph->profile->samples.len;
	timeline->rows = calloc(count, sizeof(uint32_t));
	/* While the rows are placed, the next place of a stack is kept one further on. */
	uint32_t *firsts = timeline->firsts = calloc(graph->stacks.len + 2, sizeof(uint32_t));
	if (!timeline->rows || !firsts)
		return false;
	for (size_t row = 0; row < count; row++)
		firsts[pf_graph_place_of_row(graph, row) + 2]++;
	for (size_t stack = 2; stack <= graph->stacks.len; stack++)
		firsts[stack] += firsts[stack - 1];
	for (size_t row = 0; row < count; row++)
		timeline->rows[firsts[pf_graph_place_of_row(graph, row) + 1]++] = row;
	return true;
}

void pf_stack_times_deinit(struct pf_stack_times *times)
{
	free(times->points.items);
	free(times->waits.items);
	pf_ids_deinit(&times->latest);
}

static bool add_point(struct pf_stack_times *times, struct pf_point point)
{
	uint32_t *latest = &times->latest.items[point.lane];
	if (*latest < times->points.len) {
		struct pf_point *known = &times->points.items[*latest];
		if (known->lane == point.lane && known->tick == point.tick) {
			pf_tally_add(&known->tally, point.tally);
			return true;
		}
	}
	*latest = times->points.len;
	return pf_array_push(&times->points, point);
}

static bool add_row(const struct pf_graph *graph, size_t row, struct pf_stack_times *times)
{
	const struct pf_profile *profile = graph->profile;
	const struct pf_samples *samples = &profile->samples;
	const struct pf_timeline *timeline = &graph->timeline;
	int64_t stamp = (int64_t)pf_samples_value(samples, PF_COLUMN_TIME, row);
	uint64_t time = pf_profile_elapsed(profile, stamp), tick = time / timeline->tick;
	struct pf_point point = {
		{ pf_samples_value(samples, PF_COLUMN_COUNT, row),
		  pf_samples_value(samples, PF_COLUMN_WEIGHT, row) },
		tick - timeline->start,
		timeline->lane_ids[pf_samples_value(samples, PF_COLUMN_THREAD, row)],
	};
	if (pf_samples_value(samples, PF_COLUMN_TYPE, row) != PF_SAMPLE_WAIT)
		return add_point(times, point);
	/* What was waited before the origin counts at the origin. */
	uint64_t early = stamp < profile->start ? (uint64_t)profile->start - stamp : 0;
	uint64_t length = point.tally.weight - pf_min(early, point.tally.weight);
	if (!length || (!graph->is_chart && (time + length - 1) / timeline->tick == tick))
		return add_point(times, point);
	point.tally = (struct pf_tally){ point.tally.count - 1, point.tally.weight - length };
	if ((point.tally.count || point.tally.weight) && !add_point(times, point))
		return false;
	return pf_array_push(&times->waits, (struct pf_wait){ time, length, point.lane });
}

static int compare_points(const void *left, const void *right)
{
	const struct pf_point *a = left, *b = right;
	if (a->tick != b->tick || a->lane != b->lane)
		return a->tick != b->tick ? PF_COMPARE(a->tick, b->tick) :
					    PF_COMPARE(a->lane, b->lane);
	return a->tally.weight != b->tally.weight ? PF_COMPARE(a->tally.weight, b->tally.weight) :
						    PF_COMPARE(a->tally.count, b->tally.count);
}

static int compare_waits(const void *left, const void *right)
{
	const struct pf_wait *a = left, *b = right;
	if (a->time != b->time)
		return PF_COMPARE(a->time, b->time);
	return a->lane != b->lane ? PF_COMPARE(a->lane, b->lane) : PF_COMPARE(a->length, b->length);
}

bool pf_timeline_read(const struct pf_graph *graph, uint32_t stack, struct pf_stack_times *times)
{
	const struct pf_timeline *timeline = &graph->timeline;
	times->points.len = times->waits.len = 0;
	if (!pf_array_extend(&times->latest, timeline->lanes.len))
		return false;
	for (uint32_t i = timeline->firsts[stack]; i < timeline->firsts[stack + 1]; i++)
		if (!add_row(graph, timeline->rows[i], times))
			return false;
	/* A wait is added to the table when it ends, and text may come in any order. */
	size_t sorted = 1;
	while (sorted < times->points.len &&
	       times->points.items[sorted - 1].tick <= times->points.items[sorted].tick)
		sorted++;
	if (sorted < times->points.len)
		pf_array_sort(&times->points, compare_points);
	pf_array_sort(&times->waits, compare_waits);
	return true;
}
