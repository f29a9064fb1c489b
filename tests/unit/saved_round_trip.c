/*
 * A saved profile gives the bytes of its recording. The recordings are seeded and random, with
 * three events, waits, tracepoint fields, generated code and losses, and so are the options.
 */
#include "base/output.h"
#include "input/reader.h"
#include "saved/saved.h"
#include "support/perf_scene.h"
#include "support/random.h"
#include "support/tracing_data.h"

#include <inttypes.h>
#include <stdio.h>

#define SEEDS 40
#define READS 12
#define THREADS 4
#define FIELDS (PF_TEST_DEFAULT_FIELDS | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU)
#define WITH_SWITCH_EVENTS (UINT64_C(1) << 26)
#define MS UINT64_C(1000000)
#define TRACEPOINT_ID 7

enum { CLOCK, SWITCHES, TRACEPOINT };
enum { FILE_START = 0x1000, CODE_START = 0x7000000, NOWHERE = 0x5550000 };

/* Each spans 0x100 bytes from CODE_START on, and the last 0x100 have no name. */
static const char *const generated[] = {
	"long acme.Engine.run(long, int[])",
	"Lacme/Engine;::run(J)J",
	"acme.Engine::outer(Engine.java:5);acme.Engine::inner(Engine.java:9)",
	"acme.Engine::outer(Engine.java:6);acme.Engine::inner(Engine.java:9)",
	"acme/Engine.lone_[i]",
	"acme/Engine.slow_[0]",
	"Interpreter",
	"odd; name\twith blanks",
};

/* clang-format off */
static const char tracepoint_fields[] =
	PF_TEST_FIELD("int bytes", 8, 4, 1)
	PF_TEST_FIELD("char name[4]", 12, 4, 1);
/* clang-format on */

static void write_map(void)
{
	PF_AUTO_BUF struct pf_buf map = { 0 };
	for (size_t i = 0; i < PF_ARRAY_SIZE(generated); i++)
		pf_buf_printf(&map, "%zx 100 %s\n", CODE_START + 0x100 * i, generated[i]);
	pf_test_file("perf-10.map", map.data, map.len);
}

static uint64_t random_address(uint64_t *seed, bool has_strays)
{
	uint32_t place = pf_test_random(seed, has_strays ? 8 : 7);
	if (place < 2)
		return FILE_START + 0x10 * (1 + pf_test_random(seed, 6));
	if (place < 7)
		return CODE_START + 0x10 +
		       0x100 * pf_test_random(seed, PF_ARRAY_SIZE(generated) + has_strays);
	return NOWHERE + pf_test_random(seed, 3);
}

static void add_sample(struct pf_test_perf *perf, struct pf_test_origin at, bool has_strays,
		       uint64_t *seed)
{
	uint64_t chain[8] = { PERF_CONTEXT_USER };
	size_t count = 2 + pf_test_random(seed, 6);
	struct {
		uint64_t common;
		int32_t bytes;
		char name[4];
		uint32_t padding;
	} __attribute__((packed)) raw = { 0, (int32_t)pf_test_random(seed, 50) - 5 };
	memset(raw.name, 'a', pf_test_random(seed, 5));
	for (size_t i = 1; i < count; i++)
		chain[i] = random_address(seed, has_strays);
	pf_test_perf_sample(perf, &(struct pf_test_sample){
					  at, chain[1],
					  at.event == CLOCK ? 1 + pf_test_random(seed, 3 * MS) : 1,
					  .chain = { chain, count }, .raw = &raw,
					  .raw_size = sizeof(raw) });
}

static void add_switch(struct pf_test_perf *perf, struct pf_test_origin at, uint16_t misc)
{
	pf_test_perf_begin(perf, PERF_RECORD_SWITCH, misc);
	pf_test_perf_end(perf, &at);
}

static void add_loss(struct pf_test_perf *perf, struct pf_test_origin at)
{
	pf_test_perf_begin(perf, PERF_RECORD_LOST, 0);
	pf_test_perf_add(perf, pf_test_perf_id(at.event), sizeof(uint64_t));
	pf_test_perf_add(perf, 3, sizeof(uint64_t));
	pf_test_perf_end(perf, &at);
}

