/*
 * Rules for code that has no call-frame information. Following the frame pointer skips a caller
 * wherever the function has no frame, so the instructions are read to tell where that is: in PLTs,
 * which only bfd describes, in prologues and epilogues, and in functions that never make a frame.
 */
#include "unwind/rule.h"

#include <dwarf.h>

/* A function that makes a frame has made it within this many bytes. */
#define MAX_PROLOGUE 1024
#define MAX_PATTERN 16
/* A byte of a pattern that matches any. */
#define ANY '?'

struct code {
	struct pf_binary *binary;
	uint64_t address;
};

/* Instructions around an address that tell how many words lie above the return address. */
struct pattern {
	uint8_t before, len; /* The address is this far into the bytes. */
	const char *bytes;
	uint8_t words, flags;
};

#define PATTERN(before, bytes, ...)                           \
	{                                                     \
		before, sizeof(bytes) - 1, bytes, __VA_ARGS__ \
	}

/* The first that matches wins. */
static const struct pattern x86_patterns[] = {
	/* A PLT's first entry pushes a second word, and jumps to the dynamic linker. */
	PATTERN(6, "\xff\x35????\xff\x25", 2),
	PATTERN(0, "\xff\x35????\xff\x25", 1),
	PATTERN(6, "\xff\xb3????\xff\xa3", 2),
	PATTERN(0, "\xff\xb3????\xff\xa3", 1),
	PATTERN(0, "\x41\x53\xff\x35", 0),
	/* Its other entries jump through the GOT, or push an index and jump to the first. */
	PATTERN(0, "\xff\x25", 0),
	PATTERN(0, "\xf2\xff\x25", 0),
	PATTERN(0, "\xff\xa3????\x68", 0),
	PATTERN(0, "\x41\xbb????\xff\x25", 0),
	PATTERN(0, "\x68????\xe9", 0),
	PATTERN(5, "\x68????\xe9", 1),
	/* glibc ends clone's information before its system call: the child has no caller. */
	PATTERN(0, "\x0f\x05\x48\x85\xc0\x7c?\x74\x01\xc3", 0, PF_CFI_CLONED),
	PATTERN(2, "\x0f\x05\x48\x85\xc0\x7c?\x74\x01\xc3", 0, PF_CFI_CLONED),
	PATTERN(5, "\x0f\x05\x48\x85\xc0\x7c?\x74\x01\xc3", 0, PF_CFI_CLONED),
	PATTERN(7, "\x0f\x05\x48\x85\xc0\x7c?\x74\x01\xc3", 0, PF_CFI_CLONED),
	/* The linker assembles _init and _fini from pieces. Page faults stop at their starts. */
	PATTERN(0, "\x48\x83\xec\x08\x48\x8b\x05????\x48\x85\xc0", 0),
	PATTERN(0, "\x48\x83\xec\x08\x48\x83\xc4\x08\xc3", 0),
	/* endbr, the push and the move that make a frame, a pc thunk, and ret. */
	PATTERN(0, "\xf3\x0f\x1e", 0),
	PATTERN(0, "\x55\x48\x89\xe5", 0),
	PATTERN(0, "\x55\x89\xe5", 0),
	PATTERN(0, "\x48\x89\xe5", 1),
	PATTERN(1, "\x55\x89\xe5", 1),
	PATTERN(0, "\x8b?\x24\xc3", 0),
	PATTERN(0, "\xc3", 0),
};

static bool matches(struct code code, struct pattern pattern)
{
	char bytes[MAX_PATTERN];
	if (!pf_binary_read(code.binary, code.address - pattern.before, bytes, pattern.len))
		return false;
	for (size_t i = 0; i < pattern.len; i++)
		if (pattern.bytes[i] != ANY && pattern.bytes[i] != bytes[i])
			return false;
	return true;
}

static void set_bare(struct pf_cfi_rule *rule, unsigned int words)
{
	rule->flags |= PF_CFI_BARE;
	rule->ra_offset = words * pf_arch_machine(rule->arch).word;
}

