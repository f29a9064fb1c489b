/* Fuzzes the reading of JFR files. The input's size picks the options. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pf_reader_opts opts = {
		.size = sizeof(opts),
		.format = PF_FORMAT_JFR,
		.flags = size % 2 ? PF_READ_TID | PF_READ_SRCLINE | PF_READ_SIGNATURES |
					    PF_READ_KEEP_ORDER :
				    0,
	};
	pf_fuzz_read(data, size, &opts);
	return 0;
}
