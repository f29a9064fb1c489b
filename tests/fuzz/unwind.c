/*
 * Unwinds by call-frame instructions, code, registers and a stack that the input chooses. It is a
 * byte of flags and then those four, each after a byte that counts it.
 */
#include "fuzz/fuzz.h"
#include "support/cfi_file.h"
#include "unwind/generated.h"

enum { AARCH64 = 1, SIGNAL = 2, SWAP = 4, STACK_START = 0x80, MAX_STEPS = 8 };

static struct pf_cursor take_part(struct pf_cursor *input)
{
	size_t len = pf_cursor_u8(input);
	return pf_cursor_split(input, pf_min(len, pf_cursor_left(input)));
}

/* libdw makes a table as long as the highest register number, which can take it 2 GB. */
static bool has_huge_number(struct pf_cursor instructions)
{
	size_t run = 0;
	while (run < 3 && pf_cursor_left(&instructions))
		run = pf_cursor_u8(&instructions) & 0x80 ? run + 1 : 0;
	return run == 3;
}

static void walk(struct pf_binary *binary, struct pf_regs regs, const struct pf_stack_copy *stack)
{
	struct pf_cfi_cache cache = { 0 };
	for (int i = 0; i < MAX_STEPS; i++) {
		uint64_t address = PF_TEST_CODE + pf_regs_site(&regs) % (4 * PF_TEST_DESCRIBED);
		uint64_t pc = regs.pc, sp = pf_regs_sp(&regs);
		if (pf_cfi_step(pf_cfi_find(&cache, binary, address, NULL), &regs, stack) ==
		    PF_STEP_OK)
			continue;
		if (regs.pc != pc || pf_regs_sp(&regs) != sp)
			abort();
		if (pf_frame_pointer_step(&regs, stack) != PF_STEP_OK)
			break;
	}
	pf_cfi_cache_deinit(&cache);
}

/* The instructions once more, as the whole .eh_frame of a piece of generated code. */
static void step_generated(struct pf_cursor eh_frame, struct pf_regs regs,
			   const struct pf_stack_copy *stack)
{
	struct pf_cfi_cache cache = { 0 };
	struct pf_jit_code code = { regs.pc % 16, regs.pc / 8, regs.pc % 4, eh_frame };
	pf_cfi_step(pf_cfi_find_generated(&cache, regs.machine.arch, &code, NULL), &regs, stack);
	pf_cfi_cache_deinit(&cache);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pf_cursor input = { .data = data, .len = size };
	unsigned int flags = pf_cursor_u8(&input);
	struct pf_cursor instructions = take_part(&input), code = take_part(&input);
	struct pf_cursor values = take_part(&input), bytes = take_part(&input);
	if (input.overrun || has_huge_number(instructions))
		return 0;

	struct pf_test_cfi cfi = { flags & AARCH64 ? PF_ARCH_AARCH64 : PF_ARCH_X86_64,
				   flags & SIGNAL,
				   instructions.data,
				   instructions.len,
				   code.data,
				   code.len };
	struct pf_regs regs = { .pc = pf_cursor_u8(&values),
				.code_mask = UINT64_MAX,
				.machine = pf_arch_machine(cfi.arch) };
	for (unsigned int i = 0; i < regs.machine.count && pf_cursor_left(&values); i++)
		pf_regs_set(&regs, i, pf_cursor_varint(&values));
	pf_regs_set(&regs, regs.machine.sp, STACK_START);

	PF_AUTO_BUF struct pf_buf file = { 0 };
	struct pf_binary_cache *binaries;
	pf_test_cfi_file(&cfi, &file);
	if (file.failed || pf_binary_cache_create(&binaries))
		abort();
	struct pf_binary_request request = { pf_fuzz_file((uint8_t *)file.data, file.len) };
	struct pf_binary *binary =
		pf_binary_find(binaries, &(struct pf_search){ 0 }, &request, NULL).binary;
	if (!binary)
		abort();
	struct pf_stack_copy stack = { bytes.data, STACK_START, bytes.len, flags & SWAP };
	walk(binary, regs, &stack);
	step_generated(instructions, regs, &stack);
	pf_binary_cache_destroy(binaries);
	return 0;
}
