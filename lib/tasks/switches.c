/*
 * --off-cpu and --wall. The recording's events give way to a single one in nanoseconds. Its records
 * become samples that tell what the scheduler did, for the stage that pairs them, and clock ticks.
 */
#include "perfdata/deferred.h"
#include "stages/waits.h"
#include "tasks/first_waits.h"
#include "tasks/intake.h"

/* The bits of sched_switch's prev_state that are set unless the thread could have run on. */
#define STATE_ASLEEP 0xff

/* An idle CPU is no thread. Tasks in other namespaces, and reaped ones, have no id either. */
static bool is_thread(const struct pf_thread *thread)
{
	return thread->tid && thread->tid != PF_NO_ID;
}

static bool is_alive(const struct pf_thread *thread)
{
	return is_thread(thread) && !thread->exited;
}

/* Tells that the thread that the scheduler knows as @task did @type. */
static struct pf_error *tell(struct pf_intake *intake, struct pf_thread *thread,
			     const struct pf_record *record, enum pf_sample_type type,
			     uint32_t task)
{
	struct pf_sample sample = pf_intake_sample(intake, thread, record);
	sample.event = intake->switches.event;
	sample.time = (int64_t)record->time;
	sample.type = type;
	sample.task = task;
	return pf_intake_queue(intake, &sample, thread,
			       type == PF_SAMPLE_SWITCH_STACK ? record : NULL);
}

static struct pf_error *take_switch(struct pf_intake *intake, struct pf_thread *thread,
				    const struct pf_record *record)
{
	if (!(record->misc & PF_MISC_SWITCH_OUT))
		return tell(intake, thread, record, PF_SAMPLE_RESUMED, record->tid);
	/* perf samples only within a cgroup, but reports the switches of the whole machine. */
	if (intake->notes.has_cgroup && !thread->scheduler_id)
		return NULL;
	bool preempted = record->misc & PF_MISC_SWITCH_PREEMPT;
	return is_alive(thread) ?
		       tell(intake, thread, record,
			    preempted ? PF_SAMPLE_PREEMPTED : PF_SAMPLE_BLOCKED, record->tid) :
		       NULL;
}

/* The ids in its fields ignore namespaces, so they may differ from the sample's own. */
static struct pf_error *take_tracepoint(struct pf_intake *intake, struct pf_thread *thread,
					const struct pf_record *record)
{
	const struct pf_wait_plan *plan = &intake->switches.plan;
	const struct pf_perf_sample *sample = &record->sample;
	uint64_t prev, state, next;
	if (pf_deferred_awaits_chain(record))
		return pf_wait_plan_refuse(intake->sink,
					   "deferred call chains need --switch-events");
	if (!pf_field_number(&plan->prev_pid, sample->raw, sample->raw_size, &prev) ||
	    !pf_field_number(&plan->prev_state, sample->raw, sample->raw_size, &state) ||
	    !pf_field_number(&plan->next_pid, sample->raw, sample->raw_size, &next)) {
		pf_diag_damage(intake->sink->diag,
			       pf_error_create("a sched_switch sample is cut short"));
		return NULL;
	}
	PF_TRY(tell(intake, thread, record, PF_SAMPLE_RESUMED, next));
	if (!is_alive(thread))
		return tell(intake, thread, record, PF_SAMPLE_EXITED, prev);
	thread->scheduler_id = prev;
	PF_TRY(tell(intake, thread, record, PF_SAMPLE_SWITCH_STACK, prev));
	return tell(intake, thread, record,
		    state & STATE_ASLEEP ? PF_SAMPLE_BLOCKED : PF_SAMPLE_PREEMPTED, prev);
}

/* A clock's tick, or a wait that perf has measured. */
static struct pf_error *take_timed(struct pf_intake *intake, struct pf_thread *thread,
				   const struct pf_record *record, enum pf_sample_type type,
				   uint64_t length)
{
	struct pf_sample sample = pf_intake_sample(intake, thread, record);
	sample.event = intake->switches.event;
	sample.type = type;
	sample.tally.weight = length;
	return pf_intake_queue(intake, &sample, thread, record);
}

static struct pf_error *take_sample(struct pf_intake *intake, struct pf_thread *thread,
				    const struct pf_record *record)
{
	const struct pf_wait_plan *plan = &intake->switches.plan;
	if (record->attr == plan->clock && is_thread(thread))
		return take_timed(intake, thread, record, PF_SAMPLE_POINT,
				  pf_wait_plan_tick_length(record));
	if (record->attr->index != plan->stacks->index)
		return NULL;
	intake->switches.sampled++;
	if (plan->source == PF_WAITS_PERF)
		return take_timed(intake, thread, record, PF_SAMPLE_WAIT, record->sample.period);
	if (plan->source == PF_WAITS_TRACEPOINT)
		return take_tracepoint(intake, thread, record);
	thread->scheduler_id = record->tid;
	return is_alive(thread) ?
		       tell(intake, thread, record, PF_SAMPLE_SWITCH_STACK, record->tid) :
		       NULL;
}

static struct pf_error *take_exit(struct pf_intake *intake, const struct pf_record *record)
{
	struct pf_thread *thread = pf_tasks_thread(&intake->tasks, record->pid, record->tid);
	if (!thread)
		return pf_error_nomem();
	bool by_tid = intake->switches.plan.source == PF_WAITS_SWITCHES;
	return tell(intake, thread, record, PF_SAMPLE_EXITED,
		    by_tid ? record->tid : thread->scheduler_id);
}

