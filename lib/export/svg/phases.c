/* Finding the episodes of a frame, and looking at their rhythm and at what ran around them. */
#include "export/svg/phases.h"

#include <math.h>

#define WINDOW_MASK ((1u << PF_WINDOW_BITS) - 1)
/* A frame runs in a window if it has this share of the samples. */
#define LEAST_PRESENCE 0.2
/* Only so many episodes, from the first on, are looked at. */
#define MOST_EPISODES 256
/* An episode is short if it takes at most this share of the recording, or so many windows. */
#define LONGEST_SHARE 0.15
#define ALWAYS_SHORT 3

/* A rhythm takes so many episodes, most of them at the usual distance, give or take this. */
#define LEAST_BEATS 4
#define BEAT_TOLERANCE 0.1

/* The work on one side of an episode is that of so many windows, or of as many as it lasted. */
#define LEAST_REACH 12
/* Of all episodes together, about so many samples are compared on each side. */
#define MOST_PROBES 1024
/* Two sides are alike if no frame's share differs by more than this, and chance. */
#define MOST_DIFFERENCE 0.15
#define CHANCE 1.6
/* With a handful of samples chance explains any difference, and so they show nothing. */
#define MOST_TOLERANCE 0.6

struct episode {
	uint32_t first, last; /* Cells. */
	uint32_t size;	      /* The frame's samples in them. */
};

struct episodes {
	struct episode items[MOST_EPISODES];
	size_t len;
};

/* Stacks that ran on one side of the episodes. */
struct side {
	uint32_t stacks[MOST_PROBES];
	size_t len;
};

static int compare_samples(const void *left, const void *right)
{
	const struct pf_placed_sample *a = left, *b = right;
	return a->cell != b->cell ? PF_COMPARE(a->cell, b->cell) : PF_COMPARE(a->stack, b->stack);
}

void pf_course_sort(struct pf_course *course)
{
	qsort(course->samples, course->len, sizeof(*course->samples), compare_samples);
}

static bool holds(struct pf_burst frame, uint32_t stack)
{
	return frame.first <= stack && stack < frame.end;
}

static bool share_lane(uint32_t cell, uint32_t other)
{
	return cell >> PF_WINDOW_BITS == other >> PF_WINDOW_BITS;
}

static void find_episodes(const struct pf_course *course, struct pf_burst frame,
			  struct episodes *episodes)
{
	for (size_t first = 0, end = 0; first < course->len; first = end) {
		uint32_t cell = course->samples[first].cell, own = 0;
		for (; end < course->len && course->samples[end].cell == cell; end++)
			own += holds(frame, course->samples[end].stack);
		if (own < LEAST_PRESENCE * (double)(end - first))
			continue;
		struct episode *last = episodes->len ? &episodes->items[episodes->len - 1] : NULL;
		/* One window without it does not end an episode. */
		if (last && share_lane(cell, last->last) && cell <= last->last + 2)
			*last = (struct episode){ last->first, cell, last->size + own };
		else if (episodes->len < MOST_EPISODES)
			episodes->items[episodes->len++] = (struct episode){ cell, cell, own };
		else
			break;
	}
}

/* Keeps the short ones, and tells whether most of the frame's samples are in those. */
static bool keep_short(const struct pf_course *course, struct episodes *episodes)
{
	double longest = fmax(LONGEST_SHARE * course->windows, ALWAYS_SHORT);
	size_t kept = 0, all = 0, brief = 0;
	for (size_t i = 0; i < episodes->len; i++) {
		struct episode episode = episodes->items[i];
		all += episode.size;
		if (episode.last - episode.first + 1 > longest)
			continue;
		brief += episode.size;
		episodes->items[kept++] = episode;
	}
	episodes->len = kept;
	return 2 * brief > all;
}

