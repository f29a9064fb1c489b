/*
 * The sample table: one row for each sample, in the order in which they were added. It is kept only
 * for outputs that need more than sums.
 *
 * It is stored by column, in blocks of rows. Within a block a column holds each value's distance
 * from the smallest, in as few bits as the largest needs, so a column that does not vary takes no
 * memory and a usual row takes 6 to 9 bytes.
 */
#pragma once

#include "base/intern.h"
#include "profile/sample.h"

#define PF_SAMPLES_BLOCK 1024

enum pf_sample_column {
	PF_COLUMN_TIME,
	PF_COLUMN_THREAD, /* An id for pf_samples_thread(). */
	PF_COLUMN_CPU,
	PF_COLUMN_EVENT,
	PF_COLUMN_STACK,
	PF_COLUMN_WEIGHT,
	PF_COLUMN_COUNT,
	PF_COLUMN_TRUNCATED,
	PF_COLUMN_UNNAMED,
	PF_COLUMN_STITCHED,
	PF_COLUMN_TYPE,
	PF_COLUMN_TASK,
	PF_COLUMN_DECIMALS,
	PF_COLUMN_VALUES,
	PF_SAMPLE_COLUMNS,
};

/* A thread under one of its names. It is interned as bytes, so it has no padding. */
struct pf_sample_thread {
	int64_t pid, tid;
	uint64_t comm; /* A string id. */
};

/* A zeroed one is empty. */
struct pf_samples {
	size_t len;
	struct pf_intern threads; /* Their ids count from 1. */
	PF_ARRAY(struct pf_sample_block *) blocks;
	uint64_t (*open)[PF_SAMPLES_BLOCK]; /* By column: the rows after the last whole block. */
	struct pf_arena arena;
};

/* Leaves it empty, and ready for use again. */
void pf_samples_deinit(struct pf_samples *samples);
/* Keeps all of @sample but its "before" and what it borrows. False without memory. */
bool pf_samples_add(struct pf_samples *samples, const struct pf_sample *sample);

/* One value of the row @index. A time or CPU that is PF_ABSENT is so when cast to int64_t. */
uint64_t pf_samples_value(const struct pf_samples *samples, enum pf_sample_column column,
			  size_t index);
/* The whole row. */
struct pf_sample pf_samples_get(const struct pf_samples *samples, size_t index);

static inline const struct pf_sample_thread *pf_samples_thread(const struct pf_samples *samples,
							       uint32_t id)
{
	return pf_intern_bytes(&samples->threads, id);
}
