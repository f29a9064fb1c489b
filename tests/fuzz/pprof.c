/* Fuzzes the reading of pprof. The input's size picks the options. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint32_t flags[] = {
		0, PF_READ_TID | PF_READ_CPU | PF_READ_SRCLINE | PF_READ_ADDRS,
		PF_READ_NO_INLINE | PF_READ_SIGNATURES, PF_READ_FULL_DETAIL
	};
	struct pf_reader_opts opts = {
		.size = sizeof(opts),
		.format = size % 3 ? PF_FORMAT_PPROF : PF_FORMAT_AUTO,
		.flags = flags[size % 4],
		.event = size % 5 ? NULL : "1",
		.field_frame = size % 7 ? NULL : "thread",
	};
	pf_fuzz_read(data, size, &opts);
	return 0;
}
