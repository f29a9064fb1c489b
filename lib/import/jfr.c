/*
 * Reading a JFR file, one chunk in memory at a time. A first pass finds which events have samples,
 * so that they can be declared in a fixed order. The second names and delivers the samples, which
 * threads write in batches, in time order.
 */
#include "import/import.h"

#include "import/jfr_event.h"
#include "import/jfr_names.h"
#include "import/options.h"

#include <inttypes.h>

#define INPUT "JFR"
/* The work that a file may ask for in one pass: this much, and more for each of its bytes. */
#define FREE_CREDIT ((int64_t)1 << 29)
#define CREDIT_PER_BYTE 512
/* Of a compressed file, only this many times its size earns credit. */
#define USUAL_EXPANSION 8

/* A sample that waits for its turn. It does not depend on its chunk. */
struct pending {
	int64_t time, tid;
	struct pf_tally tally;
	struct pf_jfr_stack stack;
	uint32_t event, comm, leaf, pid;
	size_t order;
};

struct jfr_reader {
	struct pf_sink *sink;
	int fd;
	uint64_t file_size;
	int64_t allowance, credit; /* For a pass, and what is left of that. */
	struct pf_jfr_chunk chunk;
	struct pf_jfr_names names;
	bool present[PF_JFR_CLASS_COUNT];

	bool has_exact_allocations;
	uint32_t first_event; /* The lowest index that has had a sample so far. */
	uint32_t pid;
	uint64_t lost_samples, lost_bytes;
	bool saw_cpu;
	PF_ARRAY(struct pending) queue;
	size_t summaries[PF_JFR_CLASS_COUNT]; /* Indexes in the queue, plus 1. */
	struct pf_ids frames;
};

typedef struct pf_error *chunk_fn(struct jfr_reader *reader, struct pf_jfr_events *events);

static void reader_deinit(struct jfr_reader *reader)
{
	pf_jfr_chunk_deinit(&reader->chunk);
	pf_jfr_names_deinit(&reader->names);
	free(reader->queue.items);
	pf_ids_deinit(&reader->frames);
}

static struct pf_error *each_chunk(struct jfr_reader *reader, struct pf_diag *diag, chunk_fn *visit)
{
	struct pf_jfr_chunk *chunk = &reader->chunk;
	uint64_t offset = 0;
	reader->credit = reader->allowance;
	do {
		PF_CLEANUP(pf_jfr_events_deinit) struct pf_jfr_events events = { 0 };
		PF_TRY(pf_jfr_chunk_load(chunk, reader->fd, offset, reader->file_size, diag));
		PF_TRY(pf_jfr_events_init(&events, chunk, &reader->credit));
		PF_TRY(visit(reader, &events));
		if (events.scratch.failed)
			return pf_error_nomem();
		if (reader->credit < 0)
			return pf_error_at(offset, "the samples, stacks and names are past the "
						   "limit for a file of this size");
		offset += chunk->size;
		pf_diag_progress(diag, pf_min(offset, reader->file_size), reader->file_size);
	} while (!chunk->cut && offset < reader->file_size && !reader->sink->stopped);
	return NULL;
}

