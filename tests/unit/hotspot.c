/*
 * HotSpot's frame rules, on snapshots of Ladder.java, whose every true stack is known from its
 * source, and on small made-up JVMs for what a real one seldom shows.
 */
#include "base/stream.h"
#include "support/jvm_builder.h"
#include "support/jvm_log.h"
#include "support/support.h"
#include "unwind/hotspot_rule.h"

#include <elf.h>

#define BELOW_VM "Ladder.main_[0];Ladder.deoptimized_[j];Ladder.start_[0];"
#define LOOP "Ladder$Top.<clinit>_[0];Ladder.loop_[0];"
#define SECOND "Ladder.first_[1];Ladder.second_[0];"
#define THIRD SECOND "Ladder.third_[j];Ladder.inlined_[i];"
#define ADAPTER "I2C/C2I adapters;"
#define LINES                                                                     \
	"Ladder.main:Ladder.java:101_[0];Ladder.deoptimized:Ladder.java:95_[j];"  \
	"Ladder.start:Ladder.java:91_[0];Ladder$Top.<clinit>:Ladder.java:61_[0];" \
	"Ladder.loop:Ladder.java:84_[0];Ladder.first:Ladder.java:78_[1];"         \
	"Ladder.second:Ladder.java:74_[0];Ladder.third:Ladder.java:69_[j];"       \
	"Ladder.inlined:Ladder.java:65_[i];"

/* All that can stand above Ladder.loop. Each must be seen, but for the last few. */
static const char *const tops[] = {
	"",
	ADAPTER,
	"Ladder.first_[1];",
	"Ladder.first_[1];" ADAPTER,
	SECOND,
	SECOND ADAPTER,
	SECOND "java.lang.System.identityHashCode_[j];",
	SECOND "Ladder.third_[j];",
	THIRD,
	THIRD "vtable stub;",
	THIRD "Ladder$StepA.next_[j];",
	THIRD "Ladder$StepB.next_[j];",
	THIRD "Ladder$StepC.next_[j];",
	THIRD "Ladder$StepC.next_[j];jlong_disjoint_arraycopy;",
	THIRD "Ladder$StepC.next_[j];jlong_arraycopy;",
	THIRD "Ladder$StepC.next_[j];jlong_disjoint_arraycopy;forward_copy_longs;",
	THIRD "InlineCacheBuffer;",
	"java.lang.System.nanoTime_[0];",
	"java.lang.System.nanoTime_[j];",
};

#define RARE_TOPS 4

struct fixture {
	struct pf_test_jvm jvm;
	struct pf_buf bytes, stack;
	bool needs_respelling;
};

static void fixture_deinit(struct fixture *fixture)
{
	pf_test_jvm_deinit(&fixture->jvm);
	pf_buf_deinit(&fixture->bytes);
	pf_buf_deinit(&fixture->stack);
}

typedef void check_fn(struct fixture *fixture, struct pf_test_snapshot *snapshot, void *tally);

/* Runs @check on each snapshot of a JDK. */
static void check_jdk(const char *version, uint32_t flags, check_fn *check, void *tally)
{
	PF_CLEANUP(fixture_deinit)
	struct fixture fixture = { .jvm = { .request.details = flags, .request.monotonic = true } };
	PF_AUTO_FREE char *name = pf_string_format("tests/data/jvm/ladder-%s.jvm.zst", version);
	PF_CLEANUP(pf_stream_cleanup) struct pf_stream *stream = NULL;
	assert_ok(pf_stream_create(pf_test_source(name), NULL, &stream));
	fixture.needs_respelling = strtol(version, NULL, 10) < 17 || strchr(version, '-');
	char block[4096];
	for (size_t got = 1; got;) {
		assert_ok(pf_stream_read(stream, block, sizeof(block), &got));
		pf_buf_add(&fixture.bytes, block, got);
	}
	assert_ok(pf_test_jvm_feed(&fixture.jvm, fixture.bytes.data, fixture.bytes.len));
	struct pf_cursor records = pf_test_jvm_records(fixture.bytes.data, fixture.bytes.len),
			 fields;
	size_t count = 0;
	for (; pf_test_jvm_next(&records, PF_TEST_JVM_SNAPSHOT, &fields); count++) {
		struct pf_test_snapshot snapshot = pf_test_jvm_snapshot(&fixture.jvm, fields);
		check(&fixture, &snapshot, tally);
	}
	ck_assert_uint_gt(count, 300);
}

/* The first three were sampled, and the others stepped through. */
static const char *const jdks[] = { "17", "21", "25", "8", "11", "17-aarch64" };

