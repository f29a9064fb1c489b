/*
 * The agent's own thread, which finds what no event tells: new names of threads, and the end of a
 * redefinition. It also writes the ticks. The program does not see it among its threads.
 */
#pragma once

#include "agent/log.h"

/* Starts the thread for the current log. If that fails, the log is ended. */
void pf_agent_start_watcher(struct pf_agent *agent, JNIEnv *jni);
/* Has it look at once. */
void pf_agent_wake_watcher(struct pf_agent *agent);
/* Has the thread end at once. A JVM that exits would wait for it. */
void pf_agent_stop_watcher(struct pf_agent *agent);
