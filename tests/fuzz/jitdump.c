/* Jitdumps. */
#include "fuzz/side_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	pf_fuzz_side_file(&pf_jitdump_format, data, size);
	return 0;
}