static bool has_rhythm(const struct episodes *episodes)
{
	uint32_t gaps[MOST_EPISODES];
	size_t count = 0, regular = 0;
	for (const struct episode *at = episodes->items + 1; at < episodes->items + episodes->len;
	     at++)
		if (share_lane(at->first, at[-1].first))
			gaps[count++] = at->first - at[-1].first;
	if (count + 1 < LEAST_BEATS)
		return false;
	qsort(gaps, count, sizeof(*gaps), pf_compare_u32);
	size_t middle = count / 2;
	double usual = gaps[middle];
	for (size_t i = 0; i < count; i++)
		regular += fabs(gaps[i] - usual) <= fmax(BEAT_TOLERANCE * usual, 1);
	return 4 * regular > 3 * count;
}

/* The place of the first sample in @cell or after it. */
static size_t find_cell(const struct pf_course *course, uint32_t cell)
{
	return pf_partition_point(i, course->len, course->samples[i].cell < cell);
}

/* Adds up to @most stacks, spread over the samples from @first to @end, that are not @frame's. */
static void probe(const struct pf_course *course, struct pf_burst frame, size_t first, size_t end,
		  size_t most, struct side *side)
{
	size_t count = pf_min(end - first, most);
	for (size_t i = 0; i < count; i++) {
		size_t at = first + (2 * i + 1) * (end - first) / (2 * count);
		if (!holds(frame, course->samples[at].stack))
			side->stacks[side->len++] = course->samples[at].stack;
	}
}

/*
 * The stacks of a frame are neighbours, so no frame's share differs between the sides by more than
 * that of some run of neighbours does. This is Kuiper's statistic.
 */
static double largest_difference(struct side *before, struct side *after)
{
	double most = 0, least = 0;
	qsort(before->stacks, before->len, sizeof(uint32_t), pf_compare_u32);
	qsort(after->stacks, after->len, sizeof(uint32_t), pf_compare_u32);
	for (size_t i = 0, j = 0; i < before->len && j < after->len;) {
		uint32_t stack = pf_min(before->stacks[i], after->stacks[j]);
		while (i < before->len && before->stacks[i] == stack)
			i++;
		while (j < after->len && after->stacks[j] == stack)
			j++;
		double lead = (double)i / (double)before->len - (double)j / (double)after->len;
		most = fmax(most, lead);
		least = fmin(least, lead);
	}
	return most - least;
}

/* Whether most of the frame's samples have work on both sides, and the same work. */
static bool interrupts(const struct pf_course *course, struct pf_burst frame,
		       const struct episodes *episodes)
{
	struct side before = { .len = 0 }, after = { .len = 0 };
	size_t all = 0, enclosed = 0;
	for (size_t i = 0; i < episodes->len; i++) {
		struct episode episode = episodes->items[i];
		uint32_t reach = pf_max(episode.last - episode.first + 1, LEAST_REACH);
		uint32_t from = episode.first - pf_min(reach, episode.first & WINDOW_MASK);
		uint32_t to = pf_min(episode.last + reach, episode.last | WINDOW_MASK) + 1;
		size_t edges[] = { find_cell(course, from), find_cell(course, episode.first),
				   find_cell(course, episode.last + 1), find_cell(course, to) };
		/* As many from each side, so that an episode weighs the same on both. */
		size_t count = pf_min(pf_min(edges[1] - edges[0], edges[3] - edges[2]),
				      MOST_PROBES / episodes->len);
		all += episode.size;
		enclosed += count ? episode.size : 0;
		probe(course, frame, edges[0], edges[1], count, &before);
		probe(course, frame, edges[2], edges[3], count, &after);
	}
	if (2 * enclosed <= all || !before.len || !after.len)
		return false;
	double chance = CHANCE * sqrt(1 / (double)before.len + 1 / (double)after.len);
	return largest_difference(&before, &after) <=
	       fmin(MOST_DIFFERENCE + chance, MOST_TOLERANCE);
}

bool pf_course_stalls_in(const struct pf_course *course, struct pf_burst frame, bool takes_over)
{
	struct episodes episodes = { .len = 0 };
	find_episodes(course, frame, &episodes);
	return keep_short(course, &episodes) &&
	       (has_rhythm(&episodes) || (takes_over && interrupts(course, frame, &episodes)));
}
