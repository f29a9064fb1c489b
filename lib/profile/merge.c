/* Adding one profile to another, as a sum or as the "before" of a difference. */
#include "profile/profile.h"

#include "base/span.h"

#define OTHER_EVENTS " and other events"

/* Carries ids from one profile's tables to another's. */
struct transfer {
	struct pf_profile *to;
	const struct pf_profile *from;
	uint32_t *frames, *stacks; /* New ids by old id; 0 until needed. */
	struct pf_ids scratch;
};

static void transfer_deinit(struct transfer *transfer)
{
	free(transfer->frames);
	free(transfer->stacks);
	pf_ids_deinit(&transfer->scratch);
}

static uint32_t move_string(const struct transfer *transfer, uint32_t id)
{
	return pf_profile_copy_string(transfer->to, transfer->from, id);
}

/* Interns the frames of @stack from @first to before @end. */
static uint32_t move_frames(struct transfer *transfer, struct pf_stack stack, size_t first,
			    size_t end)
{
	if (!pf_array_reserve(&transfer->scratch, end - first)) {
		transfer->to->stacks.failed = true;
		return 0;
	}
	for (size_t i = first; i < end; i++) {
		uint32_t id = pf_stack_frame(stack, i);
		if (!transfer->frames[id])
			transfer->frames[id] =
				pf_profile_copy_frame(transfer->to, transfer->from, id);
		transfer->scratch.items[i - first] = transfer->frames[id];
	}
	return pf_stack_intern(&transfer->to->stacks, transfer->scratch.items, end - first);
}

static uint32_t move_stack(struct transfer *transfer, uint32_t id)
{
	if (!transfer->stacks[id]) {
		struct pf_stack stack = pf_profile_stack(transfer->from, id);
		uint32_t labels = move_frames(transfer, stack, 0, stack.label_count);
		uint32_t body = move_frames(transfer, stack, stack.label_count, stack.depth);
		transfer->stacks[id] = pf_stack_label(&transfer->to->stacks, labels, body, false);
	}
	return transfer->stacks[id];
}

static struct pf_error *transfer_init(struct transfer *transfer, struct pf_profile *to,
				      const struct pf_profile *from)
{
	transfer->to = to;
	transfer->from = from;
	transfer->frames = calloc(pf_intern_count(&from->frames), sizeof(uint32_t));
	transfer->stacks = calloc(pf_intern_count(&from->stacks), sizeof(uint32_t));
	if (to == from)
		return pf_error_usage("a profile cannot be combined with itself");
	pf_intern_index_all(&to->stacks);
	return transfer->frames && transfer->stacks ? NULL : pf_error_nomem();
}

static struct pf_error *move_column(struct transfer *transfer, struct pf_column *to,
				    const struct pf_column *from)
{
	for (uint32_t id = 0; id < from->len; id++)
		if (from->items[id].count)
			PF_TRY(pf_profile_add(transfer->to, to, move_stack(transfer, id),
					      from->items[id], transfer->from->decimals));
	return pf_profile_check(transfer->to);
}

static const char *describe_unit(const struct pf_profile *profile)
{
	if (profile->is_diff)
		return "a two-column diff";
	return profile->unit ? pf_profile_unit(profile) : "folded text, which has no unit";
}

static bool is_blank(const struct pf_profile *profile)
{
	return !profile->now.total.count && !profile->before.total.count;
}

/* An event's name without OTHER_EVENTS. */
static struct pf_span first_event(const char *name)
{
	struct pf_span first = pf_span_of(name);
	pf_span_drop(&first, OTHER_EVENTS);
	return first;
}

/* Names a sum of unlike events after the first in byte order, so that order does not matter. */
static void merge_events(struct transfer *transfer)
{
	struct pf_profile *to = transfer->to;
	const char *ours = pf_profile_string(to, to->event);
	const char *theirs = pf_profile_string(transfer->from, transfer->from->event);
	if (strcmp(ours, theirs) == 0)
		return;
	struct pf_span first = first_event(ours);
	if (pf_span_compare(first_event(theirs), first) < 0)
		first = first_event(theirs);
	PF_AUTO_FREE char *name = pf_string_format("%.*s" OTHER_EVENTS, (int)first.len, first.text);
	to->strings.failed |= !name;
	to->event = pf_intern_add_string(&to->strings, name);
}

struct pf_error *pf_profile_merge(struct pf_profile *profile, const struct pf_profile *other)
{
	PF_CLEANUP(transfer_deinit) struct transfer transfer = { 0 };
	PF_TRY(transfer_init(&transfer, profile, other));
	if (is_blank(profile)) {
		profile->unit = move_string(&transfer, other->unit);
		profile->event = move_string(&transfer, other->event);
		profile->is_diff = other->is_diff;
		profile->is_compat = other->is_compat;
	} else if (strcmp(describe_unit(profile), describe_unit(other)) != 0) {
		return pf_error_create("unlike units cannot be merged: %s, and %s",
				       describe_unit(profile), describe_unit(other));
	}
	merge_events(&transfer);
	pf_quality_merge(&profile->quality, &other->quality);
	profile->is_absolute |= other->is_absolute;
	profile->activity = (struct pf_activity){ 0 };
	/* The times of two inputs have no common origin. */
	pf_samples_deinit(&profile->samples);
	PF_TRY(move_column(&transfer, &profile->now, &other->now));
	PF_TRY(move_column(&transfer, &profile->before, &other->before));
	for (size_t i = 0; i < other->runs.len; i++) {
		const struct pf_run *run = &other->runs.items[i];
		PF_TRY(pf_profile_add_run(profile, transfer.stacks[run->stack], run->tally,
					  other->decimals));
	}
	return NULL;
}

/*
 * A recording beside folded text has no unit either. It keeps its event if its weights are periods,
 * which tells the outputs not to call them samples.
 */
static void drop_unit(struct transfer *transfer)
{
	struct pf_profile *to = transfer->to;
	const struct pf_profile *recording = to->unit ? to : transfer->from;
	if (strcmp(pf_profile_unit(recording), PF_UNIT_SAMPLES) == 0)
		to->event = 0;
	else if (recording != to)
		to->event = move_string(transfer, recording->event);
	to->unit = 0;
}

struct pf_error *pf_profile_compare(struct pf_profile *profile, const struct pf_profile *before)
{
	PF_CLEANUP(transfer_deinit) struct transfer transfer = { 0 };
	PF_TRY(transfer_init(&transfer, profile, before));
	if (profile->is_diff || before->is_diff)
		return pf_error_create("a two-column diff cannot be compared again");
	/* Any input may have been stored as folded text, so that goes with any unit. */
	if (profile->unit && before->unit &&
	    strcmp(describe_unit(profile), describe_unit(before)) != 0)
		return pf_error_create("unlike units cannot be compared: %s, and %s",
				       describe_unit(before), describe_unit(profile));
	if (!profile->unit != !before->unit)
		drop_unit(&transfer);
	pf_quality_merge(&profile->quality, &before->quality);
	profile->is_diff = true;
	profile->is_absolute |= before->is_absolute;
	profile->runs.len = 0;
	pf_samples_deinit(&profile->samples);
	return move_column(&transfer, &profile->before, &before->now);
}
