/* The pass over a recording: what each type of record does. */
#include "resolve/resolver.h"

#include "base/file.h"
#include "base/opts.h"
#include "perfdata/perfdata.h"
#include "resolve/offcpu.h"
#include "resolve/stitch.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_THREADS ((size_t)1 << 20)
#define MAX_MODULES ((size_t)1 << 20)
#define MAX_LISTED ((size_t)1 << 22)

static void resolver_deinit(struct pf_resolver *resolver)
{
	pf_tasks_deinit(&resolver->tasks);
	pf_modules_deinit(resolver);
	free(resolver->losses.items);
	free(resolver->cache);
	free(resolver->callers);
	pf_map_deinit(&resolver->strays);
	pf_ids_deinit(&resolver->described);
	pf_ids_deinit(&resolver->trace.frames);
	pf_arena_deinit(&resolver->arena);
	pf_cfi_cache_deinit(&resolver->unwinder.rules);
	pf_stitcher_destroy(resolver->stitcher);
	pf_offcpu_destroy(resolver->offcpu);
	pf_field_options_deinit(&resolver->fields);
}

/* Events are declared as late as possible, for in a pipe their names follow them. */
static struct pf_error *declare_events(struct pf_resolver *resolver)
{
	struct pf_sink *sink = resolver->sink;
	if (!sink->profile->events.len)
		PF_TRY(pf_stitch_init(resolver));
	while (sink->profile->events.len < resolver->header->attrs.len) {
		const struct pf_attr *attr =
			resolver->header->attrs.items[sink->profile->events.len];
		PF_AUTO_BUF struct pf_buf name = { 0 };
		uint32_t index;
		pf_attr_name(attr, &name);
		if (name.failed)
			return pf_error_nomem();
		const char *unit = pf_attr_is_clock(attr) ?
					   PF_UNIT_NANOSECONDS :
					   pf_event_unit(&sink->profile->strings, name.data);
		PF_TRY(pf_fields_declare(resolver, attr, &unit));
		PF_TRY(pf_sink_declare(sink, name.data, unit, &index));
	}
	return pf_fields_check(resolver);
}

static uint32_t thread_name(struct pf_resolver *resolver, struct pf_thread *thread)
{
	if (pf_unlikely(!thread->comm)) {
		char name[16] = "swapper";
		if (thread->tid)
			snprintf(name, sizeof(name), ":%" PRId32, (int32_t)thread->tid);
		thread->comm = pf_intern_add_string(&resolver->profile->strings, name);
	}
	return thread->comm;
}

struct pf_sample pf_resolver_sample(struct pf_resolver *resolver, struct pf_thread *thread,
				    const struct pf_record *record)
{
	uint64_t fields = record->attr->sample_type;
	return (struct pf_sample){
		.event = record->attr->index,
		.comm = thread_name(resolver, thread),
		.time = fields & PF_FIELD_TIME ? (int64_t)record->time : PF_ABSENT,
		.pid = fields & PF_FIELD_TID ? (int64_t)thread->process->pid : PF_ABSENT,
		.tid = fields & PF_FIELD_TID ? (int64_t)record->tid : PF_ABSENT,
		.cpu = record->cpu != PF_NO_ID ? (int64_t)record->cpu : PF_ABSENT,
		.tally = { 1, 1 },
	};
}

static struct pf_error *take_sample(struct pf_resolver *resolver, const struct pf_record *record)
{
	if (pf_unlikely(record->attr->index >= resolver->sink->profile->events.len))
		PF_TRY(declare_events(resolver));
	struct pf_thread *thread = pf_tasks_thread(&resolver->tasks, record->pid, record->tid);
	if (!thread)
		return pf_error_nomem();
	struct pf_sample sample = pf_resolver_sample(resolver, thread, record);
	sample.tally.weight = record->sample.period;
	if (!pf_fields_admit(resolver, record, &sample))
		return NULL;
	PF_TRY(pf_resolver_trace(resolver, thread, record));
	pf_resolver_attach_trace(resolver, &sample);
	PF_TRY(pf_fields_add_leaf(resolver, record, &sample));
	return pf_stitch_add(resolver, &sample, resolver->trace.cut);
}

static bool take_comm(struct pf_resolver *resolver, const struct pf_record *record)
{
	struct pf_thread *thread =
		record->misc & PF_MISC_COMM_EXEC ?
			pf_tasks_exec(&resolver->tasks, record) :
			pf_tasks_thread(&resolver->tasks, record->pid, record->tid);
	if (!thread)
		return false;
	thread->comm = pf_intern_add_string(&resolver->profile->strings, record->comm);
	if (record->pid == record->tid)
		thread->process->comm = thread->comm;
	return true;
}

static bool take_loss(struct pf_resolver *resolver, const struct pf_record *record)
{
	const struct pf_attr *attr =
		record->lost.id ? pf_header_attr(resolver->header, record->lost.id) : NULL;
	/* Waits and running time are one event, whichever of the recorded ones they come from. */
	size_t index = resolver->offcpu ? 0 : (attr ? attr : record->attr)->index;
	if (!pf_array_extend(&resolver->losses, index + 1))
		return false;
	struct pf_losses *losses = &resolver->losses.items[index];
	if (record->type == PF_RECORD_LOST)
		losses->by_buffer += record->lost.count;
	else if (record->misc & PF_MISC_LOST_BY_FILTER)
		return true;
	else if (record->time)
		losses->by_hardware += record->lost.count;
	else
		losses->by_counter += record->lost.count;
	return true;
}

