/*
 * Each string, function, location and stack gets a row when a sample first needs it. When any table
 * has a chunk's worth of new rows, all are written, so a cut file lacks nothing that its samples
 * use.
 */
#include "saved/writer.h"

#include "base/map.h"
#include "saved/addresses.h"
#include "saved/chunk.h"

#include <endian.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Times and ids have little repetition to find: level 5 makes a file only 3% smaller. */
#define COMPRESSION_LEVEL 1
#define STRING_BYTES_IN_CHUNK ((size_t)4 << 20)
/* In place of a location's row, for a frame that was inlined into the one before it. */
#define CONTINUES UINT32_MAX
#define RECENT_THREADS 256

_Static_assert(PF_FRAME_INLINED == 1 && PF_FRAME_UNNAMED == 2 && PF_FRAME_ANNOTATED == 4 &&
		       PF_FRAME_OUTERMOST == 8 && PF_FRAME_IN_FILE == 16 && PF_FLAW_LOST == 0 &&
		       PF_FLAW_TRUNCATED == 1 && PF_FLAW_UNNAMED == 2,
	       "files hold these numbers");

/* A row of the stacks. */
struct call {
	uint32_t caller, location;
};

struct thread {
	int64_t pid, tid;
	uint32_t comm, row;
};

struct pf_part_writer {
	const struct pf_profile *profile;
	struct pf_part_opts opts;
	struct pf_buf *file;
	struct pf_error *failure; /* The first; from then on rows are dropped. */
	struct pf_packer packer;
	struct pf_rows pending[PF_FLAME_TABLES];
	uint64_t rows[PF_FLAME_TABLES], chunks;
	/* In these a key's id is its row. */
	struct pf_intern strings, functions, locations, threads;
	struct thread recent_threads[RECENT_THREADS];
	PF_ARRAY(struct call) calls; /* By row. */
	struct pf_map branches;	     /* The rows of calls that do not follow their caller's row. */
	struct pf_map callers;	     /* The rows of whole lists of callers, by their hash. */
	/* These three are by the profile's ids, and hold 0 until a row is known. */
	struct pf_ids string_rows, stack_rows;
	struct pf_ids frame_rows; /* The location that the frame began last, or CONTINUES. */
	struct pf_ids frames;	  /* Of the stack at hand. */
	size_t end_offset;	  /* In the file: where the last finish put the end. */
};

static void fail(struct pf_part_writer *writer, struct pf_error *err)
{
	if (writer->failure)
		pf_error_destroy(err);
	else
		writer->failure = err;
}

static void flush(struct pf_part_writer *writer)
{
	for (enum pf_flame_table table = 0; table < PF_FLAME_TABLES && !writer->failure; table++) {
		if (!writer->pending[table].count)
			continue;
		writer->failure =
			pf_flame_chunk_write(&writer->packer, table, &writer->pending[table],
					     COMPRESSION_LEVEL, writer->file);
		writer->chunks++;
	}
}

/* Returns the row's number. */
static uint32_t add_row(struct pf_part_writer *writer, enum pf_flame_table table,
			const uint64_t values[PF_MAX_COLUMNS])
{
	struct pf_rows *rows = &writer->pending[table];
	if (!writer->failure && !pf_rows_add(rows, table, values))
		fail(writer, pf_error_nomem());
	if (rows->count == PF_ROWS_IN_CHUNK || rows->bytes.len > STRING_BYTES_IN_CHUNK)
		flush(writer);
	return ++writer->rows[table];
}

#define ADD_ROW(writer, table, ...) \
	add_row(writer, table, (const uint64_t[PF_MAX_COLUMNS]){ __VA_ARGS__ })

/* Sets *@row to that of @key in @table. True if the row has yet to be added. */
static bool is_new(struct pf_part_writer *writer, enum pf_flame_table table, struct pf_intern *keys,
		   const void *key, size_t len, uint32_t *row)
{
	*row = pf_intern_add(keys, key, len);
	if (keys->failed)
		fail(writer, pf_error_nomem());
	return *row > writer->rows[table];
}

