/* Turns what libdw knows of a frame into a rule, in the compact form wherever that can say it. */
#include "unwind/rule.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <malloc.h>

/* libdw gives each register up to the highest 16 bytes, and no machine has 4096 of them. */
#define MAX_FRAME ((size_t)64 << 10)
#include <errno.h>

/* One expression, as libdw gives it. */
struct location {
	Dwarf_Op storage[3];
	Dwarf_Op *ops;
	size_t count; /* 0: the register is unchanged or, if ops is not NULL, undefined. */
};

/* One row of the table that call-frame information stands for. */
struct row {
	struct location of[PF_CFI_RETURN + 1];
	struct pf_machine machine;
	unsigned int return_column;
};

static const struct pf_cfi_rule frame_pointer_rule = { .kind = PF_CFI_GUESS };

void pf_cfi_cache_deinit(struct pf_cfi_cache *cache)
{
	pf_intern_deinit(&cache->rules);
	pf_map_deinit(&cache->shunned);
}

static bool read_location(Dwarf_Frame *frame, unsigned int column, struct location *ret)
{
	return dwarf_frame_register(frame, (int)column, ret->storage, &ret->ops, &ret->count) == 0;
}

static bool read_row(Dwarf_Frame *frame, struct row *row)
{
	for (unsigned int reg = 0; reg < row->machine.count; reg++)
		if (reg != row->return_column && !read_location(frame, reg, &row->of[reg]))
			return false;
	struct location *cfa = &row->of[PF_CFI_CFA];
	return dwarf_frame_cfa(frame, &cfa->ops, &cfa->count) == 0 && cfa->count;
}

/* Whether the first @count operations of @location mean "the CFA plus *@offset". */
static bool is_cfa_offset(const struct location *location, size_t count, int64_t *offset)
{
	const Dwarf_Op *ops = location->ops;
	if (!count || count > 2 || ops[0].atom != DW_OP_call_frame_cfa ||
	    (count == 2 && ops[1].atom != DW_OP_plus_uconst))
		return false;
	*offset = count == 2 ? (int64_t)ops[1].number : 0;
	return true;
}

/* Whether the caller's stack pointer is the CFA, as it is unless a function does tricks. */
static bool has_plain_sp(const struct row *row)
{
	const struct location *sp = &row->of[row->machine.sp];
	int64_t offset;
	return !sp->count || (sp->ops[sp->count - 1].atom == DW_OP_stack_value &&
			      is_cfa_offset(sp, sp->count - 1, &offset) && offset == 0);
}

static bool make_offsets(struct pf_cfi_rule *rule, const struct row *row)
{
	const struct location *cfa = &row->of[PF_CFI_CFA], *ra = &row->of[PF_CFI_RETURN];
	int64_t cfa_offset = (int64_t)cfa->ops->number2, ra_offset;
	if (rule->flags || cfa->count != 1 || cfa->ops->atom != DW_OP_bregx ||
	    cfa->ops->number >= row->machine.count || cfa_offset != (int32_t)cfa_offset ||
	    !is_cfa_offset(ra, ra->count, &ra_offset) || ra_offset != (int32_t)ra_offset ||
	    !has_plain_sp(row))
		return false;

	unsigned int count = 0;
	for (unsigned int reg = 0; reg < row->machine.count; reg++) {
		const struct location *saved = &row->of[reg];
		int64_t offset;
		if (!saved->count || reg == row->machine.sp)
			continue;
		if (!is_cfa_offset(saved, saved->count, &offset) || offset != (int16_t)offset)
			return false;
		rule->slots[count++] = (struct pf_cfi_slot){ (int16_t)offset, reg };
	}
	rule->kind = PF_CFI_OFFSETS;
	rule->count = count;
	rule->cfa_reg = cfa->ops->number;
	rule->cfa_offset = (int32_t)cfa_offset;
	rule->ra_offset = (int32_t)ra_offset;
	return true;
}

