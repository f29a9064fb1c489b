/*
 * Applying a filter to stacks. Patterns run once for each distinct frame, and reshaping once for
 * each distinct stack. Reshaping never loses weight, except that --focus drops stacks that lack
 * its frame.
 */
#include "profile/rules.h"

#define RULE_BIT(rule) (1U << (rule))
#define KNOWN RULE_BIT(PF_RULE_COUNT)

struct verdict {
	uint32_t renamed; /* The frame after --rename. */
	uint32_t rules;	  /* KNOWN, and a bit for each rule that matches. */
};

struct pf_sieve {
	const struct pf_filter *filter;
	struct pf_profile *profile;
	PF_ARRAY(struct verdict) frames; /* By frame id. */
	struct pf_ids comms;		 /* By string id: rule bits. */
	struct pf_ids stacks;		 /* By stack id: the result, or 0 if not yet known. */
	struct pf_ids scratch;
	uint64_t work; /* Of the patterns. */
};

struct pf_error *pf_sieve_create(const struct pf_filter *filter, struct pf_profile *profile,
				 struct pf_sieve **ret)
{
	struct pf_sieve *sieve = calloc(1, sizeof(*sieve));
	if (!sieve)
		return pf_error_nomem();
	sieve->filter = filter;
	sieve->profile = profile;
	*ret = sieve;
	return NULL;
}

void pf_sieve_destroy(struct pf_sieve *sieve)
{
	if (!sieve)
		return;
	free(sieve->frames.items);
	pf_ids_deinit(&sieve->comms);
	pf_ids_deinit(&sieve->stacks);
	pf_ids_deinit(&sieve->scratch);
	free(sieve);
}

/* Sets the rule's bit in *@rules if any of its patterns matches the string @name. */
static struct pf_error *try_rule(struct pf_sieve *sieve, enum pf_rule rule, uint32_t name,
				 uint32_t *rules)
{
	const struct pf_intern *strings = &sieve->profile->strings;
	bool matched = false;
	for (size_t i = 0; i < sieve->filter->rules[rule].len && !matched; i++)
		PF_TRY(pf_pattern_match(sieve->filter->rules[rule].items[i].pattern,
					pf_span_interned(strings, name), &sieve->work, &matched));
	*rules |= matched ? RULE_BIT(rule) : 0;
	return NULL;
}

struct pf_error *pf_sieve_takes_comm(struct pf_sieve *sieve, uint32_t comm, bool *ret)
{
	*ret = true;
	if (!pf_filter_has(sieve->filter, PF_RULE_COMM))
		return NULL;
	if (!pf_array_extend(&sieve->comms, (size_t)comm + 1))
		return pf_error_nomem();
	uint32_t *rules = &sieve->comms.items[comm];
	if (!*rules) {
		/* Users copy the name from the output as often as from the program. */
		PF_AUTO_FREE char *shown = strdup(pf_profile_string(sieve->profile, comm));
		if (!shown)
			return pf_error_nomem();
		for (char *space = shown; (space = strchr(space, ' '));)
			*space = '_';
		*rules = KNOWN;
		PF_TRY(try_rule(sieve, PF_RULE_COMM, comm, rules));
		PF_TRY(try_rule(sieve, PF_RULE_COMM,
				pf_intern_add_string(&sieve->profile->strings, shown), rules));
	}
	*ret = *rules & RULE_BIT(PF_RULE_COMM);
	return NULL;
}

static struct pf_error *rename_frame(struct pf_sieve *sieve, struct pf_frame *frame)
{
	struct pf_intern *strings = &sieve->profile->strings;
	PF_AUTO_BUF struct pf_buf name = { 0 };
	for (size_t i = 0; i < sieve->filter->rules[PF_RULE_RENAME].len; i++) {
		const struct pf_clause *clause = &sieve->filter->rules[PF_RULE_RENAME].items[i];
		PF_TRY(pf_pattern_replace(clause->pattern, pf_span_interned(strings, frame->name),
					  clause->replacement, &sieve->work, &name));
		frame->name = pf_intern_add(strings, name.data, name.len);
	}
	return NULL;
}

