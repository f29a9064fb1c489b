/* The walk from frame to frame: finds each site, follows its rule, and doubts what it gives. */
#include "resolve/walk.h"

#include "resolve/jvm.h"

/* More than the largest stack copy can hold. Only a ring of signal frames gets here. */
#define MAX_STEPS (PF_RECORD_MAX_SIZE / sizeof(uint32_t))

static const struct pf_runtime_unwinder *const runtimes[] = { &pf_jvm_unwinder };

static enum pf_unwind mode_of(const struct pf_worker *worker)
{
	return worker->context->opts->unwind;
}

bool pf_walk_applies(const struct pf_worker *worker, const struct pf_record *record)
{
	const struct pf_attr *attr = record->attr;
	if (!pf_attr_has_copies(attr) || !record->sample.regs.count)
		return false;
	/* The kernel's own walk of frame pointers is not bounded by the copy. */
	return mode_of(worker) != PF_UNWIND_FP || !(attr->sample_type & PF_FIELD_CALLCHAIN) ||
	       pf_attr_flag(attr, PF_ATTR_EXCLUDE_CALLCHAIN_USER);
}

/* An aarch64 signature fills the bits above the address space, whose top the process shows. */
static uint64_t address_mask(const struct pf_space *space, uint64_t known)
{
	uint64_t top = known | UINT32_MAX | pf_space_top(space);
	return UINT64_MAX >> __builtin_clzll(top);
}

static bool start(struct pf_walk *walk)
{
	const struct pf_record *record = walk->record;
	const struct pf_perf_sample *sample = &record->sample;
	enum pf_arch arch =
		pf_arch_recorded(walk->worker->context->header->arch, record->attr->regs_user);
	if (!pf_regs_from_perf(&walk->regs, arch, sample->regs_abi, record->attr->regs_user,
			       sample->regs.bytes, record->swap))
		return false;
	if (walk->regs.machine.arch == PF_ARCH_AARCH64)
		walk->regs.code_mask = address_mask(walk->worker->user.space,
						    walk->regs.pc | pf_regs_sp(&walk->regs));
	walk->stack = (struct pf_stack_copy){ sample->stack, pf_regs_sp(&walk->regs),
					      sample->stack_size, record->swap };
	return true;
}

/*
 * Every i386 system call goes through the vdso, and a 64-bit host has no copy of that one. Its
 * entry pushes up to three registers, the frame pointer last, on top of a return address.
 */
static bool leave_i386_vdso(struct pf_walk *walk)
{
	enum { PUSHED = 3, WORD = sizeof(uint32_t) };
	struct pf_regs *regs = &walk->regs;
	uint64_t sp = pf_regs_sp(regs), pc, fp;
	for (int i = 0; i <= PUSHED && pf_stack_copy_read(&walk->stack, sp + i * WORD, WORD, &pc);
	     i++) {
		struct pf_site *caller = pf_walk_site(walk, pc - 1);
		if (!pf_cfi_calls_vdso(pf_worker_rule(walk->worker, caller)))
			continue;
		if (i == PUSHED && pf_stack_copy_read(&walk->stack, sp, WORD, &fp))
			pf_regs_set(regs, PF_I386_EBP, fp);
		pf_regs_return(regs, pc, sp + (i + 1) * WORD);
		return true;
	}
	return false;
}

static bool is_missing_vdso(const struct pf_site *site)
{
	uint64_t address;
	return site->module && strcmp(site->module->path, "[vdso]") == 0 &&
	       !pf_site_locate(site, &address);
}

/* Leaves a frame of code that has no call-frame information: generated code among it. */
static enum pf_step leave_by_guess(struct pf_walk *walk, const struct pf_cfi_rule *rule)
{
	pf_worker_push(walk->worker, walk->site);
	if (walk->regs.machine.arch == PF_ARCH_I386 && is_missing_vdso(walk->site) &&
	    leave_i386_vdso(walk))
		return PF_STEP_OK;
	walk->guess = walk->site;
	walk->sure_words = walk->worker->trace.words.len;
	return pf_cfi_step(rule, &walk->regs, &walk->stack);
}

