/*
 * Reading a JFR file, one chunk in memory at a time. A first pass finds which events have samples,
 * so that they can be declared in a fixed order. The second names and delivers the samples, which
 * threads write in batches, in time order.
 */
#include "import/import.h"

#include "base/string_list.h"
#include "import/jfr_dump.h"
#include "import/jfr_event.h"
#include "import/jfr_heap.h"
#include "import/jfr_names.h"
#include "import/jfr_queue.h"
#include "import/options.h"

#include <inttypes.h>

#define INPUT "JFR"
/* The work that a file may ask for in one pass: this much, and more for each of its bytes. */
#define FREE_BUDGET ((int64_t)1 << 29)
#define BUDGET_PER_BYTE 512
/* Of a compressed file, only this many times its size counts. */
#define USUAL_EXPANSION 8
#define MAX_COUNTERS 64

struct jfr_reader {
	struct pf_sink *sink;
	int fd;
	uint64_t file_size;
	int64_t allowance, budget; /* For a pass, and what is left of that. */
	struct pf_jfr_chunk chunk;
	struct pf_jfr_names names;
	bool present[PF_JFR_CLASS_COUNT];
	struct pf_strings counters; /* The names that PF_JFR_COUNTER has in the chunks. */
	struct pf_jfr_heap heap;

	bool has_exact_allocations;
	uint32_t first_event; /* The lowest index that has had a sample so far. */
	uint32_t pid;
	uint64_t lost_samples, lost_bytes;
	bool saw_cpu;
	/* Here a sample's stack is an id in names.stacks, and its values a frame to put on top. */
	struct pf_jfr_queue queue;
	/* Each stands for all of the chunk's samples of an event that is not shown. */
	struct pf_sample summaries[PF_JFR_CLASS_COUNT];
	struct pf_ids frames;
	struct pf_buf dump;
};

typedef struct pf_error *chunk_fn(struct jfr_reader *reader, struct pf_jfr_events *events);

static void reader_deinit(struct jfr_reader *reader)
{
	pf_jfr_chunk_deinit(&reader->chunk);
	pf_jfr_names_deinit(&reader->names);
	pf_strings_deinit(&reader->counters);
	pf_jfr_heap_deinit(&reader->heap);
	pf_buf_deinit(&reader->dump);
	pf_jfr_queue_deinit(&reader->queue);
	pf_ids_deinit(&reader->frames);
}

static struct pf_error *each_chunk(struct jfr_reader *reader, struct pf_diag *diag, chunk_fn *visit)
{
	struct pf_jfr_chunk *chunk = &reader->chunk;
	uint64_t offset = 0;
	reader->budget = reader->allowance;
	do {
		PF_CLEANUP(pf_jfr_events_deinit) struct pf_jfr_events events = { 0 };
		PF_TRY(pf_jfr_chunk_load(chunk, reader->fd, offset, reader->file_size, diag));
		PF_TRY(pf_jfr_events_init(&events, chunk, &reader->budget));
		PF_TRY(visit(reader, &events));
		if (events.scratch.failed)
			return pf_error_nomem();
		if (reader->budget < 0)
			return pf_error_at(offset, "the samples, stacks and names are past the "
						   "limit for a file of this size");
		offset += chunk->size;
		pf_diag_progress(diag, pf_min(offset, reader->file_size), reader->file_size);
	} while (!chunk->cut && offset < reader->file_size && !reader->sink->stopped);
	return NULL;
}

static struct pf_error *note_counter(struct jfr_reader *reader, const char *name)
{
	for (size_t i = 0; i < reader->counters.len; i++)
		if (strcmp(reader->counters.items[i], name) == 0)
			return NULL;
	if (reader->counters.len == MAX_COUNTERS)
		return pf_error_at(reader->chunk.offset, "more than the limit of %d sampled events",
				   MAX_COUNTERS);
	pf_strings_add(&reader->counters, "%s", name);
	return reader->counters.failed ? pf_error_nomem() : NULL;
}

static bool note_call(struct jfr_reader *reader, const struct pf_jfr_sample *sample)
{
	struct pf_jfr_heap_call call = { sample->address, sample->time,
					 sample->is_free ? 0 :
							   pf_cursor_offset(&sample->event.at) };
	return pf_array_push(&reader->heap.calls, call);
}

