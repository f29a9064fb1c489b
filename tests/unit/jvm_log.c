/* The JVM log: names, time, reuse of addresses, notes, and logs that are cut, damaged or newer. */
#include "support/jvm_log.h"

#include "support/jvm_builder.h"
#include "support/support.h"

#define MS (PF_NS_PER_S / 1000)
#define T0 (100000 * MS)
#define CODE 0x1000
#define PLACE 0x8000

enum { CALLER = 1, MIDDLE, OTHER };

static struct pf_buf bytes, messages;
static struct pf_test_jvm jvm;

/* The method has two lines: 10 from bytecode 0 and 11 from bytecode 5. */
static void add_class(uint64_t time, const char *holder, const char *name, uint64_t address,
		      bool is_new)
{
	struct pf_buf fields = { 0 };
	pf_buf_add_varint(&fields, time);
	pf_test_jvm_string(&fields, holder);
	pf_test_jvm_string(&fields, "Engine.java");
	pf_buf_add_varint(&fields, 1);
	pf_test_jvm_string(&fields, name);
	pf_test_jvm_string(&fields, "(J[Ljava/lang/String;)V");
	PF_TEST_VARINTS(&fields, address, 0x40, 20, 4, 5, 11, 0, 10, is_new);
	pf_test_jvm_record(&bytes, PF_JVM_CLASS, &fields);
}

static void begin(bool attached, uint64_t flags)
{
	jvm = (struct pf_test_jvm){ .on_message = pf_test_log,
				    .context = &messages,
				    .request.monotonic = true };
	pf_buf_truncate(&bytes, 0);
	pf_buf_truncate(&messages, 0);
	pf_buf_add_string(&bytes, PF_TEST_JVM_HEADER);
	PF_TEST_JVM_RECORD(&bytes, PF_JVM_START, T0, 0, 1, 62, attached);
	PF_TEST_JVM_RECORD(&bytes, PF_JVM_MACHINE, T0, PF_JVM_KNOWN | flags, CODE, 0x5000, 0, 1, 3,
			   8, 6, 32, 40, 48);
	add_class(T0, "Lacme/Engine;", "caller", PLACE, false);
	add_class(T0, "Lacme/Engine;", "middle", PLACE + 0x100, false);
	add_class(T0, "LOther$$Lambda$7.0x0000000801001234;", "run", PLACE + 0x200, false);
}

/* Its frame is complete at 8. Up to 0x20 it is in MIDDLE, inlined at bytecode 6; up to 0x30 not. */
static void add_compiled(uint64_t time, uint64_t method, uint64_t tier, uint64_t flags)
{
	PF_TEST_JVM_RECORD(&bytes, PF_JVM_COMPILED, time, CODE, 0x40, flags, 32, 8, 0, method, tier,
			   0, 0, 0, 0, 0, 12, 0x20, 0, 2, 0, 6, MIDDLE, 1, 0x10, 0, 1, 0, 2);
}

static void add_stub(uint64_t start, uint64_t size, uint64_t flags, const char *name)
{
	struct pf_buf fields = { 0 };
	PF_TEST_VARINTS(&fields, T0, start, size, flags, 0, 0, 0);
	pf_test_jvm_string(&fields, name);
	pf_test_jvm_record(&bytes, PF_JVM_STUB, &fields);
}

static struct pf_error *feed(void)
{
	struct pf_error *err = pf_test_jvm_feed(&jvm, bytes.data, bytes.len);
	pf_buf_truncate(&bytes, 0);
	return err;
}

/* The frames, or the reason that there are none. */
static const char *at(uint64_t offset, uint64_t time)
{
	struct pf_jit_answer answer = pf_test_jvm_describe(&jvm, CODE + offset, time);
	ck_assert_uint_gt(answer.until, time);
	return answer.named ? jvm.text.data : answer.reason ? answer.reason : "";
}

static const char *method_at(uint64_t address, uint64_t time)
{
	struct pf_jvm_places places = pf_jvm_find_places(&jvm.log, address);
	const struct pf_jvm_place *place = pf_jvm_choose_place(&jvm.log, places, time);
	return place	    ? jvm.log.methods.items[place->method - 1].name :
	       places.count ? "doubtful" :
			      "none";
}

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "'%s' lacks '%s'", text, part)
#define assert_said(part) assert_has(pf_buf_text(&messages), part)

