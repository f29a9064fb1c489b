/* What samples mean: groups, hybrid CPUs, deferred chains, branch stacks, limits and losses. */
#include "support/perf_scene.h"

#define WITH_ID (PF_TEST_DEFAULT_FIELDS | PERF_SAMPLE_ID)
#define CONTEXT_DEFERRED ((uint64_t)-640)
#define RECORD_DEFERRED 22
#define FLAG_FREQ (1 << 10)
#define FORMAT_LOST (1 << 4)
#define IN_KERNEL UINT64_C(0xffffffff81000010)
#define KERNEL_FRAME "[kernel.kallsyms <ffffffff81000010>]_[k]"

static struct pf_test_result read_again(struct pf_reader_opts opts)
{
	return pf_test_read_path(pf_test_path("perf.data"), opts);
}

START_TEST(hybrid_cores_are_summed)
{
	struct pf_test_perf perf = { 0 };
	const char *names[] = { "cpu_atom/cycles/", "cpu_core/cycles/", "cpu_core/instructions/" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(names); i++)
		pf_test_perf_event(&perf, (struct pf_test_event){ names[i], .fields = WITH_ID });
	pf_test_scene(&perf);
	pf_test_hit(&perf, AT(9, .event = 2), 0x1010, 5);
	pf_test_hit(&perf, AT(10, .event = 1), 0x1010, 990);
	pf_test_hit(&perf, AT(11), 0x1010, 10);
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded, "app;[a.so <10>] 1000\n");
	ck_assert_str_eq(read_again(WITH_ADDRS(.event = "cycles")).folded,
			 "app;[a.so <10>] 1000\n");
	ck_assert_str_eq(read_again(WITH_ADDRS(.event = "cpu_atom/cycles/")).folded,
			 "app;[a.so <10>] 10\n");
	ck_assert_str_eq(read_again(WITH_ADDRS(.event = "1")).folded, "app;[a.so <10>] 990\n");
	ck_assert_str_eq(read_again(WITH_ADDRS(.weight = "samples")).folded, "app;[a.so <10>] 2\n");
	assert_has(read_again(WITH_ADDRS(.event = "cyc")).messages,
		   "there is no event cyc; it has: cpu_atom/cycles/");
}
END_TEST

START_TEST(a_leader_samples_for_its_group)
{
	struct pf_test_perf perf = { 0 };
	uint64_t format =
		PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED | FORMAT_LOST;
	pf_test_perf_event(&perf,
			   CYCLES(.fields = WITH_ID | PERF_SAMPLE_READ, .read_format = format));
	pf_test_perf_event(&perf,
			   (struct pf_test_event){ "faults", .fields = WITH_ID | PERF_SAMPLE_READ,
						   .read_format = format });
	pf_test_scene(&perf);
	const uint64_t totals[][2] = { { 100, 4 }, { 250, 4 }, { 300, 9 } };
	for (uint64_t i = 0; i < PF_ARRAY_SIZE(totals); i++)
		pf_test_perf_sample(
			&perf,
			&(struct pf_test_sample){
				AT(10 + i), 0x1010 + i, 1,
				.values = PF_TEST_WORDS(2, 77, totals[i][0], pf_test_perf_id(0), 0,
							totals[i][1], pf_test_perf_id(1), 0) });
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded,
			 "app;[a.so <10>] 100\napp;[a.so <11>] 150\napp;[a.so <12>] 50\n");
	ck_assert_str_eq(read_again(WITH_ADDRS(.event = "faults")).folded,
			 "app;[a.so <10>] 4\napp;[a.so <12>] 5\n");
}
END_TEST

static void add_deferred_sample(struct pf_test_perf *perf, struct pf_test_origin at,
				uint64_t cookie, uint64_t period)
{
	pf_test_perf_sample(perf, &(struct pf_test_sample){
					  at, IN_KERNEL, period, true,
					  .chain = PF_TEST_WORDS(PERF_CONTEXT_KERNEL, IN_KERNEL,
								 CONTEXT_DEFERRED, cookie) });
}

static void add_deferred_chain(struct pf_test_perf *perf, struct pf_test_origin at, uint64_t cookie,
			       uint64_t ip)
{
	const uint64_t words[] = { cookie, 2, ip, 0x1301 };
	pf_test_perf_begin(perf, RECORD_DEFERRED, PERF_RECORD_MISC_USER);
	for (size_t i = 0; i < PF_ARRAY_SIZE(words); i++)
		pf_test_perf_add(perf, words[i], 8);
	pf_test_perf_end(perf, &at);
}

