/* The frames that stand in front of a stack: host, container, CPU, thread and [truncated]. */
#include "base/map.h"
#include "profile/labels.h"
#include "stages/labelled.h"
#include "stages/sink.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

struct thread_labels {
	uint32_t frame, container;
	uint32_t stacks[2]; /* Its labels without a CPU, by whether the root is lost. */
};

struct label_stage {
	struct pf_stage stage;
	struct pf_intern ids; /* Of a name, a pid, a tid and a container, if those are shown. */
	PF_ARRAY(struct thread_labels) threads; /* By that id, or else by the name's. */
	struct pf_map cpu_frames;
	struct pf_labelled labelled;
};

static void label_deinit(struct pf_stage *stage)
{
	struct label_stage *labeller = (struct label_stage *)stage;
	pf_intern_deinit(&labeller->ids);
	free(labeller->threads.items);
	pf_map_deinit(&labeller->cpu_frames);
	pf_labelled_deinit(&labeller->labelled);
}

/* Leaves out the numbers that tell a pool's threads apart: "pool-1-thread-3" is "pool-thread". */
static void drop_numbers(struct pf_buf *name)
{
	size_t kept = 0;
	for (size_t at = 0; at < name->len;) {
		size_t digits = strspn(name->data + at, "0123456789");
		bool separated = at && !isalnum((unsigned char)name->data[at - 1]);
		if (!digits || !kept || !(separated || at + digits == name->len)) {
			name->data[kept++] = name->data[at++];
			continue;
		}
		if (separated && kept > 1 && ispunct((unsigned char)name->data[kept - 1]))
			kept--;
		at += digits;
	}
	pf_buf_truncate(name, kept);
}

static void add_id(struct pf_buf *name, char separator, int64_t id)
{
	/* The kernel gives a task that is being reaped the id -1, in 32 bits. */
	if (id == PF_ABSENT || id == UINT32_MAX)
		pf_buf_printf(name, "%c?", separator);
	else
		pf_buf_printf(name, "%c%" PRId64, separator, id);
}

static uint32_t spell_thread(struct pf_sink *sink, const struct pf_sample *sample)
{
	PF_AUTO_BUF struct pf_buf name = { 0 };
	pf_buf_add_string(&name, pf_profile_string(sink->profile, sample->comm));
	for (size_t i = 0; i < name.len; i++)
		if (name.data[i] && strchr(" \t\n\r", name.data[i]))
			name.data[i] = '_';
	bool merged = pf_filter_has(sink->opts->filter, PF_RULE_MERGE_THREADS);
	if (merged)
		drop_numbers(&name);
	if (pf_sink_flag(sink, PF_READ_PID | PF_READ_TID))
		add_id(&name, '-', sample->pid);
	if (pf_sink_flag(sink, PF_READ_TID) && !merged)
		add_id(&name, '/', sample->tid);
	sink->profile->strings.failed |= name.failed;
	return pf_profile_intern_label(sink->profile, pf_buf_text(&name), PF_KIND_LABEL);
}

static uint32_t spell_container(struct pf_profile *profile, uint32_t container)
{
	PF_AUTO_BUF struct pf_buf name = { 0 };
	pf_buf_printf(&name, "[container %s]", pf_profile_string(profile, container));
	profile->strings.failed |= name.failed;
	return pf_profile_intern_label(profile, pf_buf_text(&name), PF_KIND_LABEL);
}

/* NULL without memory. */
static struct thread_labels *find_thread(struct label_stage *labeller,
					 const struct pf_sample *sample)
{
	struct pf_sink *sink = labeller->stage.sink;
	uint32_t comm = pf_sink_flag(sink, PF_READ_NO_COMM) ? 0 : sample->comm, container = 0;
	size_t index = comm;
	if (pf_sink_flag(sink, PF_READ_PID | PF_READ_TID | PF_READ_CONTAINER)) {
		bool shows_ids = pf_sink_flag(sink, PF_READ_PID | PF_READ_TID);
		if (pf_sink_flag(sink, PF_READ_CONTAINER))
			container = pf_map_get(&sink->profile->containers, sample->pid);
		int64_t key[] = { comm, shows_ids ? sample->pid : 0, shows_ids ? sample->tid : 0,
				  container };
		index = pf_intern_add(&labeller->ids, key, sizeof(key));
	}
	if (labeller->ids.failed || !pf_array_extend(&labeller->threads, index + 1))
		return NULL;
	struct thread_labels *thread = &labeller->threads.items[index];
	if (pf_unlikely(comm && !thread->frame))
		thread->frame = spell_thread(sink, sample);
	if (pf_unlikely(container && !thread->container))
		thread->container = spell_container(sink->profile, container);
	return thread;
}