static struct pf_error *survey_chunk(struct jfr_reader *reader, struct pf_jfr_events *events)
{
	/* Constants tell async-profiler's events apart. Else only lock, the last, may be missed. */
	if (events->is_async)
		PF_TRY(pf_jfr_chunk_index(&reader->chunk, NULL));
	for (struct pf_jfr_sample sample; pf_jfr_events_next(events, &sample);) {
		if (sample.which == PF_JFR_COUNTER)
			PF_TRY(note_counter(reader, pf_jfr_class_name(events, sample.which)));
		if (sample.which == PF_JFR_MALLOC && !note_call(reader, &sample))
			return pf_error_nomem();
		reader->present[sample.which] |= !sample.is_free;
		pf_jfr_events_skip_like(events, &sample);
		reader->has_exact_allocations |=
			sample.which == PF_JFR_ALLOC && !sample.is_estimate;
	}
	reader->present[PF_JFR_CPU_TIME] |= events->lost_samples > 0;
	reader->pid = reader->pid ?: events->pid;
	reader->lost_samples += events->lost_samples;
	reader->lost_bytes += events->lost_bytes;
	return NULL;
}

/* Declares it if need be: the files of a recording folder, one for each JVM, share events. */
static struct pf_error *find_event(struct pf_sink *sink, const char *name, enum pf_jfr_class which,
				   uint32_t *index)
{
	for (*index = 0; *index < sink->profile->events.len; ++*index)
		if (strcmp(sink->profile->events.items[*index].name, name) == 0)
			return NULL;
	return pf_sink_declare(sink, name, pf_jfr_class_unit(which), index);
}

static bool is_left_out(const struct pf_sink *sink, enum pf_jfr_class which)
{
	return pf_sink_flag(sink, PF_READ_WALL) && which != PF_JFR_WALL;
}

static struct pf_error *declare_events(struct jfr_reader *reader)
{
	struct pf_sink *sink = reader->sink;
	uint32_t index;
	if (!pf_jfr_heap_match(&reader->heap))
		return pf_error_nomem();
	reader->present[PF_JFR_MALLOC_LIVE] = reader->heap.live.len;
	if (pf_sink_flag(sink, PF_READ_WALL) && !reader->present[PF_JFR_WALL])
		return pf_error_create("--wall: this recording has no wall-clock samples");
	for (enum pf_jfr_class which = 0; which < PF_JFR_CLASS_COUNT; which++) {
		if (!reader->present[which] || is_left_out(sink, which))
			continue;
		for (size_t i = 0; which == PF_JFR_COUNTER && i < reader->counters.len; i++)
			PF_TRY(find_event(sink, reader->counters.items[i], which, &index));
		if (which != PF_JFR_COUNTER)
			PF_TRY(find_event(sink, pf_jfr_class_name(NULL, which), which, &index));
		if (which == PF_JFR_WALL)
			sink->profile->wall = (struct pf_wait_view){ PF_ABSENT, index + 1 };
		if (which == PF_JFR_CPU_TIME) {
			pf_sink_lose(sink, index, reader->lost_samples);
			sink->profile->quality.tells_losses = true;
		}
	}
	if (reader->lost_bytes)
		pf_diag_warn(sink->diag,
			     "the JVM dropped %" PRIu64 " bytes of events; record with a larger "
			     "-XX:FlightRecorderOptions:memorysize",
			     reader->lost_bytes);
	return NULL;
}

/* Whether the sink may ask for the stacks of an event. Without --event it takes the first. */
static bool may_be_chosen(const struct jfr_reader *reader, uint32_t event)
{
	const struct pf_sink *sink = reader->sink;
	if (!pf_sink_needs_stacks(sink))
		return false;
	return sink->profile->events.items[event].chosen ||
	       (!sink->opts->event && event <= reader->first_event);
}

