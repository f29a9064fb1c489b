/* A chunk is taken whole or not at all, and the first one that is faulty ends its part. */
#include "saved/part.h"

#include "profile/profile.h"
#include "profile/values.h"

#include <inttypes.h>

/* Rows are numbered in 32 bits, with room to spare. */
#define MAX_ROWS ((size_t)1 << 30)

/* What a column may hold: a row of a table, or a number up to a limit. */
static const struct constraint {
	uint8_t table, column;
	uint8_t target;	  /* PF_FLAME_TABLES for a number. */
	bool is_required; /* It may not be 0. */
	uint64_t limit;
} constraints[] = {
#define REFERS(table, column, target)                                \
	{                                                            \
		PF_FLAME_##table, PF_COL_##column, PF_FLAME_##target \
	}
#define NEEDS(table, column, target)                                       \
	{                                                                  \
		PF_FLAME_##table, PF_COL_##column, PF_FLAME_##target, true \
	}
#define UP_TO(table, column, limit)                                              \
	{                                                                        \
		PF_FLAME_##table, PF_COL_##column, PF_FLAME_TABLES, false, limit \
	}
	/* clang-format off */
	UP_TO(STRINGS, STRING_LENGTH, PF_CHUNK_MAX_BYTES),
	REFERS(ORIGIN, ORIGIN_FORMAT, STRINGS),
	REFERS(ORIGIN, ORIGIN_HOST, STRINGS),
	REFERS(ORIGIN, ORIGIN_WRITER, STRINGS),
	REFERS(EVENTS, EVENT_NAME, STRINGS),
	REFERS(EVENTS, EVENT_UNIT, STRINGS),
	REFERS(FUNCTIONS, FUNCTION_NAME, STRINGS),
	REFERS(FUNCTIONS, FUNCTION_SIGNATURE, STRINGS),
	REFERS(FUNCTIONS, FUNCTION_FILE, STRINGS),
	REFERS(FUNCTIONS, FUNCTION_MODULE, STRINGS),
	REFERS(FUNCTIONS, FUNCTION_BUILD_ID, STRINGS),
	NEEDS(LINES, LINE_FUNCTION, FUNCTIONS),
	UP_TO(LINES, LINE_NUMBER, UINT32_MAX),
	NEEDS(LOCATIONS, LOCATION_LINES, LINES), /* A count, but no larger than the last row. */
	NEEDS(STACKS, STACK_LOCATION, LOCATIONS),
	REFERS(THREADS, THREAD_NAME, STRINGS),
	REFERS(THREADS, THREAD_CONTAINER, STRINGS),
	REFERS(CAUSES, CAUSE_MODULE, STRINGS),
	REFERS(CAUSES, CAUSE_REASON, STRINGS),
	REFERS(CAUSES, CAUSE_REMEDY, STRINGS),
	REFERS(VIEWS, VIEW_EVENT, EVENTS),
	REFERS(VIEWS, VIEW_REFUSAL, STRINGS),
	REFERS(VALUES, VALUE_FIELD, STRINGS),
	NEEDS(SAMPLES, SAMPLE_EVENT, EVENTS),
	REFERS(SAMPLES, SAMPLE_THREAD, THREADS),
	REFERS(SAMPLES, SAMPLE_STACK, STACKS),
	UP_TO(SAMPLES, SAMPLE_COUNT, INT64_MAX),
	UP_TO(SAMPLES, SAMPLE_DECIMALS, PF_MAX_DECIMALS),
	REFERS(SAMPLES, SAMPLE_TRUNCATED, CAUSES),
	REFERS(SAMPLES, SAMPLE_UNNAMED, CAUSES),
	REFERS(LOSSES, LOSS_EVENT, EVENTS),
	REFERS(LOSSES, LOSS_CAUSE, CAUSES),
	REFERS(MESSAGES, MESSAGE_TEXT, STRINGS),
	/* clang-format on */
};

bool pf_part_detect(struct pf_span bytes)
{
	return pf_span_starts(bytes, PF_FLAME_MAGIC);
}

void pf_part_deinit(struct pf_part *part)
{
	for (size_t i = 0; i < PF_FLAME_TABLES; i++)
		pf_rows_deinit(&part->tables[i]);
	free(part->string_ends.items);
	free(part->line_ends.items);
	free(part->batches.items);
	pf_error_destroy(part->damage);
	pf_packer_deinit(&part->packer);
}

