/* Surveying the sample table: the time that it covers, how dense it is, and the tick for that. */
#include "export/svg/graph.h"

/* A tick is as short as keeps their number within these. Ten minutes get 10 ms. */
#define MOST_TICKS 65536
#define MOST_SHORT_TICKS 4096
#define SHORT_TICK 1000000
/* A chart's ticks must tell the samples of a thread apart. */
#define MOST_CHART_TICKS (1 << 30)
#define TICKS_PER_INTERVAL 8
/* Beyond so many points a graph is slow to open, and beyond four times as many it may not. */
#define MOST_POINTS ((size_t)8 << 20)
#define FINE_TICK 10000000
/* Usual values are taken from about so many rows. */
#define PROBES 4096

struct values {
	uint64_t *items;
	size_t len, cap;
};

struct survey {
	struct pf_lane *threads; /* By thread id. */
	uint64_t *latest;	 /* By thread id: one more than the time of its last point, or 0. */
	struct values gaps, weights;
	struct pf_tally total;
	uint64_t last_point;
	bool lacks_time;
};

static void survey_deinit(struct survey *survey)
{
	free(survey->threads);
	free(survey->latest);
	free(survey->gaps.items);
	free(survey->weights.items);
}

void pf_timeline_deinit(struct pf_timeline *timeline)
{
	free(timeline->lanes.items);
	free(timeline->lane_ids);
	free(timeline->rows);
	free(timeline->firsts);
	free(timeline->bursts.items);
	*timeline = (struct pf_timeline){ 0 };
}

/* The value that @quarters quarters of them are below, or 0 if there are none. */
static uint64_t quartile(struct values *values, size_t quarters)
{
	pf_array_sort(values, pf_compare_u64);
	return values->len ? values->items[values->len * quarters / 4] : 0;
}

static bool survey_row(struct pf_graph *graph, struct survey *survey, size_t row, bool is_probe)
{
	const struct pf_samples *samples = &graph->profile->samples;
	struct pf_timeline *timeline = &graph->timeline;
	int64_t stamp = (int64_t)pf_samples_value(samples, PF_COLUMN_TIME, row);
	uint64_t time = pf_profile_elapsed(graph->profile, stamp);
	uint64_t thread = pf_samples_value(samples, PF_COLUMN_THREAD, row);
	uint64_t weight = pf_samples_value(samples, PF_COLUMN_WEIGHT, row);
	survey->lacks_time |= stamp == PF_ABSENT;
	survey->total.weight += weight;
	survey->threads[thread].total += weight;
	timeline->first_time = pf_min(timeline->first_time, time);
	if (pf_samples_value(samples, PF_COLUMN_TYPE, row) == PF_SAMPLE_WAIT) {
		uint64_t end = time + pf_max(pf_min(weight, INT64_MAX), 1);
		timeline->last_time = pf_max(timeline->last_time, end);
		return true;
	}
	uint64_t previous = survey->latest[thread];
	survey->latest[thread] = time + 1;
	survey->threads[thread].running += weight;
	survey->last_point = pf_max(survey->last_point, time);
	if (!is_probe)
		return true;
	uint64_t count = pf_samples_value(samples, PF_COLUMN_COUNT, row);
	return pf_array_push(&survey->weights, weight / pf_max(count, 1)) &&
	       (!previous || time < previous || pf_array_push(&survey->gaps, time + 1 - previous));
}

static bool take_survey(struct pf_graph *graph, struct survey *survey)
{
	const struct pf_samples *samples = &graph->profile->samples;
	size_t threads = pf_intern_count(&samples->threads);
	survey->threads = calloc(threads, sizeof(*survey->threads));
	survey->latest = calloc(threads, sizeof(*survey->latest));
	if (!survey->threads || !survey->latest)
		return false;
	for (uint32_t id = 1; id < threads; id++) {
		const struct pf_sample_thread *thread = pf_samples_thread(samples, id);
		survey->threads[id] = (struct pf_lane){ thread->tid, .comm = thread->comm };
	}
	graph->timeline.first_time = UINT64_MAX;
	size_t stride = samples->len / PROBES | 1;
	for (size_t row = 0, probe = 0; row < samples->len && !survey->lacks_time; row++) {
		if (!survey_row(graph, survey, row, row == probe))
			return false;
		survey->total.count += pf_samples_value(samples, PF_COLUMN_COUNT, row);
		probe += row == probe ? stride : 0;
	}
	return true;
}

