/*
 * Preloaded, it sends its process the signal $SIGNAL, once, before the call that $SIGNAL_AT names:
 * "renameat:perf.data" is the first renameat() to a name that holds "perf.data". It then leaves the
 * file "signalled".
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static const char *stage;

/* The children are spared. */
__attribute__((constructor)) static void init(void)
{
	stage = getenv("SIGNAL_AT");
	unsetenv("LD_PRELOAD");
}

static void check(const char *call, const char *name)
{
	size_t len = strlen(call);
	if (!stage || strncmp(stage, call, len) != 0 || stage[len] != ':' ||
	    !strstr(name, stage + len + 1))
		return;
	stage = NULL;
	close(creat("signalled", 0666));
	kill(getpid(), (int)strtol(getenv("SIGNAL") ?: "0", NULL, 10));
}

int mkdirat(int dir, const char *name, mode_t mode)
{
	check("mkdirat", name);
	return NEXT(mkdirat)(dir, name, mode);
}

int memfd_create(const char *name, unsigned int flags)
{
	check("memfd_create", name);
	return NEXT(memfd_create)(name, flags);
}

int openat(int dir, const char *name, int flags, ...)
{
	va_list args;
	va_start(args, flags);
	mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
	va_end(args);
	check("openat", name);
	return NEXT(openat)(dir, name, flags, mode);
}

int rename(const char *from, const char *to)
{
	check("rename", to);
	return NEXT(rename)(from, to);
}

int renameat(int from_dir, const char *from, int to_dir, const char *to)
{
	check("renameat", to);
	return NEXT(renameat)(from_dir, from, to_dir, to);
}
