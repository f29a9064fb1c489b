/* The rules of a filter, as questions about one value. The stages apply them. */
#pragma once

#include "base/span.h"
#include "profile/time_range.h"

/* One use of an option, as a user would type it. */
struct pf_filter_use {
	const char *option;   /* Such as "--include". */
	const char *argument; /* NULL if it takes none. */
};

/* Sets *@ret to the use at @index, if there are so many. @filter may be NULL. */
bool pf_filter_get_use(const struct pf_filter *filter, size_t index, struct pf_filter_use *ret);
/* @filter may be NULL. */
bool pf_filter_has(const struct pf_filter *filter, enum pf_rule rule);
/* Whether --only-pid lets @pid through. */
bool pf_filter_takes_pid(const struct pf_filter *filter, int64_t pid);
/* Appends what --time keeps of one input. For @start, see pf_time_range_place(). */
struct pf_error *pf_filter_place_times(const struct pf_filter *filter, int64_t start,
				       struct pf_time_spans *ret);
/* Whether it has a rule that looks at frames. */
bool pf_filter_reshapes(const struct pf_filter *filter);
/* Whether any pattern of @rule matches @name. */
struct pf_error *pf_filter_matches(const struct pf_filter *filter, enum pf_rule rule,
				   struct pf_span name, bool *ret);
