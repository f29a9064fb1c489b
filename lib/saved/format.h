/*
 * The numbers of the .flame format, which docs/flame-format.md specifies. None of them may ever
 * change. A new table or column takes the next number, and must be one that an older reader can
 * skip without showing anything wrong; any other change takes a new version.
 */
#pragma once

#include <stddef.h>

#define PF_FLAME_MAGIC "\211FLAME\r\n"
#define PF_FLAME_MAGIC_SIZE 8
#define PF_FLAME_VERSION 1

/* A chunk's limits. Those by its size in the file bound what a small file can cost. */
#define PF_CHUNK_MAX_ROWS ((size_t)1 << 16)
#define PF_CHUNK_MAX_BYTES ((size_t)1 << 28)
#define PF_CHUNK_ROWS_PER_BYTE 16
#define PF_CHUNK_MAX_GROWTH 256

/* In the order in which they are written: a row refers only to earlier rows and tables. */
enum pf_flame_table {
	PF_FLAME_STRINGS,
	PF_FLAME_ORIGIN,
	PF_FLAME_EVENTS,
	PF_FLAME_FUNCTIONS,
	PF_FLAME_LINES,
	PF_FLAME_LOCATIONS,
	PF_FLAME_STACKS,
	PF_FLAME_THREADS,
	PF_FLAME_CAUSES,
	PF_FLAME_VIEWS,
	PF_FLAME_VALUES,
	PF_FLAME_SAMPLES,
	PF_FLAME_LOSSES,
	PF_FLAME_MESSAGES,
	PF_FLAME_END,
	PF_FLAME_TABLES,
};

enum pf_coding {
	PF_CODING_PLAIN,
	PF_CODING_DELTA,     /* The difference from the row before. */
	PF_CODING_REFERENCE, /* For rows of a table that grows as they are first used. */
	PF_CODING_BYTES,     /* Not numbers. */
};

/* The columns of each table. */
enum { PF_COL_STRING_LENGTH, PF_COL_STRING_BYTES };
enum {
	PF_COL_ORIGIN_FORMAT,
	PF_COL_ORIGIN_HOST,
	PF_COL_ORIGIN_START,
	PF_COL_ORIGIN_CLOCK,
	PF_COL_ORIGIN_FLAGS,
	PF_COL_ORIGIN_WRITER,
	PF_COL_ORIGIN_SIZE,
};
enum { PF_COL_EVENT_NAME, PF_COL_EVENT_UNIT, PF_COL_EVENT_DERIVED };
enum {
	PF_COL_FUNCTION_NAME,
	PF_COL_FUNCTION_SIGNATURE,
	PF_COL_FUNCTION_FILE,
	PF_COL_FUNCTION_MODULE,
	PF_COL_FUNCTION_BUILD_ID,
	PF_COL_FUNCTION_KIND,
	PF_COL_FUNCTION_FLAGS,
	PF_COL_FUNCTION_BY_SYMBOLS,
};
enum { PF_COL_LINE_FUNCTION, PF_COL_LINE_NUMBER };
enum { PF_COL_LOCATION_LINES, PF_COL_LOCATION_OFFSET };
enum { PF_COL_STACK_CALLER, PF_COL_STACK_LOCATION };
enum { PF_COL_THREAD_NAME, PF_COL_THREAD_PID, PF_COL_THREAD_TID, PF_COL_THREAD_CONTAINER };
enum { PF_COL_CAUSE_FLAW, PF_COL_CAUSE_MODULE, PF_COL_CAUSE_REASON, PF_COL_CAUSE_REMEDY };
enum { PF_COL_VIEW_ID, PF_COL_VIEW_EVENT, PF_COL_VIEW_START, PF_COL_VIEW_REFUSAL };
enum { PF_COL_VALUE_FIELD, PF_COL_VALUE_TYPE, PF_COL_VALUE_NUMBER };
enum {
	PF_COL_SAMPLE_EVENT,
	PF_COL_SAMPLE_THREAD,
	PF_COL_SAMPLE_STACK,
	PF_COL_SAMPLE_TIME,
	PF_COL_SAMPLE_CPU,
	PF_COL_SAMPLE_COUNT,
	PF_COL_SAMPLE_WEIGHT,
	PF_COL_SAMPLE_DECIMALS,
	PF_COL_SAMPLE_TRUNCATED,
	PF_COL_SAMPLE_UNNAMED,
	PF_COL_SAMPLE_STITCHED,
	PF_COL_SAMPLE_WAIT,
	PF_COL_SAMPLE_VALUES,
	PF_MAX_COLUMNS, /* No table has more. */
};
enum { PF_COL_LOSS_EVENT, PF_COL_LOSS_CAUSE, PF_COL_LOSS_SAMPLES };
enum { PF_COL_MESSAGE_LEVEL, PF_COL_MESSAGE_TEXT };
enum { PF_COL_END_CHUNKS, PF_COL_END_SAMPLES };

/* PF_COL_ORIGIN_FLAGS */
enum {
	PF_FLAME_TELLS_LOSSES = 1 << 0,
	PF_FLAME_HAS_CLOCK = 1 << 1,
	PF_FLAME_HAS_ADDRESSES = 1 << 2, /* It was saved with --addrs. */
	PF_FLAME_THROTTLED = 1 << 3,
	PF_FLAME_RECORDER_CHAINS = 1 << 4, /* These two tell its enum pf_maker. */
	PF_FLAME_RECORDER_COPIES = 1 << 5,
};

/* PF_COL_FUNCTION_FLAGS: these bits of enum pf_frame_flag. */
#define PF_FLAME_FUNCTION_FLAGS 0x1f

/* PF_COL_VIEW_ID */
enum { PF_FLAME_OFF_CPU = 1, PF_FLAME_WALL };

/* PF_COL_MESSAGE_LEVEL */
enum pf_message_level { PF_MESSAGE_NOTE, PF_MESSAGE_WARNING, PF_MESSAGE_DAMAGE };