/* False if no runtime's unwinder claims the frame. */
static bool leave_by_runtime(struct pf_walk *walk, enum pf_step *step)
{
	struct pf_worker *worker = walk->worker;
	for (size_t i = 0; i < PF_ARRAY_SIZE(runtimes) && mode_of(worker) != PF_UNWIND_DWARF; i++) {
		struct pf_runtime_state *state = runtimes[i]->claim(walk);
		if (!state)
			continue;
		uint64_t start = pf_clock_now();
		*step = runtimes[i]->leave(walk, state);
		worker->runtime_ns += pf_clock_now() - start;
		worker->runtime_samples += !walk->met_runtime;
		return walk->met_runtime = true;
	}
	return false;
}

/* Adds the frame at walk->site to the trace, and moves the registers to its caller. */
static inline enum pf_step leave_frame(struct pf_walk *walk)
{
	struct pf_worker *worker = walk->worker;
	struct pf_site *site = walk->site;
	enum pf_step step;
	if (pf_unlikely(mode_of(worker) == PF_UNWIND_FP)) {
		pf_worker_push(worker, site);
		return pf_frame_pointer_step(&walk->regs, &walk->stack);
	}
	if (site->module && site->module->type == PF_MODULE_ANONYMOUS &&
	    leave_by_runtime(walk, &step))
		return step;
	const struct pf_cfi_rule *rule = pf_worker_rule(worker, site);
	if (pf_unlikely(pf_cfi_is_guess(rule)))
		return leave_by_guess(walk, rule);
	if (pf_unlikely(pf_cfi_is_trampoline(rule)))
		site = pf_walk_site(walk, walk->regs.pc);
	pf_worker_push(worker, site);
	return pf_cfi_step(rule, &walk->regs, &walk->stack);
}

static inline void trim(const struct pf_walk *walk)
{
	struct pf_ids *words = &walk->worker->trace.words;
	if (pf_unlikely(walk->shown))
		words->len = pf_min(words->len, walk->shown);
}

static enum pf_step follow(struct pf_walk *walk)
{
	struct pf_regs *regs = &walk->regs;
	walk->site = pf_walk_site(walk, regs->pc);
	for (size_t steps = 0; steps < MAX_STEPS; steps++) {
		pf_walk_mark(walk, pf_regs_site(regs), pf_regs_sp(regs));
		enum pf_step step = leave_frame(walk);
		trim(walk);
		if (step != PF_STEP_OK)
			return step;
		struct pf_site *caller = pf_walk_site(walk, pf_regs_site(regs));
		if (pf_unlikely(!caller->module))
			break;
		walk->site = caller;
	}
	return PF_STEP_BAD;
}

void pf_walk_user(struct pf_worker *worker, const struct pf_record *record)
{
	struct pf_trace *trace = &worker->trace;
	struct pf_walk walk = { worker, record };
	size_t first = trace->words.len;
	enum pf_step step = start(&walk) ? follow(&walk) : PF_STEP_NO_RULE;
	if (mode_of(worker) == PF_UNWIND_FP && worker->process->may_have_jvm_log && start(&walk)) {
		pf_jvm_check_walk(&walk, first, step == PF_STEP_PAST_COPY);
		step = trace->truncated ? PF_STEP_BAD : step;
	}
	/* Frame pointers end wherever some code does without: not a known loss. */
	if (mode_of(worker) == PF_UNWIND_FP && walk.site && step != PF_STEP_PAST_COPY)
		step = PF_STEP_ROOT;
	/* A guess that led to nonsense was wrong, and so are the frames since. */
	if (step == PF_STEP_BAD && walk.guess) {
		trace->words.len = pf_min(trace->words.len, walk.sure_words);
		walk.site = walk.guess;
		trim(&walk);
	}
	if (step != PF_STEP_ROOT && !trace->truncated)
		trace->truncated = pf_walk_blame(&walk, step);
	/* Only a stack that is whole, or that outgrew its copy, has a part in stitching. */
	trace->is_cut = step != PF_STEP_ROOT;
	if (trace->truncated && step != PF_STEP_PAST_COPY)
		trace->marks.len = 0;
}

uint64_t pf_walk_link(struct pf_worker *worker, const struct pf_record *record, uint64_t pc)
{
	const uint64_t link = UINT64_C(1) << PF_AARCH64_LR, mask = record->attr->regs_user;
	if (!(mask & link) || pf_arch_from_name(worker->context->header->arch) != PF_ARCH_AARCH64 ||
	    !pf_cfi_returns_by_link(
		    pf_worker_rule(worker, pf_worker_site(worker, &worker->user, pc))))
		return 0;
	return pf_record_word(record, record->sample.regs,
			      __builtin_popcountll(mask & (link - 1))) &
	       address_mask(worker->user.space, pc);
}
