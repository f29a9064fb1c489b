/* Parsing a filter's rules, and the ones that need no stack. */
#include "profile/rules.h"

#include <errno.h>

static const char *const option_names[PF_RULE_COUNT] = {
	[PF_RULE_COMM] = "--comm",
	[PF_RULE_ONLY_PID] = "--only-pid",
	[PF_RULE_TIME] = "--time",
	[PF_RULE_INCLUDE] = "--include",
	[PF_RULE_EXCLUDE] = "--exclude",
	[PF_RULE_RENAME] = "--rename",
	[PF_RULE_FOCUS] = "--focus",
	[PF_RULE_HIDE] = "--hide",
	[PF_RULE_FOLD_RECURSION] = "--fold-recursion",
	[PF_RULE_MERGE_THREADS] = "--merge-threads",
};

struct pf_error *pf_filter_create(struct pf_filter **ret)
{
	struct pf_filter *filter = calloc(1, sizeof(*filter));
	if (!filter)
		return pf_error_nomem();
	*ret = filter;
	return NULL;
}

static void clause_deinit(struct pf_clause *clause)
{
	pf_pattern_destroy(clause->pattern);
	free(clause->replacement);
}

void pf_filter_destroy(struct pf_filter *filter)
{
	if (!filter)
		return;
	for (size_t rule = 0; rule < PF_RULE_COUNT; rule++) {
		for (size_t i = 0; i < filter->rules[rule].len; i++)
			clause_deinit(&filter->rules[rule].items[i]);
		free(filter->rules[rule].items);
	}
	free(filter);
}

/* Reads seconds such as "1.5" up to @end, exactly and whatever the locale. Empty leaves *@ret. */
static bool parse_seconds(const char *text, const char *end, uint64_t *ret)
{
	uint64_t whole = 0, fraction = 0, place = PF_NS_PER_S;
	bool point = false, digits = false;
	if (text == end)
		return true;
	for (; text < end; text++) {
		if (*text == '.' && !point) {
			point = true;
			continue;
		}
		if (*text < '0' || *text > '9' || whole > UINT32_MAX / 10)
			return false;
		digits = true;
		if (point) {
			place /= 10;
			fraction += place * (*text - '0');
		} else {
			whole = whole * 10 + (*text - '0');
		}
	}
	*ret = whole * PF_NS_PER_S + fraction;
	return digits;
}

static struct pf_error *parse_time(const char *text, struct pf_clause *clause)
{
	const char *comma = strchr(text, ',');
	clause->to = UINT64_MAX;
	if (!comma || !parse_seconds(text, comma, &clause->from) ||
	    !parse_seconds(comma + 1, strchr(comma, 0), &clause->to))
		return pf_error_usage("'%s' is not FROM,TO in seconds, such as 1.5,3 or 10,", text);
	return clause->from < clause->to ? NULL :
					   pf_error_usage("'%s' ends before it begins", text);
}

static struct pf_error *parse_pid(const char *text, struct pf_clause *clause)
{
	char *end;
	errno = 0;
	clause->from = strtoull(text, &end, 10);
	clause->to = clause->from + 1;
	if (*text < '0' || *text > '9' || *end || errno || clause->from > UINT32_MAX)
		return pf_error_usage("'%s' is not a process id", text);
	return NULL;
}

/* Finds a reference to a missing group now, and not at the first match. */
static struct pf_error *check_references(const struct pf_clause *clause)
{
	for (const char *at = clause->replacement; (at = strchr(at, '$')); at += 2) {
		bool braced = at[1] == '{';
		const char *name = at + 1 + braced;
		size_t len = braced ? strcspn(name, "}") : strspn(name, "0123456789");
		if (braced && !name[len])
			return pf_error_usage("'%s' lacks its '}'", at);
		if (at[1] != '$' && !pf_pattern_has_group(clause->pattern, name, len))
			return pf_error_usage(
				"the pattern has no group %.*s; write $$ for a plain $", (int)len,
				name);
	}
	return NULL;
}

