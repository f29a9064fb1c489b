/*
 * Pairs the moments when each thread left the CPU and came back with the stack that it left with.
 * That stack is sampled just before the wait begins, but a deferred one arrives after it has ended.
 */
#include "resolve/offcpu.h"

#include "perfdata/deferred.h"
#include "resolve/resolver.h"
#include "resolve/stitch.h"

/* A thread's waits stop hoping for a deferred stack when there are this many. */
#define MAX_QUEUED 1024
/* The bits of sched_switch's prev_state that are set unless the thread could have run on. */
#define STATE_ASLEEP 0xff

struct kept_stack {
	uint32_t id; /* In the table of stacks. */
	uint32_t truncated, unnamed, cut;
	bool is_known;
};

struct wait {
	struct pf_sample sample; /* Its time is the start, and its weight the length. */
	struct kept_stack stack;
	bool is_open, preempted;
};

struct waiter {
	uint32_t key;
	struct kept_stack next; /* For the wait that is about to begin. */
	PF_ARRAY(struct wait)
	waits; /* Closed ones without a stack, and then perhaps an open one. */
};

struct pf_offcpu {
	struct pf_wait_plan plan; /* Made at the first record that needs it. */
	/* By tid; for the tracepoint alone, by the id in its fields, which ignores namespaces. */
	struct pf_map waiters;
	struct pf_intern stacks;
	uint32_t leaves[2]; /* By whether the thread was preempted. */
	uint64_t last_time;
	uint64_t sampled, paired, unpaired;
};

struct pf_error *pf_offcpu_init(struct pf_resolver *resolver)
{
	if (!pf_sink_flag(resolver->sink, PF_READ_OFF_CPU | PF_READ_WALL) ||
	    !pf_sink_needs_stacks(resolver->sink))
		return NULL;
	struct pf_offcpu *offcpu = resolver->offcpu = calloc(1, sizeof(*offcpu));
	if (!offcpu)
		return pf_error_nomem();
	offcpu->leaves[false] =
		pf_profile_intern_label(resolver->profile, "[blocked]", PF_KIND_OFF_CPU);
	offcpu->leaves[true] =
		pf_profile_intern_label(resolver->profile, "[preempted]", PF_KIND_OFF_CPU);
	return NULL;
}

static void waiter_destroy(struct waiter *waiter)
{
	free(waiter->waits.items);
	free(waiter);
}

void pf_offcpu_destroy(struct pf_offcpu *offcpu)
{
	struct waiter *waiter;
	if (!offcpu)
		return;
	for (size_t at = 0; (waiter = pf_map_next_pointer(&offcpu->waiters, &at));)
		waiter_destroy(waiter);
	pf_map_deinit(&offcpu->waiters);
	pf_intern_deinit(&offcpu->stacks);
	free(offcpu);
}

/* NULL without memory. */
static struct waiter *get_waiter(struct pf_offcpu *offcpu, uint32_t key)
{
	struct waiter *waiter = pf_map_get_pointer(&offcpu->waiters, key);
	if (waiter)
		return waiter;
	waiter = calloc(1, sizeof(*waiter));
	if (!waiter || !pf_map_set_pointer(&offcpu->waiters, key, waiter)) {
		free(waiter);
		return NULL;
	}
	waiter->key = key;
	return waiter;
}

static struct wait *open_wait(const struct waiter *waiter)
{
	struct wait *last =
		waiter && waiter->waits.len ? &waiter->waits.items[waiter->waits.len - 1] : NULL;
	return last && last->is_open ? last : NULL;
}

static struct pf_error *keep_stack(struct pf_resolver *resolver, struct pf_thread *thread,
				   const struct pf_record *record, struct kept_stack *ret)
{
	struct pf_intern *stacks = &resolver->offcpu->stacks;
	struct pf_sample sample;
	*ret = (struct kept_stack){ .is_known = true };
	if (!pf_filter_takes_pid(resolver->opts->filter, record->pid))
		return NULL;
	PF_TRY(pf_resolver_trace(resolver, thread, record));
	pf_resolver_attach_trace(resolver, &sample);
	*ret = (struct kept_stack){ pf_intern_add(stacks, resolver->trace.frames.items,
						  resolver->trace.frames.len * sizeof(uint32_t)),
				    sample.truncated, sample.unnamed, resolver->trace.cut, true };
	return stacks->failed ? pf_error_nomem() : NULL;
}

