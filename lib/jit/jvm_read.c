/*
 * Reads the records of a JVM log into its tables. What is bulky and seldom needed (scopes, lines,
 * instructions) is only copied here, and decoded when a sample asks.
 */
#include "jit/jvm_log.h"

#define MAX_RECORD ((uint64_t)64 << 20)
#define MAX_VARINT 10

static struct pf_jvm_bytes take_part(struct pf_cursor *cur)
{
	struct pf_cursor part = pf_cursor_split(cur, pf_cursor_varint(cur));
	return (struct pf_jvm_bytes){ part.data, part.len };
}

static uint32_t take_small(struct pf_cursor *cur)
{
	uint64_t value = pf_cursor_varint(cur);
	cur->overrun |= value > INT32_MAX;
	return value;
}

static uint32_t take_method(const struct pf_jvm_log *log, struct pf_cursor *cur)
{
	uint32_t number = take_small(cur);
	cur->overrun |= !number || number > log->methods.len;
	return number;
}

/* The readers of records return false when memory runs out, and leave @cur overrun for damage. */

static bool read_start(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	pf_cursor_varint(cur); /* The time of day. */
	log->pid = pf_cursor_varint(cur);
	log->machine.elf_machine = pf_cursor_varint(cur);
	log->is_attached = pf_cursor_varint(cur);
	log->first_time = time;
	return true;
}

static bool read_machine(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	struct pf_jvm_machine machine = { .elf_machine = log->machine.elf_machine };
	uint64_t *fields[] = { &machine.flags,		&machine.code_low,
			       &machine.code_high,	&machine.call_return,
			       &machine.sender_sp_slot, &machine.method_slot,
			       &machine.bytecode_slot,	&machine.wrapper_slot,
			       &machine.anchor_sp,	&machine.anchor_pc,
			       &machine.anchor_fp };
	(void)time;
	for (size_t i = 0; i < PF_ARRAY_SIZE(fields); i++)
		*fields[i] = pf_cursor_varint(cur);
	if (cur->overrun)
		return true;
	log->machine = machine;
	log->has_machine = true;
	if (log->is_attached && !(machine.flags & PF_JVM_NON_SAFEPOINTS))
		pf_jvm_log_note(log, PF_JVM_NOTE_COARSE);
	return true;
}

static bool read_place(struct pf_jvm_log *log, struct pf_cursor *cur, struct pf_jvm_place place)
{
	place.address = pf_cursor_varint(cur);
	place.bytecodes = pf_cursor_varint(cur) ^ place.address;
	place.size = take_small(cur);
	return cur->overrun || !place.address || pf_array_push(&log->places, place);
}

static bool read_class(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	struct pf_jvm_method method = { .holder = pf_cursor_string(cur) };
	size_t first = log->methods.len;
	method.file = pf_cursor_string(cur);
	for (uint64_t left = pf_cursor_varint(cur); left && !cur->overrun; left--) {
		struct pf_jvm_place place = { .earliest = time,
					      .latest = time,
					      .method = log->methods.len + 1,
					      .has_lines = true };
		size_t places = log->places.len;
		method.name = pf_cursor_string(cur);
		method.descriptor = pf_cursor_string(cur);
		bool stored = read_place(log, cur, place);
		method.lines = take_part(cur);
		if (cur->overrun || !stored || !pf_array_push(&log->methods, method)) {
			log->places.len = places;
			return cur->overrun;
		}
	}
	bool is_new = pf_cursor_left(cur) && pf_cursor_varint(cur);
	for (size_t i = first; is_new && i < log->methods.len; i++)
		log->methods.items[i].born = time;
	return true;
}

static bool read_move(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	struct pf_jvm_place place = { .earliest = pf_cursor_varint(cur) + log->shift,
				      .latest = time };
	place.method = take_method(log, cur);
	return read_place(log, cur, place);
}

/* The fields that compiled methods and stubs share. */
static struct pf_jvm_code take_code(struct pf_cursor *cur)
{
	struct pf_jvm_code code = { .start = pf_cursor_varint(cur) };
	code.size = take_small(cur);
	code.flags = (uint32_t)pf_cursor_varint(cur);
	code.frame_size = take_small(cur);
	code.frame_complete = take_small(cur);
	code.excerpts = take_part(cur);
	cur->overrun |= code.start + code.size < code.start;
	return code;
}

static bool add_code(struct pf_jvm_log *log, const struct pf_jvm_code *code, uint64_t time)
{
	void *kept = pf_arena_copy(&log->arena, code, sizeof(*code));
	return kept &&
	       pf_code_table_add(&log->codes,
				 (struct pf_code){ code->start, code->start + code->size, time,
						   PF_CODE_FOREVER, (uintptr_t)kept });
}

