/* Choosing among a recording's events for --off-cpu and --wall. */
#include "tasks/wait_plan.h"

#include "folder/manifest.h"
#include "perfdata/offcpu.h"
#include "tasks/fields.h"

/*
 * The kernel's clock events fire no faster, but their samples claim the period that was asked for.
 */
#define MIN_TICK_NS 10000

static bool is_too_fast(const struct pf_attr *clock)
{
	return !pf_attr_flag(clock, PF_ATTR_FREQ) && clock->sample_period &&
	       clock->sample_period < MIN_TICK_NS;
}

uint64_t pf_wait_plan_tick_length(const struct pf_record *record)
{
	return is_too_fast(record->attr) ? MIN_TICK_NS : record->sample.period;
}

/* perf.data does not tell, and a process that sleeps leaves no records; a manifest does. */
uint64_t pf_wait_plan_end_time(const char *folder, uint64_t last_time)
{
	json_auto_t *manifest = folder ? pf_manifest_read(folder) : NULL;
	json_int_t from, until, last = (json_int_t)last_time;
	if (json_unpack(manifest, "{s:[I,I]}", PF_MANIFEST_SPAN, &from, &until) != 0)
		return last_time;
	return from <= last && last < until ? (uint64_t)until : last_time;
}

static bool wants_wall(const struct pf_sink *sink)
{
	return pf_sink_flag(sink, PF_READ_WALL);
}

static struct pf_error *refuse(const struct pf_sink *sink, bool wall, const char *lack)
{
	return pf_error_create("%s: %s; %s", wall ? "--wall" : "--off-cpu", lack,
			       pf_remedy_text(wall ? PF_REMEDY_WALL : PF_REMEDY_OFF_CPU,
					      sink->profile->quality.maker));
}

/* Makes @err, which it consumes, the answer of @view, unless that has one. */
static void keep_refusal(struct pf_profile *profile, struct pf_wait_view *view,
			 struct pf_error *err)
{
	if (err && !view->refusal)
		view->refusal = pf_intern_add_string(&profile->strings, pf_error_message(err));
	pf_error_destroy(err);
}

struct pf_error *pf_wait_plan_refuse(const struct pf_sink *sink, const char *lack)
{
	struct pf_profile *profile = sink->profile;
	if (!sink->goal.is_saving)
		return refuse(sink, wants_wall(sink), lack);
	keep_refusal(profile, &profile->off_cpu, refuse(sink, false, lack));
	keep_refusal(profile, &profile->wall, refuse(sink, true, lack));
	return NULL;
}

static bool is_sched_switch(const struct pf_attr *attr)
{
	static const char name[] = "sched:sched_switch";
	/* Terms or modifiers may follow. */
	return attr->type == PF_TYPE_TRACEPOINT && attr->name &&
	       pf_string_starts(attr->name, name) && strchr("/:", attr->name[strlen(name)]);
}

/* How well the samples of @attr give the stacks of waits; 0 if they do not. */
static unsigned int merit(const struct pf_attr *attr)
{
	if (!is_sched_switch(attr) && !pf_attr_is_software(attr, PF_SOFTWARE_CONTEXT_SWITCHES))
		return 0;
	bool has_stacks = attr->sample_type & (PF_FIELD_CALLCHAIN | PF_FIELD_STACK_USER);
	bool has_all = !pf_attr_flag(attr, PF_ATTR_FREQ) && attr->sample_period <= 1;
	return 1 + 2 * has_stacks + has_all;
}

static struct pf_error *find_fields(const struct pf_header *header, struct pf_wait_plan *plan)
{
	PF_CLEANUP(pf_tracepoint_cleanup) struct pf_tracepoint *tracepoint = NULL;
	PF_TRY(pf_tracepoint_load(header, plan->stacks, &tracepoint));
	PF_TRY(pf_tracepoint_field(tracepoint, "prev_pid", &plan->prev_pid));
	PF_TRY(pf_tracepoint_field(tracepoint, "prev_state", &plan->prev_state));
	return pf_tracepoint_field(tracepoint, "next_pid", &plan->next_pid);
}

