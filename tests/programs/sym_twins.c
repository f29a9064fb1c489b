/* Two functions with the same code, FIRST and SECOND, for a linker to fold into one. */
volatile unsigned long sink;

#ifndef TURNS
#define TURNS 1
#endif

#define DEFINE(name)                                                            \
	static inline __attribute__((always_inline)) void in_##name(long turns) \
	{                                                                       \
		for (long turn = 0; turn < turns; turn++)                       \
			sink += turn;                                           \
	}                                                                       \
	__attribute__((noinline)) void name(long turns)                         \
	{                                                                       \
		in_##name(turns);                                               \
	}
#define TWIN(name) DEFINE(name)

TWIN(FIRST)
TWIN(SECOND)

int main(int argc, char **argv)
{
	FIRST(argc * TURNS);
	SECOND(!argv);
	return 0;
}
