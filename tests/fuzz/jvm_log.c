/* Reads a JVM log in two pieces, as from a live recording, and asks about all that it holds. */
#include "support/jvm_log.h"

#include "fuzz/fuzz.h"

#define MAX_QUESTIONS 256

static void ask(struct pf_test_jvm *jvm)
{
	struct pf_jvm_log *log = &jvm->log;
	for (size_t i = 0; i < pf_min(log->codes.codes.len, MAX_QUESTIONS); i++) {
		const struct pf_code code = log->codes.codes.items[i];
		const uint64_t times[] = { code.load - 1, code.load, code.unload - 1 };
		for (size_t j = 0; j < PF_ARRAY_SIZE(times); j++) {
			uint64_t time = times[j] & INT64_MAX;
			uint64_t address = code.start + (code.end - code.start) / 4 * j;
			if (pf_test_jvm_describe(jvm, address, time).until <= time)
				abort();
		}
	}
	for (size_t i = 0; i < pf_min(log->places.len, MAX_QUESTIONS); i++) {
		const struct pf_jvm_place wanted = log->places.items[i];
		struct pf_jvm_places places = pf_jvm_find_places(log, wanted.address);
		const struct pf_jvm_place *place =
			pf_jvm_choose_place(log, places, wanted.earliest);
		if (!places.count)
			abort();
		if (place)
			pf_jvm_emit_interpreted(log, place, place->size / 2, &jvm->namer);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PF_CLEANUP(pf_test_jvm_deinit)
	struct pf_test_jvm jvm = { .request.details = PF_DETAIL_POSITIONS | PF_DETAIL_SIGNATURES,
				   .request.monotonic = size % 4 };
	struct pf_error *err = pf_test_jvm_feed(&jvm, data, size / 2);
	ask(&jvm);
	if (!err)
		err = pf_test_jvm_feed(&jvm, data + size / 2, size - size / 2);
	ask(&jvm);
	pf_error_destroy(err);
	return 0;
}
