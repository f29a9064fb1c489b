/* Commands for a running HotSpot JVM, through the socket that jcmd uses. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Whether the process has HotSpot loaded. */
bool pf_attach_is_jvm(uint32_t pid);
/* Whether it has, but may still have to load the agents that its options name. */
bool pf_attach_is_loading(uint32_t pid);
/* Runs a diagnostic command, such as "JFR.stop", and appends what it printed to @reply. */
struct pf_error *pf_attach_command(uint32_t pid, const char *command, struct pf_buf *reply);
/* Loads the agent at @library, or calls it again. It is an error if the agent returns one. */
struct pf_error *pf_attach_load(uint32_t pid, const char *library, const char *options);
