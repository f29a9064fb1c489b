/* Fuzzes the reading of perf script text. The input's size picks the options. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pf_reader_opts opts = {
		.size = sizeof(opts),
		.format = PF_FORMAT_SCRIPT,
		.flags = size % 2 ? PF_READ_TID | PF_READ_CPU | PF_READ_SRCLINE | PF_READ_ADDRS : 0,
		.weight = size % 5 ? NULL : "prev_pid",
		.field_frame = size % 7 ? NULL : "prev_comm",
	};
	pf_fuzz_read(data, size, &opts);
	return 0;
}