static const char *make_recording(bool has_strays, uint64_t *seed)
{
	static const char *const names[] = { "pool-1", "pool-2", "main thread" };
	struct pf_test_perf perf = { .hostname = "web1", .pipe = pf_test_random(seed, 4) == 0 };
	PF_AUTO_BUF struct pf_buf file = { 0 };
	bool is_waiting[THREADS] = { 0 };
	pf_test_perf_event(&perf,
			   (struct pf_test_event){ "cpu-clock", PERF_TYPE_SOFTWARE, .period = MS,
						   .fields = FIELDS, .max_stack = 7 });
	pf_test_perf_event(
		&perf, (struct pf_test_event){
			       "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1, FIELDS,
			       .flags = pf_test_random(seed, 5) ? WITH_SWITCH_EVENTS : 0 });
	pf_test_perf_event(&perf,
			   (struct pf_test_event){ "test:write", PERF_TYPE_TRACEPOINT,
						   TRACEPOINT_ID, 1, FIELDS | PERF_SAMPLE_RAW });
	pf_test_tracing_data(&perf.tracing_data, false, TRACEPOINT_ID, tracepoint_fields);
	pf_test_scene(&perf);
	pf_test_perf_mmap(&perf, AT(3), CODE_START, 0x1000, 0, "//anon");
	for (uint64_t time = 10, left = 30 + pf_test_random(seed, 150); left--;
	     time += 1 + pf_test_random(seed, 4 * MS)) {
		uint32_t thread = pf_test_random(seed, THREADS), action = pf_test_random(seed, 20);
		struct pf_test_origin at =
			AT(time, .tid = 10 + thread, .cpu = pf_test_random(seed, 3));
		at.event = action < 10 ? CLOCK : action < 15 ? SWITCHES : TRACEPOINT;
		if (is_waiting[thread] && action)
			add_switch(&perf, at, 0);
		else if (action == 1)
			pf_test_perf_comm(&perf, at, names[pf_test_random(seed, 3)], false);
		else if (action == 2)
			add_loss(&perf, at);
		else if (action != 10)
			add_sample(&perf, at, has_strays, seed);
		is_waiting[thread] = !is_waiting[thread] && at.event == SWITCHES;
		if (is_waiting[thread])
			add_switch(&perf, at, PERF_RECORD_MISC_SWITCH_OUT | (action % 2) << 14);
	}
	pf_test_perf_finish(&perf, &file);
	return pf_test_file("perf.data", file.data, file.len);
}

static struct pf_filter *random_filter(uint64_t *seed)
{
	static const struct {
		enum pf_rule rule;
		const char *argument;
	} rules[] = {
		{ PF_RULE_TIME, "0.01,0.05" },	 { PF_RULE_TIME, "0.0405," },
		{ PF_RULE_COMM, "pool|app" },	 { PF_RULE_ONLY_PID, "10" },
		{ PF_RULE_INCLUDE, "inner|<2" }, { PF_RULE_EXCLUDE, "int\\[" },
		{ PF_RULE_RENAME, "acme=x" },	 { PF_RULE_FOCUS, "run" },
		{ PF_RULE_HIDE, "Interpreter" }, { PF_RULE_FOLD_RECURSION },
		{ PF_RULE_MERGE_THREADS },
	};
	struct pf_filter *filter;
	assert_ok(pf_filter_create(&filter));
	for (size_t i = 0; i < PF_ARRAY_SIZE(rules); i++)
		if (pf_test_random(seed, 6) == 0)
			assert_ok(pf_filter_add(filter, rules[i].rule, rules[i].argument));
	return filter;
}

