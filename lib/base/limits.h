/* The limits that every input shares. They are far above real use; docs/formats.md lists them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Frames in one stack. */
#define PF_MAX_DEPTH ((size_t)1 << 20)
/* Distinct frames in one input. */
#define PF_MAX_FRAMES ((size_t)1 << 21)
/* Bytes in one line of text. */
#define PF_MAX_LINE ((size_t)64 << 20)
/* Events in one input. */
#define PF_MAX_EVENTS ((size_t)1 << 14)
/* Compressed data may grow this many times, beyond a first PF_FREE_EXPANSION bytes. */
#define PF_MAX_EXPANSION 1000
#define PF_FREE_EXPANSION ((uint64_t)512 << 20)