static size_t find_top(const char *stack, const char *base)
{
	for (size_t i = 0; pf_string_starts(stack, base) && i < PF_ARRAY_SIZE(tops); i++)
		if (strcmp(stack + strlen(base), tops[i]) == 0)
			return i;
	ck_abort_msg("Ladder never has the stack %s", stack);
	return 0;
}

/* Stubs have other names on aarch64, and JDK 8 and 11 cannot be told which compiler to use. */
static void respell(char *stack)
{
	static const char *const words[][2] = { { "arrayof_", "" },
						{ "first_[j]", "first_[1]" },
						{ "first:Ladder.java:78_[j]",
						  "first:Ladder.java:78_[1]" },
						{ "next_[1]", "next_[j]" } };
	for (size_t i = 0; i < PF_ARRAY_SIZE(words); i++) {
		char *at = strstr(stack, words[i][0]);
		if (at)
			memmove(mempcpy(at, words[i][1], strlen(words[i][1])),
				at + strlen(words[i][0]), strlen(at) - strlen(words[i][0]) + 1);
	}
}

/* The stack of a snapshot, in JDK 17's spelling on x86-64. */
static enum pf_hotspot_step walk(struct fixture *fixture, struct pf_test_snapshot *snapshot,
				 bool skips_native)
{
	enum pf_hotspot_step step =
		pf_test_jvm_walk(&fixture->jvm, snapshot, skips_native, &fixture->stack);
	if (fixture->needs_respelling)
		respell(fixture->stack.data);
	return step;
}

static void check_whole(struct fixture *fixture, struct pf_test_snapshot *snapshot, void *seen)
{
	ck_assert_int_eq(walk(fixture, snapshot, true), PF_HOTSPOT_ROOT);
	/* The stubs by which the VM calls Java are for the resolver to hide. */
	((bool *)seen)[find_top(pf_buf_text(&fixture->stack),
				"call_stub;" BELOW_VM "call_stub;" LOOP)] = true;
}

START_TEST(every_snapshot_gives_a_true_stack_through_deoptimized_and_vm_frames)
{
	for (size_t jdk = 0; jdk < PF_ARRAY_SIZE(jdks); jdk++) {
		bool seen[PF_ARRAY_SIZE(tops)] = { 0 };
		check_jdk(jdks[jdk], 0, check_whole, seen);
		/* Two calls share an adapter, and stepping keeps only its first use. */
		seen[1] |= strchr(jdks[jdk], '-') != NULL;
		for (size_t i = 0; i < PF_ARRAY_SIZE(tops) - RARE_TOPS; i++)
			ck_assert_msg(seen[i], "JDK %s has no sample in %s", jdks[jdk], tops[i]);
	}
}

enum stage {
	FRAMELESS,
	RBP_PUSHED,
	RBP_UNSAVED,
	JUMP,
	ENTERING,
	IN_RAX,
	HALF_BUILT,
	LEFT,
	STAGE_COUNT
};

static void note_stage(struct fixture *fixture, struct pf_test_snapshot *snapshot, void *tally)
{
	bool *seen = tally;
	const struct pf_jvm_log *log = &fixture->jvm.log;
	const struct pf_regs *regs = &snapshot->regs;
	const struct pf_jvm_code *code = pf_jvm_find_code(log, regs->pc, snapshot->time).code;
	struct pf_hotspot_rule rule;
	pf_hotspot_rules (&log->machine)(&log->machine, code, regs->pc - code->start, false, &rule);
	const struct pf_hotspot_exit *exit = &rule.exits[0];
	if (rule.shape == PF_HOTSPOT_COMPILED) {
		seen[FRAMELESS] |= !exit->pc.offset && !exit->is_glue;
		seen[RBP_PUSHED] |= exit->pc.offset == 8;
		seen[RBP_UNSAVED] |= exit->pc.offset && !exit->fp.is_loaded;
		seen[JUMP] |= exit->is_glue;
	}
	seen[ENTERING] |= rule.shape == PF_HOTSPOT_ENTERING && exit->pc.is_loaded;
	seen[IN_RAX] |= rule.shape == PF_HOTSPOT_ENTERING && !exit->pc.is_loaded;
	seen[HALF_BUILT] |= rule.shape == PF_HOTSPOT_INTERPRETED &&
			    regs->value[PF_X86_64_RBP] - pf_regs_sp(regs) < 24;
	seen[LEFT] |= rule.shape == PF_HOTSPOT_LEFT;
}

