/*
 * service MILLISECONDS [MODE]: adds its pid to the file "ready", and spins in main;serve;work for
 * that much CPU time. Before it ends, it waits for a file that matches $SERVICE_AWAITS, if that is
 * set. -Dwork=NAME gives a twin of the same layout. The modes:
 *
 *	threads	two more threads sleep throughout, in nap and in listen_in
 *	jit	the spinning is in generated code, which /tmp/perf-PID.map calls "generated"
 *	deep	the spinning is below BALLAST bytes of stack
 *	maps	60,000 mappings lie before those of the C library
 */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#ifndef BALLAST
#define BALLAST 40000
#endif

static volatile unsigned long sink;

KEPT void work(void)
{
	for (volatile long i = 0; i < 200000; i++)
		sink += i;
}

KEPT void descend(void)
{
	volatile char ballast[BALLAST];
	/* The kernel stops copying a stack at a page that was never touched. */
	for (size_t i = 0; i < sizeof(ballast); i += 1000)
		ballast[i] = 1;
	work();
	sink += ballast[0];
}

KEPT void serve(void (*step)(void), long milliseconds)
{
	for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
		step();
	sink++;
}

KEPT void *nap(void *unused)
{
	sleep(1000);
	return unused;
}

KEPT void *listen_in(void *unused)
{
	int ends[2];
	char byte;
	if (pipe(ends) == 0)
		sink += read(ends[0], &byte, 1);
	return unused;
}

/* x86-64: push %rbp; mov %rsp,%rbp; mov $0x10000,%ecx; 1: dec %ecx; jne 1b; pop %rbp; ret */
static void (*generate(void))(void)
{
	static const char code[] = "\x55\x48\x89\xe5\xb9\x00\x00\x01\x00\xff\xc9\x75\xfc\x5d\xc3";
	char path[64];
	void *at = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			-1, 0);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", (int)getpid());
	FILE *map = fopen(path, "w");
	if (at == MAP_FAILED || !map)
		exit(1);
	fprintf(map, "%lx %zx generated\n", (unsigned long)at, sizeof(code));
	fclose(map);
	return (void (*)(void))memcpy(at, code, sizeof(code));
}

static void map_often(const char *path)
{
	int fd = open(path, O_RDONLY);
	for (int i = 0; i < 60000; i++)
		if (mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
			exit(1);
}

static void await_file(const char *pattern)
{
	glob_t found;
	for (int i = 0; pattern && i < 6000 && glob(pattern, 0, NULL, &found) != 0; i++)
		usleep(10000);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	void (*step)(void) = strcmp(mode, "jit") == 0  ? generate() :
			     strcmp(mode, "deep") == 0 ? descend :
							 work;
	pthread_t thread;
	if (strcmp(mode, "threads") == 0) {
		pthread_create(&thread, NULL, nap, NULL);
		pthread_create(&thread, NULL, listen_in, NULL);
	}
	if (strcmp(mode, "maps") == 0)
		map_often(argv[0]);
	FILE *ready = fopen("ready", "a");
	if (ready) {
		fprintf(ready, "%d\n", (int)getpid());
		fclose(ready);
	}
	serve(step, strtol(argv[1], NULL, 10));
	await_file(getenv("SERVICE_AWAITS"));
	return 0;
}
