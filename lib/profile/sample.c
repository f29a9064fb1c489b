/* What a visitor can ask of a sample. */
#include "base/text.h"
#include "profile/profile.h"

const char *pf_sample_event(const struct pf_sample *sample)
{
	return sample->profile->events.items[sample->event].name;
}

const char *pf_sample_thread(const struct pf_sample *sample)
{
	return pf_profile_string(sample->profile, sample->comm);
}

uint64_t pf_sample_weight(const struct pf_sample *sample)
{
	return sample->tally.weight / pf_power_of_ten(sample->decimals);
}

int64_t pf_sample_time(const struct pf_sample *sample)
{
	return sample->time;
}

int64_t pf_sample_pid(const struct pf_sample *sample)
{
	return sample->pid;
}

int64_t pf_sample_tid(const struct pf_sample *sample)
{
	return sample->tid;
}

int64_t pf_sample_cpu(const struct pf_sample *sample)
{
	return sample->cpu;
}

size_t pf_sample_depth(const struct pf_sample *sample)
{
	return pf_profile_stack(sample->profile, sample->stack).depth;
}

static const struct pf_frame *frame_at(const struct pf_sample *sample, size_t index)
{
	struct pf_stack stack = pf_profile_stack(sample->profile, sample->stack);
	return pf_profile_frame(sample->profile,
				index < stack.depth ? pf_stack_frame(stack, index) : 0);
}

const char *pf_sample_frame_name(const struct pf_sample *sample, size_t index)
{
	return pf_profile_string(sample->profile, frame_at(sample, index)->name);
}

const char *pf_sample_frame_module(const struct pf_sample *sample, size_t index)
{
	return pf_profile_string(sample->profile, frame_at(sample, index)->module);
}

enum pf_kind pf_sample_frame_kind(const struct pf_sample *sample, size_t index)
{
	return frame_at(sample, index)->kind;
}

bool pf_sample_frame_is_inlined(const struct pf_sample *sample, size_t index)
{
	return frame_at(sample, index)->flags & PF_FRAME_INLINED;
}
