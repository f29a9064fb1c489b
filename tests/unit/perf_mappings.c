/* Where the names of a mapping are, whatever its type: in a file, or in a side file. */
#include "support/perf_scene.h"

#define IN(pid_, time_) ((struct pf_test_origin){ .time = (time_), .pid = (pid_) })
#define MIB UINT64_C(0x100000)

static void put_map(const char *text)
{
	unlink(pf_test_path("perf-10.map"));
	if (text)
		pf_test_file("perf-10.map", text, strlen(text));
}

START_TEST(forks_run_the_code_of_a_parent_that_was_never_sampled)
{
	static const char *const places[] = { "//anon", "/dev/shm/absent" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(places); i++) {
		struct pf_test_perf perf = { 0 };
		put_map("5000 100 generated\n");
		pf_test_scene(&perf);
		pf_test_perf_mmap(&perf, AT(3), 0x5000, 0x1000, 0, places[i]);
		pf_test_perf_task(&perf, PERF_RECORD_FORK, IN(20, 4), 10, 10);
		pf_test_perf_task(&perf, PERF_RECORD_EXIT, AT(5), 1, 1);
		pf_test_perf_task(&perf, PERF_RECORD_FORK, IN(30, 6), 20, 20);
		pf_test_hit(&perf, IN(30, 7), 0x5010, 1);
		ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded,
				 "app;generated_[j] 1\n");
	}
}
END_TEST

START_TEST(generated_code_may_be_in_a_file)
{
	const char *paths[] = { "/dev/shm/absent (deleted)", "/memfd:code (deleted)",
				pf_test_file("System.dll", "MZ", 2) };
	for (size_t i = 0; i < PF_ARRAY_SIZE(paths); i++) {
		struct pf_test_perf perf = { 0 };
		put_map("5000 100 generated\n");
		pf_test_scene(&perf);
		pf_test_perf_mmap(&perf, AT(3), 0x5000, 0x1000, 0, paths[i]);
		pf_test_hit(&perf, AT(4), 0x5010, 1);
		struct pf_test_result result = pf_test_read_perf(&perf, WITH_ADDRS());
		ck_assert_str_eq(result.folded, "app;generated_[j] 1\n");
		ck_assert_str_eq(result.messages, "");
	}
}
END_TEST

START_TEST(a_missing_file_keeps_its_offsets_and_its_cause_beside_a_map)
{
	struct pf_test_perf perf = { 0 };
	put_map("5000 100 generated\n");
	pf_test_scene(&perf);
	for (int i = 0; i < 3; i++)
		pf_test_perf_sample(
			&perf, &(struct pf_test_sample){
				       AT(4), 0x1010, 1,
				       .chain = PF_TEST_WORDS(PERF_CONTEXT_USER, 0x1010, 0x1021) });
	struct pf_test_result result = pf_test_read_perf(&perf, WITH_ADDRS());
	ck_assert_str_eq(result.folded, "app;[a.so <20>];[a.so <10>] 3\n");
	assert_has(result.messages, "/absent/a.so: its file was not found");
}
END_TEST

/* The program's text is from 16 to 24 MiB, and a library's from 32 to 40. */
static const char *read_after(uint64_t start, uint64_t len, const char *path)
{
	struct pf_test_perf perf = { 0 };
	pf_test_perf_event(&perf, CYCLES());
	pf_test_perf_comm(&perf, AT(1), "app", true);
	pf_test_perf_mmap(&perf, AT(2), 16 * MIB, 8 * MIB, 0x1000, "/absent/app");
	pf_test_perf_mmap(&perf, AT(2), 32 * MIB, 8 * MIB, 0x2000, "/absent/lib.so");
	/* The second is the mprotect() that ends the copying. */
	pf_test_perf_mmap(&perf, AT(3), start, len, 0, path);
	pf_test_perf_mmap(&perf, AT(4), start, len, 0, path);
	pf_test_hit(&perf, AT(5), start + 0x10, 1);
	return pf_test_read_perf(&perf, WITH_ADDRS()).folded;
}

