/* The cursor, the map, interning, buffers, the sample table and the small helpers around them. */
#include "base/cursor.h"
#include "base/map.h"
#include "base/opts.h"
#include "base/text.h"
#include "profile/samples.h"
#include "support/random.h"
#include "support/support.h"

START_TEST(cursor_reads_both_byte_orders)
{
	static const uint8_t bytes[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
	struct pf_cursor little = { bytes, sizeof(bytes), .swap = PF_HOST_BIG_ENDIAN };
	struct pf_cursor big = { bytes, sizeof(bytes), .swap = !PF_HOST_BIG_ENDIAN };
	ck_assert_uint_eq(pf_cursor_u8(&little), 0x01);
	ck_assert_uint_eq(pf_cursor_u16(&little), 0x0302);
	ck_assert_uint_eq(pf_cursor_u32(&little), 0x07060504);
	ck_assert_uint_eq(pf_cursor_u64(&little), 0x0f0e0d0c0b0a0908);
	ck_assert_uint_eq(pf_cursor_u8(&big), 0x01);
	ck_assert_uint_eq(pf_cursor_u16(&big), 0x0203);
	ck_assert_uint_eq(pf_cursor_u32(&big), 0x04050607);
	ck_assert_uint_eq(pf_cursor_u64(&big), 0x08090a0b0c0d0e0f);
	ck_assert(!little.overrun && !pf_cursor_left(&little));
}
END_TEST

START_TEST(cursor_overrun_is_sticky_and_keeps_its_place)
{
	struct pf_cursor cur = { (const uint8_t *)"abcde", 5, .origin = 100 };
	pf_cursor_u16(&cur);
	ck_assert_uint_eq(pf_cursor_u32(&cur), 0);
	ck_assert_uint_eq(pf_cursor_u8(&cur), 0);
	ck_assert(cur.overrun && !pf_cursor_left(&cur));
	ck_assert_uint_eq(pf_cursor_offset(&cur), 102);
}
END_TEST

START_TEST(cursor_refuses_a_count_that_would_wrap)
{
	struct pf_cursor cur = { (const uint8_t *)"12345678", 8 };
	ck_assert_ptr_null(pf_cursor_take(&cur, (UINT64_C(1) << 61) + 1, 8));
	ck_assert(cur.overrun);
}
END_TEST

START_TEST(cursor_splits_and_finds_strings)
{
	struct pf_cursor cur = { (const uint8_t *)"-ab\0cd\0", 7, .pos = 1, .origin = 10 };
	struct pf_cursor part = pf_cursor_split(&cur, 5);
	ck_assert_uint_eq(pf_cursor_offset(&part), 11);
	ck_assert_str_eq(pf_cursor_string(&part), "ab");
	ck_assert_ptr_null(pf_cursor_string(&part));
	ck_assert(part.overrun && !cur.overrun);
	part = pf_cursor_split(&cur, 2);
	ck_assert(part.overrun && cur.overrun && !part.len);
}
END_TEST

START_TEST(varints_are_leb128)
{
	PF_AUTO_BUF struct pf_buf buf = { 0 };
	pf_buf_add_varint(&buf, 12857);
	ck_assert_mem_eq(buf.data, "\xb9\x64", 3);
	for (unsigned int shift = 0; shift < 64; shift++)
		pf_buf_add_varint(&buf, UINT64_MAX >> shift);
	struct pf_cursor cur = { (const uint8_t *)buf.data, buf.len };
	ck_assert_uint_eq(pf_cursor_varint(&cur), 12857);
	for (unsigned int shift = 0; shift < 64; shift++)
		ck_assert_uint_eq(pf_cursor_varint(&cur), UINT64_MAX >> shift);
	ck_assert(!cur.overrun && !pf_cursor_left(&cur));

	static const uint8_t endless[] = "\x81\x81\x81\x81\x81\x81\x81\x81\x81\x81\x01";
	struct pf_cursor cut = { endless, 2 }, too_long = { endless, 11 };
	ck_assert(!pf_cursor_varint(&cut) && cut.overrun);
	ck_assert(!pf_cursor_varint(&too_long) && too_long.overrun);
}
END_TEST

/* Few keys keep the table small, so that clusters wrap around its end. */
static void check_map_against_array(uint32_t keys, uint64_t stride)
{
	PF_CLEANUP(pf_map_deinit) struct pf_map map = { 0 };
	PF_AUTO_FREE uint64_t *truth = calloc(keys, sizeof(*truth));
	uint64_t seed = keys;
	size_t len = 0, wrong = 0;
	for (uint64_t step = 1; step <= 5000; step++) {
		uint32_t key = pf_test_random(&seed, keys);
		len -= truth[key] != 0;
		truth[key] = pf_test_random(&seed, 3) ? step : 0;
		len += truth[key] != 0;
		if (truth[key])
			wrong += !pf_map_set(&map, key * stride, step);
		else
			pf_map_remove(&map, key * stride);
		for (uint32_t i = 0; i < keys; i++)
			wrong += pf_map_get(&map, i * stride) != truth[i];
		wrong += map.len != len;
	}
	ck_assert_uint_eq(wrong, 0);
}

START_TEST(map_agrees_with_an_array)
{
	for (uint32_t keys = 7; keys < 300; keys = keys * 2 + 1) {
		check_map_against_array(keys, 1);
		check_map_against_array(keys, 4096);
		check_map_against_array(keys, UINT64_C(0x0123456789abcdef));
	}
}
END_TEST

START_TEST(map_visits_each_pointer_once)
{
	PF_CLEANUP(pf_map_deinit) struct pf_map map = { 0 };
	int visits[100] = { 0 }, *visit;
	size_t at = 0;
	ck_assert_ptr_null(pf_map_next_pointer(&map, &at));
	for (size_t i = 0; i < PF_ARRAY_SIZE(visits); i++)
		ck_assert(pf_map_set_pointer(&map, i, &visits[i]));
	while ((visit = pf_map_next_pointer(&map, &at)))
		++*visit;
	for (size_t i = 0; i < PF_ARRAY_SIZE(visits); i++)
		ck_assert_int_eq(visits[i], 1);
}
END_TEST

START_TEST(intern_numbers_strings_and_never_moves_them)
{
	PF_CLEANUP(pf_intern_deinit) struct pf_intern table = { 0 };
	ck_assert_uint_eq(pf_intern_find(&table, "a", 1), 0);
	ck_assert_uint_eq(pf_intern_add_string(&table, NULL) + pf_intern_add(&table, "", 0), 0);
	ck_assert_uint_eq(pf_intern_add(&table, "a\0b", 3), 1);
	ck_assert_uint_eq(pf_intern_add(&table, "a", 1), 2);
	const char *first = pf_intern_bytes(&table, 1);
	size_t wrong = 0;
	for (int round = 0; round < 2; round++) {
		for (uint32_t id = 3; id < 50000; id++) {
			wrong += pf_intern_add(&table, &id, sizeof(id)) != id;
			wrong += (uintptr_t)pf_intern_bytes(&table, id) % 8 != 0;
		}
	}
	ck_assert_uint_eq(wrong, 0);
	ck_assert_uint_eq(pf_intern_count(&table), 50000);
	ck_assert_ptr_eq(pf_intern_bytes(&table, pf_intern_find(&table, "a\0b", 3)), first);
	ck_assert_mem_eq(first, "a\0b", 4);
	ck_assert_uint_eq(pf_intern_len(&table, 1), 3);
	ck_assert_uint_eq(pf_intern_find(&table, "a\0c", 3), 0);
}
END_TEST

START_TEST(intern_takes_entries_larger_than_its_blocks)
{
	PF_CLEANUP(pf_intern_deinit) struct pf_intern table = { 0 };
	size_t len = (size_t)8 << 20;
	PF_AUTO_FREE char *large = calloc(len, 1);
	large[len - 1] = 'z';
	ck_assert_uint_eq(pf_intern_add_string(&table, "before"), 1);
	ck_assert_uint_eq(pf_intern_add(&table, large, len), 2);
	ck_assert_uint_eq(pf_intern_add_string(&table, "after"), 3);
	ck_assert(memcmp(pf_intern_bytes(&table, 2), large, len) == 0);
	ck_assert_str_eq(pf_intern_bytes(&table, 1), "before");
}
END_TEST

START_TEST(buf_formats_every_length)
{
	for (int len = 0; len < 600; len++) {
		PF_AUTO_BUF struct pf_buf buf = { 0 };
		pf_buf_add_char(&buf, '<');
		pf_buf_printf(&buf, "%*s>", len, "");
		ck_assert(buf.len == (size_t)len + 2 && strlen(buf.data) == buf.len);
		ck_assert_int_eq(buf.data[len + 1], '>');
		pf_buf_truncate(&buf, 1);
		ck_assert_str_eq(buf.data, "<");
	}
}
END_TEST

START_TEST(buf_failure_is_sticky)
{
	struct pf_buf buf = { 0 };
	ck_assert_str_eq(pf_buf_text(&buf), "");
	PF_AUTO_FREE char *empty = pf_buf_take(&buf);
	ck_assert_str_eq(empty, "");
	pf_buf_add_string(&buf, "kept");
	ck_assert(!pf_buf_reserve(&buf, SIZE_MAX - 2));
	pf_buf_add_string(&buf, "lost");
	pf_buf_printf(&buf, "lost");
	ck_assert(buf.failed);
	ck_assert_str_eq(buf.data, "kept");
	ck_assert_ptr_null(pf_buf_take(&buf));
}
END_TEST

START_TEST(array_extends_with_zeros)
{
	PF_CLEANUP(pf_ids_deinit) struct pf_ids ids = { 0 };
	ck_assert(pf_array_push(&ids, 7) && pf_array_push(&ids, 8));
	ids.len = 1;
	ck_assert(pf_array_extend(&ids, 1000));
	ck_assert(ids.len == 1000 && ids.items[0] == 7 && !ids.items[1] && !ids.items[999]);
}
END_TEST

START_TEST(decimals_have_no_needless_digits)
{
	static const struct {
		uint64_t value;
		unsigned int decimals;
		const char *text;
	} cases[] = { { 0, 0, "0" },
		      { 0, 3, "0" },
		      { 100, 0, "100" },
		      { 1500, 3, "1.5" },
		      { 5, 3, "0.005" },
		      { 10000, 2, "100" },
		      { UINT64_MAX, 9, "18446744073.709551615" } };
	for (size_t i = 0; i < PF_ARRAY_SIZE(cases); i++) {
		char text[PF_DECIMAL_SIZE];
		ck_assert_uint_eq(pf_text_decimal(text, cases[i].value, cases[i].decimals),
				  strlen(cases[i].text));
		ck_assert_str_eq(text, cases[i].text);
	}
}
END_TEST

START_TEST(options_may_be_older_or_newer)
{
	struct {
		size_t size, old, known, unknown;
	} theirs = { 2 * sizeof(size_t), 1, 2, 0 };
	size_t ours[3];
	assert_ok(pf_opts_copy(ours, sizeof(ours), &theirs));
	ck_assert(ours[0] == sizeof(ours) && ours[1] == 1 && ours[2] == 0);
	theirs.size = sizeof(theirs);
	assert_ok(pf_opts_copy(ours, sizeof(ours), &theirs));
	ck_assert_uint_eq(ours[2], 2);
	theirs.unknown = 3;
	assert_error(pf_opts_copy(ours, sizeof(ours), &theirs), "newer");
	theirs.size = 0;
	assert_error(pf_opts_copy(ours, sizeof(ours), &theirs), "size field");
}
END_TEST

/* Each block's weights vary in one bit more than those of the block before. */
static uint64_t weight_of_row(size_t row)
{
	size_t width = row / PF_SAMPLES_BLOCK;
	return 1000 + (width ? row * UINT64_C(0x9e3779b97f4a7c15) >> (64 - pf_min(width, 64)) : 0);
}

START_TEST(sample_table_keeps_values_of_every_width)
{
	PF_CLEANUP(pf_samples_deinit) struct pf_samples samples = { 0 };
	size_t rows = 65 * PF_SAMPLES_BLOCK + 7, wrong = 0;
	for (size_t row = 0; row < rows; row++) {
		struct pf_sample sample = { .cpu = row % 5 ? (int64_t)(row % 5) : PF_ABSENT,
					    .tally = { row % 3, weight_of_row(row) } };
		wrong += !pf_samples_add(&samples, &sample);
	}
	for (size_t row = 0; row < rows; row++) {
		struct pf_sample sample = pf_samples_get(&samples, row);
		wrong += sample.cpu != (row % 5 ? (int64_t)(row % 5) : PF_ABSENT) ||
			 sample.tally.count != row % 3 || sample.tally.weight != weight_of_row(row);
	}
	ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(a_prefix_keeps_what_an_error_is)
{
	struct pf_error *err = pf_error_prefix(pf_error_at(0x1a40, "too %s", "long"), "perf.data");
	ck_assert_int_eq(pf_error_offset(err), 0x1a40);
	assert_error(err, "perf.data: offset 0x1a40: too long");
	err = pf_error_prefix(pf_error_usage("bad"), "--time");
	ck_assert(pf_error_is_usage(err) && pf_error_offset(err) == -1);
	assert_error(err, "--time: bad");
	ck_assert_ptr_null(pf_error_prefix(NULL, "x"));
	ck_assert(pf_error_is_nomem(pf_error_prefix(pf_error_nomem(), "x")));
}
END_TEST

PF_TEST_SUITE("base containers", cursor_reads_both_byte_orders,
	      cursor_overrun_is_sticky_and_keeps_its_place, cursor_refuses_a_count_that_would_wrap,
	      cursor_splits_and_finds_strings, varints_are_leb128, map_agrees_with_an_array,
	      map_visits_each_pointer_once, intern_numbers_strings_and_never_moves_them,
	      intern_takes_entries_larger_than_its_blocks, buf_formats_every_length,
	      buf_failure_is_sticky, array_extends_with_zeros, decimals_have_no_needless_digits,
	      options_may_be_older_or_newer, sample_table_keeps_values_of_every_width,
	      a_prefix_keeps_what_an_error_is)
