/* A binary: its symbols, stubs and DWARF, at addresses spread over its code. */
#include "fuzz/fuzz.h"
#include "symbols/binary.h"

#define PROBES 256

static void read_frame(void *context, const struct pf_frame_info *frame)
{
	size_t *total = context;
	if (strlen(frame->name) != frame->name_len)
		abort();
	*total += frame->file ? strlen(frame->file) : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pf_binary_cache *cache;
	if (pf_binary_cache_create(&cache))
		return 0;
	struct pf_binary_request request = { .path = pf_fuzz_file(data, size) };
	struct pf_binary *binary =
		pf_binary_find(cache, &(struct pf_search){ 0 }, &request, NULL).binary;
	size_t total = 0;
	for (uint64_t i = 0; binary && i < PROBES; i++) {
		/* The stubs come before the entry point, and most functions after it. */
		uint64_t address = pf_binary_entry(binary) + (i - PROBES / 4) * 3;
		pf_binary_describe(binary, address,
				   i % 2 ? PF_DETAIL_POSITIONS | PF_DETAIL_SIGNATURES : 0, NULL,
				   read_frame, &total);
	}
	for (uint64_t i = 0; binary && i < PROBES; i++) {
		uint64_t address = pf_binary_entry(binary) + i;
		pf_binary_unnamed_start(binary, address, NULL);
		pf_binary_go_skipped_caller(binary, address, address + i, NULL);
	}
	pf_binary_cache_destroy(cache);
	return 0;
}
