/*
 * main calls outer, into which middle and inner are inlined. The label "marker" is an address in
 * inner. Comments that start with "at" let the tests find line numbers.
 */
#include <time.h>

#define INLINE static inline __attribute__((always_inline))

volatile unsigned long sink;

INLINE void inner(void)
{
	__asm__ volatile("marker: nop"); /* at inner */
	for (int i = 0; i < 1000000; i++)
		sink += i;
}

INLINE void middle(void)
{
	inner(); /* at middle */
	sink++;
}

__attribute__((noinline)) void outer(void)
{
	middle(); /* at outer */
	sink++;
}

int main(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 8; clock() < end;)
		outer();
	return 0;
}