START_TEST(a_scope_ends_at_its_pc)
{
	begin(false, 0);
	add_compiled(T0, CALLER, 4, 0);
	assert_ok(feed());
	ck_assert_str_eq(at(7, T0), "acme.Engine.caller_[j];");
	ck_assert_str_eq(at(8, T0), "acme.Engine.caller_[j];acme.Engine.middle_[i];");
	ck_assert_str_eq(at(0x1f, T0), "acme.Engine.caller_[j];acme.Engine.middle_[i];");
	ck_assert_str_eq(at(0x20, T0), "acme.Engine.caller_[j];");
	ck_assert_str_eq(at(0x3f, T0), "acme.Engine.caller_[j];");
	assert_has(at(0x40, T0), "did not report");
	/* An address outside the code cache is left to other side files. */
	ck_assert_str_eq(at(0x9000, T0), "");
	ck_assert_str_eq(pf_buf_text(&messages), "");
	pf_test_jvm_deinit(&jvm);
}

START_TEST(options_add_lines_and_signatures_or_drop_inlining)
{
	begin(false, 0);
	add_compiled(T0, OTHER, 3, 0);
	assert_ok(feed());
	jvm.namer.details = PF_DETAIL_POSITIONS;
	ck_assert_str_eq(
		at(8, T0),
		"Other$$Lambda.run:Engine.java:11_[1];acme.Engine.middle:Engine.java:10_[i];");
	ck_assert_str_eq(at(0x20, T0), "Other$$Lambda.run:Engine.java:10_[1];");
	jvm.namer.details = PF_DETAIL_SIGNATURES | PF_DETAIL_NO_INLINE;
	ck_assert_str_eq(at(8, T0), "Other$$Lambda.run(long, java.lang.String[])_[1];");
	pf_test_jvm_deinit(&jvm);
}

START_TEST(without_inline_data_only_calls_have_inlined_frames)
{
	begin(true, 0);
	add_compiled(T0, CALLER, 4, PF_JVM_COARSE | PF_JVM_FOUND);
	assert_ok(feed());
	ck_assert_str_eq(at(0x10, T0), "acme.Engine.caller_[j];");
	ck_assert_str_eq(at(0x1f, T0), "acme.Engine.caller_[j];acme.Engine.middle_[i];");
	assert_said("-XX:+DebugNonSafepoints");
	pf_test_jvm_deinit(&jvm);
}

START_TEST(the_innermost_stub_names_an_address)
{
	begin(false, 0);
	add_stub(CODE, 0x100, PF_JVM_FOUND, "StubRoutines (1)");
	add_stub(CODE + 0x10, 0x10, PF_JVM_FOUND, "call_stub");
	add_stub(CODE + 0x200, 0x10, PF_JVM_FOUND | PF_JVM_INTERPRETER, "ireturn");
	add_stub(CODE + 0x300, 0x10, 0, "I2C/C2I adapters(0xbb)@0x1300");
	assert_ok(feed());
	ck_assert_str_eq(at(0, T0), "StubRoutines (1);");
	ck_assert_str_eq(at(0x10, T0), "call_stub;");
	ck_assert_str_eq(at(0x200, T0), "Interpreter;");
	ck_assert_str_eq(at(0x300, T0 - MS), "I2C/C2I adapters;");
	pf_test_jvm_deinit(&jvm);
}

/* CALLER has the address from 10 s to 20 s, and @next from 20.01 s. */
static void reuse(bool is_overtaken, uint64_t next)
{
	add_compiled(T0 + 10000 * MS, CALLER, 4, 0);
	PF_TEST_JVM_RECORD(&bytes, PF_JVM_UNLOAD, T0 + 20000 * MS, CODE, is_overtaken);
	add_compiled(T0 + 20010 * MS, next, 4, 0);
	assert_ok(feed());
}

START_TEST(code_runs_before_its_load_but_not_before_the_last_unload)
{
	begin(false, 0);
	reuse(false, OTHER);
	assert_has(at(0, T0 + 1000 * MS), "did not report");
	ck_assert_str_eq(at(0, T0 + 9990 * MS), "acme.Engine.caller_[j];");
	ck_assert_str_eq(at(0, T0 + 20000 * MS - 1), "acme.Engine.caller_[j];");
	ck_assert_str_eq(at(0, T0 + 20000 * MS), "Other$$Lambda.run_[j];");
	ck_assert_uint_eq(pf_test_jvm_describe(&jvm, CODE, T0 + 15000 * MS).until, T0 + 20000 * MS);
	pf_test_jvm_deinit(&jvm);
}

