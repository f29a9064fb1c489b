/*
 * Telling a stall from a phase. Both have their time to themselves, but a program that goes through
 * phases moves on, and one that stalls goes back to what it was doing. An episode is one stretch of
 * windows in which a frame ran.
 */
#pragma once

#include "export/svg/timeline.h"

/* A cell is a lane, above a window of so many bits. */
#define PF_WINDOW_BITS 14

struct pf_placed_sample {
	uint32_t cell;
	uint32_t stack; /* Its place in the order from the root. */
};

/* Samples in order of cell, and then of stack. */
struct pf_course {
	struct pf_placed_sample *samples;
	size_t len;
	uint32_t windows; /* How many the recording has. */
};

/* Puts the samples in their order. */
void pf_course_sort(struct pf_course *course);
/*
 * Whether the episodes of @frame are short and have a rhythm. If it @takes_over its windows, it is
 * enough that they are short and interrupt other work.
 */
bool pf_course_stalls_in(const struct pf_course *course, struct pf_burst frame, bool takes_over);
