/* Threads, processes and mappings as of each sample's time. */
#include "support/perf_scene.h"
#include "tasks/space.h"

#define IN(pid_, time_) ((struct pf_test_origin){ .time = (time_), .pid = (pid_) })

START_TEST(a_fork_has_its_parents_mappings_until_they_differ)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_perf_task(&perf, PERF_RECORD_FORK, IN(20, 3), 10, 10);
	pf_test_hit(&perf, IN(20, 4), 0x1010, 1);
	pf_test_perf_mmap(&perf, AT(5), 0x1000, 0x1000, 0, "/absent/b.so");
	pf_test_hit(&perf, IN(20, 6), 0x1010, 2);
	pf_test_hit(&perf, AT(7), 0x1010, 4);
	ck_assert_str_eq(
		pf_test_read_perf(&perf, (struct pf_reader_opts){ .flags = PF_READ_PID }).folded,
		"app-10;[b.so] 4\napp-20;[a.so] 3\n");
}
END_TEST

START_TEST(an_exec_voids_the_mappings_and_a_rename_does_not)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_hit(&perf, AT(3), 0x1010, 1);
	pf_test_perf_comm(&perf, AT(4), "renamed", false);
	pf_test_hit(&perf, AT(5), 0x1010, 2);
	pf_test_perf_comm(&perf, AT(6), "next", true);
	pf_test_hit(&perf, AT(7), 0x1010, 4);
	ck_assert_str_eq(pf_test_read_perf(&perf, (struct pf_reader_opts){ 0 }).folded,
			 "app;[a.so] 1\nnext;[unknown] 4\nrenamed;[a.so] 2\n");
}
END_TEST

START_TEST(a_mapping_replaces_only_what_it_overlaps)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_hit(&perf, AT(3), 0x1500, 1);
	pf_test_perf_mmap(&perf, AT(4), 0x1400, 0x400, 0x7000, "/absent/b.so");
	const uint64_t addresses[] = { 0x13ff, 0x1500, 0x1800, 0x2000 };
	for (size_t i = 0; i < PF_ARRAY_SIZE(addresses); i++)
		pf_test_hit(&perf, AT(5), addresses[i], 2);
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded,
			 "app;[a.so <3ff>] 2\napp;[a.so <500>] 1\napp;[a.so <800>] 2\n"
			 "app;[b.so <7100>] 2\napp;[unknown <2000>] 2\n");
}
END_TEST

START_TEST(a_reused_pid_starts_afresh_and_an_exited_one_lingers)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_perf_comm(&perf, IN(5, 2), "shell", true);
	pf_test_perf_mmap(&perf, IN(5, 2), 0x1000, 0x1000, 0, "/absent/sh");
	pf_test_perf_task(&perf, PERF_RECORD_EXIT, AT(3), 5, 5);
	pf_test_hit(&perf, AT(4), 0x1010, 1);
	pf_test_perf_task(&perf, PERF_RECORD_FORK, AT(5), 5, 5);
	pf_test_hit(&perf, AT(6), 0x1010, 2);
	ck_assert_str_eq(pf_test_read_perf(&perf, (struct pf_reader_opts){ 0 }).folded,
			 "app;[a.so] 1\nshell;[sh] 2\n");
}
END_TEST

START_TEST(threads_outlive_their_leader_and_many_other_exits)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_perf_task(&perf, PERF_RECORD_FORK, AT(3, .tid = 11), 10, 10);
	pf_test_perf_task(&perf, PERF_RECORD_EXIT, AT(4), 1, 1);
	for (uint32_t pid = 100; pid < 30000; pid++) {
		pf_test_perf_task(&perf, PERF_RECORD_FORK, IN(pid, pid * PF_NS_PER_S), 10, 11);
		pf_test_perf_task(&perf, PERF_RECORD_EXIT, IN(pid, pid * PF_NS_PER_S + 1), 10, 11);
	}
	pf_test_hit(&perf, AT(40000 * PF_NS_PER_S, .tid = 11), 0x1010, 1);
	ck_assert_str_eq(
		pf_test_read_perf(&perf, (struct pf_reader_opts){ .flags = PF_READ_TID }).folded,
		"app-10/11;[a.so] 1\n");
}
END_TEST

