/* Choosing the events that the options mean, and turning rows into samples. */
#include "saved/replay.h"

#include "base/text.h"
#include "profile/labels.h"
#include "saved/fields.h"

#define AHEAD ((size_t)6)

struct replay {
	struct pf_part *part;
	struct pf_sink *sink;
	struct pf_part_stacks stacks;
	struct pf_part_fields fields;
	struct pf_ids events; /* By row: one more than the sink's index, or 0 to leave it out. */
	struct pf_ids causes; /* By row. */
	bool only_waits, needs_values;
	struct pf_ids frames;
};

static void replay_deinit(struct replay *replay)
{
	pf_part_stacks_deinit(&replay->stacks);
	pf_part_fields_deinit(&replay->fields);
	pf_ids_deinit(&replay->events);
	pf_ids_deinit(&replay->causes);
	pf_ids_deinit(&replay->frames);
}

/* From a column that holds one more than a number, or 0 for none. */
static int64_t optional(uint64_t cell)
{
	return (int64_t)(cell - 1);
}

static struct pf_error *declare(struct replay *replay, size_t row, const char *name)
{
	const char *unit = pf_part_text(replay->part, PF_FLAME_EVENTS, PF_COL_EVENT_UNIT, row);
	const char *field = pf_sink_weight_field(replay->sink);
	uint32_t index;
	if (*unit && field)
		unit = pf_event_field_unit(field);
	PF_TRY(pf_sink_declare(replay->sink, name, *unit ? unit : NULL, &index));
	replay->events.items[row] = index + 1;
	return NULL;
}

/* The last row that tells of the view @id, or 0. */
static size_t find_view(const struct pf_part *part, unsigned int id)
{
	size_t row = pf_part_rows(part, PF_FLAME_VIEWS);
	while (row && pf_part_cell(part, PF_FLAME_VIEWS, PF_COL_VIEW_ID, row) != id)
		row--;
	return row;
}

static struct pf_error *declare_waits(struct replay *replay, bool wall)
{
	const struct pf_part *part = replay->part;
	const char *name = wall ? "wall" : "off-cpu";
	size_t view = find_view(part, wall ? PF_FLAME_WALL : PF_FLAME_OFF_CPU);
	size_t event = pf_part_cell(part, PF_FLAME_VIEWS, PF_COL_VIEW_EVENT, view);
	PF_AUTO_BUF struct pf_buf refusal = { 0 };
	pf_text_add_printable(&refusal,
			      pf_part_text(part, PF_FLAME_VIEWS, PF_COL_VIEW_REFUSAL, view));
	if (pf_part_fields_named(replay->sink))
		return pf_error_usage("--off-cpu and --wall take no tracepoint field");
	if (refusal.len)
		return pf_error_create("%s", refusal.data);
	if (!event)
		return pf_error_create("--%s: what was saved does not tell of waits; record with "
				       "flamegraph-record --off-cpu",
				       name);
	replay->only_waits = !wall;
	replay->sink->profile->start =
		optional(pf_part_cell(part, PF_FLAME_VIEWS, PF_COL_VIEW_START, view));
	return declare(replay, event, name);
}

/* For a sink that saves the samples again. */
static struct pf_wait_view copy_view(struct replay *replay, unsigned int id)
{
	const struct pf_part *part = replay->part;
	size_t row = find_view(part, id);
	return (struct pf_wait_view){
		.start = optional(pf_part_cell(part, PF_FLAME_VIEWS, PF_COL_VIEW_START, row)),
		.event = replay->events
				 .items[pf_part_cell(part, PF_FLAME_VIEWS, PF_COL_VIEW_EVENT, row)],
		.refusal = pf_part_stacks_string(
			&replay->stacks,
			pf_part_cell(part, PF_FLAME_VIEWS, PF_COL_VIEW_REFUSAL, row)),
	};
}

