/*
 * Unwinding the code that HotSpot generates, from a copy of the stack and the agent's log. Each
 * step is checked against the log, so a walk goes on only as far as it can be verified.
 */
#pragma once

#include "jit/jvm_log.h"
#include "unwind/machine.h"

/*
 * One thread's caches for one JVM. Set log and zero the rest. Several walkers may share a log, as
 * long as it is not being read. What a step gives never depends on the steps before it.
 */
struct pf_hotspot_walker {
	struct pf_jvm_log *log;
	uint64_t log_size;    /* A log that has grown may know better. */
	struct pf_map sites;  /* What is known of each return address. */
	struct pf_map places; /* From a method's address to its struct pf_jvm_places. */
	struct pf_arena arena;
};

enum pf_hotspot_frame_kind {
	PF_HOTSPOT_FRAME_NONE, /* Glue that belongs to its caller. */
	PF_HOTSPOT_FRAME_STUB, /* Also code that the log does not know. */
	PF_HOTSPOT_FRAME_JAVA, /* A method. The log describes its address, unless place is set. */
};

struct pf_hotspot_frame {
	enum pf_hotspot_frame_kind kind;
	const struct pf_jvm_place *place; /* Of an interpreted method. Valid until the log grows. */
	uint32_t bytecode;
};

enum pf_hotspot_step {
	PF_HOTSPOT_OK,
	PF_HOTSPOT_ROOT,       /* The thread has no older Java frame. */
	PF_HOTSPOT_PAST_COPY,  /* The caller is beyond the end of the stack copy. */
	PF_HOTSPOT_UNLOGGED,   /* The log does not tell what code this is. */
	PF_HOTSPOT_UNVERIFIED, /* Nothing that could be the caller was found. */
	PF_HOTSPOT_VIRTUAL,    /* The older frames of a virtual thread are on the heap. */
};

struct pf_hotspot_sample {
	const struct pf_stack_copy *stack;
	uint64_t time;
	/* Where the VM called Java, go straight to the next older Java frame. */
	bool skips_native;
};

void pf_hotspot_walker_deinit(struct pf_hotspot_walker *walker);

/* Whether the stacks of this JVM can be walked. If not, @ret says why. */
bool pf_hotspot_can_walk(const struct pf_jvm_log *log, enum pf_jvm_note *ret);

/* Lists the return addresses that stand in for a virtual thread's older frames, and counts them. */
size_t pf_hotspot_find_barriers(const struct pf_jvm_log *log, uint64_t *ret, size_t room);

static inline bool pf_hotspot_owns(const struct pf_jvm_log *log, uint64_t pc)
{
	return pc >= log->machine.code_low && pc < log->machine.code_high;
}

/*
 * Tells what the frame in @regs is, whatever the result, and after PF_HOTSPOT_OK has moved @regs to
 * its caller. That may be native code. The stack pointer rises with every step from the third.
 */
enum pf_hotspot_step pf_hotspot_step(struct pf_hotspot_walker *walker,
				     const struct pf_hotspot_sample *sample, struct pf_regs *regs,
				     struct pf_hotspot_frame *ret);
