/* The containers of perf.data, whole and damaged. */
#include "support/perf_scene.h"

#include <endian.h>
#include <zstd.h>

#define TWO_STACKS "app;[a.so <20>] 7\napp;[a.so <2ff>];[a.so <10>] 5\n"

static void add_two_stacks(struct pf_test_perf *perf)
{
	pf_test_scene(perf);
	pf_test_perf_sample(perf,
			    &(struct pf_test_sample){
				    AT(10), 0x1010, 5,
				    .chain = PF_TEST_WORDS(PERF_CONTEXT_USER, 0x1010, 0x1300) });
	pf_test_hit(perf, AT(11), 0x1020, 7);
}

START_TEST(every_form_gives_the_same_stacks)
{
	const uint32_t sizes[] = { 64, 72, 80, 96, 112, 128, 136, 144, 400 };
	const int compressions[] = { 0, 81, 83 };
	for (size_t form = 0; form < PF_ARRAY_SIZE(sizes) * 12; form++) {
		struct pf_test_perf perf = { .big_endian = form & 1,
					     .pipe = form & 2,
					     .compression = compressions[form / 4 % 3],
					     .attr_size = sizes[form / 12] };
		add_two_stacks(&perf);
		struct pf_test_result got = pf_test_read_perf(&perf, WITH_ADDRS(.jobs = 2));
		ck_assert_str_eq(got.folded, TWO_STACKS);
		assert_lacks(got.messages, "offset");
	}
}
END_TEST

START_TEST(events_with_different_layouts_are_told_apart)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct pf_test_perf perf = { .big_endian = big_endian };
		uint64_t fields = PF_TEST_DEFAULT_FIELDS | PERF_SAMPLE_IDENTIFIER;
		pf_test_perf_event(&perf, CYCLES(.fields = fields));
		pf_test_perf_event(&perf,
				   (struct pf_test_event){
					   "faults", .period = 3,
					   .fields = (fields | PERF_SAMPLE_CPU | PERF_SAMPLE_ADDR |
						      PERF_SAMPLE_RAW | PERF_SAMPLE_STREAM_ID) &
						     ~PERF_SAMPLE_PERIOD });
		pf_test_scene(&perf);
		pf_test_hit(&perf, AT(9, .event = 1, .cpu = 3), 0x1020, 0);
		pf_test_hit(&perf, AT(10), 0x1010, 5);
		struct pf_reader_opts opts = { .flags = PF_READ_ADDRS | PF_READ_CPU };
		struct pf_test_result got = pf_test_read_perf(&perf, opts);
		ck_assert_str_eq(got.folded, "app;[a.so <10>] 5\n");
		assert_has(got.messages, "showing cycles; --event can choose faults (1 samples)");
		opts.event = "faults";
		ck_assert_str_eq(pf_test_read_path(pf_test_path("perf.data"), opts).folded,
				 "CPU-3;app;[a.so <20>] 3\n");
	}
}
END_TEST

START_TEST(a_record_may_be_one_round_late)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	/* Enough for every round to be released on its own. */
	for (uint64_t round = 1; round <= 3; round++) {
		for (uint64_t i = 0; i < 30000; i++)
			pf_test_hit(&perf, AT(round * 100000 + i), 0x1010, 1);
		if (round == 3)
			pf_test_perf_mmap(&perf, AT(220000 - 1), 0x1000, 0x1000, 0, "/absent/b.so");
		pf_test_perf_round(&perf);
	}
	const char *expected = "app;[a.so <10>] 50000\napp;[b.so <10>] 40000\n";
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS(.jobs = 1)).folded, expected);
	ck_assert_str_eq(pf_test_read_path(pf_test_path("perf.data"), WITH_ADDRS(.jobs = 4)).folded,
			 expected);
}
END_TEST