START_TEST(the_snapshots_catch_frames_at_every_stage)
{
	bool seen[STAGE_COUNT] = { 0 };
	for (size_t jdk = 0; !strchr(jdks[jdk], '-'); jdk++)
		check_jdk(jdks[jdk], 0, note_stage, seen);
	for (int stage = 0; stage < STAGE_COUNT; stage++)
		ck_assert_msg(seen[stage], "no snapshot is at stage %d", stage);
}

static void check_exit(struct fixture *fixture, struct pf_test_snapshot *snapshot, void *tally)
{
	(void)tally;
	ck_assert_int_eq(walk(fixture, snapshot, false), PF_HOTSPOT_OK);
	find_top(pf_buf_text(&fixture->stack), "call_stub;" LOOP);
	/* The VM keeps frame pointers, so its own must lie just above. */
	unsigned int fp = snapshot->regs.machine.fp;
	ck_assert(pf_regs_has(&snapshot->regs, fp));
	ck_assert_uint_lt(snapshot->regs.value[fp] - pf_regs_sp(&snapshot->regs), 1024);
}

START_TEST(the_entry_frame_hands_over_to_native_code)
{
	for (size_t jdk = 0; jdk < PF_ARRAY_SIZE(jdks); jdk++)
		check_jdk(jdks[jdk], 0, check_exit, NULL);
}

static void check_lines(struct fixture *fixture, struct pf_test_snapshot *snapshot, void *count)
{
	walk(fixture, snapshot, true);
	char *stack = fixture->stack.data;
	if (!strstr(stack, ".next"))
		return;
	for (char *stub; (stub = strstr(stack, "call_stub;"));)
		memmove(stub, stub + strlen("call_stub;"), strlen(stub) - strlen("call_stub;") + 1);
	ck_assert_msg(pf_string_starts(stack, LINES), "wrong lines in %s", stack);
	++*(int *)count;
}

START_TEST(callers_of_every_kind_have_the_lines_of_their_calls)
{
	for (size_t jdk = 0; jdk < PF_ARRAY_SIZE(jdks); jdk++) {
		int count = 0;
		check_jdk(jdks[jdk], PF_DETAIL_POSITIONS, check_lines, &count);
		ck_assert_int_gt(count, 10);
	}
}

static void check_cuts(struct fixture *fixture, struct pf_test_snapshot *snapshot, void *tally)
{
	PF_AUTO_BUF struct pf_buf whole = { 0 };
	struct pf_test_snapshot copy = *snapshot;
	(void)tally;
	pf_test_jvm_walk(&fixture->jvm, &copy, true, &whole);
	for (uint64_t len = 0; len < 1024; len += 8) {
		copy = *snapshot;
		copy.stack.len = len;
		enum pf_hotspot_step step =
			pf_test_jvm_walk(&fixture->jvm, &copy, true, &fixture->stack);
		if (step != PF_HOTSPOT_PAST_COPY ||
		    !pf_string_ends(whole.data, pf_buf_text(&fixture->stack)))
			ck_abort_msg("%d bytes of %s give %d, %s", (int)len, whole.data, step,
				     pf_buf_text(&fixture->stack));
	}
}

START_TEST(a_cut_copy_gives_the_true_top_and_says_so)
{
	for (size_t jdk = 0; jdk < PF_ARRAY_SIZE(jdks); jdk++)
		check_jdk(jdks[jdk], 0, check_cuts, NULL);
}

/* A made-up JVM: App.run is compiled, has 32 bytes of frame, and makes one call. */
enum {
	RUN = 0x1000,
	CALL_SITE = RUN + 0x20,
	BODY = RUN + 0x30,
	PUSHES = RUN + 0x40,
	BARRIER = 0x2000,
	INTERPRETER = 0x3000,
	METHOD = 0x8000,
	BYTECODES = 0x8100,
	SP = 0x10000
};

static void add_stub(struct pf_buf *log, uint64_t start, uint64_t flags, const char *name)
{
	struct pf_buf fields = { 0 };
	PF_TEST_VARINTS(&fields, 1, start, 0x100, flags | PF_JVM_FOUND, 0, 0, 0);
	pf_test_jvm_string(&fields, name);
	pf_test_jvm_record(log, PF_JVM_STUB, &fields);
}