static struct pf_error *survey_chunk(struct jfr_reader *reader, struct pf_jfr_events *events)
{
	/* Constants tell async-profiler's events apart. Else only lock, the last, may be missed. */
	if (events->is_async)
		PF_TRY(pf_jfr_chunk_index(&reader->chunk, NULL));
	for (struct pf_jfr_sample sample; pf_jfr_events_next(events, &sample);) {
		reader->present[sample.which] = true;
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
static struct pf_error *find_event(struct pf_sink *sink, enum pf_jfr_class which, uint32_t *index)
{
	for (*index = 0; *index < sink->profile->events.len; ++*index)
		if (strcmp(sink->profile->events.items[*index].name, pf_jfr_class_name(which)) == 0)
			return NULL;
	return pf_sink_declare(sink, pf_jfr_class_name(which), pf_jfr_class_unit(which), index);
}

static bool is_left_out(const struct pf_sink *sink, enum pf_jfr_class which)
{
	return pf_sink_flag(sink, PF_READ_WALL) && which != PF_JFR_WALL;
}

static struct pf_error *declare_events(struct jfr_reader *reader)
{
	struct pf_sink *sink = reader->sink;
	uint32_t index;
	if (pf_sink_flag(sink, PF_READ_WALL) && !reader->present[PF_JFR_WALL])
		return pf_error_create("--wall: this recording has no wall-clock samples");
	for (enum pf_jfr_class which = 0; which < PF_JFR_CLASS_COUNT; which++) {
		if (!reader->present[which] || is_left_out(sink, which))
			continue;
		PF_TRY(find_event(sink, which, &index));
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

static int compare_pending(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;
	return PF_COMPARE(a->time, b->time) ?: PF_COMPARE(a->order, b->order);
}

static struct pf_error *deliver(struct jfr_reader *reader, const struct pending *pending)
{
	const struct pf_intern *stacks = &reader->names.stacks;
	struct pf_sample sample = {
		.event = pending->event,
		.comm = pending->comm,
		.time = pending->time,
		.pid = pending->pid ? (int64_t)pending->pid : PF_ABSENT,
		.tid = pending->tid > 0 ? pending->tid : PF_ABSENT,
		.cpu = pending->stack.cpu,
		.tally = pending->tally,
		.truncated = pending->stack.truncated,
		.unnamed = pending->stack.unnamed,
	};
	if (!pf_sink_admit(reader->sink, &sample))
		return NULL;
	size_t size = pf_intern_len(stacks, pending->stack.frames), depth = size / sizeof(uint32_t);
	if (!pf_array_reserve(&reader->frames, depth + 1))
		return pf_error_nomem();
	memcpy(reader->frames.items, pf_intern_bytes(stacks, pending->stack.frames), size);
	reader->frames.items[depth] = pending->leaf;
	reader->saw_cpu |= sample.cpu != PF_ABSENT;
	return pf_sink_add_frames(reader->sink, &sample, reader->frames.items,
				  depth + (pending->leaf != 0));
}

static struct pf_error *flush(struct jfr_reader *reader)
{
	pf_array_sort(&reader->queue, compare_pending);
	for (size_t i = 0; i < reader->queue.len && !reader->sink->stopped; i++)
		PF_TRY(deliver(reader, &reader->queue.items[i]));
	reader->queue.len = 0;
	memset(reader->summaries, 0, sizeof(reader->summaries));
	pf_intern_deinit(&reader->names.stacks);
	return NULL;
}

/* Chunks overlap a little in time, so exact order costs keeping every sample until the end. */
static bool needs_exact_order(const struct pf_sink *sink)
{
	return pf_sink_needs_order(sink) || pf_filter_has(sink->opts->filter, PF_RULE_TIME);
}

/* The samples of an event that is not shown wait as one: only their total and start matter. */
static void absorb(struct pending *summary, const struct pf_jfr_sample *sample)
{
	summary->time = pf_min(summary->time, sample->time);
	summary->tally.count += sample->tally.count;
	summary->tally.weight += sample->tally.weight;
}

static void name_sample(struct pf_jfr_names *names, const struct pf_jfr_sample *sample,
			struct pending *pending)
{
	struct pf_jfr_value thread = pf_jfr_get(sample->event, sample->thread_field);
	pending->stack = pf_jfr_names_stack(names, pf_jfr_sample_stack(sample));
	pending->comm = pf_jfr_names_thread(names, thread);
	pending->tid = (int64_t)pf_jfr_get_number(thread, "osThreadId");
	if (sample->subject_field)
		pending->leaf =
			pf_jfr_names_class(names, pf_jfr_get(sample->event, sample->subject_field));
	if (sample->which == PF_JFR_WALL)
		pending->stack.cpu = PF_ABSENT;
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

static struct pf_error *enqueue(struct jfr_reader *reader, const struct pf_jfr_sample *sample)
{
	size_t *summary = &reader->summaries[sample->which];
	if (*summary) {
		absorb(&reader->queue.items[*summary - 1], sample);
		return NULL;
	}
	struct pending pending = { .time = sample->time,
				   .tally = sample->tally,
				   .pid = reader->pid,
				   .order = reader->queue.len };
	PF_TRY(find_event(reader->sink, sample->which, &pending.event));

	if (!may_be_chosen(reader, pending.event))
		*summary = reader->queue.len + 1;
	else if (is_whole(sample, reader->sink->diag))
		name_sample(&reader->names, sample, &pending);
	else
		return NULL;
	reader->credit -= (int64_t)(pf_intern_len(&reader->names.stacks, pending.stack.frames) /
				    sizeof(uint32_t));
	reader->first_event = pf_min(reader->first_event, pending.event);
	return reader->names.failed || !pf_array_push(&reader->queue, pending) ? pf_error_nomem() :
										 NULL;
}

static struct pf_error *read_chunk(struct jfr_reader *reader, struct pf_jfr_events *events)
{
	uint64_t orphans = 0;
	PF_TRY(pf_jfr_chunk_index(&reader->chunk, reader->sink->diag));
	pf_jfr_names_start(&reader->names, &reader->chunk);
	for (struct pf_jfr_sample sample; pf_jfr_events_next(events, &sample);) {
		reader->pid = events->pid ?: reader->pid;
		if (is_left_out(reader->sink, sample.which) ||
		    (sample.is_estimate && reader->has_exact_allocations))
			continue;
		/* Stacks are written after their samples. */
		if (reader->chunk.cut && !pf_jfr_sample_stack(&sample).type)
			orphans += sample.tally.count;
		else
			PF_TRY(enqueue(reader, &sample));
	}
	if (orphans && reader->sink->diag && reader->sink->diag->damage) {
		struct pf_diag *diag = reader->sink->diag;
		diag->damage = pf_error_prefix(diag->damage,
					       "%" PRIu64 " samples lost their stacks", orphans);
	}
	return needs_exact_order(reader->sink) || reader->credit < 0 ? NULL : flush(reader);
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
		FREE_CREDIT +
		CREDIT_PER_BYTE * (int64_t)pf_min(reader.file_size,
						  USUAL_EXPANSION * pf_stream_taken(stream));
	PF_TRY(each_chunk(&reader, NULL, survey_chunk));
	PF_TRY(declare_events(&reader));
	PF_TRY(each_chunk(&reader, sink->diag, read_chunk));
	PF_TRY(flush(&reader));
	if (!reader.saw_cpu)
		pf_import_note_unused(sink, PF_READ_CPU, "samples that recorded no CPU");
	return NULL;
}
