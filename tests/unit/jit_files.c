/* Perf maps and jitdumps: finding them, reading them, and what is said when they are wrong. */
#include "base/cursor.h"
#include "base/file.h"
#include "jit/jit.h"
#include "support/support.h"

#include <fcntl.h>
#include <stdio.h>

/* Above the kernel's largest, so it is no process's. */
#define PID "5000000"
#define MAP "perf-" PID ".map"
#define DUMP "jit-" PID ".dump"

static struct {
	struct pf_jit_request request;
	struct pf_diag diag;
	struct pf_jit *jit;
	struct pf_jit_answer answer;
	struct pf_buf log, frames, dump;
	bool swap;
} rig;

static void stop(void)
{
	pf_jit_destroy(PF_TAKE(rig.jit));
	pf_diag_deinit(&rig.diag);
	pf_buf_deinit(&rig.log);
	pf_buf_deinit(&rig.frames);
}

/* Starts afresh, in a folder without side files. */
static void reset(void)
{
	stop();
	pf_buf_deinit(&rig.dump);
	rig.request = (struct pf_jit_request){ .pid = strtoul(PID, NULL, 10),
					       .folder = pf_test_path("."),
					       .monotonic = true };
	unlink(pf_test_path(MAP));
	unlink(pf_test_path(DUMP));
}

static void start(void)
{
	stop();
	pf_diag_init(&rig.diag, NULL, pf_test_log, &rig.log);
	assert_ok(pf_jit_create(&rig.request, &rig.diag, &rig.jit));
}

static void add_frame(void *unused, const struct pf_frame_info *frame)
{
	(void)unused;
	pf_buf_printf(&rig.frames, "%s%.*s", rig.frames.len ? ";" : "", (int)frame->name_len,
		      frame->name);
	if (frame->file)
		pf_buf_printf(&rig.frames, "@%s:%u", frame->file, frame->line);
	if (frame->kind == PF_KIND_STUB)
		pf_buf_add_string(&rig.frames, " [stub]");
}

/* The frames at an address, or "?". */
static const char *at(uint64_t address, uint64_t time)
{
	pf_buf_truncate(&rig.frames, 0);
	rig.answer = pf_jit_describe(rig.jit, address, time, add_frame, NULL);
	ck_assert(rig.answer.named || (rig.answer.reason && rig.answer.remedy));
	return rig.answer.named ? pf_buf_text(&rig.frames) : "?";
}

#define assert_at(address, time, want) ck_assert_str_eq(at(address, time), want)
#define assert_said(part) \
	ck_assert_msg(strstr(pf_buf_text(&rig.log), part), "said: %s", pf_buf_text(&rig.log))
#define assert_silent() ck_assert_str_eq(pf_buf_text(&rig.log), "")

static const char *put_text(const char *name, const char *text)
{
	return pf_test_file(name, text, strlen(text));
}

static void set_time(const char *path, time_t seconds)
{
	ck_assert_int_eq(
		utimensat(AT_FDCWD, path, (struct timespec[]){ { seconds }, { seconds } }, 0), 0);
}

static void put32(uint32_t value)
{
	value = pf_load_u32(&value, rig.swap);
	pf_buf_add(&rig.dump, &value, sizeof(value));
}

static void put64(uint64_t value)
{
	value = pf_load_u64(&value, rig.swap);
	pf_buf_add(&rig.dump, &value, sizeof(value));
}

static void put_header(uint32_t padding, uint64_t flags)
{
	const uint32_t words[] = { 0x4A695444, 1, 40, 62, padding, 1 };
	for (size_t i = 0; i < PF_ARRAY_SIZE(words); i++)
		put32(words[i]);
	put64(0);
	put64(flags);
}

static void put_record(uint32_t type, size_t size, uint64_t time, const uint64_t *words,
		       size_t count)
{
	put32(type);
	put32(16 + count * sizeof(*words) + size);
	put64(time);
	for (size_t i = 0; i < count; i++)
		put64(words[i]);
}

/* The code is 0x10 bytes long. */
static void put_load(uint64_t time, uint64_t address, uint64_t index, const char *name)
{
	put_record(0, strlen(name) + 1 + 0x10, time,
		   (uint64_t[]){ 0, address, address, 0x10, index }, 5);
	pf_buf_add(&rig.dump, name, strlen(name) + 1);
	pf_buf_add(&rig.dump, (char[0x10]){ 0 }, 0x10);
}

