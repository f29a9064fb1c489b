/*
 * Applies HotSpot's frame rules and checks what they give. A method returns only to a call site
 * that the log lists, to the interpreter, or to a stub that calls Java; an interpreted frame holds
 * a known method and a position within it. Where a rule has several exits, the first whose caller
 * passes, and can itself be left, is taken.
 */
#include "unwind/hotspot.h"

#include "unwind/hotspot_rule.h"

#define WORD sizeof(uint64_t)

/* What is known of one pc, for a time. */
struct site {
	uint64_t from, until;
	uint64_t log_size; /* A log that grows may know better. */
	const struct pf_jvm_code *code;
	bool is_call;	 /* Java code may return here. */
	bool is_deopt;	 /* It stands in for the true return address. */
	bool is_barrier; /* It stands in for the frames of a virtual thread. */
	bool calls_java; /* It is in a stub by which native code does. */
	struct pf_hotspot_rule rule;
};

struct walk {
	struct pf_hotspot_walker *walker;
	struct pf_jvm_log *log;
	const struct pf_hotspot_sample *sample;
};

void pf_hotspot_walker_deinit(struct pf_hotspot_walker *walker)
{
	pf_map_deinit(&walker->sites);
	pf_arena_deinit(&walker->arena);
}

bool pf_hotspot_can_walk(const struct pf_jvm_log *log, enum pf_jvm_note *ret)
{
	bool has_rules = pf_arch_from_elf(log->machine.elf_machine) == PF_ARCH_X86_64;
	*ret = has_rules ? PF_JVM_NOTE_NO_LAYOUT : PF_JVM_NOTE_NO_WALKER;
	return has_rules && log->machine.flags & PF_JVM_KNOWN;
}

/* These stubs copy a virtual thread's frames back from the heap. */
static bool is_thaw(const struct pf_jvm_code *code)
{
	return code && code->name &&
	       (pf_string_starts(code->name, "Cont thaw") || pf_string_starts(code->name, "cont_"));
}

static bool is_barrier(const struct walk *walk, uint64_t pc)
{
	const struct pf_jvm_code *code = pf_jvm_find_code(walk->log, pc, walk->sample->time).code;
	return is_thaw(code) && code->start == pc;
}

static void study_site(const struct walk *walk, const struct pf_regs *regs, struct site *site)
{
	struct pf_jvm_log *log = walk->log;
	struct pf_jvm_match match = pf_jvm_find_code(log, pf_regs_site(regs), walk->sample->time);
	struct pf_jvm_code *code = match.code;
	*site = (struct site){ walk->sample->time, match.until, log->offset, code,
			       .is_barrier = regs->is_return && is_barrier(walk, regs->pc) };
	if (!code)
		return;
	uint64_t offset = regs->pc - code->start;
	pf_hotspot_x86_64_rule(&log->machine, code, offset, regs->is_return, &site->rule);
	if (code->name) {
		bool is_upcall = pf_string_starts(code->name, "upcall_stub");
		site->calls_java = is_upcall || strcmp(code->name, "call_stub") == 0;
		site->is_call = is_upcall || code->flags & PF_JVM_INTERPRETER ||
				regs->pc == log->machine.call_return;
	} else if (regs->is_return) {
		const struct pf_jvm_span *span = pf_jvm_find_span(log, code, offset - 1);
		site->is_call = code->flags & PF_JVM_NATIVE || (span && span->end == offset);
		/* At a call that the JVM knows of, nothing has been pushed. */
		if (span && span->end == offset)
			site->rule.exit_count = PF_MIN(site->rule.exit_count, 1);
		site->is_deopt = offset == code->deopt || offset == code->deopt_handle;
	}
}

