/* The rules of a filter, as questions about one value. The stages apply them. */
#pragma once

#include "base/error.h"
#include "base/span.h"

/* @filter may be NULL. */
bool pf_filter_has(const struct pf_filter *filter, enum pf_rule rule);
/* Whether --only-pid lets @pid through. */
bool pf_filter_takes_pid(const struct pf_filter *filter, int64_t pid);
/* Whether --time lets a sample through that came @elapsed nanoseconds after the first. */
bool pf_filter_takes_time(const struct pf_filter *filter, uint64_t elapsed);
/* The first moment after @elapsed at which that answer may change, or UINT64_MAX. */
uint64_t pf_filter_next_edge(const struct pf_filter *filter, uint64_t elapsed);
/* Whether it has a rule that looks at frames. */
bool pf_filter_reshapes(const struct pf_filter *filter);
/* Whether any pattern of @rule matches @name. For @work, see pf_pattern_match(). */
struct pf_error *pf_filter_matches(const struct pf_filter *filter, enum pf_rule rule,
				   struct pf_span name, uint64_t *work, bool *ret);
