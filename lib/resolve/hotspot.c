/*
 * Joins the HotSpot walker to the resolver: names its frames, leaves out those that --unwind vm
 * does not show, and says why a walk ended early.
 */
#include "resolve/hotspot.h"

#include "resolve/resolver.h"
#include "resolve/stitch.h"
#include "unwind/hotspot.h"

struct pf_java {
	struct pf_hotspot_walker walker;
	struct pf_code_namer namer;
	struct pf_map interpreted; /* Frame ids, by method and position. */
	struct pf_profile *profile;
	uint32_t named; /* The frame that the namer gave last. */
};

static const struct {
	const char *reason, *remedy;
} stops[] = {
	[PF_HOTSPOT_UNLOGGED] = { "the JVM's log does not tell which code a frame was in",
				  "record with -k mono, and let the agent run until the end" },
	[PF_HOTSPOT_UNVERIFIED] = { "no caller of a JVM's frame could be verified",
				    "a few such samples are usual, as frames are being rebuilt" },
	[PF_HOTSPOT_VIRTUAL] = { "a virtual thread's older frames are on the heap",
				 "record with flamegraph-record --profiler jfr to see them" },
};

void pf_java_destroy(struct pf_java *java)
{
	if (!java)
		return;
	pf_hotspot_walker_deinit(&java->walker);
	pf_code_namer_deinit(&java->namer);
	pf_map_deinit(&java->interpreted);
	free(java);
}

static void take_name(void *context, const struct pf_frame_info *frame)
{
	struct pf_java *java = context;
	java->named = pf_profile_intern_frame(java->profile, frame);
}

static struct pf_java *start_java(struct pf_resolver *resolver, struct pf_jvm_log *log)
{
	struct pf_java *java = calloc(1, sizeof(*java));
	if (!java) {
		pf_diag_nomem(resolver->diag);
		return NULL;
	}
	java->walker.log = log;
	java->namer = (struct pf_code_namer){ take_name, java, .details = resolver->details };
	java->profile = resolver->profile;
	return java;
}

static void miss_log(struct pf_resolver *resolver, uint32_t pid)
{
	if (resolver->opts->unwind == PF_UNWIND_AUTO || resolver->unwinder.missed_jvm_log)
		return;
	resolver->unwinder.missed_jvm_log = true;
	pf_diag_warn(resolver->diag,
		     "process %u ran generated code, but there is no " PF_JVM_LOG_PREFIX
		     "%u" PF_JVM_LOG_SUFFIX " to walk it by; record with flamegraph-record "
		     "--unwind vm, or name the log's folder with --map-dir",
		     pid, pid);
}

bool pf_java_applies(struct pf_walk *walk)
{
	struct pf_resolver *resolver = walk->resolver;
	struct pf_process *process = walk->process;
	if (resolver->opts->unwind == PF_UNWIND_DWARF || !process->jit)
		return false;
	if (!process->java) {
		struct pf_jvm_log *log = pf_jvm_log_of(process->jit);
		enum pf_jvm_note obstacle;
		if (!log)
			miss_log(resolver, process->pid);
		else if (pf_hotspot_can_walk(log, &obstacle))
			process->java = start_java(resolver, log);
		else if (log->has_machine)
			pf_jvm_log_note(log, obstacle);
	}
	return process->java && walk->regs.machine.arch == PF_ARCH_X86_64 &&
	       pf_hotspot_owns(process->java->walker.log, walk->regs.pc);
}

static void push_interpreted(struct pf_resolver *resolver, struct pf_java *java,
			     const struct pf_hotspot_frame *frame)
{
	bool has_line = java->namer.details & PF_DETAIL_POSITIONS && frame->place->has_lines;
	uint64_t key = (uint64_t)frame->place->method << 32 | (has_line ? frame->bytecode + 1 : 0);
	uint32_t id = pf_map_get(&java->interpreted, key);
	if (!id) {
		pf_jvm_emit_interpreted(java->walker.log, frame->place, frame->bytecode,
					&java->namer);
		id = java->named;
		if (!id || !pf_map_set(&java->interpreted, key, id))
			pf_diag_nomem(resolver->diag);
	}
	if (!pf_array_push(&resolver->trace.frames, id))
		pf_diag_nomem(resolver->diag);
}

