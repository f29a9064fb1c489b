/* The layouts of the kernel's records. */
#include "perfdata/record.h"

#define KSYMBOL_UNREGISTER 1

static struct pf_words take_words(struct pf_cursor *cur, uint64_t count, size_t words_each)
{
	const uint8_t *bytes = pf_cursor_take(cur, count, words_each * sizeof(uint64_t));
	return (struct pf_words){ bytes, bytes ? count * words_each : 0 };
}

static void skip_fields(struct pf_cursor *cur, uint64_t fields)
{
	for (; fields; fields &= fields - 1)
		pf_cursor_u64(cur);
}

static inline void take_task(struct pf_cursor *cur, struct pf_record *record)
{
	record->pid = pf_cursor_u32(cur);
	record->tid = pf_cursor_u32(cur);
}

/* The fields from the task to the CPU, which are the same in a sample and in a trailer. */
static inline void take_identity(struct pf_cursor *cur, uint64_t fields, struct pf_record *record)
{
	if (fields & PF_FIELD_TID)
		take_task(cur, record);
	if (fields & PF_FIELD_TIME)
		record->time = pf_cursor_u64(cur);
	skip_fields(cur, fields & (PF_FIELD_ADDR | PF_FIELD_ID | PF_FIELD_STREAM_ID));
	if (fields & PF_FIELD_CPU) {
		record->cpu = pf_cursor_u32(cur);
		pf_cursor_u32(cur);
	}
}

static struct pf_words take_values(struct pf_cursor *cur, uint64_t format)
{
	size_t start = cur->pos;
	uint64_t count = format & PF_VALUE_GROUP ? pf_cursor_u64(cur) : 1;
	skip_fields(cur, format & (PF_VALUE_TIME_ENABLED | PF_VALUE_TIME_RUNNING));
	take_words(cur, count, 1 + __builtin_popcountll(format & (PF_VALUE_ID | PF_VALUE_LOST)));
	return (struct pf_words){ cur->data + start, (cur->pos - start) / sizeof(uint64_t) };
}

static struct pf_words take_branches(struct pf_cursor *cur, uint64_t type)
{
	uint64_t count = pf_cursor_u64(cur);
	skip_fields(cur, type & PF_BRANCH_HW_INDEX);
	struct pf_words branches = take_words(cur, count, PF_BRANCH_ENTRY_SIZE / sizeof(uint64_t));
	if (type & PF_BRANCH_COUNTERS)
		take_words(cur, count, 1);
	return branches;
}

static const char *take_user_state(struct pf_cursor *cur, const struct pf_attr *attr,
				   struct pf_perf_sample *sample)
{
	if (attr->sample_type & PF_FIELD_REGS_USER) {
		sample->regs_abi = pf_cursor_u64(cur);
		if (sample->regs_abi)
			sample->regs = take_words(cur, __builtin_popcountll(attr->regs_user), 1);
	}
	if (attr->sample_type & PF_FIELD_STACK_USER) {
		uint64_t room = pf_cursor_u64(cur);
		sample->stack = pf_cursor_take(cur, room, 1);
		uint64_t used = room ? pf_cursor_u64(cur) : 0;
		if (used > room)
			return "the stack copy is larger than its room";
		sample->stack_room = room;
		sample->stack_size = used;
	}
	return cur->overrun ? "the registers or the stack copy run past the end of their record" :
			      NULL;
}

/* The fields after the user's stack are of no use to us, so they are not read. */
static const char *parse_sample(struct pf_cursor *cur, struct pf_record *record)
{
	const struct pf_attr *attr = record->attr;
	uint64_t fields = attr->sample_type;
	struct pf_perf_sample *sample = &record->sample;
	/* A copy is quicker than the string instruction that zeroing would become. */
	static const struct pf_perf_sample blank;
	*sample = blank;
	skip_fields(cur, fields & PF_FIELD_IDENTIFIER);
	if (fields & PF_FIELD_IP)
		sample->ip = pf_cursor_u64(cur);
	take_identity(cur, fields, record);
	sample->period = fields & PF_FIELD_PERIOD ? pf_cursor_u64(cur) : attr->sample_period;
	if (fields & PF_FIELD_READ)
		sample->values = take_values(cur, attr->read_format);
	if (cur->overrun)
		return "the sample is shorter than its event says";
	if (fields & PF_FIELD_CALLCHAIN)
		sample->chain = take_words(cur, pf_cursor_u64(cur), 1);
	if (cur->overrun)
		return "call chain runs past the end of its record";
	if (fields & PF_FIELD_RAW) {
		sample->raw_size = pf_cursor_u32(cur);
		sample->raw = pf_cursor_take(cur, sample->raw_size, 1);
	}
	if (fields & PF_FIELD_BRANCH_STACK)
		sample->branches = take_branches(cur, attr->branch_type);
	if (cur->overrun)
		return "the raw data or the branch stack runs past the end of its record";
	return take_user_state(cur, attr, sample);
}