/* The first of each kind of event that matters; of the stacks, the best. */
struct survey {
	const struct pf_attr *stacks, *tracepoint, *perfs, *clock;
	bool has_switches;
};

static struct survey survey_events(const struct pf_header *header)
{
	struct survey found = { 0 };
	for (size_t i = header->attrs.len; i--;) {
		const struct pf_attr *attr = header->attrs.items[i];
		if (merit(attr) >= (found.stacks ? merit(found.stacks) : 1))
			found.stacks = attr;
		if (is_sched_switch(attr))
			found.tracepoint = attr;
		if (pf_offcpu_is_perfs(attr))
			found.perfs = attr;
		if (pf_attr_is_clock(attr))
			found.clock = attr;
		found.has_switches |= pf_attr_flag(attr, PF_ATTR_CONTEXT_SWITCH);
	}
	return found;
}

static struct pf_error *choose(const struct pf_header *header, const struct pf_sink *sink,
			       bool wall, struct pf_wait_plan *plan)
{
	const uint64_t needed = PF_FIELD_TID | PF_FIELD_TIME;
	struct survey found = survey_events(header);
	if (found.stacks && found.has_switches)
		*plan = (struct pf_wait_plan){ PF_WAITS_SWITCHES, found.stacks };
	else if (found.perfs)
		*plan = (struct pf_wait_plan){ PF_WAITS_PERF, found.perfs };
	else if (found.tracepoint)
		*plan = (struct pf_wait_plan){ PF_WAITS_TRACEPOINT, found.tracepoint };
	else
		return refuse(sink, wall,
			      found.stacks ? "the recording does not tell when waits end" :
					     "the recording has no samples of context switches");
	if (plan->source != PF_WAITS_PERF && (plan->stacks->sample_type & needed) != needed)
		return refuse(sink, wall, "the context switches have no times or no threads");
	plan->clock = wall ? found.clock : NULL;
	if (wall && !plan->clock)
		return refuse(sink, wall, "the recording has no clock event for running time");
	if (plan->source != PF_WAITS_TRACEPOINT)
		return NULL;
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = find_fields(header, plan);
	return err ? refuse(sink, wall, pf_error_message(err)) : NULL;
}

static void check_clock(const struct pf_sink *sink, const struct pf_wait_plan *plan)
{
	if (plan->clock && is_too_fast(plan->clock))
		pf_diag_warn(sink->diag, "the clock's period is below the kernel's least, 10 "
					 "us, so running time may be too low; "
					 "in place of -c, give the switches their own period: "
					 "-e context-switches/period=1/");
}

struct pf_error *pf_wait_plan_make(const struct pf_header *header, struct pf_sink *sink,
				   struct pf_wait_plan *ret)
{
	uint32_t index;
	if (pf_sink_weight_field(sink) || sink->opts->field_frame)
		return pf_error_usage("--off-cpu and --wall take no tracepoint field");
	PF_TRY(choose(header, sink, wants_wall(sink), ret));
	check_clock(sink, ret);
	return pf_sink_declare(sink, wants_wall(sink) ? "wall" : "off-cpu", PF_UNIT_NANOSECONDS,
			       &index);
}

bool pf_wait_plan_make_views(const struct pf_header *header, struct pf_sink *sink,
			     struct pf_wait_plan *ret)
{
	struct pf_profile *profile = sink->profile;
	keep_refusal(profile, &profile->wall, choose(header, sink, true, ret));
	if (profile->wall.refusal)
		keep_refusal(profile, &profile->off_cpu, choose(header, sink, false, ret));
	if (!profile->off_cpu.refusal)
		check_clock(sink, ret);
	return !profile->off_cpu.refusal && !profile->strings.failed;
}