static void make_jvm(struct pf_test_jvm *jvm, uint64_t machine, uint64_t flags)
{
	PF_AUTO_BUF struct pf_buf log = { 0 };
	struct pf_buf fields = { 0 };
	pf_buf_add_string(&log, PF_TEST_JVM_HEADER);
	PF_TEST_JVM_RECORD(&log, PF_JVM_START, 1, 0, 1, machine, 0);
	PF_TEST_JVM_RECORD(&log, PF_JVM_MACHINE, 1, flags, 0x1000, 0x5000, 0, 1, 3, 8, 6, 32, 40,
			   48);
	pf_buf_add(&fields, "\1LApp;\0\0\1run\0()V", 17);
	PF_TEST_VARINTS(&fields, METHOD, METHOD ^ BYTECODES, 10, 0);
	pf_test_jvm_record(&log, PF_JVM_CLASS, &fields);
	PF_TEST_VARINTS(&fields, 1, RUN, 0x100, PF_JVM_LAYOUT, 32, 8, 13, PUSHES - RUN, 11);
	/* push r8; call; pop rax; pop r8; nop */
	pf_buf_add(&fields, "\x41\x50\xe8\0\0\0\0\x58\x41\x58\x90", 11);
	PF_TEST_VARINTS(&fields, 1, 4, 0, 0, 0, 0, 0, 5, CALL_SITE - RUN, 0, 1, 0, 0);
	pf_test_jvm_record(&log, PF_JVM_COMPILED, &fields);
	add_stub(&log, BARRIER, 0, "cont_returnBarrier");
	add_stub(&log, INTERPRETER, PF_JVM_INTERPRETER, "Interpreter");
	jvm->request.monotonic = true;
	assert_ok(pf_test_jvm_feed(jvm, log.data, log.len));
}

/* Walks a stack of @words from @pc, with rbp at the ninth word. */
static void expect_walk(uint64_t pc, const uint64_t words[12], enum pf_hotspot_step step,
			const char *frames)
{
	PF_CLEANUP(pf_test_jvm_deinit) struct pf_test_jvm jvm = { 0 };
	PF_AUTO_BUF struct pf_buf stack = { 0 };
	struct pf_test_snapshot snapshot = {
		2,
		{ pc, UINT64_MAX, .machine = pf_arch_machine(PF_ARCH_X86_64) },
		{ (const uint8_t *)words, SP, 12 * sizeof(*words) },
	};
	pf_regs_set(&snapshot.regs, PF_X86_64_RSP, SP);
	pf_regs_set(&snapshot.regs, PF_X86_64_RBP, SP + 64);
	make_jvm(&jvm, EM_X86_64, PF_JVM_KNOWN | PF_JVM_ADDRESSES);
	ck_assert_int_eq(pf_test_jvm_walk(&jvm, &snapshot, true, &stack), step);
	ck_assert_str_eq(pf_buf_text(&stack), frames);
}

START_TEST(a_virtual_threads_barrier_ends_the_walk)
{
	expect_walk(BODY, (const uint64_t[12]){ [3] = CALL_SITE, [7] = BARRIER },
		    PF_HOTSPOT_VIRTUAL, "App.run_[j];App.run_[j];");
	expect_walk(BARRIER + 9, (const uint64_t[12]){ CALL_SITE }, PF_HOTSPOT_VIRTUAL,
		    "cont_returnBarrier;");
}

/* The slot that the frame's size alone leads to holds a stale return address. */
START_TEST(arguments_pushed_for_a_helper_are_counted)
{
	const uint64_t two[12] = { [3] = CALL_SITE, [5] = BARRIER, [7] = BARRIER };
	expect_walk(PUSHES + 2, two, PF_HOTSPOT_VIRTUAL, "App.run_[j];");
	expect_walk(PUSHES + 7, two, PF_HOTSPOT_VIRTUAL, "App.run_[j];");
	expect_walk(PUSHES + 10, two, PF_HOTSPOT_VIRTUAL, "App.run_[j];App.run_[j];");
}

START_TEST(a_caller_that_cannot_be_verified_is_not_shown)
{
	/* No call ends there; no code is there; it is not generated code; it leads nowhere. */
	expect_walk(BODY, (const uint64_t[12]){ [3] = CALL_SITE + 1 }, PF_HOTSPOT_UNVERIFIED,
		    "App.run_[j];");
	expect_walk(BODY, (const uint64_t[12]){ [3] = 0x4000 }, PF_HOTSPOT_UNLOGGED,
		    "App.run_[j];");
	expect_walk(BODY, (const uint64_t[12]){ [3] = 0x9000 }, PF_HOTSPOT_UNVERIFIED,
		    "App.run_[j];");
	expect_walk(BODY, (const uint64_t[12]){ [3] = CALL_SITE }, PF_HOTSPOT_UNVERIFIED,
		    "App.run_[j];");
}

