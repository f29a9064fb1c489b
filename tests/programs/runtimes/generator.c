/*
 * generator fork|file|moved: runs code whose mapping misleads about where its names are. Generated
 * code is x86-64, and is listed in perf-PID.map in the working directory.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define TURNS 5000000
#define OWN_PAGE __attribute__((noinline, section("movable"), aligned(PAGE)))

OWN_PAGE void moved(void)
{
	for (volatile long turn = 0; turn < TURNS; turn++)
		;
}

OWN_PAGE void unmoved(void)
{
}

/* True until the process has used a fifth of a CPU second since the first call. */
static int has_time(void)
{
	static clock_t end;
	end = end ?: clock() + CLOCKS_PER_SEC / 5;
	return clock() < end;
}

static void move_text(void)
{
	char copy[PAGE];
	memcpy(copy, moved, PAGE);
	if (mmap(moved, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) == MAP_FAILED)
		_exit(1);
	memcpy(moved, copy, PAGE);
	mprotect(moved, PAGE, PROT_READ | PROT_EXEC);
}

static void *generate(int fd)
{
	/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
	static const char count_down[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
	char name[32];
	void *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
	memcpy(code, count_down, sizeof(count_down));
	snprintf(name, sizeof(name), "perf-%d.map", getpid());
	FILE *map = fopen(name, "w");
	fprintf(map, "%lx %zx generated\n", (unsigned long)code, sizeof(count_down));
	fclose(map);
	return code;
}

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "moved") == 0) {
		move_text();
		while (has_time())
			moved();
		return 0;
	}
	int fd = argc > 1 && strcmp(argv[1], "file") == 0 ? open("code", O_RDWR | O_CREAT, 0700) :
							    -1;
	if (fd >= 0 && ftruncate(fd, PAGE) != 0)
		return 1;
	void (*code)(long) = generate(fd);
	if (fd >= 0 || fork() == 0)
		while (has_time())
			code(TURNS);
	wait(NULL);
	return 0;
}
