/* Scoring groups and sorting them. */
#include "query/ranking.h"

#include <math.h>

struct rank {
	uint64_t weights[2]; /* For shares. */
	double scores[2];    /* For changes. */
	const struct pf_group *group;
};

struct ranks {
	struct rank *items;
	size_t len, cap;
};

int pf_group_compare(const struct pf_group *a, const struct pf_group *b)
{
	int order = pf_span_compare(a->function, b->function);
	order = order ? order : strcmp(a->file ? a->file : "", b->file ? b->file : "");
	return order ? order : PF_COMPARE(a->line, b->line);
}

static struct rank rank_of(const struct pf_groups *groups, struct pf_criterion criterion,
			   uint32_t id)
{
	const struct pf_cell *cells = pf_groups_cells(groups, id);
	struct rank rank = { .group = &groups->list.items[id] };
	for (size_t i = 0; i < PF_ARRAY_SIZE(rank.scores); i++) {
		enum pf_measured which = i ? !criterion.which : criterion.which;
		if (criterion.score == PF_SCORE_SHARE) {
			rank.weights[i] = pf_cell_get(&cells[criterion.series], which).weight;
			continue;
		}
		double change = pf_shift_measure(groups, cells, which).change;
		rank.scores[i] = criterion.score == PF_SCORE_RISE ? change :
				 criterion.score == PF_SCORE_FALL ? -change :
								    fabs(change);
	}
	return rank;
}

static int compare_ranks(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;
	for (size_t i = 0; i < PF_ARRAY_SIZE(a->scores); i++) {
		if (a->weights[i] != b->weights[i])
			return PF_COMPARE(b->weights[i], a->weights[i]);
		if (a->scores[i] != b->scores[i])
			return PF_COMPARE(b->scores[i], a->scores[i]);
	}
	return pf_group_compare(a->group, b->group);
}

/* Consumes @ranks. */
static bool list_ids(const struct pf_groups *groups, struct ranks *ranks, size_t most,
		     struct pf_ids *ret)
{
	pf_array_sort(ranks, compare_ranks);
	size_t len = pf_min(ranks->len, most);
	bool ok = pf_array_reserve(ret, len);
	for (ret->len = 0; ok && ret->len < len; ret->len++)
		ret->items[ret->len] = ranks->items[ret->len].group - groups->list.items;
	free(ranks->items);
	return ok;
}

static bool qualifies(const struct pf_groups *groups, struct pf_criterion criterion, uint32_t id,
		      const struct rank *rank)
{
	if (criterion.score == PF_SCORE_SHARE)
		return pf_groups_cells(groups, id)[criterion.series].total.count;
	return rank->scores[0] >= PF_LEAST_CHANGE;
}

bool pf_ranking_find(const struct pf_groups *groups, struct pf_criterion criterion, size_t most,
		     struct pf_ids *ret)
{
	struct ranks ranks = { 0 };
	bool ok = true, is_full = false;
	for (uint32_t id = 1; ok && most && id < groups->list.len; id++) {
		if (!groups->list.items[id].is_used || (criterion.wanted && !criterion.wanted[id]))
			continue;
		struct rank rank = rank_of(groups, criterion, id);
		if (!qualifies(groups, criterion, id, &rank) ||
		    (is_full && compare_ranks(&rank, &ranks.items[most - 1]) > 0))
			continue;
		ok = pf_array_push(&ranks, rank);
		/* From now on, few groups beat the last of the best. */
		if (ranks.len / 2 == most) {
			pf_array_sort(&ranks, compare_ranks);
			ranks.len = most;
			is_full = true;
		}
	}
	return list_ids(groups, &ranks, most, ret) && ok;
}

bool pf_ranking_sort(const struct pf_groups *groups, struct pf_criterion criterion,
		     struct pf_ids *ids)
{
	struct ranks ranks = { 0 };
	if (!pf_array_reserve(&ranks, ids->len))
		return false;
	for (; ranks.len < ids->len; ranks.len++)
		ranks.items[ranks.len] = rank_of(groups, criterion, ids->items[ranks.len]);
	return list_ids(groups, &ranks, ids->len, ids);
}

bool pf_ranking_add(const struct pf_groups *groups, struct pf_criterion criterion, size_t most,
		    struct pf_ids *ids)
{
	PF_CLEANUP(pf_ids_deinit) struct pf_ids found = { 0 };
	bool ok = pf_ranking_find(groups, criterion, most, &found);
	for (size_t i = 0, len = ids->len; ok && i < found.len; i++) {
		size_t at = 0;
		while (at < len && ids->items[at] != found.items[i])
			at++;
		ok = at < len || pf_array_push(ids, found.items[i]);
	}
	return ok;
}
