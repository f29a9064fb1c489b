/*
 * The stage that turns what the scheduler did into waits. A wait is a sample in nanoseconds, under
 * the stack that its thread left the CPU with, and with [blocked] or [preempted] as its leaf. A
 * wait that the recorder measured itself only gets that leaf, and other samples pass as they are.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "stages/stage.h"

struct pf_wait_stage {
	struct pf_stage stage;
	uint64_t end_time; /* The source sets it before the end: open waits last until then. */
	uint64_t paired, unpaired; /* Waits whose end was recorded, and was not. */

	struct pf_map waiters; /* By the sample's task. */
	struct pf_map stacks; /* By a stack and whether it was preempted: the same with its leaf. */
	struct pf_ids scratch;
};

extern const struct pf_stage_type pf_wait_stage;