static bool meets(const struct pf_part *part, const struct constraint *rule,
		  const struct pf_rows *rows)
{
	uint64_t limit =
		rule->target == PF_FLAME_TABLES ? rule->limit : pf_part_rows(part, rule->target);
	const uint64_t *values = rows->columns[rule->column].items;
	bool ok = true;
	for (size_t i = 0; i < rows->count; i++)
		ok &= (values[i] <= limit) & (values[i] >= rule->is_required);
	return ok;
}

static uint64_t sum_column(const struct pf_rows *rows, unsigned int column)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < rows->count; i++)
		sum += rows->columns[column].items[i];
	return sum;
}

/* Whether @column of the new @rows of @table refers only to earlier rows of that table. */
static bool refers_back(const struct pf_part *part, enum pf_flame_table table,
			const struct pf_rows *rows, unsigned int column)
{
	bool ok = true;
	for (size_t i = 0; i < rows->count; i++)
		ok &= rows->columns[column].items[i] <= pf_part_rows(part, table) + i;
	return ok;
}

/* What a constraint on one column cannot say. */
static bool is_consistent(const struct pf_part *part, enum pf_flame_table table,
			  const struct pf_rows *rows)
{
	if (table == PF_FLAME_STRINGS)
		return sum_column(rows, PF_COL_STRING_LENGTH) == rows->bytes.len;
	if (table == PF_FLAME_LOCATIONS)
		return part->line_ends.items[part->line_ends.len - 1] +
			       sum_column(rows, PF_COL_LOCATION_LINES) <=
		       pf_part_rows(part, PF_FLAME_LINES);
	if (table == PF_FLAME_FUNCTIONS)
		return refers_back(part, table, rows, PF_COL_FUNCTION_BY_SYMBOLS);
	if (table == PF_FLAME_STACKS)
		return refers_back(part, table, rows, PF_COL_STACK_CALLER);
	for (size_t i = 0; table == PF_FLAME_VALUES && i < rows->count; i++)
		if (pf_value_is_text(rows->columns[PF_COL_VALUE_TYPE].items[i]) &&
		    rows->columns[PF_COL_VALUE_NUMBER].items[i] >
			    pf_part_rows(part, PF_FLAME_STRINGS))
			return false;
	return true;
}

struct pf_error *pf_part_unpack(struct pf_part *part, const struct pf_flame_chunk *chunk,
				struct pf_rows *rows)
{
	bool ok = true;
	PF_TRY(pf_flame_chunk_unpack(&part->packer, chunk, rows));
	for (size_t i = 0; i < PF_ARRAY_SIZE(constraints); i++)
		ok = ok &&
		     (constraints[i].table != chunk->table || meets(part, &constraints[i], rows));
	if (ok && is_consistent(part, chunk->table, rows))
		return NULL;
	return pf_error_at(chunk->offset, "a chunk of table %" PRIu32 " has a value out of range",
			   chunk->table);
}

static bool append_rows(struct pf_part *part, enum pf_flame_table table, const struct pf_rows *rows)
{
	struct pf_rows *all = &part->tables[table];
	struct pf_span rest = { rows->bytes.data, rows->bytes.len };
	bool ok = pf_rows_append(all, table, rows);
	for (size_t i = 0; ok && table == PF_FLAME_STRINGS && i < rows->count; i++) {
		size_t len = rows->columns[PF_COL_STRING_LENGTH].items[i];
		pf_buf_add_char(&all->bytes, '\0');
		if (len) {
			pf_buf_add(&all->bytes, rest.text, len);
			rest = pf_span_skip(rest, len);
		}
		ok = !all->bytes.failed && pf_array_push(&part->string_ends, all->bytes.len);
	}
	for (size_t i = 0; ok && table == PF_FLAME_LOCATIONS && i < rows->count; i++) {
		size_t end = part->line_ends.items[part->line_ends.len - 1] +
			     rows->columns[PF_COL_LOCATION_LINES].items[i];
		ok = pf_array_push(&part->line_ends, end);
	}
	return ok;
}

