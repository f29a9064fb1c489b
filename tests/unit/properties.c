/*
 * What must hold for any profile, tried on seeded random ones: reshaping conserves weight, folded
 * text survives a round trip in byte order, and merging does not depend on order.
 */
#include "base/file.h"
#include "base/output.h"
#include "base/text.h"
#include "input/reader.h"
#include "support/random.h"
#include "support/support.h"

#include <inttypes.h>

#define SEEDS 150
#define MAX_LINES 60
#define PARTS 5
#define DECIMALS 3

/* Each is the start of others, and goes on with a byte on either side of ' ', ';' or a digit. */
static const char *const labels[] = { "f",     "f 1",	"f2",	 "f!",	  "f 1 1", "f 10",
				      "f 2",   "f 1.5", "f g",	 "f:",	  "f<",	   "f\x01",
				      "f\xff", "f_[j]", "f_[k]", "f_[i]", "g",	   "g-1" };

struct line {
	char stack[80];
	uint64_t before, weight; /* In thousandths. */
};

struct lines {
	struct line items[MAX_LINES];
	size_t len;
	uint64_t total;
	bool is_diff;
};

struct rule {
	enum pf_rule rule;
	const char *argument;
};

static struct lines make_lines(uint64_t *seed, bool is_diff)
{
	struct lines lines = { .len = 1 + pf_test_random(seed, MAX_LINES), .is_diff = is_diff };
	uint32_t kinds = 2 + pf_test_random(seed, PF_ARRAY_SIZE(labels) - 1);
	uint64_t step = pf_power_of_ten(pf_test_random(seed, DECIMALS + 1));
	for (struct line *line = lines.items; line < lines.items + lines.len; line++) {
		char *end = line->stack;
		for (uint32_t depth = 1 + pf_test_random(seed, 6); depth--;)
			end = stpcpy(stpcpy(end, labels[pf_test_random(seed, kinds)]),
				     depth ? ";" : "");
		line->before = step * pf_test_random(seed, 12);
		line->weight = step * (1 + pf_test_random(seed, 12));
		lines.total += line->weight;
	}
	return lines;
}

static void add_weight(struct pf_buf *text, uint64_t weight)
{
	pf_buf_printf(text, " %" PRIu64 ".%03" PRIu64, weight / 1000, weight % 1000);
	while (text->data[text->len - 1] == '0')
		pf_buf_truncate(text, text->len - 1);
	pf_buf_truncate(text, text->len - (text->data[text->len - 1] == '.'));
}

static void add_line(struct pf_buf *text, const struct line *line, bool is_diff)
{
	pf_buf_add_string(text, line->stack);
	if (is_diff)
		add_weight(text, line->before);
	add_weight(text, line->weight);
}

static int compare_strings(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The plain way to fold: sum equal stacks, then sort the lines as strings. */
static char *fold_plainly(struct lines lines)
{
	char *texts[MAX_LINES];
	size_t count = 0;
	struct pf_buf text = { 0 };
	for (struct line *line = lines.items; line < lines.items + lines.len; line++) {
		struct line *later = line + 1;
		while (later < lines.items + lines.len && strcmp(later->stack, line->stack) != 0)
			later++;
		if (later < lines.items + lines.len) {
			later->before += line->before;
			later->weight += line->weight;
		} else {
			add_line(&text, line, lines.is_diff);
			texts[count++] = pf_buf_take(&text);
		}
	}
	qsort(texts, count, sizeof(*texts), compare_strings);
	for (size_t i = 0; i < count; i++) {
		pf_buf_printf(&text, "%s\n", texts[i]);
		free(texts[i]);
	}
	return pf_buf_take(&text);
}

/* NULL if the filter leaves nothing. */
static struct pf_profile *read_text(const char *text, bool is_diff, const struct pf_filter *filter)
{
	struct pf_reader_opts opts = { sizeof(opts), .filter = filter,
				       .format = is_diff ? PF_FORMAT_DIFF : PF_FORMAT_FOLDED };
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = NULL;
	struct pf_profile *profile = NULL;
	assert_ok(pf_reader_create(pf_test_file("input", text, strlen(text)), &opts, &reader));
	struct pf_error *err = pf_reader_read(reader, &profile);
	if (err)
		assert_error(err, "the filters leave none");
	return profile;
}

static struct pf_profile *read_lines(const struct lines *lines, const struct pf_filter *filter)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	for (size_t i = 0; i < lines->len; i++) {
		add_line(&text, &lines->items[i], lines->is_diff);
		pf_buf_add_char(&text, '\n');
	}
	return read_text(pf_buf_text(&text), lines->is_diff, filter);
}

