/* Whole walks over built recordings: where they end, what they blame, and what --stitch joins. */
#include "support/cfi_file.h"
#include "support/perf_scene.h"

#include <dwarf.h>

/* The code is at these addresses: a root, then functions whose frame is one return address. */
enum { BASE = 0x10000, ROOT = BASE + PF_TEST_CODE + 1, A, B, C, D, E, TOP = 0x8000 };
enum { X86_64_MASK = 0x1c0, ROOM = 24 }; /* bp, sp and ip; three words of stack. */

static struct pf_test_perf perf;
static uint64_t now;

static void map_code(struct pf_test_cfi cfi)
{
	static const uint8_t code[2 * PF_TEST_DESCRIBED];
	PF_AUTO_BUF struct pf_buf file = { 0 };
	cfi.code = code;
	cfi.code_len = sizeof(code);
	pf_test_cfi_file(&cfi, &file);
	pf_test_scene(&perf);
	pf_test_perf_mmap(&perf, AT(2), BASE, 0x2000, 0, pf_test_file("f", file.data, file.len));
	now = 10;
}

static void begin(const char *arch)
{
	static const uint8_t instructions[] = { DW_CFA_def_cfa,
						PF_X86_64_RSP,
						8,
						DW_CFA_undefined,
						PF_X86_64_RIP,
						DW_CFA_advance_loc | 1,
						DW_CFA_offset | PF_X86_64_RIP,
						1 };
	perf = (struct pf_test_perf){ .arch = arch };
	pf_test_perf_event(&perf, CYCLES(.fields = PF_TEST_DEFAULT_FIELDS | PERF_SAMPLE_REGS_USER |
						   PERF_SAMPLE_STACK_USER,
					 .regs_user = X86_64_MASK, .stack_user = ROOM));
	map_code((struct pf_test_cfi){ PF_ARCH_X86_64, false, instructions, sizeof(instructions) });
}

/* A sample of @tid whose stack is @frames, root first. A copy holds a leaf and three callers. */
static void add(uint32_t tid, struct pf_test_words frames)
{
	uint64_t stack[ROOM / sizeof(uint64_t)] = { 0 };
	for (size_t i = 0; i < PF_ARRAY_SIZE(stack) && i + 1 < frames.count; i++)
		stack[i] = frames.items[frames.count - 2 - i];
	pf_test_perf_sample(
		&perf,
		&(struct pf_test_sample){ AT(now++, .tid = tid), .period = 1,
					  .regs = PF_TEST_WORDS(0, TOP - 8 * frames.count,
								frames.items[frames.count - 1] - 1),
					  .regs_abi = PERF_SAMPLE_REGS_ABI_64, .stack = stack,
					  .stack_size = ROOM });
}

#define ADD(tid, ...) add(tid, (struct pf_test_words)PF_TEST_WORDS(__VA_ARGS__))

/* Reads the recording, and spells the frames in "f" as R, A, B and so on, and [truncated] as ~. */
static struct pf_test_result read_with(uint32_t flags)
{
	static char text[512];
	struct pf_test_result result = pf_test_read_perf(
		&perf, (struct pf_reader_opts){ .flags = PF_READ_ADDRS | PF_READ_NO_COMM | flags });
	char *out = text;
	for (const char *at = result.folded; *at; at++) {
		const char *end = *at == '[' ? strchr(at, ']') : NULL;
		const char *number = end ? memmem(at, end - at, "100", 3) : NULL;
		if (end)
			*out++ = number ? "RABCDE"[number[3] - '0'] : at[1] == 't' ? '~' : '?';
		else if (*at != ';')
			*out++ = *at;
		at = end ? end : at;
	}
	*out = '\0';
	result.folded = text;
	return result;
}

START_TEST(marks_a_stack_that_outgrows_its_copy)
{
	begin("x86_64");
	ADD(10, ROOT, A, B, C);
	ADD(10, ROOT, A, B, C, D);
	struct pf_test_result result = read_with(0);
	ck_assert_str_eq(result.folded, "RABC 1\n~ABCD 1\n");
	assert_has(result.messages, "deeper than the 24 bytes that were copied; record with");
}

START_TEST(shows_no_caller_outside_the_code)
{
	begin("x86_64");
	ADD(10, ROOT, 0x999999, B, C);
	struct pf_test_result result = read_with(0);
	ck_assert_str_eq(result.folded, "~BC 1\n");
	assert_has(result.messages, "leads to no caller");
}

