/* From samples to a profile: choosing, labelling and summing. */
#include "profile/sink.h"

#include "base/limits.h"
#include "base/opts.h"
#include "profile/labels.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define NO_EVENT UINT32_MAX
#define FIRST_BIN_NS 1000000

struct pf_error *pf_sink_init(struct pf_sink *sink, const struct pf_reader_opts *opts,
			      struct pf_diag *diag, enum pf_sink_mode mode)
{
	*sink = (struct pf_sink){
		.opts = opts, .diag = diag, .mode = mode, .lead = NO_EVENT, .first_time = PF_ABSENT
	};
	sink->by_samples = opts->weight && strcmp(opts->weight, "samples") == 0;
	PF_TRY(pf_profile_create(&sink->profile));
	pf_adder_init(&sink->adder, sink->profile, opts->flags & PF_READ_KEEP_ORDER,
		      pf_opts_jobs(opts->jobs) > 1);
	return opts->filter ? pf_sieve_create(opts->filter, sink->profile, &sink->sieve) : NULL;
}

void pf_sink_deinit(struct pf_sink *sink)
{
	pf_adder_deinit(&sink->adder);
	pf_sieve_destroy(sink->sieve);
	pf_profile_destroy(sink->profile);
	pf_error_destroy(sink->failure);
	free(sink->events.items);
	pf_intern_deinit(&sink->threads);
	pf_ids_deinit(&sink->thread_frames);
	pf_map_deinit(&sink->cpu_frames);
}

const char *pf_sink_weight_field(const struct pf_sink *sink)
{
	const char *weight = sink->opts->weight;
	return weight && !sink->by_samples && strcmp(weight, "period") != 0 ? weight : NULL;
}

bool pf_sink_needs_thread(const struct pf_sink *sink)
{
	return pf_sink_flag(sink, PF_READ_NO_COMM) ||
	       pf_filter_has(sink->opts->filter, PF_RULE_COMM) ||
	       pf_filter_has(sink->opts->filter, PF_RULE_MERGE_THREADS);
}

static bool is_chosen(const struct pf_sink *sink, uint32_t index)
{
	const char *wanted = sink->opts->event, *name = sink->events.items[index].name;
	if (wanted && *wanted && !wanted[strspn(wanted, "0123456789")])
		return strtoull(wanted, NULL, 10) == index;
	if (wanted)
		return strcmp(name, wanted) == 0 ||
		       (!sink->exact && pf_event_matches(name, wanted));
	if (sink->mode == PF_SINK_VISIT)
		return true;
	return sink->lead != NO_EVENT &&
	       (index == sink->lead ||
		pf_event_is_twin(&sink->events.items[index], &sink->events.items[sink->lead]));
}

static bool refuse(struct pf_sink *sink, struct pf_error *err)
{
	if (sink->failure)
		pf_error_destroy(err);
	else
		sink->failure = err;
	sink->stopped = true;
	return false;
}

/* With @afresh, what has been summed so far is dropped. */
static void choose_again(struct pf_sink *sink, bool afresh)
{
	if (afresh && sink->mode == PF_SINK_SUM) {
		struct pf_error *err = pf_adder_flush(&sink->adder);
		if (err)
			refuse(sink, err);
		pf_profile_reset(sink->profile);
	}
	for (uint32_t i = 0; i < sink->events.len; i++)
		sink->events.items[i].chosen = is_chosen(sink, i);
}

struct pf_error *pf_sink_declare(struct pf_sink *sink, const char *name, const char *unit,
				 uint32_t *index)
{
	struct pf_intern *strings = &sink->profile->strings;
	if (sink->events.len == PF_MAX_EVENTS)
		return pf_error_create("more than the limit of %zu events", PF_MAX_EVENTS);
	if (sink->by_samples && !unit)
		return pf_error_create("--weight samples: folded text has only weights");
	struct pf_event event = { pf_intern_bytes(strings, pf_intern_add_string(strings, name)) };
	if (unit)
		event.unit = sink->by_samples ?
				     PF_UNIT_SAMPLES :
				     pf_intern_bytes(strings, pf_intern_add_string(strings, unit));
	pf_event_classify(&event, strings);
	if (!pf_array_push(&sink->events, event))
		return pf_error_nomem();
	*index = sink->events.len - 1;
	sink->events.items[*index].chosen = is_chosen(sink, *index);
	if (sink->opts->event && !sink->exact && strcmp(name, sink->opts->event) == 0) {
		sink->exact = true;
		choose_again(sink, true);
	}
	return NULL;
}

