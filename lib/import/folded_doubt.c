/* Telling titles, totals and second columns from frames, as far as that can be done. */
#include "import/folded_doubt.h"

#include "base/text.h"
#include "import/lines.h"

#include <inttypes.h>

#define MAX_LONE 4096

/* A line of one frame whose name might be prose. */
struct pf_lone_frame {
	uint64_t number;
	uint64_t chains; /* How many came before it. */
	double weight;
	uint32_t name;
};

void pf_folded_doubts_deinit(struct pf_folded_doubts *doubts)
{
	pf_intern_deinit(&doubts->names);
	free(doubts->is_root.items);
	free(doubts->lone.items);
}

static bool is_phrase(struct pf_span name)
{
	return !pf_span_all(name, pf_char_is_solid) || pf_span_ends(name, ":") ||
	       pf_span_ends(name, "=");
}

static bool is_plain_char(char c)
{
	return c != '(' && c != '<' && c != '[';
}

static bool may_be_prose(struct pf_span name)
{
	if (!name.len || !is_plain_char(name.text[0]) || pf_span_starts(name, "operator "))
		return false;
	return is_phrase(name) || (name.text[0] >= 'A' && name.text[0] <= 'Z');
}

static void add_root(struct pf_folded_doubts *doubts, struct pf_span root)
{
	doubts->chains++;
	if (pf_span_equal(root, pf_span_interned(&doubts->names, doubts->last_root)) ||
	    !may_be_prose(root))
		return;
	doubts->last_root = pf_intern_add(&doubts->names, root.text, root.len);
	if (pf_array_extend(&doubts->is_root, doubts->last_root + 1))
		doubts->is_root.items[doubts->last_root] = true;
	else
		doubts->failed = true;
}

void pf_folded_doubts_add(struct pf_folded_doubts *doubts, uint64_t number, struct pf_span stack,
			  struct pf_weight weight)
{
	const char *stop = memchr(stack.text, ';', stack.len);
	double amount = (double)weight.value / (double)pf_power_of_ten(weight.decimals);
	struct pf_span rest = stack;
	if (pf_span_trail(stack, pf_char_is_digit) && !pf_folded_take_weight(&rest, &weight))
		doubts->pairs++;
	else if (!doubts->first_single)
		doubts->first_single = number;
	rest = stack;
	doubts->counted +=
		pf_span_lead(stack, pf_char_is_digit) && !pf_folded_take_count(&rest, &weight);
	doubts->lines++;
	doubts->total += amount;
	if (stop) {
		add_root(doubts, pf_span_between(stack.text, stop));
	} else if (may_be_prose(stack) && doubts->lone.len < MAX_LONE) {
		struct pf_lone_frame lone = { number, doubts->chains, amount,
					      pf_intern_add(&doubts->names, stack.text,
							    stack.len) };
		doubts->failed |= !pf_array_push(&doubts->lone, lone);
	}
}

/* No chain starts with it, and it outweighs the rest or is a phrase above or below the chains. */
static bool is_doubtful(const struct pf_folded_doubts *doubts, const struct pf_lone_frame *lone)
{
	struct pf_span name = pf_span_interned(&doubts->names, lone->name);
	if (lone->name < doubts->is_root.len && doubts->is_root.items[lone->name])
		return false;
	if (2 * lone->weight >= doubts->total)
		return true;
	return (!lone->chains || lone->chains == doubts->chains) && is_phrase(name) &&
	       pf_span_all(name, is_plain_char);
}

static void report_title(const struct pf_folded_doubts *doubts, struct pf_diag *diag)
{
	const struct pf_lone_frame *worst = NULL;
	for (size_t i = 0; doubts->chains && i < doubts->lone.len; i++) {
		const struct pf_lone_frame *lone = &doubts->lone.items[i];
		if (is_doubtful(doubts, lone) && (!worst || lone->weight > worst->weight))
			worst = lone;
	}
	if (!worst || !worst->weight)
		return;
	PF_AUTO_BUF struct pf_buf quote = { 0 };
	pf_lines_add_quote(&quote, pf_span_interned(&doubts->names, worst->name));
	pf_diag_warn(diag,
		     "line %" PRIu64 ": %s is counted as a stack, with %.0f%% of the weight; "
		     "if it is a title or a total, start the line with '# '",
		     worst->number, pf_buf_text(&quote), 100 * worst->weight / doubts->total);
}

void pf_folded_doubts_report(const struct pf_folded_doubts *doubts, bool guessed,
			     struct pf_diag *diag)
{
	if (doubts->failed || doubts->names.failed)
		pf_diag_nomem(diag);
	report_title(doubts, diag);
	if (!guessed)
		return;
	if (2 * doubts->pairs > doubts->lines)
		pf_diag_warn(diag,
			     "most lines end in two numbers, as in a diff, but line %" PRIu64
			     " does not, so only the last is taken for the weight; "
			     "--input-format diff or folded settles it",
			     doubts->first_single);
	if (doubts->chains && doubts->counted == doubts->lines)
		pf_diag_warn(diag,
			     "every line starts with a number, which is taken for part of a name; "
			     "if 'uniq -c' put it there, leave that out: equal stacks are summed");
}