/* Line 7 of a.js from the start of the code, and line 9 from its fourth byte. */
static void put_lines(uint64_t address, uint64_t bias)
{
	put_record(2, 2 * 16 + sizeof("a.js") + sizeof("\xff"), 0, (uint64_t[]){ address, 2 }, 2);
	for (int i = 0; i < 2; i++) {
		put64(address + bias + 4 * i);
		put32(7 + 2 * i);
		put32(0);
		pf_buf_add(&rig.dump, i ? "\xff" : "a.js", i ? sizeof("\xff") : sizeof("a.js"));
	}
}

static const char *save_dump(const char *name)
{
	return pf_test_file(name, rig.dump.data, rig.dump.len);
}

START_TEST(map_lines_in_every_style)
{
	reset();
	put_text(MAP, "0x0000000000001000 0x0000000000000010 long a.E.f(long)\r\n\n"
		      "2000 1A La/E;::f_[j]->La/E;::g_[i]\n3000\t8  Interpreter \n4000 0 empty\n");
	start();
	assert_at(0xfff, 0, "?");
	assert_at(0x100f, 0, "a.E.f");
	ck_assert_uint_eq(rig.answer.until, UINT64_MAX);
	assert_at(0x1010, 0, "?");
	assert_at(0x2019, 0, "a.E.f;a.E.g");
	assert_at(0x3000, 0, "Interpreter [stub]");
	assert_at(0x4000, 0, "?");
	assert_silent();
}
END_TEST

START_TEST(a_plain_name_is_a_stub_only_in_a_jvm)
{
	reset();
	put_text(MAP, "1000 10 trace_1\n");
	start();
	assert_at(0x1000, 0, "trace_1");
	put_text(MAP, "1000 10 trace_1\n2000 10 void A.f()\n");
	start();
	assert_at(0x1000, 0, "trace_1 [stub]");
}
END_TEST

START_TEST(bad_lines_are_reported_by_number)
{
	reset();
	put_text(MAP, "1000 10 f\nnonsense\n2000 10 g\n10000000000000000 1 h\nffffffffffffffff 2 "
		      "i\n3000 1");
	start();
	assert_at(0x2000, 0, "g");
	assert_said(MAP ": line 2 and 3 more: expected");
	assert_ok(pf_diag_finish(&rig.diag, false));
	rig.request.strict = true;
	start();
	assert_at(0x1000, 0, "f");
	assert_error(pf_diag_finish(&rig.diag, true), "line 2");
}
END_TEST

START_TEST(doubtful_names_are_noted_when_used)
{
	reset();
	put_text(MAP, "1000 10 old\n1000 10 new\n2000 100 blob\n2010 10 part\n3000 10 cut_sh");
	start();
	assert_at(0x2010, 0, "part");
	assert_at(0x2020, 0, "blob");
	assert_silent();
	assert_at(0x1000, 0, "new");
	assert_said("several names for some addresses");
	assert_at(0x3000, 0, "cut_sh");
	assert_said("line 5 has no end");
}
END_TEST

START_TEST(long_maps_and_long_lines)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	reset();
	for (unsigned int i = 0; i < 30000; i++)
		pf_buf_printf(&text, "%x 1 f%0*u\n", i, i == 20000 ? 300000 : 1, i);
	put_text(MAP, text.data);
	start();
	ck_assert_uint_eq(strlen(at(20000, 0)), 300001);
	assert_at(29999, 0, "f29999");
	assert_silent();
}
END_TEST

START_TEST(the_map_dir_comes_first_and_copies_may_have_any_time)
{
	reset();
	ck_assert_int_eq(mkdir(pf_test_path("maps"), 0700), 0);
	set_time(put_text(MAP, "1000 10 beside\n"), 2000000000);
	set_time(put_text("maps/" MAP, "1000 10 named\n"), 1000);
	rig.request.alive_from = 5000 * PF_NS_PER_S;
	rig.request.recorded_until = 6000 * PF_NS_PER_S;
	start();
	assert_at(0x1000, 0, "beside");
	assert_silent();
	rig.request.map_dir = pf_test_path("maps");
	start();
	assert_at(0x1000, 0, "named");
	assert_said("is older than process " PID);
}
END_TEST