START_TEST(threads_without_a_name_are_called_as_perf_calls_them)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_hit(&perf, IN(0, 3), 0x1010, 1);
	pf_test_hit(&perf, IN(77, 4), 0x1010, 2);
	ck_assert_str_eq(pf_test_read_perf(&perf, (struct pf_reader_opts){ 0 }).folded,
			 ":77;[unknown] 2\nswapper;[unknown] 1\n");
}
END_TEST

START_TEST(a_driver_is_kernel_code_and_the_vdso_is_not)
{
	struct pf_test_perf perf = { .os_release = "0.0.0-other" };
	const uint64_t text = UINT64_C(0xffffffff81000000), driver = UINT64_C(0xffffffffc0000000);
	const char symbols[] = "ffffffff9a000000 T _text\nffffffff9a000100 T "
			       "do_write\nffffffff9a000200 T _etext\n";
	pf_test_scene(&perf);
	pf_test_perf_mmap(&perf, IN(UINT32_MAX, 0), text, 0x1000, text, "[kernel.kallsyms]_text");
	pf_test_perf_mmap(&perf, IN(UINT32_MAX, 0), driver, 0x1000, 0,
			  "/lib/modules/0.0.0-other/xfs.ko");
	pf_test_perf_mmap(&perf, AT(3), 0x7000, 0x1000, 0, "[vdso]");
	pf_test_perf_sample(
		&perf, &(struct pf_test_sample){
			       AT(4), driver + 8, 1, true,
			       .chain = PF_TEST_WORDS(PERF_CONTEXT_KERNEL, driver + 8, text + 0x120,
						      PERF_CONTEXT_USER, 0x7010) });
	struct pf_reader_opts opts = { .kallsyms =
					       pf_test_file("symbols", symbols, strlen(symbols)) };
	ck_assert_str_eq(pf_test_read_perf(&perf, opts).folded,
			 "app;[vdso];do_write_[k];[xfs.ko]_[k] 1\n");
}
END_TEST

START_TEST(spaces_agree_with_a_table_of_every_address)
{
	enum { SPACES = 4, SIZE = 200 };
	/* What each address maps to, plus 1; 0 where it is unmapped. */
	uint64_t truth[SPACES][SIZE] = { 0 };
	struct pf_space *spaces[SPACES] = { 0 };
	struct pf_space_pool pool = { 0 };
	unsigned int seed = 1;
	for (uint64_t step = 0; step < 5000; step++) {
		int one = rand_r(&seed) % SPACES, other = rand_r(&seed) % SPACES;
		uint64_t start = rand_r(&seed) % (SIZE - 20), end = start + rand_r(&seed) % 20;
		bool removes = step % 7 == 0;
		if (step % 50 == 0) {
			struct pf_space *copy = pf_space_share(spaces[other]);
			pf_space_release(&pool, spaces[one]);
			spaces[one] = copy;
			memmove(truth[one], truth[other], sizeof(truth[one]));
		}
		struct pf_mapping mapping = { start, end, step * SIZE,
					      removes ? NULL : (void *)&pool };
		bool conflicts = pf_space_conflicts(spaces[one], mapping), differs = false;
		for (uint64_t at = start; at < end; at++)
			differs |= truth[one][at] != 0;
		assert_ok(pf_space_map(&pool, &spaces[one], mapping));
		for (uint64_t at = start; at < end; at++)
			truth[one][at] = removes ? 0 : mapping.offset + at - start + 1;
		bool agrees = conflicts == differs || start == end;
		for (uint64_t at = 0; at < SIZE; at++) {
			const struct pf_mapping *found = pf_space_find(spaces[other], at);
			agrees &= truth[other][at] ==
				  (found ? found->offset + at - found->start + 1 : 0);
			if (found)
				continue;
			struct pf_mapping gap = pf_space_around(spaces[other], at);
			agrees &= gap.start <= at && at < gap.end &&
				  (!gap.start || truth[other][gap.start - 1]) &&
				  (gap.end == UINT64_MAX || truth[other][gap.end]);
			for (uint64_t in = gap.start; in < pf_min(gap.end, SIZE); in++)
				agrees &= !truth[other][in];
		}
		ck_assert_msg(agrees, "at step %d", (int)step);
	}
	ck_assert_uint_le(pool.size, (size_t)SPACES * SIZE);
	pf_space_pool_deinit(&pool);
}
END_TEST

