/* The pass over a recording: what each type of record does. */
#include "perfdata/offcpu.h"
#include "tasks/intake.h"

/* So many do not stay in the processor's cache. */
#define MANY_THREADS 256
#define MAX_THREADS ((size_t)1 << 20)
#define MAX_MODULES ((size_t)1 << 20)
#define MAX_LISTED ((size_t)1 << 22)

struct pf_error *pf_intake_init(struct pf_intake *intake)
{
	struct pf_sink *sink = intake->sink;
	struct pf_record kernel = { .pid = PF_NO_ID, .mapping.path = PF_KERNEL_NAME };
	sink->profile->quality.tells_losses = true;
	PF_TRY(pf_recorder_notes_read(intake->path, intake->header, sink->profile, &intake->notes));
	if (pf_sink_flag(sink, PF_READ_CONTAINER) && !intake->notes.is_own)
		pf_diag_note(sink->diag,
			     "--container does nothing: perf.data does not tell of containers; "
			     "record with flamegraph-record");
	pf_depth_limit_init(&intake->depth, intake->path, intake->header, intake->notes.max_stack);
	intake->measures_waits =
		pf_sink_flag(sink, PF_READ_OFF_CPU | PF_READ_WALL) && pf_sink_needs_stacks(sink);
	intake->saves_waits = sink->goal.is_saving && !sink->opts->event;
	intake->kernel_module =
		pf_modules_find(&intake->modules, PF_MODULE_KERNEL, &kernel, intake->file_time);
	return intake->kernel_module ? NULL : pf_error_nomem();
}

void pf_intake_deinit(struct pf_intake *intake)
{
	pf_tasks_deinit(&intake->tasks);
	pf_modules_deinit(&intake->modules);
	pf_fields_deinit(&intake->fields);
	pf_value_reader_deinit(&intake->values);
	free(intake->losses.events.items);
}

static struct pf_error *take_sample(struct pf_intake *intake, const struct pf_record *record)
{
	struct pf_sink *sink = intake->sink;
	if (intake->saves_waits && record->attr->index >= intake->switches.event)
		return pf_error_create("an event begins after the first samples, so the waits "
				       "cannot be saved; choose one with --event");
	if (pf_unlikely(record->attr->index >= sink->profile->events.len))
		PF_TRY(pf_intake_declare(intake));
	if (pf_unlikely(pf_sink_would_switch(sink, record->attr->index)))
		PF_TRY(intake->hooks.drain(intake->hooks.context));
	struct pf_thread *thread = pf_tasks_thread(&intake->tasks, record->pid, record->tid);
	if (!thread)
		return pf_error_nomem();
	struct pf_sample sample = pf_intake_sample(intake, thread, record);
	sample.tally.weight = record->sample.period;
	/* A tick of the derived event may reach --time before the sample that it was made of. */
	if (intake->saves_waits)
		pf_profile_begin(sink->profile, sample.time);
	if (sink->goal.is_saving)
		PF_TRY(pf_value_reader_take(&intake->values, sink->profile, record,
					    &sample.values));
	if (pf_likely(!intake->fields.events.len))
		return pf_sink_admit(sink, &sample) ?
			       pf_intake_queue(intake, &sample, thread, record) :
			       NULL;
	if (!pf_fields_admit(&intake->fields, sink, record, &sample))
		return NULL;
	PF_TRY(pf_intake_queue(intake, &sample, thread, record));
	struct pf_raw_sample *raw = &intake->batch->raw.items[intake->batch->raw.len - 1];
	intake->batch->has_leaves = true;
	return pf_fields_leaf(&intake->fields, sink, record, &raw->leaf);
}

static bool take_comm(struct pf_intake *intake, const struct pf_record *record)
{
	struct pf_thread *thread =
		record->misc & PF_MISC_COMM_EXEC ?
			pf_tasks_exec(&intake->tasks, record) :
			pf_tasks_thread(&intake->tasks, record->pid, record->tid);
	if (!thread)
		return false;
	thread->comm = pf_intern_add_string(&intake->sink->profile->strings, record->comm);
	if (record->pid == record->tid)
		thread->process->comm = thread->comm;
	return true;
}

static bool take_loss(struct pf_intake *intake, const struct pf_record *record)
{
	const struct pf_attr *attr =
		record->lost.id ? pf_header_attr(intake->header, record->lost.id) : NULL;
	/* Waits and running time are one event, whichever of the recorded ones they come from. */
	size_t event = intake->measures_waits ? 0 : (attr ? attr : record->attr)->index;
	return pf_losses_add(&intake->losses, event, record);
}

static struct pf_error *check_limits(const struct pf_intake *intake)
{
	if (intake->tasks.threads.len > MAX_THREADS)
		return pf_error_create("more than the limit of %zu threads at one time",
				       MAX_THREADS);
	if (intake->modules.all.len > MAX_MODULES)
		return pf_error_create("more than the limit of %zu mapped files", MAX_MODULES);
	if (intake->tasks.listed + intake->tasks.all.len > MAX_LISTED)
		return pf_error_create("--print-maps: more than the limit of %zu lines",
				       MAX_LISTED);
	return NULL;
}

void pf_intake_expect(void *context, const struct pf_record *near, const struct pf_record *far)
{
	const struct pf_map *threads = &((const struct pf_intake *)context)->tasks.threads;
	if (threads->len < MANY_THREADS)
		return;
	pf_map_prefetch(threads, far->tid);
	pf_prefetch_line(pf_map_get_pointer(threads, near->tid));
}

struct pf_error *pf_intake_take(void *context, const struct pf_record *record)
{
	struct pf_intake *intake = context;
	bool ok = true;
	struct pf_attr decoded_attr;
	struct pf_record decoded;
	PF_TRY(check_limits(intake));
	intake->time = record->time;
	if (record->type == PF_RECORD_SAMPLE && pf_unlikely(pf_offcpu_is_perfs(record->attr))) {
		if (!pf_offcpu_decode(record, intake->sink->diag, &decoded_attr, &decoded))
			return NULL;
		record = &decoded;
	}
	if (intake->measures_waits || intake->saves_waits)
		PF_TRY(pf_switches_take(intake, record));
	switch (record->type) {
	case PF_RECORD_SAMPLE:
		return intake->measures_waits ? NULL : take_sample(intake, record);
	case PF_RECORD_MMAP:
	case PF_RECORD_KSYMBOL:
		return pf_intake_map(intake, record);
	case PF_RECORD_COMM:
		ok = take_comm(intake, record);
		break;
	case PF_RECORD_FORK:
		ok = pf_tasks_fork(&intake->tasks, record);
		break;
	case PF_RECORD_EXIT:
		ok = pf_tasks_exit(&intake->tasks, record);
		break;
	case PF_RECORD_LOST:
	case PF_RECORD_LOST_SAMPLES:
		ok = take_loss(intake, record);
		break;
	case PF_RECORD_THROTTLE:
		intake->losses.throttled = true;
		break;
	default:
		break;
	}
	return ok ? NULL : pf_error_nomem();
}

struct pf_error *pf_intake_finish(struct pf_intake *intake)
{
	struct pf_sink *sink = intake->sink;
	if (intake->measures_waits || intake->saves_waits)
		PF_TRY(pf_switches_finish(intake));
	if (!intake->measures_waits && !intake->saves_waits)
		PF_TRY(pf_intake_declare(intake));
	PF_TRY(pf_sink_flush(sink));
	pf_fields_finish(&intake->fields, sink);
	pf_losses_report(&intake->losses, sink);
	return NULL;
}
