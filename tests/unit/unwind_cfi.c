/* One step of unwinding, by call-frame instructions and by code that the tests spell out. */
#include "support/cfi_file.h"
#include "support/support.h"
#include "unwind/generated.h"

#include <dwarf.h>

#define SP 0x7000
#define WORDS 80
#define BYTES(...) (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ })
/* What x86-64 functions start with: the CFA is sp + 8, and the return address lies under it. */
#define X86_ENTRY DW_CFA_def_cfa, PF_X86_64_RSP, 8, DW_CFA_offset | PF_X86_64_RIP, 1

static uint64_t words[WORDS];
static struct pf_stack_copy stack;
static struct pf_regs regs;

/* Word n of the stack holds 100 + n, and register n holds 200 + n. */
static void reset(enum pf_arch arch)
{
	for (size_t i = 0; i < WORDS; i++)
		words[i] = 100 + i;
	stack = (struct pf_stack_copy){ (const uint8_t *)words, SP, sizeof(words) };
	uint64_t zeros[33] = { 0 };
	ck_assert(pf_regs_from_perf(&regs, arch, 2, 0x1ffffffff, (const uint8_t *)zeros, false));
	for (unsigned int i = 0; i < regs.machine.count; i++)
		pf_regs_set(&regs, i, i == regs.machine.sp ? SP : 200 + i);
}

/* Steps from @offset bytes into the code. */
static enum pf_step step(struct pf_test_cfi cfi, uint64_t offset)
{
	PF_AUTO_BUF struct pf_buf file = { 0 };
	struct pf_binary_cache *binaries;
	struct pf_cfi_cache cache = { 0 };
	cfi.arch = regs.machine.arch;
	pf_test_cfi_file(&cfi, &file);
	assert_ok(pf_binary_cache_create(&binaries));
	struct pf_binary_request request = { pf_test_file("code", file.data, file.len) };
	struct pf_binary *binary =
		pf_binary_find(binaries, &(struct pf_search){ 0 }, &request, NULL).binary;
	ck_assert_ptr_nonnull(binary);

	regs.pc = PF_TEST_CODE + offset;
	enum pf_step result =
		pf_cfi_step(pf_cfi_find(&cache, binary, pf_regs_site(&regs), NULL), &regs, &stack);
	pf_cfi_cache_deinit(&cache);
	pf_binary_cache_destroy(binaries);
	return result;
}

static enum pf_step step_by(const uint8_t *instructions, size_t len)
{
	static const uint8_t code[PF_TEST_DESCRIBED];
	return step((struct pf_test_cfi){ 0, false, instructions, len, code, sizeof(code) }, 4);
}

/* Steps from @offset bytes into @bytes, which nothing describes. */
static enum pf_step step_in(const uint8_t *bytes, size_t len, uint64_t offset)
{
	uint8_t code[128] = { 0 };
	memcpy(code + 64, bytes, len);
	return step((struct pf_test_cfi){ 0, false, "", 0, code, sizeof(code) }, 64 + offset);
}

#define assert_caller(want_pc, want_sp)                                        \
	(ck_assert_msg(regs.pc == (want_pc) && pf_regs_sp(&regs) == (want_sp), \
		       "pc %llu, sp %#llx", (unsigned long long)regs.pc,       \
		       (unsigned long long)pf_regs_sp(&regs)))

START_TEST(numbers_perfs_registers_as_dwarf_does)
{
	uint64_t values[20];
	for (size_t i = 0; i < PF_ARRAY_SIZE(values); i++)
		values[i] = __builtin_bswap64(UINT64_C(1) << 32 | i);
	const uint8_t *bytes = (const uint8_t *)values;
	ck_assert(pf_regs_from_perf(&regs, PF_ARCH_X86_64, 2, 0xff0fff, bytes, true));
	ck_assert_uint_eq(regs.pc, 0x100000008);
	ck_assert_uint_eq(regs.value[PF_X86_64_RBX], 0x100000001);
	ck_assert_uint_eq(regs.value[PF_X86_64_R13], 0x100000011);

	ck_assert(pf_regs_from_perf(&regs, PF_ARCH_X86_64, 1, 0xff0fff, bytes, true));
	ck_assert_uint_eq(regs.machine.arch, PF_ARCH_I386);
	assert_caller(8, 7);
	ck_assert_uint_eq(regs.value[PF_I386_EBP], 6);

	ck_assert(pf_regs_from_perf(&regs, PF_ARCH_X86_64, 2, 0x180, bytes, true));
	ck_assert(!pf_regs_has(&regs, PF_X86_64_RBP));
	ck_assert(!pf_regs_from_perf(&regs, PF_ARCH_X86_64, 2, 0x140, bytes, true));
	ck_assert(!pf_regs_from_perf(&regs, PF_ARCH_AARCH64, 1, 0xffff, bytes, true));
	ck_assert(!pf_regs_from_perf(&regs, pf_arch_from_name("riscv64"), 2, 0xffff, bytes, true));
}

