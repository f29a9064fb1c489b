/* Tracepoint formats and the values of their fields. */
#include "perfdata/tracing.h"
#include "support/support.h"
#include "support/tracing_data.h"

/* clang-format off */
static const char fields[] =
	PF_TEST_FIELD("s8 tiny", 8, 1, 1)
	PF_TEST_FIELD("u8 byte", 8, 1, 0)
	PF_TEST_FIELD("short half", 8, 2, 1)
	PF_TEST_FIELD("int whole", 8, 4, 1)
	PF_TEST_FIELD("size_t wide", 8, 8, 0)
	PF_TEST_FIELD("const char * pointer", 8, 8, 0)
	PF_TEST_FIELD("__u8 address[4]", 8, 4, 0)
	PF_TEST_FIELD("u16 halves[2]", 12, 4, 0)
	PF_TEST_FIELD("char comm[4]", 16, 4, 1)
	PF_TEST_FIELD("__data_loc char[] path", 20, 4, 1)
	PF_TEST_FIELD("__rel_loc char[] near", 24, 4, 1)
	PF_TEST_FIELD("char rest[]", 28, 0, 1);
/* clang-format on */

static struct pf_error *find(bool big_endian, size_t cut, const char *name, struct pf_field *ret)
{
	PF_AUTO_BUF struct pf_buf data = { 0 };
	PF_CLEANUP(pf_tracepoint_cleanup) struct pf_tracepoint *tracepoint = NULL;
	pf_test_tracing_data(&data, big_endian, 7, fields);
	PF_TRY(pf_tracepoint_create((struct pf_cursor){ (uint8_t *)data.data, data.len - cut }, 7,
				    &tracepoint));
	return pf_tracepoint_field(tracepoint, name, ret);
}

#ifdef HAVE_TRACEEVENT

static const uint8_t little[] = "commonxx\xfe\xff\0\0\1\0\2\0full\x1c\0\4\0\4\0\3\0one\0two";
static const uint8_t big[] = "commonxx\xff\xfe\0\0\0\1\0\2full\0\4\0\x1c\0\3\0\4one\0two";

static void assert_value(const uint8_t *raw, const char *name, const char *want)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	struct pf_field field;
	assert_ok(find(raw == big, 0, name, &field));
	ck_assert(pf_field_format(&field, raw, sizeof(little) - 1, &text));
	ck_assert_str_eq(pf_buf_text(&text), want);
}

START_TEST(reads_numbers_of_every_size_and_order)
{
	assert_value(little, "tiny", "-2");
	assert_value(little, "byte", "254");
	assert_value(little, "half", "-2");
	assert_value(big, "half", "-2");
	assert_value(little, "whole", "65534");
	assert_value(big, "whole", "-131072");
	assert_value(big, "wide", "18446181123756195842");
	assert_value(little, "pointer", "0x200010000fffe");
}

START_TEST(reads_strings_and_arrays)
{
	for (const uint8_t *raw = little; raw; raw = raw == little ? big : NULL) {
		assert_value(raw, "comm", "full");
		assert_value(raw, "path", "one");
		assert_value(raw, "near", "two");
		assert_value(raw, "rest", "one");
		assert_value(raw, "halves", "{1,2}");
	}
	assert_value(little, "address", "{254,255,0,0}");
}

START_TEST(refuses_a_field_outside_its_record)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	struct pf_field field;
	uint64_t number;
	assert_ok(find(false, 0, "wide", &field));
	ck_assert(!pf_field_number(&field, little, 15, &number));
	assert_ok(find(false, 0, "near", &field));
	ck_assert(!pf_field_format(&field, little, 34, &text));
	ck_assert(!pf_field_format(&field, NULL, 0, &text));
}

START_TEST(says_what_is_missing)
{
	struct pf_field field;
	struct pf_tracepoint *tracepoint;
	assert_error(find(false, 0, "size", &field), "the fields are: tiny, byte, half,");
	assert_error(find(false, 1, "tiny", &field), "cut short");
	assert_error(pf_tracepoint_create((struct pf_cursor){ 0 }, 7, &tracepoint),
		     "no tracing data");
	assert_error(pf_tracepoint_create((struct pf_cursor){ big, 20 }, 7, &tracepoint),
		     "damaged");
}

PF_TEST_SUITE("tracing", reads_numbers_of_every_size_and_order, reads_strings_and_arrays,
	      refuses_a_field_outside_its_record, says_what_is_missing)

#else

START_TEST(names_the_missing_library)
{
	struct pf_field field;
	assert_error(find(false, 0, "tiny", &field), "libtraceevent");
}

PF_TEST_SUITE("tracing", names_the_missing_library)

#endif
