/*
 * A walk: the user's part of a trace, from a sample's registers and stack copy. Call-frame
 * information leaves native frames. A runtime that needs more has an unwinder of its own.
 */
#pragma once

#include "resolve/worker.h"

struct pf_walk {
	struct pf_worker *worker;
	const struct pf_record *record;
	struct pf_regs regs;
	struct pf_stack_copy stack;
	struct pf_site *site;  /* Of the frame in regs. */
	struct pf_site *guess; /* The last frame that was left by a guess, or NULL. */
	size_t sure_words;     /* The length of the trace with that frame in it. */
	/* If not 0, the trace is cut back to this length: a runtime hides what lies beyond. */
	size_t shown;
	bool met_runtime;
};

/* To add one, define this and list it in unwind.c. */
struct pf_runtime_unwinder {
	/*
	 * Is asked of each frame in generated code. If the frame is this runtime's, returns what
	 * the unwinder keeps for the process and the worker, in the list of
	 * process->generated->states.
	 */
	struct pf_runtime_state *(*claim)(struct pf_walk *walk);
	/*
	 * Adds frames to the trace, and moves the registers on, until the walk leaves the runtime's
	 * code or ends. If it ends for a reason of the runtime's own, it sets the trace's cause.
	 */
	enum pf_step (*leave)(struct pf_walk *walk, struct pf_runtime_state *state);
};

extern const struct pf_runtime_unwinder pf_jvm_unwinder;

static inline struct pf_site *pf_walk_site(const struct pf_walk *walk, uint64_t address)
{
	return pf_worker_site(walk->worker, &walk->worker->user, address);
}

/* Notes, for stitching, that what the trace gets next are the frames of this machine frame. */
static inline void pf_walk_mark(const struct pf_walk *walk, uint64_t pc, uint64_t sp)
{
	struct pf_trace *trace = &walk->worker->trace;
	if (walk->worker->is_stitching &&
	    !pf_array_push(&trace->marks, (struct pf_walk_mark){ pc, sp, trace->words.len }))
		pf_diag_nomem(walk->worker->context->diag);
}

/* ---- unwind.c ---- */

/* Whether the user's frames of the sample @record are to come from a walk. */
bool pf_walk_applies(const struct pf_worker *worker, const struct pf_record *record);
/* Adds them to the trace, and marks it as truncated unless they reach the thread's root. */
void pf_walk_user(struct pf_worker *worker, const struct pf_record *record);
/*
 * An aarch64 function without a frame has its caller only in the link register, which perf records
 * beside a call chain. Returns that address if the chain that starts at @pc lacks it, or else 0.
 */
uint64_t pf_walk_link(struct pf_worker *worker, const struct pf_record *record, uint64_t pc);

/* ---- unwind_cause.c ---- */

/* The cause, with its cure, of a walk that ended in @step at walk->site. */
uint32_t pf_walk_blame(const struct pf_walk *walk, enum pf_step step);