/* Where @memo keeps the row for @id. NULL without memory. */
static uint32_t *find_memo(struct pf_part_writer *writer, struct pf_ids *memo, uint32_t id)
{
	if (pf_array_extend(memo, (size_t)id + 1))
		return &memo->items[id];
	fail(writer, pf_error_nomem());
	return NULL;
}

static uint32_t text_row(struct pf_part_writer *writer, struct pf_span text)
{
	uint32_t row;
	if (is_new(writer, PF_FLAME_STRINGS, &writer->strings, text.text, text.len, &row)) {
		pf_buf_add(&writer->pending[PF_FLAME_STRINGS].bytes, text.text, text.len);
		ADD_ROW(writer, PF_FLAME_STRINGS, text.len);
	}
	return row;
}

static uint32_t word_row(struct pf_part_writer *writer, const char *text)
{
	return text ? text_row(writer, pf_span_of(text)) : 0;
}

static uint32_t string_row(struct pf_part_writer *writer, uint32_t id)
{
	uint32_t *row = id ? find_memo(writer, &writer->string_rows, id) : NULL;
	if (row && !*row)
		*row = text_row(writer, pf_span_interned(&writer->profile->strings, id));
	return row ? *row : 0;
}

static uint32_t function_row(struct pf_part_writer *writer, const struct pf_frame *frame)
{
	uint32_t by_symbols =
		frame->by_symbols ?
			function_row(writer, pf_profile_frame(writer->profile, frame->by_symbols)) :
			0;
	uint32_t key[] = { frame->name,
			   frame->signature,
			   frame->file,
			   frame->module,
			   frame->build_id,
			   frame->kind,
			   frame->flags & PF_FLAME_FUNCTION_FLAGS,
			   by_symbols };
	uint64_t values[PF_MAX_COLUMNS];
	uint32_t row;
	if (!is_new(writer, PF_FLAME_FUNCTIONS, &writer->functions, key, sizeof(key), &row))
		return row;
	for (size_t i = 0; i < PF_ARRAY_SIZE(key); i++)
		values[i] = i < PF_COL_FUNCTION_KIND ? string_row(writer, key[i]) : key[i];
	return add_row(writer, PF_FLAME_FUNCTIONS, values);
}

/* @frames are those of one address: a function, and the ones that were inlined into it there. */
static uint32_t location_row(struct pf_part_writer *writer, const uint32_t *frames, size_t count)
{
	uint32_t row;
	if (!is_new(writer, PF_FLAME_LOCATIONS, &writer->locations, frames, count * sizeof(*frames),
		    &row))
		return row;
	for (size_t i = 0; i < count; i++) {
		const struct pf_frame *frame = pf_profile_frame(writer->profile, frames[i]);
		ADD_ROW(writer, PF_FLAME_LINES, function_row(writer, frame), frame->line);
	}
	const struct pf_frame *outer = pf_profile_frame(writer->profile, frames[0]);
	return ADD_ROW(writer, PF_FLAME_LOCATIONS, count,
		       outer->flags & PF_FRAME_OFFSET ? outer->offset + 1 : 0);
}

static bool continues_location(struct pf_part_writer *writer, uint32_t id)
{
	uint32_t *row = &writer->frame_rows.items[id];
	if (pf_unlikely(!*row)) {
		const struct pf_frame *frame = pf_profile_frame(writer->profile, id);
		if (pf_frame_has_host(frame) && !(frame->flags & PF_FRAME_OFFSET))
			*row = CONTINUES;
	}
	return *row == CONTINUES;
}

/* A frame with an offset always has the same frames inlined, so its last location mostly fits. */
static uint32_t find_location(struct pf_part_writer *writer, const uint32_t *frames, size_t count)
{
	uint32_t *last = &writer->frame_rows.items[*frames];
	size_t size = count * sizeof(*frames);
	if (*last == CONTINUES)
		return location_row(writer, frames, count);
	if (!*last || pf_intern_len(&writer->locations, *last) != size ||
	    (count > 1 && memcmp(pf_intern_bytes(&writer->locations, *last), frames, size) != 0))
		*last = location_row(writer, frames, count);
	return *last;
}

