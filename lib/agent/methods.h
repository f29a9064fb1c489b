/*
 * Logs the methods of each class before any of them runs: names and lines, and the addresses by
 * which interpreted frames know them.
 */
#pragma once

#include "agent/log.h"
#include "agent/metadata.h"

/* Sets agent->has_addresses if a method that every JVM has is found where the layout says. */
void pf_agent_probe_methods(struct pf_agent *agent, JNIEnv *jni);
/* @is_new tells that none of its methods can have run yet. */
void pf_agent_log_class(struct pf_agent *agent, jclass class, bool is_new);
void pf_agent_log_loaded_classes(struct pf_agent *agent, JNIEnv *jni);
/* Logs a method that no class brought with it, or a new version of one. */
void pf_agent_log_method(struct pf_agent *agent, jmethodID id);
/* With the lock: the number of @id, or 0 if the log does not describe it as it now is. */
uint64_t pf_agent_method_number(const struct pf_agent *agent, jmethodID id);

/* As pf_vm_find_class(), but tries again if the collector was in the way. */
uintptr_t pf_agent_find_class(const struct pf_agent *agent, jclass class, jmethodID witness,
			      struct pf_vm_methods *ret);
void pf_agent_add_place(struct pf_buf *fields, struct pf_vm_method place);
