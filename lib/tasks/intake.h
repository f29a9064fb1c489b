/*
 * From records to batches of raw samples. One thread follows the recording's forks, execs and
 * mappings in time order, and never looks at a stack.
 *
 * A task is a thread or a process. A module is something that can be mapped: a file, anonymous
 * memory, a part of the kernel. A mapping puts a module at some addresses, and a space is all the
 * mappings of a process. The intake is the state of one pass over a recording.
 */
#pragma once

#include "perfdata/header.h"
#include "stages/sink.h"
#include "tasks/batch.h"
#include "tasks/depth_limit.h"
#include "tasks/fields.h"
#include "tasks/losses.h"
#include "tasks/modules.h"
#include "tasks/recorder_notes.h"
#include "tasks/values.h"
#include "tasks/wait_plan.h"

/* What the intake asks of whoever takes its batches. */
struct pf_intake_hooks {
	/* Sees all samples so far through the stages, and leaves the intake an empty batch. */
	struct pf_error *(*drain)(void *context);
	/* The same, but only until they have their stacks, so that the workers rest. */
	struct pf_error *(*settle)(void *context);
	/* @process has mapped something, which later samples of it will find. */
	struct pf_error *(*mapped)(void *context, struct pf_process *process,
				   const struct pf_record *record);
	void *context;
	/* Of a process that may have a JVM's log: the string id of Java's name, or 0. */
	uint32_t (*name_thread)(void *context, const struct pf_thread *thread, uint64_t time);
};

/* What the record of the kernel's own mapping tells. */
struct pf_kernel_image {
	const char *anchor; /* "_text" or "_stext"; NULL if there was no such record. */
	uint64_t anchor_address, end;
	struct pf_build_id build_id;
};

struct pf_switches {
	struct pf_wait_plan plan; /* Made at the first record that needs it. */
	struct pf_wait_stage *stage;
	uint64_t last_time;
	uint64_t sampled;
	bool has_begun; /* The waits from before the recording have been told. */
	uint32_t event; /* Of the waits and the ticks. */
};

/* Set the first six, and zero the rest. */
struct pf_intake {
	const struct pf_header *header;
	struct pf_sink *sink;
	const char *folder; /* That holds the recording, or NULL. */
	uint64_t file_time; /* When the input was last written; 0 for a live pipe. */
	struct pf_intake_hooks hooks;
	const char *path; /* Of the recording, or NULL. */

	struct pf_batch *batch; /* The one being filled. Its taker sets it. */
	uint64_t time;		/* Of the last record. */
	struct pf_tasks tasks;
	struct pf_modules modules;
	struct pf_module *kernel_module; /* For the addresses outside the kernel's mappings. */
	struct pf_kernel_image kernel;
	bool is_started, is_stitching, measures_waits;
	bool saves_waits; /* It measures them beside the recorded events, as a derived one. */
	bool told_maps_timeout;
	struct pf_recorder_notes notes;
	struct pf_depth_limit depth;
	struct pf_switches switches;
	struct pf_fields fields;
	struct pf_value_reader values;
	struct pf_losses losses;
};

/* ---- records.c ---- */

/* It needs its deinit even after an error. */
struct pf_error *pf_intake_init(struct pf_intake *intake);
void pf_intake_deinit(struct pf_intake *intake);
/* A pf_record_fn. */
struct pf_error *pf_intake_take(void *context, const struct pf_record *record);
/* A pf_expect_fn. */
void pf_intake_expect(void *context, const struct pf_record *near, const struct pf_record *far);
/* Call it when all batches are through: empties the stages, and reports what was lost. */
struct pf_error *pf_intake_finish(struct pf_intake *intake);

/* ---- events.c ---- */

/* Declares the events that the sink does not know yet. */
struct pf_error *pf_intake_declare(struct pf_intake *intake);

/* ---- mappings.c ---- */

/* Applies an MMAP or KSYMBOL record. */
struct pf_error *pf_intake_map(struct pf_intake *intake, const struct pf_record *record);
/* The time of day after which a change to a file that is mapped now makes it another file. */
uint64_t pf_intake_trusted_until(const struct pf_intake *intake);

/* ---- samples.c ---- */

/* Before the first sample: gives the sink the clock, and the stitching stage if that can work. */
struct pf_error *pf_intake_start(struct pf_intake *intake);
/* A sample with the time, thread and CPU of @record, a count of 1 and no stack. */
struct pf_sample pf_intake_sample(struct pf_intake *intake, struct pf_thread *thread,
				  const struct pf_record *record);
/* Adds @sample to the batch. Its stack is to come from @record, unless that is NULL. */
struct pf_error *pf_intake_queue(struct pf_intake *intake, const struct pf_sample *sample,
				 const struct pf_thread *thread, const struct pf_record *record);

/* ---- switches.c: --off-cpu and --wall ---- */

/* Sees every record first. Samples are its alone, unless the intake saves waits. */
struct pf_error *pf_switches_take(struct pf_intake *intake, const struct pf_record *record);
/* Call it before the last batch goes: threads that all slept throughout leave no record. */
struct pf_error *pf_switches_end_records(struct pf_intake *intake);
/* Ends the waits that are still open. Fails if the recording proved not to tell of waits. */
struct pf_error *pf_switches_finish(struct pf_intake *intake);
