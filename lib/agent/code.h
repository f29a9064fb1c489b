/*
 * Logs generated code: compiled methods with their inline scopes, stubs, and the interpreter's
 * parts. Each function takes the lock itself.
 */
#pragma once

#include "agent/log.h"

void pf_agent_log_compiled(struct pf_agent *agent, const struct pf_agent_load *event);
void pf_agent_log_unload(struct pf_agent *agent, jmethodID method, uintptr_t start);
/* @flags are enum pf_jvm_code_flag. */
void pf_agent_log_stub(struct pf_agent *agent, const char *name, uintptr_t start, size_t size,
		       unsigned int flags);
void pf_agent_log_codelets(struct pf_agent *agent);
