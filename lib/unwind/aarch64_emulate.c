#include "unwind/aarch64_emulate.h"

#define FP PF_AARCH64_FP
#define LR PF_AARCH64_LR
#define SP PF_AARCH64_SP /* Some instructions mean the zero register by it. */
#define FIRST_CALLEE_SAVED 19
#define MAX_OPEN_PATHS 16
#define SEEN_BITS 4096

static const struct pf_hotspot_value unknown = { .reg = PF_AARCH64_UNKNOWN };

static uint32_t field(uint32_t word, unsigned int low, unsigned int width)
{
	return word >> low & ((UINT32_C(1) << width) - 1);
}

static int32_t signed_field(uint32_t word, unsigned int low, unsigned int width)
{
	uint32_t sign = UINT32_C(1) << (width - 1);
	return (int32_t)(field(word, low, width) ^ sign) - (int32_t)sign;
}

static struct pf_hotspot_value plus(struct pf_hotspot_value value, int32_t amount)
{
	bool is_lost = amount && (value.is_loaded ||
				  __builtin_add_overflow(value.offset, amount, &value.offset));
	return is_lost ? unknown : value;
}

/* Sets a general register. Number 31 discards the value. */
static void set(struct pf_aarch64_state *state, unsigned int reg, struct pf_hotspot_value value)
{
	if (reg != SP)
		state->regs[reg] = value;
}

static void forget_volatiles(struct pf_aarch64_state *state)
{
	for (unsigned int reg = 0; reg < FIRST_CALLEE_SAVED; reg++)
		state->regs[reg] = unknown;
	state->regs[LR] = unknown;
}

uint32_t pf_aarch64_fetch(const struct pf_jvm_code *code, uint64_t offset)
{
	struct pf_jvm_bytes bytes = pf_jvm_find_bytes(code, offset);
	return bytes.len >= PF_AARCH64_INSTRUCTION ? pf_load_u32(bytes.data, PF_HOST_BIG_ENDIAN) :
						     0;
}

void pf_aarch64_start(struct pf_aarch64_state *state, uint64_t offset, bool is_return)
{
	*state = (struct pf_aarch64_state){ offset };
	for (unsigned int reg = 0; reg < PF_REG_COUNT; reg++)
		state->regs[reg].reg = reg;
	if (is_return)
		forget_volatiles(state);
}

static struct pf_hotspot_value load(const struct pf_aarch64_state *state,
				    struct pf_hotspot_value address)
{
	if (address.is_loaded || address.reg == PF_AARCH64_UNKNOWN)
		return unknown;
	for (size_t i = state->save_count; i--;)
		if (state->saves[i].address.reg == address.reg &&
		    state->saves[i].address.offset == address.offset)
			return state->saves[i].value;
	address.is_loaded = true;
	return address;
}

/* Loads or stores the register @reg, which has 64 bits if @is_whole. */
static void transfer(struct pf_aarch64_state *state, unsigned int reg,
		     struct pf_hotspot_value address, bool is_load, bool is_whole)
{
	if (is_load) {
		set(state, reg, is_whole ? load(state, address) : unknown);
	} else if ((reg == FP || reg == LR) && is_whole && !address.is_loaded &&
		   state->save_count < PF_AARCH64_MAX_SAVES) {
		state->saves[state->save_count].address = address;
		state->saves[state->save_count++].value = state->regs[reg];
	}
}

static void access_memory(struct pf_aarch64_state *state, uint32_t word)
{
	unsigned int reg = field(word, 0, 5), base = field(word, 5, 5), size = field(word, 30, 2);
	bool is_general = !field(word, 26, 1), is_load = field(word, 22, 1), moves_base = false;
	struct pf_hotspot_value from = state->regs[base], to = unknown;
	if ((word & 0x3a000000) == 0x28000000) { /* ldp, stp */
		unsigned int mode = field(word, 23, 2);
		to = plus(from,
			  signed_field(word, 15, 7) * (is_general ? 4 << (size >> 1) : 4 << size));
		moves_base = mode & 1;
		if (is_general) {
			transfer(state, reg, mode == 1 ? from : to, is_load, size == 2);
			transfer(state, field(word, 10, 5), plus(mode == 1 ? from : to, 8), is_load,
				 size == 2);
		}
	} else if ((word & 0x3b000000) == 0x39000000 ||
		   (word & 0x3b200000) == 0x38000000) { /* ldr, str */
		bool is_scaled = field(word, 24, 1);
		unsigned int mode = is_scaled ? 0 : field(word, 10, 2),
			     operation = field(word, 22, 2);
		to = plus(from, is_scaled ? (int32_t)(field(word, 10, 12) << size) :
					    signed_field(word, 12, 9));
		moves_base = mode & 1;
		if (is_general && !(size == 3 && operation == 2)) /* That is a prefetch. */
			transfer(state, reg, mode == 1 ? from : to, operation, size == 3);
	} else if (is_general) {
		/*
		 * Literals, indexed and exclusive accesses, atomics. Only some of them are loads.
		 */
		if (is_load || (word & 0x3b000000) == 0x18000000 ||
		    (word & 0x3b200c00) == 0x38200000)
			set(state, reg, unknown);
	} else {
		moves_base = (word & 0xbe800000) == 0x0c800000; /* ld1, st1 and their like */
	}
	if (moves_base)
		state->regs[base] = to;
}

