/* Waits in built recordings: forms that need all CPUs, BPF or a newer kernel, and losses. */
#include "base/cursor.h"
#include "support/perf_scene.h"
#include "support/tracing_data.h"

#define FIELDS (PF_TEST_DEFAULT_FIELDS | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU)
#define WITH_SWITCH_EVENTS (UINT64_C(1) << 26)
#define MADE_UP_TIME (UINT64_MAX << 32)
#define SECONDS(n) ((n)*PF_NS_PER_S)

enum { IN = 0, OUT = PERF_RECORD_MISC_SWITCH_OUT, PREEMPTED = OUT | 1 << 14 };
enum { HERE = 0x1010, THERE = 0x1020, BPF_OUTPUT = 10 };

static struct pf_test_perf perf;

static void begin_with_clock(struct pf_test_event event, uint64_t period)
{
	perf = (struct pf_test_perf){ 0 };
	event.fields |= FIELDS;
	pf_test_perf_event(&perf, event);
	pf_test_perf_event(&perf, (struct pf_test_event){ "cpu-clock", PERF_TYPE_SOFTWARE,
							  .period = period, .fields = FIELDS });
	pf_test_scene(&perf);
}

static void begin(struct pf_test_event event)
{
	begin_with_clock(event, 1000000);
}

static void begin_switches(uint64_t flags)
{
	begin((struct pf_test_event){ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1,
				      .flags = flags });
}

static void add_switch(struct pf_test_origin at, uint16_t misc)
{
	pf_test_perf_begin(&perf, PERF_RECORD_SWITCH, misc);
	pf_test_perf_end(&perf, &at);
}

static void leave(struct pf_test_origin at, uint64_t ip, uint16_t misc)
{
	pf_test_hit(&perf, at, ip, 1);
	add_switch(at, misc);
}

/* Reads the recording, and spells its two addresses as "here" and "there". */
static struct pf_test_result read_with(uint32_t flags, enum pf_rule rule, const char *argument)
{
	struct pf_filter *filter;
	assert_ok(pf_filter_create(&filter));
	assert_ok(pf_filter_add(filter, PF_RULE_RENAME, ".*a\\.so.*10\\b.*=here"));
	assert_ok(pf_filter_add(filter, PF_RULE_RENAME, ".*a\\.so.*20\\b.*=there"));
	if (argument)
		assert_ok(pf_filter_add(filter, rule, argument));
	struct pf_test_result result = pf_test_read_perf(
		&perf, (struct pf_reader_opts){ .flags = PF_READ_ADDRS | flags, .filter = filter });
	pf_filter_destroy(filter);
	return result;
}

#define READ(flags) read_with(flags, 0, NULL)

START_TEST(tells_blocked_from_preempted_and_adds_running_time)
{
	for (int wall = 0; wall < 2; wall++) {
		begin_switches(WITH_SWITCH_EVENTS);
		leave(AT(100, .cpu = 1), HERE, OUT);
		add_switch(AT(150, .cpu = 2), IN);
		pf_test_hit(&perf, AT(160, .cpu = 2, .event = 1), THERE, 30);
		pf_test_hit(&perf, (struct pf_test_origin){ 170, .event = 1 }, THERE,
			    1000); /* Idle. */
		leave(AT(200, .cpu = 2), THERE, PREEMPTED);
		add_switch(AT(207), IN);
		ck_assert_str_eq(
			READ(wall ? PF_READ_WALL : PF_READ_OFF_CPU | PF_READ_CPU).folded,
			wall ? "app;here;[blocked] 50\napp;there 30\napp;there;[preempted] 7\n" :
			       "CPU-1;app;here;[blocked] 50\nCPU-2;app;there;[preempted] 7\n");
	}
}

START_TEST(a_tick_is_no_shorter_than_the_kernel_allows)
{
	begin_with_clock((struct pf_test_event){ "cs", PERF_TYPE_SOFTWARE,
						 PERF_COUNT_SW_CONTEXT_SWITCHES, 1,
						 .flags = WITH_SWITCH_EVENTS },
			 1);
	pf_test_hit(&perf, AT(160, .event = 1), THERE, 1);
	struct pf_test_result result = READ(PF_READ_WALL);
	ck_assert_str_eq(result.folded, "app;there 10000\n");
	assert_has(result.messages, "in place of -c");
}

START_TEST(closes_open_waits_but_not_those_of_the_dead)
{
	begin_switches(WITH_SWITCH_EVENTS);
	leave(AT(100), HERE, OUT);
	pf_test_perf_task(&perf, PERF_RECORD_EXIT, AT(200, .tid = 11), 10, 10);
	leave(AT(210, .tid = 11), THERE, OUT);
	pf_test_hit(&perf, AT(1000, .tid = 12, .event = 1), THERE, 30);
	ck_assert_str_eq(READ(PF_READ_OFF_CPU).folded, "app;here;[blocked] 900\n");
}

