/* perf.data, from its bytes to folded text. The input's length picks the options. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint32_t flags[] = { 0, PF_READ_ADDRS | PF_READ_TID | PF_READ_CPU,
					  PF_READ_WALL, PF_READ_STITCH | PF_READ_KEEP_ORDER };
	struct pf_reader_opts opts = {
		.size = sizeof(opts),
		.format = PF_FORMAT_PERF,
		.flags = flags[size / 8 % 4] | PF_READ_NO_INLINE,
		.jobs = 1,
		/* These keep each run from loading the machine's own symbols. */
		.symfs = "/dev",
		.kallsyms = "/dev/null",
	};
	pf_fuzz_read(data, size, &opts);
	return 0;
}