START_TEST(an_unload_that_was_overtaken_leaves_a_time_without_a_name)
{
	begin(false, 0);
	reuse(true, OTHER);
	ck_assert_str_eq(at(0, T0 + 19000 * MS), "acme.Engine.caller_[j];");
	ck_assert_uint_eq(pf_test_jvm_describe(&jvm, CODE, T0 + 19000 * MS).until, T0 + 19500 * MS);
	assert_has(at(0, T0 + 19990 * MS), "was replacing");
	ck_assert_str_eq(at(0, T0 + 20001 * MS), "Other$$Lambda.run_[j];");
	pf_test_jvm_deinit(&jvm);

	begin(false, 0);
	add_class(T0 + 19995 * MS, "LNew;", "run", PLACE + 0x300, true);
	reuse(true, OTHER + 1);
	ck_assert_str_eq(at(0, T0 + 19990 * MS), "acme.Engine.caller_[j];");
	assert_has(at(0, T0 + 19996 * MS), "was replacing");
	pf_test_jvm_deinit(&jvm);
}

START_TEST(another_clock_names_only_what_was_never_reused)
{
	begin(false, 0);
	jvm.request.monotonic = false;
	add_stub(CODE + 0x100, 0x10, 0, "vtable stub");
	add_class(T0 + MS, "LNew;", "late", PLACE, true);
	reuse(false, OTHER);
	ck_assert_str_eq(at(0x100, 1), "vtable stub;");
	assert_has(at(0, T0 + 15000 * MS), "another clock");
	ck_assert_str_eq(method_at(PLACE, T0), "doubtful");
	ck_assert_str_eq(method_at(PLACE + 0x100, 1), "middle");
	assert_said("-k mono");
	pf_test_jvm_deinit(&jvm);
}

START_TEST(another_clock_is_aligned_at_the_mapping_of_the_log)
{
	const uint64_t mapped = 7000 * MS;
	for (int way = 0; way < 4; way++) {
		bool attached = way & 1, is_read_first = way & 2;
		begin(attached, PF_JVM_NON_SAFEPOINTS);
		jvm.request.monotonic = false;
		jvm.file.announced_at = is_read_first ? 0 : mapped;
		add_compiled(T0, CALLER, 4, 0);
		PF_TEST_JVM_RECORD(&bytes, PF_JVM_UNLOAD, T0 + 1000 * MS, CODE, false);
		add_compiled(T0 + 1010 * MS, MIDDLE, 4, 0);
		add_class(T0 + 2000 * MS, "LNew;", "late", PLACE, true);
		assert_ok(feed());
		if (is_read_first)
			pf_jvm_log_format.announce(&jvm.log, mapped);
		assert_has(at(0, mapped + 940 * MS), attached ? "another clock" : "caller");
		assert_has(at(0, mapped + 960 * MS), attached ? "another clock" : "replacing");
		assert_has(at(0, mapped + 1000 * MS), attached ? "another clock" : "middle");
		assert_has(method_at(PLACE, mapped + 1940 * MS), attached ? "doubtful" : "caller");
		assert_has(method_at(PLACE, mapped + 1960 * MS), "doubtful");
		assert_has(method_at(PLACE, mapped + 2000 * MS), attached ? "doubtful" : "late");
		assert_said("-k mono");
		pf_test_jvm_deinit(&jvm);
	}
}

START_TEST(a_mapping_that_came_late_widens_the_doubt)
{
	const uint64_t mapped = 7000 * MS;
	begin(false, 0);
	jvm.request.monotonic = false;
	jvm.file.announced_at = mapped;
	PF_TEST_JVM_RECORD(&bytes, PF_JVM_TICK, T0 + 300 * MS);
	PF_TEST_JVM_RECORD(&bytes, PF_JVM_TICK, T0 + 1300 * MS);
	add_class(T0 + 2000 * MS, "LNew;", "late", PLACE, true);
	assert_ok(feed());
	ck_assert_str_eq(method_at(PLACE, mapped + 1640 * MS), "caller");
	ck_assert_str_eq(method_at(PLACE, mapped + 1660 * MS), "doubtful");
	pf_test_jvm_deinit(&jvm);
}

