/*
 * A batch: the raw samples of one stretch of a recording, in order. A raw sample has all but its
 * stack, and a snapshot of the address spaces as they were at its time. Nothing that a batch
 * reaches changes while it lives, so any thread can work out its stacks.
 */
#pragma once

#include "profile/sample.h"
#include "tasks/tasks.h"

struct pf_snapshot {
	struct pf_process *process;
	const struct pf_space *space;
	uint64_t version; /* Never the same for two processes, or two states of a space. */
	uint64_t epoch;	  /* The same, but it stays while anonymous memory only grows. */
};

struct pf_raw_sample {
	/* Its record's bytes; or with no attr a struct pf_record; or NULL if it needs no stack. */
	const void *record;
	const struct pf_attr *attr;
	struct pf_snapshot snapshot;
	uint64_t time;	 /* Its record's, even if the sample has none. */
	uint64_t thread; /* See struct pf_walk_marks. */
	uint32_t leaf;	 /* The string id of a label to put on top of its stack, or 0. */
	uint16_t size;	 /* Of its record's bytes. */
	/*
	 * Where in them its call chain is, if that alone gives its stack and the sample is not
	 * late.
	 */
	uint16_t chain_at, chain_size;
	bool may_repeat; /* Its process was in an earlier batch, so its chain may be known. */
};

/* A zeroed one is empty. */
struct pf_batch {
	PF_ARRAY(struct pf_sample) samples;
	PF_ARRAY(struct pf_raw_sample) raw;	 /* One for each sample. */
	PF_ARRAY(struct pf_process *) newcomers; /* Those that have their first sample here. */
	size_t stacks;				 /* How many of them need one. */
	size_t record_bytes;			 /* Of their records. */
	uint64_t first_time;			 /* The least of those. */
	/* The kernel's mappings change seldom, and only when no batch is under way. */
	const struct pf_space *kernel;
	uint64_t kernel_version;
	bool has_leaves, wants_marks;
	struct pf_arena copies;	   /* Of records that are not in a block. */
	struct pf_retired retired; /* While it was filled. */
};

/* Ends the filling. Only the thread that owns @tasks may call these. */
void pf_batch_close(struct pf_batch *batch, struct pf_tasks *tasks);
/* Empties it. All earlier batches must be done with. */
void pf_batch_clear(struct pf_batch *batch, struct pf_tasks *tasks);
void pf_batch_deinit(struct pf_batch *batch, struct pf_tasks *tasks);
/* The memory that it holds. */
size_t pf_batch_size(const struct pf_batch *batch);

/* Adds a sample that needs no stack, and returns its raw part. NULL without memory. */
struct pf_raw_sample *pf_batch_add(struct pf_batch *batch, const struct pf_sample *sample);
/* Makes @raw get its stack from @record, a sample of @thread. False without memory. */
bool pf_batch_attach(struct pf_batch *batch, struct pf_raw_sample *raw, struct pf_tasks *tasks,
		     const struct pf_thread *thread, const struct pf_record *record);
/* The record of a sample that has one, which may be decoded into @room. */
const struct pf_record *pf_raw_sample_record(const struct pf_raw_sample *raw, bool swap,
					     struct pf_record *room);
