/* Follows a rule from a frame to its caller. Nearly every frame takes step_by_offsets(). */
#include "unwind/rule.h"

/* A frame pointer further up than this is some other value, and not a sign of a large frame. */
#define MAX_FRAME_SIZE ((uint64_t)8 << 20)

static inline enum pf_step missing(const struct pf_stack_copy *stack, uint64_t address)
{
	return address < stack->start ? PF_STEP_BAD : PF_STEP_PAST_COPY;
}

/*
 * Compilers leave a register's rule in force after an epilogue has popped it. Its slot is then
 * below the stack pointer, where nothing was copied, and the register itself has the value.
 */
static inline void restore(struct pf_regs *regs, const struct pf_stack_copy *stack,
			   unsigned int reg, uint64_t address, unsigned int word)
{
	uint64_t value;
	if (pf_likely(pf_stack_copy_read(stack, address, word, &value)))
		pf_regs_set(regs, reg, value);
	else if (address >= stack->start)
		pf_regs_forget(regs, reg);
}

/*
 * An aarch64 frame record may lie anywhere in its frame, so following one loses the stack pointer.
 * The next rule gives it back, by saying where the record that the frame pointer points at is.
 */
static bool cfa_from_frame_record(const struct pf_cfi_rule *rule, const struct pf_regs *regs,
				  uint64_t *cfa)
{
	unsigned int fp = regs->machine.fp;
	if (rule->cfa_reg != regs->machine.sp || !pf_regs_has(regs, fp))
		return false;
	for (unsigned int i = 0; i < rule->count; i++) {
		if (rule->slots[i].reg == fp) {
			*cfa = regs->value[fp] - rule->slots[i].offset;
			return true;
		}
	}
	return false;
}

static inline __attribute__((always_inline)) enum pf_step
step_by_offsets(const struct pf_cfi_rule *rule, struct pf_regs *regs,
		const struct pf_stack_copy stack, unsigned int word)
{
	uint64_t cfa = regs->value[rule->cfa_reg] + rule->cfa_offset, pc;
	if (pf_unlikely(!pf_regs_has(regs, rule->cfa_reg)) &&
	    !cfa_from_frame_record(rule, regs, &cfa))
		return PF_STEP_NO_REGISTER;
	if (pf_unlikely(cfa <= pf_regs_sp(regs)))
		return PF_STEP_BAD;
	if (pf_unlikely(!pf_stack_copy_read(&stack, cfa + rule->ra_offset, word, &pc)))
		return missing(&stack, cfa + rule->ra_offset);
	for (unsigned int i = 0, count = rule->count; i < count; i++)
		restore(regs, &stack, rule->slots[i].reg, cfa + rule->slots[i].offset, word);
	pf_regs_return(regs, pc, cfa);
	return PF_STEP_OK;
}

/* Runs the program under @heading on @regs, and puts what it gives in @caller. */
static enum pf_step recover(const struct pf_cfi_op *heading, const struct pf_regs *regs,
			    const struct pf_stack_copy *stack, uint64_t cfa, struct pf_regs *caller)
{
	unsigned int reg = heading->atom, word = regs->machine.word;
	struct pf_cfi_result got;
	enum pf_step step = pf_cfi_evaluate(heading + 1, heading->number, regs, stack, cfa, &got);
	if (reg != PF_CFI_RETURN && reg != regs->machine.sp) {
		if (step != PF_STEP_OK)
			pf_regs_forget(caller, reg);
		else if (got.is_value)
			pf_regs_set(caller, reg, got.value);
		else
			restore(caller, stack, reg, got.value, word);
		return PF_STEP_OK;
	}
	if (step != PF_STEP_OK)
		return step;
	if (!got.is_value && !pf_stack_copy_read(stack, got.value, word, &got.value))
		return missing(stack, got.value);
	if (reg == PF_CFI_RETURN)
		caller->pc = got.value & regs->code_mask;
	else
		pf_regs_set(caller, reg, got.value);
	return PF_STEP_OK;
}

/* Only a function that has made no call can still have its return address in the link register. */
static bool link_is_live(const struct pf_regs *regs)
{
	return regs->machine.has_link && !regs->is_return && pf_regs_has(regs, PF_AARCH64_LR);
}

static enum pf_step step_by_programs(const struct pf_cfi_rule *rule, struct pf_regs *regs,
				     const struct pf_stack_copy *stack)
{
	const struct pf_cfi_op *heading = rule->ops, *end = rule->ops + rule->count;
	struct pf_cfi_result cfa;
	enum pf_step step = pf_cfi_evaluate(heading + 1, heading->number, regs, stack, 0, &cfa);
	if (step != PF_STEP_OK)
		return step;

	struct pf_regs caller = *regs;
	bool has_pc = link_is_live(regs);
	pf_regs_return(&caller, has_pc ? regs->value[PF_AARCH64_LR] : 0, cfa.value);
	while ((heading += 1 + heading->number) < end) {
		step = recover(heading, regs, stack, cfa.value, &caller);
		if (step != PF_STEP_OK)
			return step;
		has_pc |= heading->atom == PF_CFI_RETURN;
	}
	if (!has_pc)
		return PF_STEP_NO_REGISTER;
	/* A signal may come from any stack. Otherwise only a leaf can do without stack space. */
	if (!(rule->flags & PF_CFI_SIGNAL) &&
	    pf_regs_sp(&caller) < pf_regs_sp(regs) + regs->is_return)
		return PF_STEP_BAD;
	*regs = caller;
	return PF_STEP_OK;
}