static struct pf_error *judge_frame(struct pf_sieve *sieve, uint32_t id, struct verdict *verdict)
{
	struct pf_frame frame = *pf_profile_frame(sieve->profile, id);
	uint32_t rules = KNOWN, name = frame.name;
	PF_TRY(try_rule(sieve, PF_RULE_INCLUDE, name, &rules));
	PF_TRY(try_rule(sieve, PF_RULE_EXCLUDE, name, &rules));
	PF_TRY(rename_frame(sieve, &frame));
	PF_TRY(try_rule(sieve, PF_RULE_FOCUS, frame.name, &rules));
	PF_TRY(try_rule(sieve, PF_RULE_HIDE, frame.name, &rules));
	if (name && !frame.name)
		rules |= RULE_BIT(PF_RULE_HIDE);
	*verdict = (struct verdict){ pf_intern_add(&sieve->profile->frames, &frame, sizeof(frame)),
				     rules };
	return NULL;
}

/* A function that the JIT compiled twice, or inlined into itself, is still one function. */
static bool same_function(const struct pf_profile *profile, uint32_t a, uint32_t b)
{
	const struct pf_frame *outer = pf_profile_frame(profile, a),
			      *inner = pf_profile_frame(profile, b);
	return outer->name == inner->name &&
	       pf_kind_is_code(outer->kind) == pf_kind_is_code(inner->kind);
}

static struct pf_error *reshape(struct pf_sieve *sieve, struct pf_stack stack, uint32_t *ret)
{
	const struct pf_filter *filter = sieve->filter;
	bool focused = !pf_filter_has(filter, PF_RULE_FOCUS);
	bool fold = pf_filter_has(filter, PF_RULE_FOLD_RECURSION);
	uint32_t seen = 0;
	size_t depth = 0;
	if (!pf_array_reserve(&sieve->scratch, stack.depth + 1) ||
	    !pf_array_extend(&sieve->frames, pf_intern_count(&sieve->profile->frames)))
		return pf_error_nomem();
	uint32_t *kept = sieve->scratch.items;
	for (size_t i = 0; i < stack.depth; i++) {
		struct verdict *verdict = &sieve->frames.items[stack.frames[i]];
		if (!verdict->rules)
			PF_TRY(judge_frame(sieve, stack.frames[i], verdict));
		seen |= verdict->rules;
		focused |= verdict->rules & RULE_BIT(PF_RULE_FOCUS);
		if (focused && !(verdict->rules & RULE_BIT(PF_RULE_HIDE)) &&
		    !(fold && depth &&
		      same_function(sieve->profile, kept[depth - 1], verdict->renamed)))
			kept[depth++] = verdict->renamed;
	}
	*ret = PF_STACK_DROPPED;
	if (!focused || (seen & RULE_BIT(PF_RULE_EXCLUDE)) ||
	    (pf_filter_has(filter, PF_RULE_INCLUDE) && !(seen & RULE_BIT(PF_RULE_INCLUDE))))
		return NULL;
	if (!depth)
		kept[depth++] = pf_profile_intern_label(sieve->profile, "[hidden]", PF_KIND_LABEL);
	*ret = pf_intern_add(&sieve->profile->stacks, kept, depth * sizeof(*kept));
	return pf_profile_check(sieve->profile);
}

struct pf_error *pf_sieve_apply(struct pf_sieve *sieve, uint32_t *stack)
{
	if (!pf_array_extend(&sieve->stacks, (size_t)*stack + 1))
		return pf_error_nomem();
	uint32_t *result = &sieve->stacks.items[*stack];
	if (!*result)
		PF_TRY(reshape(sieve, pf_profile_stack(sieve->profile, *stack), result));
	*stack = *result;
	return NULL;
}