static uint32_t add_call(struct pf_part_writer *writer, struct call call)
{
	if (!pf_array_push(&writer->calls, call)) {
		fail(writer, pf_error_nomem());
		return 0;
	}
	return ADD_ROW(writer, PF_FLAME_STACKS, call.caller, call.location);
}

/* The new rows of one stack follow one another, so most calls are found without a hash table. */
static uint32_t call_row(struct pf_part_writer *writer, struct call call)
{
	uint32_t row = call.caller + 1;
	uint64_t key = (uint64_t)call.caller << 32 | call.location;
	if (row == writer->calls.len)
		return add_call(writer, call);
	if (memcmp(&writer->calls.items[row], &call, sizeof(call)) == 0)
		return row;
	row = pf_map_get(&writer->branches, key);
	if (!row && (row = add_call(writer, call)) && !pf_map_set(&writer->branches, key, row))
		fail(writer, pf_error_nomem());
	return row;
}

/* Most new stacks differ from an earlier one only in the leaf. 96 bits of the hash must agree. */
static uint32_t callers_row(struct pf_part_writer *writer, const uint32_t *frames, size_t count)
{
	XXH128_hash_t hash = XXH3_128bits(frames, count * sizeof(*frames));
	uint64_t known = pf_map_get(&writer->callers, hash.low64);
	uint32_t row = 0;
	if (known && known >> 32 == hash.high64 >> 32)
		return (uint32_t)known;
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && continues_location(writer, frames[end]);)
			end++;
		uint32_t location = find_location(writer, frames + first, end - first);
		row = call_row(writer, (struct call){ row, location });
	}
	if (row && !pf_map_set(&writer->callers, hash.low64, hash.high64 >> 32 << 32 | row))
		fail(writer, pf_error_nomem());
	return row;
}

/* A leaf gets a row without a search: it is rare, and harmless, that a caller has an equal one. */
static uint32_t add_stack(struct pf_part_writer *writer, uint32_t id)
{
	struct pf_ids *frames = &writer->frames;
	frames->len = 0;
	if (!pf_stack_append(pf_profile_stack(writer->profile, id), frames) ||
	    !pf_array_extend(&writer->frame_rows, pf_intern_count(&writer->profile->frames))) {
		fail(writer, pf_error_nomem());
		return 0;
	}
	size_t leaf = frames->len - 1;
	while (leaf && continues_location(writer, frames->items[leaf]))
		leaf--;
	uint32_t caller = callers_row(writer, frames->items, leaf);
	uint32_t location = find_location(writer, frames->items + leaf, frames->len - leaf);
	return add_call(writer, (struct call){ caller, location });
}

static uint32_t stack_row(struct pf_part_writer *writer, uint32_t id)
{
	uint32_t *row = id ? find_memo(writer, &writer->stack_rows, id) : NULL;
	if (row && !*row)
		*row = add_stack(writer, id);
	return row ? *row : 0;
}

static uint32_t thread_row(struct pf_part_writer *writer, const struct pf_sample *sample)
{
	struct thread *recent = &writer->recent_threads[(uint64_t)sample->tid % RECENT_THREADS];
	if (recent->row && recent->tid == sample->tid && recent->pid == sample->pid &&
	    recent->comm == sample->comm)
		return recent->row;
	struct thread thread = { sample->pid, sample->tid, sample->comm };
	uint32_t row;
	if (is_new(writer, PF_FLAME_THREADS, &writer->threads, &thread, sizeof(thread), &row))
		ADD_ROW(writer, PF_FLAME_THREADS, string_row(writer, sample->comm),
			(uint64_t)sample->pid + 1, (uint64_t)sample->tid + 1,
			string_row(writer, pf_map_get(&writer->profile->containers, sample->pid)));
	*recent = thread;
	return recent->row = row;
}

/* Events and causes keep their order, so all are written up to the one that is needed. */
static uint32_t event_row(struct pf_part_writer *writer, uint32_t index)
{
	while (writer->rows[PF_FLAME_EVENTS] <= index) {
		const struct pf_event *event =
			&writer->profile->events.items[writer->rows[PF_FLAME_EVENTS]];
		ADD_ROW(writer, PF_FLAME_EVENTS, word_row(writer, event->name),
			word_row(writer, event->unit), event->is_derived);
	}
	return index + 1;
}