enum pf_step pf_frame_pointer_step(struct pf_regs *regs, const struct pf_stack_copy *stack)
{
	const struct pf_machine machine = regs->machine;
	if (!pf_regs_has(regs, machine.fp))
		return PF_STEP_NO_REGISTER;
	uint64_t fp = regs->value[machine.fp], next, pc;
	if (!fp)
		return PF_STEP_NO_RULE;
	/* Go keeps its aarch64 frame records just below the stack pointer. */
	uint64_t lowest = pf_regs_sp(regs) - (machine.has_link ? machine.word : 0);
	if (fp % machine.word || fp < lowest || fp - lowest > MAX_FRAME_SIZE)
		return PF_STEP_BAD;
	if (!pf_stack_copy_read(stack, fp, machine.word, &next) ||
	    !pf_stack_copy_read(stack, fp + machine.word, machine.word, &pc))
		return missing(stack, fp);
	pf_regs_set(regs, machine.fp, next);
	pf_regs_return(regs, pc, fp + 2 * machine.word);
	if (machine.has_link)
		pf_regs_forget(regs, machine.sp);
	return PF_STEP_OK;
}

/* Leaves a function that was interrupted while it had no frame of its own. */
static enum pf_step step_from_bare(const struct pf_cfi_rule *rule, struct pf_regs *regs,
				   const struct pf_stack_copy *stack)
{
	uint64_t at = pf_regs_sp(regs) + rule->ra_offset, pc;
	if (rule->flags & PF_CFI_CLONED && pf_regs_has(regs, 0) && !regs->value[0])
		return PF_STEP_ROOT;
	if (regs->machine.has_link) {
		if (!link_is_live(regs))
			return PF_STEP_NO_REGISTER;
		pf_regs_return(regs, regs->value[PF_AARCH64_LR], at);
		return PF_STEP_OK;
	}
	if (!pf_stack_copy_read(stack, at, regs->machine.word, &pc))
		return missing(stack, at);
	pf_regs_return(regs, pc, at + regs->machine.word);
	return PF_STEP_OK;
}

/*
 * .NET replaces a running loop by code whose frame lies on top of the loop's old one. Its frame
 * record has the caller's frame pointer, but no address in the caller. That is in the old record.
 */
static void find_true_record(struct pf_regs *regs, const struct pf_stack_copy *stack)
{
	const unsigned int word = regs->machine.word, fp = regs->machine.fp;
	uint64_t at = regs->value[fp], callers, value;
	if (!pf_regs_has(regs, fp) || !pf_stack_copy_read(stack, at, word, &callers))
		return;
	for (at += (uint64_t)2 * word; at < callers && pf_stack_copy_read(stack, at, word, &value);
	     at += word)
		if (value == callers) {
			pf_regs_set(regs, fp, at);
			return;
		}
}

static enum pf_step step_by_guess(const struct pf_cfi_rule *rule, struct pf_regs *regs,
				  const struct pf_stack_copy *stack)
{
	if (regs->is_return && rule->flags & PF_CFI_BEGINS)
		return PF_STEP_ROOT;
	if (!regs->is_return && rule->flags & PF_CFI_BARE)
		return step_from_bare(rule, regs, stack);
	if (rule->flags & PF_CFI_STACKED)
		find_true_record(regs, stack);
	return rule->flags & PF_CFI_UNFRAMED ? PF_STEP_NO_RULE : pf_frame_pointer_step(regs, stack);
}

static __attribute__((noinline)) enum pf_step step_otherwise(const struct pf_cfi_rule *rule,
							     struct pf_regs *regs,
							     const struct pf_stack_copy *stack)
{
	enum pf_step step;
	if (rule->arch != PF_ARCH_UNKNOWN && rule->arch != regs->machine.arch)
		return PF_STEP_NO_RULE;
	switch (rule->kind) {
	case PF_CFI_OFFSETS:
		step = step_by_offsets(rule, regs, *stack, regs->machine.word);
		break;
	case PF_CFI_PROGRAMS:
		step = step_by_programs(rule, regs, stack);
		break;
	case PF_CFI_GUESS:
		step = step_by_guess(rule, regs, stack);
		break;
	case PF_CFI_ROOT:
		return PF_STEP_ROOT;
	case PF_CFI_SWITCH:
		return PF_STEP_OTHER_STACK;
	default:
		return PF_STEP_NO_RULE;
	}
	if (step == PF_STEP_OK && rule->flags & PF_CFI_INTERRUPTS)
		regs->is_return = false;
	return step;
}

enum pf_step pf_cfi_step(const struct pf_cfi_rule *rule, struct pf_regs *regs,
			 const struct pf_stack_copy *stack)
{
	if (pf_unlikely(rule->kind != PF_CFI_OFFSETS || rule->flags || stack->swap ||
			rule->arch != regs->machine.arch || regs->machine.word != sizeof(uint64_t)))
		return step_otherwise(rule, regs, stack);
	/* Constants for the word size and the byte order make each read a plain load. */
	struct pf_stack_copy native = { stack->bytes, stack->start, stack->len, false };
	return step_by_offsets(rule, regs, native, sizeof(uint64_t));
}