static void compute(struct pf_aarch64_state *state, uint32_t word)
{
	unsigned int to = field(word, 0, 5), from = field(word, 5, 5);
	if ((word & 0xbf800000) == 0x91000000) { /* add, sub of a number */
		int32_t amount = (int32_t)(field(word, 10, 12) << 12 * field(word, 22, 1));
		state->regs[to] = plus(state->regs[from], field(word, 30, 1) ? -amount : amount);
	} else if ((word & 0xffffffe0) == (0x927cec00 | from << 5)) { /* and with -16 */
		/* What is restored to sp in this way is aligned already. */
		state->regs[to] = state->regs[from];
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0 && field(word, 16, 5) != SP) { /* mov */
		set(state, to, state->regs[field(word, 16, 5)]);
	} else if ((word & 0xbfe00000) ==
		   0x8b200000) { /* add, sub of a register, which may set sp */
		state->regs[to] = unknown;
	} else if ((word & 0x1fe00000) !=
		   0x1a400000) { /* ccmp has flags in the place of a register. */
		set(state, to, unknown);
	}
}

static enum pf_aarch64_flow branch(const struct pf_jvm_code *code, struct pf_aarch64_state *state,
				   uint32_t word, uint64_t *target)
{
	uint64_t here = state->offset - PF_AARCH64_INSTRUCTION;
	bool is_jump = (word & 0xfc000000) == 0x14000000;
	bool is_test = (word & 0x7e000000) == 0x36000000,
	     is_flagged = (word & 0xff000010) == 0x54000000;
	if (is_jump || is_test || is_flagged ||
	    (word & 0x7e000000) == 0x34000000) { /* b, tbz, b.cond, cbz */
		int64_t words = is_jump ? signed_field(word, 0, 26) :
					  signed_field(word, 5, is_test ? 14 : 19);
		*target = here + words * PF_AARCH64_INSTRUCTION;
		if (!is_jump &&
		    !(is_flagged && field(word, 1, 3) == 7)) /* The condition is not "always". */
			return *target < code->size ? PF_AARCH64_BRANCH : PF_AARCH64_NEXT;
		state->offset = *target;
		return *target < code->size ? PF_AARCH64_JUMP : PF_AARCH64_LEAVE;
	}
	if ((word & 0xfc000000) == 0x94000000 || (word & 0xfffffc1f) == 0xd63f0000) { /* bl, blr */
		forget_volatiles(state);
		return PF_AARCH64_NEXT;
	}
	if ((word & 0xffbffc1f) == 0xd61f0000) { /* br, ret */
		bool is_return = field(word, 22, 1) || state->regs[LR].reg == PF_AARCH64_UNKNOWN;
		if (is_return)
			state->regs[LR] = state->regs[field(word, 5, 5)];
		return is_return ? PF_AARCH64_RETURN : PF_AARCH64_LEAVE;
	}
	if ((word & 0xfff00000) == 0xd5300000) /* mrs */
		set(state, field(word, 0, 5), unknown);
	return word >> 24 == 0xd5 ? PF_AARCH64_NEXT : PF_AARCH64_STOP; /* Hints and barriers. */
}

enum pf_aarch64_flow pf_aarch64_step(const struct pf_jvm_code *code, struct pf_aarch64_state *state,
				     uint64_t *target)
{
	uint32_t word = pf_aarch64_fetch(code, state->offset), group = field(word, 25, 4);
	state->offset += PF_AARCH64_INSTRUCTION;
	if (!group)
		return PF_AARCH64_STOP;
	if ((group & 0xe) == 0xa)
		return branch(code, state, word, target);
	if ((group & 5) == 4)
		access_memory(state, word);
	else if ((group & 0xe) == 8 || (group & 7) == 5)
		compute(state, word);
	return PF_AARCH64_NEXT;
}

static bool is_complete(const struct pf_aarch64_state *state)
{
	return state->regs[FP].reg != PF_AARCH64_UNKNOWN &&
	       state->regs[LR].reg != PF_AARCH64_UNKNOWN &&
	       state->regs[SP].reg != PF_AARCH64_UNKNOWN;
}

bool pf_aarch64_run(const struct pf_jvm_code *code, struct pf_aarch64_state *state, size_t steps,
		    uint64_t end)
{
	struct pf_aarch64_state paths[MAX_OPEN_PATHS + 1];
	uint8_t seen[SEEN_BITS / 8] = { 0 };
	bool has_left = false;
	paths[0] = *state;
	for (size_t open = 1; open && steps; steps--) {
		struct pf_aarch64_state *path = &paths[open - 1];
		size_t bit = path->offset / PF_AARCH64_INSTRUCTION % SEEN_BITS;
		uint64_t target = 0;
		enum pf_aarch64_flow flow =
			path->offset == end	     ? PF_AARCH64_LEAVE :
			seen[bit / 8] >> bit % 8 & 1 ? PF_AARCH64_STOP :
						       pf_aarch64_step(code, path, &target);
		seen[bit / 8] |= 1 << bit % 8;
		if (flow == PF_AARCH64_BRANCH && open < MAX_OPEN_PATHS) {
			paths[open++] = *path;
			path->offset = target;
		} else if (flow >= PF_AARCH64_LEAVE) {
			open--;
			if (flow == PF_AARCH64_STOP || !is_complete(path) ||
			    (has_left && flow == PF_AARCH64_LEAVE))
				continue;
			*state = *path;
			if (flow == PF_AARCH64_RETURN)
				return true;
			has_left = true;
		}
	}
	return has_left;
}
