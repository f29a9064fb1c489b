/* The bytes of saved profiles: damage, later additions and limits; and building one by hand. */
#include "input/reader.h"
#include "saved/part.h"
#include "saved/saved.h"
#include "support/perf_reading.h"

#include <inttypes.h>

#define START_SIZE (PF_FLAME_MAGIC_SIZE + sizeof(uint32_t))

static uint32_t add_frame(struct pf_saved *saved, struct pf_frame_opts frame)
{
	uint32_t id;
	frame.size = sizeof(frame);
	assert_ok(pf_saved_add_frame(saved, &frame, &id));
	return id;
}

/* Adds a part of @count samples of main;@leaf. */
static void add_part(struct pf_saved *saved, const char *leaf, const char *unit, size_t count)
{
	uint32_t frames[] = { add_frame(saved, (struct pf_frame_opts){ .name = "main" }),
			      add_frame(saved, (struct pf_frame_opts){ .name = leaf }) };
	struct pf_sample_opts sample = { sizeof(sample), unit, unit, .frames = frames, .depth = 2 };
	while (count--)
		assert_ok(pf_saved_add_sample(saved, &sample));
	assert_ok(pf_saved_close_part(saved));
}

static struct pf_test_result read_bytes(const void *bytes, size_t len, uint32_t flags)
{
	return pf_test_read_path(
		pf_test_file("input", bytes, len),
		(struct pf_reader_opts){ .flags = flags, .format = PF_FORMAT_PROFILE });
}

#define SAVED(name)                                                \
	PF_CLEANUP(pf_saved_cleanup) struct pf_saved *name = NULL; \
	assert_ok(pf_saved_create(&(name)))

START_TEST(no_cut_and_no_changed_bit_goes_unnoticed)
{
	SAVED(saved);
	struct pf_buf *file = &saved->file;
	add_part(saved, "f", NULL, 3);
	ck_assert_str_eq(read_bytes(file->data, file->len, PF_READ_STRICT).folded, "main;f 3\n");
	for (size_t at = 0; at < file->len; at++) {
		assert_has(read_bytes(file->data, at, PF_READ_STRICT).messages, "error: ");
		file->data[at] = (char)(file->data[at] ^ 1 << at % 8);
		assert_has(read_bytes(file->data, file->len, PF_READ_STRICT).messages, "error: ");
		struct pf_test_result result = read_bytes(file->data, file->len, 0);
		assert_has(result.messages, "offset 0x");
		ck_assert(!*result.folded || strcmp(result.folded, "main;f 3\n") == 0);
		file->data[at] = (char)(file->data[at] ^ 1 << at % 8);
	}
}

START_TEST(a_cut_part_keeps_its_whole_chunks_and_spares_the_next)
{
	SAVED(saved);
	add_part(saved, "f", NULL, 2 * PF_ROWS_IN_CHUNK);
	pf_buf_truncate(&saved->file, saved->file.len * 3 / 4);
	struct pf_test_result result = read_bytes(saved->file.data, saved->file.len, 0);
	ck_assert_str_eq(result.folded, "main;f 16384\n");
	assert_has(result.messages, "is cut short; using all that is readable");
	add_part(saved, "g", NULL, 2);
	result = read_bytes(saved->file.data, saved->file.len, 0);
	ck_assert_str_eq(result.folded, "main;f 16384\nmain;g 2\n");
	assert_has(result.messages, "part 1: offset");
}

START_TEST(parts_with_unlike_units_are_not_summed)
{
	SAVED(saved);
	add_part(saved, "f", "bytes", 1);
	add_part(saved, "g", "cycles", 2);
	const char *path = pf_test_file("input", saved->file.data, saved->file.len);
	assert_has(pf_test_read_path(path, (struct pf_reader_opts){ 0 }).messages,
		   "part 2: it counts cycles, and the parts before it bytes");
	struct pf_test_result result =
		pf_test_read_path(path, (struct pf_reader_opts){ .event = "cycles" });
	ck_assert_str_eq(result.folded, "main;g 2\n");
	assert_has(result.messages, "part 1: left out: there is no event cycles");
	ck_assert_str_eq(
		pf_test_read_path(path, (struct pf_reader_opts){ .weight = "samples" }).folded,
		"main;f 1\nmain;g 2\n");
}

/* ---- Parts that no writer of ours would make ---- */

struct craft {
	struct pf_buf file;
	struct pf_packer packer;
	struct pf_rows rows;
	uint64_t chunks;
};

static void craft_deinit(struct craft *craft)
{
	pf_buf_deinit(&craft->file);
	pf_packer_deinit(&craft->packer);
	pf_rows_deinit(&craft->rows);
}

#define ROW(craft, table, ...)                       \
	ck_assert(pf_rows_add(&(craft)->rows, table, \
			      (const uint64_t[PF_MAX_COLUMNS]){ __VA_ARGS__ }))

