/*
 * Evaluates the DWARF expressions that call-frame information uses in PLTs, in signal frames and in
 * functions that realign their stack. Memory is the stack copy and nothing else.
 */
#include "unwind/rule.h"

#include <dwarf.h>

enum { MAX_VALUES = 64, MAX_STEPS = 4096 };

struct evaluator {
	const struct pf_regs *regs;
	const struct pf_stack_copy *stack;
	uint64_t values[MAX_VALUES];
	size_t depth;
	enum pf_step status; /* The first failure is kept. */
};

static uint64_t fail(struct evaluator *ev, enum pf_step status)
{
	if (ev->status == PF_STEP_OK)
		ev->status = status;
	return 0;
}

static bool is_narrow(const struct evaluator *ev)
{
	return ev->regs->machine.word == sizeof(uint32_t);
}

static int64_t as_signed(const struct evaluator *ev, uint64_t value)
{
	return is_narrow(ev) ? (int32_t)value : (int64_t)value;
}

static void push(struct evaluator *ev, uint64_t value)
{
	if (ev->depth == MAX_VALUES)
		fail(ev, PF_STEP_NO_RULE);
	else
		ev->values[ev->depth++] = is_narrow(ev) ? (uint32_t)value : value;
}

static uint64_t pop(struct evaluator *ev)
{
	return ev->depth ? ev->values[--ev->depth] : fail(ev, PF_STEP_NO_RULE);
}

static uint64_t pick(struct evaluator *ev, uint64_t index)
{
	return index < ev->depth ? ev->values[ev->depth - 1 - index] : fail(ev, PF_STEP_NO_RULE);
}

/* Moves the top value down, to below the next @count - 1. */
static void rotate(struct evaluator *ev, size_t count)
{
	if (ev->depth < count) {
		fail(ev, PF_STEP_NO_RULE);
		return;
	}
	uint64_t *first = ev->values + ev->depth - count, top = first[count - 1];
	memmove(first + 1, first, (count - 1) * sizeof(*first));
	*first = top;
}

static uint64_t read_register(struct evaluator *ev, uint64_t number)
{
	const struct pf_regs *regs = ev->regs;
	if (number == regs->machine.count)
		return regs->pc;
	if (number > regs->machine.count || !pf_regs_has(regs, number))
		return fail(ev, PF_STEP_NO_REGISTER);
	return regs->value[number];
}

static uint64_t read_memory(struct evaluator *ev, uint64_t address, uint64_t size)
{
	const struct pf_stack_copy *stack = ev->stack;
	if (size > ev->regs->machine.word)
		return fail(ev, PF_STEP_NO_RULE);
	if (!pf_stack_copy_holds(stack, address, size))
		return fail(ev, address < stack->start ? PF_STEP_BAD : PF_STEP_PAST_COPY);
	const uint8_t *bytes = stack->bytes + (address - stack->start);
	bool big_endian = stack->swap != PF_HOST_BIG_ENDIAN;
	uint64_t value = 0;
	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[big_endian ? i : size - 1 - i];
	return value;
}

static uint64_t compare(struct evaluator *ev, unsigned int atom, int64_t a, int64_t b)
{
	switch (atom) {
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return a < b;
	case DW_OP_le:
		return a <= b;
	case DW_OP_gt:
		return a > b;
	case DW_OP_ge:
		return a >= b;
	default:
		return fail(ev, PF_STEP_NO_RULE);
	}
}

/* Any operation that does not take two operands fails here. */
static uint64_t combine(struct evaluator *ev, unsigned int atom)
{
	uint64_t b = pop(ev), a = pop(ev);
	int64_t signed_a = as_signed(ev, a), signed_b = as_signed(ev, b);
	switch (atom) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
		if (signed_b == -1)
			return -a;
		return b ? (uint64_t)(signed_a / signed_b) : fail(ev, PF_STEP_NO_RULE);
	case DW_OP_mod:
		return b ? a % b : fail(ev, PF_STEP_NO_RULE);
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return signed_a >> pf_min(b, 63);
	default:
		return compare(ev, atom, signed_a, signed_b);
	}
}

/* The value that @op leaves on top, having taken its operands. */
static uint64_t compute(struct evaluator *ev, const struct pf_cfi_op *op, uint64_t cfa)
{
	uint64_t top;
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_reg0 ... DW_OP_reg31:
		return read_register(ev, op->atom - DW_OP_reg0);
	case DW_OP_regx:
		return read_register(ev, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(ev, op->atom - DW_OP_breg0) + op->number;
	case DW_OP_bregx:
		return read_register(ev, op->number) + op->offset;
	case DW_OP_call_frame_cfa:
		return cfa;
	case DW_OP_dup:
		return pick(ev, 0);
	case DW_OP_over:
		return pick(ev, 1);
	case DW_OP_pick:
		return pick(ev, op->number);
	case DW_OP_deref:
		return read_memory(ev, pop(ev), ev->regs->machine.word);
	case DW_OP_deref_size:
		return read_memory(ev, pop(ev), op->number);
	case DW_OP_plus_uconst:
		return pop(ev) + op->number;
	case DW_OP_neg:
		return -pop(ev);
	case DW_OP_not:
		return ~pop(ev);
	case DW_OP_abs:
		top = pop(ev);
		return as_signed(ev, top) < 0 ? -top : top;
	default:
		return combine(ev, op->atom);
	}
}

/* Runs the operation at @index, and returns the index of the next. */
static size_t run(struct evaluator *ev, const struct pf_cfi_op *ops, size_t index, uint64_t cfa)
{
	const struct pf_cfi_op *op = &ops[index];
	switch (op->atom) {
	case DW_OP_skip:
		return op->number;
	case DW_OP_bra:
		return pop(ev) ? op->number : index + 1;
	case DW_OP_drop:
		pop(ev);
		break;
	case DW_OP_swap:
		rotate(ev, 2);
		break;
	case DW_OP_rot:
		rotate(ev, 3);
		break;
	case DW_OP_nop:
	case DW_OP_stack_value:
		break;
	default:
		push(ev, compute(ev, op, cfa));
	}
	return index + 1;
}

enum pf_step pf_cfi_evaluate(const struct pf_cfi_op *ops, size_t count, const struct pf_regs *regs,
			     const struct pf_stack_copy *stack, uint64_t cfa,
			     struct pf_cfi_result *ret)
{
	struct evaluator ev = { .regs = regs, .stack = stack };
	for (size_t index = 0, steps = 0; index < count && ev.status == PF_STEP_OK; steps++) {
		if (steps == MAX_STEPS)
			return PF_STEP_NO_RULE;
		index = run(&ev, ops, index, cfa);
	}
	unsigned int last = count ? ops[count - 1].atom : DW_OP_nop;
	ret->value = pop(&ev);
	ret->is_value = last == DW_OP_stack_value || last == DW_OP_regx ||
			(last >= DW_OP_reg0 && last <= DW_OP_reg31);
	return ev.status;
}