START_TEST(methods_change_places_by_unloading_and_by_redefinition)
{
	begin(false, 0);
	add_class(T0 + 1000 * MS, "LNew;", "late", PLACE, true);
	PF_TEST_JVM_RECORD(&bytes, PF_JVM_MOVE, T0 + 2100 * MS, T0 + 2000 * MS, MIDDLE, PLACE, 0x40,
			   20);
	assert_ok(feed());
	ck_assert_str_eq(method_at(PLACE, T0 - MS), "caller");
	ck_assert_str_eq(method_at(PLACE, T0 + 999 * MS), "caller");
	ck_assert_str_eq(method_at(PLACE, T0 + 1000 * MS), "late");
	ck_assert_str_eq(method_at(PLACE, T0 + 2050 * MS), "doubtful");
	ck_assert_str_eq(method_at(PLACE, T0 + 2100 * MS), "middle");
	/* The old version runs on in frames that it already had. */
	ck_assert_str_eq(method_at(PLACE + 0x100, T0 + 3000 * MS), "middle");
	ck_assert_str_eq(method_at(PLACE + 8, T0), "none");
	pf_test_jvm_deinit(&jvm);
}

START_TEST(samples_outside_the_log_and_missing_frame_pointers_are_told)
{
	begin(true, PF_JVM_NON_SAFEPOINTS);
	add_compiled(T0, CALLER, 4, PF_JVM_FOUND);
	PF_TEST_JVM_RECORD(&bytes, PF_JVM_END, T0 + 1000 * MS, 0);
	assert_ok(feed());
	at(0, T0 + 1000 * MS);
	ck_assert_str_eq(pf_buf_text(&messages), "");
	at(0, T0 - 2000 * MS);
	assert_said("older than the JVM's log");
	at(0, T0 + 3000 * MS);
	assert_said("newer than the end");
	jvm.request.frame_pointers = true;
	at(0, T0);
	assert_said("-XX:+PreserveFramePointer");
	pf_test_jvm_deinit(&jvm);
}

START_TEST(a_log_may_be_cut_anywhere_and_go_on_later)
{
	begin(false, 0);
	size_t start = bytes.len;
	add_compiled(T0, CALLER, 4, 0);
	assert_ok(pf_test_jvm_feed(&jvm, bytes.data, start));
	for (size_t i = start; i < bytes.len; i++) {
		assert_has(at(0, T0), "did not report");
		assert_ok(pf_test_jvm_feed(&jvm, bytes.data + i, 1));
	}
	ck_assert_str_eq(at(0, T0), "acme.Engine.caller_[j];");
	pf_test_jvm_deinit(&jvm);
}

START_TEST(later_records_and_fields_are_skipped)
{
	begin(false, 0);
	PF_TEST_JVM_RECORD(&bytes, 77, 1, 2, 3);
	add_compiled(T0, CALLER, 4, 1 << 20);
	PF_TEST_JVM_RECORD(&bytes, PF_JVM_UNLOAD, T0 + MS, CODE, 0, 42, 43);
	assert_ok(feed());
	ck_assert_str_eq(at(0, T0), "acme.Engine.caller_[j];");
	assert_has(at(0, T0 + MS), "did not report");
	pf_test_jvm_deinit(&jvm);
}

START_TEST(damage_is_named_and_what_came_before_is_kept)
{
	begin(false, 0);
	add_compiled(T0, CALLER, 4, 0);
	PF_AUTO_FREE char *message =
		pf_string_format("offset %#zx: damaged compiled method record", bytes.len);
	add_compiled(T0, 99, 4, 0);
	assert_error(feed(), message);
	ck_assert_str_eq(at(0, T0), "acme.Engine.caller_[j];");
	pf_test_jvm_deinit(&jvm);

	begin(false, 0);
	PF_TEST_VARINTS(&bytes, PF_JVM_STUB, (uint64_t)1 << 40);
	assert_error(feed(), "damaged record header");
	pf_test_jvm_deinit(&jvm);

	begin(false, 0);
	bytes.data[PF_JVM_MAGIC_LEN] = 2;
	assert_error(feed(), "version 2");
	pf_test_jvm_deinit(&jvm);

	begin(false, 0);
	bytes.data[0] = 'x';
	assert_error(feed(), "not a JVM log");
	pf_test_jvm_deinit(&jvm);
}

