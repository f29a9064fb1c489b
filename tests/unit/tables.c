/* The public table, as a program reads it. tests/cli/top.sh has the queries and the formats. */
#include "base/file.h"
#include "perfflame.h"
#include "support/support.h"

static struct pf_profile *read_text(const char *text)
{
	struct pf_reader *reader = NULL;
	struct pf_profile *profile = NULL;
	int ends[2];
	ck_assert_int_eq(pipe(ends), 0);
	ck_assert(pf_file_write(ends[1], text, strlen(text)));
	close(ends[1]);
	PF_AUTO_FREE char *path = pf_string_format("/proc/self/fd/%d", ends[0]);
	ck_assert_ptr_null(pf_reader_create(path, NULL, &reader));
	ck_assert_ptr_null(pf_reader_read(reader, &profile));
	pf_reader_destroy(reader);
	close(ends[0]);
	return profile;
}

START_TEST(a_tree_has_a_series_for_each_profile)
{
	struct pf_profile *first = read_text("a;leaf 1.5\nb;leaf;x 0.5\nc 2\n");
	struct pf_profile *second = read_text("b;leaf 1\n");
	const struct pf_profile *profiles[] = { first, second };
	struct pf_table_opts opts = { sizeof(opts), "leaf", .query = PF_QUERY_CALLERS };
	struct pf_table *table = NULL;
	ck_assert_ptr_null(pf_table_create(profiles, 2, &opts, &table));
	ck_assert_uint_eq(pf_table_rows(table), 3);
	ck_assert_double_eq(pf_table_value(table, 0, 0, PF_VALUE_SELF), 1.5);
	ck_assert_double_eq(pf_table_value(table, 0, 0, PF_VALUE_TOTAL), 2);
	ck_assert_double_eq(pf_table_value(table, 0, 0, PF_VALUE_SELF_PERCENT), 37.5);
	ck_assert_str_eq(pf_table_name(table, 2), "b");
	ck_assert_uint_eq(pf_table_depth(table, 2), 1);
	ck_assert_double_eq(pf_table_value(table, 2, 0, PF_VALUE_TOTAL_PERCENT), 12.5);
	ck_assert_double_eq(pf_table_value(table, 2, 1, PF_VALUE_TOTAL_PERCENT), 100);
	pf_table_destroy(table);
	pf_profile_destroy(first);
	pf_profile_destroy(second);
}
END_TEST

START_TEST(a_line_tells_its_module_and_its_whole_path)
{
	struct pf_reader_opts reading = { sizeof(reading), .flags = PF_READ_FULL_DETAIL };
	struct pf_frame_opts frame = { sizeof(frame), "parse", .module = "/bin/app",
				       .file = "/src/query.c", .line = 40 };
	struct pf_table_opts opts = { sizeof(opts), "parse", .query = PF_QUERY_LINES };
	struct pf_saved *saved = NULL;
	struct pf_reader *reader = NULL;
	struct pf_profile *profile = NULL;
	struct pf_table *table = NULL;
	PF_AUTO_FREE char *text = NULL;
	uint32_t id;
	assert_ok(pf_saved_create(&saved));
	assert_ok(pf_saved_add_frame(saved, &frame, &id));
	assert_ok(
		pf_saved_add_sample(saved, &(struct pf_sample_opts){ sizeof(struct pf_sample_opts),
								     .frames = &id, .depth = 1 }));
	assert_ok(pf_reader_create_saved(saved, "own", &reading, &reader));
	assert_ok(pf_reader_read(reader, &profile));
	assert_ok(pf_table_create(&(const struct pf_profile *){ profile }, 1, &opts, &table));
	ck_assert_str_eq(pf_table_module(table, 0), "/bin/app");
	ck_assert_str_eq(pf_table_file(table, 0), "/src/query.c");
	ck_assert_uint_eq(pf_table_line(table, 0), 40);
	assert_ok(pf_table_to_string(table, PF_TABLE_TSV, &text));
	ck_assert_ptr_nonnull(strstr(text, "\t1\t1\tparse:query.c:40\n"));
	pf_table_destroy(table);
	pf_profile_destroy(profile);
	pf_reader_destroy(reader);
	pf_saved_destroy(saved);
}
END_TEST

START_TEST(a_malformed_query_is_wrong_usage)
{
	struct pf_profile *profile = read_text("a 1\n");
	const struct pf_profile *profiles[] = { profile };
	const struct pf_table_opts queries[] = { { sizeof(*queries), .query = PF_QUERY_LINES },
						 { sizeof(*queries), .query = 99 },
						 { sizeof(*queries), .flags = 1U << 30 } };
	for (size_t i = 0; i < PF_ARRAY_SIZE(queries); i++) {
		struct pf_table *table = NULL;
		struct pf_error *err = pf_table_create(profiles, 1, &queries[i], &table);
		ck_assert(err && pf_error_is_usage(err) && !table);
		pf_error_destroy(err);
	}
	pf_profile_destroy(profile);
}
END_TEST

PF_TEST_SUITE("tables", a_tree_has_a_series_for_each_profile,
	      a_line_tells_its_module_and_its_whole_path, a_malformed_query_is_wrong_usage)
