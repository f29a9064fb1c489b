/* What every page shares: escaped text, amounts, and colours that everyone can tell apart. */
#include "export/amount.h"
#include "export/category.h"
#include "export/markup.h"
#include "support/support.h"

#include <math.h>

START_TEST(text_is_escaped_and_made_printable)
{
	static const char *const cases[][2] = {
		{ "<a b='c'>&\"", "&lt;a b=&#39;c&#39;&gt;&amp;&quot;" },
		{ "\u00e9\u65e5\U0001f525", "\u00e9\u65e5\U0001f525" },
		{ "\x1b\t\x7f\xc2\x85", "\\x1b\\x09\\x7f\\xc2\\x85" },
		{ "\xc0\xbc", "\\xc0\\xbc" },			/* Overlong. */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },		/* A surrogate. */
		{ "\xef\xbf\xbe", "\\xef\\xbf\\xbe" },		/* Not a character. */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* Past Unicode. */
		{ "\xe6\x97<\xe6", "\\xe6\\x97&lt;\\xe6" },	/* Cut short. */
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(cases); i++) {
		PF_AUTO_BUF struct pf_buf text = { 0 };
		pf_markup_add_string(&text, cases[i][0]);
		ck_assert_str_eq(pf_buf_text(&text), cases[i][1]);
	}
}
END_TEST

START_TEST(weights_read_in_their_unit)
{
	static const struct {
		struct pf_measure measure;
		uint64_t weight;
		const char *text;
	} cases[] = {
		{ { PF_UNIT_NANOSECONDS, 1 }, 999, "999 ns" },
		{ { PF_UNIT_NANOSECONDS, 1 }, 1234, "1.23 \u00b5s" },
		{ { PF_UNIT_NANOSECONDS, 1 }, 999999999, "1 s" },
		{ { PF_UNIT_NANOSECONDS, 1 }, 7200 * PF_NS_PER_S, "7,200 s" },
		{ { PF_UNIT_BYTES, 1 }, 1, "1 byte" },
		{ { "cycles", 1 }, UINT64_MAX, "18,446,744,073,709,551,615 cycles" },
		{ { "ms", 1, 3 }, 1234500, "1,234.5 ms" },
		{ { "x", 0.001 }, 1500, "1.5 x" },
		{ { "x", 1e18 }, 1000, "1,000,000,000,000,000,000,000 x" },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(cases); i++) {
		PF_AUTO_BUF struct pf_buf text = { 0 };
		pf_amount_add_weight(&text, &cases[i].measure, cases[i].weight);
		ck_assert_str_eq(pf_buf_text(&text), cases[i].text);
	}
}
END_TEST

START_TEST(a_change_too_small_to_show_has_no_sign)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	pf_amount_add_change(&text, -0.004);
	pf_amount_add_change(&text, -0.006);
	pf_amount_add_change(&text, 99.999);
	ck_assert_str_eq(pf_buf_text(&text), "0.00%-0.01%+100.00%");
}
END_TEST

/* Normal sight, then Machado, Oliveira and Fernandes's protanopia, deuteranopia and tritanopia. */
static const double sights[][3][3] = {
	{ { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } },
	{ { 0.152, 1.053, -0.205 }, { 0.115, 0.786, 0.099 }, { -0.004, -0.048, 1.052 } },
	{ { 0.367, 0.861, -0.228 }, { 0.280, 0.673, 0.047 }, { -0.012, 0.043, 0.969 } },
	{ { 1.256, -0.077, -0.179 }, { -0.078, 0.931, 0.148 }, { 0.005, 0.691, 0.304 } },
};

static void transform(const double matrix[3][3], double color[3])
{
	double old[3] = { color[0], color[1], color[2] };
	for (size_t i = 0; i < 3; i++) {
		double sum = matrix[i][0] * old[0] + matrix[i][1] * old[1] + matrix[i][2] * old[2];
		color[i] = fmin(fmax(sum, 0), 1);
	}
}

/* CIELAB. No colour here is dark enough for the linear parts of the curves. */
static void perceive(enum pf_category category, size_t sight, double lab[3])
{
	static const double to_xyz[3][3] = { { 0.4339, 0.3762, 0.1899 },
					     { 0.2126, 0.7152, 0.0722 },
					     { 0.0177, 0.1095, 0.8728 } };
	double color[3];
	for (size_t i = 0; i < 3; i++) {
		double channel = (pf_category_color(category) >> (16 - 8 * i) & 0xff) / 255.0;
		color[i] = pow((channel + 0.055) / 1.055, 2.4);
	}
	transform(sights[sight], color);
	transform(to_xyz, color);
	lab[0] = 116 * cbrt(color[1]) - 16;
	lab[1] = 500 * (cbrt(color[0]) - cbrt(color[1]));
	lab[2] = 200 * (cbrt(color[1]) - cbrt(color[2]));
}

START_TEST(kinds_stay_apart_with_colour_blindness)
{
	for (size_t sight = 0; sight < PF_ARRAY_SIZE(sights); sight++) {
		for (enum pf_category one = 0; one < PF_CATEGORY_COUNT; one++) {
			double a[3], b[3];
			perceive(one, sight, a);
			/* Black text needs a lightness of 49 for a contrast of 4.5. */
			ck_assert_double_ge(a[0], 49);
			for (enum pf_category other = 0; other < one; other++) {
				perceive(other, sight, b);
				double distance =
					hypot(a[0] - b[0], hypot(a[1] - b[1], a[2] - b[2]));
				ck_assert_msg(distance >= 14,
					      "%s and %s are %.1f apart to sight %zu",
					      pf_category_name(one), pf_category_name(other),
					      distance, sight);
			}
		}
	}
}
END_TEST

PF_TEST_SUITE("presentation", text_is_escaped_and_made_printable, weights_read_in_their_unit,
	      a_change_too_small_to_show_has_no_sign, kinds_stay_apart_with_colour_blindness)