static void push(struct pf_walk *walk, const struct pf_hotspot_frame *frame, uint64_t address)
{
	struct pf_resolver *resolver = walk->resolver;
	bool is_java = frame->kind == PF_HOTSPOT_FRAME_JAVA;
	if (frame->place)
		push_interpreted(resolver, walk->process->java, frame);
	else if (is_java || (frame->kind == PF_HOTSPOT_FRAME_STUB && !walk->shown))
		pf_resolver_push(resolver, pf_resolver_site(resolver, walk->process, address));
	if (is_java && resolver->opts->unwind != PF_UNWIND_VMX)
		walk->shown = resolver->trace.frames.len;
}

/* All interpreted frames share a few pcs, so the stitcher knows them by their bytecode. */
static void mark(struct pf_walk *walk, uint64_t site, uint64_t sp,
		 const struct pf_hotspot_frame *frame)
{
	struct pf_regs regs = { frame->place ? frame->place->bytecodes + frame->bytecode : site,
				.machine = walk->regs.machine };
	pf_regs_set(&regs, regs.machine.sp, sp);
	if (frame->kind != PF_HOTSPOT_FRAME_NONE)
		pf_stitch_mark(walk->resolver, &regs);
}

static enum pf_hotspot_step follow(struct pf_walk *walk)
{
	struct pf_resolver *resolver = walk->resolver;
	struct pf_hotspot_walker *walker = &walk->process->java->walker;
	struct pf_hotspot_sample sample = { &walk->stack, resolver->time };
	for (bool is_first = true;; is_first = false) {
		struct pf_hotspot_frame frame;
		uint64_t site = pf_regs_site(&walk->regs), sp = pf_regs_sp(&walk->regs);
		sample.skips_native = walk->shown;
		enum pf_hotspot_step step = pf_hotspot_step(walker, &sample, &walk->regs, &frame);
		if (resolver->stitcher && !is_first)
			mark(walk, site, sp, &frame);
		/* With no caller to stand for it, glue stands for itself. */
		if (step != PF_HOTSPOT_OK && !resolver->trace.frames.len && !frame.kind)
			frame.kind = PF_HOTSPOT_FRAME_STUB;
		push(walk, &frame, site);
		if (step != PF_HOTSPOT_OK)
			return step;
		/* A verified step bears out any guess that led here. */
		walk->guess = NULL;
		if (!pf_hotspot_owns(walker->log, walk->regs.pc))
			return step;
	}
}

enum pf_step pf_java_leave(struct pf_walk *walk)
{
	struct pf_resolver *resolver = walk->resolver;
	uint64_t start = pf_clock_now();
	enum pf_hotspot_step step = follow(walk);
	pf_quality_time(&resolver->profile->quality, "walking Java stacks", pf_clock_now() - start,
			!walk->met_java);
	walk->met_java = true;
	if (step == PF_HOTSPOT_OK &&
	    !pf_resolver_site(resolver, walk->process, pf_regs_site(&walk->regs))->module)
		step = PF_HOTSPOT_UNVERIFIED;
	switch (step) {
	case PF_HOTSPOT_OK:
		return PF_STEP_OK;
	case PF_HOTSPOT_ROOT:
		return PF_STEP_ROOT;
	case PF_HOTSPOT_PAST_COPY:
		return PF_STEP_PAST_COPY;
	default:
		/* If a guess led here, it is the likelier fault. */
		if (walk->guess)
			return PF_STEP_BAD;
		resolver->trace.truncated = pf_resolver_cause(
			resolver, PF_FLAW_TRUNCATED, NULL, stops[step].reason, stops[step].remedy);
		return PF_STEP_NO_RULE;
	}
}