START_TEST(restores_saved_registers_and_keeps_the_others)
{
	reset(PF_ARCH_X86_64);
	ck_assert_int_eq(step_by(BYTES(X86_ENTRY, DW_CFA_def_cfa_offset, 32,
				       DW_CFA_offset | PF_X86_64_RBP, 2)),
			 PF_STEP_OK);
	assert_caller(103, SP + 32);
	ck_assert(regs.is_return);
	ck_assert_uint_eq(regs.value[PF_X86_64_RBP], 102);
	ck_assert(pf_regs_has(&regs, PF_X86_64_RBX));
	ck_assert_uint_eq(regs.value[PF_X86_64_RBX], 203);
}

START_TEST(keeps_a_register_that_the_epilogue_has_popped)
{
	reset(PF_ARCH_X86_64);
	ck_assert_int_eq(step_by(BYTES(X86_ENTRY, DW_CFA_offset | PF_X86_64_RBP, 2)), PF_STEP_OK);
	ck_assert(pf_regs_has(&regs, PF_X86_64_RBP));
	ck_assert_uint_eq(regs.value[PF_X86_64_RBP], 206);
}

START_TEST(reads_a_stack_of_the_other_byte_order)
{
	reset(PF_ARCH_X86_64);
	stack.swap = true;
	ck_assert_int_eq(step_by(BYTES(X86_ENTRY)), PF_STEP_OK);
	assert_caller(UINT64_C(100) << 56, SP + 8);
}

START_TEST(tells_why_a_walk_ends)
{
	reset(PF_ARCH_X86_64);
	ck_assert_int_eq(step_by(BYTES(X86_ENTRY, DW_CFA_undefined, PF_X86_64_RIP)), PF_STEP_ROOT);
	ck_assert_int_eq(step_by(BYTES(X86_ENTRY, DW_CFA_def_cfa_offset, 0)), PF_STEP_BAD);
	stack.len = 7;
	ck_assert_int_eq(step_by(BYTES(X86_ENTRY)), PF_STEP_PAST_COPY);
	pf_regs_forget(&regs, PF_X86_64_RBP);
	ck_assert_int_eq(step_by(BYTES(X86_ENTRY, DW_CFA_def_cfa_register, PF_X86_64_RBP)),
			 PF_STEP_NO_REGISTER);
	assert_caller(PF_TEST_CODE + 4, SP);
}

/* The value of an expression, as the return address, or 0 if it fails. */
static uint64_t value_of(const uint8_t *ops, size_t len)
{
	uint8_t instructions[64] = { X86_ENTRY, DW_CFA_val_expression, PF_X86_64_RIP, len };
	memcpy(instructions + 8, ops, len);
	reset(PF_ARCH_X86_64);
	return step_by(instructions, 8 + len) == PF_STEP_OK ? regs.pc : 0;
}

START_TEST(evaluates_expressions)
{
	ck_assert_uint_eq(value_of(BYTES(DW_OP_plus_uconst, 8, DW_OP_deref)), 102);
	ck_assert_uint_eq(value_of(BYTES(DW_OP_breg3, 0x7f)), 202);
	ck_assert_uint_eq(value_of(BYTES(DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and)), 4);
	ck_assert_uint_eq(value_of(BYTES(DW_OP_const1s, 0xf9, DW_OP_lit2, DW_OP_div, DW_OP_abs)),
			  3);
	ck_assert_uint_eq(value_of(BYTES(DW_OP_const1s, 0xff, DW_OP_lit0, DW_OP_lt)), 1);
	ck_assert_uint_eq(value_of(BYTES(DW_OP_lit1, DW_OP_lit2, DW_OP_lit7, DW_OP_rot, DW_OP_drop,
					 DW_OP_minus)),
			  6);
	/* Doubles 1 five times. */
	ck_assert_uint_eq(value_of(BYTES(DW_OP_lit1, DW_OP_lit5, DW_OP_swap, DW_OP_lit1, DW_OP_shl,
					 DW_OP_swap, DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra,
					 0xf6, 0xff, DW_OP_drop)),
			  32);
}