START_TEST(moved_text_keeps_the_names_of_its_file)
{
	put_map(NULL);
	ck_assert_str_eq(read_after(16 * MIB + 0x3000, 0x1000, "//anon"), "app;[app <4010>] 1\n");
	ck_assert_str_eq(
		read_after(18 * MIB, 2 * MIB, "/dev/hugepages/libhugetlbfs.tmp.x (deleted)"),
		"app;[app <201010>] 1\n");
	ck_assert_str_eq(read_after(34 * MIB, 4 * MIB, "/anon_hugepage (deleted)"),
			 "app;[lib.so <202010>] 1\n");
	put_map("1003000 20 patched\n");
	ck_assert_str_eq(read_after(16 * MIB + 0x3000, 0x1000, "//anon"), "app;patched_[j] 1\n");
	ck_assert_str_eq(read_after(16 * MIB + 0x4000, 0x1000, "//anon"), "app;[app <5010>] 1\n");
}
END_TEST

START_TEST(memory_where_a_library_was_unloaded_does_not_get_its_names)
{
	put_map(NULL);
	ck_assert_str_eq(read_after(33 * MIB, 0x1000, "//anon"), "app;[anon <2100010>] 1\n");
	ck_assert_str_eq(read_after(38 * MIB, 4 * MIB, "//anon"), "app;[anon <2600010>] 1\n");
}
END_TEST

/* perf tells of a running process from /proc, where the moved part is a hole in the text. */
START_TEST(text_that_was_moved_before_the_recording_is_known_by_its_neighbours)
{
	put_map(NULL);
	for (int side = 0; side < 2; side++) {
		struct pf_test_perf perf = { 0 };
		pf_test_perf_event(&perf, CYCLES());
		pf_test_perf_comm(&perf, AT(0), "app", false);
		if (side)
			pf_test_perf_mmap(&perf, AT(0), 15 * MIB, MIB, 0x1000, "/absent/app");
		pf_test_perf_mmap(&perf, AT(0), 16 * MIB, 2 * MIB, 0, "//anon");
		if (!side)
			pf_test_perf_mmap(&perf, AT(0), 18 * MIB, MIB, 3 * MIB + 0x1000,
					  "/absent/app");
		/* Generated code can adjoin a library only at the start of that one's file. */
		pf_test_perf_mmap(&perf, AT(0), 30 * MIB, 2 * MIB, 0, "//anon");
		pf_test_perf_mmap(&perf, AT(0), 32 * MIB, MIB, 0, "/absent/lib.so");
		pf_test_hit(&perf, AT(5), 16 * MIB + 0x10, 1);
		pf_test_hit(&perf, AT(5), 30 * MIB + 0x10, 1);
		ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded,
				 "app;[anon <1e00010>] 1\napp;[app <101010>] 1\n");
	}
}
END_TEST

START_TEST(advice_about_java_is_for_jvms)
{
	put_map(NULL);
	for (int jvm = 0; jvm < 2; jvm++) {
		struct pf_test_perf perf = { 0 };
		pf_test_scene(&perf);
		pf_test_perf_mmap(&perf, AT(3), 0x3000, 0x1000, 0,
				  jvm ? "/absent/libjvm.so" : "/absent/libcoreclr.so");
		pf_test_perf_mmap(&perf, AT(3), 0x5000, 0x1000, 0, "//anon");
		pf_test_hit(&perf, AT(4), 0x5010, 1);
		const char *messages = pf_test_read_perf(&perf, WITH_ADDRS()).messages;
		assert_has(messages, jvm ? "DumpPerfMapAtExit" : "DOTNET_PerfMapEnabled=1");
		assert_lacks(messages, jvm ? "DOTNET" : "java");
	}
}
END_TEST

