/* Hands a fuzzer's bytes to code that wants a file. */
#include "base/file.h"
#include "fuzz/fuzz.h"

#include <stdio.h>
#include <sys/mman.h>

const char *pf_fuzz_file(const uint8_t *data, size_t size)
{
	static int fd = -1;
	static char path[32];
	if (fd < 0) {
		fd = memfd_create("input", MFD_CLOEXEC);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	if (ftruncate(fd, 0) != 0 || lseek(fd, 0, SEEK_SET) != 0 || !pf_file_write(fd, data, size))
		abort();
	return path;
}
