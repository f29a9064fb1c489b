/* Walks the snapshots in a JVM log by that log's code, so that both can be anything. */
#include "fuzz/fuzz.h"
#include "support/jvm_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PF_CLEANUP(pf_test_jvm_deinit)
	struct pf_test_jvm jvm = { .request.details = PF_DETAIL_POSITIONS,
				   .request.monotonic = true };
	PF_AUTO_BUF struct pf_buf stack = { 0 };
	pf_error_destroy(pf_test_jvm_feed(&jvm, data, size));
	struct pf_cursor records = pf_test_jvm_records(data, size), fields;
	for (size_t i = 0; pf_test_jvm_next(&records, PF_TEST_JVM_SNAPSHOT, &fields); i++) {
		struct pf_test_snapshot snapshot = pf_test_jvm_snapshot(&jvm, fields);
		pf_test_jvm_walk(&jvm, &snapshot, i % 4, &stack);
	}
	return 0;
}