static uint32_t cause_row(struct pf_part_writer *writer, uint32_t id)
{
	while (writer->rows[PF_FLAME_CAUSES] < id) {
		const struct pf_cause *cause =
			&writer->profile->quality.causes.items[writer->rows[PF_FLAME_CAUSES]];
		ADD_ROW(writer, PF_FLAME_CAUSES, cause->flaw, word_row(writer, cause->module),
			word_row(writer, cause->reason), word_row(writer, cause->remedy));
	}
	return id;
}

/* Returns how many there are. */
static size_t add_values(struct pf_part_writer *writer, uint32_t id)
{
	const struct pf_field_value *values = pf_intern_bytes(&writer->profile->values, id);
	size_t count = pf_intern_len(&writer->profile->values, id) / sizeof(*values);
	for (size_t i = 0; i < count; i++) {
		struct pf_field_value value = values[i];
		if (!writer->opts.addresses &&
		    pf_value_has_address(&value, &writer->profile->strings))
			value = (struct pf_field_value){ value.field, PF_VALUE_WITHHELD };
		if (pf_value_is_text(value.type))
			value.number = string_row(writer, value.number);
		ADD_ROW(writer, PF_FLAME_VALUES, string_row(writer, value.field), value.type,
			value.number);
	}
	return count;
}

/* It comes first, for a file that is cut, and last, when all is known. */
static void add_origin(struct pf_part_writer *writer)
{
	const struct pf_profile *profile = writer->profile;
	ADD_ROW(writer, PF_FLAME_ORIGIN, string_row(writer, profile->format),
		string_row(writer, profile->host), (uint64_t)profile->start + 1,
		profile->has_clock ? profile->clock_offset : 0,
		(profile->quality.tells_losses ? PF_FLAME_TELLS_LOSSES : 0) |
			(profile->has_clock ? PF_FLAME_HAS_CLOCK : 0) |
			(profile->quality.throttled ? PF_FLAME_THROTTLED : 0) |
			(profile->quality.maker == PF_MAKER_RECORDER_CHAINS ?
				 PF_FLAME_RECORDER_CHAINS :
				 0) |
			(profile->quality.maker == PF_MAKER_RECORDER_COPIES ?
				 PF_FLAME_RECORDER_COPIES :
				 0) |
			(writer->opts.addresses ? PF_FLAME_HAS_ADDRESSES : 0),
		word_row(writer, pf_version()), writer->opts.input_size);
	if (profile->events.len)
		event_row(writer, profile->events.len - 1);
}

static void add_view(struct pf_part_writer *writer, unsigned int id,
		     const struct pf_wait_view *view)
{
	if (view->event || view->refusal)
		ADD_ROW(writer, PF_FLAME_VIEWS, id,
			view->event ? event_row(writer, view->event - 1) : 0,
			(uint64_t)view->start + 1, string_row(writer, view->refusal));
}

static void add_views(struct pf_part_writer *writer)
{
	add_view(writer, PF_FLAME_OFF_CPU, &writer->profile->off_cpu);
	add_view(writer, PF_FLAME_WALL, &writer->profile->wall);
}