START_TEST(records_that_run_newest_first_are_sorted)
{
	struct pf_test_perf perf = { 0 };
	pf_test_perf_event(&perf, CYCLES());
	pf_test_hit(&perf, AT(6), 0x1010, 2);
	pf_test_perf_mmap(&perf, AT(5), 0x1000, 0x1000, 0, "/absent/b.so");
	pf_test_hit(&perf, AT(4), 0x1010, 1);
	pf_test_scene(&perf);
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded,
			 "app;[a.so <10>] 1\napp;[b.so <10>] 2\n");
}
END_TEST

START_TEST(unknown_records_and_payloads_are_skipped)
{
	struct pf_test_perf perf = { 0 };
	const uint32_t types[] = { 31, 63, 200 };
	for (size_t i = 0; i < PF_ARRAY_SIZE(types); i++) {
		pf_test_perf_begin(&perf, types[i], 0);
		pf_test_perf_add(&perf, UINT64_MAX, 5);
		pf_test_perf_end(&perf, NULL);
	}
	/* An AUXTRACE record, whose payload follows it and spans several blocks. */
	pf_test_perf_begin(&perf, 71, 0);
	pf_test_perf_add(&perf, 700001, 40);
	pf_test_perf_end(&perf, NULL);
	pf_test_perf_add(&perf, 0, 700001);
	add_two_stacks(&perf);
	struct pf_test_result got = pf_test_read_perf(&perf, WITH_ADDRS());
	ck_assert_str_eq(got.folded, TWO_STACKS);
	assert_lacks(got.messages, "offset");
}
END_TEST