START_TEST(forks_of_a_process_with_many_mappings_stay_small)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	/* A copy of the mappings for each fork would take 12 GB. */
	for (uint64_t i = 20000; i > 1; i--)
		pf_test_perf_mmap(&perf, AT(3), i << 12, 0x1000, 0, "/absent/b.so");
	for (uint32_t pid = 100; pid < 20100; pid++) {
		pf_test_perf_task(&perf, PERF_RECORD_FORK, IN(pid, 4), 10, 10);
		pf_test_perf_mmap(&perf, IN(pid, 4), (uint64_t)pid << 12, 0x1000, 0,
				  "/absent/c.so");
	}
	pf_test_hit(&perf, IN(100, 5), 100 << 12, 1);
	pf_test_hit(&perf, IN(100, 5), 101 << 12, 2);
	ck_assert_str_eq(pf_test_read_perf(&perf, (struct pf_reader_opts){ 0 }).folded,
			 "app;[b.so] 2\napp;[c.so] 1\n");
}
END_TEST

START_TEST(a_fork_is_followed_in_a_recording_without_times)
{
	struct pf_test_perf perf = { 0 };
	pf_test_perf_event(&perf, CYCLES(.fields = PF_TEST_DEFAULT_FIELDS & ~PERF_SAMPLE_TIME));
	pf_test_scene(&perf);
	pf_test_perf_task(&perf, PERF_RECORD_FORK, IN(20, 3), 10, 10);
	pf_test_hit(&perf, IN(20, 4), 0x1010, 1);
	ck_assert_str_eq(pf_test_read_perf(&perf, (struct pf_reader_opts){ 0 }).folded,
			 "app;[a.so] 1\n");
}
END_TEST

START_TEST(a_task_that_is_being_reaped_has_no_made_up_id)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_hit(&perf, (struct pf_test_origin){ 3, UINT32_MAX, 10 }, 0x1010, 1);
	pf_test_hit(&perf, AT(4, .tid = UINT32_MAX), 0x1010, 2);
	ck_assert_str_eq(
		pf_test_read_perf(&perf, (struct pf_reader_opts){ .flags = PF_READ_TID }).folded,
		"app-10/10;[a.so] 1\napp-10/?;[a.so] 2\n");
}
END_TEST

PF_TEST_SUITE("perf_tasks", a_fork_has_its_parents_mappings_until_they_differ,
	      an_exec_voids_the_mappings_and_a_rename_does_not,
	      a_mapping_replaces_only_what_it_overlaps,
	      a_reused_pid_starts_afresh_and_an_exited_one_lingers,
	      threads_outlive_their_leader_and_many_other_exits,
	      threads_without_a_name_are_called_as_perf_calls_them,
	      a_driver_is_kernel_code_and_the_vdso_is_not,
	      spaces_agree_with_a_table_of_every_address,
	      forks_of_a_process_with_many_mappings_stay_small,
	      a_fork_is_followed_in_a_recording_without_times,
	      a_task_that_is_being_reaped_has_no_made_up_id)
