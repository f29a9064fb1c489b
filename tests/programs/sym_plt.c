/* Calls through every kind of stub: lazy, through the GOT alone, and to a selected function. */
#include <stdio.h>
#include <stdlib.h>

static int plain(void)
{
	return 0;
}

static int (*select_chosen(void))(void)
{
	return plain;
}

int chosen(void) __attribute__((ifunc("select_chosen")));

int (*volatile taken)(const char *);

int main(int argc, char **argv)
{
	taken = puts;
	puts(argv[0]);
	srand(argc);
	return chosen() + rand();
}
