/*
 * The unwinder of a JVM's generated code: runs the HotSpot walker, names its frames, leaves out
 * those that --unwind vm does not show, and says why a walk ended early. For a chain of frame
 * pointers, which the kernel has walked, it only tells whether that is whole.
 */
#include "resolve/jvm.h"
#include "unwind/hotspot.h"

#define MAX_BARRIERS 8

struct jvm_state {
	struct pf_runtime_state state;
	const struct pf_jvm_log *log;
	uint64_t barriers[MAX_BARRIERS];
	size_t barrier_count;
	struct pf_hotspot_walker walker; /* It has no log if the process cannot be walked. */
	uint32_t announcements;		 /* Of side files, when the log was last looked for. */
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

static void destroy_state(struct pf_runtime_state *state)
{
	pf_hotspot_walker_deinit(&((struct jvm_state *)state)->walker);
	free(state);
}

static void miss_log(const struct pf_resolve_context *context, uint32_t pid)
{
	if (context->opts->unwind != PF_UNWIND_AUTO)
		pf_notes_warn_once(
			context->notes, "no JVM log",
			"process %u ran generated code, but there is no " PF_JVM_LOG_PREFIX
			"%u" PF_JVM_LOG_SUFFIX " to walk it by; record with flamegraph-record "
			"--unwind vm, or name the log's folder with --map-dir",
			pid, pid);
}

static void find_log(struct pf_generated *generated, struct jvm_state *jvm, bool walks)
{
	struct pf_jit *jit = pf_generated_lock(generated);
	struct pf_jvm_log *log = jit ? pf_jvm_log_of(jit) : NULL;
	enum pf_jvm_note obstacle;
	if (log && log->has_machine) {
		jvm->log = log;
		jvm->barrier_count = pf_hotspot_find_barriers(log, jvm->barriers, MAX_BARRIERS);
	}
	if (walks && !log)
		miss_log(generated->context, generated->process->pid);
	else if (log && pf_hotspot_can_walk(log, &obstacle))
		jvm->walker.log = log;
	else if (walks && log->has_machine)
		pf_jvm_log_note(log, obstacle);
	jvm->announcements = generated->announcements;
	pf_generated_unlock(generated);
}

/* NULL without memory. */
static struct jvm_state *find_state(const struct pf_worker *worker, bool walks)
{
	struct pf_generated *generated = worker->process->generated;
	struct pf_runtime_state **link = &generated->states[worker->index];
	while (*link && (*link)->destroy != destroy_state)
		link = &(*link)->next;
	struct jvm_state *jvm = (struct jvm_state *)*link;
	if (!jvm && (jvm = calloc(1, sizeof(*jvm)))) {
		jvm->state.destroy = destroy_state;
		*link = &jvm->state;
		find_log(generated, jvm, walks);
	} else if (!jvm) {
		pf_diag_nomem(worker->context->diag);
	} else if (!jvm->walker.log &&
		   (worker->context->is_live || jvm->announcements != generated->announcements)) {
		find_log(generated, jvm, walks);
	}
	return jvm;
}

static struct pf_runtime_state *claim(struct pf_walk *walk)
{
	struct jvm_state *jvm = find_state(walk->worker, true);
	const struct pf_jvm_log *log = jvm ? jvm->walker.log : NULL;
	bool is_ours = log &&
		       walk->regs.machine.arch == pf_arch_from_elf(log->machine.elf_machine) &&
		       pf_hotspot_owns(log, walk->regs.pc);
	return is_ours ? &jvm->state : NULL;
}

/* NULL without memory. */
static struct pf_site *name_interpreted(struct pf_worker *worker, const struct pf_jvm_log *log,
					const struct pf_hotspot_frame *frame, uint64_t key)
{
	struct pf_generated *generated = worker->process->generated;
	PF_CLEANUP(pf_code_namer_deinit)
	struct pf_code_namer namer = { pf_draft_add, &worker->draft,
				       .details = worker->context->details };
	pf_generated_lock(generated);
	pf_draft_begin(&worker->draft, NULL);
	pf_jvm_emit_interpreted(log, frame->place, frame->bytecode, &namer);
	struct pf_site *site = pf_generated_add_own(generated, &worker->draft, key);
	pf_generated_unlock(generated);
	return site;
}

/* The site of an interpreted frame is known by its method and, if lines are shown, its position. */
static void push_interpreted(struct pf_worker *worker, const struct pf_jvm_log *log,
			     const struct pf_hotspot_frame *frame)
{
	bool has_line = worker->context->details & PF_DETAIL_POSITIONS && frame->place->has_lines;
	uint64_t key = (uint64_t)frame->place->method << 32 | (has_line ? frame->bytecode + 1 : 0);
	struct pf_site *site =
		pf_site_table_find(&worker->process->generated->runtime_sites, key) ?:
			name_interpreted(worker, log, frame, key);
	if (site)
		pf_worker_push(worker, site);
	else
		pf_diag_nomem(worker->context->diag);
}

static void push(struct pf_walk *walk, const struct pf_jvm_log *log,
		 const struct pf_hotspot_frame *frame, uint64_t address)
{
	struct pf_worker *worker = walk->worker;
	bool is_java = frame->kind == PF_HOTSPOT_FRAME_JAVA;
	if (frame->place)
		push_interpreted(worker, log, frame);
	else if (is_java || (frame->kind == PF_HOTSPOT_FRAME_STUB && !walk->shown))
		pf_worker_push(worker, pf_walk_site(walk, address));
	if (is_java && worker->context->opts->unwind != PF_UNWIND_VMX)
		walk->shown = worker->trace.words.len;
}

static enum pf_hotspot_step follow(struct pf_walk *walk, struct pf_hotspot_walker *walker)
{
	struct pf_hotspot_sample sample = { &walk->stack, walk->worker->time };
	for (bool is_first = true;; is_first = false) {
		struct pf_hotspot_frame frame;
		uint64_t site = pf_regs_site(&walk->regs), sp = pf_regs_sp(&walk->regs);
		sample.skips_native = walk->shown;
		enum pf_hotspot_step step = pf_hotspot_step(walker, &sample, &walk->regs, &frame);
		/*
		 * All interpreted frames share a few pcs, so stitching knows them by their
		 * bytecode.
		 */
		if (!is_first && frame.kind != PF_HOTSPOT_FRAME_NONE)
			pf_walk_mark(walk,
				     frame.place ? frame.place->bytecodes + frame.bytecode : site,
				     sp);
		/* With no caller to stand for it, glue stands for itself. */
		if (step != PF_HOTSPOT_OK && !walk->worker->trace.words.len && !frame.kind)
			frame.kind = PF_HOTSPOT_FRAME_STUB;
		push(walk, walker->log, &frame, site);
		if (step != PF_HOTSPOT_OK)
			return step;
		/* A verified step bears out any guess that led here. */
		walk->guess = NULL;
		if (!pf_hotspot_owns(walker->log, walk->regs.pc))
			return step;
	}
}

static enum pf_step leave(struct pf_walk *walk, struct pf_runtime_state *state)
{
	enum pf_hotspot_step step = follow(walk, &((struct jvm_state *)state)->walker);
	if (step == PF_HOTSPOT_OK && !pf_walk_site(walk, pf_regs_site(&walk->regs))->module)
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
		walk->worker->trace.truncated =
			pf_worker_blame(walk->worker, NULL, stops[step].reason, stops[step].remedy);
		return PF_STEP_NO_RULE;
	}
}

