/*
 * The lines of perf-PID.map, for tools that do not read the log. They take the form that such tools
 * know: "Lacme/Engine;::caller_[j]->Lacme/Engine;::middle_[i]", outermost first.
 */
#pragma once

#include "agent/log.h"

#include <jvmticmlr.h>

/* Both append whole lines, and need the lock. */
void pf_agent_map_compiled(const struct pf_agent *agent, const struct pf_agent_load *load,
			   const jvmtiCompiledMethodLoadInlineRecord *scopes, struct pf_buf *lines);
void pf_agent_map_stub(const char *name, uintptr_t start, size_t size, struct pf_buf *lines);
