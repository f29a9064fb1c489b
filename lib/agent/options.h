/* The agent's options: words between commas, in any order. A folder's name may hold commas too. */
#pragma once

#include "base/util.h"

#include <limits.h>

struct pf_agent_options {
	char dir[PATH_MAX];
	bool map, names, stop;
};

/* @text may be NULL. If it is refused, says why. */
bool pf_agent_parse_options(const char *text, struct pf_agent_options *ret);