static void read_x86(struct pf_cfi_rule *rule, struct code code)
{
	/* Go returns from every goroutine to the call between runtime.goexit's two nops. */
	if (matches(code, (struct pattern)PATTERN(0, "\x90\xe8????\x90")))
		rule->flags |= PF_CFI_BEGINS;
	for (size_t i = 0; i < PF_ARRAY_SIZE(x86_patterns); i++) {
		if (matches(code, x86_patterns[i])) {
			set_bare(rule, x86_patterns[i].words);
			rule->flags |= x86_patterns[i].flags;
			return;
		}
	}
}

/* Instructions are little-endian whatever the data is. */
static uint32_t load_instruction(const uint8_t *bytes)
{
	return pf_load_u32(bytes, PF_HOST_BIG_ENDIAN);
}

/* The aarch64 instruction that is @back before the address, or 0. */
static uint32_t instruction(struct code code, unsigned int back)
{
	uint8_t bytes[sizeof(uint32_t)] = { 0 };
	pf_binary_read(code.binary, code.address - back * sizeof(bytes), bytes, sizeof(bytes));
	return load_instruction(bytes);
}

static void read_aarch64(struct pf_cfi_rule *rule, struct code code)
{
	/* adrp x16; ldr x17, [x16, #n]; add x16, x16, #n; br x17 */
	static const uint32_t plt_masks[] = { 0x9f00001f, 0xffc003ff, 0xffc003ff, 0xffffffff };
	static const uint32_t plt[] = { 0x90000010, 0xf9400211, 0x91000210, 0xd61f0220 };
	const uint32_t push_x16_x30 = 0xa9bf7bf0, ret = 0xd65f03c0;

	uint32_t here = instruction(code, 0);
	if (here == ret || here == push_x16_x30)
		set_bare(rule, 0);
	for (unsigned int i = 0; i < PF_ARRAY_SIZE(plt); i++)
		if ((here & plt_masks[i]) == plt[i])
			set_bare(rule, instruction(code, i + 1) == push_x16_x30 ? 2 : 0);
}

/* Whether any of the @len bytes of @code points the frame pointer at the stack. */
static bool makes_frame(enum pf_arch arch, const uint8_t *code, size_t len)
{
	if (arch != PF_ARCH_AARCH64) {
		/* Both encodings of mov %esp, %ebp, with any prefix; and Go's two of lea. */
		return memmem(code, len, "\x89\xe5", 2) || memmem(code, len, "\x8b\xec", 2) ||
		       memmem(code, len, "\x8d\x6c\x24", 3) || memmem(code, len, "\x8d\x2c\x24", 3);
	}
	/* add or sub x29, sp, #n */
	for (size_t at = 0; at + sizeof(uint32_t) <= len; at += sizeof(uint32_t))
		if ((load_instruction(code + at) & 0xbfc003ff) == 0x910003fd)
			return true;
	return false;
}

/* Looks for a prologue between @start, where the function starts, and the address. */
static void read_prologue(struct pf_cfi_rule *rule, struct code code, uint64_t start)
{
	const uint8_t push_fp = 0x55;
	uint8_t bytes[MAX_PROLOGUE];
	size_t len = pf_min(code.address - start, sizeof(bytes));
	if (len && (!pf_binary_read(code.binary, start, bytes, len) ||
		    makes_frame(rule->arch, bytes, len)))
		return;
	rule->flags |= PF_CFI_UNFRAMED;
	if (!(rule->flags & PF_CFI_BARE))
		set_bare(rule, len && rule->arch != PF_ARCH_AARCH64 && bytes[0] == push_fp);
}

static void add_saved(struct pf_cfi_rule *rule, unsigned int reg, unsigned int offset)
{
	unsigned int sp = pf_arch_machine(rule->arch).sp;
	rule->ops[rule->count++] = (struct pf_cfi_op){ .atom = reg, .number = 1 };
	rule->ops[rule->count++] = (struct pf_cfi_op){ sp, (int32_t)offset, DW_OP_bregx };
}

