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
	free(clause->argument);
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

static struct pf_error *parse_pid(const char *text, struct pf_clause *clause)
{
	char *end;
	errno = 0;
	uint64_t pid = strtoull(text, &end, 10);
	clause->pid = (uint32_t)pid;
	if (*text < '0' || *text > '9' || *end || errno || pid > UINT32_MAX)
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
	clause->argument = strdup(text);
	if (!clause->argument)
		return pf_error_nomem();
	if (rule == PF_RULE_ONLY_PID)
		return parse_pid(text, clause);
	if (rule == PF_RULE_TIME)
		return pf_time_range_parse(text, &clause->time);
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

bool pf_filter_get_use(const struct pf_filter *filter, size_t index, struct pf_filter_use *ret)
{
	for (size_t rule = 0; filter && rule < PF_RULE_COUNT; index -= filter->rules[rule++].len) {
		if (index >= filter->rules[rule].len)
			continue;
		*ret = (struct pf_filter_use){ option_names[rule],
					       filter->rules[rule].items[index].argument };
		return true;
	}
	return false;
}

bool pf_filter_takes_pid(const struct pf_filter *filter, int64_t pid)
{
	if (!pf_filter_has(filter, PF_RULE_ONLY_PID))
		return true;
	for (size_t i = 0; i < filter->rules[PF_RULE_ONLY_PID].len; i++)
		if (pid == filter->rules[PF_RULE_ONLY_PID].items[i].pid)
			return true;
	return false;
}

struct pf_error *pf_filter_place_times(const struct pf_filter *filter, int64_t start,
				       struct pf_time_spans *ret)
{
	for (size_t i = 0; i < filter->rules[PF_RULE_TIME].len; i++) {
		struct pf_time_span span;
		PF_TRY(pf_time_range_place(&filter->rules[PF_RULE_TIME].items[i].time, start,
					   &span));
		if (!pf_array_push(ret, span))
			return pf_error_nomem();
	}
	return NULL;
}

bool pf_filter_reshapes(const struct pf_filter *filter)
{
	for (enum pf_rule rule = PF_RULE_INCLUDE; rule <= PF_RULE_FOLD_RECURSION; rule++)
		if (pf_filter_has(filter, rule))
			return true;
	return false;
}

struct pf_error *pf_filter_matches(const struct pf_filter *filter, enum pf_rule rule,
				   struct pf_span name, bool *ret)
{
	*ret = false;
	for (size_t i = 0; i < filter->rules[rule].len && !*ret; i++)
		PF_TRY(pf_pattern_match(filter->rules[rule].items[i].pattern, name, ret));
	return NULL;
}
