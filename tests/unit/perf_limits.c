/*
 * The limits of perf and of the kernel that a recording shows: the depth of a chain, and mappings.
 */
#include "support/perf_scene.h"

#define MAX_DEPTH 600
#define MAPS_TIMEOUT (1 << 12)

/* A recursion of @depth frames, whose weight is its depth. A whole one ends in its root. */
static void add_chain(struct pf_test_perf *perf, size_t depth, bool is_whole)
{
	uint64_t words[1 + MAX_DEPTH] = { PERF_CONTEXT_USER, 0x1010 };
	for (size_t i = 2; i <= depth; i++)
		words[i] = is_whole && i == depth ? 0x1031 : 0x1021;
	pf_test_perf_sample(perf, &(struct pf_test_sample){ AT(10 + depth), 0x1010, depth,
							    .chain = { words, 1 + depth } });
}

/* The weight of the one stack that is marked as truncated, or 0 if none is. */
static long read_cut_depth(struct pf_test_perf *perf)
{
	struct pf_test_result got = pf_test_read_perf(perf, (struct pf_reader_opts){ 0 });
	const char *mark = strstr(got.folded, "[truncated]");
	ck_assert(!mark || !strstr(mark + 1, "[truncated]"));
	return mark ? strtol(strchr(mark, ' '), NULL, 10) : 0;
}

START_TEST(the_longest_chains_show_the_limit_that_the_file_leaves_out)
{
	static const struct {
		size_t longest;
		bool is_whole;
		long cut;
	} cases[] = {
		{ 100, true, 127 }, { 300, false, 300 }, { 512, false, 512 }, { 300, true, 0 }
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct pf_test_perf perf = { 0 };
		pf_test_scene(&perf);
		add_chain(&perf, 127, cases[i].longest > 127);
		add_chain(&perf, cases[i].longest, cases[i].is_whole);
		ck_assert_int_eq(read_cut_depth(&perf), cases[i].cut);
	}
}
END_TEST

START_TEST(a_time_out_on_the_mappings_is_told)
{
	struct pf_test_perf perf = { 0 };
	pf_test_scene(&perf);
	pf_test_perf_begin(&perf, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER | MAPS_TIMEOUT);
	pf_test_perf_add(&perf, 10, 4);
	pf_test_perf_add(&perf, 10, 4);
	pf_test_perf_add(&perf, 0x8000, 8);
	pf_test_perf_add(&perf, 0x1000, 8);
	pf_test_perf_add(&perf, 0, 16); /* The offset, and an empty path. */
	pf_test_perf_end(&perf, &AT(3));
	pf_test_hit(&perf, AT(10), 0x1010, 1);
	assert_has(pf_test_read_perf(&perf, (struct pf_reader_opts){ 0 }).messages,
		   "perf timed out on the mappings of process 10");
}
END_TEST

PF_TEST_SUITE("perf_limits", the_longest_chains_show_the_limit_that_the_file_leaves_out,
	      a_time_out_on_the_mappings_is_told)
