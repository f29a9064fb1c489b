/* Counting the lines that may have another column. */
#include "import/folded_columns.h"

#include <inttypes.h>

void pf_folded_columns_add(struct pf_folded_columns *columns, uint64_t number, struct pf_span stack)
{
	struct pf_weight weight;
	struct pf_span rest = stack;
	if (pf_span_trail(stack, pf_char_is_digit) && !pf_folded_take_weight(&rest, &weight))
		columns->pairs++;
	else if (!columns->first_single)
		columns->first_single = number;
	rest = stack;
	columns->counted +=
		pf_span_lead(stack, pf_char_is_digit) && !pf_folded_take_count(&rest, &weight);
	columns->any_chain = columns->any_chain || pf_span_find(stack, ";");
	columns->lines++;
}

void pf_folded_columns_warn(const struct pf_folded_columns *columns, struct pf_diag *diag)
{
	if (2 * columns->pairs > columns->lines)
		pf_diag_warn(diag,
			     "most lines end in two numbers, as in a diff, but line %" PRIu64
			     " does not, so only the last is taken for the weight; "
			     "--input-format diff or folded settles it",
			     columns->first_single);
	if (columns->any_chain && columns->counted == columns->lines)
		pf_diag_warn(diag,
			     "every line starts with a number, which is taken for part of a name; "
			     "if 'uniq -c' put it there, leave that out: equal stacks are summed");
}
