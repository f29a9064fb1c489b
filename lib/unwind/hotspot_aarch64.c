/*
 * HotSpot's frames on aarch64. A complete frame is laid out as on x86-64, but a call leaves its
 * return address in x30. For a frame that is half built, half removed or a stub's own, the logged
 * instructions are run on symbols: from the entry to the pc, or from the pc to the return.
 */
#include "unwind/aarch64_emulate.h"
#include "unwind/hotspot_exits.h"

#define FP PF_AARCH64_FP
#define LR PF_AARCH64_LR
#define SP PF_AARCH64_SP
#define METHOD 12
#define BYTECODE 22
#define STEP PF_AARCH64_INSTRUCTION

#define ENTER 0xa9bf7bfd      /* stp x29, x30, [sp, #-16]! */
#define DROP_FRAME 0x910003bf /* mov sp, x29 */
#define POP_LINK 0xa8c17bfd   /* ldp x29, x30, [sp], #16 */

/* How many instructions the sequences below may have. */
#define MAX_PROLOGUE 20
#define MAX_EPILOGUE 12
#define MAX_TAIL 32
#define MAX_STUB 4096

#define NOWHERE UINT64_MAX

/* The first offset from @from to before @to of an instruction whose bits in @mask are @value. */
static uint64_t find(const struct pf_jvm_code *code, uint64_t from, uint64_t to, uint32_t mask,
		     uint32_t value)
{
	struct pf_jvm_bytes bytes = pf_jvm_find_bytes(code, from);
	for (size_t i = 0; i + STEP <= bytes.len && from + i < to; i += STEP)
		if ((pf_load_u32(bytes.data + i, PF_HOST_BIG_ENDIAN) & mask) == value)
			return from + i;
	return NOWHERE;
}

/* The return address is in x30, and the caller's stack pointer in @sp. */
static void add_frameless(struct pf_hotspot_rule *rule, uint8_t sp)
{
	add_exit(rule, in(LR, 0), in(sp, 0), in(FP, 0));
}

/* Adds the way by which the code itself will leave, if that is found within @steps. */
static bool add_return(const struct pf_jvm_code *code, uint64_t offset, bool is_return,
		       size_t steps, uint64_t end, struct pf_hotspot_rule *rule)
{
	struct pf_aarch64_state state;
	pf_aarch64_start(&state, offset, is_return);
	if (!pf_aarch64_run(code, &state, steps, end))
		return false;
	/*
	 * Glue may leave with arguments on the stack. Its caller is interpreted, and known by x29.
	 */
	struct pf_hotspot_value sp = state.regs[SP];
	add_exit(rule, state.regs[LR],
		 sp.reg == SP && !sp.is_loaded && sp.offset < 0 ? in(SP, 0) : sp, state.regs[FP]);
	return true;
}

/* x30 keeps the return address until the frame is complete. */
static bool match_prologue(const struct pf_jvm_code *code, uint64_t offset,
			   struct pf_hotspot_rule *rule)
{
	struct pf_aarch64_state state;
	/* The check of the receiver comes before the entry. Any code may, before a loop's entry. */
	if (offset < code->entry && code->flags & PF_JVM_OSR)
		return false;
	if (offset > code->entry + MAX_PROLOGUE * STEP)
		return false;
	pf_aarch64_start(&state, code->entry, false);
	for (uint64_t target; state.offset < offset;) {
		if (pf_aarch64_step(code, &state, &target) > PF_AARCH64_BRANCH ||
		    state.regs[SP].reg != SP || state.regs[SP].is_loaded ||
		    (state.save_count && -(int64_t)state.regs[SP].offset >= code->frame_size))
			return false;
	}
	int32_t depth = -pf_max(state.regs[SP].offset, -INT32_MAX);
	add_exit(rule, in(LR, 0), in(SP, depth), state.save_count ? at(SP, depth - 16) : in(FP, 0));
	return true;
}

/*
 * Looks a few instructions ahead. Adds the exit of an epilogue; or else sets *@pushed to the bytes
 * that are on the stack for a helper, and are about to be taken off.
 */