START_TEST(deferred_chains_join_their_samples)
{
	struct pf_test_perf perf = { .os_release = "0.0.0-other" };
	pf_test_scene(&perf);
	add_deferred_sample(&perf, AT(10), 7, 1);
	add_deferred_sample(&perf, AT(11), 7, 2);
	add_deferred_sample(&perf, AT(12, .tid = 11), 7, 100);
	add_deferred_chain(&perf, AT(13), 7, 0x1010);
	pf_test_perf_sample(
		&perf, &(struct pf_test_sample){ AT(14), 0x1020, 10,
						 .chain = PF_TEST_WORDS(CONTEXT_DEFERRED, 8) });
	add_deferred_chain(&perf, AT(15), 8, 0x1020);
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded,
			 "app;[a.so <300>];[a.so <10>];" KERNEL_FRAME " 3\n"
			 "app;[a.so <300>];[a.so <20>] 10\n"
			 "app;[truncated];" KERNEL_FRAME " 100\n");
}
END_TEST

START_TEST(a_branch_record_in_call_stack_mode_is_the_stack)
{
	struct pf_test_perf perf = { .os_release = "0.0.0-other" };
	pf_test_perf_event(
		&perf,
		CYCLES(.fields = PF_TEST_DEFAULT_FIELDS | PERF_SAMPLE_BRANCH_STACK,
		       .branch_type = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_HW_INDEX));
	pf_test_scene(&perf);
	struct pf_test_words calls = PF_TEST_WORDS(0x1200, 0x1100, 0, 0x1300, 0x11f0, 0);
	pf_test_perf_sample(&perf,
			    &(struct pf_test_sample){
				    AT(10), 0x1110, 1, .branches = calls,
				    .chain = PF_TEST_WORDS(PERF_CONTEXT_USER, 0x1110, 0xbad) });
	pf_test_perf_sample(
		&perf,
		&(struct pf_test_sample){ AT(11), IN_KERNEL, 2, true, .branches = calls,
					  .chain = PF_TEST_WORDS(PERF_CONTEXT_KERNEL, IN_KERNEL) });
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded,
			 "app;[a.so <300>];[a.so <200>];[a.so <100>];" KERNEL_FRAME " 2\n"
			 "app;[a.so <300>];[a.so <200>];[a.so <110>] 1\n");
}
END_TEST

START_TEST(other_branch_records_are_not_stacks)
{
	struct pf_test_perf perf = { 0 };
	pf_test_perf_event(&perf,
			   CYCLES(.fields = PF_TEST_DEFAULT_FIELDS | PERF_SAMPLE_BRANCH_STACK,
				  .branch_type = PERF_SAMPLE_BRANCH_ANY));
	pf_test_scene(&perf);
	pf_test_perf_sample(
		&perf, &(struct pf_test_sample){ AT(10), 0x1110, 1,
						 .branches = PF_TEST_WORDS(0x1200, 0x1100, 0) });
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded, "app;[a.so <110>] 1\n");
}
END_TEST

START_TEST(a_chain_is_truncated_only_at_the_depth_limit)
{
	struct pf_test_perf perf = { 0 };
	pf_test_perf_event(&perf, CYCLES(.max_stack = 3));
	pf_test_scene(&perf);
	pf_test_perf_sample(&perf,
			    &(struct pf_test_sample){
				    AT(10), 0x1010, 1,
				    .chain = PF_TEST_WORDS(PERF_CONTEXT_USER, 0x1010, 0xbad) });
	pf_test_perf_sample(
		&perf, &(struct pf_test_sample){
			       AT(11), 0x1010, 2,
			       .chain = PF_TEST_WORDS(PERF_CONTEXT_USER, 0x1010, 0x1021, 0x1021) });
	struct pf_test_result got = pf_test_read_perf(&perf, (struct pf_reader_opts){ 0 });
	ck_assert_str_eq(got.folded,
			 "app;[truncated];[a.so];[a.so];[a.so] 2\napp;[unknown];[a.so] 1\n");
	assert_has(got.messages, "1 of 2 samples (50.00%) have a truncated stack: the call chain "
				 "reached its depth limit");
}
END_TEST

static void add_loss(struct pf_test_perf *perf, uint32_t type, uint64_t time, uint64_t count)
{
	pf_test_perf_begin(perf, type, 0);
	if (type == PERF_RECORD_LOST)
		pf_test_perf_add(perf, pf_test_perf_id(0), 8);
	pf_test_perf_add(perf, count, 8);
	pf_test_perf_end(perf, &AT(time));
}