static struct pf_error *declare_events(struct replay *replay)
{
	const struct pf_part *part = replay->part;
	struct pf_sink *sink = replay->sink;
	size_t rows = pf_part_rows(part, PF_FLAME_EVENTS);
	if (!pf_array_extend(&replay->events, rows + 1))
		return pf_error_nomem();
	if (pf_sink_flag(sink, PF_READ_OFF_CPU | PF_READ_WALL) && pf_sink_needs_stacks(sink))
		return declare_waits(replay, pf_sink_flag(sink, PF_READ_WALL));
	/* With a field, the first sample is the first that has it. */
	if (!pf_part_fields_named(sink))
		sink->profile->start = optional(pf_part_origin(part, PF_COL_ORIGIN_START));
	for (size_t row = 1; row <= rows; row++) {
		bool is_derived = pf_part_cell(part, PF_FLAME_EVENTS, PF_COL_EVENT_DERIVED, row);
		if (is_derived && !sink->goal.is_saving)
			continue;
		PF_TRY(declare(replay, row,
			       pf_part_text(part, PF_FLAME_EVENTS, PF_COL_EVENT_NAME, row)));
		sink->profile->events.items[replay->events.items[row] - 1].is_derived = is_derived;
	}
	sink->profile->off_cpu = copy_view(replay, PF_FLAME_OFF_CPU);
	sink->profile->wall = copy_view(replay, PF_FLAME_WALL);
	return NULL;
}

static void take_origin(struct replay *replay)
{
	const struct pf_part *part = replay->part;
	struct pf_profile *profile = replay->sink->profile;
	uint64_t flags = pf_part_origin(part, PF_COL_ORIGIN_FLAGS);
	profile->format =
		pf_part_stacks_string(&replay->stacks, pf_part_origin(part, PF_COL_ORIGIN_FORMAT));
	profile->host =
		pf_part_stacks_string(&replay->stacks, pf_part_origin(part, PF_COL_ORIGIN_HOST));
	profile->has_clock = flags & PF_FLAME_HAS_CLOCK;
	profile->clock_offset = (int64_t)pf_part_origin(part, PF_COL_ORIGIN_CLOCK);
	profile->quality.tells_losses = flags & PF_FLAME_TELLS_LOSSES;
	profile->quality.throttled = flags & PF_FLAME_THROTTLED;
	profile->quality.maker = flags & PF_FLAME_RECORDER_COPIES ? PF_MAKER_RECORDER_COPIES :
				 flags & PF_FLAME_RECORDER_CHAINS ? PF_MAKER_RECORDER_CHAINS :
								    PF_MAKER_PERF;
	if (pf_sink_flag(replay->sink, PF_READ_ADDRS) && replay->stacks.lacks_address &&
	    !(flags & PF_FLAME_HAS_ADDRESSES))
		pf_diag_note(
			replay->sink->diag,
			"--addrs shows no address for code outside any binary, as a saved profile "
			"holds no absolute address; to keep those, save the recording with "
			"--addrs");
}

static bool take_causes(struct replay *replay)
{
	const struct pf_part *part = replay->part;
	size_t rows = pf_part_rows(part, PF_FLAME_CAUSES);
	if (!pf_array_extend(&replay->causes, rows + 1))
		return false;
	for (size_t row = 1; row <= rows; row++) {
		uint64_t flaw = pf_part_cell(part, PF_FLAME_CAUSES, PF_COL_CAUSE_FLAW, row);
		if (flaw > PF_FLAW_UNNAMED)
			continue;
		replay->causes.items[row] = pf_quality_cause(
			&replay->sink->profile->quality, flaw,
			pf_part_text(part, PF_FLAME_CAUSES, PF_COL_CAUSE_MODULE, row),
			pf_part_text(part, PF_FLAME_CAUSES, PF_COL_CAUSE_REASON, row),
			pf_part_text(part, PF_FLAME_CAUSES, PF_COL_CAUSE_REMEDY, row));
	}
	return true;
}