START_TEST(an_interpreted_frame_is_named_only_if_its_position_fits_its_method)
{
	uint64_t words[12] = { BYTECODES + 3, [5] = METHOD, [7] = SP + 80, [9] = BARRIER };
	expect_walk(INTERPRETER, words, PF_HOTSPOT_VIRTUAL, "App.run_[0];");
	words[0] = BYTECODES + 0x100;
	expect_walk(INTERPRETER, words, PF_HOTSPOT_VIRTUAL, "Interpreter;");
	words[5] = METHOD + 8;
	expect_walk(INTERPRETER, words, PF_HOTSPOT_UNVERIFIED, "");
}

/* A branch's code holds the way into a compiled loop, and then the path that is not taken. */
static void expect_frame_after(const char *jump, size_t len)
{
	/* leave; pop rcx; mov rsp, rdx; and rsp, -16; push rcx */
	static const char teardown[] = "\xc9\x59\x48\x8b\xe2\x48\x83\xe4\xf0\x51";
	/* movzx ebx, [r13 + 3]; add r13, 3; jmp [r10 + rbx * 8] */
	static const char dispatch[] = "\x41\x0f\xb6\x5d\x03\x49\x83\xc5\x03\x41\xff\x24\xda";
	const size_t jump_at = sizeof(teardown) - 1, not_taken = jump_at + len;
	const struct pf_jvm_machine machine = { .elf_machine = EM_X86_64 };
	PF_AUTO_BUF struct pf_buf excerpt = { 0 };
	PF_TEST_VARINTS(&excerpt, 0, not_taken + sizeof(dispatch) - 1);
	pf_buf_add_string(&excerpt, teardown);
	pf_buf_add(&excerpt, jump, len);
	pf_buf_add_string(&excerpt, dispatch);
	const struct pf_jvm_code code = { .flags = PF_JVM_INTERPRETER,
					  .excerpts = { (const uint8_t *)excerpt.data,
							excerpt.len },
					  .name = "ifeq" };
	struct pf_hotspot_rule rule;
	pf_hotspot_x86_64_rule(&machine, &code, jump_at, false, &rule);
	ck_assert_int_eq(rule.shape, PF_HOTSPOT_LEFT);
	for (size_t i = 0; i < sizeof(dispatch) - 1; i++) {
		pf_hotspot_x86_64_rule(&machine, &code, not_taken + i, false, &rule);
		ck_assert_int_eq(rule.shape, PF_HOTSPOT_INTERPRETED);
	}
}

START_TEST(a_branch_that_is_not_taken_keeps_its_interpreted_frame)
{
	expect_frame_after("\x41\xff\xa5\x88\0\0\0", 7); /* jmp [r13 + 0x88], of JDK 8 */
	expect_frame_after("\xff\xa3\xe8\0\0\0", 6);	 /* jmp [rbx + 0xe8], of JDK 17 */
	expect_frame_after("\xff\x63\x70", 3);		 /* The same, should nmethod shrink. */
}

START_TEST(other_machines_and_unknown_jvms_are_not_walked)
{
	PF_CLEANUP(pf_test_jvm_deinit) struct pf_test_jvm riscv = { 0 };
	PF_CLEANUP(pf_test_jvm_deinit) struct pf_test_jvm unknown = { 0 };
	enum pf_jvm_note obstacle;
	make_jvm(&riscv, EM_RISCV, PF_JVM_KNOWN);
	ck_assert(!pf_hotspot_can_walk(&riscv.log, &obstacle));
	ck_assert_int_eq(obstacle, PF_JVM_NOTE_NO_WALKER);
	make_jvm(&unknown, EM_X86_64, 0);
	ck_assert(!pf_hotspot_can_walk(&unknown.log, &obstacle));
	ck_assert_int_eq(obstacle, PF_JVM_NOTE_NO_LAYOUT);
}

PF_TEST_SUITE("hotspot", every_snapshot_gives_a_true_stack_through_deoptimized_and_vm_frames,
	      the_snapshots_catch_frames_at_every_stage, the_entry_frame_hands_over_to_native_code,
	      callers_of_every_kind_have_the_lines_of_their_calls,
	      a_cut_copy_gives_the_true_top_and_says_so, a_virtual_threads_barrier_ends_the_walk,
	      arguments_pushed_for_a_helper_are_counted,
	      a_caller_that_cannot_be_verified_is_not_shown,
	      an_interpreted_frame_is_named_only_if_its_position_fits_its_method,
	      a_branch_that_is_not_taken_keeps_its_interpreted_frame,
	      other_machines_and_unknown_jvms_are_not_walked)
