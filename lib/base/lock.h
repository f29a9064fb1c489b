/* Taking a lock that is usually held for less time than it takes to sleep and to be woken. */
#pragma once

#include <pthread.h>

static inline void pf_mutex_lock(pthread_mutex_t *mutex)
{
	enum { TRIES = 64, PAUSES = 8 };
	for (int tried = 0; tried < TRIES; tried++) {
		if (pthread_mutex_trylock(mutex) == 0)
			return;
		for (int i = 0; i < PAUSES; i++) {
#if defined(__x86_64__) || defined(__i386__)
			__builtin_ia32_pause();
#else
			__asm__ volatile("");
#endif
		}
	}
	pthread_mutex_lock(mutex);
}