/* A "$" in the replacement that starts no reference stands for itself, as in Java's names. */
static struct pf_error *parse_rename(const char *text, struct pf_clause *clause)
{
	const char *sign = strrchr(text, '=');
	if (!sign)
		return pf_error_usage("'%s' is not RE=TEXT", text);
	struct pf_buf replacement = { 0 };
	for (const char *at = sign + 1; *at; at++) {
		pf_buf_add_char(&replacement, *at);
		if (*at == '$' && at[1] != '{' && (at[1] < '0' || at[1] > '9')) {
			pf_buf_add_char(&replacement, '$');
			at += at[1] == '$' && (at[2] == '{' || (at[2] >= '0' && at[2] <= '9'));
		}
	}
	clause->replacement = pf_buf_take(&replacement);
	if (!clause->replacement)
		return pf_error_nomem();
	PF_TRY(pf_pattern_create(text, sign - text, &clause->pattern));
	return check_references(clause);
}

static struct pf_error *parse_clause(enum pf_rule rule, const char *text, struct pf_clause *clause)
{
	if (rule == PF_RULE_FOLD_RECURSION || rule == PF_RULE_MERGE_THREADS)
		return NULL;
	if (!text)
		return pf_error_usage("an argument is needed");
	if (rule == PF_RULE_ONLY_PID)
		return parse_pid(text, clause);
	if (rule == PF_RULE_TIME)
		return parse_time(text, clause);
	if (rule == PF_RULE_RENAME)
		return parse_rename(text, clause);
	return pf_pattern_create(text, strlen(text), &clause->pattern);
}

struct pf_error *pf_filter_add(struct pf_filter *filter, enum pf_rule rule, const char *argument)
{
	if ((unsigned int)rule >= PF_RULE_COUNT)
		return pf_error_usage("filter rule %d needs a newer libperfflame", (int)rule);
	struct pf_clause clause = { 0 };
	struct pf_error *err = parse_clause(rule, argument, &clause);
	if (!err && !pf_array_push(&filter->rules[rule], clause))
		err = pf_error_nomem();
	if (err)
		clause_deinit(&clause);
	return pf_error_prefix(err, "%s", option_names[rule]);
}

bool pf_filter_has(const struct pf_filter *filter, enum pf_rule rule)
{
	return filter && filter->rules[rule].len;
}

static bool in_any_range(const struct pf_filter *filter, enum pf_rule rule, uint64_t value)
{
	if (!pf_filter_has(filter, rule))
		return true;
	for (size_t i = 0; i < filter->rules[rule].len; i++)
		if (value >= filter->rules[rule].items[i].from &&
		    value < filter->rules[rule].items[i].to)
			return true;
	return false;
}

bool pf_filter_takes_pid(const struct pf_filter *filter, int64_t pid)
{
	return in_any_range(filter, PF_RULE_ONLY_PID, pid);
}

bool pf_filter_takes_time(const struct pf_filter *filter, uint64_t elapsed)
{
	return in_any_range(filter, PF_RULE_TIME, elapsed);
}

uint64_t pf_filter_next_edge(const struct pf_filter *filter, uint64_t elapsed)
{
	uint64_t next = UINT64_MAX;
	for (size_t i = 0; filter && i < filter->rules[PF_RULE_TIME].len; i++) {
		const struct pf_clause *range = &filter->rules[PF_RULE_TIME].items[i];
		if (range->to > elapsed)
			next = pf_min(next, range->from > elapsed ? range->from : range->to);
	}
	return next;
}

bool pf_filter_reshapes(const struct pf_filter *filter)
{
	for (enum pf_rule rule = PF_RULE_INCLUDE; rule <= PF_RULE_FOLD_RECURSION; rule++)
		if (pf_filter_has(filter, rule))
			return true;
	return false;
}

struct pf_error *pf_filter_matches(const struct pf_filter *filter, enum pf_rule rule,
				   struct pf_span name, uint64_t *work, bool *ret)
{
	*ret = false;
	for (size_t i = 0; i < filter->rules[rule].len && !*ret; i++)
		PF_TRY(pf_pattern_match(filter->rules[rule].items[i].pattern, name, work, ret));
	return NULL;
}
