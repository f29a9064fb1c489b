/* The user part of a stack, from a sample's registers and stack copy. */
#pragma once

#include "perfdata/record.h"
#include "resolve/tasks.h"
#include "unwind/cfi.h"

struct pf_resolver;

/* What the walks of one recording share. A zeroed one is ready. */
struct pf_unwinder {
	struct pf_cfi_cache rules;
	enum pf_arch arch;
	size_t too_deep_room; /* The size of copy that the next cause is about. */
	uint32_t too_deep;
	bool missed_jvm_log;
};

/* One walk. */
struct pf_walk {
	struct pf_resolver *resolver;
	const struct pf_record *record;
	struct pf_process *process;
	struct pf_regs regs;
	struct pf_stack_copy stack;
	struct pf_site *site;  /* Of the frame in regs. */
	struct pf_site *guess; /* The last frame that was left by a guess, or NULL. */
	size_t sure_frames;    /* The length of the trace with that frame in it. */
	size_t shown; /* Unless all frames are shown, its length with the last Java frame in it. */
	bool met_java;
};

/* Fails if --unwind asks for a stack copy and the samples of @attr have none. */
struct pf_error *pf_unwind_check(const struct pf_resolver *resolver, const struct pf_attr *attr);
/* Whether the user's frames of the sample @record are to come from pf_unwind_user(). */
bool pf_unwind_applies(const struct pf_resolver *resolver, const struct pf_record *record);
/* Adds them to the trace, and marks it as truncated unless they reach the thread's root. */
void pf_unwind_user(struct pf_resolver *resolver, struct pf_thread *thread,
		    const struct pf_record *record);

/*
 * An aarch64 function without a frame has its caller only in the link register, which perf records
 * beside a call chain. Returns that address if the chain that starts at @pc lacks it, or else 0.
 */
uint64_t pf_unwind_link(struct pf_resolver *resolver, struct pf_process *process,
			const struct pf_record *record, uint64_t pc);

/* The cause, with its cure, of a walk that ended in @step at walk->site. */
uint32_t pf_unwind_blame(const struct pf_walk *walk, enum pf_step step);
