/*
 * Logs the methods of each class before any of them runs: names and lines, and the addresses by
 * which interpreted frames know them. An event comes before the redefinition of a class but none
 * after it, so its new addresses are found by looking.
 */
#pragma once

#include "agent/log.h"

/* Sets agent->has_addresses if a method that every JVM has is found where the layout says. */
void pf_agent_probe_methods(struct pf_agent *agent, JNIEnv *jni);
/* @is_new tells that none of its methods can have run yet. */
void pf_agent_log_class(struct pf_agent *agent, jclass class, bool is_new);
void pf_agent_log_loaded_classes(struct pf_agent *agent, JNIEnv *jni);
/* Logs a method that no class brought with it, or a new version of one. */
void pf_agent_log_method(struct pf_agent *agent, jmethodID id);
/* With the lock: the number of @id, or 0 if the log does not describe it as it now is. */
uint64_t pf_agent_method_number(const struct pf_agent *agent, jmethodID id);

/* Tells that @class is about to be redefined. */
void pf_agent_expect_moves(struct pf_agent *agent, JNIEnv *jni, jclass class);
/* If the redefinition that was expected last has happened, logs all that have. */
void pf_agent_notice_moves(struct pf_agent *agent);
/* Logs all redefinitions that have happened, and lets go of their classes; or of every class. */
void pf_agent_check_moves(struct pf_agent *agent, JNIEnv *jni, bool is_last);