/* An earlier event than the one summed so far has a sample after all: go on with that. */
static void follow(struct pf_sink *sink, uint32_t index)
{
	sink->lead = index;
	choose_again(sink, !sink->events.items[index].chosen);
}

static uint64_t elapsed(const struct pf_sink *sink, const struct pf_sample *sample)
{
	return sample->time > sink->first_time ? (uint64_t)sample->time - sink->first_time : 0;
}

static bool passes_filter(struct pf_sink *sink, const struct pf_sample *sample)
{
	const struct pf_filter *filter = sink->opts->filter;
	if (sample->pid == PF_ABSENT && pf_filter_has(filter, PF_RULE_ONLY_PID))
		return refuse(sink, pf_error_create("--only-pid: this input has no process ids"));
	if (sample->time == PF_ABSENT && pf_filter_has(filter, PF_RULE_TIME))
		return refuse(sink, pf_error_create("--time: this input has no times"));
	if (!pf_filter_takes_pid(filter, sample->pid) ||
	    !pf_filter_takes_time(filter, elapsed(sink, sample)))
		return false;
	bool taken = false;
	struct pf_error *err = pf_sieve_takes_comm(sink->sieve, sample->comm, &taken);
	return err ? refuse(sink, err) : taken;
}

static struct pf_tally tally_of(const struct pf_sink *sink, const struct pf_sample *sample)
{
	return (struct pf_tally){ sample->tally.count,
				  sink->by_samples ? sample->tally.count : sample->tally.weight };
}

bool pf_sink_admit(struct pf_sink *sink, const struct pf_sample *sample)
{
	struct pf_event *event = &sink->events.items[sample->event];
	struct pf_tally tally = tally_of(sink, sample);
	event->total.count += tally.count;
	if (pf_unlikely(__builtin_add_overflow(event->total.weight, tally.weight,
					       &event->total.weight)) &&
	    sink->mode == PF_SINK_COUNT && event->unit)
		return refuse(sink,
			      pf_error_create("the weights of %s add up to more than 2^64 - 1",
					      event->name));
	if (pf_unlikely(sink->first_time == PF_ABSENT))
		sink->first_time = sample->time;
	/* Folded text is summed even so, for only the profile can add fractions. */
	if (sink->mode == PF_SINK_COUNT)
		return !event->unit;
	if (pf_unlikely(sample->event < sink->lead && !sink->opts->event &&
			sink->mode == PF_SINK_SUM))
		follow(sink, sample->event);
	if (!event->chosen || sink->stopped)
		return false;
	sink->profile->quality.read += tally.count;
	return !sink->sieve || passes_filter(sink, sample);
}