static void report_losses(struct pf_resolver *resolver)
{
	const struct pf_events *events = &resolver->sink->profile->events;
	const struct pf_losses *losses = resolver->losses.items;
	uint64_t by_buffer = 0, by_counter = 0;
	uint32_t busiest = 0;
	for (uint32_t i = 0; i < resolver->losses.len; i++) {
		by_buffer += losses[i].by_buffer;
		by_counter += losses[i].by_counter;
	}
	for (uint32_t i = 0; i < events->len; i++)
		if (events->items[i].total.count > events->items[busiest].total.count)
			busiest = i;
	for (uint32_t i = 0; i < resolver->losses.len; i++) {
		pf_sink_lose(resolver->sink, i, losses[i].by_hardware);
		if (by_counter >= by_buffer)
			pf_sink_lose(resolver->sink, i, losses[i].by_counter);
		else
			pf_sink_lose(resolver->sink, events->items[i].total.count ? i : busiest,
				     losses[i].by_buffer);
	}
	if (resolver->throttled && pf_sink_needs_stacks(resolver->sink))
		pf_diag_note(resolver->diag,
			     "the kernel throttled sampling at times, so some work is "
			     "under-counted; record at a lower rate (-F)");
}

static void report_times(const struct pf_resolver *resolver, uint64_t reading, uint64_t all)
{
	struct pf_quality *quality = &resolver->profile->quality;
	pf_quality_time(quality, "reading", reading, 0);
	pf_quality_time(quality, "symbols", resolver->naming_ns, 0);
	pf_quality_time(quality, "stacks", all - reading - resolver->naming_ns, quality->read);
}

static struct pf_error *check_limits(const struct pf_resolver *resolver)
{
	if (resolver->tasks.threads.len > MAX_THREADS)
		return pf_error_create("more than the limit of %zu threads at one time",
				       MAX_THREADS);
	if (resolver->modules.len > MAX_MODULES)
		return pf_error_create("more than the limit of %zu mapped files", MAX_MODULES);
	if (resolver->tasks.listed + resolver->tasks.all.len > MAX_LISTED)
		return pf_error_create("--print-maps: more than the limit of %zu lines",
				       MAX_LISTED);
	return NULL;
}

static struct pf_error *take_record(void *context, const struct pf_record *record)
{
	struct pf_resolver *resolver = context;
	bool ok = true;
	struct pf_attr decoded_attr;
	struct pf_record decoded;
	PF_TRY(check_limits(resolver));
	resolver->time = record->time;
	if (record->type == PF_RECORD_SAMPLE && pf_unlikely(pf_offcpu_is_perfs(record->attr))) {
		if (!pf_offcpu_decode(record, resolver->diag, &decoded_attr, &decoded))
			return NULL;
		record = &decoded;
	}
	if (resolver->offcpu)
		PF_TRY(pf_offcpu_take(resolver, record));
	switch (record->type) {
	case PF_RECORD_SAMPLE:
		return resolver->offcpu ? NULL : take_sample(resolver, record);
	case PF_RECORD_MMAP:
	case PF_RECORD_KSYMBOL:
		return pf_resolver_map(resolver, record);
	case PF_RECORD_COMM:
		ok = take_comm(resolver, record);
		break;
	case PF_RECORD_FORK:
		ok = pf_tasks_fork(&resolver->tasks, record);
		break;
	case PF_RECORD_EXIT:
		ok = pf_tasks_exit(&resolver->tasks, record);
		break;
	case PF_RECORD_LOST:
	case PF_RECORD_LOST_SAMPLES:
		ok = take_loss(resolver, record);
		break;
	case PF_RECORD_THROTTLE:
		resolver->throttled = true;
		break;
	default:
		break;
	}
	return ok ? NULL : pf_error_nomem();
}

struct pf_error *pf_resolve_read(struct pf_stream *stream, struct pf_sink *sink,
				 const struct pf_resolve_opts *opts)
{
	const struct stat *st = pf_stream_stat(stream);
	PF_CLEANUP(pf_perfdata_cleanup) struct pf_perfdata *data = NULL;
	PF_TRY(pf_perfdata_create(stream, opts->path, pf_opts_jobs(sink->opts->jobs), sink->diag,
				  &data));
	PF_CLEANUP(resolver_deinit)
	struct pf_resolver resolver = {
		.where = opts,
		.opts = sink->opts,
		.search = { sink->opts->symfs, sink->opts->debug_dirs,
			    pf_sink_flag(sink, PF_READ_DEBUGINFOD) },
		.details = pf_details_shown(sink->opts->flags),
		.header = pf_perfdata_header(data),
		.sink = sink,
		.profile = sink->profile,
		.diag = sink->diag,
		.file_time = S_ISREG(st->st_mode) ? pf_file_time(st) : 0,
		.tasks.keep_all = opts->maps,
	};
	sink->profile->quality.tells_losses = true;
	PF_TRY(pf_modules_init(&resolver));
	PF_TRY(pf_sites_init(&resolver));
	PF_TRY(pf_offcpu_init(&resolver));
	uint64_t start = pf_clock_now();
	PF_TRY(pf_perfdata_run(data, take_record, &resolver, &sink->stopped));
	if (resolver.header->wall_time) {
		sink->profile->has_clock = true;
		sink->profile->clock_offset =
			(int64_t)(resolver.header->wall_time - resolver.header->clock_time);
	}
	PF_TRY(resolver.offcpu ? pf_offcpu_finish(&resolver) : declare_events(&resolver));
	pf_fields_finish(&resolver);
	PF_TRY(pf_stitch_finish(&resolver));
	report_losses(&resolver);
	report_times(&resolver, pf_perfdata_wait(data), pf_clock_now() - start);
	return opts->maps ? pf_resolver_write_maps(&resolver, opts->maps) : NULL;
}