/* Gives @sample the stack of @wait, in the trace's memory. */
static struct pf_error *attach_stack(struct pf_resolver *resolver, const struct wait *wait,
				     struct pf_sample *sample)
{
	const struct pf_offcpu *offcpu = resolver->offcpu;
	struct pf_ids *frames = &resolver->trace.frames;
	size_t size = pf_intern_len(&offcpu->stacks, wait->stack.id);
	frames->len = size / sizeof(uint32_t);
	if (!pf_array_reserve(frames, frames->len + 1))
		return pf_error_nomem();
	memcpy(frames->items, pf_intern_bytes(&offcpu->stacks, wait->stack.id), size);
	sample->unnamed = wait->stack.unnamed;
	sample->truncated = wait->stack.truncated;
	if (!wait->stack.is_known)
		sample->truncated = pf_resolver_cause(
			resolver, PF_FLAW_TRUNCATED, NULL, "the start of the wait was not sampled",
			"record every switch, with -e context-switches/period=1/ and a large "
			"enough -m");
	return pf_resolver_add_leaf(resolver, sample, offcpu->leaves[wait->preempted]);
}

/* How long after @time the verdict of --time may change. Never 0. */
static uint64_t time_to_edge(const struct pf_sink *sink, int64_t time)
{
	if (time < 0 || sink->profile->start < 0)
		return UINT64_MAX;
	if (time < sink->profile->start && pf_filter_has(sink->opts->filter, PF_RULE_TIME))
		return sink->profile->start - time;
	uint64_t elapsed = time - pf_min(time, sink->profile->start);
	return pf_filter_next_edge(sink->opts->filter, elapsed) - elapsed;
}

/* Hands over a closed wait, in pieces where it crosses an edge of --time. */
static struct pf_error *emit(struct pf_resolver *resolver, const struct wait *wait)
{
	struct pf_sink *sink = resolver->sink;
	struct pf_sample piece = wait->sample;
	piece.event = 0;
	PF_TRY(attach_stack(resolver, wait, &piece));
	for (uint64_t left = wait->sample.tally.weight; left; left -= piece.tally.weight) {
		piece.tally.weight = pf_min(left, time_to_edge(sink, piece.time));
		if (pf_sink_admit(sink, &piece))
			PF_TRY(pf_stitch_add(resolver, &piece, wait->stack.cut));
		piece.time = (int64_t)(piece.time + piece.tally.weight);
	}
	return NULL;
}

/* Hands over the first @count waits of @waiter. */
static struct pf_error *flush(struct pf_resolver *resolver, struct waiter *waiter, size_t count)
{
	struct wait *waits = waiter->waits.items;
	for (size_t i = 0; i < count; i++)
		PF_TRY(emit(resolver, &waits[i]));
	waiter->waits.len -= count;
	if (count)
		memmove(waits, waits + count, waiter->waits.len * sizeof(*waits));
	return NULL;
}

/* The thread has run, so the record that ended its wait is lost. */
static void drop_open_wait(struct pf_offcpu *offcpu, struct waiter *waiter)
{
	if (open_wait(waiter)) {
		waiter->waits.len--;
		offcpu->unpaired++;
	}
}

static struct pf_error *begin_wait(struct pf_resolver *resolver, struct waiter *waiter,
				   struct pf_thread *thread, const struct pf_record *record,
				   bool preempted)
{
	struct wait wait = { pf_resolver_sample(resolver, thread, record), waiter->next, true,
			     preempted };
	drop_open_wait(resolver->offcpu, waiter);
	waiter->next = (struct kept_stack){ 0 };
	return pf_array_push(&waiter->waits, wait) ? NULL : pf_error_nomem();
}

static void close_wait(struct wait *wait, uint64_t time)
{
	wait->is_open = false;
	wait->sample.tally.weight = time - pf_min(time, (uint64_t)wait->sample.time);
}

static struct pf_error *end_wait(struct pf_resolver *resolver, uint32_t key, uint64_t time)
{
	struct waiter *waiter = pf_map_get_pointer(&resolver->offcpu->waiters, key);
	struct wait *wait = open_wait(waiter);
	if (waiter)
		waiter->next = (struct kept_stack){ 0 };
	if (!wait)
		return NULL;
	resolver->offcpu->paired++;
	close_wait(wait, time);
	bool is_done = wait->stack.is_known || waiter->waits.len == MAX_QUEUED;
	return is_done ? flush(resolver, waiter, waiter->waits.len) : NULL;
}

/* A thread's last switch begins no wait. */
static struct pf_error *forget(struct pf_resolver *resolver, uint32_t key)
{
	struct waiter *waiter = pf_map_get_pointer(&resolver->offcpu->waiters, key);
	if (!waiter)
		return NULL;
	drop_open_wait(resolver->offcpu, waiter);
	PF_TRY(flush(resolver, waiter, waiter->waits.len));
	pf_map_remove(&resolver->offcpu->waiters, key);
	waiter_destroy(waiter);
	return NULL;
}