START_TEST(refuses_bad_expressions)
{
	ck_assert_uint_eq(value_of(BYTES(DW_OP_skip, 0xfd, 0xff)), 0);
	ck_assert_uint_eq(value_of(BYTES(DW_OP_lit0, DW_OP_div)), 0);
	ck_assert_uint_eq(value_of(BYTES(DW_OP_plus)), 0);
	ck_assert_uint_eq(value_of(BYTES(DW_OP_dup, DW_OP_skip, 0xfc, 0xff)), 0);
	ck_assert_uint_eq(value_of(BYTES(DW_OP_lit8, DW_OP_deref)), 0);
}

START_TEST(resumes_an_interrupted_frame_where_it_was)
{
	static const uint8_t code[PF_TEST_DESCRIBED];
	reset(PF_ARCH_X86_64);
	ck_assert_int_eq(
		step((struct pf_test_cfi){ 0, true, BYTES(X86_ENTRY), code, sizeof(code) }, 0),
		PF_STEP_OK);
	ck_assert_uint_eq(pf_regs_site(&regs), 100);
}

START_TEST(knows_signal_trampolines_by_their_code)
{
	reset(PF_ARCH_X86_64);
	regs.is_return = true;
	ck_assert_int_eq(step_in(BYTES(0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05), 0), PF_STEP_OK);
	assert_caller(121, 120);
	ck_assert_uint_eq(regs.value[PF_X86_64_RBP], 115);

	reset(PF_ARCH_AARCH64);
	regs.is_return = true;
	ck_assert_int_eq(step_in(BYTES(0x68, 0x11, 0x80, 0xd2, 1, 0, 0, 0xd4), 0), PF_STEP_OK);
	assert_caller(171, 170);
	ck_assert(!regs.is_return);
	ck_assert_uint_eq(regs.value[PF_AARCH64_LR], 169);
}

START_TEST(tells_a_new_thread_from_its_parent_in_clone)
{
	static const uint8_t code[] = {
		0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c, 0x13, 0x74, 0x01, 0xc3
	};
	reset(PF_ARCH_X86_64);
	ck_assert_int_eq(step_in(code, sizeof(code), 2), PF_STEP_OK);
	assert_caller(100, SP + 8);
	reset(PF_ARCH_X86_64);
	regs.value[PF_X86_64_RAX] = 0;
	ck_assert_int_eq(step_in(code, sizeof(code), 2), PF_STEP_ROOT);
}

START_TEST(follows_only_a_frame_pointer_that_can_be_one)
{
	reset(PF_ARCH_X86_64);
	const struct {
		uint64_t fp;
		enum pf_step step;
	} cases[] = { { 0, PF_STEP_NO_RULE },		{ SP - 8, PF_STEP_BAD },
		      { SP + 3, PF_STEP_BAD },		{ UINT64_MAX - 7, PF_STEP_BAD },
		      { SP + 4096, PF_STEP_PAST_COPY }, { SP + 16, PF_STEP_OK } };
	for (size_t i = 0; i < PF_ARRAY_SIZE(cases); i++) {
		regs.value[PF_X86_64_RBP] = cases[i].fp;
		ck_assert_int_eq(step_in(BYTES(0x90), 0), cases[i].step);
	}
	assert_caller(103, SP + 32);
}

START_TEST(strips_a_signed_return_address)
{
	reset(PF_ARCH_AARCH64);
	regs.value[PF_AARCH64_LR] = 0x002a0000aaaa1234;
	ck_assert_int_eq(step_by(BYTES(DW_CFA_def_cfa, PF_AARCH64_SP, 0, DW_CFA_GNU_window_save)),
			 PF_STEP_OK);
	assert_caller(0xaaaa1234, SP);
	/* A caller cannot have its return address in the link register too. */
	ck_assert_int_eq(step_by(BYTES(DW_CFA_def_cfa, PF_AARCH64_SP, 16)), PF_STEP_NO_REGISTER);
}

START_TEST(finds_the_stack_pointer_again_after_a_frame_record)
{
	reset(PF_ARCH_AARCH64);
	regs.value[PF_AARCH64_FP] = SP;
	words[0] = SP + 80;
	ck_assert_int_eq(pf_frame_pointer_step(&regs, &stack), PF_STEP_OK);
	ck_assert_int_eq(
		step_by(BYTES(DW_CFA_def_cfa, PF_AARCH64_SP, 48, DW_CFA_offset | PF_AARCH64_FP, 4,
			      DW_CFA_offset | PF_AARCH64_LR, 3)),
		PF_STEP_OK);
	assert_caller(111, SP + 112);
}

static enum pf_step step_generated(enum pf_arch arch, struct pf_jit_code code, uint64_t offset)
{
	struct pf_cfi_cache cache = { 0 };
	reset(arch);
	code.offset = offset;
	enum pf_step result =
		pf_cfi_step(pf_cfi_find_generated(&cache, arch, &code, NULL), &regs, &stack);
	pf_cfi_cache_deinit(&cache);
	return result;
}