static struct pf_reader_opts random_options(uint64_t *seed)
{
	static const uint32_t flags[] = { PF_READ_PID,	   PF_READ_TID,	       PF_READ_NO_COMM,
					  PF_READ_CPU,	   PF_READ_HOST,       PF_READ_NO_INLINE,
					  PF_READ_SRCLINE, PF_READ_SIGNATURES, PF_READ_ADDRS };
	static const struct pf_reader_opts choices[] = {
		{ 0 },
		{ .weight = "samples" },
		{ .event = "cs" },
		{ .event = "2" },
		{ .flags = PF_READ_OFF_CPU },
		{ .flags = PF_READ_WALL },
		{ .flags = PF_READ_WALL, .weight = "samples" },
		{ .weight = "bytes" },
		{ .field_frame = "name" },
		{ .event = "test:write", .weight = "bytes", .field_frame = "bytes" },
	};
	struct pf_reader_opts opts = choices[pf_test_random(seed, PF_ARRAY_SIZE(choices))];
	opts.size = sizeof(opts);
	for (size_t i = 0; i < PF_ARRAY_SIZE(flags); i++)
		opts.flags |= pf_test_random(seed, 3) ? 0 : flags[i];
	return opts;
}

static const char *save(const char *path, uint32_t flags)
{
	const char *name = pf_test_path("saved.flame");
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = NULL;
	PF_CLEANUP(pf_saved_cleanup) struct pf_saved *saved = NULL;
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	assert_ok(pf_reader_create(
		path, &(struct pf_reader_opts){ sizeof(struct pf_reader_opts), .flags = flags },
		&reader));
	assert_ok(pf_saved_create(&saved));
	assert_ok(pf_reader_save(reader, saved));
	assert_ok(pf_output_create(name, &out));
	assert_ok(pf_saved_write(saved, out));
	assert_ok(pf_output_commit(out));
	return name;
}

/* The folded text, the event, the unit and the statistics but for their times. NULL on failure. */
static char *describe(const char *path, const struct pf_reader_opts *opts)
{
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = NULL;
	PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = NULL;
	PF_AUTO_FREE char *stats = NULL;
	assert_ok(pf_reader_create(path, opts, &reader));
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = pf_reader_read(reader, &profile);
	if (err)
		return NULL;
	profile->quality.timings.len = 0;
	/*
	 * With a field, a recording blames the losses of the events that lack it on one that has
	 * it.
	 */
	if (opts->field_frame || (opts->weight && strcmp(opts->weight, "samples") != 0))
		profile->quality.causes.len = profile->quality.flawed[PF_FLAW_LOST] = 0;
	assert_ok(pf_profile_stats(profile, &stats));
	return pf_string_format("%s in %s\n%s%s", pf_profile_string(profile, profile->event),
				pf_profile_unit(profile), stats,
				pf_test_folded(profile, PF_ANNOTATE_ALL));
}

START_TEST(a_saved_profile_reads_as_its_recording_does)
{
	size_t successes = 0;
	write_map();
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		uint64_t state = seed;
		/* Addresses outside any file are saved only on request. */
		bool has_strays = seed % 2;
		const char *recording = make_recording(has_strays, &state);
		const char *saved = save(recording, has_strays ? PF_READ_ADDRS : 0);
		for (int read = 0; read < READS; read++) {
			struct pf_filter *filter = random_filter(&state);
			struct pf_reader_opts opts = random_options(&state);
			opts.filter = filter;
			PF_AUTO_FREE char *expected = describe(recording, &opts),
					  *got = describe(saved, &opts);
			ck_assert_msg(strcmp(got ?: "an error", expected ?: "an error") == 0,
				      "seed %" PRIu64
				      ", read %d, flags %#x: got\n%.1500s\nexpected\n%.1500s",
				      seed, read, opts.flags, got ?: "an error",
				      expected ?: "an error");
			successes += got != NULL;
			pf_filter_destroy(filter);
		}
	}
	ck_assert_uint_gt(successes, SEEDS * READS / 2);
}

