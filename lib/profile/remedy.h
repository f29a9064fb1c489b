/*
 * The remedies that mean recording again. What to type depends on what made the recording, so each
 * has a name, and a wording for each maker. Other remedies are plain text where their cause is
 * found.
 */
#pragma once

enum pf_maker {
	PF_MAKER_PERF,		  /* Also when it is not known. */
	PF_MAKER_RECORDER_CHAINS, /* flamegraph-record, with --unwind fp. */
	PF_MAKER_RECORDER_COPIES, /* flamegraph-record, with copies of the stack. */
	PF_MAKER_COUNT,
};

enum pf_remedy {
	PF_REMEDY_LOSE_NO_SAMPLES,
	PF_REMEDY_LOSE_NO_MAPPINGS,
	PF_REMEDY_LOSE_NO_SWITCHES,
	PF_REMEDY_READ_ALL_MAPS,
	PF_REMEDY_FRAME_POINTERS,
	PF_REMEDY_COPY_STACKS,
	PF_REMEDY_COPY_MORE, /* The number of bytes follows it. */
	PF_REMEDY_ALL_REGISTERS,
	PF_REMEDY_DEEPER_CHAINS, /* Where the limit was given to perf. */
	PF_REMEDY_NO_DEFERRING,
	PF_REMEDY_NO_BRANCH_RECORD,
	PF_REMEDY_OFF_CPU,
	PF_REMEDY_WALL,
};

/* A phrase without a full stop, in static storage. */
const char *pf_remedy_text(enum pf_remedy remedy, enum pf_maker maker);
