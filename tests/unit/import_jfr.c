/* JFR that no recorder makes on demand: losses, disorder, unusual layouts and malformed types. */
#include "base/error.h"
#include "support/support.h"

#include <inttypes.h>
#include <stdio.h>

#define HEADER_SIZE 68
#define TICKS_PER_SECOND 1000
#define MAX_FIELDS 5
/* The start of a checkpoint event with one pool. A count follows, then keys and values. */
#define POOL_OF(type) 1, 0, 0, 0, 0, 1, type

enum type_id {
	LONG = 10,
	STRING,
	THREAD,
	METHOD,
	FRAME,
	TRACE,
	STATE,
	LOG_LEVEL,
	LOOP,
	EXECUTION,
	CPU_TIME,
	LOST,
	DATA_LOSS,
	ESTIMATE,
	NEW_TLAB,
};

enum state { DEFAULT = 1, RUNNABLE, SLEEPING };

/* A field's name may start with '*' if it is pooled or '[' if it is an array. */
static const struct type {
	enum type_id id;
	const char *name;
	struct {
		const char *name;
		enum type_id type;
	} fields[MAX_FIELDS];
} types[] = {
	{ LONG, "long" },
	{ STRING, "java.lang.String" },
	{ THREAD, "java.lang.Thread", { { "javaName", STRING } } },
	{ METHOD, "jdk.types.Method", { { "name", STRING } } },
	{ FRAME, "jdk.types.StackFrame", { { "novelty", LONG }, { "*method", METHOD } } },
	{ TRACE, "jdk.types.StackTrace", { { "[frames", FRAME } } },
	{ STATE, "jdk.types.ThreadState", { { "name", STRING } } },
	{ LOOP, "Loop", { { "self", LOOP } } },
	{ EXECUTION,
	  "jdk.ExecutionSample",
	  { { "*stackTrace", TRACE },
	    { "startTime", LONG },
	    { "*sampledThread", THREAD },
	    { "*state", STATE } } },
	{ CPU_TIME,
	  "jdk.CPUTimeSample",
	  { { "*stackTrace", TRACE }, { "samplingPeriod", LONG }, { "*eventThread", THREAD } } },
	{ LOST, "jdk.CPUTimeSamplesLost", { { "lostSamples", LONG } } },
	{ DATA_LOSS, "jdk.DataLoss", { { "amount", LONG } } },
	{ ESTIMATE,
	  "jdk.ObjectAllocationSample",
	  { { "*stackTrace", TRACE }, { "weight", LONG } } },
	{ NEW_TLAB,
	  "jdk.ObjectAllocationInNewTLAB",
	  { { "*stackTrace", TRACE }, { "tlabSize", LONG } } },
	{ LOG_LEVEL, "profiler.types.LogLevel" }, /* Only async-profiler has it. */
};

static struct pf_buf file, events, messages;

#define NUMBERS(...) \
	(const uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t)

static void add_numbers(struct pf_buf *buf, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pf_buf_add_varint(buf, numbers[i]);
}

static void add_string(struct pf_buf *buf, const char *text)
{
	add_numbers(buf, NUMBERS(3, strlen(text)));
	pf_buf_add_string(buf, text);
}

/* Consumes @body, which starts with the type. The size is padded to three bytes. */
static void add_sized(struct pf_buf *body)
{
	size_t size = body->len + 3;
	pf_buf_add(&events, (uint8_t[]){ size | 0x80, size >> 7 | 0x80, size >> 14 }, 3);
	pf_buf_add(&events, body->data, body->len);
	pf_buf_deinit(body);
}

static void add_event(const uint64_t *numbers, size_t count)
{
	struct pf_buf body = { 0 };
	add_numbers(&body, numbers, count);
	add_sized(&body);
}

struct tree {
	struct pf_intern strings;
	struct pf_buf bytes;
};

static void add_word(struct tree *tree, const char *word)
{
	pf_buf_add_varint(&tree->bytes, pf_intern_add_string(&tree->strings, word));
}

