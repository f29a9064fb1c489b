/*
 * The JVMTI agent runs inside the JVM that is recorded, and writes a log of what perf cannot see:
 * generated code, methods and the names of threads. docs/java-internals.md has the format.
 *
 * This is its state, and the writing of records. JVM threads call in at any time, so one lock
 * guards the log. It is never held across a call into the JVM, which might suspend its holder.
 */
#pragma once

#include "agent/layout.h"
#include "base/array.h"
#include "base/buf.h"
#include "base/map.h"
#include "jit/jvm_format.h"

#include <jvmti.h>
#include <pthread.h>

/* The arguments of a CompiledMethodLoad event. */
struct pf_agent_load {
	jmethodID method;
	uintptr_t start;
	size_t size;
	const void *info;
	bool was_found; /* By a scan. */
	bool is_old;	/* It may have been compiled before the agent was listening. */
};

struct pf_agent_method {
	uintptr_t address;
	char *map_name;	 /* Only when a map is written. */
	bool is_current; /* False once it was redefined: its lines may have changed. */
};

/* A compiled method that is in the log and not unloaded. */
struct pf_agent_code {
	jmethodID method;
	uint64_t compile_id, size;
	bool was_found;
};

/* A class that is about to be redefined. */
struct pf_agent_redefinition {
	jobject reference;	  /* Keeps it loaded. */
	uintptr_t class, version; /* The version is 0 once the new one is logged. */
	uint64_t unchanged_at, announced_at;
};

/* One log, from its start to its end. */
struct pf_agent_log {
	int fd, map_fd;
	void *announcement;
	char *path;
	PF_ARRAY(struct pf_agent_method) methods; /* By their number in the log, less 1. */
	struct pf_map numbers;			  /* From jmethodID to that number. */
	struct pf_map codes;			  /* From address to struct pf_agent_code. */
	struct pf_map threads; /* From a tid to what threads.c knows, for free(). */
	struct pf_buf record;
};

struct pf_agent {
	jvmtiEnv *jvmti;
	struct pf_vm_layout vm;
	bool has_addresses; /* Those of methods can be found. */
	bool hears_renames; /* A thread that renames itself tells the agent. */
	struct pf_vm_flag non_safepoints;
	jrawMonitorID monitor; /* The watcher sleeps on it. It guards the next two. */
	uint64_t generation;   /* Counts the watchers that were stopped. */
	bool is_woken;	       /* The watcher is to skip its next pause. */
	pthread_mutex_t lock;
	struct pf_agent_log *log; /* NULL while nothing is logged. */
	PF_ARRAY(struct pf_agent_redefinition) redefinitions;
	/* The signatures of classes that are to be redefined, and have no methods to watch yet. */
	PF_ARRAY(char *) unprepared;
};

/* Writes one line to the JVM's standard error. */
PF_PRINTF(1, 2) void pf_agent_say(const char *fmt, ...);
/* Ends any log and starts another. If that fails, says why. These two take the lock themselves. */
bool pf_agent_open(struct pf_agent *agent, const char *dir, bool with_map, bool attached);
void pf_agent_close(struct pf_agent *agent, bool is_exit);

/* Takes the lock and returns the log, or returns NULL without the lock. */
struct pf_agent_log *pf_agent_lock(struct pf_agent *agent);
void pf_agent_unlock(struct pf_agent *agent);
bool pf_agent_is_logging(struct pf_agent *agent);

/* The rest need the lock. A false result means that the log has ended, and is freed. */

/* Writes a record that holds the time and @fields, which may be NULL. */
bool pf_agent_write(struct pf_agent *agent, enum pf_jvm_record type, const struct pf_buf *fields);
bool pf_agent_write_map(struct pf_agent *agent, const struct pf_buf *lines);
/* Shows that the agent lives, or ends a log that has grown as large as a reader will take. */
bool pf_agent_tick(struct pf_agent *agent);
/* Gives up on the log because of the errno @error, and returns false. */
bool pf_agent_fail(struct pf_agent *agent, int error);

static inline void pf_agent_add_numbers(struct pf_buf *buf, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pf_buf_add_varint(buf, numbers[i]);
}

#define pf_agent_add(buf, ...)                                       \
	pf_agent_add_numbers(buf, (const uint64_t[]){ __VA_ARGS__ }, \
			     PF_ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ })))

/* NULL counts as empty. */
static inline void pf_agent_add_text(struct pf_buf *buf, const char *text)
{
	pf_buf_add(buf, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* Moves @part to the end of @buf, after its length. */
static inline void pf_agent_add_part(struct pf_buf *buf, struct pf_buf *part)
{
	pf_buf_add_varint(buf, part->len);
	pf_buf_add(buf, pf_buf_text(part), part->len);
	buf->failed |= part->failed;
	pf_buf_truncate(part, 0);
}

/* Frees what JVMTI has allocated, which may be NULL. */
static inline void pf_agent_release(const struct pf_agent *agent, void *memory)
{
	if (memory)
		(*agent->jvmti)->Deallocate(agent->jvmti, memory);
}
