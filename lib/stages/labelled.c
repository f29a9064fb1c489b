/* Making a labelled stack. */
#include "stages/labelled.h"

void pf_labelled_deinit(struct pf_labelled *labelled)
{
	free(labelled->first.items);
	pf_map_deinit(&labelled->others);
}

uint32_t pf_labelled_add(struct pf_labelled *labelled, struct pf_intern *stacks, uint32_t labels,
			 uint32_t body)
{
	uint32_t stack = pf_stack_label(stacks, labels, body, true);
	if (!stack || !pf_array_extend(&labelled->first, (size_t)body + 1))
		stacks->failed = true;
	else if (!labelled->first.items[body].stack)
		labelled->first.items[body] = (struct pf_first_labels){ labels, stack };
	else
		stacks->failed |=
			!pf_map_set(&labelled->others, pf_labelled_key(labels, body), stack);
	return stack;
}