struct pf_error *pf_part_writer_add(struct pf_part_writer *writer, const struct pf_sample *sample)
{
	if (!writer->rows[PF_FLAME_ORIGIN]) {
		add_origin(writer);
		add_views(writer);
	}
	uint64_t row[PF_MAX_COLUMNS] = {
		[PF_COL_SAMPLE_TIME] = (uint64_t)sample->time + 1,
		[PF_COL_SAMPLE_CPU] = (uint64_t)sample->cpu + 1,
		[PF_COL_SAMPLE_COUNT] = sample->tally.count,
		[PF_COL_SAMPLE_WEIGHT] = sample->tally.weight,
		[PF_COL_SAMPLE_DECIMALS] = sample->decimals,
		[PF_COL_SAMPLE_STITCHED] = sample->stitched,
		[PF_COL_SAMPLE_WAIT] = sample->type == PF_SAMPLE_WAIT,
	};
	row[PF_COL_SAMPLE_EVENT] = event_row(writer, sample->event);
	row[PF_COL_SAMPLE_THREAD] = thread_row(writer, sample);
	row[PF_COL_SAMPLE_STACK] = stack_row(writer, sample->stack);
	row[PF_COL_SAMPLE_TRUNCATED] = cause_row(writer, sample->truncated);
	row[PF_COL_SAMPLE_UNNAMED] = cause_row(writer, sample->unnamed);
	row[PF_COL_SAMPLE_VALUES] = sample->values ? add_values(writer, sample->values) : 0;
	add_row(writer, PF_FLAME_SAMPLES, row);
	return PF_TAKE(writer->failure);
}

void pf_part_writer_say(struct pf_part_writer *writer, unsigned int level, const char *text)
{
	ADD_ROW(writer, PF_FLAME_MESSAGES, level, word_row(writer, text));
}

/* A loss that has a cause of its own is one of waits, which only the derived event has. */
static void add_losses(struct pf_part_writer *writer)
{
	const struct pf_profile *profile = writer->profile;
	for (uint32_t i = 0; i < profile->events.len; i++)
		if (profile->events.items[i].lost)
			ADD_ROW(writer, PF_FLAME_LOSSES, event_row(writer, i), 0,
				profile->events.items[i].lost);
	for (uint32_t i = 0; i < profile->quality.causes.len; i++) {
		const struct pf_cause *cause = &profile->quality.causes.items[i];
		if (cause->flaw == PF_FLAW_LOST && cause->samples)
			ADD_ROW(writer, PF_FLAME_LOSSES, profile->off_cpu.event,
				cause_row(writer, i + 1), cause->samples);
	}
}

struct pf_error *pf_part_writer_finish(struct pf_part_writer *writer)
{
	add_origin(writer);
	add_views(writer);
	add_losses(writer);
	flush(writer);
	writer->end_offset = writer->file->len;
	ADD_ROW(writer, PF_FLAME_END, writer->chunks, writer->rows[PF_FLAME_SAMPLES]);
	flush(writer);
	return PF_TAKE(writer->failure);
}

void pf_part_writer_resume(struct pf_part_writer *writer)
{
	pf_buf_truncate(writer->file, writer->end_offset);
	writer->chunks--;
}

struct pf_error *pf_part_writer_create(const struct pf_profile *profile, struct pf_part_opts opts,
				       struct pf_buf *file, struct pf_part_writer **ret)
{
	uint32_t version = htole32(PF_FLAME_VERSION);
	pf_buf_add(file, PF_FLAME_MAGIC, PF_FLAME_MAGIC_SIZE);
	pf_buf_add(file, &version, sizeof(version));
	PF_CLEANUP(pf_part_writer_cleanup)
	struct pf_part_writer *writer = calloc(1, sizeof(*writer));
	if (file->failed || !writer || !pf_array_extend(&writer->calls, 1))
		return pf_error_nomem();
	writer->profile = profile;
	writer->opts = opts;
	writer->file = file;
	*ret = PF_TAKE(writer);
	return NULL;
}

void pf_part_writer_destroy(struct pf_part_writer *writer)
{
	if (!writer)
		return;
	pf_error_destroy(writer->failure);
	pf_packer_deinit(&writer->packer);
	for (size_t i = 0; i < PF_FLAME_TABLES; i++)
		pf_rows_deinit(&writer->pending[i]);
	pf_intern_deinit(&writer->strings);
	pf_intern_deinit(&writer->functions);
	pf_intern_deinit(&writer->locations);
	pf_intern_deinit(&writer->threads);
	free(writer->calls.items);
	pf_map_deinit(&writer->branches);
	pf_map_deinit(&writer->callers);
	pf_ids_deinit(&writer->string_rows);
	pf_ids_deinit(&writer->stack_rows);
	pf_ids_deinit(&writer->frame_rows);
	pf_ids_deinit(&writer->frames);
	free(writer);
}
