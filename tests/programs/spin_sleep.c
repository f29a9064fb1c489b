/* Usage: spin_sleep SPIN_MS [SLEEP_MS [STATUS]]. It makes the file "started" first. */
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

static __attribute__((noinline)) void spin(long ms)
{
	for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
		for (int i = 0; i < 100000; i++)
			sink += i;
}

static __attribute__((noinline)) void doze(long ms)
{
	usleep(ms * 1000);
	sink++;
}

int main(int argc, char **argv)
{
	close(open("started", O_WRONLY | O_CREAT, 0644));
	spin(atol(argv[1]));
	if (argc > 2)
		doze(atol(argv[2]));
	return argc > 3 ? atoi(argv[3]) : 0;
}