static void take_losses(struct replay *replay)
{
	const struct pf_part *part = replay->part;
	for (size_t row = 1; row <= pf_part_rows(part, PF_FLAME_LOSSES); row++) {
		size_t event = pf_part_cell(part, PF_FLAME_LOSSES, PF_COL_LOSS_EVENT, row);
		size_t cause = pf_part_cell(part, PF_FLAME_LOSSES, PF_COL_LOSS_CAUSE, row);
		uint64_t samples = pf_part_cell(part, PF_FLAME_LOSSES, PF_COL_LOSS_SAMPLES, row);
		if (cause && (!event || replay->events.items[event]))
			pf_quality_count(&replay->sink->profile->quality,
					 replay->causes.items[cause], samples);
		else if (replay->events.items[event])
			pf_sink_lose(replay->sink, replay->events.items[event] - 1, samples);
	}
}

static void repeat_messages(const struct replay *replay, const char *prefix)
{
	const struct pf_part *part = replay->part;
	struct pf_diag *diag = replay->sink->diag;
	for (size_t row = 1; row <= pf_part_rows(part, PF_FLAME_MESSAGES); row++) {
		uint64_t level = pf_part_cell(part, PF_FLAME_MESSAGES, PF_COL_MESSAGE_LEVEL, row);
		PF_AUTO_BUF struct pf_buf text = { 0 };
		pf_buf_add_string(&text, prefix);
		pf_text_add_printable(
			&text, pf_part_text(part, PF_FLAME_MESSAGES, PF_COL_MESSAGE_TEXT, row));
		if (level == PF_MESSAGE_DAMAGE)
			pf_diag_damage(diag, pf_error_create("%s", pf_buf_text(&text)));
		else if (pf_sink_needs_stacks(replay->sink))
			(level == PF_MESSAGE_NOTE ? pf_diag_note :
						    pf_diag_warn)(diag, "%s", pf_buf_text(&text));
	}
}

/* In another part, the pid may have been that of another machine's process. */
static void take_container(struct replay *replay, size_t row, int64_t pid)
{
	struct pf_profile *profile = replay->sink->profile;
	uint32_t name =
		pf_part_stacks_string(&replay->stacks, pf_part_cell(replay->part, PF_FLAME_THREADS,
								    PF_COL_THREAD_CONTAINER, row));
	if (name)
		profile->strings.failed |= !pf_map_set(&profile->containers, pid, name);
	else
		pf_map_remove(&profile->containers, pid);
}

static void take_thread(struct replay *replay, size_t row, struct pf_sample *sample)
{
	const struct pf_part *part = replay->part;
	sample->comm = pf_part_stacks_string(
		&replay->stacks, pf_part_cell(part, PF_FLAME_THREADS, PF_COL_THREAD_NAME, row));
	sample->pid = optional(pf_part_cell(part, PF_FLAME_THREADS, PF_COL_THREAD_PID, row));
	sample->tid = optional(pf_part_cell(part, PF_FLAME_THREADS, PF_COL_THREAD_TID, row));
	if (pf_sink_flag(replay->sink, PF_READ_CONTAINER) || replay->sink->goal.is_saving)
		take_container(replay, row, sample->pid);
	if (pf_unlikely(!sample->comm) && sample->tid != PF_ABSENT &&
	    pf_sink_flag(replay->sink, PF_READ_PID | PF_READ_TID))
		sample->comm = pf_intern_add_string(&replay->sink->profile->strings, "[unknown]");
}