static void end_chunk(struct craft *craft, enum pf_flame_table table)
{
	assert_ok(pf_flame_chunk_write(&craft->packer, table, &craft->rows, 1, &craft->file));
	craft->chunks++;
}

#define CHUNK(craft, table, ...)                \
	({                                      \
		ROW(craft, table, __VA_ARGS__); \
		end_chunk(craft, table);        \
	})

/*
 * One string, "f", which names an event, its unit and the function of location 1. The function's
 * kind and flag, and the cause's flaw, are from a later release.
 */
static void begin(struct craft *craft)
{
	pf_buf_add(&craft->file, PF_FLAME_MAGIC "\1\0\0", START_SIZE);
	pf_buf_add_char(&craft->rows.bytes, 'f');
	CHUNK(craft, PF_FLAME_STRINGS, 1);
	CHUNK(craft, PF_FLAME_EVENTS, 1, 1);
	CHUNK(craft, PF_FLAME_FUNCTIONS, 1, [PF_COL_FUNCTION_KIND] = 99, 1 << 20);
	CHUNK(craft, PF_FLAME_CAUSES, 7, 1, 1, 1);
	CHUNK(craft, PF_FLAME_LINES, 1);
	CHUNK(craft, PF_FLAME_LOCATIONS, 1);
}

static struct pf_test_result finish(struct craft *craft, uint64_t stack)
{
	CHUNK(craft, PF_FLAME_SAMPLES, 1, 0, stack, [PF_COL_SAMPLE_COUNT] = 1, 5);
	CHUNK(craft, PF_FLAME_END, craft->chunks, 1);
	return read_bytes(craft->file.data, craft->file.len, 0);
}

#define CRAFT(name)                                         \
	PF_CLEANUP(craft_deinit) struct craft name = { 0 }; \
	begin(&(name))

START_TEST(later_additions_are_skipped_and_later_versions_refused)
{
	/* Table 40 with no columns, and stacks with a column 9 in coding 7 after their column 1. */
	static const char unknown[] =
		"\x28\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x09\x00\x00\x00\x6b\xa4"
		"\x60\x9a\x28\xb5\x2f\xfd\x20\x00\x01\x00\x00\x06\x00\x00\x00\x01\x00\x00"
		"\x00\x09\x00\x00\x00\x12\x00\x00\x00\x89\x86\x3e\x2a\x28\xb5\x2f\xfd\x00"
		"\x58\x49\x00\x00\x01\x00\x01\x01\x09\x07\x02\xff\xff";
	CRAFT(craft);
	pf_buf_add(&craft.file, unknown, sizeof(unknown) - 1);
	craft.chunks += 2;
	struct pf_test_result result = finish(&craft, 1);
	ck_assert_str_eq(result.folded, "f 5\n");
	ck_assert_str_eq(result.messages, "");
	craft.file.data[PF_FLAME_MAGIC_SIZE] = 2;
	assert_has(read_bytes(craft.file.data, craft.file.len, 0).messages,
		   "version 2, which needs a perfflame newer than");
}

START_TEST(a_stack_that_calls_itself_or_nothing_is_damage)
{
	static const uint64_t rows[][2] = { { 1, 1 }, { 0, 2 }, { 0, 0 } };
	for (size_t i = 0; i < PF_ARRAY_SIZE(rows); i++) {
		CRAFT(craft);
		CHUNK(&craft, PF_FLAME_STACKS, rows[i][0], rows[i][1]);
		assert_has(finish(&craft, 1).messages, "table 6 has a value out of range");
	}
}

START_TEST(a_function_may_refer_only_to_an_earlier_one)
{
	CRAFT(craft);
	CHUNK(&craft, PF_FLAME_FUNCTIONS, 1, [PF_COL_FUNCTION_BY_SYMBOLS] = 2);
	assert_has(finish(&craft, 0).messages, "table 3 has a value out of range");
}

START_TEST(a_missing_chunk_is_damage)
{
	CRAFT(craft);
	CHUNK(&craft, PF_FLAME_STACKS, 0, 1);
	craft.chunks++;
	struct pf_test_result result = finish(&craft, 1);
	assert_has(result.messages, "has lost or gained a chunk");
	ck_assert_str_eq(result.folded, "");
}

START_TEST(a_stack_past_the_limit_is_refused)
{
	CRAFT(craft);
	uint64_t depth = 0;
	while (depth <= (1 << 20)) {
		for (size_t i = 0; i < PF_CHUNK_MAX_ROWS; i++, depth++)
			if (!pf_rows_add(&craft.rows, PF_FLAME_STACKS,
					 (const uint64_t[]){ depth, 1 }))
				ck_abort();
		end_chunk(&craft, PF_FLAME_STACKS);
	}
	assert_has(finish(&craft, depth).messages, "deeper than the limit of 1048576 frames");
}