static struct pf_error *take_chunk(struct pf_part *part, const struct pf_flame_chunk *chunk,
				   struct pf_rows *scratch)
{
	if (chunk->table >= PF_FLAME_TABLES)
		return NULL;
	if (chunk->table == PF_FLAME_SAMPLES || chunk->table == PF_FLAME_VALUES) {
		part->samples += chunk->table == PF_FLAME_SAMPLES ? chunk->rows : 0;
		return pf_array_push(&part->batches, *chunk) ? NULL : pf_error_nomem();
	}
	if (part->tables[chunk->table].count + chunk->rows > MAX_ROWS)
		return pf_error_at(chunk->offset, "a table has more than the limit of %zu rows",
				   MAX_ROWS);
	PF_TRY(pf_part_unpack(part, chunk, scratch));
	return append_rows(part, chunk->table, scratch) ? NULL : pf_error_nomem();
}

static bool is_at_part(const struct pf_cursor *file)
{
	return pf_part_detect(
		(struct pf_span){ (const char *)file->data + file->pos, pf_cursor_left(file) });
}

/* On a fault, @file stays at the chunk that has it. */
static struct pf_error *take_chunks(struct pf_part *part, struct pf_cursor *file)
{
	PF_CLEANUP(pf_rows_deinit) struct pf_rows scratch = { 0 };
	for (uint64_t count = 0;; count++) {
		struct pf_cursor rest = *file;
		struct pf_flame_chunk chunk;
		if (is_at_part(file))
			return pf_error_at(pf_cursor_offset(file),
					   "the saved profile is cut short");
		PF_TRY(pf_flame_chunk_next(&rest, &chunk));
		PF_TRY(take_chunk(part, &chunk, &scratch));
		size_t end = pf_part_rows(part, PF_FLAME_END);
		if (end &&
		    (pf_part_cell(part, PF_FLAME_END, PF_COL_END_CHUNKS, end) != count ||
		     pf_part_cell(part, PF_FLAME_END, PF_COL_END_SAMPLES, end) != part->samples)) {
			/* Some rows have the wrong numbers, and nothing tells which. */
			part->batches.len = part->samples = 0;
			return pf_error_at(chunk.offset,
					   "the saved profile has lost or gained a chunk");
		}
		*file = rest;
		if (end)
			return NULL;
	}
}

static void skip_to_next_part(struct pf_cursor *file)
{
	const uint8_t *next = memmem(file->data + file->pos, pf_cursor_left(file), PF_FLAME_MAGIC,
				     PF_FLAME_MAGIC_SIZE);
	file->pos = next ? (size_t)(next - file->data) : file->len;
}

static bool start_tables(struct pf_part *part)
{
	static const uint64_t zeros[PF_MAX_COLUMNS];
	for (enum pf_flame_table table = 0; table < PF_FLAME_TABLES; table++)
		if (!pf_rows_add(&part->tables[table], table, zeros))
			return false;
	return pf_array_push(&part->string_ends, 0) && pf_array_push(&part->line_ends, 0);
}

struct pf_error *pf_part_load(struct pf_part *part, struct pf_cursor *file)
{
	size_t start = file->pos;
	struct pf_cursor head = *file;
	head.swap = PF_HOST_BIG_ENDIAN;
	pf_cursor_take(&head, PF_FLAME_MAGIC_SIZE, 1);
	uint32_t version = pf_cursor_u32(&head);
	if (!start_tables(part))
		return pf_error_nomem();
	if (!is_at_part(file) || head.overrun || !version) {
		part->damage = pf_error_at(pf_cursor_offset(file),
					   is_at_part(file) && head.overrun ?
						   "the saved profile is cut short" :
						   "no saved profile starts here");
		file->pos = pf_min(start + 1, file->len);
	} else if (version > PF_FLAME_VERSION) {
		return pf_error_at(pf_cursor_offset(file),
				   "the saved profile has version %" PRIu32
				   ", which needs a perfflame newer than %s",
				   version, pf_version());
	} else {
		*file = head;
		part->damage = take_chunks(part, file);
		part->bytes = (struct pf_cursor){ file->data + start, file->pos - start };
	}
	if (part->damage && pf_error_is_nomem(part->damage))
		return PF_TAKE(part->damage);
	if (part->damage)
		skip_to_next_part(file);
	return NULL;
}
