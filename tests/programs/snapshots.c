/*
 * Samples itself without perf, for x86 at every instruction and for aarch64 on a timer, while it
 * runs main;outer;middle;inner, which calls the C library through the PLT. It writes its mappings
 * to the file "maps" and a struct snapshot for each sample to "snapshots".
 */
#define _GNU_SOURCE
#include "snapshots.h"

#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <ucontext.h>

#define KEPT __attribute__((noinline))

enum { MAX_SNAPSHOTS = 4000, TIMED_SNAPSHOTS = 400 };

static struct snapshot snapshots[MAX_SNAPSHOTS];
static volatile int count, sink;
static const char *volatile digits = "12";

/* Puts the registers in perf's order, and returns the stack pointer. */
static uintptr_t take_registers(const mcontext_t *context, uint64_t *regs)
{
#if defined(__aarch64__)
	memcpy(regs, context->regs, sizeof(context->regs));
	regs[31] = context->sp;
	regs[32] = context->pc;
	return context->sp;
#else
#if defined(__x86_64__)
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX,       REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_RIP, [16] = REG_R8, REG_R9,	REG_R10,
				     REG_R11, REG_R12, REG_R13, REG_R14,       REG_R15 };
#else
	static const int order[] = { REG_EAX, REG_EBX, REG_ECX, REG_EDX, REG_ESI,
				     REG_EDI, REG_EBP, REG_ESP, REG_EIP };
#endif
	for (size_t i = 0; i < sizeof(order) / sizeof(*order); i++)
		regs[i] = (uintptr_t)context->gregs[order[i]];
	return regs[7];
#endif
}

static void take_snapshot(int number, siginfo_t *info, void *context)
{
	if (count == MAX_SNAPSHOTS)
		return;
	struct snapshot *snapshot = &snapshots[count++];
	uintptr_t sp = take_registers(&((ucontext_t *)context)->uc_mcontext, snapshot->regs);
	/* The program's name is the last thing on the stack. */
	uintptr_t left = getauxval(AT_EXECFN) - sp;
	snapshot->size = left < sizeof(snapshot->stack) ? left & ~7UL : sizeof(snapshot->stack);
	memcpy(snapshot->stack, (const void *)sp, snapshot->size);
}

/* Its frame is of no fixed size, so only the frame pointer finds its caller. */
KEPT int inner(int size)
{
	volatile char *room = alloca(size);
	*room = 1;
	return (int)strtol(digits, NULL, 10) + *room;
}

static inline __attribute__((always_inline)) int middle(int size)
{
	return inner(size) + sink;
}

/* It realigns the stack, which takes a DWARF expression to undo. */
KEPT int outer(int size)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *room = alloca(size);
	aligned[0] = *room = 1;
	return middle(size) + aligned[0] + *room;
}

static int save(void)
{
	FILE *maps = fopen("/proc/self/maps", "r"), *copy = fopen("maps", "w");
	FILE *out = fopen("snapshots", "w");
	if (!maps || !copy || !out)
		return 1;
	for (int c; (c = getc(maps)) != EOF;)
		putc(c, copy);
	fwrite(snapshots, sizeof(*snapshots), count, out);
	return fclose(copy) || fclose(out);
}

int main(void)
{
	static char other_stack[1 << 17];
	struct sigaction action = { .sa_sigaction = take_snapshot,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };
	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
#if defined(__aarch64__)
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
	while (count < TIMED_SNAPSHOTS)
		sink = outer(16 + (sink & 1));
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
#else
	/* Hand-written pushes would make main's own call-frame information wrong. */
	extern void flip_trap_flag(void);
	sigaction(SIGTRAP, &action, NULL);
	flip_trap_flag();
	sink = outer(16 + (sink & 1));
	sink = outer(16 + (sink & 1));
	flip_trap_flag();
#endif
	return save();
}

#if defined(__x86_64__)
#define SP "%rsp"
#define WORD "8"
#elif defined(__i386__)
#define SP "%esp"
#define WORD "4"
#endif
#ifdef SP
__asm__(".text; .type flip_trap_flag, @function; flip_trap_flag: .cfi_startproc;"
	"pushf; .cfi_adjust_cfa_offset " WORD "; xorl $0x100, (" SP ");"
	"popf; .cfi_adjust_cfa_offset -" WORD "; ret;"
	".cfi_endproc; .size flip_trap_flag, . - flip_trap_flag");
#endif