static uint32_t cpu_frame(struct label_stage *labeller, int64_t cpu)
{
	struct pf_profile *profile = labeller->stage.sink->profile;
	uint32_t frame = pf_map_get(&labeller->cpu_frames, cpu);
	if (!frame) {
		char name[32];
		snprintf(name, sizeof(name), PF_CPU_PREFIX "%" PRId64, cpu);
		frame = pf_profile_intern_label(profile, name, PF_KIND_LABEL);
		if (frame && !pf_map_set(&labeller->cpu_frames, cpu, frame))
			profile->frames.failed = true;
	}
	return frame;
}

/* The stack of the labels of @sample, which may be the empty one. */
static uint32_t find_labels(struct label_stage *labeller, struct thread_labels *thread,
			    const struct pf_sample *sample)
{
	struct pf_sink *sink = labeller->stage.sink;
	bool shows_cpu = sample->cpu != PF_ABSENT && pf_sink_flag(sink, PF_READ_CPU);
	uint32_t *known = &thread->stacks[sample->truncated != 0], frames[5], count = 0;
	if (pf_likely(*known && !shows_cpu))
		return *known;
	if (pf_sink_flag(sink, PF_READ_HOST))
		frames[count++] = pf_profile_intern_label(
			sink->profile,
			sink->profile->host ?
				pf_profile_string(sink->profile, sink->profile->host) :
				"[unknown host]",
			PF_KIND_LABEL);
	if (thread->container)
		frames[count++] = thread->container;
	if (shows_cpu)
		frames[count++] = cpu_frame(labeller, sample->cpu);
	if (thread->frame)
		frames[count++] = thread->frame;
	if (sample->truncated)
		frames[count++] =
			pf_profile_intern_label(sink->profile, "[truncated]", PF_KIND_TRUNCATED);
	uint32_t labels = pf_stack_intern(&sink->profile->stacks, frames, count);
	if (!shows_cpu)
		*known = labels;
	return labels;
}

static uint32_t label_stack(struct label_stage *labeller, uint32_t labels, uint32_t body)
{
	struct pf_profile *profile = labeller->stage.sink->profile;
	if (labels || body)
		return pf_labelled_add(&labeller->labelled, &profile->stacks, labels, body);
	uint32_t unknown = pf_profile_intern_unnamed(profile, NULL, PF_KIND_UNKNOWN, NULL);
	return pf_stack_intern(&profile->stacks, &unknown, 1);
}

static struct pf_error *label_add(struct pf_stage *stage, struct pf_sample *sample)
{
	struct label_stage *labeller = (struct label_stage *)stage;
	struct pf_profile *profile = stage->sink->profile;
	struct thread_labels *thread = find_thread(labeller, sample);
	if (!thread)
		return pf_error_nomem();
	uint32_t labels = find_labels(labeller, thread, sample);
	uint32_t stack = pf_labelled_find(&labeller->labelled, labels, sample->stack);
	if (pf_unlikely(!stack)) {
		stack = label_stack(labeller, labels, sample->stack);
		PF_TRY(pf_profile_check(profile));
	}
	sample->stack = stack;
	return pf_stage_add(stage->next, sample);
}

/* Right for the usual labels. For others the fetch is wasted. */
static uint32_t guess_labels(const struct label_stage *labeller, const struct pf_sample *sample)
{
	return sample->comm < labeller->threads.len ?
		       labeller->threads.items[sample->comm].stacks[sample->truncated != 0] :
		       0;
}

static void label_expect(const struct pf_stage *stage, const struct pf_sample *near,
			 const struct pf_sample *far)
{
	const struct label_stage *labeller = (const struct label_stage *)stage;
	const struct pf_profile *profile = stage->sink->profile;
	uint32_t stack =
		pf_labelled_find(&labeller->labelled, guess_labels(labeller, near), near->stack);
	pf_labelled_prefetch(&labeller->labelled, guess_labels(labeller, far), far->stack);
	if (!stack)
		pf_prefetch_line(pf_intern_bytes(&profile->stacks, near->stack));
	else if (stack < profile->now.len)
		pf_prefetch_line(&profile->now.items[stack]);
}

const struct pf_stage_type pf_label_stage = { sizeof(struct label_stage), label_add,
					      .deinit = label_deinit, .expect = label_expect };
