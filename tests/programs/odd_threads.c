/* Spins for a moment in threads whose names confuse parsers of perf script text. */
#define _GNU_SOURCE
#include <pthread.h>
#include <time.h>

static volatile unsigned long counter;

__attribute__((noinline)) void spin(void)
{
	for (int i = 0; i < 1000000; i++)
		counter++;
}

static void *work(void *name)
{
	struct timespec used;
	pthread_setname_np(pthread_self(), name);
	do {
		spin();
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (!used.tv_sec && used.tv_nsec < 15000000);
	return NULL;
}

int main(void)
{
	char *names[] = { "Worker 1", "Worker 2", "#io", "a;b", "x", "dd", "tmux: server", "" };
	for (unsigned int i = 0; i < sizeof(names) / sizeof(*names); i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, work, names[i]) || pthread_join(thread, NULL))
			return 1;
	}
	return 0;
}