/* In /tmp itself, under the pid of this very process. */
START_TEST(another_processes_map_is_refused)
{
	PF_AUTO_FREE char *path = pf_string_format("/tmp/perf-%d.map", (int)getpid());
	const uint64_t now = time(NULL) * PF_NS_PER_S, hour = 3600 * PF_NS_PER_S;
	const struct {
		uint64_t from, until;
		const char *name, *said;
	} runs[] = {
		{ now, now + hour, "f", "" },
		{ now + hour, now + 2 * hour, "?", "by an earlier process" },
		{ now - 2 * hour, now - hour, "?", "by a later process" },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(runs); i++) {
		reset();
		rig.request =
			(struct pf_jit_request){ getpid(), NULL, runs[i].from, runs[i].until };
		start();
		unlink(path);
		PF_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
		ck_assert(pf_file_write(fd, "1000 10 f\n", 10));
		const char *name = at(0x1000, 0);
		unlink(path);
		ck_assert_str_eq(name, runs[i].name);
		assert_said(runs[i].said);
	}
}
END_TEST

START_TEST(a_fifo_is_not_opened)
{
	reset();
	ck_assert_int_eq(mkfifo(pf_test_path(MAP), 0600), 0);
	start();
	assert_at(0x1000, 0, "?");
	assert_said("not a regular file");
}
END_TEST

START_TEST(a_jitdump_is_read_by_time_in_either_byte_order)
{
	for (int swap = 0; swap < 2; swap++) {
		reset();
		rig.swap = swap;
		put_header(0, 0);
		put_load(100, 0x1000, 1, "first");
		put_record(99, 0, 150, (uint64_t[]){ 0 }, 1);
		put_load(200, 0x1008, 2, "second");
		put_record(1, 0, 300, (uint64_t[]){ 0, 0x5000, 0x1008, 0x5000, 0x10, 2 }, 6);
		save_dump(DUMP);
		start();
		assert_at(0x1008, 99, "?");
		assert_at(0x1008, 100, "first");
		ck_assert_uint_eq(rig.answer.until, 200);
		assert_at(0x1008, 299, "second");
		assert_at(0x1008, 300, "?");
		assert_at(0x5000, 299, "?");
		assert_at(0x5000, 300, "second");
		assert_silent();
	}
}
END_TEST

START_TEST(a_move_of_unknown_code_is_reported)
{
	reset();
	put_header(0, 0);
	put_load(1, 0x1000, 1, "f");
	put_record(1, 0, 2, (uint64_t[]){ 0, 0x5000, 0x2000, 0x5000, 0x10, 2 }, 6);
	save_dump(DUMP);
	start();
	assert_at(0x1000, 3, "f");
	assert_at(0x5000, 3, "?");
	assert_said("offset 0x72: code is moved that was never loaded");
}
END_TEST

START_TEST(without_a_side_file_the_remedy_names_the_map)
{
	reset();
	start();
	assert_at(0x1000, 1, "?");
	ck_assert_ptr_nonnull(strstr(rig.answer.remedy, MAP));
}
END_TEST

START_TEST(lines_follow_their_code)
{
	for (int v8 = 0; v8 < 2; v8++) {
		reset();
		put_header(v8 ? 0xdeadbeef : 0, 0);
		put_lines(0x1000, v8 ? 0x40 : 0);
		put_load(1, 0x1000, 1, "f");
		put_record(1, 0, 2, (uint64_t[]){ 0, 0x2000, 0x1000, 0x2000, 0x10, 1 }, 6);
		put_load(3, 0x1000, 2, "g");
		save_dump(DUMP);
		start();
		assert_at(0x1003, 1, "f");
		rig.request.details = PF_DETAIL_POSITIONS;
		start();
		assert_at(0x1003, 1, "f@a.js:7");
		assert_at(0x2004, 2, "f@a.js:9");
		assert_at(0x1004, 3, "g");
	}
}
END_TEST

START_TEST(garbage_for_a_file_name_gives_no_position)
{
	reset();
	put_header(0xdeadbeef, 0);
	put_lines(0x1000, 0x40);
	memcpy(memmem(rig.dump.data, rig.dump.len, "a.js", 4), "\x98\xa3.\x01", 5);
	put_load(1, 0x1000, 1, "f");
	save_dump(DUMP);
	rig.request.details = PF_DETAIL_POSITIONS;
	start();
	assert_at(0x1004, 1, "f");
}
END_TEST