static bool read_compiled(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	struct pf_jvm_code code = take_code(cur);
	uint32_t *fields[] = { &code.tier,  &code.entry,	&code.stubs,
			       &code.deopt, &code.deopt_handle, &code.original_pc };
	/* Only a stub, which has a name, can be part of the interpreter. */
	code.flags &= ~PF_JVM_INTERPRETER;
	code.method = take_method(log, cur);
	for (size_t i = 0; i < PF_ARRAY_SIZE(fields); i++)
		*fields[i] = (uint32_t)pf_cursor_varint(cur);
	code.record = log->offset;
	code.encoded = take_part(cur);
	if (cur->overrun)
		return true;
	/* A few methods are compiled before any agent can listen. They are not worth a note. */
	if ((code.flags & (PF_JVM_COARSE | PF_JVM_FOUND)) == PF_JVM_COARSE)
		pf_jvm_log_note(log, PF_JVM_NOTE_COARSE);
	return add_code(log, &code, time) &&
	       pf_map_set(&log->loaded, code.start, log->codes.codes.len);
}

static bool read_stub(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	struct pf_jvm_code code = take_code(cur);
	code.name = pf_cursor_string(cur);
	return cur->overrun || add_code(log, &code, code.flags & PF_JVM_FOUND ? 0 : time);
}

static bool read_unload(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	uint64_t start = pf_cursor_varint(cur);
	bool is_overtaken = pf_cursor_varint(cur);
	uint64_t number = pf_map_get(&log->loaded, start);
	if (cur->overrun || !number)
		return true;
	struct pf_code *entry = &log->codes.codes.items[number - 1];
	entry->unload = time;
	pf_jvm_code_of(entry)->is_overtaken = is_overtaken;
	pf_map_remove(&log->loaded, start);
	return true;
}

/* The agent writes one as soon as it has mapped the log. */
static bool read_tick(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	(void)cur;
	if (log->last_time == log->first_time && time > log->first_time)
		log->mapping_delay = time - log->first_time;
	return true;
}

static bool read_end(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	(void)time;
	log->is_stopped = !pf_cursor_varint(cur);
	return true;
}

static bool read_thread(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	struct pf_jvm_naming naming = { .tid = take_small(cur), .record = log->offset };
	naming.event = take_small(cur);
	uint64_t age = pf_cursor_varint(cur);
	naming.time = time - pf_min(age, time);
	naming.name = pf_cursor_string(cur);
	return cur->overrun || pf_array_push(&log->namings, naming);
}

static bool read_outer_tid(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time)
{
	uint32_t inner = take_small(cur), outer = take_small(cur);
	(void)time;
	log->is_nested |= !cur->overrun;
	return cur->overrun || !inner || pf_map_set(&log->inner_tids, outer, inner);
}

static const struct record_kind {
	const char *name;
	bool (*read)(struct pf_jvm_log *log, struct pf_cursor *cur, uint64_t time);
	bool is_kept; /* The tables point into it. */
} kinds[] = {
	[PF_JVM_START] = { "start", read_start },
	[PF_JVM_MACHINE] = { "machine", read_machine },
	[PF_JVM_CLASS] = { "class", read_class, true },
	[PF_JVM_MOVE] = { "move", read_move },
	[PF_JVM_COMPILED] = { "compiled method", read_compiled, true },
	[PF_JVM_STUB] = { "stub", read_stub, true },
	[PF_JVM_UNLOAD] = { "unload", read_unload },
	[PF_JVM_TICK] = { "tick", read_tick },
	[PF_JVM_END] = { "end", read_end },
	[PF_JVM_THREAD] = { "thread", read_thread, true },
	[PF_JVM_OUTER_TID] = { "outer tid", read_outer_tid },
};

static void shift_time(uint64_t *time, uint64_t shift)
{
	if (*time && *time != PF_CODE_FOREVER)
		*time += shift;
}

/*
 * The agent maps its log right after writing the start record, so the recording of that mapping
 * shows the same moment by the samples' clock. A later attach may have replaced the log that was
 * mapped, so this holds only for one that began with the JVM.
 */
void pf_jvm_log_align(void *state, uint64_t mapped_at)
{
	struct pf_jvm_log *log = state;
	if (log->is_timed || log->is_attached || !log->first_time || !mapped_at)
		return;
	uint64_t shift = log->shift = mapped_at - log->first_time;
	log->is_timed = log->is_aligned = true;
	/* All times move alike, so what has been read stays in order. */
	shift_time(&log->first_time, shift);
	shift_time(&log->last_time, shift);
	for (size_t i = 0; i < log->methods.len; i++)
		shift_time(&log->methods.items[i].born, shift);
	for (size_t i = 0; i < log->places.len; i++) {
		shift_time(&log->places.items[i].earliest, shift);
		shift_time(&log->places.items[i].latest, shift);
	}
	for (size_t i = 0; i < log->codes.codes.len; i++) {
		shift_time(&log->codes.codes.items[i].load, shift);
		shift_time(&log->codes.codes.items[i].unload, shift);
	}
	for (size_t i = 0; i < log->namings.len; i++)
		shift_time(&log->namings.items[i].time, shift);
}