/* The index that the branch @op leads to, which may be the end. */
static size_t branch_target(const struct location *location, const Dwarf_Op *op)
{
	enum { BRANCH_SIZE = 3 };
	int64_t target = (int64_t)op->offset + BRANCH_SIZE + (int16_t)op->number;
	size_t index = 0;
	while (index < location->count && (int64_t)location->ops[index].offset < target)
		index++;
	return index;
}

static bool add_program(struct pf_cfi_rule *rule, unsigned int reg, const struct location *location)
{
	if (location->count >= PF_CFI_MAX_OPS - rule->count)
		return false;
	rule->ops[rule->count++] = (struct pf_cfi_op){ .atom = reg, .number = location->count };
	for (size_t i = 0; i < location->count; i++) {
		const Dwarf_Op *from = &location->ops[i];
		struct pf_cfi_op op = { .atom = from->atom, .number = from->number };
		if (op.atom == DW_OP_bra || op.atom == DW_OP_skip)
			op.number = branch_target(location, from);
		if (op.atom == DW_OP_bregx) {
			op.offset = (int32_t)from->number2;
			if (op.offset != (int64_t)from->number2)
				return false;
		}
		rule->ops[rule->count++] = op;
	}
	return true;
}

static bool make_programs(struct pf_cfi_rule *rule, const struct row *row)
{
	rule->kind = PF_CFI_PROGRAMS;
	if (!add_program(rule, PF_CFI_CFA, &row->of[PF_CFI_CFA]))
		return false;
	for (unsigned int reg = 0; reg <= PF_CFI_RETURN; reg++)
		if (reg != PF_CFI_CFA && row->of[reg].count &&
		    !add_program(rule, reg, &row->of[reg]))
			return false;
	return true;
}

static void translate(struct pf_cfi_rule *rule, Dwarf_Frame *frame)
{
	struct row row = { .machine = pf_arch_machine(rule->arch) };
	struct location *ra = &row.of[PF_CFI_RETURN];
	bool is_signal = false;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	row.return_column = column;
	rule->flags = is_signal ? PF_CFI_SIGNAL | PF_CFI_INTERRUPTS : 0;

	bool usable = column >= 0 && read_location(frame, column, ra);
	if (usable && !ra->count && ra->ops) {
		rule->kind = PF_CFI_ROOT;
	} else if (!usable || !read_row(frame, &row) ||
		   !(make_offsets(rule, &row) || make_programs(rule, &row))) {
		rule->kind = PF_CFI_UNUSABLE;
		rule->count = 0;
	}
}

/*
 * A wild register number makes libdw clear up to 2 GB, and it has no setting against that. It is
 * paid once: the table is not asked again, and its code is unwound as if it had none.
 */
static void shun(struct pf_cfi_cache *cache, const Dwarf_CFI *cfi, struct pf_binary *binary,
		 struct pf_diag *diag)
{
	if (!pf_map_set(&cache->shunned, (uintptr_t)cfi, 1))
		pf_diag_nomem(diag);
	pf_diag_warn(diag, "the call-frame information is damaged, and is not used further, for %s",
		     pf_binary_source(binary, diag));
}

enum pf_cfi_finding pf_cfi_read(struct pf_cfi_rule *rule, Dwarf_CFI *cfi, uint64_t address,
				struct pf_diag *diag)
{
	PF_AUTO_FREE Dwarf_Frame *frame = NULL;
	errno = 0;
	bool found = cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0;
	bool wild = found && malloc_usable_size(frame) > MAX_FRAME;
	if (found && !wild)
		translate(rule, frame);
	/* libdw takes an entry that it has no memory for as absent. */
	if (errno == ENOMEM)
		pf_diag_nomem(diag);
	return wild ? PF_CFI_WILD : found ? PF_CFI_FOUND : PF_CFI_ABSENT;
}