/* The waits get an event after the recorded ones, if the recording tells of any. */
static struct pf_error *prepare_saving(struct pf_intake *intake)
{
	struct pf_switches *switches = &intake->switches;
	struct pf_sink *sink = intake->sink;
	intake->saves_waits = pf_wait_plan_make_views(intake->header, sink, &switches->plan);
	if (!intake->saves_waits)
		return NULL;
	switches->stage = (struct pf_wait_stage *)pf_sink_prepend(sink, &pf_wait_stage);
	PF_TRY(switches->stage ? pf_intake_declare(intake) : pf_error_nomem());
	PF_TRY(pf_sink_declare(sink, "wall", PF_UNIT_NANOSECONDS, &switches->event));
	sink->profile->events.items[switches->event].is_derived = true;
	sink->profile->off_cpu.event = sink->profile->wall.event = switches->event + 1;
	sink->profile->off_cpu.start = sink->profile->wall.start = PF_ABSENT;
	return NULL;
}

/* Waits count from the first switch or sample, and the recorded events from the first sample. */
static void begin(struct pf_intake *intake, const struct pf_record *record)
{
	struct pf_profile *profile = intake->sink->profile;
	if (!intake->saves_waits)
		pf_profile_begin(profile, (int64_t)record->time);
	else if (profile->wall.start == PF_ABSENT)
		profile->off_cpu.start = profile->wall.start = (int64_t)record->time;
}

/* In a pipe the events are not all known until their records begin. */
static struct pf_error *prepare(struct pf_intake *intake)
{
	struct pf_switches *switches = &intake->switches;
	if (intake->is_started)
		return NULL;
	if (intake->saves_waits)
		return prepare_saving(intake);
	PF_TRY(pf_wait_plan_make(intake->header, intake->sink, &switches->plan));
	switches->stage = (struct pf_wait_stage *)pf_sink_prepend(intake->sink, &pf_wait_stage);
	return switches->stage ? pf_intake_start(intake) : pf_error_nomem();
}

static struct pf_error *take_again(void *context, const struct pf_record *record)
{
	return pf_switches_take(context, record);
}

/* Once, before the first switch or sample, which is at @time. */
static struct pf_error *take_first_waits(struct pf_intake *intake, uint64_t time)
{
	struct pf_switches *switches = &intake->switches;
	switches->has_begun = true;
	if (!intake->notes.is_own || switches->plan.source != PF_WAITS_SWITCHES)
		return NULL;
	return pf_first_waits_replay(intake->folder, intake->header, switches->plan.stacks, time,
				     intake->sink->diag, take_again, intake);
}

struct pf_error *pf_switches_take(struct pf_intake *intake, const struct pf_record *record)
{
	struct pf_switches *switches = &intake->switches;
	bool is_switch =
		record->type == PF_RECORD_SWITCH || record->type == PF_RECORD_SWITCH_CPU_WIDE;
	bool has_time = record->attr->sample_type & PF_FIELD_TIME;
	if (has_time)
		switches->last_time = pf_max(switches->last_time, record->time);
	if (record->type == PF_RECORD_EXIT && intake->is_started)
		return take_exit(intake, record);
	if (!is_switch && record->type != PF_RECORD_SAMPLE)
		return NULL;

	PF_TRY(prepare(intake));
	if (!switches->stage)
		return NULL;
	if (pf_unlikely(!switches->has_begun))
		PF_TRY(take_first_waits(intake, record->time));
	if (has_time)
		begin(intake, record);
	struct pf_thread *thread = pf_tasks_thread(&intake->tasks, record->pid, record->tid);
	if (!thread)
		return pf_error_nomem();
	if (!is_switch)
		return take_sample(intake, thread, record);
	return switches->plan.source == PF_WAITS_SWITCHES ? take_switch(intake, thread, record) :
							    NULL;
}

struct pf_error *pf_switches_end_records(struct pf_intake *intake)
{
	if (intake->switches.has_begun || !(intake->measures_waits || intake->saves_waits))
		return NULL;
	PF_TRY(prepare(intake));
	return intake->switches.stage ? take_first_waits(intake, UINT64_MAX) : NULL;
}

/* What only the records can show. */
static const char *find_lack(const struct pf_switches *switches)
{
	const struct pf_wait_stage *stage = switches->stage;
	if (switches->plan.source == PF_WAITS_SWITCHES && stage->paired && !switches->sampled)
		return "no context switch was sampled, which takes root or a "
		       "kernel.perf_event_paranoid of 1 or less";
	/* A process's own samples show it leaving the CPU, and seldom or never coming back. */
	if (switches->plan.source == PF_WAITS_TRACEPOINT && switches->sampled &&
	    stage->unpaired >= (stage->paired + 9) / 10)
		return "sched:sched_switch tells when waits end only if all CPUs are recorded";
	return NULL;
}

struct pf_error *pf_switches_finish(struct pf_intake *intake)
{
	struct pf_switches *switches = &intake->switches;
	struct pf_sink *sink = intake->sink;
	PF_TRY(prepare(intake));
	if (!switches->stage)
		return NULL;
	/* Of a file that is cut or damaged, the records that ended the waits may be missing. */
	switches->stage->end_time = pf_wait_plan_end_time(
		sink->diag->damage ? NULL : intake->folder, switches->last_time);
	PF_TRY(pf_sink_flush(sink));
	const char *lack = sink->stopped ? NULL : find_lack(switches);
	return lack ? pf_wait_plan_refuse(sink, lack) : NULL;
}
