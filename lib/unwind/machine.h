/*
 * A thread's state as a sample caught it: registers, numbered as DWARF does, and a copy of the top
 * of its stack. Nothing here depends on the host, and nothing trusts the values.
 */
#pragma once

#include "base/cursor.h"

enum pf_arch { PF_ARCH_UNKNOWN, PF_ARCH_X86_64, PF_ARCH_I386, PF_ARCH_AARCH64 };

/* DWARF register numbers. */
enum {
	PF_X86_64_RAX = 0,
	PF_X86_64_RBX = 3,
	PF_X86_64_RBP = 6,
	PF_X86_64_RSP = 7,
	PF_X86_64_R13 = 13,
	PF_X86_64_RIP = 16,
	PF_I386_ESP = 4,
	PF_I386_EBP = 5,
	PF_I386_EIP = 8,
	PF_AARCH64_FP = 29,
	PF_AARCH64_LR = 30,
	PF_AARCH64_SP = 31,
	PF_REG_COUNT = 32,
};

struct pf_machine {
	uint8_t arch;	/* enum pf_arch */
	uint8_t word;	/* Bytes in an address. */
	uint8_t sp, fp; /* Register numbers. */
	uint8_t count;	/* General registers are numbered below this. x86 gives it to the pc. */
	bool has_link;	/* A call leaves its return address in a register, not on the stack. */
};

/* One frame. The pc is always known. A stack pointer that is not valid is still a lower bound. */
struct pf_regs {
	uint64_t pc;
	uint64_t code_mask; /* The bits of a return address that are not a signature or a tag. */
	uint32_t valid;	    /* A bit for each known value. */
	struct pf_machine machine;
	bool is_return; /* The pc follows a call. If not, the thread was interrupted there. */
	uint64_t value[PF_REG_COUNT];
};

/* The bytes of the addresses from start on. They are borrowed. */
struct pf_stack_copy {
	const uint8_t *bytes;
	uint64_t start, len;
	bool swap; /* Their byte order is not the host's. */
};

/* How an attempt to move from a frame to its caller ended. */
enum pf_step {
	PF_STEP_OK,
	PF_STEP_ROOT,	     /* The thread began in this frame. */
	PF_STEP_PAST_COPY,   /* The caller is saved beyond the end of the stack copy. */
	PF_STEP_OTHER_STACK, /* The caller is on another stack. */
	PF_STEP_NO_REGISTER, /* The rule needs a register that is not known. */
	PF_STEP_NO_RULE,     /* Nothing says where the caller is. */
	PF_STEP_BAD,	     /* What was found cannot be the caller. */
};

/* From the name that uname gives a machine, which may be NULL, and from an ELF e_machine. */
enum pf_arch pf_arch_from_name(const char *name);
enum pf_arch pf_arch_from_elf(unsigned int machine);
/* The same from a recording's @name, or if that is NULL from the @mask of its registers. */
enum pf_arch pf_arch_recorded(const char *name, uint64_t mask);
/* All zero for an unknown architecture. */
struct pf_machine pf_arch_machine(enum pf_arch arch);

/*
 * Fills @regs from a sample of a kernel that ran on @arch. @abi is the sample's, and @words has
 * one 64-bit value for each bit of @mask. False if the thread is of a kind that cannot be unwound,
 * or its pc or stack pointer is missing.
 */
bool pf_regs_from_perf(struct pf_regs *regs, enum pf_arch arch, uint64_t abi, uint64_t mask,
		       const uint8_t *words, bool swap);

static inline bool pf_regs_has(const struct pf_regs *regs, unsigned int number)
{
	return number < PF_REG_COUNT && (regs->valid >> number & 1);
}

static inline void pf_regs_set(struct pf_regs *regs, unsigned int number, uint64_t value)
{
	regs->value[number] = value;
	regs->valid |= UINT32_C(1) << number;
}

static inline void pf_regs_forget(struct pf_regs *regs, unsigned int number)
{
	regs->valid &= ~(UINT32_C(1) << number);
}

static inline uint64_t pf_regs_sp(const struct pf_regs *regs)
{
	return regs->value[regs->machine.sp];
}

/* The address to look up for this frame: a return address may be past its function's end. */
static inline uint64_t pf_regs_site(const struct pf_regs *regs)
{
	return regs->pc - regs->is_return;
}

/* Moves to the caller that resumes at @pc with @sp. */
static inline void pf_regs_return(struct pf_regs *regs, uint64_t pc, uint64_t sp)
{
	regs->pc = pc & regs->code_mask;
	pf_regs_set(regs, regs->machine.sp, sp);
	regs->is_return = true;
}

static inline bool pf_stack_copy_holds(const struct pf_stack_copy *copy, uint64_t address,
				       uint64_t len)
{
	uint64_t offset = address - copy->start;
	return offset <= copy->len && len <= copy->len - offset;
}

/* Reads a word of @size bytes, 4 or 8. False if the copy does not hold all of it. */
static inline bool pf_stack_copy_read(const struct pf_stack_copy *copy, uint64_t address,
				      unsigned int size, uint64_t *ret)
{
	if (pf_unlikely(!pf_stack_copy_holds(copy, address, size)))
		return false;
	const uint8_t *at = copy->bytes + (address - copy->start);
	*ret = size == sizeof(uint64_t) ? pf_load_u64(at, copy->swap) : pf_load_u32(at, copy->swap);
	return true;
}