START_TEST(reports_lost_halves_of_waits)
{
	begin_switches(WITH_SWITCH_EVENTS);
	leave(AT(100), THERE, OUT);
	leave(AT(200), HERE, OUT);
	add_switch(AT(250), IN);
	add_switch(AT(300), OUT);
	add_switch(AT(305), IN);
	struct pf_test_result result = READ(PF_READ_OFF_CPU);
	ck_assert_str_eq(result.folded, "app;[truncated];[blocked] 5\napp;here;[blocked] 50\n");
	assert_has(result.messages, "1 of 3 samples (33.33%) were lost: the end of a wait");
	assert_has(result.messages, "the start of the wait was not sampled");
}

START_TEST(reads_the_switches_of_all_cpus)
{
	begin_switches(WITH_SWITCH_EVENTS);
	pf_test_hit(&perf, AT(99), HERE, 1);
	const struct pf_test_origin moments[] = { AT(100), { 101 }, { 159 }, AT(160) };
	for (size_t i = 0; i < PF_ARRAY_SIZE(moments); i++) {
		pf_test_perf_begin(&perf, PERF_RECORD_SWITCH_CPU_WIDE, i % 2 ? IN : OUT);
		pf_test_perf_add(&perf, 10 - moments[i].pid, sizeof(uint32_t));
		pf_test_perf_add(&perf, 10 - moments[i].pid, sizeof(uint32_t));
		pf_test_perf_end(&perf, &moments[i]);
	}
	ck_assert_str_eq(READ(PF_READ_OFF_CPU).folded, "app;here;[blocked] 60\n");
}

START_TEST(waits_for_a_deferred_stack)
{
	enum { DEFERRED = -640, COOKIE = 77, CALLCHAIN_DEFERRED = 22 };
	begin_switches(WITH_SWITCH_EVENTS | UINT64_C(3) << 38);
	for (uint64_t time = 100; time <= 200; time += 100) {
		pf_test_perf_sample(&perf, &(struct pf_test_sample){
						   AT(time - 1), .period = 1,
						   .chain = PF_TEST_WORDS(DEFERRED, COOKIE) });
		add_switch(AT(time), time == 100 ? OUT : PREEMPTED);
		add_switch(AT(time + time / 10), IN);
	}
	const uint64_t words[] = { COOKIE, 1, HERE };
	pf_test_perf_begin(&perf, CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER);
	for (size_t i = 0; i < PF_ARRAY_SIZE(words); i++)
		pf_test_perf_add(&perf, words[i], sizeof(*words));
	pf_test_perf_end(&perf, &AT(300));
	ck_assert_str_eq(READ(PF_READ_OFF_CPU).folded,
			 "app;here;[blocked] 10\napp;here;[preempted] 20\n");
}

static const char *filtered(enum pf_rule rule, const char *argument)
{
	const struct pf_test_origin other = { SECONDS(5), .pid = 20 };
	begin_switches(WITH_SWITCH_EVENTS);
	leave(AT(SECONDS(1)), HERE, OUT);
	pf_test_perf_comm(&perf, other, "other", true);
	pf_test_perf_mmap(&perf, other, 0x1000, 0x1000, 0, "/absent/a.so");
	leave(other, THERE, OUT);
	add_switch(AT(SECONDS(6)), IN);
	return read_with(PF_READ_OFF_CPU, rule, argument).folded;
}

START_TEST(filters_waits_and_cuts_them_to_the_time)
{
	ck_assert_str_eq(filtered(PF_RULE_TIME, "1,2"), "app;here;[blocked] 1000000000\n");
	ck_assert_str_eq(filtered(PF_RULE_TIME, "4.5,9"),
			 "app;here;[blocked] 500000000\nother;there;[blocked] 500000000\n");
	ck_assert_str_eq(filtered(PF_RULE_COMM, "^app"), "app;here;[blocked] 5000000000\n");
	ck_assert_str_eq(filtered(PF_RULE_ONLY_PID, "20"), "other;there;[blocked] 1000000000\n");
}

START_TEST(reads_perfs_own_sums)
{
	begin((struct pf_test_event){ "offcpu-time", PERF_TYPE_SOFTWARE, BPF_OUTPUT });
	pf_test_hit(&perf, AT(100, .event = 1), THERE, 30);
	pf_test_hit(&perf, AT(MADE_UP_TIME), HERE, 5000);
	ck_assert_str_eq(READ(PF_READ_WALL | PF_READ_CPU).folded,
			 "CPU-0;app;there 30\napp;here;[blocked] 5000\n");
}

