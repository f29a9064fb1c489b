/* The walk from frame to frame: finds each site, follows its rule, and doubts what it gives. */
#include "resolve/unwind.h"

#include "resolve/hotspot.h"
#include "resolve/resolver.h"
#include "resolve/stitch.h"

/* More than the largest stack copy can hold. Only a ring of signal frames gets here. */
#define MAX_STEPS (PF_RECORD_MAX_SIZE / sizeof(uint32_t))

static bool has_copies(const struct pf_attr *attr)
{
	const uint64_t both = PF_FIELD_REGS_USER | PF_FIELD_STACK_USER;
	return (attr->sample_type & both) == both;
}

struct pf_error *pf_unwind_check(const struct pf_resolver *resolver, const struct pf_attr *attr)
{
	if (resolver->opts->unwind < PF_UNWIND_DWARF || has_copies(attr))
		return NULL;
	/* Unless the user chose this event, it may yet give way to one that has them. */
	for (size_t i = 0; !resolver->opts->event && i < attr->index; i++)
		if (has_copies(resolver->header->attrs.items[i]))
			return NULL;
	return pf_error_create("--unwind: the samples have no stack copies to unwind; record with "
			       "perf record --call-graph dwarf, or leave --unwind out");
}

bool pf_unwind_applies(const struct pf_resolver *resolver, const struct pf_record *record)
{
	const struct pf_attr *attr = record->attr;
	if (!has_copies(attr) || !record->sample.regs.count)
		return false;
	/* The kernel's own walk of frame pointers is not bounded by the copy. */
	return resolver->opts->unwind != PF_UNWIND_FP ||
	       !(attr->sample_type & PF_FIELD_CALLCHAIN) ||
	       pf_attr_flag(attr, PF_ATTR_EXCLUDE_CALLCHAIN_USER);
}

/* A recorder that was killed never named its machine, but the set of registers tells it. */
static enum pf_arch recorded_arch(const struct pf_header *header, uint64_t mask)
{
	const uint64_t x86_64 = 0xff0fff, aarch64 = 0x1ffffffff, vector_length = UINT64_C(1) << 46;
	if (header->arch)
		return pf_arch_from_name(header->arch);
	if ((mask & ~vector_length) == aarch64)
		return PF_ARCH_AARCH64;
	return mask == x86_64 ? PF_ARCH_X86_64 : PF_ARCH_UNKNOWN;
}

/* An aarch64 signature fills the bits above the address space, whose top the process shows. */
static uint64_t address_mask(const struct pf_space *space, uint64_t known)
{
	uint64_t top = known | UINT32_MAX | pf_space_top(space);
	return UINT64_MAX >> __builtin_clzll(top);
}

/* The copy is cold, and each read of it depends on the one before, so they would miss in turn. */
static void prefetch_stack(const struct pf_perf_sample *sample)
{
	enum { CACHE_LINE = 64, MOST_USED = 2048 };
	for (size_t at = 0; at < pf_min(sample->stack_size, MOST_USED); at += CACHE_LINE)
		__builtin_prefetch(sample->stack + at);
}

static bool start(struct pf_walk *walk)
{
	struct pf_unwinder *unwinder = &walk->resolver->unwinder;
	const struct pf_record *record = walk->record;
	const struct pf_perf_sample *sample = &record->sample;
	prefetch_stack(sample);
	if (unwinder->arch == PF_ARCH_UNKNOWN)
		unwinder->arch = recorded_arch(walk->resolver->header, record->attr->regs_user);
	if (!pf_regs_from_perf(&walk->regs, unwinder->arch, sample->regs_abi,
			       record->attr->regs_user, sample->regs.bytes, record->swap))
		return false;
	if (walk->regs.machine.arch == PF_ARCH_AARCH64)
		walk->regs.code_mask =
			address_mask(walk->process->space, walk->regs.pc | pf_regs_sp(&walk->regs));
	walk->stack = (struct pf_stack_copy){ sample->stack, pf_regs_sp(&walk->regs),
					      sample->stack_size, record->swap };
	return true;
}

static inline const struct pf_cfi_rule *rule_of(struct pf_resolver *resolver, struct pf_site *site)
{
	if (pf_unlikely(!site->rule))
		site->rule = pf_cfi_find(&resolver->unwinder.rules, site->binary, site->address,
					 resolver->diag);
	return site->rule;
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
		struct pf_site *caller = pf_resolver_site(walk->resolver, walk->process, pc - 1);
		if (!pf_cfi_calls_vdso(rule_of(walk->resolver, caller)))
			continue;
		if (i == PUSHED && pf_stack_copy_read(&walk->stack, sp, WORD, &fp))
			pf_regs_set(regs, PF_I386_EBP, fp);
		pf_regs_return(regs, pc, sp + (i + 1) * WORD);
		return true;
	}
	return false;
}

