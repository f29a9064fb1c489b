/* Parsing RE>NUMBER, and measuring a profile against it. */
#include "report/budget.h"

#include "base/text.h"
#include "export/amount.h"

#include <math.h>

/*
 * Shares are quotients in floating point. An excess below this part of a share is their rounding:
 * three samples in ten do not exceed 30%.
 */
#define ROUNDING 1e-14

enum match { MATCH_UNTRIED, MATCH_NO, MATCH_YES };

void pf_budgets_deinit(struct pf_budgets *budgets)
{
	for (size_t i = 0; i < budgets->len; i++) {
		pf_pattern_destroy(budgets->items[i].pattern);
		free(budgets->items[i].obstacle);
	}
	free(budgets->items);
}

/* Reads "12", "0.5" or "12.5%", whatever the locale. */
static bool parse_limit(const char *text, double *ret)
{
	double digits = 0, scale = 1;
	bool point = false, any = false;
	for (text += strspn(text, " "); (*text >= '0' && *text <= '9') || (*text == '.' && !point);
	     text++) {
		if (*text == '.') {
			point = true;
			continue;
		}
		digits = digits * 10 + (*text - '0');
		scale *= point ? 10 : 1;
		any = true;
	}
	*ret = digits / scale;
	return any && isfinite(*ret) && (!*text || strcmp(text, "%") == 0);
}

static struct pf_error *parse_rule(struct pf_budget *budget)
{
	const char *sign = strrchr(budget->rule, '>');
	if (!sign || !parse_limit(sign + 1, &budget->limit) ||
	    (budget->limit > 100 && !budget->is_absolute))
		return pf_error_usage("'%s' is not RE>%s with a number from 0%s", budget->rule,
				      budget->is_growth ? "POINTS" : "PERCENT",
				      budget->is_absolute ? " up" : " to 100");
	budget->pattern_len = sign - budget->rule;
	return pf_pattern_create(budget->rule, budget->pattern_len, &budget->pattern);
}

struct pf_error *pf_budgets_add(struct pf_budgets *budgets, const char *const *rules,
				bool is_growth)
{
	for (; rules && *rules; rules++) {
		struct pf_budget blank = { *rules, .is_growth = is_growth,
					   .is_absolute = is_growth && budgets->is_absolute };
		if (!pf_array_push(budgets, blank))
			return pf_error_nomem();
		struct pf_budget *budget = &budgets->items[budgets->len - 1];
		PF_TRY(pf_error_prefix(parse_rule(budget), "--%s", pf_budget_option(budget)));
	}
	return NULL;
}

/* @matches remembers, by string id, what the pattern has said of each name. */
static struct pf_error *stack_matches(const struct pf_pattern *pattern,
				      const struct pf_profile *profile, struct pf_stack stack,
				      uint8_t *matches, bool *ret)
{
	*ret = false;
	for (size_t i = 0; i < stack.depth && !*ret; i++) {
		uint32_t name = pf_profile_frame(profile, pf_stack_frame(stack, i))->name;
		*ret = matches[name] == MATCH_YES;
		if (matches[name] == MATCH_UNTRIED)
			PF_TRY(pf_pattern_match(pattern, pf_span_interned(&profile->strings, name),
						ret));
		matches[name] = *ret ? MATCH_YES : MATCH_NO;
	}
	return NULL;
}

struct pf_error *pf_budget_check(const struct pf_budget *budget, const struct pf_profile *profile,
				 bool is_compared, struct pf_check *ret)
{
	PF_AUTO_FREE uint8_t *matches = calloc(pf_intern_count(&profile->strings), 1);
	struct pf_check check = { .known = is_compared || !budget->is_growth };
	uint64_t weight = 0;
	if (!matches)
		return pf_error_nomem();
	for (uint32_t id = 0; id < profile->now.len; id++) {
		bool matched = false;
		if (profile->now.items[id].count)
			PF_TRY(stack_matches(budget->pattern, profile,
					     pf_profile_stack(profile, id), matches, &matched));
		weight += matched ? profile->now.items[id].weight : 0;
		check.matched |= matched;
	}
	check.share = pf_percent(weight, profile->now.total.weight);
	double after =
		budget->is_absolute && is_compared ?
			100 * pf_decimal_value(weight, profile->decimals) / budget->baseline_total :
			check.share;
	check.value = after - budget->baseline;
	check.exceeded = check.known && check.value - budget->limit > ROUNDING * after;
	*ret = check;
	return NULL;
}

struct pf_error *pf_budgets_set_baseline(struct pf_budgets *budgets,
					 const struct pf_profile *baseline)
{
	for (size_t i = 0; i < budgets->len; i++) {
		struct pf_budget *budget = &budgets->items[i];
		struct pf_check check = { 0 };
		if (budget->is_growth)
			PF_TRY(pf_budget_check(budget, baseline, false, &check));
		budget->baseline = check.share;
		budget->baseline_total =
			pf_decimal_value(baseline->now.total.weight, baseline->decimals);
		budget->matched = check.matched;
	}
	return NULL;
}

const char *pf_budget_result(const struct pf_budget *budget)
{
	if (budget->exceeded)
		return "exceeded";
	if (budget->obstacle || !budget->worst_input)
		return "not checked";
	return budget->matched ? "met" : "matches nothing";
}

void pf_budget_add_value(const struct pf_budget *budget, double value, struct pf_buf *text)
{
	if (!budget->is_growth) {
		pf_amount_add_percent(text, value);
		return;
	}
	/* In the words of the option, so that it is not taken for a relative change. */
	pf_amount_add_change(text, value);
	pf_buf_truncate(text, text->len - strlen("%"));
	pf_buf_add_string(text, " points");
}

static void warn_of_excess(const struct pf_budget *budget, const struct pf_check *check,
			   const char *input, struct pf_diag *diag)
{
	PF_AUTO_BUF struct pf_buf shares = { 0 };
	if (budget->is_growth) {
		pf_buf_add_string(&shares, "grew from ");
		pf_amount_add_percent(&shares, budget->baseline);
	}
	pf_buf_add_string(&shares, budget->is_growth ? " to " : "is ");
	pf_amount_add_percent(&shares, budget->baseline + check->value);
	pf_buf_add_string(&shares, budget->is_absolute ? " of the baseline's total" : "");
	pf_diag_warn(diag, "%s: --%s '%s' is exceeded: the share %s", input,
		     pf_budget_option(budget), budget->rule, pf_buf_text(&shares));
}

void pf_budget_record(struct pf_budget *budget, const struct pf_check *check, const char *input,
		      const char *stem, struct pf_diag *diag)
{
	if (check->exceeded)
		warn_of_excess(budget, check, input, diag);
	budget->matched |= check->matched;
	budget->exceeded += check->exceeded;
	if (!budget->worst_input || check->value > budget->worst) {
		budget->worst = check->value;
		budget->worst_input = input;
		budget->worst_stem = stem;
	}
}

void pf_budget_obstruct(struct pf_budget *budget, struct pf_diag *diag, const char *fmt, ...)
{
	struct pf_buf reason = { 0 };
	va_list args;
	if (budget->obstacle)
		return;
	va_start(args, fmt);
	pf_buf_vprintf(&reason, fmt, args);
	va_end(args);
	budget->obstacle = pf_buf_take(&reason);
	if (!budget->obstacle)
		pf_diag_nomem(diag);
}
