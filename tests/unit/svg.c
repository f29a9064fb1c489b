/* What only a caller of the library can ask of the SVG writer. tests/cli/svg.sh has the rest. */
#include "base/file.h"
#include "base/output.h"
#include "export/svg/style.h"
#include "support/support.h"

/* 150 samples of one stack. */
static struct pf_profile *make_profile(void)
{
	struct pf_profile *profile;
	assert_ok(pf_profile_create(&profile));
	uint32_t frame = pf_profile_intern_label(profile, "work", PF_KIND_NATIVE);
	uint32_t stack = pf_intern_add(&profile->stacks, &frame, sizeof(frame));
	assert_ok(pf_profile_add(profile, &profile->now, stack, (struct pf_tally){ 150, 3000 }, 0));
	profile->event = pf_intern_add_string(&profile->strings, "cycles:u");
	profile->unit = pf_intern_add_string(&profile->strings, "cycles");
	profile->quality.read = profile->quality.counted = 150;
	return profile;
}

static struct pf_error *draw(const struct pf_profile *profile, const struct pf_style *style,
			     struct pf_buf *svg)
{
	const char *path = pf_test_path("graph.svg");
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	PF_TRY(pf_output_create(path, &out));
	PF_TRY(pf_profile_write_svg(profile, style, out));
	PF_TRY(pf_output_commit(out));
	return pf_file_read(path, SIZE_MAX / 2, svg);
}

START_TEST(the_summary_tells_what_was_lost)
{
	PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = make_profile();
	PF_AUTO_BUF struct pf_buf svg = { 0 };
	profile->quality.flawed[PF_FLAW_LOST] = 50;
	profile->quality.flawed[PF_FLAW_TRUNCATED] = 15;
	profile->quality.damaged = true;
	assert_ok(draw(profile, NULL, &svg));
	ck_assert_ptr_nonnull(strstr(pf_buf_text(&svg),
				     ">cycles:u \u00b7 150 samples, 3,000 cycles \u00b7 "
				     "25.00% of samples lost \u00b7 10.00% of stacks "
				     "truncated \u00b7 the input is damaged<"));
}
END_TEST

START_TEST(misuse_is_refused)
{
	PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = make_profile();
	PF_CLEANUP(pf_style_cleanup) struct pf_style *style = NULL;
	PF_AUTO_BUF struct pf_buf svg = { 0 };
	assert_ok(pf_style_create(&style));
	assert_error(pf_style_set(style, "shade", "1"), "not a drawing option");
	assert_error(pf_style_set(style, "title", NULL), "needs a value");
	assert_error(pf_style_set(style, "reverse", "no"), "takes no value");
	assert_ok(pf_style_set(style, "flamechart", NULL));
	assert_error(draw(profile, style, &svg), "PF_READ_KEEP_ORDER");
}
END_TEST

PF_TEST_SUITE("svg", the_summary_tells_what_was_lost, misuse_is_refused)