static void add_naming(uint64_t time, uint32_t tid, enum pf_jvm_thread_event event, uint64_t age,
		       const char *name)
{
	struct pf_buf fields = { 0 };
	PF_TEST_VARINTS(&fields, time, tid, event, age);
	pf_test_jvm_string(&fields, name);
	pf_test_jvm_record(&bytes, PF_JVM_THREAD, &fields);
}

/* The answer must be the same up to the time that it gives. */
static const char *thread_at(uint32_t tid, uint64_t time)
{
	struct pf_jvm_thread found = pf_jvm_find_thread(&jvm.log, tid, time);
	ck_assert_uint_gt(found.until, time);
	ck_assert_ptr_eq(pf_jvm_find_thread(&jvm.log, tid, found.until - 1).name, found.name);
	return found.name ?: "none";
}

START_TEST(a_thread_has_the_name_of_its_time)
{
	begin(false, 0);
	jvm.request.pid = 1;
	add_naming(T0, 2, PF_JVM_THREAD_FOUND, 0, "main");
	add_naming(T0 + 5000 * MS, 3, PF_JVM_THREAD_STARTED, 0, "worker");
	add_naming(T0 + 6010 * MS, 3, PF_JVM_THREAD_RENAMED, 10 * MS, "job");
	add_naming(T0 + 7000 * MS, 3, PF_JVM_THREAD_RESTLESS, 0, "request 17");
	add_naming(T0 + 8000 * MS, 3, PF_JVM_THREAD_ENDED, 0, "last");
	add_naming(T0 + 20000 * MS, 3, PF_JVM_THREAD_STARTED, 0, "successor");
	assert_ok(feed());
	ck_assert_str_eq(thread_at(2, 1), "main");
	ck_assert_str_eq(thread_at(4, T0), "none");
	static const struct {
		uint64_t ms;
		const char *name;
	} expected[] = { { 0, "none" },	    { 4990, "worker" },	    { 5999, "worker" },
			 { 6000, "job" },   { 7000, "none" },	    { 8010, "last" },
			 { 12000, "none" }, { 19990, "successor" }, { 99999, "successor" } };
	for (size_t i = 0; i < PF_ARRAY_SIZE(expected); i++)
		ck_assert_str_eq(thread_at(3, T0 + expected[i].ms * MS), expected[i].name);
	pf_test_jvm_deinit(&jvm);
}

START_TEST(a_containers_tids_count_only_where_the_recorder_matched_them)
{
	begin(true, 0);
	jvm.request.pid = 500;
	add_naming(T0, 2, PF_JVM_THREAD_FOUND, 0, "main");
	assert_ok(feed());
	ck_assert_str_eq(thread_at(2, T0), "none");
	PF_TEST_JVM_RECORD(&bytes, PF_JVM_OUTER_TID, 0, 2, 501);
	assert_ok(feed());
	ck_assert_str_eq(thread_at(501, T0), "main");
	pf_test_jvm_deinit(&jvm);
}

PF_TEST_SUITE("jvm_log", a_thread_has_the_name_of_its_time,
	      a_containers_tids_count_only_where_the_recorder_matched_them, a_scope_ends_at_its_pc,
	      options_add_lines_and_signatures_or_drop_inlining,
	      without_inline_data_only_calls_have_inlined_frames,
	      the_innermost_stub_names_an_address,
	      code_runs_before_its_load_but_not_before_the_last_unload,
	      an_unload_that_was_overtaken_leaves_a_time_without_a_name,
	      another_clock_names_only_what_was_never_reused,
	      another_clock_is_aligned_at_the_mapping_of_the_log,
	      a_mapping_that_came_late_widens_the_doubt,
	      methods_change_places_by_unloading_and_by_redefinition,
	      samples_outside_the_log_and_missing_frame_pointers_are_told,
	      a_log_may_be_cut_anywhere_and_go_on_later, later_records_and_fields_are_skipped,
	      damage_is_named_and_what_came_before_is_kept)