void pf_sink_lose(struct pf_sink *sink, uint32_t event, uint64_t samples)
{
	sink->events.items[event].lost += samples;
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

static uint32_t thread_frame(struct pf_sink *sink, const struct pf_sample *sample)
{
	size_t index = sample->comm;
	if (pf_sink_flag(sink, PF_READ_PID | PF_READ_TID)) {
		int64_t key[] = { sample->comm, sample->pid, sample->tid };
		index = pf_intern_add(&sink->threads, key, sizeof(key));
	}
	if (!index || !pf_array_extend(&sink->thread_frames, index + 1)) {
		sink->profile->frames.failed = true;
		return 0;
	}
	if (pf_unlikely(!sink->thread_frames.items[index]))
		sink->thread_frames.items[index] = spell_thread(sink, sample);
	return sink->thread_frames.items[index];
}

static uint32_t cpu_frame(struct pf_sink *sink, int64_t cpu)
{
	uint32_t frame = pf_map_get(&sink->cpu_frames, cpu);
	if (!frame) {
		char name[32];
		snprintf(name, sizeof(name), PF_CPU_PREFIX "%" PRId64, cpu);
		frame = pf_profile_intern_label(sink->profile, name, PF_KIND_LABEL);
		if (frame && !pf_map_set(&sink->cpu_frames, cpu, frame))
			sink->profile->frames.failed = true;
	}
	return frame;
}

/* Appends the stack, with its labels in front, to @ret. */
static struct pf_error *label_stack(struct pf_sink *sink, const struct pf_sample *sample,
				    struct pf_ids *ret)
{
	size_t depth = sample->stack.depth, labels = 0;
	if (depth > PF_MAX_DEPTH)
		return pf_error_create("a stack is deeper than the limit of %zu frames",
				       PF_MAX_DEPTH);
	if (pf_intern_count(&sink->profile->frames) > PF_MAX_FRAMES)
		return pf_error_create("more than the limit of %zu distinct frames", PF_MAX_FRAMES);
	if (!pf_array_reserve(ret, ret->len + depth + 3))
		return pf_error_nomem();
	uint32_t *frames = ret->items + ret->len;
	if (sample->cpu != PF_ABSENT && pf_sink_flag(sink, PF_READ_CPU))
		frames[labels++] = cpu_frame(sink, sample->cpu);
	if (sample->comm && !pf_sink_flag(sink, PF_READ_NO_COMM))
		frames[labels++] = thread_frame(sink, sample);
	if (sample->truncated) {
		if (!sink->truncated_frame)
			sink->truncated_frame = pf_profile_intern_label(
				sink->profile, "[truncated]", PF_KIND_TRUNCATED);
		frames[labels++] = sink->truncated_frame;
	}
	if (depth)
		memcpy(frames + labels, sample->stack.frames, depth * sizeof(*frames));
	else if (!labels)
		frames[labels++] =
			pf_profile_intern_unnamed(sink->profile, NULL, PF_KIND_UNKNOWN, NULL);
	ret->len += labels + depth;
	return NULL;
}

static void add_activity(struct pf_activity *activity, uint64_t elapsed, uint64_t weight)
{
	if (pf_unlikely(!activity->bin_ns))
		activity->bin_ns = FIRST_BIN_NS;
	while (pf_unlikely(elapsed / PF_ACTIVITY_BINS >= activity->bin_ns)) {
		uint64_t *bins = activity->weight;
		for (size_t i = 0; i < PF_ACTIVITY_BINS; i++)
			bins[i] = i < PF_ACTIVITY_BINS / 2 ? bins[2 * i] + bins[2 * i + 1] : 0;
		activity->bin_ns *= 2;
	}
	activity->weight[elapsed / activity->bin_ns] += weight;
	activity->duration = pf_max(activity->duration, elapsed);
}

/* Counts a sample that is going to be in the profile. */
static void account(struct pf_sink *sink, const struct pf_sample *sample)
{
	struct pf_quality *quality = &sink->profile->quality;
	quality->counted += sample->tally.count;
	quality->stitched += sample->stitched ? sample->tally.count : 0;
	if (sample->truncated | sample->unnamed) {
		pf_quality_count(quality, sample->truncated, sample->tally.count);
		pf_quality_count(quality, sample->unnamed, sample->tally.count);
	}
	if (sample->time != PF_ABSENT)
		add_activity(&sink->profile->activity, elapsed(sink, sample),
			     tally_of(sink, sample).weight);
}

static struct pf_error *sum(struct pf_sink *sink, const struct pf_sample *sample, uint32_t stack)
{
	struct pf_profile *profile = sink->profile;
	struct pf_tally tally = tally_of(sink, sample);
	PF_TRY(pf_profile_add(profile, &profile->now, stack, tally, sample->decimals));
	if (profile->is_diff)
		return pf_profile_add(profile, &profile->before, stack,
				      (struct pf_tally){ tally.count, sample->before },
				      sample->decimals);
	return sink->adder.keep_order ?
		       pf_profile_add_run(profile, stack, tally, sample->decimals) :
		       NULL;
}

static void show(struct pf_sink *sink, const struct pf_sample *sample, uint32_t stack)
{
	struct pf_sample shown = *sample;
	shown.tally = tally_of(sink, sample);
	shown.stack = pf_profile_stack(sink->profile, stack);
	shown.sink = sink;
	sink->stopped = sink->stopped || !sink->visit(sink->visit_context, &shown);
}

struct pf_error *pf_sink_add(struct pf_sink *sink, const struct pf_sample *sample)
{
	struct pf_profile *profile = sink->profile;
	struct pf_ids *frames = &sink->adder.filling.frames;
	size_t start = frames->len;
	PF_TRY(label_stack(sink, sample, frames));
	/* Folded text is added at once: a fault in its weights must be told with its line. */
	if (pf_likely(sink->mode == PF_SINK_SUM && !sink->sieve &&
		      sink->events.items[sample->event].unit)) {
		account(sink, sample);
		return pf_adder_add(&sink->adder, frames->len - start, tally_of(sink, sample));
	}
	uint32_t stack =
		pf_intern_add(&profile->stacks, frames->items, frames->len * sizeof(uint32_t));
	frames->len = 0;
	PF_TRY(pf_profile_check(profile));
	if (sink->sieve)
		PF_TRY(pf_sieve_apply(sink->sieve, &stack));
	if (stack == PF_STACK_DROPPED)
		return NULL;
	account(sink, sample);
	if (sink->mode != PF_SINK_VISIT)
		return sum(sink, sample, stack);
	show(sink, sample, stack);
	return NULL;
}