START_TEST(reading_every_event_gives_what_reading_each_gives)
{
	static const char *const events[] = { "cpu-clock", "cs", "test:write" };
	write_map();
	for (uint64_t seed = 0; seed < SEEDS / 4; seed++) {
		uint64_t state = seed;
		const char *path = make_recording(true, &state);
		PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = NULL;
		PF_AUTO_FREE struct pf_profile **profiles = NULL;
		assert_ok(pf_reader_create(seed % 2 ? save(path, 0) : path, NULL, &reader));
		assert_ok(pf_reader_read_events(reader, &profiles));
		for (size_t i = 0; i < PF_ARRAY_SIZE(events); i++) {
			PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = profiles[i];
			PF_AUTO_FREE char *alone =
				strdup(pf_test_read_path(
					       path, (struct pf_reader_opts){ .event = events[i] })
					       .folded);
			ck_assert_ptr_nonnull(profile);
			ck_assert_str_eq(pf_profile_string(profile, profile->event), events[i]);
			ck_assert(strcmp(pf_test_folded(profile, PF_ANNOTATE_KERNEL), alone) == 0);
		}
		ck_assert_ptr_null(profiles[PF_ARRAY_SIZE(events)]);
	}
}

START_TEST(absolute_addresses_are_kept_only_on_request)
{
	struct pf_test_perf perf = { 0 };
	PF_AUTO_BUF struct pf_buf file = { 0 };
	const uint64_t raw[] = { 0,
				 UINT64_C(0x7ffd12345678),
				 UINT64_C(0xffffffff81234567),
				 UINT64_C(0x7f0012340000),
				 3,
				 UINT64_C(0x55aa12345678),
				 -UINT64_C(22),
				 0 };
	pf_test_perf_event(&perf,
			   (struct pf_test_event){ "test:write", PERF_TYPE_TRACEPOINT,
						   TRACEPOINT_ID, 1, FIELDS | PERF_SAMPLE_RAW });
	pf_test_tracing_data(&perf.tracing_data, false, TRACEPOINT_ID,
			     PF_TEST_FIELD("void * buffer", 8, 8,
					   0) PF_TEST_FIELD("unsigned long call_site", 16, 8, 0)
				     PF_TEST_FIELD("long ret", 24, 8, 1)
					     PF_TEST_FIELD("unsigned long args[2]", 32, 16, 0)
						     PF_TEST_FIELD("long error", 48, 8, 1));
	pf_test_scene(&perf);
	pf_test_perf_sample(
		&perf,
		&(struct pf_test_sample){ AT(5), 0x1010, 1,
					  .chain = PF_TEST_WORDS(PERF_CONTEXT_USER, 0x1010, 0x5551),
					  .raw = raw, .raw_size = 60 });
	pf_test_perf_finish(&perf, &file);
	const char *recording = pf_test_file("perf.data", file.data, file.len),
		   *saved = save(recording, 0);
	struct pf_test_result result = pf_test_read_path(saved, WITH_ADDRS());
	ck_assert_str_eq(result.folded, "app;[unknown];[a.so <10>] 1\n");
	assert_has(result.messages, "save the recording with --addrs");
	saved = save(recording, PF_READ_ADDRS);
	ck_assert_str_eq(pf_test_read_path(saved, WITH_ADDRS()).folded,
			 "app;[unknown <5550>];[a.so <10>] 1\n");
#ifdef HAVE_TRACEEVENT
	ck_assert_str_eq(
		pf_test_read_path(saved, (struct pf_reader_opts){ .field_frame = "buffer" }).folded,
		"app;[unknown];[a.so];0x7ffd12345678 1\n");
	saved = save(recording, 0);
	static const char *const withheld[] = { "buffer", "ret", "args" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(withheld); i++)
		assert_has(
			pf_test_read_path(saved, WITH_ADDRS(.field_frame = withheld[i])).messages,
			"were left out");
	assert_has(pf_test_read_path(saved, WITH_ADDRS(.field_frame = "error")).folded, ";-22 1");
	assert_has(pf_test_read_path(saved, WITH_ADDRS(.weight = "call_site")).messages,
		   "were left out");
	assert_has(pf_test_read_path(saved, WITH_ADDRS(.weight = "size")).messages,
		   "buffer, call_site");
#endif
}

PF_TEST_SUITE("saved_round_trip", a_saved_profile_reads_as_its_recording_does,
	      reading_every_event_gives_what_reading_each_gives,
	      absolute_addresses_are_kept_only_on_request)