/* An idle CPU is no thread. Tasks in other namespaces, and reaped ones, have no id either. */
static bool is_thread(const struct pf_thread *thread)
{
	return thread->tid && thread->tid != PF_NO_ID;
}

static bool is_alive(const struct pf_thread *thread)
{
	return thread && is_thread(thread) && !thread->exited;
}

static struct pf_error *take_switch(struct pf_resolver *resolver, struct pf_thread *thread,
				    const struct pf_record *record)
{
	if (!(record->misc & PF_MISC_SWITCH_OUT))
		return end_wait(resolver, record->tid, record->time);
	if (!is_alive(thread))
		return NULL;
	struct waiter *waiter = get_waiter(resolver->offcpu, record->tid);
	return waiter ? begin_wait(resolver, waiter, thread, record,
				   record->misc & PF_MISC_SWITCH_PREEMPT) :
			pf_error_nomem();
}

static struct pf_error *take_stack(struct pf_resolver *resolver, struct pf_thread *thread,
				   const struct pf_record *record)
{
	if (!is_alive(thread))
		return NULL;
	struct waiter *waiter = get_waiter(resolver->offcpu, record->tid);
	if (!waiter)
		return pf_error_nomem();
	for (size_t i = 0; i < waiter->waits.len; i++) {
		struct wait *wait = &waiter->waits.items[i];
		if (!wait->stack.is_known && (uint64_t)wait->sample.time >= record->time) {
			PF_TRY(keep_stack(resolver, thread, record, &wait->stack));
			return flush(resolver, waiter, i + !wait->is_open);
		}
	}
	return keep_stack(resolver, thread, record, &waiter->next);
}

static struct pf_error *take_tracepoint(struct pf_resolver *resolver, struct pf_thread *thread,
					const struct pf_record *record)
{
	const struct pf_wait_plan *plan = &resolver->offcpu->plan;
	const struct pf_perf_sample *sample = &record->sample;
	uint64_t prev, state, next;
	if (pf_deferred_awaits_chain(record))
		return pf_offcpu_refuse(resolver, "deferred call chains need --switch-events");
	if (!pf_field_number(&plan->prev_pid, sample->raw, sample->raw_size, &prev) ||
	    !pf_field_number(&plan->prev_state, sample->raw, sample->raw_size, &state) ||
	    !pf_field_number(&plan->next_pid, sample->raw, sample->raw_size, &next)) {
		pf_diag_damage(resolver->diag,
			       pf_error_create("a sched_switch sample is cut short"));
		return NULL;
	}
	PF_TRY(end_wait(resolver, next, record->time));
	if (!is_alive(thread))
		return forget(resolver, prev);
	struct waiter *waiter = get_waiter(resolver->offcpu, prev);
	if (!waiter)
		return pf_error_nomem();
	PF_TRY(keep_stack(resolver, thread, record, &waiter->next));
	return begin_wait(resolver, waiter, thread, record, !(state & STATE_ASLEEP));
}

static struct pf_error *take_measured(struct pf_resolver *resolver, struct pf_thread *thread,
				      const struct pf_record *record)
{
	struct wait wait = { pf_resolver_sample(resolver, thread, record) };
	wait.sample.tally.weight = record->sample.period;
	PF_TRY(keep_stack(resolver, thread, record, &wait.stack));
	return emit(resolver, &wait);
}

static struct pf_error *take_tick(struct pf_resolver *resolver, struct pf_thread *thread,
				  const struct pf_record *record)
{
	struct pf_sample sample = pf_resolver_sample(resolver, thread, record);
	sample.event = 0;
	sample.tally.weight = pf_offcpu_tick_length(record);
	if (!is_thread(thread) || !pf_sink_admit(resolver->sink, &sample))
		return NULL;
	PF_TRY(pf_resolver_trace(resolver, thread, record));
	pf_resolver_attach_trace(resolver, &sample);
	return pf_stitch_add(resolver, &sample, resolver->trace.cut);
}

static struct pf_error *take_sample(struct pf_resolver *resolver, struct pf_thread *thread,
				    const struct pf_record *record)
{
	struct pf_offcpu *offcpu = resolver->offcpu;
	if (record->attr == offcpu->plan.clock)
		return take_tick(resolver, thread, record);
	if (record->attr->index != offcpu->plan.stacks->index)
		return NULL;
	offcpu->sampled++;
	if (offcpu->plan.source == PF_WAITS_PERF)
		return take_measured(resolver, thread, record);
	return offcpu->plan.source == PF_WAITS_SWITCHES ? take_stack(resolver, thread, record) :
							  take_tracepoint(resolver, thread, record);
}

