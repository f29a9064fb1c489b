/* Choosing the changes to list. The names are copied, so that the diff itself can go. */
#include "report/changes.h"

#include "query/ranking.h"

#define MOST_CHANGES 15
/* However large the changes in the other direction are, so many rises and falls are listed. */
#define LEAST_EACH_WAY 5

static bool choose(const struct pf_groups *functions, struct pf_ids *ids)
{
	for (enum pf_measured which = PF_SELF; which <= PF_TOTAL; which++)
		for (enum pf_score score = PF_SCORE_RISE; score <= PF_SCORE_CHANGE; score++)
			if (!pf_ranking_add(
				    functions, (struct pf_criterion){ score, which },
				    score == PF_SCORE_CHANGE ? MOST_CHANGES : LEAST_EACH_WAY, ids))
				return false;
	return pf_ranking_sort(functions, (struct pf_criterion){ PF_SCORE_CHANGE, PF_SELF }, ids);
}

static bool add_change(struct pf_changes *changes, const struct pf_groups *functions, uint32_t id)
{
	const struct pf_cell *cells = pf_groups_cells(functions, id);
	struct pf_span name = functions->list.items[id].name;
	struct pf_change *change = &changes->list.items[changes->list.len++];
	*change = (struct pf_change){ malloc(name.len + 1), name.len,
				      pf_shift_measure(functions, cells, PF_SELF),
				      pf_shift_measure(functions, cells, PF_TOTAL) };
	if (!changes->largest_rise && change->self.change >= PF_LEAST_CHANGE)
		changes->largest_rise = change;
	if (!changes->largest_fall && change->self.change <= -PF_LEAST_CHANGE)
		changes->largest_fall = change;
	return change->name && memcpy(change->name, name.text, name.len + 1);
}

struct pf_error *pf_changes_init(struct pf_changes *changes, const struct pf_profile *diff)
{
	PF_CLEANUP(pf_groups_deinit) struct pf_groups functions = { 0 };
	PF_CLEANUP(pf_ids_deinit) struct pf_ids ids = { 0 };
	PF_TRY(pf_groups_init(&functions, &diff, 1, PF_BY_FUNCTION));
	bool ok = choose(&functions, &ids) && pf_array_reserve(&changes->list, ids.len);
	for (size_t i = 0; ok && i < ids.len; i++)
		ok = add_change(changes, &functions, ids.items[i]);
	return ok ? NULL : pf_error_nomem();
}

void pf_changes_deinit(struct pf_changes *changes)
{
	for (size_t i = 0; i < changes->list.len; i++)
		free(changes->list.items[i].name);
	free(changes->list.items);
}
