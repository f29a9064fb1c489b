/*
 * Writes a recording in which the programs PREFIX1 to PREFIXN each have a sample at the hexadecimal
 * file offset OFFSET, and then each one at the next two. Usage: many_programs PREFIX N OFFSET
 */
#include "support/perf_builder.h"

#include <stdio.h>

#define BASE 0x400000
#define FIRST_PID 5000000

int main(int argc, char **argv)
{
	struct pf_test_perf perf = { 0 };
	PF_AUTO_BUF struct pf_buf file = { 0 };
	if (argc != 4)
		return 2;
	uint64_t count = strtoul(argv[2], NULL, 10), offset = strtoul(argv[3], NULL, 16);
	if (!count)
		return 2;
	pf_test_perf_event(&perf, (struct pf_test_event){ .name = "cycles" });
	for (uint64_t i = 0; i < 3 * count; i++) {
		struct pf_test_origin at = { i + 1, FIRST_PID + i % count };
		if (i < count) {
			PF_AUTO_FREE char *path =
				pf_string_format("%s%u", argv[1], (unsigned int)i + 1);
			pf_test_perf_comm(&perf, at, "p", true);
			pf_test_perf_mmap(&perf, at, BASE, BASE, 0, path);
		}
		pf_test_perf_sample(&perf,
				    &(struct pf_test_sample){ at, BASE + offset + i / count, 1 });
	}
	pf_test_perf_finish(&perf, &file);
	return fwrite(file.data, file.len, 1, stdout) != 1;
}