/* Folded text has no threads, so the labels at the root of the stack stand for one. */
static struct pf_error *add_folded(struct replay *replay, struct pf_sample *sample)
{
	struct pf_profile *profile = replay->sink->profile;
	struct pf_ids *frames = &replay->frames;
	size_t taken = frames->len = 0;
	if (!pf_stack_append(pf_profile_stack(profile, sample->stack), frames))
		return pf_error_nomem();
	if (frames->len > 1) {
		uint32_t name = pf_profile_frame(profile, frames->items[0])->name;
		sample->cpu = pf_label_cpu(pf_span_interned(&profile->strings, name));
		taken = sample->cpu != PF_ABSENT;
	}
	if (frames->len) {
		const struct pf_frame *frame = pf_profile_frame(profile, frames->items[taken++]);
		PF_AUTO_FREE char *name =
			pf_string_format("%s%s", pf_profile_string(profile, frame->name),
					 pf_frame_suffix(frame, PF_ANNOTATE_JIT));
		profile->strings.failed |= !name;
		sample->comm = pf_intern_add_string(&profile->strings, name);
	}
	return pf_sink_add_frames(replay->sink, sample, taken ? frames->items + taken : NULL,
				  frames->len - taken);
}

static struct pf_error *add_with_values(struct replay *replay, struct pf_sample *sample,
					const struct pf_field_value *values, size_t count)
{
	struct pf_sink *sink = replay->sink;
	uint32_t leaf = 0;
	bool has_fields = true;
	if (sink->goal.is_saving)
		sample->values =
			pf_intern_add(&sink->profile->values, values, count * sizeof(*values));
	else
		PF_TRY(pf_part_fields_apply(&replay->fields, values, count, sample, &leaf,
					    &has_fields));
	if ((!has_fields && pf_sink_needs_stacks(sink)) || !pf_sink_admit(sink, sample))
		return NULL;
	if (leaf)
		PF_TRY(pf_profile_add_leaf(sink->profile, leaf, &replay->frames, &sample->stack));
	return pf_sink_add(sink, sample);
}

/* Whether the innermost frame that is code has no name. It may have got one since it was saved. */
static bool ends_unnamed(const struct pf_profile *profile, uint32_t id)
{
	struct pf_stack stack = pf_profile_stack(profile, id);
	for (size_t i = stack.depth; i--;) {
		const struct pf_frame *frame = pf_profile_frame(profile, pf_stack_frame(stack, i));
		if (pf_kind_is_code(frame->kind))
			return frame->flags & PF_FRAME_UNNAMED;
	}
	return true;
}

#define CELL(column, index) rows->columns[PF_COL_SAMPLE_##column].items[index]

/* The row's stack is the profile's by now. A sample that is left out gets PF_NO_EVENT. */
static void make_sample(struct replay *replay, const struct pf_rows *rows, size_t i,
			struct pf_sample *sample)
{
	*sample = (struct pf_sample){
		.time = optional(CELL(TIME, i)),
		.cpu = optional(CELL(CPU, i)),
		.tally = { CELL(COUNT, i), CELL(WEIGHT, i) },
		.event = replay->only_waits && !CELL(WAIT, i) ?
				 PF_NO_EVENT :
				 replay->events.items[CELL(EVENT, i)] - 1,
		.stack = CELL(STACK, i),
		.truncated = replay->causes.items[CELL(TRUNCATED, i)],
		.unnamed = replay->causes.items[CELL(UNNAMED, i)],
		.type = CELL(WAIT, i) ? PF_SAMPLE_WAIT : PF_SAMPLE_POINT,
		.decimals = CELL(DECIMALS, i),
		.stitched = CELL(STITCHED, i),
	};
	take_thread(replay, CELL(THREAD, i), sample);
	if (sample->unnamed && replay->part->binaries &&
	    !ends_unnamed(replay->sink->profile, sample->stack))
		sample->unnamed = 0;
}

static struct pf_error *add_sample(struct replay *replay, struct pf_sample *sample,
				   const struct pf_field_value *values, size_t count)
{
	struct pf_sink *sink = replay->sink;
	if (sample->event == PF_NO_EVENT)
		return NULL;
	if (values && (count || !sink->goal.is_saving))
		return add_with_values(replay, sample, values, count);
	if (pf_unlikely(!sink->profile->events.items[sample->event].unit) && !sample->comm &&
	    pf_sink_needs_thread(sink))
		return add_folded(replay, sample);
	return pf_stage_add(sink->first, sample);
}