/* In a pipe the events are not all known until their records begin. */
static struct pf_error *prepare(struct pf_resolver *resolver)
{
	struct pf_wait_plan *plan = &resolver->offcpu->plan;
	if (plan->stacks)
		return NULL;
	PF_TRY(pf_offcpu_plan(resolver, plan));
	return pf_stitch_init(resolver);
}

struct pf_error *pf_offcpu_take(struct pf_resolver *resolver, const struct pf_record *record)
{
	struct pf_offcpu *offcpu = resolver->offcpu;
	bool is_switch =
		record->type == PF_RECORD_SWITCH || record->type == PF_RECORD_SWITCH_CPU_WIDE;
	bool has_time = record->attr->sample_type & PF_FIELD_TIME;
	if (has_time)
		offcpu->last_time = pf_max(offcpu->last_time, record->time);
	if (record->type == PF_RECORD_EXIT && offcpu->plan.source == PF_WAITS_SWITCHES)
		return forget(resolver, record->tid);
	if (!is_switch && record->type != PF_RECORD_SAMPLE)
		return NULL;

	PF_TRY(prepare(resolver));
	if (has_time && resolver->sink->profile->start == PF_ABSENT)
		resolver->sink->profile->start = (int64_t)record->time;
	struct pf_thread *thread = pf_tasks_thread(&resolver->tasks, record->pid, record->tid);
	if (!thread)
		return pf_error_nomem();
	if (!is_switch)
		return take_sample(resolver, thread, record);
	return offcpu->plan.source == PF_WAITS_SWITCHES ? take_switch(resolver, thread, record) :
							  NULL;
}

static int compare_waiters(const void *left, const void *right)
{
	return PF_COMPARE((*(struct waiter *const *)left)->key,
			  (*(struct waiter *const *)right)->key);
}

static struct pf_error *end_all_waits(struct pf_resolver *resolver)
{
	struct pf_offcpu *offcpu = resolver->offcpu;
	size_t count = offcpu->waiters.len;
	uint64_t end = pf_offcpu_end_time(resolver, offcpu->last_time);
	PF_AUTO_FREE struct waiter **waiters = calloc(count + 1, sizeof(struct waiter *));
	if (!waiters)
		return pf_error_nomem();
	for (size_t i = 0, at = 0; i < count; i++)
		waiters[i] = pf_map_next_pointer(&offcpu->waiters, &at);
	qsort(waiters, count, sizeof(struct waiter *), compare_waiters);
	for (size_t i = 0; i < count; i++) {
		struct wait *wait = open_wait(waiters[i]);
		if (wait &&
		    is_alive(pf_map_get_pointer(&resolver->tasks.threads, wait->sample.tid)))
			close_wait(wait, end);
		drop_open_wait(offcpu, waiters[i]);
		PF_TRY(flush(resolver, waiters[i], waiters[i]->waits.len));
	}
	return NULL;
}

/* What only the records can show. */
static const char *find_lack(const struct pf_offcpu *offcpu)
{
	if (offcpu->plan.source == PF_WAITS_SWITCHES && offcpu->paired && !offcpu->sampled)
		return "no context switch was sampled, which takes root or a "
		       "kernel.perf_event_paranoid of 1 or less";
	/* A process's own samples show it leaving the CPU, and seldom or never coming back. */
	if (offcpu->plan.source == PF_WAITS_TRACEPOINT && offcpu->sampled &&
	    offcpu->unpaired >= (offcpu->paired + 9) / 10)
		return "sched:sched_switch tells when waits end only if all CPUs are recorded";
	return NULL;
}

struct pf_error *pf_offcpu_finish(struct pf_resolver *resolver)
{
	struct pf_offcpu *offcpu = resolver->offcpu;
	struct pf_quality *quality = &resolver->profile->quality;
	PF_TRY(prepare(resolver));
	PF_TRY(end_all_waits(resolver));
	const char *lack = resolver->sink->stopped ? NULL : find_lack(offcpu);
	if (lack)
		return pf_offcpu_refuse(resolver, lack);
	pf_quality_count(quality,
			 pf_quality_cause(quality, PF_FLAW_LOST, NULL,
					  "the end of a wait was not recorded",
					  "record with --switch-events and a larger buffer (-m)"),
			 offcpu->unpaired);
	return NULL;
}
