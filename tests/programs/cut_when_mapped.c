/* Preloaded, cuts the file $CUT_FILE to nothing as soon as the program has mapped it. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void *map_and_cut(void *at, size_t len, int prot, int flags, int fd, off_t offset)
{
	void *(*map)(void *, size_t, int, int, int, off_t) = dlsym(RTLD_NEXT, "mmap");
	const char *path = getenv("CUT_FILE");
	void *memory = map(at, len, prot, flags, fd, offset);
	struct stat mapped, named;
	if (path && fstat(fd, &mapped) == 0 && stat(path, &named) == 0 &&
	    mapped.st_ino == named.st_ino && mapped.st_dev == named.st_dev &&
	    truncate(path, 0) != 0)
		abort();
	return memory;
}

void *mmap(void *at, size_t len, int prot, int flags, int fd, off_t offset)
{
	return map_and_cut(at, len, prot, flags, fd, offset);
}

void *mmap64(void *at, size_t len, int prot, int flags, int fd, off64_t offset)
{
	return map_and_cut(at, len, prot, flags, fd, offset);
}