/* Return addresses recur, so they are kept. Other pcs go into @scratch. */
static const struct site *find_site(const struct walk *walk, const struct pf_regs *regs,
				    struct site *scratch)
{
	struct pf_hotspot_walker *walker = walk->walker;
	uint64_t time = walk->sample->time;
	struct site *site = regs->is_return ? pf_map_get_pointer(&walker->sites, regs->pc) : NULL;
	if (pf_likely(site && time >= site->from && time < site->until &&
		      site->log_size == walk->log->offset))
		return site;
	study_site(walk, regs, site ? site : scratch);
	if (site)
		return site;
	if (regs->is_return && scratch->code) {
		site = pf_arena_copy(&walker->arena, scratch, sizeof(*site));
		if (!site || !pf_map_set_pointer(&walker->sites, regs->pc, site))
			pf_diag_nomem(walk->log->diag);
	}
	return scratch;
}

static enum pf_hotspot_step load(const struct walk *walk, uint64_t address, uint64_t *ret)
{
	const struct pf_stack_copy *stack = walk->sample->stack;
	if (pf_stack_copy_read(stack, address, WORD, ret))
		return PF_HOTSPOT_OK;
	/* No frame is as large as this, so anything further off is no part of the stack. */
	const uint64_t max_frame = (uint64_t)1 << 20;
	return address - stack->start < stack->len + max_frame ? PF_HOTSPOT_PAST_COPY :
								 PF_HOTSPOT_UNVERIFIED;
}

static enum pf_hotspot_step evaluate(const struct walk *walk, const struct pf_regs *regs,
				     struct pf_hotspot_value value, uint64_t *ret)
{
	if (!pf_regs_has(regs, value.reg))
		return PF_HOTSPOT_UNVERIFIED;
	*ret = regs->value[value.reg] + (uint64_t)(int64_t)value.offset;
	return value.is_loaded ? load(walk, *ret, ret) : PF_HOTSPOT_OK;
}

/* Reads a slot of the frame at the frame pointer, unless that has not been pushed yet. */
static enum pf_hotspot_step load_slot(const struct walk *walk, const struct pf_regs *regs,
				      uint64_t slot, uint64_t *ret)
{
	uint64_t address = regs->value[regs->machine.fp] - slot * WORD;
	if (!pf_regs_has(regs, regs->machine.fp) || address < pf_regs_sp(regs))
		return PF_HOTSPOT_UNVERIFIED;
	return load(walk, address, ret);
}

static bool is_within(const struct pf_jvm_place *place, uint64_t bytecode)
{
	return bytecode - place->bytecodes <= place->size;
}

/* Names an interpreted frame. One that is sound may still have to stay without a name. */
static enum pf_hotspot_step identify(const struct walk *walk, const struct pf_hotspot_rule *rule,
				     const struct pf_regs *regs, struct pf_hotspot_frame *frame)
{
	const struct pf_jvm_machine *machine = &walk->log->machine;
	uint64_t method = regs->value[rule->method_reg], position = 0;
	bool has_frame = rule->shape == PF_HOTSPOT_INTERPRETED, has_position = false;
	if (!(machine->flags & PF_JVM_ADDRESSES))
		return PF_HOTSPOT_OK;
	if (has_frame) {
		enum pf_hotspot_step step = load_slot(walk, regs, machine->method_slot, &method);
		if (step && (regs->is_return || step == PF_HOTSPOT_PAST_COPY))
			return step;
		has_position = !load_slot(walk, regs, machine->bytecode_slot, &position);
	}
	bool is_method;
	const struct pf_jvm_place *place =
		pf_jvm_find_place(walk->log, method, walk->sample->time, &is_method);
	/* A position in other bytecodes means that the address has gone to another method. */
	if (!place || (has_position && place->size && !is_within(place, position)))
		return is_method || !has_frame ? PF_HOTSPOT_OK : PF_HOTSPOT_UNVERIFIED;
	if (has_position && !regs->is_return && is_within(place, regs->value[rule->bytecode_reg]))
		position = regs->value[rule->bytecode_reg];
	frame->place = place;
	frame->bytecode = is_within(place, position) ? position - place->bytecodes : 0;
	return PF_HOTSPOT_OK;
}