const struct pf_runtime_unwinder pf_jvm_unwinder = { claim, leave };

static bool is_c_library(const char *name)
{
	return pf_string_starts(name, "libc.") || pf_string_starts(name, "libc-") ||
	       pf_string_starts(name, "libpthread") || pf_string_starts(name, "ld-musl");
}

/* The addresses of the user's frames, from the leaf to the root. */
struct addresses {
	const uint8_t *bytes;
	size_t count;
	bool swap;
};

static uint64_t address_at(struct addresses chain, size_t index)
{
	return pf_load_u64(chain.bytes + index * sizeof(uint64_t), chain.swap);
}

/*
 * Beyond its last generated frame, a whole chain has the JVM's launcher, or a function that the C
 * library called to start the thread. What follows that may be junk.
 */
static bool reaches_root(struct pf_worker *worker, const struct jvm_state *jvm,
			 struct addresses chain)
{
	struct pf_space_view *view = &worker->user;
	bool caller_is_libc = false;
	for (size_t i = chain.count; i--;) {
		uint64_t address = address_at(chain, i);
		if (address - view->start >= view->len)
			pf_worker_look(worker, view, address);
		const struct pf_module *module = view->module;
		if (pf_hotspot_owns(jvm->log, address))
			return false;
		const char *name = module ? pf_path_base(module->path) : NULL;
		if (name &&
		    (pf_string_starts(name, "libjli.") || (caller_is_libc && !is_c_library(name))))
			return true;
		caller_is_libc = name && is_c_library(name);
	}
	return false;
}

/* The index of the return address that stands for a virtual thread's older frames, or the count. */
static size_t find_barrier(const struct jvm_state *jvm, struct addresses chain)
{
	for (size_t i = 1; jvm->barrier_count && i < chain.count; i++)
		for (size_t k = 0; k < jvm->barrier_count; k++)
			if (address_at(chain, i) == jvm->barriers[k])
				return i;
	return chain.count;
}

/* The trace ends in a site for each address of @chain but 0. */
static void check_addresses(struct pf_worker *worker, struct addresses chain, bool is_cut)
{
	struct jvm_state *jvm = find_state(worker, false);
	struct pf_trace *trace = &worker->trace;
	if (!jvm || !jvm->log || !chain.count)
		return;
	size_t barrier = find_barrier(jvm, chain);
	/* The carrier's frames follow, as if they had called the virtual thread's. */
	for (size_t i = barrier; i < chain.count && trace->words.len > 1; i++)
		trace->words.len -= address_at(chain, i) != 0;
	if (barrier < chain.count)
		trace->truncated = pf_worker_blame(worker, NULL, stops[PF_HOTSPOT_VIRTUAL].reason,
						   stops[PF_HOTSPOT_VIRTUAL].remedy);
	else if (!is_cut && !reaches_root(worker, jvm, chain))
		trace->truncated = pf_worker_blame(
			worker, NULL, "the chain of frame pointers breaks in code that keeps none",
			"record with flamegraph-record --unwind vm");
}

void pf_jvm_check_chain(struct pf_worker *worker, const struct pf_record *record,
			struct pf_words chain)
{
	size_t first = 0;
	while (first < chain.count && pf_record_word(record, chain, first++) != PF_CONTEXT_USER)
		;
	const struct addresses user = { chain.bytes + first * sizeof(uint64_t), chain.count - first,
					record->swap };
	check_addresses(worker, user, worker->trace.truncated);
}

void pf_jvm_check_walk(struct pf_walk *walk, size_t first, bool is_cut)
{
	size_t count = walk->worker->trace.words.len - first;
	PF_AUTO_FREE uint64_t *pcs = calloc(count + 1, sizeof(*pcs));
	if (!pcs) {
		pf_diag_nomem(walk->worker->context->diag);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		pcs[i] = walk->regs.pc;
		pf_frame_pointer_step(&walk->regs, &walk->stack);
	}
	check_addresses(walk->worker, (struct addresses){ (const uint8_t *)pcs, count }, is_cut);
}
