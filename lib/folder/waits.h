/*
 * waits.bin: the threads that were asleep when the recording began. perf sees a thread only when it
 * leaves a CPU, so the recorder reads their stacks from /proc. The file is little-endian.
 *
 * Its header is "PFWAITS", the version (1) as a byte, u64 when perf began, and u32 the size of a
 * full copy of a stack.
 *
 * Each thread then has u32 pid and tid, u64 sp and pc, u32 kernel depth and stack size, the
 * kernel's return addresses as u64 with the innermost first, and the stack from sp up.
 */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"
#include "base/error.h"

struct pf_first_wait {
	uint32_t pid, tid;
	uint64_t sp, pc; /* 0 if they could not be read. */
	uint32_t kernel_depth, stack_size;
	const uint8_t *kernel, *stack; /* The first is in the file's byte order. */
};

struct pf_first_waits {
	uint64_t from; /* On the samples' clock. */
	uint32_t stack_room;
	struct pf_cursor rest;
};

void pf_first_waits_begin(struct pf_buf *file, uint64_t from, uint32_t stack_room);
/* Takes the kernel's addresses from @kernel, not from @wait. */
void pf_first_waits_add(struct pf_buf *file, const struct pf_first_wait *wait,
			const uint64_t *kernel);

/* Reads the start of the @len @bytes of a file, which must outlive @ret. */
struct pf_error *pf_first_waits_open(const void *bytes, size_t len, struct pf_first_waits *ret);
/* Reads one wait. There are more while pf_cursor_left(&waits->rest). */
struct pf_error *pf_first_waits_next(struct pf_first_waits *waits, struct pf_first_wait *ret);
