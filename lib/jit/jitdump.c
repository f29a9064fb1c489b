/*
 * jit-PID.dump, as tools/perf/Documentation/jitdump-specification.txt of Linux defines it: a header
 * and unpadded, timed records in the writer's byte order. Code stays until other code replaces it.
 */
#include "base/map.h"
#include "jit/code_table.h"
#include "jit/line_table.h"
#include "jit/name_pool.h"

#include <inttypes.h>

#define MAGIC 0x4A695444
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define FLAG_ARCH_TIMESTAMP 1
/*
 * A load record's name must end, and a table of lines or of unwinding must fit, within this many
 * bytes.
 */
#define MAX_NAME ((size_t)64 << 10)
#define MAX_TABLE ((size_t)64 << 20)
/* No machine has been up this long: such a time counts from the epoch. */
#define MAX_UPTIME (UINT64_C(1000000000) * PF_NS_PER_S)
/* V8 puts this in the header's padding. */
#define V8_MARK 0xdeadbeef

enum record_type { RECORD_LOAD, RECORD_MOVE, RECORD_LINES, RECORD_CLOSE, RECORD_UNWINDING };

/* What was loaded once, wherever it is moved later. */
struct piece {
	uint32_t name, eh_frame;
	struct pf_line_span lines;
};

struct jitdump {
	struct pf_code_table table; /* The values are indexes of pieces. */
	struct pf_name_pool pool;
	PF_ARRAY(struct piece) pieces;
	struct pf_line_table lines;
	struct pf_intern eh_frames;
	uint32_t next_eh_frame;
	struct pf_map by_index; /* The writer's code index to the index in the table, plus 1. */
	uint64_t offset;	/* Of the next record; 0 before the header. */
	bool swap;
	/* Why the times cannot be compared with the samples', and the cure; or NULL. */
	const char *clock_fault, *clock_remedy;
};

static void distrust_clock(struct jitdump *dump, struct pf_side_file *file, const char *fault,
			   const char *remedy)
{
	if (dump->clock_fault)
		return;
	dump->clock_fault = fault;
	dump->clock_remedy = remedy;
	pf_diag_warn(file->diag, "%s: %s, so reused addresses stay unnamed; %s", file->path, fault,
		     remedy);
}

static struct pf_error *read_header(struct jitdump *dump, struct pf_side_file *file)
{
	struct pf_cursor cur;
	PF_TRY(pf_side_file_view(file, 0, HEADER_SIZE, &cur));
	if (cur.len < HEADER_SIZE)
		return NULL;
	cur.swap = dump->swap = pf_load_u32(cur.data, true) == MAGIC;
	if (pf_cursor_u32(&cur) != MAGIC)
		return pf_error_at(0, "not a jitdump");
	uint32_t version = pf_cursor_u32(&cur), size = pf_cursor_u32(&cur);
	pf_cursor_u32(&cur); /* The machine. */
	dump->lines.from_v8 = pf_cursor_u32(&cur) == V8_MARK;
	pf_cursor_take(&cur, 1, sizeof(uint32_t) + sizeof(uint64_t)); /* The pid and a time. */
	uint64_t flags = pf_cursor_u64(&cur);
	/* The specification says 2, while perf's own header and most writers say 1. */
	if (version > 2)
		return pf_error_at(4, "jitdump version %" PRIu32 " is not supported", version);
	if (size < HEADER_SIZE)
		return pf_error_at(8, "the header's size, %" PRIu32 ", is too small", size);
	if (flags & FLAG_ARCH_TIMESTAMP)
		distrust_clock(dump, file, "the jitdump's times are cycle counts",
			       "run without JITDUMP_USE_ARCH_TIMESTAMP");
	else if (!file->request->monotonic)
		distrust_clock(dump, file, "the recording does not use the jitdump's clock",
			       "record with perf record -k CLOCK_MONOTONIC");
	dump->offset = size;
	return NULL;
}

static struct pf_error *place(struct jitdump *dump, uint64_t index, struct pf_code code,
			      uint64_t size)
{
	code.end = code.start + pf_min(size, UINT64_MAX - code.start);
	code.unload = PF_CODE_FOREVER;
	if (!pf_code_table_add(&dump->table, code) ||
	    !pf_map_set(&dump->by_index, index, dump->table.codes.len))
		return pf_error_nomem();
	return NULL;
}