/*
 * The lines 1 to 3 of @script, a byte of code each, as V8 writes them once it has freed the name.
 */
static void put_freed_lines(uint64_t address, const char *script)
{
	static const char pointers[] = "\x15\x19\x03\0\0\0\0\0Q\xd9\x17\x9e\x18J\x17\x94";
	size_t len = strlen(script), lost = pf_min(len, sizeof(pointers) - 1);
	size_t size = 3 * (16 + len + 1);
	put_record(2, size + -size % 8, 0, (uint64_t[]){ address, 3 }, 2);
	for (size_t i = 0; i < 3; i++) {
		put64(address + 0x40 + i);
		put32(i + 1);
		put32(0);
		pf_buf_add(&rig.dump, pointers, lost);
		pf_buf_add(&rig.dump, script + lost, len - lost + 1);
	}
	pf_buf_add(&rig.dump, (char[8]){ 0 }, -size % 8);
}

START_TEST(script_names_that_v8_has_freed_are_restored)
{
	static const char *const scripts[] = { "/srv/my shop/src/main.js", "/a/b.js" };
	const uint64_t optimised = 0x7f0000001000, baseline = 0x7f0000002000;
	for (size_t i = 0; i < PF_ARRAY_SIZE(scripts); i++) {
		char name[64], want[128];
		reset();
		put_header(0xdeadbeef, 0);
		snprintf(name, sizeof(name), "JS:^get size %s:1:1", scripts[i]);
		put_freed_lines(baseline, scripts[i]);
		put_load(1, baseline, 1, name);
		name[strlen("JS:")] = '*';
		put_freed_lines(optimised, scripts[i]);
		put_load(1, optimised, 2, name);
		save_dump(DUMP);
		rig.request.details = PF_DETAIL_POSITIONS;
		start();
		for (int line = 1; line <= 3; line++) {
			snprintf(want, sizeof(want), "%s@%s:%d", name, scripts[i], line);
			assert_at(optimised + line - 1, 1, want);
		}
		/* The offsets of baseline code are in its bytecode. */
		ck_assert_ptr_null(strchr(at(baseline, 1), '@'));
		assert_silent();
	}
}
END_TEST

START_TEST(an_unwinding_record_is_for_the_next_code)
{
	reset();
	put_header(0, 0);
	put_record(4, strlen("entriesindex"), 1, (uint64_t[]){ 12, 5, 0 }, 3);
	pf_buf_add_string(&rig.dump, "entriesindex");
	put_load(1, 0x1000, 1, "f");
	put_load(1, 0x2000, 2, "py::g:a.py");
	put_record(1, 0, 2, (uint64_t[]){ 0, 0x5000, 0x1000, 0x5000, 0x10, 1 }, 6);
	save_dump(DUMP);
	start();
	assert_at(0x5003, 2, "f");
	struct pf_jit_code code = rig.answer.code;
	ck_assert(code.offset == 3 && code.size == 0x10 && code.role == PF_CODE_ORDINARY);
	ck_assert_uint_eq(code.eh_frame.len, strlen("entries"));
	ck_assert_mem_eq(code.eh_frame.data, "entries", code.eh_frame.len);
	assert_at(0x2000, 2, "py::g:a.py");
	ck_assert(!rig.answer.code.eh_frame.len &&
		  rig.answer.code.role == PF_CODE_PYTHON_TRAMPOLINE);
}
END_TEST

START_TEST(advice_is_for_the_runtime_at_hand)
{
	static const char *const cases[][2] = {
		{ "/jdk/lib/server/libjvm.so", "DumpPerfMapAtExit" },
		{ "/usr/lib/libnode.so.108", "--perf-basic-prof" },
		{ "/opt/dotnet/libcoreclr.so", "DOTNET_PerfMapEnabled=1" },
		{ "/erts/bin/beam.smp", "+JPperf true" },
		{ "/lib/libpython3.13.so.1.0", "PYTHONPERFSUPPORT=1" },
		{ "/lib/libruby-3.3.so.3.3", "--yjit-perf" },
		{ "/lib/libnodes.so", "its runtime" },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(cases); i++) {
		reset();
		start();
		pf_jit_set_runtime(rig.jit, pf_runtime_of_module(cases[i][0]));
		assert_at(0x1000, 1, "?");
		ck_assert_msg(strstr(rig.answer.remedy, cases[i][1]), "%s", rig.answer.remedy);
		ck_assert(!strstr(rig.answer.remedy, "java") == (i > 0));
	}
}
END_TEST

