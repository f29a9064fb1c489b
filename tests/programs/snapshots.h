/* One sample that snapshots.c took of itself. The layout is the same on every architecture. */
#pragma once

#include <stdint.h>

struct snapshot {
	uint64_t regs[33]; /* By perf's numbers. */
	uint64_t size;
	uint8_t stack[6144];
};