/* Loads and moves start with a pid, a tid and an address that the next field repeats. */
static void skip_owner(struct pf_cursor *cur)
{
	pf_cursor_take(cur, 2, sizeof(uint64_t));
}

static struct pf_error *read_load(struct jitdump *dump, struct pf_side_file *file,
				  struct pf_cursor *cur, uint64_t time)
{
	skip_owner(cur);
	uint64_t start = pf_cursor_u64(cur), size = pf_cursor_u64(cur), index = pf_cursor_u64(cur);
	const char *name = pf_cursor_string(cur);
	if (cur->overrun)
		return NULL;
	struct piece piece = { pf_name_pool_add(&dump->pool, name, strlen(name)),
			       dump->next_eh_frame };
	dump->next_eh_frame = 0;
	if ((file->request->details & PF_DETAIL_POSITIONS &&
	     !pf_line_table_load(&dump->lines, start, name, &piece.lines)) ||
	    !pf_array_push(&dump->pieces, piece))
		return pf_error_nomem();
	struct pf_code code = { .start = start, .load = time, .value = dump->pieces.len - 1 };
	return place(dump, index, code, size);
}

static struct pf_error *read_move(struct jitdump *dump, struct pf_side_file *file,
				  struct pf_cursor *cur, uint64_t time)
{
	skip_owner(cur);
	uint64_t from = pf_cursor_u64(cur), to = pf_cursor_u64(cur), size = pf_cursor_u64(cur);
	uint64_t index = pf_cursor_u64(cur), found = pf_map_get(&dump->by_index, index);
	if (cur->overrun)
		return NULL;
	if (!found) {
		pf_side_file_damage(
			file, pf_error_at(dump->offset, "code is moved that was never loaded"));
		return NULL;
	}
	struct pf_code *old = &dump->table.codes.items[found - 1];
	if (old->start == from)
		old->unload = time;
	return place(dump, index,
		     (struct pf_code){ .start = to, .load = time, .value = old->value }, size);
}

/* The record holds .eh_frame and then .eh_frame_hdr, for the code that is loaded next. */
static void read_unwinding(struct jitdump *dump, struct pf_cursor *cur)
{
	uint64_t size = pf_cursor_u64(cur), index_size = pf_cursor_u64(cur);
	pf_cursor_u64(cur); /* How much of it is in the process's memory. */
	struct pf_cursor entries = pf_cursor_split(cur, size - index_size);
	dump->next_eh_frame = pf_intern_add(&dump->eh_frames, entries.data, entries.len);
}

/* Reads the record at dump->offset, which is @size bytes long and all there. */
static struct pf_error *read_record(struct jitdump *dump, struct pf_side_file *file, uint32_t type,
				    size_t size)
{
	bool lines = type == RECORD_LINES && (file->request->details & PF_DETAIL_POSITIONS);
	bool unwinding = type == RECORD_UNWINDING && !file->request->frame_pointers;
	if (!lines && !unwinding && type != RECORD_LOAD && type != RECORD_MOVE)
		return NULL;
	struct pf_cursor cur;
	size = pf_min(size, lines || unwinding ? MAX_TABLE : MAX_NAME);
	PF_TRY(pf_side_file_view(file, dump->offset, size, &cur));
	cur.len = pf_min(cur.len, size);
	cur.swap = dump->swap;
	pf_cursor_take(&cur, 2, sizeof(uint32_t));
	uint64_t time = pf_cursor_u64(&cur);
	if (time > MAX_UPTIME)
		distrust_clock(dump, file, "the jitdump's times are not of the monotonic clock",
			       "have the runtime use CLOCK_MONOTONIC");
	if (type == RECORD_LOAD)
		PF_TRY(read_load(dump, file, &cur, time));
	else if (type == RECORD_MOVE)
		PF_TRY(read_move(dump, file, &cur, time));
	else if (type == RECORD_UNWINDING)
		read_unwinding(dump, &cur);
	else if (!pf_line_table_read(&dump->lines, &cur))
		return pf_error_nomem();
	if (cur.overrun)
		pf_side_file_damage(
			file, pf_error_at(dump->offset, "a record's fields run past its end"));
	return dump->pool.names.failed || dump->eh_frames.failed ? pf_error_nomem() : NULL;
}