/* Checks that @regs can be a caller, and undoes deoptimization's change to its pc. */
static enum pf_hotspot_step land(const struct walk *walk, struct pf_regs *regs, bool needs_call)
{
	struct site scratch;
	if (!pf_hotspot_owns(walk->log, regs->pc))
		return PF_HOTSPOT_UNVERIFIED;
	const struct site *site = find_site(walk, regs, &scratch);
	if (site->is_barrier)
		return PF_HOTSPOT_VIRTUAL;
	if (!site->code)
		return PF_HOTSPOT_UNLOGGED;
	if (site->is_deopt) {
		const struct pf_jvm_code *code = site->code;
		enum pf_hotspot_step step =
			load(walk, pf_regs_sp(regs) + code->original_pc, &regs->pc);
		if (step)
			return step;
		return regs->pc - code->start < code->size ? PF_HOTSPOT_OK : PF_HOTSPOT_UNVERIFIED;
	}
	return site->is_call || !needs_call ? PF_HOTSPOT_OK : PF_HOTSPOT_UNVERIFIED;
}

static enum pf_hotspot_step take_exit(const struct walk *walk, const struct site *site,
				      const struct pf_hotspot_exit *exit, struct pf_regs *regs)
{
	uint64_t pc, sp, fp = 0, old_sp = pf_regs_sp(regs);
	enum pf_hotspot_step step = evaluate(walk, regs, exit->pc, &pc);
	if (step || (step = evaluate(walk, regs, exit->sp, &sp)))
		return step;
	bool has_fp = !evaluate(walk, regs, exit->fp, &fp);
	const struct pf_stack_copy *stack = walk->sample->stack;
	if (sp < old_sp + regs->is_return || sp % WORD ||
	    (!exit->sp.is_loaded && exit->sp.reg != exit->pc.reg &&
	     !pf_stack_copy_holds(stack, sp, 0)))
		return PF_HOTSPOT_UNVERIFIED;
	/* Java code saves no register for its caller but the frame pointer. Helpers do. */
	bool is_helper = site->rule.shape == PF_HOTSPOT_STUB && !site->calls_java;
	if (!is_helper)
		regs->valid = 0;
	pf_regs_forget(regs, regs->machine.fp);
	if (has_fp)
		pf_regs_set(regs, regs->machine.fp, fp);
	pf_regs_set(regs, regs->machine.sp, sp);
	pf_regs_return(regs, pc, sp);
	if (!pf_hotspot_owns(walk->log, pc))
		return site->calls_java || site->rule.serves_native ? PF_HOTSPOT_OK :
								      PF_HOTSPOT_UNVERIFIED;
	if (site->calls_java)
		return PF_HOTSPOT_UNVERIFIED;
	/* Helpers are called from places that the JVM keeps no record of. */
	return land(walk, regs, !is_helper);
}

/* Leaves a frame by the first exit from *@index on that works, and sets *@index to that. */
static enum pf_hotspot_step leave(const struct walk *walk, const struct site *site,
				  struct pf_regs *regs, size_t *index)
{
	enum pf_hotspot_step first = PF_HOTSPOT_UNVERIFIED;
	for (size_t start = *index; *index < site->rule.exit_count; ++*index) {
		struct pf_regs caller = *regs;
		enum pf_hotspot_step step =
			take_exit(walk, site, &site->rule.exits[*index], &caller);
		if (!step)
			*regs = caller;
		if (!step || step == PF_HOTSPOT_VIRTUAL)
			return step;
		if (*index == start)
			first = step;
	}
	return first;
}

/* Whether the frame in @regs gives no reason to doubt the step that led to it. */
static bool is_plausible(const struct walk *walk, struct pf_regs regs)
{
	struct site scratch;
	struct pf_hotspot_frame frame;
	if (!pf_hotspot_owns(walk->log, regs.pc))
		return true;
	const struct site *site = find_site(walk, &regs, &scratch);
	if (site->rule.shape == PF_HOTSPOT_INTERPRETED &&
	    identify(walk, &site->rule, &regs, &frame) == PF_HOTSPOT_UNVERIFIED)
		return false;
	size_t index = 0;
	enum pf_hotspot_step step = leave(walk, site, &regs, &index);
	return step != PF_HOTSPOT_UNVERIFIED && step != PF_HOTSPOT_UNLOGGED;
}

