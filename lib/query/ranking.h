/* Groups in order of their weight or of its change. Equals go by name, so ids never decide. */
#pragma once

#include "query/change.h"

/* What a ranking goes by, largest first. Only the first is for profiles that are no diffs. */
enum pf_score { PF_SCORE_SHARE, PF_SCORE_RISE, PF_SCORE_FALL, PF_SCORE_CHANGE };

struct pf_criterion {
	enum pf_score score;
	enum pf_measured which; /* The other one breaks ties. */
	size_t series;		/* For PF_SCORE_SHARE. */
	const bool *wanted;	/* By group; NULL for all. */
};

/*
 * Sets @ret to the ids of the first @most groups. Those that have no samples in the series, or did
 * not change in the way that is asked for, are left out. False without memory.
 */
bool pf_ranking_find(const struct pf_groups *groups, struct pf_criterion criterion, size_t most,
		     struct pf_ids *ret);
/* Puts @ids, of which none is left out, in order. False without memory. */
bool pf_ranking_sort(const struct pf_groups *groups, struct pf_criterion criterion,
		     struct pf_ids *ids);
/* Appends to @ids, which are few, those of the first @most groups that it lacks. */
bool pf_ranking_add(const struct pf_groups *groups, struct pf_criterion criterion, size_t most,
		    struct pf_ids *ids);
/* The order of two groups that weigh the same. */
int pf_group_compare(const struct pf_group *a, const struct pf_group *b);