/* Elixir's modules have names that a Java class could have. */
START_TEST(another_runtimes_names_are_not_read_as_java)
{
	struct pf_test_perf perf = { 0 };
	put_map("5000 100 Elixir.Shop.Cart::codeHeader\n5100 100 shop:total/1\n");
	pf_test_scene(&perf);
	pf_test_perf_mmap(&perf, AT(3), 0x3000, 0x1000, 0, "/absent/beam.smp");
	pf_test_perf_mmap(&perf, AT(3), 0x5000, 0x1000, 0, "//anon");
	pf_test_hit(&perf, AT(4), 0x5010, 1);
	pf_test_hit(&perf, AT(4), 0x5110, 1);
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded,
			 "app;Elixir.Shop.Cart::codeHeader_[j] 1\napp;shop:total/1_[j] 1\n");
}
END_TEST

START_TEST(a_profile_of_an_interpreter_alone_gets_its_hint)
{
	static const char *const cases[][2] = {
		{ "/absent/libpython3.11.so.1.0", "from Python 3.12 on" },
		{ "/absent/python2.7", "from Python 3.12 on" },
		{ "/absent/python3.13", "start it with PYTHONPERFSUPPORT=1" },
		{ "/absent/libruby.so.3.3", "--yjit-perf" },
	};
	put_map("5000 b py::f:a.py\n");
	for (size_t i = 0; i < 2 * PF_ARRAY_SIZE(cases); i++) {
		struct pf_test_perf perf = { 0 };
		uint64_t caller = i % 2 ? 0x5006 : 0x3100;
		pf_test_scene(&perf);
		pf_test_perf_mmap(&perf, AT(3), 0x3000, 0x1000, 0, cases[i / 2][0]);
		pf_test_perf_mmap(&perf, AT(3), 0x5000, 0x1000, 0, "//anon");
		pf_test_perf_sample(
			&perf, &(struct pf_test_sample){
				       AT(4), 0x3010, 1,
				       .chain = PF_TEST_WORDS(PERF_CONTEXT_USER, 0x3010, caller) });
		const char *messages = pf_test_read_perf(&perf, WITH_ADDRS()).messages;
		ck_assert_msg(!strstr(messages, cases[i / 2][1]) == (i % 2 == 1), "%s", messages);
	}
}
END_TEST

START_TEST(perfs_off_cpu_stacks_of_32_frames_are_marked)
{
	for (size_t depth = 31; depth <= 32; depth++) {
		struct pf_test_perf perf = { 0 };
		uint64_t chain[33] = { PERF_CONTEXT_USER };
		for (size_t i = 1; i <= depth; i++)
			chain[i] = 0x1010;
		pf_test_perf_event(&perf, (struct pf_test_event){ "offcpu-time", PERF_TYPE_SOFTWARE,
								  PERF_COUNT_SW_BPF_OUTPUT });
		pf_test_scene(&perf);
		pf_test_perf_sample(&perf,
				    &(struct pf_test_sample){ AT(100), 0x1010, 1,
							      .chain = { chain, depth + 1 } });
		struct pf_test_result result =
			pf_test_read_perf(&perf, (struct pf_reader_opts){ 0 });
		ck_assert(pf_string_starts(result.folded, "app;[truncated];") == (depth == 32));
		ck_assert(!strstr(result.messages, "keeps only 32 frames") == (depth < 32));
	}
}
END_TEST

PF_TEST_SUITE("perf_mappings", forks_run_the_code_of_a_parent_that_was_never_sampled,
	      generated_code_may_be_in_a_file,
	      a_missing_file_keeps_its_offsets_and_its_cause_beside_a_map,
	      moved_text_keeps_the_names_of_its_file,
	      memory_where_a_library_was_unloaded_does_not_get_its_names,
	      text_that_was_moved_before_the_recording_is_known_by_its_neighbours,
	      advice_about_java_is_for_jvms, another_runtimes_names_are_not_read_as_java,
	      a_profile_of_an_interpreter_alone_gets_its_hint,
	      perfs_off_cpu_stacks_of_32_frames_are_marked)