/* The number after @tick among 1, 2, 5, 10, 20... */
static uint64_t next_tick(uint64_t tick)
{
	uint64_t digit = tick;
	while (digit >= 10)
		digit /= 10;
	return digit == 2 ? tick / 2 * 5 : tick * 2;
}

static void set_tick(struct pf_timeline *timeline, uint64_t tick)
{
	timeline->tick = tick;
	timeline->start = timeline->first_time / tick;
	timeline->end = (timeline->last_time - 1) / tick + 1;
}

static uint64_t choose_tick(const struct pf_timeline *timeline, bool is_chart)
{
	uint64_t duration = timeline->last_time - timeline->first_time, tick = 1;
	for (; duration / tick > (tick < SHORT_TICK ? MOST_SHORT_TICKS : MOST_TICKS);
	     tick = next_tick(tick))
		if (is_chart && duration / tick < MOST_CHART_TICKS &&
		    next_tick(tick) > timeline->interval / TICKS_PER_INTERVAL)
			break;
	return tick;
}

/* Lengthens the tick of a huge recording until its points are few enough. */
static bool limit_points(struct pf_graph *graph)
{
	struct pf_timeline *timeline = &graph->timeline;
	PF_CLEANUP(pf_stack_times_deinit) struct pf_stack_times times = { 0 };
	if (graph->is_chart || graph->profile->samples.len <= MOST_POINTS)
		return true;
	for (; timeline->end - timeline->start > PROBES / 16;
	     set_tick(timeline, next_tick(timeline->tick))) {
		size_t most = timeline->tick == FINE_TICK ? 4 * MOST_POINTS : MOST_POINTS,
		       count = 0;
		for (uint32_t stack = 0; stack < graph->stacks.len && count <= most; stack++) {
			if (!pf_timeline_read(graph, stack, &times))
				return false;
			count += times.points.len + times.waits.len;
		}
		if (count <= most)
			break;
	}
	return true;
}

static void settle_times(struct pf_graph *graph, struct survey *survey)
{
	struct pf_timeline *timeline = &graph->timeline;
	uint64_t weight = quartile(&survey->weights, 2);
	uint64_t span = pf_max(survey->last_point, timeline->last_time) - timeline->first_time;
	/* A thread that sleeps between samples lengthens its gaps, and never shortens them. */
	uint64_t interval = pf_weighs_time(graph->profile) ? weight : quartile(&survey->gaps, 1);
	timeline->period = weight <= UINT32_MAX ? weight : 0;
	timeline->interval = pf_max(pf_min(interval, span), 1);
	timeline->last_time = pf_max(timeline->last_time, survey->last_point + timeline->interval);
	set_tick(timeline, choose_tick(timeline, graph->is_chart));
}

bool pf_timeline_init(struct pf_graph *graph)
{
	const struct pf_profile *profile = graph->profile;
	struct pf_timeline *timeline = &graph->timeline;
	PF_CLEANUP(survey_deinit) struct survey survey = { 0 };
	if (!take_survey(graph, &survey))
		return false;
	uint64_t last = pf_max(survey.last_point, timeline->last_time);
	/* The viewer counts nanoseconds in doubles, and adds up the table in place of the sums. */
	if (survey.lacks_time || last == timeline->first_time || last >> 52 ||
	    survey.total.count != profile->now.total.count ||
	    survey.total.weight != profile->now.total.weight)
		return true;
	settle_times(graph, &survey);
	return pf_timeline_make_lanes(timeline, survey.threads,
				      pf_intern_count(&profile->samples.threads),
				      graph->is_chart) &&
	       pf_timeline_find_bursts(graph) && pf_timeline_sort_rows(graph) &&
	       limit_points(graph);
}