START_TEST(one_loss_told_twice_counts_once)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_hit(&perf, AT(10), 0x1010, 1);
	add_loss(&perf, PERF_RECORD_LOST, 11, 2);
	add_loss(&perf, PERF_RECORD_LOST, 12, 4);
	add_loss(&perf, PERF_RECORD_LOST_SAMPLES, 13, 3); /* The hardware's own. */
	add_loss(&perf, PERF_RECORD_LOST_SAMPLES, 0, 6);  /* perf's total at exit. */
	assert_has(pf_test_read_perf(&perf, WITH_ADDRS()).messages,
		   "9 of 10 samples (90.00%) were lost");
}
END_TEST

/* As in a recording by a perf before 6.0, or by one that was killed. */
START_TEST(a_loss_counts_without_a_total_at_exit)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_hit(&perf, AT(10), 0x1010, 1);
	add_loss(&perf, PERF_RECORD_LOST, 11, 1);
	add_loss(&perf, PERF_RECORD_LOST, 12, 2);
	assert_has(pf_test_read_perf(&perf, WITH_ADDRS()).messages,
		   "3 of 4 samples (75.00%) were lost");
}
END_TEST

START_TEST(a_clock_without_periods_still_weighs_nanoseconds)
{
	struct pf_test_perf perf = { 0 };
	pf_test_perf_event(&perf, (struct pf_test_event){
					  "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK,
					  4000, PF_TEST_DEFAULT_FIELDS & ~PERF_SAMPLE_PERIOD,
					  .flags = FLAG_FREQ });
	pf_test_scene(&perf);
	pf_test_hit(&perf, AT(10), 0x1010, 0);
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded, "app;[a.so <10>] 250000\n");
}
END_TEST

START_TEST(an_events_exact_name_chooses_it_alone)
{
	struct pf_test_perf perf = { 0 };
	const char *names[] = { "cycles:u", "cycles", "faults/period=2/", "faults/no-inherit/" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(names); i++)
		pf_test_perf_event(&perf, (struct pf_test_event){ names[i], .fields = WITH_ID });
	pf_test_scene(&perf);
	for (uint32_t i = 0; i < PF_ARRAY_SIZE(names); i++)
		pf_test_hit(&perf, AT(10, .event = i), 0x1010, 1 << i);
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS(.event = "cycles")).folded,
			 "app;[a.so <10>] 2\n");
	ck_assert_str_eq(read_again(WITH_ADDRS(.event = "faults/period=2/")).folded,
			 "app;[a.so <10>] 4\n");
	struct pf_test_result got = read_again(WITH_ADDRS(.event = "faults"));
	ck_assert_str_eq(got.folded, "app;[a.so <10>] 12\n");
	assert_has(got.messages, "the sum of faults/period=2/, faults/no-inherit/");
}
END_TEST

START_TEST(junk_in_the_users_chain_is_no_marker)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_perf_sample(&perf,
			    &(struct pf_test_sample){
				    AT(10), 0x1010, 1,
				    .chain = PF_TEST_WORDS(PERF_CONTEXT_USER, 0x1010, UINT64_MAX,
							   0x1021, PERF_CONTEXT_KERNEL, 0x1031) });
	ck_assert_str_eq(pf_test_read_perf(&perf, (struct pf_reader_opts){ 0 }).folded,
			 "app;[a.so];[unknown];[a.so];[unknown];[a.so] 1\n");
}
END_TEST

START_TEST(a_total_that_overflows_is_not_listed)
{
	struct pf_test_perf perf = { 0 };
	struct pf_reader *reader;
	struct pf_output *out;
	pf_test_scene(&perf);
	pf_test_hit(&perf, AT(10), 0x1010, UINT64_MAX);
	pf_test_hit(&perf, AT(11), 0x1010, 2);
	assert_has(pf_test_read_perf(&perf, WITH_ADDRS()).messages, "error: ");
	assert_ok(pf_reader_create(pf_test_path("perf.data"), NULL, &reader));
	assert_ok(pf_output_create(pf_test_path("events"), &out));
	assert_error(pf_reader_write_events(reader, out), "add up to more than");
	pf_output_destroy(out);
	pf_reader_destroy(reader);
}
END_TEST

PF_TEST_SUITE("perf_samples", hybrid_cores_are_summed, a_leader_samples_for_its_group,
	      deferred_chains_join_their_samples, a_branch_record_in_call_stack_mode_is_the_stack,
	      other_branch_records_are_not_stacks, a_chain_is_truncated_only_at_the_depth_limit,
	      one_loss_told_twice_counts_once, a_loss_counts_without_a_total_at_exit,
	      a_clock_without_periods_still_weighs_nanoseconds,
	      an_events_exact_name_chooses_it_alone, junk_in_the_users_chain_is_no_marker,
	      a_total_that_overflows_is_not_listed)