static struct pf_error *deliver(struct jfr_reader *reader, struct pf_sample sample)
{
	const struct pf_intern *stacks = &reader->names.stacks;
	uint32_t stack = sample.stack, leaf = sample.values;
	sample.stack = sample.values = 0;
	if (!pf_sink_admit(reader->sink, &sample))
		return NULL;
	size_t size = pf_intern_len(stacks, stack), depth = size / sizeof(uint32_t);
	if (!pf_array_reserve(&reader->frames, depth + 1))
		return pf_error_nomem();
	memcpy(reader->frames.items, pf_intern_bytes(stacks, stack), size);
	reader->frames.items[depth] = leaf;
	reader->saw_cpu |= sample.cpu != PF_ABSENT;
	return pf_sink_add_frames(reader->sink, &sample, reader->frames.items, depth + (leaf != 0));
}

static struct pf_error *flush(struct jfr_reader *reader)
{
	pf_jfr_queue_sort(&reader->queue);
	for (struct pf_sample sample; pf_jfr_queue_take(&reader->queue, &sample);)
		if (!reader->sink->stopped)
			PF_TRY(deliver(reader, sample));
	pf_intern_deinit(&reader->names.stacks);
	return NULL;
}

/* Chunks overlap a little in time, so exact order costs keeping every sample until the end. */
static bool needs_exact_order(const struct pf_sink *sink)
{
	return pf_sink_needs_order(sink) || pf_filter_has(sink->opts->filter, PF_RULE_TIME);
}

/* Of an event that is not shown, only the total and the start matter. */
static void absorb(struct pf_sample *summary, const struct pf_jfr_sample *sample)
{
	summary->time = pf_min(summary->time, sample->time);
	pf_tally_add(&summary->tally, sample->tally);
}

static void set_stack(struct pf_sample *queued, struct pf_jfr_stack stack, int64_t tid)
{
	queued->stack = stack.frames;
	queued->truncated = stack.truncated;
	queued->unnamed = stack.unnamed;
	queued->cpu = stack.cpu;
	queued->tid = tid > 0 ? tid : PF_ABSENT;
}

static void name_sample(struct pf_jfr_names *names, const struct pf_jfr_sample *sample,
			struct pf_sample *queued)
{
	struct pf_jfr_value thread = pf_jfr_get(sample->event, sample->thread_field);
	set_stack(queued, pf_jfr_names_stack(names, pf_jfr_sample_stack(sample)),
		  (int64_t)pf_jfr_get_number(thread, "osThreadId"));
	queued->comm = pf_jfr_names_thread(names, thread);
	if (sample->subject_field)
		queued->values =
			pf_jfr_names_class(names, pf_jfr_get(sample->event, sample->subject_field));
	if (sample->which == PF_JFR_WALL)
		queued->cpu = PF_ABSENT;
}

static bool is_whole(const struct pf_jfr_sample *sample, struct pf_diag *diag)
{
	struct pf_cursor rest = sample->event.at;
	pf_jfr_skip(&rest, sample->event.type);
	if (rest.overrun)
		pf_diag_damage(diag, pf_error_at(pf_cursor_offset(&sample->event.at),
						 "an event is shorter than its fields"));
	return !rest.overrun;
}

/* Queues a sample like @queued for each thread of a dump. */
static struct pf_error *enqueue_dump(struct jfr_reader *reader, const struct pf_jfr_sample *sample,
				     struct pf_sample queued)
{
	pf_buf_truncate(&reader->dump, 0);
	pf_jfr_add_text(&reader->dump, pf_jfr_get(sample->event, "result"));
	struct pf_span text = { pf_buf_text(&reader->dump), reader->dump.len };
	for (struct pf_jfr_dumped_thread thread;
	     pf_jfr_dump_next(&reader->names, &text, &thread);) {
		queued.comm = thread.name;
		set_stack(&queued, thread.stack, thread.tid);
		reader->first_event = pf_min(reader->first_event, queued.event);
		if (!pf_jfr_queue_add(&reader->queue, &queued))
			return pf_error_nomem();
	}
	return reader->names.failed || reader->dump.failed ? pf_error_nomem() : NULL;
}