START_TEST(with_another_clock_only_unshared_addresses_are_named)
{
	static const char *const faults[] = { "-k CLOCK_MONOTONIC", "cycle counts",
					      "not of the monotonic" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(faults); i++) {
		uint64_t time = i == 2 ? 1700000000 * PF_NS_PER_S : 100;
		reset();
		rig.request.monotonic = i != 0;
		put_header(0, i == 1);
		put_load(time, 0x1000, 1, "alone");
		put_load(time, 0x2000, 2, "one");
		put_load(time + 1, 0x2000, 3, "other");
		save_dump(DUMP);
		start();
		assert_at(0x1000, 5, "alone");
		assert_at(0x2000, time + 5, "?");
		assert_said(faults[i]);
	}
}
END_TEST

START_TEST(a_cut_jitdump_gives_its_whole_records)
{
	reset();
	put_header(0, 0);
	put_load(1, 0x1000, 1, "f");
	size_t whole = rig.dump.len;
	put_load(1, 0x2000, 2, "g");
	while (--rig.dump.len > whole) {
		save_dump(DUMP);
		start();
		assert_at(0x1000, 1, "f");
		assert_at(0x2000, 1, "?");
		assert_said("offset 0x72: the jitdump is cut short");
	}
}
END_TEST

START_TEST(a_map_fills_in_for_a_jitdump_but_does_not_overrule_it)
{
	reset();
	put_header(0, 0);
	put_load(100, 0x1000, 1, "timed");
	save_dump(DUMP);
	put_text(MAP, "1000 10 untimed\n2000 10 other\n");
	start();
	assert_at(0x1000, 100, "timed");
	assert_at(0x1000, 50, "?");
	assert_at(0x2000, 100, "other");
}
END_TEST

START_TEST(an_announcement_tells_the_path_and_the_inner_pid)
{
	reset();
	put_header(0, 0);
	put_load(1, 0x1000, 1, "f");
	ck_assert_int_eq(mkdir(pf_test_path("app"), 0700), 0);
	const char *path = save_dump("app/jit-7.dump");
	put_text("perf-7.map", "2000 10 g\n");
	ck_assert(pf_jit_is_announcement(path) && !pf_jit_is_announcement("/lib/jit-x.dump"));
	start();
	assert_at(0x1000, 1, "?");
	assert_at(0x2000, 1, "?");
	pf_jit_announce(rig.jit, path, 0);
	assert_at(0x1000, 1, "f");
	assert_at(0x2000, 1, "g");
}
END_TEST

START_TEST(files_of_a_live_recording_appear_and_grow)
{
	reset();
	rig.request.live = true;
	start();
	assert_at(0x1000, 0, "?");
	PF_AUTO_CLOSE int fd = open(put_text(MAP, "1000 10 f\n2000 10 lo"), O_WRONLY | O_APPEND);
	assert_at(0x1000, rig.answer.until, "f");
	ck_assert(pf_file_write(fd, "ng\n3000 10 h\n40", 15));
	assert_at(0x3000, rig.answer.until - 1, "h");
	assert_at(0x2000, rig.answer.until - 1, "long");
	assert_silent();
}
END_TEST

PF_TEST_SUITE("jit_files", map_lines_in_every_style, a_plain_name_is_a_stub_only_in_a_jvm,
	      bad_lines_are_reported_by_number, doubtful_names_are_noted_when_used,
	      long_maps_and_long_lines, the_map_dir_comes_first_and_copies_may_have_any_time,
	      another_processes_map_is_refused, a_fifo_is_not_opened,
	      a_jitdump_is_read_by_time_in_either_byte_order, a_move_of_unknown_code_is_reported,
	      without_a_side_file_the_remedy_names_the_map, lines_follow_their_code,
	      garbage_for_a_file_name_gives_no_position, an_unwinding_record_is_for_the_next_code,
	      script_names_that_v8_has_freed_are_restored, advice_is_for_the_runtime_at_hand,
	      with_another_clock_only_unshared_addresses_are_named,
	      a_cut_jitdump_gives_its_whole_records,
	      a_map_fills_in_for_a_jitdump_but_does_not_overrule_it,
	      an_announcement_tells_the_path_and_the_inner_pid,
	      files_of_a_live_recording_appear_and_grow)
