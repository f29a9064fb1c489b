/*
 * Sleeps, spins or writes by known amounts, as the first argument says, and prints how many
 * nanoseconds its sleeping took: on a loaded machine that is more than it asked for.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static long long now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

KEPT void sleeper(int times, int milliseconds)
{
	long long start = now(CLOCK_MONOTONIC);
	while (times--)
		usleep(milliseconds * 1000);
	printf("%lld\n", now(CLOCK_MONOTONIC) - start);
}

KEPT void spinner(int milliseconds)
{
	while (now(CLOCK_PROCESS_CPUTIME_ID) < milliseconds * 1000000LL)
		for (volatile int i = 0; i < 100000; i++)
			;
}

/* The last write fails. */
KEPT int writer(void)
{
	static const char bytes[123];
	int fd = open("/dev/null", O_WRONLY);
	for (int i = 0; i < 100; i++)
		if (write(fd, bytes, sizeof(bytes)) < 0)
			return 1;
	return write(-1, bytes, 0) >= 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	if (!strcmp(mode, "write"))
		return writer() ? 1 : 0;
	if (!strcmp(mode, "half")) {
		sleeper(1, 500);
		spinner(500);
	} else {
		sleeper(!strcmp(mode, "once") ? 1 : 10, 50);
	}
	return 0;
}
