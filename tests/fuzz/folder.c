/*
 * A recording folder, whose files give each other meaning. The input is the manifest, the kernel's
 * symbols, waits.bin and perf.data, each ended by the line "====". Its size picks the options.
 */
#include "folder/folder.h"

#include "base/file.h"
#include "fuzz/fuzz.h"

#include <fcntl.h>
#include <stdio.h>

#define DIVIDER "\n====\n"

static const char *const names[] = { PF_FOLDER_MANIFEST, PF_FOLDER_KALLSYMS, PF_FOLDER_WAITS,
				     PF_FOLDER_PERF_DATA };

static void write_files(int folder, const uint8_t *data, const uint8_t *end)
{
	for (size_t i = 0; i < PF_ARRAY_SIZE(names); i++) {
		const uint8_t *stop = memmem(data, end - data, DIVIDER, strlen(DIVIDER)) ?: end;
		int fd = openat(folder, names[i], O_WRONLY | O_CREAT, 0600);
		if (!pf_file_write(fd, data, stop - data))
			abort();
		close(fd);
		data = stop == end ? end : stop + strlen(DIVIDER);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint32_t flags[] = { PF_READ_WALL, PF_READ_OFF_CPU | PF_READ_HOST, 0 };
	struct pf_reader_opts opts = { sizeof(opts), .flags = flags[size % 3], .jobs = 1,
				       .symfs = "/dev" };
	PF_AUTO_FREE char *path =
		pf_string_format("%s/perfflame-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	int folder = path && mkdtemp(path) ? open(path, O_DIRECTORY) : -1;
	write_files(folder, data, data + size);
	pf_fuzz_read_path(path, &opts, NULL);
	for (size_t i = 0; i < PF_ARRAY_SIZE(names); i++)
		unlinkat(folder, names[i], 0);
	close(folder);
	rmdir(path);
	return 0;
}