static void add_element(struct tree *tree, const char *tag, const char *name, enum type_id id,
			size_t children)
{
	char number[16];
	bool marked = *name == '*' || *name == '[';
	snprintf(number, sizeof(number), "%d", id);
	const char *attributes[] = {
		"name",	     name + marked,	      strcmp(tag, "field") == 0 ? "class" : "id",
		number,	     "constantPool",	      *name == '*' ? "true" : "false",
		"dimension", *name == '[' ? "1" : "0"
	};
	add_word(tree, tag);
	pf_buf_add_varint(&tree->bytes, PF_ARRAY_SIZE(attributes) / 2);
	for (size_t i = 0; i < PF_ARRAY_SIZE(attributes); i++)
		add_word(tree, attributes[i]);
	pf_buf_add_varint(&tree->bytes, children);
}

static void add_metadata(bool is_async)
{
	struct tree tree = { 0 };
	struct pf_buf body = { 0 };
	size_t count = PF_ARRAY_SIZE(types) - !is_async;
	add_element(&tree, "metadata", "", LONG, count);
	for (const struct type *type = types; type < types + count; type++) {
		size_t fields = 0;
		while (type->fields[fields].name)
			fields++;
		add_element(&tree, "class", type->name, type->id, fields);
		for (size_t i = 0; i < fields; i++)
			add_element(&tree, "field", type->fields[i].name, type->fields[i].type, 0);
	}
	add_numbers(&body, NUMBERS(0, 0, 0, 1, pf_intern_count(&tree.strings)));
	for (uint32_t id = 0; id < pf_intern_count(&tree.strings); id++)
		add_string(&body, pf_intern_bytes(&tree.strings, id));
	pf_buf_add(&body, tree.bytes.data, tree.bytes.len);
	add_sized(&body);
	pf_intern_deinit(&tree.strings);
	pf_buf_deinit(&tree.bytes);
}

/* A pool of constants that are each one string, with keys from 1. @names ends in NULL. */
static void add_names(enum type_id type, const char *const *names)
{
	struct pf_buf body = { 0 };
	size_t count = 0;
	while (names[count])
		count++;
	add_numbers(&body, NUMBERS(POOL_OF(type), count));
	for (size_t i = 0; i < count; i++) {
		pf_buf_add_varint(&body, i + 1);
		add_string(&body, names[i]);
	}
	add_sized(&body);
}

/* Makes a chunk of the events so far. Stack 1 is @outer alone, and stack 2 has "inner" on it. */
static void end_chunk(const char *outer, bool is_async)
{
	add_metadata(is_async);
	add_names(THREAD, (const char *[]){ "main", NULL });
	add_names(METHOD, (const char *[]){ outer, "inner", NULL });
	add_names(STATE,
		  (const char *[]){ "STATE_DEFAULT", "STATE_RUNNABLE", "STATE_SLEEPING", NULL });
	add_event(NUMBERS(POOL_OF(TRACE), 1, 1, 1, 0, 1));
	add_event(NUMBERS(POOL_OF(TRACE), 1, 2, 2, UINT64_C(1) << 62, 2, 0, 1));
	const uint64_t header[] = { HEADER_SIZE + events.len, 0, 0, 0, 0, 0, TICKS_PER_SECOND };
	pf_buf_add(&file, "FLR\0\0\2\0\1", 8);
	for (size_t i = 0; i < PF_ARRAY_SIZE(header); i++)
		for (int shift = 56; shift >= 0; shift -= 8)
			pf_buf_add_char(&file, (char)(header[i] >> shift));
	pf_buf_add(&file, "\0\0\0\1", 4);
	pf_buf_add(&file, events.data, events.len);
	pf_buf_truncate(&events, 0);
}

static struct pf_reader *open_file(const char *event)
{
	struct pf_reader_opts opts = { sizeof(opts), event, .log = pf_test_log,
				       .context = &messages };
	struct pf_reader *reader;
	pf_buf_truncate(&messages, 0);
	assert_ok(pf_reader_create(pf_test_file("test.jfr", file.data, file.len), &opts, &reader));
	return reader;
}