static struct pf_error *read_records(struct jitdump *dump, struct pf_side_file *file)
{
	if (!dump->offset)
		PF_TRY(read_header(dump, file));
	while (dump->offset && dump->offset < file->size) {
		struct pf_cursor cur;
		PF_TRY(pf_side_file_view(file, dump->offset, RECORD_HEADER_SIZE, &cur));
		cur.swap = dump->swap;
		uint32_t type = pf_cursor_u32(&cur), size = pf_cursor_u32(&cur);
		if (cur.overrun || size > file->size - dump->offset)
			break;
		if (size < RECORD_HEADER_SIZE)
			return pf_error_at(dump->offset,
					   "a record's size, %" PRIu32 ", is too small", size);
		PF_TRY(read_record(dump, file, type, size));
		dump->offset += size;
	}
	if (dump->offset != file->size && !file->request->live)
		return pf_error_at(dump->offset, "the jitdump is cut short");
	return NULL;
}

static struct pf_error *read_dump(void *state, struct pf_side_file *file)
{
	struct jitdump *dump = state;
	struct pf_error *err = read_records(dump, file);
	if (!pf_code_table_index(&dump->table))
		pf_diag_nomem(file->diag);
	return err;
}

/* Whether all the code that was ever at @address has the name of @first, the earliest there. */
static bool has_one_name(const struct jitdump *dump, uint64_t address, const struct pf_code *first)
{
	const struct piece *pieces = dump->pieces.items;
	const struct pf_code *code = first;
	/* Past this many occupants, one name for all is not worth seeking. */
	for (int left = 16; left && pieces[code->value].name == pieces[first->value].name; left--) {
		struct pf_code_match match = pf_code_table_find(&dump->table, address, code->load);
		if ((match.code && pieces[match.code->value].name != pieces[code->value].name) ||
		    (match.previous &&
		     pieces[match.previous->value].name != pieces[code->value].name))
			return false;
		if (!(code = match.next))
			return true;
	}
	return false;
}

static struct pf_jit_answer describe(void *state, struct pf_side_file *file, uint64_t address,
				     uint64_t time, struct pf_code_namer *namer)
{
	const struct jitdump *dump = state;
	struct pf_code_match match =
		pf_code_table_find(&dump->table, address, dump->clock_fault ? 0 : time);
	struct pf_jit_answer answer = { .until = match.until };
	const struct pf_code *code = match.code, *any = code ?: match.previous ?: match.next;
	if (dump->clock_fault) {
		code = any && has_one_name(dump, address, any) ? any : NULL;
		answer.until = PF_CODE_FOREVER;
	}
	if (code) {
		const struct piece *piece = &dump->pieces.items[code->value];
		answer.code = pf_name_pool_code(&dump->pool, piece->name, code, address);
		answer.code.eh_frame =
			(struct pf_cursor){ pf_intern_bytes(&dump->eh_frames, piece->eh_frame),
					    pf_intern_len(&dump->eh_frames, piece->eh_frame),
					    .swap = dump->swap };
		namer->file = pf_line_table_find(&dump->lines, piece->lines, answer.code.offset,
						 &namer->line);
		pf_name_pool_emit(&dump->pool, piece->name, namer, file->diag);
		namer->file = NULL;
		answer.named = true;
	} else if (any) {
		answer.reason = dump->clock_fault ?: "the jitdump has no code there at that time";
		answer.remedy = dump->clock_remedy ?: "check that it is from the recorded run";
	}
	return answer;
}

static void deinit(void *state)
{
	struct jitdump *dump = state;
	pf_code_table_deinit(&dump->table);
	pf_intern_deinit(&dump->pool.names);
	pf_map_deinit(&dump->by_index);
	pf_intern_deinit(&dump->eh_frames);
	free(dump->pieces.items);
	pf_line_table_deinit(&dump->lines);
}

const struct pf_jit_format pf_jitdump_format = {
	.name = { "jit-", ".dump" },
	.state_size = sizeof(struct jitdump),
	.read = read_dump,
	.describe = describe,
	.deinit = deinit,
};