static void assert_folds_to(const struct pf_profile *profile, const char *expected, uint64_t seed)
{
	const char *got = pf_test_folded(profile, PF_ANNOTATE_JIT);
	ck_assert_msg(strcmp(got, expected) == 0, "seed %" PRIu64 ": got\n%.900s\nexpected\n%.900s",
		      seed, got, expected);
}

START_TEST(folded_text_is_summed_sorted_and_survives_a_round_trip)
{
	for (uint64_t seed = 0; seed < 4 * SEEDS; seed++) {
		uint64_t state = seed;
		struct lines lines = make_lines(&state, seed % 2);
		PF_AUTO_FREE char *expected = fold_plainly(lines);
		PF_CLEANUP(pf_profile_cleanup) struct pf_profile *first = read_lines(&lines, NULL);
		assert_folds_to(first, expected, seed);
		PF_CLEANUP(pf_profile_cleanup)
		struct pf_profile *second = read_text(expected, lines.is_diff, NULL);
		assert_folds_to(second, expected, seed);
	}
}
END_TEST

/* The sum, in thousandths, of the weights that are written when @rules apply. */
static uint64_t written_weight(const struct lines *lines, const struct rule *rules, size_t count)
{
	struct pf_filter *filter;
	assert_ok(pf_filter_create(&filter));
	for (size_t i = 0; i < count; i++)
		assert_ok(pf_filter_add(filter, rules[i].rule, rules[i].argument));
	PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = read_lines(lines, filter);
	pf_filter_destroy(filter);
	const char *text = profile ? pf_test_folded(profile, PF_ANNOTATE_NONE) : "";
	uint64_t total = 0;
	for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
		const char *space = memrchr(text, ' ', end - text);
		ck_assert(space && space > text);
		total += (uint64_t)(strtod(space, NULL) * 1000 + 0.5);
	}
	return total;
}

START_TEST(reshaping_conserves_weight)
{
	static const struct rule reshapings[] = {
		{ PF_RULE_HIDE, "^f$" },     { PF_RULE_HIDE, "1" },
		{ PF_RULE_HIDE, "." },	     { PF_RULE_RENAME, "^f.*=f" },
		{ PF_RULE_RENAME, "f=a;b" }, { PF_RULE_RENAME, "^f2?$=" },
		{ PF_RULE_FOLD_RECURSION },  { PF_RULE_RENAME, "(.) (.)=$2 $1" },
		{ PF_RULE_MERGE_THREADS },   { PF_RULE_FOCUS, "" },
	};
	for (uint64_t seed = 0; seed < 2 * SEEDS; seed++) {
		uint64_t state = seed;
		struct lines lines = make_lines(&state, false);
		struct rule rules[4];
		size_t count = 1 + pf_test_random(&state, PF_ARRAY_SIZE(rules));
		for (size_t i = 0; i < count; i++)
			rules[i] = reshapings[pf_test_random(&state, PF_ARRAY_SIZE(reshapings))];
		ck_assert_msg(written_weight(&lines, rules, count) == lines.total, "seed %" PRIu64,
			      seed);
	}
}
END_TEST

START_TEST(choosing_splits_weight_without_loss)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		uint64_t state = seed, holding = 0;
		struct lines lines = make_lines(&state, false);
		const char *text = (const char *[]){ "2", "!", "g", " 1" }[seed % 4];
		for (size_t i = 0; i < lines.len; i++)
			holding += strstr(lines.items[i].stack, text) ? lines.items[i].weight : 0;
		ck_assert_uint_eq(
			written_weight(&lines, &(struct rule){ PF_RULE_INCLUDE, text }, 1),
			holding);
		ck_assert_uint_eq(written_weight(&lines, &(struct rule){ PF_RULE_FOCUS, text }, 1),
				  holding);
		ck_assert_uint_eq(
			written_weight(&lines, &(struct rule){ PF_RULE_EXCLUDE, text }, 1),
			lines.total - holding);
	}
}
END_TEST