static void expect(const char *event, const char *folded, const char *message)
{
	struct pf_reader *reader = open_file(event);
	struct pf_profile *profile;
	assert_ok(pf_reader_read(reader, &profile));
	ck_assert_str_eq(pf_test_folded(profile, PF_ANNOTATE_ALL), folded);
	ck_assert_msg(strstr(pf_buf_text(&messages), message), "%s", pf_buf_text(&messages));
	pf_profile_destroy(profile);
	pf_reader_destroy(reader);
	pf_buf_truncate(&messages, 0);
}

static bool list_time(void *context, const struct pf_sample *sample)
{
	pf_buf_printf(context, "%s@%" PRId64 " ", pf_sample_frame_name(sample, 1),
		      pf_sample_time(sample) / 1000000);
	return true;
}

START_TEST(samples_come_in_time_order_across_chunks)
{
	PF_AUTO_BUF struct pf_buf seen = { 0 };
	pf_buf_truncate(&file, 0);
	add_event(NUMBERS(EXECUTION, 1, 30, 1, RUNNABLE));
	add_event(NUMBERS(EXECUTION, 1, 10, 1, RUNNABLE));
	end_chunk("first", false);
	add_event(NUMBERS(EXECUTION, 1, 20, 1, RUNNABLE));
	end_chunk("second", false);
	struct pf_reader *reader = open_file(NULL);
	assert_ok(pf_reader_visit(reader, list_time, &seen));
	ck_assert_str_eq(pf_buf_text(&seen), "first@10 second@20 first@30 ");
	pf_reader_destroy(reader);
}
END_TEST

struct order {
	int64_t time, stack;
	uint64_t count;
};

/* Of two samples with one time, the first is in "a" and the second in "b". */
static bool check_order(void *context, const struct pf_sample *sample)
{
	struct order *last = context;
	struct order next = { pf_sample_time(sample), *pf_sample_frame_name(sample, 1),
			      last->count + 1 };
	if (next.time != (int64_t)(last->count / 2) * 1000000 ||
	    next.stack != (last->count % 2 ? 'b' : 'a'))
		return false;
	*last = next;
	return true;
}

START_TEST(so_do_more_than_wait_unpacked)
{
	enum { COUNT = 70000, STRIDE = 7919 };
	struct order last = { 0 };
	pf_buf_truncate(&file, 0);
	for (uint64_t chunk = 0; chunk < 2; chunk++) {
		for (uint64_t i = 0; i < COUNT; i++)
			add_event(NUMBERS(EXECUTION, 1, i * STRIDE % COUNT, 1, RUNNABLE));
		end_chunk(chunk ? "b" : "a", false);
	}
	struct pf_reader *reader = open_file(NULL);
	assert_ok(pf_reader_visit(reader, check_order, &last));
	ck_assert_uint_eq(last.count, 2 * COUNT);
	pf_reader_destroy(reader);
}
END_TEST

START_TEST(the_default_event_may_start_in_a_later_chunk)
{
	pf_buf_truncate(&file, 0);
	add_event(NUMBERS(ESTIMATE, 1, 64));
	end_chunk("first", false);
	add_event(NUMBERS(EXECUTION, 2, 0, 1, RUNNABLE));
	end_chunk("second", false);
	expect(NULL, "main;second;inner 1\n", "can choose alloc (1 samples)");
}
END_TEST

START_TEST(losses_are_reported)
{
	pf_buf_truncate(&file, 0);
	add_event(NUMBERS(CPU_TIME, 1, 10, 1));
	add_event(NUMBERS(CPU_TIME, 0, 20, 1));
	add_event(NUMBERS(LOST, 6));
	add_event(NUMBERS(DATA_LOSS, 4096));
	end_chunk("f", false);
	const char *folded = "main;[truncated] 20000000\nmain;f 10000000\n";
	expect(NULL, folded, "6 of 8 samples");
	expect(NULL, folded, "dropped 4096 bytes");
}
END_TEST

