/* Fuzzes the reading of tracers' stacks. The input's size picks the options. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pf_reader_opts opts = {
		.size = sizeof(opts),
		.format = size % 3 ? PF_FORMAT_STACKS : PF_FORMAT_AUTO,
		.flags = size % 2 ? PF_READ_PID | PF_READ_SRCLINE | PF_READ_ADDRS : 0,
	};
	pf_fuzz_read(data, size, &opts);
	return 0;
}
