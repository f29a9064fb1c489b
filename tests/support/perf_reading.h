/* Reading a built perf.data through the public interface. */
#pragma once

#include "support/perf_builder.h"
#include "support/support.h"

/* The strings are valid until the next read. */
struct pf_test_result {
	const char *folded;   /* Empty after an error. */
	const char *messages; /* Notes and warnings, then "error: ..." if the read failed. */
};

struct pf_test_result pf_test_read_path(const char *path, struct pf_reader_opts opts);
/* Finishes @perf as the scratch file perf.data, and reads that. */
struct pf_test_result pf_test_read_perf(struct pf_test_perf *perf, struct pf_reader_opts opts);

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)
#define assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "\"%s\" has \"%s\"", text, part)
