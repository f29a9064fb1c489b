/* Making a raw sample of a record. */
#include "stages/stitch.h"
#include "tasks/intake.h"

#include <inttypes.h>
#include <stdio.h>

static bool wants_stitching(const struct pf_intake *intake)
{
	return pf_sink_flag(intake->sink, PF_READ_STITCH) ||
	       (intake->notes.wants_stitching && !pf_sink_flag(intake->sink, PF_READ_NO_STITCH));
}

struct pf_error *pf_intake_start(struct pf_intake *intake)
{
	const struct pf_header *header = intake->header;
	struct pf_sink *sink = intake->sink;
	intake->is_started = true;
	sink->profile->host = pf_intern_add_string(&sink->profile->strings, header->hostname);
	if (header->wall_time) {
		sink->profile->has_clock = true;
		sink->profile->clock_offset = (int64_t)(header->wall_time - header->clock_time);
	}
	if (!pf_sink_needs_stacks(sink) || !wants_stitching(intake))
		return NULL;
	for (size_t i = 0; i < header->attrs.len; i++)
		intake->is_stitching |=
			(header->attrs.items[i]->sample_type & PF_FIELD_STACK_USER) != 0;
	if (intake->is_stitching)
		return pf_sink_prepend(sink, &pf_stitch_stage) ? NULL : pf_error_nomem();
	if (pf_sink_flag(sink, PF_READ_STITCH))
		pf_diag_note(sink->diag,
			     "--stitch does nothing: it needs --call-graph dwarf's stack copies");
	return NULL;
}

static uint32_t thread_name(struct pf_intake *intake, struct pf_thread *thread, uint64_t time)
{
	if (pf_unlikely(thread->process->may_have_jvm_log)) {
		uint32_t name = intake->hooks.name_thread(intake->hooks.context, thread, time);
		if (name)
			return name;
	}
	if (pf_unlikely(!thread->comm)) {
		char name[16] = "swapper";
		if (thread->tid)
			snprintf(name, sizeof(name), ":%" PRId32, (int32_t)thread->tid);
		thread->comm = pf_intern_add_string(&intake->sink->profile->strings, name);
	}
	return thread->comm;
}

struct pf_sample pf_intake_sample(struct pf_intake *intake, struct pf_thread *thread,
				  const struct pf_record *record)
{
	uint64_t fields = record->attr->sample_type;
	return (struct pf_sample){
		.event = record->attr->index,
		.comm = thread_name(intake, thread, record->time),
		.time = fields & PF_FIELD_TIME ? (int64_t)record->time : PF_ABSENT,
		.pid = fields & PF_FIELD_TID ? (int64_t)thread->process->pid : PF_ABSENT,
		.tid = fields & PF_FIELD_TID ? (int64_t)record->tid : PF_ABSENT,
		.cpu = record->cpu != PF_NO_ID ? (int64_t)record->cpu : PF_ABSENT,
		.tally = { 1, 1 },
	};
}

/* Fails if --unwind asks for a stack copy and the samples of @attr have none. */
static struct pf_error *check_copies(const struct pf_intake *intake, const struct pf_attr *attr)
{
	const struct pf_reader_opts *opts = intake->sink->opts;
	if (pf_likely(opts->unwind < PF_UNWIND_DWARF) || pf_attr_has_copies(attr))
		return NULL;
	/* Unless the user chose this event, it may yet give way to one that has them. */
	for (size_t i = 0; !opts->event && i < attr->index; i++)
		if (pf_attr_has_copies(intake->header->attrs.items[i]))
			return NULL;
	return pf_error_create(
		"--unwind: the samples have no stack copies to unwind; %s, or "
		"leave --unwind out",
		pf_remedy_text(PF_REMEDY_COPY_STACKS, intake->sink->profile->quality.maker));
}

/* Whether a sample that a stage in front of the choice will hold can matter to any output. */
static bool may_be_shown(const struct pf_intake *intake, const struct pf_sample *sample)
{
	return sample->pid == PF_ABSENT ||
	       pf_filter_takes_pid(intake->sink->opts->filter, sample->pid);
}

/* The workers read the limit, so it changes only while they rest. */
static struct pf_error *review_depth_limit(struct pf_intake *intake, const struct pf_record *record)
{
	uint32_t limit = pf_depth_limit_review(&intake->depth, record);
	if (limit != intake->depth.limit) {
		PF_TRY(intake->hooks.settle(intake->hooks.context));
		intake->depth.limit = limit;
	}
	return NULL;
}

struct pf_error *pf_intake_queue(struct pf_intake *intake, const struct pf_sample *sample,
				 const struct pf_thread *thread, const struct pf_record *record)
{
	const struct pf_sink *sink = intake->sink;
	if (record && pf_unlikely(record->sample.chain.count >= intake->depth.watch))
		PF_TRY(review_depth_limit(intake, record));
	struct pf_raw_sample *raw = pf_batch_add(intake->batch, sample);
	if (!raw)
		return pf_error_nomem();
	if (!record || (!sample->is_admitted && !may_be_shown(intake, sample)))
		return NULL;
	if (!sink->opts->event || sink->profile->events.items[sample->event].chosen)
		PF_TRY(check_copies(intake, record->attr));
	intake->batch->wants_marks = intake->is_stitching;
	return pf_batch_attach(intake->batch, raw, &intake->tasks, thread, record) ?
		       NULL :
		       pf_error_nomem();
}
