/*
 * Runs aarch64 instructions on symbols, to learn where the return address, the stack pointer and
 * the frame pointer will come from. Each register holds one of the registers at the start plus an
 * offset, or the word at such an address, or is unknown. Only moves, additions of a number, loads
 * and stores are followed; any other instruction makes its result unknown.
 */
#pragma once

#include "unwind/hotspot_rule.h"

#define PF_AARCH64_INSTRUCTION 4
#define PF_AARCH64_UNKNOWN 0xff /* The register of a value. */
#define PF_AARCH64_MAX_SAVES 4

struct pf_aarch64_state {
	uint64_t offset; /* Of the next instruction in its code. */
	struct pf_hotspot_value regs[PF_REG_COUNT];
	/* Where x29 and x30 were stored, and what they held. */
	struct {
		struct pf_hotspot_value address, value;
	} saves[PF_AARCH64_MAX_SAVES];
	size_t save_count;
};

enum pf_aarch64_flow {
	PF_AARCH64_NEXT,
	PF_AARCH64_BRANCH, /* It may go on, as the state has, or go to the target. */
	PF_AARCH64_JUMP,   /* The state has gone to the target. */
	PF_AARCH64_LEAVE,  /* To other code, which will return to x30. */
	PF_AARCH64_RETURN, /* The state's x30 is where to. */
	PF_AARCH64_STOP,   /* A trap, or an instruction that is not in the log. */
};

/* The instruction at @offset, or 0 if it is not in the log. */
uint32_t pf_aarch64_fetch(const struct pf_jvm_code *code, uint64_t offset);
/* After a call, as @is_return says, the registers that it may change are unknown. */
void pf_aarch64_start(struct pf_aarch64_state *state, uint64_t offset, bool is_return);
enum pf_aarch64_flow pf_aarch64_step(const struct pf_jvm_code *code, struct pf_aarch64_state *state,
				     uint64_t *target);
/*
 * Follows every path from @state for up to @steps instructions in all, and sets @state to that at a
 * return, or else at a jump to other code. The instruction at @end counts as such a jump. False if
 * no path gets so far with x29, x30 and sp known.
 */
bool pf_aarch64_run(const struct pf_jvm_code *code, struct pf_aarch64_state *state, size_t steps,
		    uint64_t end);