static struct pf_error *read_record(struct pf_jvm_log *log, uint64_t type, struct pf_cursor cur)
{
	if (type >= PF_ARRAY_SIZE(kinds) || !kinds[type].name)
		return NULL;
	const struct record_kind *kind = &kinds[type];
	if (kind->is_kept && !(cur.data = pf_arena_copy(&log->arena, cur.data, cur.len)))
		return pf_error_nomem();
	uint64_t time = pf_cursor_varint(&cur) + log->shift;
	if (kind->read && !kind->read(log, &cur, time))
		return pf_error_nomem();
	if (cur.overrun)
		return pf_error_at(log->offset, "damaged %s record", kind->name);
	log->last_time = pf_max(log->last_time, time);
	return NULL;
}

/* A record that the file ends in is being written, or was when the JVM was killed. */
static struct pf_error *read_records(struct pf_jvm_log *log, struct pf_side_file *file)
{
	for (;;) {
		struct pf_cursor cur;
		PF_TRY(pf_side_file_view(file, log->offset, 2 * MAX_VARINT, &cur));
		size_t start = cur.pos;
		bool is_near_end = pf_cursor_left(&cur) < 2 * MAX_VARINT;
		uint64_t type = pf_cursor_varint(&cur), len = pf_cursor_varint(&cur);
		if (cur.overrun && is_near_end)
			return NULL;
		if (cur.overrun || !type || len > MAX_RECORD)
			return pf_error_at(log->offset, "damaged record header");
		uint64_t body = log->offset + (cur.pos - start);
		PF_TRY(pf_side_file_view(file, body, len, &cur));
		struct pf_cursor fields = pf_cursor_split(&cur, len);
		if (fields.overrun)
			return NULL;
		PF_TRY(read_record(log, type, fields));
		if (type == PF_JVM_START)
			pf_jvm_log_align(log, file->announced_at);
		log->offset = body + len;
	}
}

/* Leaves the offset 0 if the agent has not written the header yet. */
static struct pf_error *read_header(struct pf_jvm_log *log, struct pf_side_file *file)
{
	struct pf_cursor cur;
	PF_TRY(pf_side_file_view(file, 0, PF_JVM_MAGIC_LEN + 1, &cur));
	if (!pf_cursor_left(&cur))
		return NULL;
	const uint8_t *magic = pf_cursor_take(&cur, PF_JVM_MAGIC_LEN, 1);
	unsigned int version = pf_cursor_u8(&cur);
	if (cur.overrun || memcmp(magic, PF_JVM_MAGIC, PF_JVM_MAGIC_LEN) != 0)
		return pf_error_at(0, "not a JVM log");
	if (version != PF_JVM_VERSION)
		return pf_error_at(PF_JVM_MAGIC_LEN,
				   "a JVM log of version %u, which needs a newer perfflame",
				   version);
	log->offset = PF_JVM_MAGIC_LEN + 1;
	return NULL;
}

struct pf_error *pf_jvm_log_read(void *state, struct pf_side_file *file)
{
	struct pf_jvm_log *log = state;
	log->diag = file->diag;
	log->module = pf_path_base(file->path);
	log->is_timed = file->request->monotonic || log->is_aligned;
	if (!log->offset)
		PF_TRY(read_header(log, file));
	size_t indexed = log->codes.codes.len, sorted = log->places.len;
	size_t named = log->namings.len;
	struct pf_error *err = log->offset ? read_records(log, file) : NULL;
	if (log->codes.codes.len > indexed && !pf_code_table_index(&log->codes))
		pf_diag_nomem(log->diag);
	if (log->places.len > sorted)
		pf_jvm_sort_places(log);
	if (log->namings.len > named)
		pf_jvm_sort_namings(log);
	log->is_nested |= log->pid && log->pid != file->request->pid;
	return err;
}

void pf_jvm_log_deinit(void *state)
{
	struct pf_jvm_log *log = state;
	for (size_t i = 0; i < log->codes.codes.len; i++)
		free(pf_jvm_code_of(&log->codes.codes.items[i])->inlining);
	free(log->methods.items);
	free(log->places.items);
	pf_code_table_deinit(&log->codes);
	pf_map_deinit(&log->loaded);
	free(log->namings.items);
	pf_map_deinit(&log->inner_tids);
	pf_arena_deinit(&log->arena);
}
