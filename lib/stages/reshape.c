/*
 * Applying a filter to stacks. Patterns run once for each distinct frame, and reshaping once for
 * each distinct stack. Reshaping never loses weight, except that --focus drops stacks that lack
 * its frame.
 */
#include "profile/rules.h"
#include "stages/sink.h"

/* Each rule may multiply the length of a name. All together may double it, and add this. */
#define RENAME_GROWTH 65536
#define RULE_BIT(rule) (1U << (rule))
#define KNOWN RULE_BIT(PF_RULE_COUNT)
/* Stands for a stack that a rule dropped. */
#define DROPPED UINT32_MAX

struct verdict {
	uint32_t renamed; /* The frame after --rename. */
	uint32_t rules;	  /* KNOWN, and a bit for each rule that matches. */
};

struct reshaper {
	struct pf_stage stage;
	PF_ARRAY(struct verdict) frames; /* By frame id. */
	struct pf_ids stacks;		 /* By stack id: the result, or 0 if not yet known. */
	struct pf_ids scratch;
};

static void reshape_deinit(struct pf_stage *stage)
{
	struct reshaper *reshaper = (struct reshaper *)stage;
	free(reshaper->frames.items);
	pf_ids_deinit(&reshaper->stacks);
	pf_ids_deinit(&reshaper->scratch);
}

/* Sets the rule's bit in *@rules if any of its patterns matches the string @name. */
static struct pf_error *try_rule(struct reshaper *reshaper, enum pf_rule rule, uint32_t name,
				 uint32_t *rules)
{
	const struct pf_sink *sink = reshaper->stage.sink;
	bool matched = false;
	PF_TRY(pf_filter_matches(sink->opts->filter, rule,
				 pf_span_interned(&sink->profile->strings, name), &matched));
	*rules |= matched ? RULE_BIT(rule) : 0;
	return NULL;
}

static struct pf_error *rename_frame(struct reshaper *reshaper, struct pf_frame *frame)
{
	const struct pf_filter *filter = reshaper->stage.sink->opts->filter;
	struct pf_intern *strings = &reshaper->stage.sink->profile->strings;
	PF_AUTO_BUF struct pf_buf name = { 0 };
	size_t limit = 2 * pf_span_interned(strings, frame->name).len + RENAME_GROWTH;
	for (size_t i = 0; i < filter->rules[PF_RULE_RENAME].len; i++) {
		const struct pf_clause *clause = &filter->rules[PF_RULE_RENAME].items[i];
		PF_TRY(pf_pattern_replace(clause->pattern, pf_span_interned(strings, frame->name),
					  clause->replacement, limit, &name));
		frame->name = pf_intern_add(strings, name.data, name.len);
	}
	return NULL;
}

static struct pf_error *judge_frame(struct reshaper *reshaper, uint32_t id, struct verdict *verdict)
{
	struct pf_profile *profile = reshaper->stage.sink->profile;
	struct pf_frame frame = *pf_profile_frame(profile, id);
	uint32_t rules = KNOWN, name = frame.name;
	PF_TRY(try_rule(reshaper, PF_RULE_INCLUDE, name, &rules));
	PF_TRY(try_rule(reshaper, PF_RULE_EXCLUDE, name, &rules));
	PF_TRY(rename_frame(reshaper, &frame));
	PF_TRY(try_rule(reshaper, PF_RULE_FOCUS, frame.name, &rules));
	PF_TRY(try_rule(reshaper, PF_RULE_HIDE, frame.name, &rules));
	if (name && !frame.name)
		rules |= RULE_BIT(PF_RULE_HIDE);
	*verdict =
		(struct verdict){ pf_intern_add(&profile->frames, &frame, sizeof(frame)), rules };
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

static struct pf_error *reshape(struct reshaper *reshaper, struct pf_stack stack, uint32_t *ret)
{
	const struct pf_filter *filter = reshaper->stage.sink->opts->filter;
	struct pf_profile *profile = reshaper->stage.sink->profile;
	bool focused = !pf_filter_has(filter, PF_RULE_FOCUS);
	bool fold = pf_filter_has(filter, PF_RULE_FOLD_RECURSION);
	uint32_t seen = 0;
	size_t depth = 0;
	if (!pf_array_reserve(&reshaper->scratch, stack.depth + 1) ||
	    !pf_array_extend(&reshaper->frames, pf_intern_count(&profile->frames)))
		return pf_error_nomem();
	uint32_t *kept = reshaper->scratch.items;
	for (size_t i = 0; i < stack.depth; i++) {
		uint32_t frame = pf_stack_frame(stack, i);
		struct verdict *verdict = &reshaper->frames.items[frame];
		if (!verdict->rules)
			PF_TRY(judge_frame(reshaper, frame, verdict));
		seen |= verdict->rules;
		focused |= verdict->rules & RULE_BIT(PF_RULE_FOCUS);
		if (focused && !(verdict->rules & RULE_BIT(PF_RULE_HIDE)) &&
		    !(fold && depth && same_function(profile, kept[depth - 1], verdict->renamed)))
			kept[depth++] = verdict->renamed;
	}
	*ret = DROPPED;
	if (!focused || (seen & RULE_BIT(PF_RULE_EXCLUDE)) ||
	    (pf_filter_has(filter, PF_RULE_INCLUDE) && !(seen & RULE_BIT(PF_RULE_INCLUDE))))
		return NULL;
	if (!depth)
		kept[depth++] = pf_profile_intern_label(profile, "[hidden]", PF_KIND_LABEL);
	*ret = pf_stack_intern(&profile->stacks, kept, depth);
	return pf_profile_check(profile);
}

static struct pf_error *reshape_add(struct pf_stage *stage, struct pf_sample *sample)
{
	struct reshaper *reshaper = (struct reshaper *)stage;
	if (!pf_array_extend(&reshaper->stacks, (size_t)sample->stack + 1))
		return pf_error_nomem();
	uint32_t *result = &reshaper->stacks.items[sample->stack];
	if (!*result)
		PF_TRY(reshape(reshaper, pf_profile_stack(stage->sink->profile, sample->stack),
			       result));
	sample->stack = *result;
	return *result == DROPPED ? NULL : pf_stage_add(stage->next, sample);
}

const struct pf_stage_type pf_reshape_stage = { sizeof(struct reshaper), reshape_add,
						.deinit = reshape_deinit };