static void parse_mapping(struct pf_cursor *cur, struct pf_record *record)
{
	struct pf_perf_mapping *mapping = &record->mapping;
	*mapping = (struct pf_perf_mapping){ 0 };
	take_task(cur, record);
	mapping->start = pf_cursor_u64(cur);
	mapping->len = pf_cursor_u64(cur);
	mapping->offset = pf_cursor_u64(cur);
	if (record->type == PF_RECORD_MMAP2) {
		if (record->misc & PF_MISC_MMAP_BUILD_ID) {
			const uint8_t *field = pf_cursor_take(cur, 4 + PF_BUILD_ID_MAX, 1);
			if (field)
				mapping->build_id = pf_build_id_make(field + 4, field[0]);
		} else {
			mapping->device = (uint64_t)pf_cursor_u32(cur) << 32;
			mapping->device |= pf_cursor_u32(cur);
			mapping->inode = pf_cursor_u64(cur);
			mapping->generation = pf_cursor_u64(cur);
		}
		pf_cursor_u64(cur); /* Protection and flags. */
	}
	mapping->path = pf_cursor_string(cur);
	record->type = PF_RECORD_MMAP;
}

static void parse_kernel_symbol(struct pf_cursor *cur, struct pf_perf_mapping *mapping)
{
	*mapping = (struct pf_perf_mapping){ 0 };
	mapping->start = pf_cursor_u64(cur);
	mapping->len = pf_cursor_u32(cur);
	pf_cursor_u16(cur); /* What sort of code. */
	mapping->removed = pf_cursor_u16(cur) & KSYMBOL_UNREGISTER;
	mapping->path = pf_cursor_string(cur);
}

static void parse_body(struct pf_cursor *cur, struct pf_record *record)
{
	switch (record->type) {
	case PF_RECORD_MMAP:
	case PF_RECORD_MMAP2:
		parse_mapping(cur, record);
		break;
	case PF_RECORD_KSYMBOL:
		parse_kernel_symbol(cur, &record->mapping);
		break;
	case PF_RECORD_COMM:
		take_task(cur, record);
		record->comm = pf_cursor_string(cur);
		break;
	case PF_RECORD_FORK:
	case PF_RECORD_EXIT:
		record->pid = pf_cursor_u32(cur);
		record->other.pid = pf_cursor_u32(cur);
		record->tid = pf_cursor_u32(cur);
		record->other.tid = pf_cursor_u32(cur);
		record->other.time = pf_cursor_left(cur) ? pf_cursor_u64(cur) : 0;
		break;
	case PF_RECORD_SWITCH_CPU_WIDE:
		record->other.pid = pf_cursor_u32(cur);
		record->other.tid = pf_cursor_u32(cur);
		break;
	case PF_RECORD_LOST:
	case PF_RECORD_LOST_SAMPLES:
		record->lost.id = record->type == PF_RECORD_LOST ? pf_cursor_u64(cur) : 0;
		record->lost.count = pf_cursor_u64(cur);
		break;
	case PF_RECORD_CALLCHAIN_DEFERRED:
		record->deferred.cookie = pf_cursor_u64(cur);
		record->deferred.chain = take_words(cur, pf_cursor_u64(cur), 1);
		break;
	default:
		break;
	}
}

const char *pf_record_parse(const uint8_t *bytes, const struct pf_attr *attr, bool swap,
			    struct pf_record *record)
{
	struct pf_cursor cur = { bytes, pf_record_size(bytes, swap), PF_RECORD_HEADER_SIZE,
				 .swap = swap };
	record->type = pf_load_u32(bytes, swap);
	record->misc = pf_load_u16(bytes + 4, swap);
	record->swap = swap;
	record->attr = attr;
	record->is_untimed = false;
	record->bytes = bytes;
	record->time = 0;
	record->pid = record->tid = record->cpu = PF_NO_ID;
	if (record->type == PF_RECORD_SAMPLE)
		return parse_sample(&cur, record);
	if (attr->trailer_size && attr->trailer_size <= pf_cursor_left(&cur)) {
		struct pf_cursor trailer = cur;
		trailer.pos = cur.len - attr->trailer_size;
		take_identity(&trailer, attr->sample_type & ~(uint64_t)PF_FIELD_ADDR, record);
	}
	parse_body(&cur, record);
	return cur.overrun ? "a record is shorter than its type needs" : NULL;
}

static bool copy_bytes(struct pf_arena *arena, const uint8_t **bytes, size_t size)
{
	return !*bytes || (*bytes = pf_arena_copy(arena, *bytes, size));
}

const struct pf_record *pf_record_copy(const struct pf_record *record, struct pf_arena *arena)
{
	struct pf_record *copy = pf_arena_copy(arena, record, sizeof(*record));
	if (!copy || !(copy->attr = pf_arena_copy(arena, record->attr, sizeof(*record->attr))))
		return NULL;
	struct pf_perf_sample *sample = &copy->sample;
	struct pf_words *lists[] = { &sample->chain, &sample->deferred, &sample->branches,
				     &sample->regs };
	for (size_t i = 0; i < PF_ARRAY_SIZE(lists); i++)
		if (!copy_bytes(arena, &lists[i]->bytes, lists[i]->count * sizeof(uint64_t)))
			return NULL;
	copy->bytes = sample->raw = sample->values.bytes = NULL;
	sample->raw_size = sample->values.count = 0;
	return copy_bytes(arena, &sample->stack, sample->stack_size) ? copy : NULL;
}