/* The VM notes, in the frame that calls Java, where the thread last left Java. */
static enum pf_hotspot_step skip_native(const struct walk *walk, struct pf_regs *regs)
{
	const struct pf_jvm_machine *machine = &walk->log->machine;
	uint64_t wrapper, sp, pc, fp;
	enum pf_hotspot_step step = load_slot(walk, regs, machine->wrapper_slot, &wrapper);
	if (step || (step = load(walk, wrapper + machine->anchor_sp, &sp)))
		return step;
	if (!sp)
		return wrapper > pf_regs_sp(regs) ? PF_HOTSPOT_ROOT : PF_HOTSPOT_UNVERIFIED;
	if ((step = load(walk, wrapper + machine->anchor_pc, &pc)) ||
	    (step = load(walk, wrapper + machine->anchor_fp, &fp)) ||
	    (!pc && (step = load(walk, sp - WORD, &pc))))
		return step;
	if (sp <= pf_regs_sp(regs))
		return PF_HOTSPOT_UNVERIFIED;
	regs->valid = 0;
	pf_regs_set(regs, regs->machine.fp, fp);
	pf_regs_set(regs, regs->machine.sp, sp);
	pf_regs_return(regs, pc, sp);
	return land(walk, regs, false);
}

/* Only a method that has made a call is sure of its frame. Other steps need a second opinion. */
static enum pf_hotspot_step leave_checked(const struct walk *walk, const struct site *site,
					  struct pf_regs *regs, struct pf_hotspot_frame *frame)
{
	bool is_sure = regs->is_return && site->is_call;
	for (size_t index = 0;; index++) {
		struct pf_regs caller = *regs;
		enum pf_hotspot_step step = leave(walk, site, &caller, &index);
		if (step)
			return step;
		if ((is_sure && !index) || is_plausible(walk, caller)) {
			if (site->rule.exits[index].is_glue)
				frame->kind = PF_HOTSPOT_FRAME_NONE;
			*regs = caller;
			return PF_HOTSPOT_OK;
		}
	}
}

enum pf_hotspot_step pf_hotspot_step(struct pf_hotspot_walker *walker,
				     const struct pf_hotspot_sample *sample, struct pf_regs *regs,
				     struct pf_hotspot_frame *ret)
{
	const struct walk walk = { walker, walker->log, sample };
	struct site scratch;
	const struct site *site = find_site(&walk, regs, &scratch);
	enum pf_hotspot_shape shape = site->rule.shape;
	*ret = (struct pf_hotspot_frame){ PF_HOTSPOT_FRAME_STUB };
	if (!site->code)
		return PF_HOTSPOT_UNLOGGED;
	if (shape == PF_HOTSPOT_STUB && is_thaw(site->code))
		return PF_HOTSPOT_VIRTUAL;
	if (sample->skips_native && regs->pc == walk.log->machine.call_return)
		return skip_native(&walk, regs);
	if (shape != PF_HOTSPOT_STUB)
		ret->kind =
			shape == PF_HOTSPOT_LEFT ? PF_HOTSPOT_FRAME_NONE : PF_HOTSPOT_FRAME_JAVA;
	if (shape == PF_HOTSPOT_INTERPRETED || shape == PF_HOTSPOT_ENTERING) {
		enum pf_hotspot_step step = identify(&walk, &site->rule, regs, ret);
		/* The method of a frame that the copy only starts on is lost with the rest. */
		if (step == PF_HOTSPOT_PAST_COPY && regs->is_return)
			ret->kind = PF_HOTSPOT_FRAME_NONE;
		if (step)
			return step;
	}
	return leave_checked(&walk, site, regs, ret);
}
