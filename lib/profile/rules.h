/* Inside a filter: shared by the code that parses its rules and the code that applies them. */
#pragma once

#include "profile/filter.h"
#include "profile/pattern.h"

#define PF_RULE_COUNT (PF_RULE_MERGE_THREADS + 1)

/* One use of an option. Clauses of one rule are alternatives, except that renames all apply. */
struct pf_clause {
	char *argument; /* As it was given; NULL if the rule takes none. */
	struct pf_pattern *pattern;
	char *replacement;
	uint32_t pid;
	struct pf_time_range time;
};

struct pf_filter {
	PF_ARRAY(struct pf_clause) rules[PF_RULE_COUNT];
};
