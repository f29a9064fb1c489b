/*
 * Logs the names that Java gives its threads, of which the kernel keeps 15 bytes at best. No event
 * tells of a new name. An agent that starts with the JVM stands in for the native method behind
 * Thread.setName(), which is exact; whatever that does not see is found by polling.
 */
#pragma once

#include "agent/log.h"

/* The names as they were at the last poll. Zero it for each log. */
struct pf_agent_poll {
	struct pf_map names; /* From the address of a JavaThread to a weak reference to its name. */
	uint64_t time;
};

/* Logs the name of @thread at its start, its end or its renaming, as @event says. */
void pf_agent_log_thread(struct pf_agent *agent, JNIEnv *jni, jthread thread,
			 enum pf_jvm_thread_event event);
/* Logs the names that are new since the last call, which are all at first. */
void pf_agent_poll_threads(struct pf_agent *agent, JNIEnv *jni, struct pf_agent_poll *poll);
void pf_agent_poll_deinit(struct pf_agent_poll *poll, JNIEnv *jni);