/* ---- The caller's own stacks ---- */

static bool spell_sample(void *text, const struct pf_sample *sample)
{
	pf_buf_printf(text, "%s %s %" PRId64 " %" PRId64 " x%" PRIu64 " =%" PRIu64,
		      pf_sample_event(sample), pf_sample_thread(sample), pf_sample_tid(sample),
		      pf_sample_time(sample), pf_sample_count(sample), pf_sample_weight(sample));
	for (size_t i = 0; i < pf_sample_depth(sample); i++)
		pf_buf_printf(text, " [%s %s:%" PRIu32 " %s+%" PRId64 "]",
			      pf_sample_frame_signature(sample, i), pf_sample_frame_file(sample, i),
			      pf_sample_frame_line(sample, i), pf_sample_frame_build_id(sample, i),
			      pf_sample_frame_offset(sample, i));
	pf_buf_add_char(text, '\n');
	return true;
}

static void assert_visits(struct pf_saved *saved, uint32_t flags, const char *expected)
{
	struct pf_reader_opts opts = { sizeof(opts), .flags = flags | PF_READ_NO_COMM };
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = NULL;
	PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = NULL;
	PF_AUTO_BUF struct pf_buf text = { 0 };
	assert_ok(pf_reader_create_saved(saved, NULL, &opts, &reader));
	assert_ok(pf_reader_read(reader, &profile));
	pf_profile_visit(profile, spell_sample, &text);
	ck_assert_str_eq(pf_buf_text(&text), expected);
}

START_TEST(own_stacks_come_back_with_every_detail)
{
	SAVED(saved);
	uint32_t frames[] = {
		add_frame(saved,
			  (struct pf_frame_opts){
				  .name = "f", "f(int)", "/app", "ab12", "a.c", 48, 7 }),
		add_frame(saved,
			  (struct pf_frame_opts){
				  .name = "g", .file = "b.h", .line = 2, .inlined = 1 }),
	};
	struct pf_sample_opts sample = {
		sizeof(sample), "alloc", "bytes", "pool 1", frames, 2, 64, 900, 10, 11
	};
	assert_ok(pf_saved_add_sample(saved, &sample));
	sample.time = 1000;
	assert_ok(pf_saved_add_sample(saved, &sample));
	assert_visits(saved, PF_READ_KEEP_SAMPLES | PF_READ_FULL_DETAIL,
		      "alloc pool 1 11 900 x1 =64 [f(int) a.c:7 ab12+48] [g b.h:2 +48]\n"
		      "alloc pool 1 11 1000 x1 =64 [f(int) a.c:7 ab12+48] [g b.h:2 +48]\n");
	assert_visits(saved, PF_READ_NO_INLINE, "alloc  -1 -1 x2 =128 [f :0 +-1]\n");
	/* The ids outlive a reading. */
	assert_ok(pf_saved_add_sample(saved, &sample));
	assert_visits(saved, PF_READ_NO_INLINE, "alloc  -1 -1 x3 =192 [f :0 +-1]\n");
	/* Nor does a reading split the samples into parts, whose sum would lose their times. */
	assert_visits(saved, PF_READ_NO_INLINE | PF_READ_KEEP_SAMPLES | PF_READ_STRICT,
		      "alloc pool 1 11 900 x1 =64 [f :0 +-1]\n"
		      "alloc pool 1 11 1000 x1 =64 [f :0 +-1]\n"
		      "alloc pool 1 11 1000 x1 =64 [f :0 +-1]\n");
}

START_TEST(faulty_own_stacks_are_refused)
{
	SAVED(saved);
	uint32_t id = 1;
	struct pf_sample_opts sample = { sizeof(sample), .frames = &id, .depth = 1 };
	assert_error(pf_saved_add_frame(saved, NULL, &id), "needs a name");
	assert_error(pf_saved_add_sample(saved, &sample), "1 is no frame");
	id = add_frame(saved, (struct pf_frame_opts){ .name = "f" });
	assert_ok(pf_saved_add_sample(saved, &sample));
	sample.unit = "bytes";
	assert_error(pf_saved_add_sample(saved, &sample), "counts samples, not bytes");
}

PF_TEST_SUITE("saved_format", no_cut_and_no_changed_bit_goes_unnoticed,
	      a_cut_part_keeps_its_whole_chunks_and_spares_the_next,
	      parts_with_unlike_units_are_not_summed,
	      later_additions_are_skipped_and_later_versions_refused,
	      a_stack_that_calls_itself_or_nothing_is_damage,
	      a_function_may_refer_only_to_an_earlier_one, a_missing_chunk_is_damage,
	      a_stack_past_the_limit_is_refused, own_stacks_come_back_with_every_detail,
	      faulty_own_stacks_are_refused)