static bool look_up(struct pf_cfi_cache *cache, struct pf_cfi_rule *rule, struct pf_binary *binary,
		    enum pf_cfi_source source, uint64_t address, struct pf_diag *diag)
{
	pf_binary_lock(binary);
	Dwarf_CFI *cfi = pf_binary_cfi(binary, source, diag);
	enum pf_cfi_finding finding = pf_cfi_read(
		rule, pf_map_get(&cache->shunned, (uintptr_t)cfi) ? NULL : cfi, address, diag);
	pf_binary_unlock(binary);
	if (finding == PF_CFI_WILD)
		shun(cache, cfi, binary, diag);
	return finding == PF_CFI_FOUND;
}

static bool ends_vdso_call(struct pf_binary *binary, uint64_t address)
{
	static const uint8_t call[] = { 0x65, 0xff, 0x15, 0x10, 0, 0, 0 }; /* call *%gs:0x10 */
	uint8_t code[sizeof(call)];
	return pf_binary_read(binary, address + 1 - sizeof(code), code, sizeof(code)) &&
	       memcmp(code, call, sizeof(call)) == 0;
}

static size_t rule_size(const struct pf_cfi_rule *rule)
{
	size_t item = rule->kind == PF_CFI_PROGRAMS ? sizeof(*rule->ops) : sizeof(*rule->slots);
	return offsetof(struct pf_cfi_rule, slots) + rule->count * item;
}

const struct pf_cfi_rule *pf_cfi_keep(struct pf_cfi_cache *cache, const struct pf_cfi_rule *rule,
				      struct pf_diag *diag)
{
	uint32_t id = pf_intern_add(&cache->rules, rule, rule_size(rule));
	if (!id) {
		pf_diag_nomem(diag);
		return &frame_pointer_rule;
	}
	return pf_intern_bytes(&cache->rules, id);
}

const struct pf_cfi_rule *pf_cfi_find(struct pf_cfi_cache *cache, struct pf_binary *binary,
				      uint64_t address, struct pf_diag *diag)
{
	enum pf_arch arch = binary ? pf_arch_from_elf(pf_binary_machine(binary)) : PF_ARCH_UNKNOWN;
	if (arch == PF_ARCH_UNKNOWN)
		return &frame_pointer_rule;

	struct pf_cfi_rule rule;
	memset(&rule, 0, offsetof(struct pf_cfi_rule, slots));
	rule.arch = arch;
	if (!look_up(cache, &rule, binary, PF_CFI_EH_FRAME, address, diag)) {
		if (!look_up(cache, &rule, binary, PF_CFI_DEBUG_FRAME, address, diag))
			pf_cfi_guess(&rule, binary, address, diag);
		/* Go and assembly, which need these, have no .eh_frame. */
		pf_cfi_apply_quirks(&rule, binary, address, diag);
	}
	if (arch == PF_ARCH_I386 && ends_vdso_call(binary, address))
		rule.flags |= PF_CFI_CALLS_VDSO;
	return pf_cfi_keep(cache, &rule, diag);
}

bool pf_cfi_is_guess(const struct pf_cfi_rule *rule)
{
	return rule->kind == PF_CFI_GUESS;
}

bool pf_cfi_is_trampoline(const struct pf_cfi_rule *rule)
{
	return rule->flags & PF_CFI_SIGNAL;
}

bool pf_cfi_returns_by_link(const struct pf_cfi_rule *rule)
{
	if (rule->arch != PF_ARCH_AARCH64 || rule->kind != PF_CFI_PROGRAMS)
		return rule->arch == PF_ARCH_AARCH64 && rule->flags & PF_CFI_BARE;
	for (size_t i = 0; i < rule->count; i += 1 + rule->ops[i].number)
		if (rule->ops[i].atom == PF_CFI_RETURN)
			return false;
	return true;
}

bool pf_cfi_calls_vdso(const struct pf_cfi_rule *rule)
{
	return rule->flags & PF_CFI_CALLS_VDSO;
}