/*
 * musl and the aarch64 vdso do not describe their signal trampolines, but the kernel's ABI fixes
 * where the interrupted registers are. A handler returns to the byte after the address.
 */
static bool read_trampoline(struct pf_cfi_rule *rule, struct code code)
{
	enum { X86_64_CONTEXT = 40, AARCH64_CONTEXT = 312 };
	/* By position in struct sigcontext: the DWARF number. The pc follows. */
	static const uint8_t x86_64_order[] = {
		8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7
	};
	static const struct pattern x86_64 = PATTERN(0, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05");
	static const struct pattern aarch64 = PATTERN(0, "\x68\x11\x80\xd2\x01\0\0\xd4");

	bool is_x86 = rule->arch == PF_ARCH_X86_64;
	code.address++;
	if (rule->arch == PF_ARCH_I386 || !matches(code, is_x86 ? x86_64 : aarch64))
		return false;
	rule->kind = PF_CFI_PROGRAMS;
	rule->flags = PF_CFI_SIGNAL | PF_CFI_INTERRUPTS;
	unsigned int offset = is_x86 ? X86_64_CONTEXT : AARCH64_CONTEXT;
	add_saved(rule, PF_CFI_CFA, 0);
	for (unsigned int i = 0; i < pf_arch_machine(rule->arch).count; i++, offset += 8)
		add_saved(rule, is_x86 ? x86_64_order[i] : i, offset);
	add_saved(rule, PF_CFI_RETURN, offset);
	return true;
}

/* makecontext() has its function return to the start of glibc's __start_context, and no call. */
static bool begins_context(struct code code)
{
	code.address++;
	return matches(code, (struct pattern)PATTERN(0, "\x48\x89\xdc\x48\x8b\x3c\x24")) ||
	       matches(code,
		       (struct pattern)PATTERN(0, "\xf3\x0f\x1e\xfa\x48\x89\xdc\x48\x8b\x3c\x24"));
}

/* Go's table tells a frame's size. The return address is at its top, or on aarch64 its bottom. */
static bool read_go_table(struct pf_cfi_rule *rule, struct code code)
{
	struct pf_machine machine = pf_arch_machine(rule->arch);
	int64_t size = pf_binary_go_frame_size(code.binary, code.address);
	if (size < 0)
		return false;
	if (machine.has_link && !size) {
		rule->kind = PF_CFI_GUESS;
		rule->flags = PF_CFI_BARE | PF_CFI_UNFRAMED;
		return true;
	}
	rule->kind = PF_CFI_OFFSETS;
	rule->cfa_reg = machine.sp;
	rule->cfa_offset = (int32_t)(size + (machine.has_link ? 0 : machine.word));
	rule->ra_offset = (int32_t)(machine.has_link ? -size : -machine.word);
	return true;
}

void pf_cfi_guess(struct pf_cfi_rule *rule, struct pf_binary *binary, uint64_t address,
		  struct pf_diag *diag)
{
	/* The dynamic linker's entry runs on into _dl_start_user, and neither has a size. */
	enum { ENTRY_SIZE = 96 };
	struct code code = { binary, address };
	uint64_t entry = pf_binary_entry(binary), start, end;
	if (read_trampoline(rule, code))
		return;
	if (rule->arch == PF_ARCH_X86_64 && begins_context(code)) {
		rule->kind = PF_CFI_ROOT;
		rule->flags = PF_CFI_SIGNAL;
		return;
	}

	bool has_symbol = pf_binary_function(binary, address, diag, &start, &end);
	if (entry && (has_symbol ? start == entry : address - entry < ENTRY_SIZE)) {
		rule->kind = PF_CFI_ROOT;
		return;
	}
	if (read_go_table(rule, code))
		return;
	rule->kind = PF_CFI_GUESS;
	if (rule->arch == PF_ARCH_AARCH64)
		read_aarch64(rule, code);
	else
		read_x86(rule, code);
	if (has_symbol)
		read_prologue(rule, code, start);
}