START_TEST(says_that_it_cannot_unwind_another_architecture)
{
	begin("riscv64");
	ADD(10, ROOT, A);
	struct pf_test_result result = read_with(0);
	assert_has(result.folded, "~");
	assert_has(result.messages, "only x86-64, i386 and aarch64");
}

START_TEST(stitches_from_a_later_sample_and_from_a_stitched_one)
{
	begin("x86_64");
	ADD(10, ROOT, A, B, C, D, E, E, E);
	ADD(10, ROOT, A, B, C, D, E);
	ADD(10, ROOT, A, B, C);
	struct pf_test_result result = read_with(PF_READ_STITCH);
	ck_assert_str_eq(result.folded, "RABC 1\nRABCDE 1\nRABCDEEE 1\n");
	assert_has(result.messages, "stitching completed 2 of 3");
}

START_TEST(does_not_stitch_at_another_depth_or_in_another_thread)
{
	begin("x86_64");
	ADD(10, ROOT, A, B, C);
	ADD(10, ROOT, A, A, B, C, D, D);
	ADD(11, ROOT, A, B, C, E, E);
	ck_assert_str_eq(read_with(PF_READ_STITCH).folded, "RABC 1\n~BCDD 1\n~BCEE 1\n");
}

START_TEST(does_not_stitch_a_frame_that_later_has_other_callers)
{
	begin("x86_64");
	ADD(10, ROOT, A, C, D);
	ADD(10, ROOT, B, C, D, E, E);
	ADD(10, ROOT, B, C, D);
	ck_assert_str_eq(read_with(PF_READ_STITCH).folded, "RACD 1\nRBCD 1\n~CDEE 1\n");
}

START_TEST(takes_even_a_cut_stack_as_proof_of_other_callers)
{
	begin("x86_64");
	ADD(10, ROOT, A, C, D);
	ADD(10, ROOT, B, C, D, E);
	ADD(10, ROOT, B, C, D, E, E);
	ck_assert_str_eq(read_with(PF_READ_STITCH).folded, "RACD 1\n~BCDE 1\n~CDEE 1\n");
}

START_TEST(adds_the_link_register_to_an_aarch64_chain)
{
	/* Only the code at A has not saved the link register. */
	static const uint8_t instructions[] = { DW_CFA_def_cfa,
						PF_AARCH64_SP,
						16,
						DW_CFA_advance_loc | 2,
						DW_CFA_offset | PF_AARCH64_LR,
						1 };
	const uint64_t signature = UINT64_C(0x3a) << 48;
	const uint64_t cases[][3] = { { A, B + signature, ROOT }, { A, C, C }, { D, E, ROOT } };
	perf = (struct pf_test_perf){ .arch = "aarch64" };
	pf_test_perf_event(&perf, CYCLES(.fields = PF_TEST_DEFAULT_FIELDS | PERF_SAMPLE_REGS_USER,
					 .regs_user = 1 << PF_AARCH64_LR));
	map_code(
		(struct pf_test_cfi){ PF_ARCH_AARCH64, false, instructions, sizeof(instructions) });
	for (size_t i = 0; i < PF_ARRAY_SIZE(cases); i++)
		pf_test_perf_sample(
			&perf, &(struct pf_test_sample){
				       AT(now++), .period = 1, .regs = PF_TEST_WORDS(cases[i][1]),
				       .regs_abi = PERF_SAMPLE_REGS_ABI_64,
				       .chain = PF_TEST_WORDS(PERF_CONTEXT_USER, cases[i][0] - 1,
							      cases[i][2]) });
	ck_assert_str_eq(read_with(0).folded, "RBA 1\nRD 1\nCA 1\n");
}

PF_TEST_SUITE("walk", marks_a_stack_that_outgrows_its_copy, shows_no_caller_outside_the_code,
	      says_that_it_cannot_unwind_another_architecture,
	      stitches_from_a_later_sample_and_from_a_stitched_one,
	      does_not_stitch_at_another_depth_or_in_another_thread,
	      does_not_stitch_a_frame_that_later_has_other_callers,
	      takes_even_a_cut_stack_as_proof_of_other_callers,
	      adds_the_link_register_to_an_aarch64_chain)
