/* Inside a rule: shared by the code that makes rules and the code that follows them. */
#pragma once

#include "unwind/cfi.h"

enum pf_rule_kind {
	PF_CFI_OFFSETS,	 /* CFA = register + offset, and all else is saved at offsets from it. */
	PF_CFI_PROGRAMS, /* Anything else that DWARF can say. */
	PF_CFI_ROOT,
	PF_CFI_SWITCH,	 /* The function changes stacks: its caller is on the other one. */
	PF_CFI_GUESS,	 /* No information; the frame pointer, unless the flags know better. */
	PF_CFI_UNUSABLE, /* There is information, but it is beyond the limits below. */
};

enum pf_rule_flag {
	PF_CFI_SIGNAL = 1 << 0,	    /* A signal or a coroutine returns here. */
	PF_CFI_INTERRUPTS = 1 << 1, /* The caller made no call: it resumes where it was stopped. */
	PF_CFI_CALLS_VDSO = 1 << 2,
	/* The rest are for guesses. */
	PF_CFI_UNFRAMED = 1 << 3, /* The frame pointer is not this function's. */
	/*
	 * If the thread was interrupted here, the return address is ra_offset above the stack
	 * pointer, or in the link register with the caller's stack pointer that far above.
	 */
	PF_CFI_BARE = 1 << 4,
	PF_CFI_CLONED = 1 << 5,	 /* clone() has just returned: 0 means a new thread. */
	PF_CFI_BEGINS = 1 << 6,	 /* If it has made a call, this is a thread's first frame. */
	PF_CFI_STACKED = 1 << 7, /* Its frame record is a copy. The true one is further up. */
};

#define PF_CFI_MAX_OPS 256

/* Where a register is saved, from the CFA. */
struct pf_cfi_slot {
	int16_t offset;
	uint16_t reg;
};

/* Stand for register numbers in a program's heading. */
enum { PF_CFI_CFA = PF_REG_COUNT, PF_CFI_RETURN };

/*
 * One operation of a DWARF expression, as libdw decodes it, except that a branch holds the index of
 * its target. A program is a heading, with the register in atom and the length in number, and then
 * that many operations.
 */
struct pf_cfi_op {
	uint64_t number;
	int32_t offset; /* Of DW_OP_bregx. */
	uint32_t atom;
};

/* It is interned as bytes, up to the last slot or operation in use, so it has no padding. */
struct pf_cfi_rule {
	uint8_t kind;  /* enum pf_rule_kind */
	uint8_t flags; /* enum pf_rule_flag */
	uint8_t arch;  /* enum pf_arch; unknown if the rule suits any. */
	uint8_t cfa_reg;
	uint32_t count;
	int32_t cfa_offset, ra_offset;
	union {
		struct pf_cfi_slot slots[PF_REG_COUNT];
		struct pf_cfi_op ops[PF_CFI_MAX_OPS]; /* The CFA's program comes first. */
	};
};

/* What an expression gave. */
struct pf_cfi_result {
	uint64_t value;
	bool is_value; /* If not, it is the address of the value. */
};

/* Runs the @count operations at @ops on the registers of a frame whose CFA is @cfa. */
enum pf_step pf_cfi_evaluate(const struct pf_cfi_op *ops, size_t count, const struct pf_regs *regs,
			     const struct pf_stack_copy *stack, uint64_t cfa,
			     struct pf_cfi_result *ret);

/* Fills @rule, of which only the arch is set, for code that has no call-frame information. */
void pf_cfi_guess(struct pf_cfi_rule *rule, struct pf_binary *binary, uint64_t address,
		  struct pf_diag *diag);
/* Corrects @rule if the function is one of those that begin a stack or leave it, and do not say. */
void pf_cfi_apply_quirks(struct pf_cfi_rule *rule, struct pf_binary *binary, uint64_t address,
			 struct pf_diag *diag);