static struct pf_error *enqueue(struct jfr_reader *reader, const struct pf_jfr_events *events,
				const struct pf_jfr_sample *sample)
{
	struct pf_sample *summary = &reader->summaries[sample->which];
	if (summary->tally.count && !sample->is_dump) {
		absorb(summary, sample);
		return NULL;
	}
	struct pf_sample queued = PF_SAMPLE_INIT;
	queued.time = sample->time;
	queued.tally = sample->tally;
	queued.pid = reader->pid ? (int64_t)reader->pid : PF_ABSENT;
	PF_TRY(find_event(reader->sink, pf_jfr_class_name(events, sample->which), sample->which,
			  &queued.event));
	if (sample->is_dump)
		return enqueue_dump(reader, sample, queued);
	bool is_shown = may_be_chosen(reader, queued.event);
	if (is_shown && !is_whole(sample, reader->sink->diag))
		return NULL;
	reader->first_event = pf_min(reader->first_event, queued.event);
	if (!is_shown) {
		*summary = queued;
		return NULL;
	}
	name_sample(&reader->names, sample, &queued);
	reader->budget -=
		(int64_t)(pf_intern_len(&reader->names.stacks, queued.stack) / sizeof(uint32_t));
	if (reader->names.failed || !pf_jfr_queue_add(&reader->queue, &queued))
		return pf_error_nomem();
	return NULL;
}

static struct pf_error *enqueue_summaries(struct jfr_reader *reader)
{
	for (size_t i = 0; i < PF_JFR_CLASS_COUNT; i++) {
		struct pf_sample *summary = &reader->summaries[i];
		if (summary->tally.count && !pf_jfr_queue_add(&reader->queue, summary))
			return pf_error_nomem();
		summary->tally.count = 0;
	}
	return NULL;
}

static struct pf_error *read_chunk(struct jfr_reader *reader, struct pf_jfr_events *events)
{
	uint64_t orphans = 0;
	PF_TRY(pf_jfr_chunk_index(&reader->chunk, reader->sink->diag));
	pf_jfr_names_start(&reader->names, &reader->chunk);
	for (struct pf_jfr_sample sample; pf_jfr_events_next(events, &sample);) {
		reader->pid = events->pid ?: reader->pid;
		if (sample.is_free || is_left_out(reader->sink, sample.which) ||
		    (sample.is_estimate && reader->has_exact_allocations))
			continue;
		/* Stacks are written after their samples. */
		if (reader->chunk.cut && !sample.is_dump && !pf_jfr_sample_stack(&sample).type) {
			orphans += sample.tally.count;
			continue;
		}
		PF_TRY(enqueue(reader, events, &sample));
		if (sample.which == PF_JFR_MALLOC &&
		    pf_jfr_heap_is_live(&reader->heap, pf_cursor_offset(&sample.event.at))) {
			sample.which = PF_JFR_MALLOC_LIVE;
			PF_TRY(enqueue(reader, events, &sample));
		}
	}
	PF_TRY(enqueue_summaries(reader));
	if (orphans && reader->sink->diag && reader->sink->diag->damage) {
		struct pf_diag *diag = reader->sink->diag;
		diag->damage = pf_error_prefix(diag->damage,
					       "%" PRIu64 " samples lost their stacks", orphans);
	}
	return needs_exact_order(reader->sink) || reader->budget < 0 ? NULL : flush(reader);
}

struct pf_error *pf_jfr_read(struct pf_stream *stream, struct pf_sink *sink)
{
	PF_CLEANUP(reader_deinit)
	struct jfr_reader reader = { .sink = sink, .names.sink = sink, .first_event = UINT32_MAX };
	sink->profile->has_clock = true; /* Its times count from the epoch. */
	PF_TRY(pf_import_refuse_waits(sink, PF_READ_OFF_CPU, INPUT));
	PF_TRY(pf_import_refuse_fields(sink, INPUT));
	pf_import_note_unused(sink, PF_READ_ADDRS, INPUT);
	PF_TRY(pf_stream_as_file(stream, &reader.fd, &reader.file_size));
	reader.allowance =
		FREE_BUDGET +
		BUDGET_PER_BYTE * (int64_t)pf_min(reader.file_size,
						  USUAL_EXPANSION * pf_stream_taken(stream));
	PF_TRY(each_chunk(&reader, NULL, survey_chunk));
	PF_TRY(declare_events(&reader));
	PF_TRY(each_chunk(&reader, sink->diag, read_chunk));
	PF_TRY(flush(&reader));
	if (!reader.saw_cpu)
		pf_import_note_unused(sink, PF_READ_CPU, "samples that recorded no CPU");
	return NULL;
}
