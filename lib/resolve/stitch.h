/*
 * --stitch: gives a stack that outgrew its copy the callers that its outermost frame had in other
 * samples of the thread. A later sample may show that the frame has other callers too, so every
 * sample is held, at about 100 bytes, until the recording has been read.
 */
#pragma once

#include "resolve/tasks.h"
#include "stages/sink.h"
#include "unwind/machine.h"

struct pf_resolver;
struct pf_stitcher;

/* Sets resolver->stitcher if the option is given and the recording has stack copies. */
struct pf_error *pf_stitch_init(struct pf_resolver *resolver);
void pf_stitcher_destroy(struct pf_stitcher *stitcher);

/* Notes that what the trace gets next are the frames of the machine frame in @regs. */
void pf_stitch_mark(struct pf_resolver *resolver, const struct pf_regs *regs);
/* Takes in the marked frames of a walk that ended in @step, and sets the trace's cut. */
void pf_stitch_learn(struct pf_resolver *resolver, const struct pf_thread *thread,
		     enum pf_step step);

/* In place of pf_sink_add(). @cut is that of the trace that gave the sample's stack. */
struct pf_error *pf_stitch_add(struct pf_resolver *resolver, const struct pf_sample *sample,
			       uint32_t cut);
/* Completes the held samples and hands them to the sink, in their order. */
struct pf_error *pf_stitch_finish(struct pf_resolver *resolver);
