/* Assertions and scratch files for the unit tests. */
#include "support/support.h"

#include "base/file.h"
#include "base/output.h"

/* Strings that live until the test's process ends. */
static PF_ARRAY(char *) kept;

static const char *keep(char *text)
{
	ck_assert(text && pf_array_push(&kept, text));
	return text;
}

Suite *pf_test_make_suite(const char *name, const TTest *const *tests, size_t count)
{
	Suite *suite = suite_create(name);
	TCase *group = tcase_create(name);
	tcase_set_timeout(group, 300);
	for (size_t i = 0; i < count; i++)
		tcase_add_test(group, tests[i]);
	suite_add_tcase(suite, group);
	return suite;
}

void pf_test_ok(struct pf_error *err, const char *file, int line)
{
	ck_assert_msg(!err, "%s:%d: %s", file, line, pf_error_message(err));
}

void pf_test_error(struct pf_error *err, const char *part, const char *file, int line)
{
	ck_assert_msg(err, "%s:%d: no error; expected \"%s\"", file, line, part);
	ck_assert_msg(strstr(pf_error_message(err), part), "%s:%d: \"%s\" lacks \"%s\"", file, line,
		      pf_error_message(err), part);
	pf_error_destroy(err);
}

const char *pf_test_path(const char *name)
{
	return keep(pf_string_format("%s/%s", getenv("PF_SCRATCH"), name));
}

const char *pf_test_file(const char *name, const void *bytes, size_t len)
{
	const char *path = pf_test_path(name);
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	assert_ok(pf_output_create(path, &out));
	pf_output_write(out, bytes, len);
	assert_ok(pf_output_commit(out));
	return path;
}

const char *pf_test_source(const char *name)
{
	const char *top = getenv("PF_SRCDIR");
	return keep(pf_string_format("%s/%s", top ? top : ".", name));
}

void pf_test_log(void *context, enum pf_log_level level, const char *message)
{
	pf_buf_printf(context, "%s: %s\n", level == PF_LOG_NOTE ? "note" : "warning", message);
}

const char *pf_test_folded(const struct pf_profile *profile, enum pf_annotate annotate)
{
	const char *path = pf_test_path("folded.txt");
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	struct pf_buf text = { 0 };
	assert_ok(pf_output_create(path, &out));
	assert_ok(pf_profile_write_folded(profile, annotate, out));
	assert_ok(pf_output_commit(out));
	assert_ok(pf_file_read(path, SIZE_MAX / 2, &text));
	return keep(pf_buf_take(&text));
}