static size_t count_of(const char *text, const char *part)
{
	size_t count = 0;
	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

START_TEST(a_file_cut_anywhere_gives_its_whole_records_and_one_warning)
{
	struct pf_test_perf perf = { 0 };
	PF_AUTO_BUF struct pf_buf file = { 0 };
	add_two_stacks(&perf);
	/* The header, one id and one attr come first; the second sample has 48 bytes. */
	size_t end = 104 + 8 + 144 + perf.records.len, second = end - 48;
	pf_test_perf_finish(&perf, &file);
	for (size_t len = 8; len < file.len; len += 3) {
		const char *path = pf_test_file("cut.data", file.data, len);
		struct pf_test_result got = pf_test_read_path(path, WITH_ADDRS());
		ck_assert_str_eq(got.folded, len >= end	   ? TWO_STACKS :
					     len >= second ? strchr(TWO_STACKS, '\n') + 1 :
							     "");
		ck_assert_msg(count_of(got.messages, "offset 0x") == 1, "at %zu: %s", len,
			      got.messages);
		got = pf_test_read_path(path, (struct pf_reader_opts){ .flags = PF_READ_STRICT });
		assert_has(got.messages, "error: ");
	}
}
END_TEST

START_TEST(a_killed_recorder_loses_no_record)
{
	for (int compression = 0; compression <= 81; compression += 81) {
		struct pf_test_perf perf = { .compression = compression };
		PF_AUTO_BUF struct pf_buf file = { 0 };
		uint64_t data[2];
		add_two_stacks(&perf);
		pf_test_perf_finish(&perf, &file);
		memcpy(data, file.data + 40, sizeof(data));
		memset(file.data + 48, 0, 8);
		struct pf_test_result got = pf_test_read_path(
			pf_test_file("killed.data", file.data, le64toh(data[0]) + le64toh(data[1])),
			WITH_ADDRS());
		ck_assert_str_eq(got.folded, TWO_STACKS);
		ck_assert_uint_eq(count_of(got.messages, "was the recorder killed?"), 1);
	}
}
END_TEST

START_TEST(a_bad_sample_is_reported_by_offset_and_the_rest_are_read)
{
	struct pf_test_perf perf = { 0 };
	pf_test_perf_event(&perf, CYCLES());
	pf_test_perf_begin(&perf, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	pf_test_perf_add(&perf, 0, 32);
	pf_test_perf_add(&perf, UINT64_MAX / 4, 8);
	pf_test_perf_end(&perf, NULL);
	add_two_stacks(&perf);
	struct pf_test_result got = pf_test_read_perf(&perf, WITH_ADDRS());
	ck_assert_str_eq(got.folded, TWO_STACKS);
	assert_has(got.messages,
		   "perf.data: offset 0x100: call chain runs past the end of its record");
}
END_TEST

START_TEST(a_record_of_size_zero_ends_the_read)
{
	struct pf_test_perf perf = { .pipe = true };
	add_two_stacks(&perf);
	pf_test_perf_add(&perf, 0, 64);
	struct pf_test_result got = pf_test_read_perf(&perf, WITH_ADDRS());
	ck_assert_str_eq(got.folded, TWO_STACKS);
	assert_has(got.messages, "this is no record (type 0, size 0)");
}
END_TEST

START_TEST(a_recording_without_samples_is_an_error)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	assert_has(pf_test_read_perf(&perf, WITH_ADDRS()).messages, "perf.data: no samples");
}
END_TEST

START_TEST(a_folder_tells_of_a_missing_file)
{
	struct pf_test_perf perf = { .is_directory = true };
	PF_AUTO_BUF struct pf_buf file = { 0 };
	pf_test_scene(&perf);
	size_t start = perf.records.len;
	pf_test_hit(&perf, AT(10), 0x1010, 5);
	pf_test_file("data.0", perf.records.data + start, perf.records.len - start);
	pf_test_file("data.2", perf.records.data + start, perf.records.len - start);
	pf_buf_truncate(&perf.records, start);
	pf_test_perf_finish(&perf, &file);
	struct pf_test_result got =
		pf_test_read_path(pf_test_file("data", file.data, file.len), WITH_ADDRS());
	ck_assert_str_eq(got.folded, "app;[a.so <10>] 10\n");
	assert_has(got.messages, "data.1 is missing");
	got = pf_test_read_path(pf_test_file("moved", file.data, file.len), WITH_ADDRS());
	assert_has(got.messages, "name the whole folder");
}
END_TEST

START_TEST(a_file_made_from_a_folder_stands_alone)
{
	struct pf_test_perf perf = { .is_directory = true };
	add_two_stacks(&perf);
	pf_test_file("data.0", perf.records.data, perf.records.len);
	ck_assert_str_eq(pf_test_read_perf(&perf, WITH_ADDRS()).folded, TWO_STACKS);
}
END_TEST

START_TEST(a_bomb_of_tiny_records_is_refused)
{
	struct pf_test_perf perf = { .pipe = true };
	char packed[1024];
	for (int i = 0; i < 100000; i++)
		pf_test_perf_round(&perf);
	PF_AUTO_BUF struct pf_buf rounds = perf.records;
	perf.records = (struct pf_buf){ 0 };
	size_t len = ZSTD_compress(packed, sizeof(packed), rounds.data, rounds.len, 1);
	add_two_stacks(&perf);
	for (int i = 0; i < 200; i++) {
		pf_test_perf_begin(&perf, 81, 0);
		pf_buf_add(&perf.records, packed, len);
		pf_test_perf_end(&perf, NULL);
	}
	assert_has(pf_test_read_perf(&perf, WITH_ADDRS()).messages,
		   "limit of 4 records for each byte");
}
END_TEST

PF_TEST_SUITE("perf_forms", every_form_gives_the_same_stacks,
	      events_with_different_layouts_are_told_apart, a_record_may_be_one_round_late,
	      records_that_run_newest_first_are_sorted, unknown_records_and_payloads_are_skipped,
	      a_file_cut_anywhere_gives_its_whole_records_and_one_warning,
	      a_killed_recorder_loses_no_record,
	      a_bad_sample_is_reported_by_offset_and_the_rest_are_read,
	      a_record_of_size_zero_ends_the_read, a_recording_without_samples_is_an_error,
	      a_folder_tells_of_a_missing_file, a_file_made_from_a_folder_stands_alone,
	      a_bomb_of_tiny_records_is_refused)