/* Deals the lines out to parts, and merges random pairs of these until one is left. */
static struct pf_profile *merge_randomly(const struct lines *lines, uint64_t *seed)
{
	struct lines parts[PARTS] = { 0 };
	struct pf_profile *profiles[PARTS];
	size_t count = 0;
	for (size_t i = 0; i < lines->len; i++) {
		struct lines *part = &parts[pf_test_random(seed, PARTS)];
		part->is_diff = lines->is_diff;
		part->items[part->len++] = lines->items[i];
	}
	for (size_t i = 0; i < PARTS; i++)
		if (parts[i].len)
			profiles[count++] = read_lines(&parts[i], NULL);
	while (count > 1) {
		size_t pick = pf_test_random(seed, count);
		PF_CLEANUP(pf_profile_cleanup) struct pf_profile *other = profiles[pick];
		profiles[pick] = profiles[--count];
		assert_ok(pf_profile_merge(profiles[pf_test_random(seed, count)], other));
	}
	return count ? profiles[0] : NULL;
}

static void write_binary_forms(const struct pf_profile *profile, struct pf_buf *ret)
{
	const char *path = pf_test_path("output");
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	assert_ok(pf_output_create(path, &out));
	assert_ok(pf_profile_write_pprof(profile, NULL, out));
	assert_ok(pf_profile_write_svg(profile, NULL, out));
	assert_ok(pf_output_commit(out));
	assert_ok(pf_file_read(path, (size_t)1 << 24, ret));
}

START_TEST(merging_is_independent_of_order)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		uint64_t state = seed;
		struct lines lines = make_lines(&state, seed % 3 == 0);
		PF_AUTO_FREE char *expected = fold_plainly(lines);
		PF_CLEANUP(pf_profile_cleanup) struct pf_profile *whole = read_lines(&lines, NULL);
		PF_CLEANUP(pf_profile_cleanup)
		struct pf_profile *sum = merge_randomly(&lines, &state);
		PF_AUTO_BUF struct pf_buf whole_bytes = { 0 }, sum_bytes = { 0 };
		assert_folds_to(sum, expected, seed);
		write_binary_forms(whole, &whole_bytes);
		write_binary_forms(sum, &sum_bytes);
		ck_assert_msg(sum_bytes.len == whole_bytes.len &&
				      memcmp(sum_bytes.data, whole_bytes.data, sum_bytes.len) == 0,
			      "seed %" PRIu64 ": pprof or SVG bytes depend on the order", seed);
	}
}
END_TEST

static struct pf_profile *profile_of_event(const char *event)
{
	struct pf_profile *profile;
	assert_ok(pf_profile_create(&profile));
	uint32_t frame = pf_profile_intern_label(profile, "f", PF_KIND_NATIVE);
	profile->event = pf_intern_add_string(&profile->strings, event);
	profile->unit = pf_intern_add_string(&profile->strings, "cycles");
	assert_ok(pf_profile_add(profile, &profile->now,
				 pf_intern_add(&profile->stacks, &frame, sizeof(frame)),
				 (struct pf_tally){ 1, 1 }, 0));
	return profile;
}

START_TEST(a_sum_of_events_has_one_name_in_any_order)
{
	static const char *const events[] = { "cycles", "cycles:u", "cycles  odd", "cycles" };
	for (size_t first = 0; first < 2 * PF_ARRAY_SIZE(events); first++) {
		size_t step = first % 2 ? 1 : PF_ARRAY_SIZE(events) - 1;
		PF_CLEANUP(pf_profile_cleanup) struct pf_profile *sum = NULL;
		assert_ok(pf_profile_create(&sum));
		for (size_t i = 0; i < PF_ARRAY_SIZE(events); i++) {
			PF_CLEANUP(pf_profile_cleanup)
			struct pf_profile *part = profile_of_event(
				events[(first / 2 + i * step) % PF_ARRAY_SIZE(events)]);
			assert_ok(pf_profile_merge(sum, part));
		}
		ck_assert_str_eq(pf_profile_string(sum, sum->event), "cycles and other events");
	}
}
END_TEST

PF_TEST_SUITE("properties", folded_text_is_summed_sorted_and_survives_a_round_trip,
	      reshaping_conserves_weight, choosing_splits_weight_without_loss,
	      merging_is_independent_of_order, a_sum_of_events_has_one_name_in_any_order)
