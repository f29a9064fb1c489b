/*
 * usage: snapshots_to_perf x86_64|i386|aarch64 >PERF.DATA
 *
 * Makes a recording of the files that tests/programs/snapshots.c left in the current folder.
 */
#include "programs/snapshots.h"
#include "support/perf_builder.h"

#include <inttypes.h>
#include <stdio.h>

static const struct pf_test_origin origin = { .time = 1, .pid = 10 };

static void add_mappings(struct pf_test_perf *perf, FILE *maps)
{
	char line[4096], access[5];
	uint64_t start, end, offset;
	for (int path_at = 0; fgets(line, sizeof(line), maps);) {
		line[strcspn(line, "\n")] = '\0';
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &start, &end,
			   access, &offset, &path_at) == 4 &&
		    access[2] == 'x')
			pf_test_perf_mmap(perf, origin, start, end - start, offset, line + path_at);
	}
}

int main(int argc, char **argv)
{
	FILE *maps = fopen("maps", "r"), *snapshots = fopen("snapshots", "r");
	if (argc != 2 || !maps || !snapshots)
		return 2;
	bool is_narrow = strcmp(argv[1], "i386") == 0;
	struct snapshot snapshot;
	size_t regs = strcmp(argv[1], "aarch64") == 0 ? 33 : 24;
	struct pf_test_perf perf = { .arch = is_narrow ? "x86_64" : argv[1] };
	pf_test_perf_event(&perf, (struct pf_test_event){ .name = "step",
							  .fields = PF_TEST_DEFAULT_FIELDS |
								    PERF_SAMPLE_REGS_USER |
								    PERF_SAMPLE_STACK_USER,
							  .regs_user = (UINT64_C(1) << regs) - 1,
							  .stack_user = sizeof(snapshot.stack) });
	pf_test_perf_comm(&perf, origin, "snapshots", true);
	add_mappings(&perf, maps);
	while (fread(&snapshot, sizeof(snapshot), 1, snapshots))
		pf_test_perf_sample(&perf, &(struct pf_test_sample){
						   .at = origin,
						   .period = 1,
						   .regs = { snapshot.regs, regs },
						   .regs_abi = is_narrow ? PERF_SAMPLE_REGS_ABI_32 :
									   PERF_SAMPLE_REGS_ABI_64,
						   .stack = snapshot.stack,
						   .stack_size = snapshot.size });

	PF_AUTO_BUF struct pf_buf file = { 0 };
	pf_test_perf_finish(&perf, &file);
	return file.failed || fwrite(file.data, file.len, 1, stdout) != 1;
}
