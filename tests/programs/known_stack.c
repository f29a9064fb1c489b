/*
 * Spends its time under a stack that the tests know. The first argument picks it:
 *
 *	(none)	main;outer;middle;spin, where middle is inlined
 *	signal	the same from a handler, under main;interrupted
 *	altstack the same with the handler on a stack of its own
 *	thread	the same from a thread's worker
 *	context	the same from a coroutine
 *	vdso	main;ask_time, then the vdso
 *	syscall	main;ask_kernel, then the kernel
 *	deep	main;descend;...;spin, at every depth up to about 40 KB of stack
 *	hole	main;reserve;outer, across pages of the stack that were never touched
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define DEPTH 80

static volatile unsigned long sink;
static volatile sig_atomic_t handled;
static char other_stack[1 << 16];

/*
 * Whether fewer than @milliseconds have passed. They are of CPU time, and are counted one at a time
 * from the first call, so that neither load, a slow start nor a stall costs samples.
 */
static int has_time(long milliseconds)
{
	static clock_t next;
	static long passed = -1;
	clock_t now = clock();
	if (now >= next) {
		next = now + CLOCKS_PER_SEC / 1000;
		passed++;
	}
	return passed < milliseconds;
}

KEPT void spin(unsigned long turns)
{
	while (turns--)
		sink += turns;
}

static inline __attribute__((always_inline)) void middle(unsigned long turns)
{
	spin(turns);
	sink++;
}

KEPT void outer(void)
{
	while (has_time(30))
		middle(500000 + (sink & 1));
}

KEPT void handler(int number)
{
	outer();
	handled = number;
}

KEPT void interrupted(int flags)
{
	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
	sigaction(SIGVTALRM, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 5000 }, NULL);
	while (!handled)
		;
}

KEPT void *worker(void *argument)
{
	outer();
	sink++;
	return argument;
}

KEPT void run_coroutine(void)
{
	ucontext_t back, context;
	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) };
	context.uc_link = &back;
	makecontext(&context, outer, 0);
	swapcontext(&back, &context);
}

KEPT void ask_time(void)
{
	struct timespec now;
	while (has_time(30))
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT void ask_kernel(void)
{
	while (has_time(30))
		for (int i = 0; i < 1000; i++)
			getppid();
}

/* Stays at each depth for long enough to be sampled there. */
KEPT void descend(int levels)
{
	volatile char room[500];
	room[levels] = 1;
	while (has_time(2L * (DEPTH + 1 - levels)))
		spin(100000 + (sink & 1));
	if (levels)
		descend(levels - 1);
	sink += room[levels];
}

KEPT void reserve(void)
{
	volatile char unused[1 << 18];
	unused[0] = 1;
	outer();
	sink += unused[0];
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;
	if (!strcmp(mode, "signal") || !strcmp(mode, "altstack"))
		interrupted(*mode == 'a' ? SA_ONSTACK : 0);
	else if (!strcmp(mode, "thread") && pthread_create(&thread, NULL, worker, NULL) == 0)
		pthread_join(thread, NULL);
	else if (!strcmp(mode, "context"))
		run_coroutine();
	else if (!strcmp(mode, "vdso"))
		ask_time();
	else if (!strcmp(mode, "syscall"))
		ask_kernel();
	else if (!strcmp(mode, "deep"))
		descend(DEPTH);
	else if (!strcmp(mode, "hole"))
		reserve();
	else
		outer();
	return 0;
}
