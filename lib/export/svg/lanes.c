/* Giving each of the busiest threads a lane, and one to all the others of each name. */
#include "base/map.h"
#include "export/svg/timeline.h"

static int compare_lanes(const void *left, const void *right)
{
	const struct pf_lane *a = left, *b = right;
	if (a->running != b->running)
		return PF_COMPARE(b->running, a->running);
	if (a->total != b->total)
		return PF_COMPARE(b->total, a->total);
	return a->tid != b->tid ? PF_COMPARE(a->tid, b->tid) : PF_COMPARE(a->key, b->key);
}

/* Returns the key of the lane that @thread is added to, or UINT32_MAX without memory. */
static uint32_t add_thread(struct pf_timeline *timeline, struct pf_map *pools,
			   struct pf_lane thread, bool is_alone)
{
	uint64_t pool = is_alone ? 0 : pf_map_get(pools, thread.comm);
	if (pool) {
		struct pf_lane *lane = &timeline->lanes.items[pool - 1];
		lane->tid = PF_ABSENT;
		lane->running += thread.running;
		lane->total += thread.total;
		lane->threads++;
		return lane->key;
	}
	thread.threads = 1;
	thread.key = timeline->lanes.len;
	bool ok = pf_array_push(&timeline->lanes, thread) &&
		  (is_alone || pf_map_set(pools, thread.comm, timeline->lanes.len));
	return ok ? thread.key : UINT32_MAX;
}

bool pf_timeline_make_lanes(struct pf_timeline *timeline, struct pf_lane *threads, size_t count,
			    bool keeps_all)
{
	PF_CLEANUP(pf_map_deinit) struct pf_map pools = { 0 };
	PF_AUTO_FREE uint32_t *places = calloc(count, sizeof(*places));
	timeline->lane_ids = calloc(count, sizeof(*timeline->lane_ids));
	if (!places || !timeline->lane_ids)
		return false;
	for (size_t id = 1; id < count; id++)
		threads[id].key = id;
	qsort(threads + 1, count - 1, sizeof(*threads), compare_lanes);
	for (size_t rank = 1; rank < count; rank++) {
		bool is_alone = threads[rank].tid != PF_ABSENT &&
				(keeps_all || rank <= PF_TIMELINE_THREADS);
		uint32_t key = add_thread(timeline, &pools, threads[rank], is_alone);
		if (key == UINT32_MAX)
			return false;
		timeline->lane_ids[threads[rank].key] = key;
	}
	pf_array_sort(&timeline->lanes, compare_lanes);
	for (size_t place = 0; place < timeline->lanes.len; place++)
		places[timeline->lanes.items[place].key] = place;
	for (size_t id = 1; id < count; id++)
		timeline->lane_ids[id] = places[timeline->lane_ids[id]];
	return true;
}
