#include "agent/excerpts.h"

#include "base/cursor.h"

/* Bytes kept from an entry point on. */
#define PROLOGUE_SIZE 80
/* A larger stub is a buffer or a bundle of other stubs. */
#define MAX_STUB_SIZE 16384

static void add_excerpt(struct pf_buf *part, const uint8_t *code, size_t size, size_t offset,
			size_t len)
{
	if (offset >= size)
		return;
	len = pf_min(len, size - offset);
	pf_buf_add_varint(part, offset);
	pf_buf_add_varint(part, len);
	pf_buf_add(part, code + offset, len);
}

#if defined(__x86_64__)

/* Bytes kept from the start of an epilogue, and around a call. */
#define EPILOGUE_SIZE 24
#define PUSHING_CALL_SIZE 11

static void add_frame_code(struct pf_buf *part, const uint8_t *code, size_t size)
{
	const uint8_t *end = code + size;
	/* Each "pop rbp" that follows an "add rsp" with an 8-bit or a 32-bit size. */
	for (const uint8_t *pop = code; (pop = memchr(pop, 0x5d, end - pop)); pop++) {
		size_t offset = pop - code;
		if (offset >= 4 && memcmp(pop - 4, "\x48\x83\xc4", 3) == 0)
			add_excerpt(part, code, size, offset - 4, EPILOGUE_SIZE);
		else if (offset >= 7 && memcmp(pop - 7, "\x48\x81\xc4", 3) == 0)
			add_excerpt(part, code, size, offset - 7, EPILOGUE_SIZE);
	}
	/* Each call that lies between a push and a pop, whose register may need a prefix. */
	for (const uint8_t *call = code; (call = memchr(call, 0xe8, end - call)); call++)
		if (call - code >= 2 && end - call >= 7 && (call[-1] & ~7) == 0x50 &&
		    (call[call[5] == 0x41 ? 6 : 5] & ~7) == 0x58)
			add_excerpt(part, code, size, call - code - 2, PUSHING_CALL_SIZE);
}

#elif defined(__aarch64__)

#define INSTRUCTION 4
/* Bytes kept after an instruction that moves sp: enough to reach the return after a poll. */
#define SEQUEL_SIZE 32

static bool is_frame_instruction(uint32_t word)
{
	return (word & 0xbf80001f) == 0x9100001f || /* add or sub to sp, of a number */
	       (word & 0xbfe0001f) == 0x8b20001f || /* the same, of a register */
	       (word & 0x3a8003e0) == 0x288003e0 || /* stp or ldp that moves sp */
	       (word & 0x3b2007e0) == 0x380007e0 || /* str or ldr that moves sp */
	       (word & 0xff007fff) == 0xa9007bfd;   /* stp or ldp of x29 and x30 at sp */
}

static void add_frame_code(struct pf_buf *part, const uint8_t *code, size_t size)
{
	size_t from = 0, to = 0;
	for (size_t at = INSTRUCTION; at + INSTRUCTION <= size; at += INSTRUCTION) {
		if (!is_frame_instruction(pf_load_u32(code + at, false)))
			continue;
		if (at > to && to)
			add_excerpt(part, code, size, from, to - from);
		/* The instruction before may hold the size of a large frame. */
		from = at > to ? at - INSTRUCTION : from;
		to = at + INSTRUCTION + SEQUEL_SIZE;
	}
	if (to)
		add_excerpt(part, code, size, from, to - from);
}

#else

static void add_frame_code(struct pf_buf *part, const uint8_t *code, size_t size)
{
	(void)part, (void)code, (void)size;
}

#endif

void pf_agent_excerpt_method(struct pf_buf *part, const uint8_t *code, size_t size, size_t entry)
{
	add_excerpt(part, code, size, entry, PROLOGUE_SIZE);
	add_frame_code(part, code, size);
}

void pf_agent_excerpt_stub(struct pf_buf *part, const uint8_t *code, size_t size,
			   bool is_interpreter)
{
	add_excerpt(part, code, size, 0,
		    size <= MAX_STUB_SIZE || is_interpreter ? size : PROLOGUE_SIZE);
}
