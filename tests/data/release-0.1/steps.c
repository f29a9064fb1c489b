/* The program in the native folders. It needs no library, so they hold all of its code. */
#include <sys/syscall.h>
#include <time.h>

static long call(long number, const void *first)
{
	long result;
	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "a"(number), "D"(first), "S"(0)
			 : "rcx", "r11", "memory");
	return result;
}

static inline __attribute__((always_inline)) void count(void)
{
	for (volatile int i = 0; i < 20000000; i++)
		;
}

__attribute__((noinline)) static void compute(void)
{
	count();
}

__attribute__((noinline)) static void nap(void)
{
	call(SYS_nanosleep, &(struct timespec){ .tv_nsec = 50000000 });
}

__attribute__((noinline)) static void step(void)
{
	compute();
	nap();
}

void begin(void);

void begin(void)
{
	__asm__ volatile(".cfi_undefined rip");
	step();
	step();
	call(SYS_exit, NULL);
}
