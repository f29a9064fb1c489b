/* What the unit tests share. Each tests/unit/NAME.c defines pf_test_suite(); main() is supplied. */
#pragma once

#include "base/buf.h"
#include "profile/profile.h"

#include <check.h>

Suite *pf_test_suite(void);

/* A suite of the given START_TEST functions. */
#define PF_TEST_SUITE(name, ...)                                              \
	Suite *pf_test_suite(void)                                            \
	{                                                                     \
		const TTest *tests[] = { __VA_ARGS__ };                       \
		return pf_test_make_suite(name, tests, PF_ARRAY_SIZE(tests)); \
	}
Suite *pf_test_make_suite(const char *name, const TTest *const *tests, size_t count);

/* Fails the test, with the message, if @call returns an error. */
#define assert_ok(call) pf_test_ok(call, __FILE__, __LINE__)
/* Fails the test unless @call returns an error whose message holds @part. */
#define assert_error(call, part) pf_test_error(call, part, __FILE__, __LINE__)
void pf_test_ok(struct pf_error *err, const char *file, int line);
void pf_test_error(struct pf_error *err, const char *part, const char *file, int line);

/*
 * The path of @name in a scratch folder that is removed after the run. Valid until the test ends.
 */
const char *pf_test_path(const char *name);
/* Writes a scratch file and returns its path. */
const char *pf_test_file(const char *name, const void *bytes, size_t len);
/* The path of @name in the source tree. */
const char *pf_test_source(const char *name);

/* A pf_log_fn that appends lines to the struct pf_buf that is its context. */
void pf_test_log(void *context, enum pf_log_level level, const char *message);
/* @profile as folded text. Valid until the test ends. */
const char *pf_test_folded(const struct pf_profile *profile, enum pf_annotate annotate);
