/*
 * The argument of --time. A range is what the user typed: seconds from the first sample, or local
 * times of day. A span is what that means for one input, in nanoseconds from its first sample.
 */
#pragma once

#include "base/array.h"
#include "base/buf.h"
#include "base/error.h"

struct pf_time_bound {
	enum { PF_TIME_OPEN, PF_TIME_ELAPSED, PF_TIME_OF_DAY, PF_TIME_DATED } kind;
	uint64_t nanoseconds; /* From the first sample, from midnight or from the epoch. */
};

struct pf_time_range {
	struct pf_time_bound from, to;
};

/* to is not included. */
struct pf_time_span {
	uint64_t from, to;
};

struct pf_time_spans {
	struct pf_time_span *items;
	size_t len, cap;
};

struct pf_error *pf_time_range_parse(const char *text, struct pf_time_range *ret);
/* @start is the first sample's time since the epoch, or negative if the input has no clock. */
struct pf_error *pf_time_range_place(const struct pf_time_range *range, int64_t start,
				     struct pf_time_span *ret);

bool pf_time_spans_hold(const struct pf_time_spans *spans, uint64_t elapsed);
/* The first moment after @elapsed at which that answer may change, or UINT64_MAX. */
uint64_t pf_time_spans_next_edge(const struct pf_time_spans *spans, uint64_t elapsed);

/* Appends "2026-03-01 15:14:00.250 to 15:14:30.000 CET" for two times since the epoch. */
void pf_time_add_period(struct pf_buf *text, int64_t first, int64_t last);