static bool match_epilogue(const struct pf_jvm_code *code, uint64_t offset, bool is_return,
			   uint32_t *pushed, struct pf_hotspot_rule *rule)
{
	struct pf_aarch64_state state;
	enum pf_aarch64_flow flow = PF_AARCH64_NEXT;
	pf_aarch64_start(&state, offset, is_return);
	const struct pf_hotspot_value *sp = &state.regs[SP], *link = &state.regs[LR];
	for (uint64_t i = 0, target; i < MAX_EPILOGUE && flow <= PF_AARCH64_BRANCH; i++) {
		flow = pf_aarch64_step(code, &state, &target);
		if (sp->reg != SP || sp->is_loaded)
			return false;
		if (link->is_loaded)
			break;
		*pushed = pf_max((int64_t)*pushed, sp->offset);
	}
	/*
	 * Before it restores x30, the frame is whole; but a large one is already reduced to that.
	 */
	if (link->is_loaded && link->reg == SP && state.regs[FP].is_loaded &&
	    link->offset < INT32_MAX - 8) {
		add_frame(rule, SP, link->offset + 8);
		return true;
	}
	if (link->reg != LR || link->is_loaded ||
	    !(flow == PF_AARCH64_RETURN ||
	      (flow == PF_AARCH64_LEAVE && *pushed == code->frame_size)))
		return false;
	add_exit(rule, *link, *sp, state.regs[FP]);
	return true;
}

static void add_compiled(const struct pf_jvm_code *code, uint64_t offset, bool is_return,
			 struct pf_hotspot_rule *rule)
{
	uint32_t pushed = 0;
	if (code->flags & PF_JVM_NATIVE) {
		add_return(code, offset, is_return, MAX_STUB, NOWHERE, rule);
		add_frame(rule, FP, 16);
		return;
	}
	if ((!is_return && match_prologue(code, offset, rule)) ||
	    match_epilogue(code, offset, is_return, &pushed, rule))
		return;
	/*
	 * Far calls, and those to interpreted methods, go through jumps at the end of the caller.
	 */
	if (!is_return && code->stubs && offset >= code->stubs) {
		add_frameless(rule, SP);
		rule->exits[0].is_glue = true;
	}
	add_frame(rule, SP, code->frame_size + pushed);
	/* Slow paths of the return poll, and the jump to throw, come after the frame is gone. */
	if (!is_return)
		add_frameless(rule, SP);
	for (pushed = 16; pushed <= 48; pushed += 16)
		add_frame(rule, SP, code->frame_size + pushed);
}

/* The register in which the interpreter is given its caller's sp: x13, and x19 since JDK 19. */
static bool is_sender(unsigned int reg)
{
	return reg == 13 || reg == 19;
}

/* The way to the interpreter ends by noting sp in a register, and pushing the arguments. */
static void add_adapter(const struct pf_jvm_code *code, uint64_t offset, bool is_return,
			struct pf_hotspot_rule *rule)
{
	uint64_t note = NOWHERE;
	for (uint64_t at = 0; (at = find(code, at, NOWHERE, 0xffffffe0, 0x910003e0)) != NOWHERE;
	     at += STEP) /* mov xN, sp */
		if (is_sender(pf_aarch64_fetch(code, at) & 31))
			note = at;
	if (note != NOWHERE && offset > note)
		add_frameless(rule, pf_aarch64_fetch(code, note) & 31);
	else if (!add_return(code, offset, is_return, MAX_STUB, note, rule))
		/* It has saved all registers, to have the VM patch the call. */
		add_frame(rule, pf_aarch64_fetch(code, offset - STEP) == ENTER ? SP : FP, 16);
}