/* What Python 3.13.0 writes for its 11 bytes: sub $8,%rsp; call *%rcx; add $8,%rsp; ret. */
START_TEST(follows_a_jitdumps_unwinding_record)
{
	static const uint8_t entries[] =
		"\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
		"\x14\0\0\0\x1c\0\0\0\xd0\xff\xff\xff\x0b\0\0\0"
		"\0\x44\x0e\x10\x46\x0e\x08\0";
	struct pf_jit_code code = { .size = 11, .eh_frame = { entries, sizeof(entries) - 1 } };
	for (uint64_t offset = 0; offset < code.size && !PF_HOST_BIG_ENDIAN; offset++) {
		uint64_t pushed = offset >= 4 && offset < 10;
		ck_assert_int_eq(step_generated(PF_ARCH_X86_64, code, offset), PF_STEP_OK);
		assert_caller(100 + pushed, SP + 8 + 8 * pushed);
	}
	/* Without the record there is only the frame pointer, which is none here. */
	code.eh_frame.len = 20;
	ck_assert_int_eq(step_generated(PF_ARCH_X86_64, code, 5), PF_STEP_BAD);
}

START_TEST(knows_pythons_trampolines_by_their_size)
{
	/* Whether it has its frame at the start of each instruction; '-' is a further byte. */
	static const char *const x86_64[] = { "0---1-1---0", "0---0---1-1---0", "01--1-10",
					      "0---01--1-10" };
	struct pf_jit_code code = { .role = PF_CODE_PYTHON_TRAMPOLINE };
	for (size_t i = 0; i < PF_ARRAY_SIZE(x86_64); i++) {
		code.size = strlen(x86_64[i]);
		for (uint64_t offset = 0; offset < code.size; offset++) {
			uint64_t pushed = x86_64[i][offset] == '1';
			if (x86_64[i][offset] == '-')
				continue;
			ck_assert_int_eq(step_generated(PF_ARCH_X86_64, code, offset), PF_STEP_OK);
			assert_caller(100 + pushed, SP + 8 + 8 * pushed);
			ck_assert_uint_eq(regs.value[PF_X86_64_RBP], pushed && i >= 2 ? 100 : 206);
		}
	}
	code.size = 20;
	for (uint64_t offset = 0; offset < code.size; offset += 4) {
		bool pushed = offset && offset < 16;
		ck_assert_int_eq(step_generated(PF_ARCH_AARCH64, code, offset), PF_STEP_OK);
		assert_caller(pushed ? 101 : 230, SP + (pushed ? 16 : 0));
		ck_assert_uint_eq(regs.value[PF_AARCH64_FP], pushed ? 100 : 229);
	}
	code = (struct pf_jit_code){ .size = 11 };
	ck_assert_int_eq(step_generated(PF_ARCH_X86_64, code, 5), PF_STEP_BAD);
}

START_TEST(leaves_both_frames_of_a_loop_that_dotnet_replaced)
{
	struct pf_cfi_cache cache = { 0 };
	struct pf_jit_code code = { .role = PF_CODE_DOTNET_OSR };
	reset(PF_ARCH_X86_64);
	words[2] = words[9] = SP + 8 * 20;
	regs.value[PF_X86_64_RBP] = SP + 8 * 2;
	ck_assert_int_eq(pf_cfi_step(pf_cfi_find_generated(&cache, PF_ARCH_X86_64, &code, NULL),
				     &regs, &stack),
			 PF_STEP_OK);
	assert_caller(110, SP + 8 * 11);
	ck_assert_uint_eq(regs.value[PF_X86_64_RBP], SP + 8 * 20);
	pf_cfi_cache_deinit(&cache);
}

PF_TEST_SUITE("cfi", leaves_both_frames_of_a_loop_that_dotnet_replaced,
	      follows_a_jitdumps_unwinding_record, knows_pythons_trampolines_by_their_size,
	      numbers_perfs_registers_as_dwarf_does, restores_saved_registers_and_keeps_the_others,
	      keeps_a_register_that_the_epilogue_has_popped, reads_a_stack_of_the_other_byte_order,
	      tells_why_a_walk_ends, evaluates_expressions, refuses_bad_expressions,
	      resumes_an_interrupted_frame_where_it_was, knows_signal_trampolines_by_their_code,
	      tells_a_new_thread_from_its_parent_in_clone,
	      follows_only_a_frame_pointer_that_can_be_one, strips_a_signed_return_address,
	      finds_the_stack_pointer_again_after_a_frame_record)
