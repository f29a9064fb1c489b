/*
 * Known stacks across the events of a process's life. The first argument picks a scene. Built as a
 * shared object with -DPLUGIN, it is a plugin. -DWORK=name renames its work.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef WORK
#define WORK work
#endif

/* Uses this many milliseconds of the thread's own CPU time. */
#define BURN(ms)                                                           \
	do {                                                               \
		struct timespec start, now;                                \
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);            \
		do {                                                       \
			for (volatile int i = 0; i < 200000; i++)          \
				;                                          \
			clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);      \
		} while ((now.tv_sec - start.tv_sec) * 1000 +              \
				 (now.tv_nsec - start.tv_nsec) / 1000000 < \
			 (ms));                                            \
	} while (0)

void WORK(void);

void WORK(void)
{
	BURN(60);
}

#ifndef PLUGIN

static void in_child(void)
{
	WORK();
}

static void in_parent(void)
{
	WORK();
}

__attribute__((noreturn)) static void never_returns(void)
{
	WORK();
	exit(0);
}

/* Its call is its last instruction, so the return address is the first of the next function. */
static void doomed(void)
{
	never_returns();
}

static void *named_thread(void *name)
{
	prctl(PR_SET_NAME, name);
	WORK();
	return NULL;
}

static void run_plugin(const char *path, const char *name)
{
	void *plugin = dlopen(path, RTLD_NOW);
	void (*function)(void) = plugin ? dlsym(plugin, name) : NULL;
	if (!function)
		exit(1);
	printf("%p\n", (void *)function);
	function();
	dlclose(plugin);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";
	if (strcmp(scene, "fork") == 0) {
		if (fork() == 0)
			in_child();
		else if (wait(NULL) > 0)
			in_parent();
	} else if (strcmp(scene, "exec") == 0) {
		WORK();
		return execv(argv[2], argv + 2);
	} else if (strcmp(scene, "plugins") == 0) {
		for (int i = 2; i + 1 < argc; i += 2)
			run_plugin(argv[i], argv[i + 1]);
	} else if (strcmp(scene, "noreturn") == 0) {
		doomed();
	} else if (strcmp(scene, "threads") == 0) {
		for (int i = 2; i < argc; i++) {
			pthread_t thread;
			if (pthread_create(&thread, NULL, named_thread, argv[i]) == 0)
				pthread_join(thread, NULL);
		}
	} else {
		do
			WORK();
		while (strcmp(scene, "forever") == 0);
	}
	return 0;
}

#endif