START_TEST(reads_perfs_own_waits_from_raw_data)
{
	const struct __attribute__((packed)) {
		uint32_t pid, tid;
		uint64_t period, depth, chain[2], cgroup;
		uint32_t padding;
	} raw = { 10, 10, 700, 2, { PERF_CONTEXT_USER, HERE } };
	for (int plain = 0; plain < 2; plain++) {
		begin((struct pf_test_event){ "offcpu-time", PERF_TYPE_SOFTWARE, BPF_OUTPUT,
					      .fields = PERF_SAMPLE_RAW });
		pf_test_perf_sample(&perf, &(struct pf_test_sample){ { 900, .pid = 99 },
								     THERE,
								     1,
								     .raw = &raw,
								     .raw_size = sizeof(raw) });
		ck_assert_str_eq(READ(plain ? 0 : PF_READ_OFF_CPU).folded,
				 plain ? "app;here 700\n" : "app;here;[blocked] 700\n");
	}
}

START_TEST(gives_the_command_for_what_is_missing)
{
	begin_switches(0);
	pf_test_hit(&perf, AT(100), HERE, 1);
	assert_has(READ(PF_READ_OFF_CPU).messages, "when waits end; record with: perf record -e "
						   "context-switches/period=1/ --switch-events");

	begin_switches(WITH_SWITCH_EVENTS);
	add_switch(AT(100), OUT);
	add_switch(AT(200), IN);
	assert_has(READ(PF_READ_OFF_CPU).messages, "error: ");

	begin_switches(WITH_SWITCH_EVENTS);
	perf.events[1].config = PERF_COUNT_SW_PAGE_FAULTS;
	assert_has(READ(PF_READ_WALL).messages,
		   "running time; record with: perf record -e cpu-clock -e");
}

/* The fields hold other ids than the sample does, as when perf runs in a container. */
static void add_sched_switch(struct pf_test_origin at, uint64_t ip, uint32_t state, uint32_t next)
{
	const uint32_t raw[] = { 0, 0, at.tid ? at.tid + 500 : 0, state, next ? next + 500 : 0 };
	pf_test_perf_sample(
		&perf, &(struct pf_test_sample){ at, ip, 1, .raw = raw, .raw_size = sizeof(raw) });
}

START_TEST(pairs_sched_switch_with_itself)
{
	enum { RUNNING = 0, SLEEPING = 1, ZOMBIE = 0x20, RUNNING_PLUS = 0x100 };
	begin((struct pf_test_event){ "sched:sched_switch", PERF_TYPE_TRACEPOINT, 7, 1,
				      PERF_SAMPLE_RAW });
	pf_test_tracing_data(&perf.tracing_data, PF_HOST_BIG_ENDIAN, 7,
			     PF_TEST_FIELD("pid_t prev_pid", 8, 4, 1)
				     PF_TEST_FIELD("long prev_state", 12, 4, 1)
					     PF_TEST_FIELD("pid_t next_pid", 16, 4, 1));
	add_sched_switch(AT(100, .tid = 10), HERE, SLEEPING, 0);
	add_sched_switch((struct pf_test_origin){ 140 }, 0, RUNNING, 11);
	add_sched_switch(AT(150, .tid = 11), THERE, RUNNING_PLUS, 10);
	pf_test_perf_task(&perf, PERF_RECORD_EXIT, AT(155, .tid = 10), 10, 10);
	add_sched_switch(AT(157, .tid = 10), HERE, ZOMBIE, 11);
	add_sched_switch(AT(200, .tid = 11), THERE, SLEEPING, 0);
	add_sched_switch((struct pf_test_origin){ 1200 }, 0, RUNNING, 99);
	struct pf_test_result result = READ(PF_READ_OFF_CPU);
#ifdef HAVE_TRACEEVENT
	ck_assert_str_eq(
		result.folded,
		"app;here;[blocked] 50\napp;there;[blocked] 1000\napp;there;[preempted] 7\n");
#else
	assert_has(result.messages, "libtraceevent");
#endif
}

PF_TEST_SUITE("off-cpu", tells_blocked_from_preempted_and_adds_running_time,
	      a_tick_is_no_shorter_than_the_kernel_allows,
	      closes_open_waits_but_not_those_of_the_dead, reports_lost_halves_of_waits,
	      reads_the_switches_of_all_cpus, waits_for_a_deferred_stack,
	      filters_waits_and_cuts_them_to_the_time, reads_perfs_own_sums,
	      reads_perfs_own_waits_from_raw_data, gives_the_command_for_what_is_missing,
	      pairs_sched_switch_with_itself)