START_TEST(unbatched_wall_samples_are_not_cpu_samples)
{
	pf_buf_truncate(&file, 0);
	add_event(NUMBERS(EXECUTION, 1, 0, 1, DEFAULT));
	add_event(NUMBERS(EXECUTION, 2, 0, 1, RUNNABLE));
	add_event(NUMBERS(EXECUTION, 2, 0, 1, SLEEPING));
	end_chunk("f", true);
	expect(NULL, "main;f 1\n", "can choose wall (2 samples)");
	expect("wall", "main;f;inner 2\n", "");
}
END_TEST

START_TEST(allocations_are_not_counted_twice)
{
	pf_buf_truncate(&file, 0);
	add_event(NUMBERS(ESTIMATE, 1, 1000));
	add_event(NUMBERS(NEW_TLAB, 1, 1024));
	end_chunk("f", false);
	expect("alloc", "[unknown];f 1024\n", "");
}
END_TEST

START_TEST(a_type_that_holds_itself_is_damage)
{
	pf_buf_truncate(&file, 0);
	add_event(NUMBERS(POOL_OF(LOOP), 1, 1, 0));
	add_event(NUMBERS(EXECUTION, 1, 0, 1, RUNNABLE));
	end_chunk("f", false);
	expect(NULL, "main;f 1\n", "a pool of constants is malformed");
}
END_TEST

START_TEST(an_event_does_not_borrow_from_the_next)
{
	pf_buf_truncate(&file, 0);
	add_event(NUMBERS(EXECUTION, 2));
	add_event(NUMBERS(EXECUTION, 1, 0, 1, RUNNABLE));
	end_chunk("f", false);
	expect(NULL, "main;f 1\n", "offset 0x48: an event is shorter than its fields");
}
END_TEST

static void expect_refusal(void)
{
	struct pf_reader *reader = open_file(NULL);
	struct pf_profile *profile;
	struct pf_error *err = pf_reader_read(reader, &profile);
	ck_assert(err && strstr(pf_error_message(err), "past the limit for a file of this size"));
	pf_error_destroy(err);
	pf_reader_destroy(reader);
}

START_TEST(a_huge_stack_cannot_be_asked_for_without_end)
{
	enum { DEPTH = 200000, SAMPLES = 10000 };
	struct pf_buf body = { 0 };
	pf_buf_truncate(&file, 0);
	add_numbers(&body, NUMBERS(POOL_OF(TRACE), 1, 3, DEPTH));
	for (size_t i = 0; i < DEPTH; i++)
		add_numbers(&body, NUMBERS(0, 1));
	add_sized(&body);
	for (size_t i = 0; i < SAMPLES; i++)
		add_event(NUMBERS(EXECUTION, 3, i, 1, RUNNABLE));
	end_chunk("f", false);
	expect_refusal();
}
END_TEST

START_TEST(nor_can_a_huge_name)
{
	static char name[100000];
	enum { SAMPLES = 4000 };
	struct pf_buf body = { 0 };
	memset(name, 'x', sizeof(name) - 1);
	pf_buf_truncate(&file, 0);
	add_numbers(&body, NUMBERS(POOL_OF(STATE), 1, SLEEPING + 1));
	add_string(&body, name);
	add_sized(&body);
	for (size_t i = 0; i < SAMPLES; i++)
		add_event(NUMBERS(EXECUTION, 1, i, 1, SLEEPING + 1));
	end_chunk("f", true);
	expect_refusal();
}
END_TEST

PF_TEST_SUITE("import_jfr", samples_come_in_time_order_across_chunks, so_do_more_than_wait_unpacked,
	      the_default_event_may_start_in_a_later_chunk, losses_are_reported,
	      unbatched_wall_samples_are_not_cpu_samples, allocations_are_not_counted_twice,
	      a_type_that_holds_itself_is_damage, an_event_does_not_borrow_from_the_next,
	      a_huge_stack_cannot_be_asked_for_without_end, nor_can_a_huge_name)
