/*
 * The agent's state, shared by its files. JVM threads call in at any time, so one lock guards the
 * log. It is never held across a call into the JVM, which might suspend the thread that holds it.
 */
#pragma once

#include "agent/hotspot.h"
#include "base/array.h"
#include "base/buf.h"
#include "base/map.h"
#include "jit/jvm_format.h"

#include <jvmti.h>
#include <limits.h>
#include <pthread.h>

struct pf_agent_options {
	char dir[PATH_MAX];
	bool map, names, stop;
};

struct pf_agent_method {
	jmethodID id; /* NULL once a later description has taken over. */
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

/* One log, from its start to its end. */
struct pf_agent_log {
	int fd, map_fd;
	void *announcement;
	char *path;
	PF_ARRAY(struct pf_agent_method) methods; /* By their number in the log, less 1. */
	struct pf_map numbers;			  /* From jmethodID to that number. */
	struct pf_map codes;			  /* From address to struct pf_agent_code. */
	uint64_t checked;			  /* When methods were last seen in place. */
	jmethodID sentinel; /* A method of the class that was last about to be redefined. */
	uintptr_t sentinel_address;
	struct pf_buf record;
};

struct pf_agent {
	jvmtiEnv *jvmti;
	struct pf_hotspot vm;
	struct pf_hotspot_flag non_safepoints;
	pthread_mutex_t lock;
	struct pf_agent_log *log; /* NULL while nothing is logged. */
};

/* ---- options.c ---- */

/* @text may be NULL. If it is refused, says why. */
bool pf_agent_parse_options(const char *text, struct pf_agent_options *ret);

/* ---- log.c ---- */

/* Writes one line to the JVM's standard error. */
PF_PRINTF(1, 2) void pf_agent_say(const char *fmt, ...);
/* Ends any log and starts another. If that fails, says why. These two take the lock themselves. */
bool pf_agent_open(struct pf_agent *agent, const struct pf_agent_options *options, bool attached);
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

/* ---- methods.c ---- */

/* @is_new tells that none of its methods can have run yet. */
void pf_agent_log_class(struct pf_agent *agent, jclass class, bool is_new);
void pf_agent_log_loaded_classes(struct pf_agent *agent, JNIEnv *jni);
/* Logs a method that no class brought with it, or a new version of one. */
void pf_agent_log_method(struct pf_agent *agent, jmethodID id);
/* Tells that @class is about to be redefined. */
void pf_agent_expect_move(struct pf_agent *agent, jclass class);
/* With the lock: the number of @id, or 0 if the log does not describe it as it now is. */
uint64_t pf_agent_method_number(const struct pf_agent *agent, jmethodID id);
/* With the lock: logs the new place of each method that was redefined since the last call. */
bool pf_agent_check_methods(struct pf_agent *agent);

/* ---- code.c ---- */

/* The arguments of a CompiledMethodLoad event. */
struct pf_agent_load {
	jmethodID method;
	uintptr_t start;
	size_t size;
	const void *info;
	bool was_found; /* By a scan. */
	bool is_old;	/* It may have been compiled before the agent was listening. */
};

void pf_agent_log_compiled(struct pf_agent *agent, const struct pf_agent_load *load);
void pf_agent_log_unload(struct pf_agent *agent, jmethodID method, uintptr_t start);
/* @flags are enum pf_jvm_code_flag. */
void pf_agent_log_stub(struct pf_agent *agent, const char *name, uintptr_t start, size_t size,
		       unsigned int flags);
void pf_agent_log_codelets(struct pf_agent *agent);

/* ---- perf_map.c: both append whole lines, and need the lock ---- */

struct _jvmtiCompiledMethodLoadInlineRecord;

void pf_agent_map_compiled(const struct pf_agent *agent, const struct pf_agent_load *load,
			   const struct _jvmtiCompiledMethodLoadInlineRecord *scopes,
			   struct pf_buf *lines);
void pf_agent_map_stub(const char *name, uintptr_t start, size_t size, struct pf_buf *lines);
