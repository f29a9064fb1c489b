/* What a visitor can ask of a sample, and visiting those of a profile. */
#include "base/text.h"
#include "profile/profile.h"

/* The event of a sum of samples. */
#define ALL_EVENTS UINT32_MAX

const char *pf_sample_event(const struct pf_sample *sample)
{
	const struct pf_profile *profile = sample->profile;
	return sample->event == ALL_EVENTS ? pf_profile_string(profile, profile->event) :
					     profile->events.items[sample->event].name;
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

uint64_t pf_sample_count(const struct pf_sample *sample)
{
	return sample->tally.count;
}

const char *pf_sample_frame_file(const struct pf_sample *sample, size_t index)
{
	return pf_profile_string(sample->profile, frame_at(sample, index)->file);
}

uint32_t pf_sample_frame_line(const struct pf_sample *sample, size_t index)
{
	return frame_at(sample, index)->line;
}

const char *pf_sample_frame_signature(const struct pf_sample *sample, size_t index)
{
	const struct pf_frame *frame = frame_at(sample, index);
	return pf_profile_string(sample->profile, frame->signature ?: frame->name);
}

const char *pf_sample_frame_build_id(const struct pf_sample *sample, size_t index)
{
	return pf_profile_string(sample->profile, frame_at(sample, index)->build_id);
}

int64_t pf_sample_frame_offset(const struct pf_sample *sample, size_t index)
{
	const struct pf_frame *frame = frame_at(sample, index);
	while (index && pf_frame_has_host(frame) && !(frame->flags & PF_FRAME_OFFSET))
		frame = frame_at(sample, --index);
	return frame->flags & PF_FRAME_OFFSET ? (int64_t)frame->offset : -1;
}

void pf_profile_visit(const struct pf_profile *profile, pf_visit_fn *visit, void *context)
{
	size_t count = profile->samples.len ?: profile->now.len;
	for (size_t i = 0; i < count; i++) {
		struct pf_sample sample = PF_SAMPLE_INIT;
		if (profile->samples.len) {
			sample = pf_samples_get(&profile->samples, i);
		} else {
			sample.event = ALL_EVENTS;
			sample.stack = i;
			sample.tally = profile->now.items[i];
			sample.decimals = profile->decimals;
		}
		sample.profile = profile;
		if (sample.tally.count && !visit(context, &sample))
			return;
	}
}
