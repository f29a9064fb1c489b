#include "folder/waits.h"

#define MAGIC "PFWAITS"
#define VERSION 1
#define MAX_KERNEL_DEPTH 1024
#define MAX_STACK_SIZE 65536

static void add_number(struct pf_buf *file, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		pf_buf_add_char(file, (char)(value >> 8 * i));
}

void pf_first_waits_begin(struct pf_buf *file, uint64_t from, uint32_t stack_room)
{
	pf_buf_add_string(file, MAGIC);
	pf_buf_add_char(file, VERSION);
	add_number(file, from, sizeof(from));
	add_number(file, stack_room, sizeof(stack_room));
}

void pf_first_waits_add(struct pf_buf *file, const struct pf_first_wait *wait,
			const uint64_t *kernel)
{
	add_number(file, wait->pid, sizeof(wait->pid));
	add_number(file, wait->tid, sizeof(wait->tid));
	add_number(file, wait->sp, sizeof(wait->sp));
	add_number(file, wait->pc, sizeof(wait->pc));
	add_number(file, wait->kernel_depth, sizeof(wait->kernel_depth));
	add_number(file, wait->stack_size, sizeof(wait->stack_size));
	for (size_t i = 0; i < wait->kernel_depth; i++)
		add_number(file, kernel[i], sizeof(*kernel));
	if (wait->stack_size)
		pf_buf_add(file, wait->stack, wait->stack_size);
}

struct pf_error *pf_first_waits_open(const void *bytes, size_t len, struct pf_first_waits *ret)
{
	struct pf_cursor cur = { bytes, len, .swap = PF_HOST_BIG_ENDIAN };
	const uint8_t *magic = pf_cursor_take(&cur, strlen(MAGIC), 1);
	unsigned int version = pf_cursor_u8(&cur);
	ret->from = pf_cursor_u64(&cur);
	ret->stack_room = pf_cursor_u32(&cur);
	ret->rest = cur;
	if (cur.overrun || memcmp(magic, MAGIC, strlen(MAGIC)) != 0 || ret->from > INT64_MAX)
		return pf_error_at(0, "it is no list of waits");
	if (version != VERSION)
		return pf_error_create("it has version %u, which needs a perfflame newer than %s",
				       version, pf_version());
	return NULL;
}

struct pf_error *pf_first_waits_next(struct pf_first_waits *waits, struct pf_first_wait *ret)
{
	struct pf_cursor *cur = &waits->rest;
	size_t start = cur->pos;
	ret->pid = pf_cursor_u32(cur);
	ret->tid = pf_cursor_u32(cur);
	ret->sp = pf_cursor_u64(cur);
	ret->pc = pf_cursor_u64(cur);
	ret->kernel_depth = pf_cursor_u32(cur);
	ret->stack_size = pf_cursor_u32(cur);
	ret->kernel = pf_cursor_take(cur, ret->kernel_depth, sizeof(uint64_t));
	ret->stack = pf_cursor_take(cur, ret->stack_size, 1);
	if (cur->overrun || ret->kernel_depth > MAX_KERNEL_DEPTH ||
	    ret->stack_size > pf_min(waits->stack_room, MAX_STACK_SIZE))
		return pf_error_at(start, "a wait is cut short or has an impossible size");
	return NULL;
}