/* Leaves a frame of code that has no call-frame information: generated code among it. */
static enum pf_step leave_by_guess(struct pf_walk *walk, const struct pf_cfi_rule *rule)
{
	struct pf_site *site = walk->site;
	pf_resolver_push(walk->resolver, site);
	if (walk->regs.machine.arch == PF_ARCH_I386 && !site->binary && site->module &&
	    strcmp(site->module->path, "[vdso]") == 0 && leave_i386_vdso(walk))
		return PF_STEP_OK;
	walk->guess = site;
	walk->sure_frames = walk->resolver->trace.frames.len;
	return pf_cfi_step(rule, &walk->regs, &walk->stack);
}

/* Adds the frame at walk->site to the trace, and moves the registers to its caller. */
static inline enum pf_step leave_frame(struct pf_walk *walk)
{
	struct pf_resolver *resolver = walk->resolver;
	struct pf_site *site = walk->site;
	if (pf_unlikely(resolver->opts->unwind == PF_UNWIND_FP)) {
		pf_resolver_push(resolver, site);
		return pf_frame_pointer_step(&walk->regs, &walk->stack);
	}
	if (site->module && site->module->type == PF_MODULE_ANONYMOUS && pf_java_applies(walk))
		return pf_java_leave(walk);
	const struct pf_cfi_rule *rule = rule_of(resolver, site);
	if (pf_unlikely(pf_cfi_is_guess(rule)))
		return leave_by_guess(walk, rule);
	if (pf_unlikely(pf_cfi_is_trampoline(rule)))
		site = pf_resolver_site(resolver, walk->process, walk->regs.pc);
	pf_resolver_push(resolver, site);
	return pf_cfi_step(rule, &walk->regs, &walk->stack);
}

static enum pf_step follow(struct pf_walk *walk)
{
	struct pf_resolver *resolver = walk->resolver;
	struct pf_regs *regs = &walk->regs;
	walk->site = pf_resolver_site(resolver, walk->process, regs->pc);
	for (size_t steps = 0; steps < MAX_STEPS; steps++) {
		if (resolver->stitcher)
			pf_stitch_mark(resolver, regs);
		enum pf_step step = leave_frame(walk);
		pf_java_trim(walk);
		if (step != PF_STEP_OK)
			return step;
		struct pf_site *caller =
			pf_resolver_site(resolver, walk->process, pf_regs_site(regs));
		if (pf_unlikely(!caller->module))
			break;
		walk->site = caller;
	}
	return PF_STEP_BAD;
}

void pf_unwind_user(struct pf_resolver *resolver, struct pf_thread *thread,
		    const struct pf_record *record)
{
	struct pf_trace *trace = &resolver->trace;
	struct pf_walk walk = { resolver, record, thread->process };
	enum pf_step step = start(&walk) ? follow(&walk) : PF_STEP_NO_RULE;
	/* Frame pointers end wherever some code does without: not a known loss. */
	if (resolver->opts->unwind == PF_UNWIND_FP && walk.site && step != PF_STEP_PAST_COPY)
		step = PF_STEP_ROOT;
	/* A guess that led to nonsense was wrong, and so are the frames since. */
	if (step == PF_STEP_BAD && walk.guess) {
		trace->frames.len = walk.sure_frames;
		walk.site = walk.guess;
		pf_java_trim(&walk);
	}
	if (step != PF_STEP_ROOT && !trace->truncated)
		trace->truncated = pf_unwind_blame(&walk, step);
	if (resolver->stitcher)
		pf_stitch_learn(resolver, thread, step);
}

uint64_t pf_unwind_link(struct pf_resolver *resolver, struct pf_process *process,
			const struct pf_record *record, uint64_t pc)
{
	const uint64_t link = UINT64_C(1) << PF_AARCH64_LR, mask = record->attr->regs_user;
	if (!(mask & link) || pf_arch_from_name(resolver->header->arch) != PF_ARCH_AARCH64 ||
	    !pf_cfi_returns_by_link(rule_of(resolver, pf_resolver_site(resolver, process, pc))))
		return 0;
	return pf_record_word(record, record->sample.regs,
			      __builtin_popcountll(mask & (link - 1))) &
	       address_mask(process->space, pc);
}