/* Adds @count rows from @first on. Sets *@lacks_values if it cannot go on for want of those. */
static struct pf_error *add_block(struct replay *replay, struct pf_rows *rows, size_t first,
				  size_t count, bool *lacks_values)
{
	struct pf_sink *sink = replay->sink;
	const struct pf_stage *expecting = pf_stage_expecting(sink->first);
	struct pf_sample samples[PF_REPLAY_BLOCK];
	/* The stacks of an event that is not shown need not be spelled out. */
	for (size_t i = first; i < first + count; i++)
		if (!replay->events.items[CELL(EVENT, i)] || !pf_sink_needs_stacks(sink))
			CELL(STACK, i) = 0;
	PF_TRY(pf_part_stacks_get(&replay->stacks, &CELL(STACK, first), count));
	for (size_t i = 0; i < count; i++)
		make_sample(replay, rows, first + i, &samples[i]);
	for (size_t i = 0; i < count && !sink->stopped; i++) {
		const struct pf_field_value *values = NULL;
		if (expecting && i + 2 * AHEAD < count)
			expecting->type->expect(expecting, &samples[i + AHEAD],
						&samples[i + 2 * AHEAD]);
		if (replay->needs_values &&
		    !(values = pf_part_fields_take(&replay->fields, CELL(VALUES, first + i)))) {
			*lacks_values = true;
			break;
		}
		PF_TRY(add_sample(replay, &samples[i], values, CELL(VALUES, first + i)));
	}
	return NULL;
}

/* Sets *@fault if the chunk cannot be used from some row on. */
static struct pf_error *add_batch(struct replay *replay, const struct pf_flame_chunk *chunk,
				  struct pf_rows *rows, struct pf_error **fault)
{
	bool lacks_values = false;
	if (chunk->table == PF_FLAME_VALUES && !replay->needs_values)
		return NULL;
	if ((*fault = pf_part_unpack(replay->part, chunk, rows)))
		return NULL;
	if (chunk->table == PF_FLAME_VALUES)
		return pf_part_fields_queue(&replay->fields, rows);
	for (size_t i = 0; i < rows->count && !lacks_values && !replay->sink->stopped;
	     i += PF_REPLAY_BLOCK)
		PF_TRY(add_block(replay, rows, i, pf_min(PF_REPLAY_BLOCK, rows->count - i),
				 &lacks_values));
	if (lacks_values)
		*fault = pf_error_at(chunk->offset, "a sample's values are missing");
	return NULL;
}

static struct pf_error *add_samples(struct replay *replay)
{
	const struct pf_part *part = replay->part;
	PF_CLEANUP(pf_rows_deinit) struct pf_rows rows = { 0 };
	struct pf_error *fault = NULL;
	for (size_t i = 0; i < part->batches.len && !fault && !replay->sink->stopped; i++)
		PF_TRY(add_batch(replay, &part->batches.items[i], &rows, &fault));
	if (fault)
		pf_diag_damage(replay->sink->diag, fault);
	return NULL;
}

struct pf_error *pf_part_replay(struct pf_part *part, const char *prefix, struct pf_sink *sink)
{
	PF_CLEANUP(replay_deinit)
	struct replay replay = {
		.part = part,
		.sink = sink,
		.stacks = { part, sink->profile, sink->opts->flags },
		.fields = { sink, &replay.stacks },
		.needs_values = sink->goal.is_saving || pf_part_fields_named(sink),
	};
	if (part->damage)
		pf_diag_damage(sink->diag, PF_TAKE(part->damage));
	if (!part->batches.len)
		return NULL;
	PF_TRY(pf_part_stacks_init(&replay.stacks));
	if (!take_causes(&replay))
		return pf_error_nomem();
	take_origin(&replay);
	PF_TRY(declare_events(&replay));
	repeat_messages(&replay, prefix);
	PF_TRY(add_samples(&replay));
	take_losses(&replay);
	return pf_part_fields_finish(&replay.fields);
}