static void add_stub(const struct pf_jvm_code *code, uint64_t offset, bool is_return,
		     struct pf_hotspot_rule *rule)
{
	if (pf_string_starts(code->name, "I2C/C2I adapters")) {
		add_adapter(code, offset, is_return, rule);
		return;
	}
	uint64_t enter = find(code, 0, MAX_PROLOGUE * STEP, UINT32_MAX, ENTER);
	rule->serves_native = !code->frame_size;
	if (is_return && code->frame_size)
		add_frame(rule, SP, code->frame_size);
	add_return(code, offset, is_return, MAX_STUB, NOWHERE, rule);
	/* It never returns, or was logged only in part, or before it was written. */
	if (enter != NOWHERE && offset > enter + STEP)
		add_frame(rule, FP, 16);
	else if (enter != NOWHERE && offset > enter)
		add_frame(rule, SP, 16);
	else if (!is_return && (!code->frame_size || !offset || enter != NOWHERE))
		add_frameless(rule, SP);
	else if (code->frame_size)
		add_frame(rule, SP, code->frame_size);
}

/*
 * A method's entry has its Method* in x12. It fills the frame in, sets x29, and notes the sender.
 */
static bool match_entry(const struct pf_jvm_code *code, uint64_t offset, bool is_return,
			struct pf_hotspot_rule *rule)
{
	uint64_t link = find(code, 0, NOWHERE, 0xffc07fff, 0xa9007bfd); /* stp x29, x30, [sp, #N] */
	uint64_t base = find(code, link, NOWHERE, 0xffc003ff, 0x910003fd); /* add x29, sp, #N */
	uint64_t note =
		find(code, base, NOWHERE, 0xffc003ff, 0xa90003ff); /* stp xzr, SENDER, [sp, #N] */
	uint8_t sender = pf_aarch64_fetch(code, note) >> 10 & 31;
	bool has_frame = note != NOWHERE && is_sender(sender);
	if (has_frame && offset > note)
		return false;
	if (has_frame && offset > base) {
		add_exit(rule, at(FP, 8), in(sender, 0), at(FP, 0));
		return true;
	}
	rule->shape = PF_HOTSPOT_ENTERING;
	if (has_frame) {
		add_frameless(rule, sender);
		return true;
	}
	/* Intrinsics such as Math.sin never build a frame. Some jump on to a stub. */
	add_return(code, offset, is_return, MAX_STUB, NOWHERE, rule);
	add_frameless(rule, 13);
	add_frameless(rule, 19);
	return true;
}

/* Whether the interpreter has dropped a frame, and has not jumped since. */
static bool has_left(const struct pf_jvm_code *code, uint64_t offset)
{
	for (uint64_t at = offset, i = 0; at >= STEP && i < MAX_TAIL; at -= STEP, i++) {
		uint32_t word = pf_aarch64_fetch(code, at - STEP);
		if (word == DROP_FRAME)
			return pf_aarch64_fetch(code, at) == POP_LINK;
		if ((word & 0xffbffc1f) == 0xd61f0000 ||
		    (word & 0xfc000000) == 0x14000000) /* br, ret, b */
			break;
	}
	return false;
}

static void add_interpreted(const struct pf_jvm_machine *machine, const struct pf_jvm_code *code,
			    uint64_t offset, bool is_return, struct pf_hotspot_rule *rule)
{
	if (strstr(code->name, "method entry point") && match_entry(code, offset, is_return, rule))
		return;
	if (has_left(code, offset) && add_return(code, offset, is_return, MAX_TAIL, NOWHERE, rule))
		rule->shape = PF_HOTSPOT_LEFT;
	else
		add_interpreted_frame(rule, machine, FP);
}

void pf_hotspot_aarch64_rule(const struct pf_jvm_machine *machine, const struct pf_jvm_code *code,
			     uint64_t offset, bool is_return, struct pf_hotspot_rule *ret)
{
	*ret = (struct pf_hotspot_rule){ .method_reg = METHOD, .bytecode_reg = BYTECODE };
	if (code->flags & PF_JVM_INTERPRETER) {
		ret->shape = PF_HOTSPOT_INTERPRETED;
		add_interpreted(machine, code, offset, is_return, ret);
	} else if (code->name) {
		ret->shape = PF_HOTSPOT_STUB;
		add_stub(code, offset, is_return, ret);
	} else if (code->frame_size) {
		ret->shape = PF_HOTSPOT_COMPILED;
		add_compiled(code, offset, is_return, ret);
	}
}
