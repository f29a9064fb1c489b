/* Fuzzes the reading of perf script text under --compat. The input's size picks the options. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pf_reader_opts opts = {
		.size = sizeof(opts),
		.format = PF_FORMAT_SCRIPT,
		.flags = PF_READ_COMPAT |
			 (size % 2 ? PF_READ_COMPAT_KERNEL | PF_READ_COMPAT_JIT | PF_READ_TID |
					     PF_READ_ADDRS :
				     0) |
			 (size % 3 ? 0 : PF_READ_SRCLINE),
	};
	pf_fuzz_read(data, size, &opts);
	return 0;
}
